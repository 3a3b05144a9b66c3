#include "update.h"
#include "basics.h"
#include "download.h"
#include "events.h"
#include "link.h"
#include "offer.h"
#include "storage.h"
#include "update_record.h"
#include <string.h>

enum { MAX_INTERRUPTIONS = 8 };

static void forget(sublet_device *device) {
  // If this fails, the next boot finds the record of an image that runs, and comes here again.
  (void)sublet_port_erase(SUBLET_KEY_UPDATE);
  device->update = (sublet_update){0};
}

void sublet_update_resume(sublet_device *device) {
  sublet_update *update = &device->update;
  const sublet_boot *boot = device->boot;
  sublet_update_load(update);
  update->is_on_trial = boot->image.is_on_trial;
  if (update->is_on_trial || update->stage == SUBLET_UPDATE_NONE) return;

  if (strcmp(update->digest, boot->image.digest) == 0) {
    forget(device);
  } else if (update->stage == SUBLET_UPDATE_INSTALLING && !sublet_has_lost_power(boot)) {
    sublet_update_fail(device, "fell_back");
  } else if (update->stage == SUBLET_UPDATE_INSTALLING) {
    // A power cut undoes a trial too, but says nothing against the image.
    update->stage = SUBLET_UPDATE_DOWNLOADING;
    sublet_update_save(device);
  }
}

static void begin(sublet_device *device, const cJSON *offer, uint32_t attempt) {
  sublet_update *update = &device->update;
  const char *refusal = sublet_offer_refusal(offer, &device->boot->image);
  if (refusal != NULL) {
    *update = (sublet_update){.attempt = attempt};
    sublet_update_fail(device, refusal);
    return;
  }

  const bool has_part =
      update->stage == SUBLET_UPDATE_DOWNLOADING && sublet_json_is(offer, "sha256", update->sha256);
  *update = (sublet_update){
      .stage = SUBLET_UPDATE_DOWNLOADING,
      .attempt = attempt,
      .size = (uint32_t)sublet_json_get_whole(offer, "size", 0),
      .received_bytes = has_part ? update->received_bytes : 0,
      .is_offered = true,
  };
  sublet_copy_text(update->sha256, sizeof update->sha256, sublet_json_get_text(offer, "sha256"));
  sublet_copy_text(update->digest, sizeof update->digest, sublet_json_get_text(offer, "digest"));
  sublet_update_save(device);
  sublet_owe_inventory(device);
}

void sublet_update_consider(sublet_device *device, const cJSON *offer) {
  sublet_update *update = &device->update;
  // The spare slot is the way back from a trial, or is about to be booted.
  if (update->is_on_trial || update->stage == SUBLET_UPDATE_INSTALLING) return;

  const bool was_offered = update->is_offered;
  update->is_offered = false;
  const uint64_t attempt = sublet_json_get_whole(offer, "attempt", 0);
  if (attempt == 0 || attempt > UINT32_MAX) return;
  if (sublet_json_is(offer, "digest", device->boot->image.digest)) return;

  if (attempt > update->attempt) {
    begin(device, offer, (uint32_t)attempt);
  } else if (attempt == update->attempt && update->stage == SUBLET_UPDATE_DOWNLOADING) {
    update->is_offered = true;
    if (!was_offered) sublet_download_hurry(device);
  }
}

void sublet_update_note_reset(sublet_device *device) {
  const sublet_reset reset = device->boot->reset;
  const bool was_planned = reset == SUBLET_RESET_DEEP_SLEEP || reset == SUBLET_RESET_RESTART;
  if (was_planned || !sublet_download_is_under_way(device)) return;

  if (++device->update.interruptions > MAX_INTERRUPTIONS) {
    sublet_update_fail(device, "interrupted");
  } else {
    sublet_update_save(device);
  }
}

void sublet_update_prove(sublet_device *device) {
  if (!device->update.is_on_trial) return;
  if (!sublet_port_image_confirm()) {
    sublet_event_add_once(device, SUBLET_EVENT_STORAGE_FAILED);
    return;
  }
  forget(device);
  sublet_owe_inventory(device);

  // Another update may have been offered during the trial.
  cJSON *desired = sublet_json_load(SUBLET_KEY_DESIRED);
  sublet_update_consider(device, sublet_json_get(desired, "update"));
  cJSON_Delete(desired);
}

void sublet_update_review(sublet_device *device) {
  const uint64_t trial_us = device->boot->image_trial_ms * SUBLET_US_PER_MS;
  if (!device->update.is_on_trial || sublet_port_clock_us() < trial_us) return;

  sublet_update_fail(device, "no_server");
  sublet_link_close(device);
  sublet_device_save(device);
  sublet_port_restart();
}
