#include "update_record.h"
#include "basics.h"
#include "events.h"
#include "json_reader.h"
#include "storage.h"

static const char *const STAGES[] = {
    [SUBLET_UPDATE_NONE] = "none",
    [SUBLET_UPDATE_DOWNLOADING] = "downloading",
    [SUBLET_UPDATE_INSTALLING] = "installing",
    [SUBLET_UPDATE_FAILED] = "failed",
};

static void load_word(const cJSON *stored, const char *name, char *to, size_t size) {
  const char *word = sublet_json_get_id(stored, name);
  sublet_copy_text(to, size, word != NULL ? word : "");
}

void sublet_update_load(sublet_update *update) {
  cJSON *stored = sublet_json_load(SUBLET_KEY_UPDATE);
  for (size_t stage = 0; stage < sizeof STAGES / sizeof *STAGES; stage++) {
    if (sublet_json_is(stored, "stage", STAGES[stage])) update->stage = (sublet_update_stage)stage;
  }
  update->attempt = (uint32_t)sublet_json_get_whole(stored, "attempt", 0);
  update->size = (uint32_t)sublet_json_get_whole(stored, "size", 0);
  update->received_bytes = (uint32_t)sublet_json_get_whole(stored, "receivedBytes", 0);
  update->interruptions = (uint32_t)sublet_json_get_whole(stored, "interruptions", 0);
  load_word(stored, "sha256", update->sha256, sizeof update->sha256);
  load_word(stored, "digest", update->digest, sizeof update->digest);
  load_word(stored, "reason", update->reason, sizeof update->reason);
  cJSON_Delete(stored);
}

static void write_state(const sublet_update *update, sublet_json *json) {
  sublet_json_whole(json, "attempt", update->attempt);
  sublet_json_text(json, "stage", STAGES[update->stage]);
  sublet_json_whole(json, "receivedBytes", update->received_bytes);
  if (update->reason[0] != '\0') sublet_json_text(json, "reason", update->reason);
}

bool sublet_update_save(sublet_device *device) {
  const sublet_update *update = &device->update;
  sublet_json json = {0};
  sublet_json_open(&json, NULL, '{');
  write_state(update, &json);
  sublet_json_text(&json, "sha256", update->sha256);
  sublet_json_text(&json, "digest", update->digest);
  sublet_json_whole(&json, "size", update->size);
  sublet_json_whole(&json, "interruptions", update->interruptions);
  sublet_json_close(&json, '}');
  return sublet_store_json(device, SUBLET_KEY_UPDATE, json);
}

void sublet_update_fail(sublet_device *device, const char *reason) {
  sublet_update *update = &device->update;
  update->stage = SUBLET_UPDATE_FAILED;
  sublet_copy_text(update->reason, sizeof update->reason, reason);
  sublet_port_log("update_failed", NULL, reason);
  sublet_update_save(device);
  sublet_owe_inventory(device);
}

void sublet_update_write_progress(const sublet_update *update, sublet_json *json) {
  if (update->stage == SUBLET_UPDATE_NONE) return;
  sublet_json_open(json, "update", '{');
  write_state(update, json);
  sublet_json_close(json, '}');
}
