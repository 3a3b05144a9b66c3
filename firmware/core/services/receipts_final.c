/* A snapshot is signed as it is sent, from its own text: its counters are long gone. */
#include "basics.h"
#include "desired.h"
#include "receipts.h"

/* Older ones are taken as lost, since each costs every later part one more report. */
enum { MAX_UNANSWERED = 4 };

void sublet_final_receipts_configure(const sublet_device *device, sublet_final_receipts *finals,
                                     uint64_t version) {
  for (size_t index = 0; index < SUBLET_MAX_ACCOUNTS; index++) {
    const sublet_program *program = sublet_program_of(device, &device->retained->accounts[index]);
    if (program == finals->accounts[index].program) continue;
    finals->accounts[index].program = program;
    finals->accounts[index].since_version = version;
  }
}

/* A snapshot names no program. But the same image and the same orders choose the same one. */
static const sublet_program *program_in(const sublet_device *device,
                                        const sublet_final_receipts *finals, const cJSON *snapshot,
                                        const char *task) {
  const sublet_retained *retained = device->retained;
  if (!sublet_json_is(snapshot, "epoch", retained->epoch.previous_id)) return NULL;

  const uint64_t version = sublet_json_get_whole(snapshot, "desiredVersion", 0);
  for (size_t index = 0; index < SUBLET_MAX_ACCOUNTS; index++) {
    if (strcmp(retained->accounts[index].task, task) != 0) continue;
    if (version >= finals->accounts[index].since_version) return finals->accounts[index].program;
  }
  return NULL;
}

static void add_tiers(sublet_receipt_list *list, const cJSON *first_entry) {
  for (const cJSON *entry = first_entry; entry != NULL; entry = entry->next) {
    const char *tier = sublet_json_get_id(entry, "tier");
    if (tier == NULL || !sublet_json_is(entry, "task", list->task)) continue;
    sublet_receipt_add_tier(list, tier, sublet_json_get_whole(entry, "ticks", 0),
                            sublet_json_get_whole(entry, "slices", 0),
                            sublet_json_get_whole(entry, "preemptions", 0));
  }
}

static sublet_final_progress *progress_of(sublet_final_receipts *finals, uint32_t slot,
                                          const char *epoch) {
  sublet_final_progress *progress = &finals->slots[slot];
  if (strcmp(progress->epoch, epoch) != 0) {
    *progress = (sublet_final_progress){0};
    sublet_copy_text(progress->epoch, sizeof progress->epoch, epoch);
  }
  return progress;
}

void sublet_final_receipts_add(sublet_device *device, sublet_final_receipts *finals,
                               const cJSON *snapshot, sublet_json *json) {
  sublet_receipt_list list = {
      .device = device,
      .json = json,
      .epoch = sublet_json_get_text(snapshot, "epoch"),
      .seq = sublet_json_get_whole(snapshot, "seq", 0),
      .unix_ms = sublet_json_get_whole(snapshot, "time", 0),
  };
  const cJSON *entries = sublet_json_get(snapshot, "tasks");
  sublet_final_progress *progress = progress_of(finals, device->uplink.final_slot, list.epoch);
  if (progress->unanswered_count < MAX_UNANSWERED) progress->unanswered_count++;
  uint8_t position = progress->done_count;
  const cJSON *entry = cJSON_GetArrayItem(entries, position);

  for (; entry != NULL; entry = entry->next, position++) {
    const char *task = sublet_json_get_id(entry, "task");
    if (task == NULL || sublet_desired_find(entries, "task", task) != entry) continue;
    if (!sublet_receipt_begin(&list, task, program_in(device, finals, snapshot, task))) break;
    add_tiers(&list, entry);
    if (!sublet_receipt_sign(&list)) break;
  }
  sublet_receipt_list_close(&list);
  // One that gets no further is given up, or it would hold its slot and keep a sleeper awake.
  finals->stopped_at = entry != NULL && list.count > 0 ? position : 0;
}

bool sublet_final_receipts_settle(const sublet_device *device, sublet_final_receipts *finals) {
  sublet_final_progress *progress = &finals->slots[device->uplink.final_slot];
  if (progress->unanswered_count > 0) progress->unanswered_count--;
  // Every part has the same epoch and seq, so this may answer a repeat of an earlier one.
  if (progress->earlier_count > 0) {
    progress->earlier_count--;
    return true;
  }
  progress->earlier_count = progress->unanswered_count;
  progress->done_count = finals->stopped_at;
  return finals->stopped_at > 0;
}
