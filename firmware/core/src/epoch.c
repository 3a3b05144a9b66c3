#include "epoch.h"
#include "basics.h"
#include "events.h"
#include "json_reader.h"
#include "ledger.h"
#include "seal.h"
#include "snapshots.h"
#include "storage.h"

/* The latest epoch that flash names. Empty unless this image began it. */
static void load_own_epoch(const sublet_image *image, char id[SUBLET_EPOCH_SIZE]) {
  cJSON *stored = sublet_json_load(SUBLET_KEY_EPOCH);
  const char *epoch = sublet_json_get_text(stored, "epoch");
  const bool is_own = epoch != NULL && sublet_json_is(stored, "image", image->digest);
  sublet_copy_text(id, SUBLET_EPOCH_SIZE, is_own ? epoch : "");
  cJSON_Delete(stored);
}

bool sublet_epoch_can_go_on(const sublet_retained *retained, const sublet_boot *boot) {
  if (sublet_has_lost_power(boot) || !sublet_is_sealed(retained)) return false;

  // Another image may have run since, and left this memory alone because its own lies elsewhere.
  char latest[SUBLET_EPOCH_SIZE];
  load_own_epoch(&boot->image, latest);
  return strcmp(latest, retained->epoch.id) == 0;
}

void sublet_epoch_begin(sublet_device *device) {
  sublet_retained *retained = device->retained;
  retained->event_count = 0;
  retained->epoch = (sublet_epoch){
      .began_us = sublet_now_us(device),
      .snapshot_slot = SUBLET_MAX_SNAPSHOTS,
  };
  load_own_epoch(&device->boot->image, retained->epoch.previous_id);
  sublet_random_id(retained->epoch.id);
  sublet_owe_inventory(device);

  sublet_json json = {0};
  sublet_json_open(&json, NULL, '{');
  sublet_json_text(&json, "epoch", retained->epoch.id);
  sublet_json_text(&json, "image", device->boot->image.digest);
  sublet_json_close(&json, '}');
  sublet_store_json(device, SUBLET_KEY_EPOCH, json);
}

void sublet_epoch_turn(sublet_device *device) {
  sublet_retained *retained = device->retained;
  const bool is_saved = sublet_snapshot_save(device);
  retained->ended_snapshots |= 1U << retained->epoch.snapshot_slot;
  device->uplink.final_due_us = 0;

  sublet_ledger_clear(device);
  sublet_epoch_begin(device);
  if (!is_saved) sublet_event_add_once(device, SUBLET_EVENT_USAGE_LOST);
}
