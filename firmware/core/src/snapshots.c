#include "snapshots.h"
#include "basics.h"
#include "events.h"
#include "json_reader.h"
#include "report.h"
#include "services.h"
#include "storage.h"
#include <stdlib.h>

typedef struct {
  char text[sizeof SUBLET_KEY_USAGE + 2];
} slot_key;

static slot_key key_of(uint32_t slot) {
  slot_key key = {SUBLET_KEY_USAGE};
  char *digit = &key.text[sizeof SUBLET_KEY_USAGE - 1];
  if (slot >= 10) *digit++ = (char)('0' + slot / 10);
  *digit = (char)('0' + slot % 10);
  return key;
}

static bool has_ended(const sublet_retained *retained, uint32_t slot) {
  return (retained->ended_snapshots >> slot & 1U) != 0;
}

static uint64_t ticks_in(uint32_t slot) {
  cJSON *snapshot = sublet_json_load(key_of(slot).text);
  const cJSON *entries = sublet_json_get(snapshot, "tasks");
  const cJSON *entry = NULL;
  uint64_t ticks = 0;
  cJSON_ArrayForEach(entry, entries) {
    ticks += sublet_json_get_whole(entry, "ticks", 0);
  }
  cJSON_Delete(snapshot);
  return ticks;
}

/* With every slot waiting for the server, the one that is worth the least gives way. */
static uint8_t take_slot(sublet_device *device) {
  for (uint32_t slot = 0; slot < SUBLET_MAX_SNAPSHOTS; slot++) {
    if (!has_ended(device->retained, slot)) return (uint8_t)slot;
  }

  uint32_t least = 0;
  uint64_t least_ticks = UINT64_MAX;
  for (uint32_t slot = 0; slot < SUBLET_MAX_SNAPSHOTS; slot++) {
    const uint64_t ticks = ticks_in(slot);
    if (ticks >= least_ticks) continue;
    least = slot;
    least_ticks = ticks;
  }
  sublet_snapshot_discard(device->retained, least);
  sublet_event_add_once(device, SUBLET_EVENT_USAGE_LOST);
  return (uint8_t)least;
}

bool sublet_snapshot_save(sublet_device *device) {
  sublet_epoch *epoch = &device->retained->epoch;
  if (epoch->snapshot_slot == SUBLET_MAX_SNAPSHOTS) epoch->snapshot_slot = take_slot(device);

  const slot_key key = key_of(epoch->snapshot_slot);
  if (!sublet_store_json(device, key.text, sublet_report_final(device))) return false;
  epoch->has_unsaved_usage = false;
  return true;
}

void sublet_snapshots_find(sublet_retained *retained) {
  for (uint32_t slot = 0; slot < SUBLET_MAX_SNAPSHOTS; slot++) {
    char *text = NULL;
    size_t size = 0;
    const sublet_load_result result = sublet_port_load(key_of(slot).text, &text, &size);
    if (result == SUBLET_LOAD_OK) free(text);
    if (result != SUBLET_LOAD_MISSING) retained->ended_snapshots |= 1U << slot;
  }
}

/* Slots take turns, so that one that the server will never answer does not hold up the rest. */
static uint32_t next_ended_slot(const sublet_retained *retained, uint32_t previous) {
  uint32_t slot = previous;
  for (size_t tried = 0; tried < SUBLET_MAX_SNAPSHOTS; tried++) {
    slot = (slot + 1) % SUBLET_MAX_SNAPSHOTS;
    if (has_ended(retained, slot)) break;
  }
  return slot;
}

void sublet_snapshot_send_next(sublet_device *device) {
  sublet_uplink *uplink = &device->uplink;
  uplink->final_slot = next_ended_slot(device->retained, uplink->final_slot);
  uplink->final_epoch[0] = '\0';

  char *text = NULL;
  size_t size = 0;
  const sublet_load_result result = sublet_port_load(key_of(uplink->final_slot).text, &text, &size);
  if (result == SUBLET_LOAD_MISSING) sublet_snapshot_discard(device->retained, uplink->final_slot);
  if (result != SUBLET_LOAD_OK) return;

  // One that cannot be read is kept: the cause may be a passing lack of memory.
  cJSON *snapshot = sublet_json_parse(text, size);
  const char *epoch = sublet_json_get_text(snapshot, "epoch");
  // Services write over its closing brace.
  sublet_json json = {.text = text, .size = size - 1, .capacity = size + 1, .needs_comma = true};
  if (epoch != NULL) {
    sublet_services_add_to_snapshot(device, snapshot, &json);
    sublet_json_close(&json, '}');
  }
  if (epoch != NULL && json.text != NULL &&
      sublet_port_publish(SUBLET_CHANNEL_REPORT, json.text, json.size)) {
    sublet_copy_text(uplink->final_epoch, sizeof uplink->final_epoch, epoch);
    uplink->final_seq = sublet_json_get_whole(snapshot, "seq", 0);
  }
  cJSON_Delete(snapshot);
  free(json.text);
}

void sublet_snapshot_discard(sublet_retained *retained, uint32_t slot) {
  // If this fails the snapshot is sent again after a power cut, which adds nothing.
  (void)sublet_port_erase(key_of(slot).text);
  retained->ended_snapshots &= ~(1U << slot);
}
