#include "download.h"
#include "connection.h"
#include "events.h"
#include "update_record.h"
#include "wake.h"
#include <stdlib.h>
#include <string.h>

#define FIRST_REPEAT_US (3 * SUBLET_SECOND_US)
#define LONGEST_REPEAT_US SUBLET_MINUTE_US
/* A sleeper that gets nothing for this long goes on at its next report. */
#define CHUNK_PATIENCE_US (15 * SUBLET_SECOND_US)

enum {
  HASH_PREFIX_BYTES = 8,
  HEADER_BYTES = HASH_PREFIX_BYTES + 4,
  /* Progress is saved and reported this often, so a reset repeats at most this much. */
  CHECKPOINT_BYTES = 8 * SUBLET_CHUNK_BYTES,
};

bool sublet_download_is_under_way(const sublet_device *device) {
  const sublet_update *update = &device->update;
  return update->stage == SUBLET_UPDATE_DOWNLOADING && update->is_offered;
}

static size_t next_chunk_bytes(const sublet_update *update) {
  const uint64_t missing_bytes = sublet_excess(update->size, update->received_bytes);
  return (size_t)sublet_min(missing_bytes, SUBLET_CHUNK_BYTES);
}

static bool slot_holds_image(const sublet_update *update) {
  uint8_t wanted[SUBLET_SHA256_BYTES];
  uint8_t found[SUBLET_SHA256_BYTES];
  return sublet_read_hex(update->sha256, wanted, sizeof wanted) &&
         sublet_port_slot_sha256(update->size, found) && memcmp(wanted, found, sizeof found) == 0;
}

static void install(sublet_device *device) {
  sublet_update *update = &device->update;
  if (!slot_holds_image(update)) {
    sublet_update_fail(device, "bad_hash");
    return;
  }

  // The new image cannot read this one's retained memory, whichever reset starts it.
  sublet_device_save(device);
  // Saved first: a fallback that left no trace would be downloaded and tried for ever.
  update->stage = SUBLET_UPDATE_INSTALLING;
  if (!sublet_update_save(device)) {
    sublet_update_fail(device, "write_failed");
  } else if (!sublet_port_slot_activate(update->size)) {
    sublet_update_fail(device, "not_bootable");
  } else {
    sublet_owe_inventory(device);
    sublet_wake_ask_restart(device);
  }
}

void sublet_download_fetch(sublet_device *device) {
  sublet_update *update = &device->update;
  if (!sublet_download_is_under_way(device) || device->link.state != SUBLET_ONLINE) return;
  // Only one thing is on trial at a time, so that a failure has one cause.
  if (sublet_connection_is_on_trial(device)) return;
  if (next_chunk_bytes(update) == 0) {
    install(device);
    return;
  }

  const uint64_t now_us = sublet_now_us(device);
  if (now_us < update->fetch_due_us) return;
  if (update->unanswered_count == 0) sublet_wake_be_patient(device, CHUNK_PATIENCE_US);
  update->fetch_due_us =
      now_us + sublet_doubled(FIRST_REPEAT_US, update->unanswered_count++, LONGEST_REPEAT_US);

  sublet_json json = {0};
  sublet_json_open(&json, NULL, '{');
  sublet_json_text(&json, "sha256", update->sha256);
  sublet_json_whole(&json, "offset", update->received_bytes);
  sublet_json_whole(&json, "size", next_chunk_bytes(update));
  sublet_json_close(&json, '}');
  if (json.text != NULL) (void)sublet_port_publish(SUBLET_CHANNEL_FETCH, json.text, json.size);
  free(json.text);
}

void sublet_download_hurry(sublet_device *device) {
  device->update.unanswered_count = 0;
  device->update.fetch_due_us = 0;
}

static bool is_next_chunk(const sublet_update *update, const uint8_t *message, size_t size) {
  uint8_t sha256[SUBLET_SHA256_BYTES];
  if (size == HEADER_BYTES || size != HEADER_BYTES + next_chunk_bytes(update)) return false;
  if (!sublet_read_hex(update->sha256, sha256, sizeof sha256)) return false;

  uint32_t offset = 0;
  for (size_t index = HEADER_BYTES; index > HASH_PREFIX_BYTES; index--) {
    offset = offset << 8 | message[index - 1];
  }
  return offset == update->received_bytes && memcmp(message, sha256, HASH_PREFIX_BYTES) == 0;
}

void sublet_download_hear_chunk(sublet_device *device, const uint8_t *message, size_t size) {
  sublet_update *update = &device->update;
  if (!sublet_download_is_under_way(device) || !is_next_chunk(update, message, size)) return;

  if (!sublet_port_slot_write(update->received_bytes, message + HEADER_BYTES,
                              size - HEADER_BYTES)) {
    sublet_update_fail(device, "write_failed");
    return;
  }
  update->received_bytes += (uint32_t)(size - HEADER_BYTES);
  sublet_download_hurry(device);
  if (update->received_bytes % CHECKPOINT_BYTES != 0) return;
  sublet_update_save(device);
  sublet_owe_inventory(device);
}
