/*
 * A file's content, in RAM or in flash, and the quotas on it. In flash a file is one value with its
 * name and grants, so every change is one write, which a power cut cannot split.
 */
#include "basics.h"
#include "files.h"
#include "rights.h"
#include "seal.h"
#include "storage.h"

typedef struct {
  char text[sizeof "file00"];
} key_name;

static key_name name_of(uint8_t key) {
  return (key_name){{'f', 'i', 'l', 'e', (char)('0' + key / 10), (char)('0' + key % 10)}};
}

static sublet_load_result load(uint8_t key, sublet_bytes *record) {
  const key_name name = name_of(key);
  char *data = NULL;
  size_t size = 0;
  const sublet_load_result result = sublet_port_load(name.text, &data, &size);
  *record = result == SUBLET_LOAD_OK ? (sublet_bytes){(uint8_t *)data, (uint32_t)size}
                                     : (sublet_bytes){0};
  return result;
}

/* The content, at the end of the record, or NULL. The caller discards the record either way. */
static uint8_t *load_content(const sublet_file *file, sublet_bytes *record) {
  if (load(file->key, record) != SUBLET_LOAD_OK) return NULL;
  const bool is_as_stored = record->size == (uint32_t)file->header_size + file->size;
  return is_as_stored ? record->bytes + file->header_size : NULL;
}

int32_t sublet_files_read(const sublet_file *file, uint32_t offset, sublet_bytes into) {
  const size_t size = (size_t)sublet_min(into.size, sublet_excess(file->size, offset));
  if (size == 0) return 0;
  sublet_bytes record = {0};
  const uint8_t *content = file->is_in_flash ? load_content(file, &record) : file->bytes;
  const int32_t result = content != NULL ? (int32_t)size : SUBLET_UNAVAILABLE;
  if (content != NULL) memcpy(into.bytes, content + offset, size);
  sublet_wipe_and_free(record.bytes, record.size);
  return result;
}

static size_t footprint(const sublet_device *device, const sublet_file *file, size_t size) {
  if (!file->is_in_flash) return size;
  return SUBLET_FILE_OVERHEAD_BYTES + sublet_files_header_size(device, file) + size;
}

static bool has_room(const sublet_device *device, const sublet_files *files,
                     const sublet_file *file, size_t size) {
  size_t used_bytes = footprint(device, file, size);
  for (size_t index = 0; index < SUBLET_MAX_FILES; index++) {
    const sublet_file *other = &files->shelves[file->owner_slot]->files[index];
    if (other == file || other->is_in_flash != file->is_in_flash) continue;
    used_bytes += footprint(device, other, other->size);
  }
  return used_bytes <= SUBLET_FILE_ROOM_BYTES;
}

/* Each byte takes some time to pay off, and a task may be an hour in debt. */
static bool charge_wear(const sublet_device *device, sublet_task *task, size_t bytes,
                        bool may_refuse) {
  const uint64_t now_us = sublet_now_us(device);
  const uint64_t cost_us = bytes * (SUBLET_HOUR_US / SUBLET_FILE_WEAR_BYTES_PER_HOUR);
  const uint64_t paid_at_us = sublet_max(task->wear_paid_at_us, now_us) + cost_us;
  if (may_refuse && paid_at_us > now_us + SUBLET_HOUR_US) return false;
  task->wear_paid_at_us = paid_at_us;
  return true;
}

static int32_t write_flash(sublet_device *device, const sublet_files *files, sublet_file *file,
                           sublet_bytes content, sublet_task *payer) {
  const size_t header_size = sublet_files_header_size(device, file);
  const size_t size = header_size + content.size;
  sublet_task *charged = payer != NULL ? payer : &device->scheduler.tasks[file->owner_slot];
  if (!charge_wear(device, charged, size + SUBLET_FILE_OVERHEAD_BYTES, payer != NULL)) {
    return SUBLET_FULL;
  }

  uint8_t *record = malloc(size);
  if (record == NULL) return SUBLET_UNAVAILABLE;
  sublet_files_write_header(device, files, file, record);
  if (content.size > 0) memcpy(record + header_size, content.bytes, content.size);
  const key_name name = name_of(file->key);
  const bool is_stored = sublet_store(device, name.text, (const char *)record, size);
  sublet_wipe_and_free(record, size);
  if (!is_stored) {
    // That has put an event into retained memory.
    sublet_seal(device->retained);
    return SUBLET_UNAVAILABLE;
  }
  file->header_size = (uint16_t)header_size;
  file->is_stale = false;
  return 0;
}

static int32_t write_ram(sublet_task *owner, sublet_file *file, sublet_bytes content) {
  if (content.size != file->size) {
    uint8_t *bytes = content.size > 0 ? sublet_allocate_for(owner, content.size) : NULL;
    if (bytes == NULL && content.size > 0) return SUBLET_UNAVAILABLE;
    sublet_release(file->bytes);
    file->bytes = bytes;
  }
  if (content.size > 0) memcpy(file->bytes, content.bytes, content.size);
  return 0;
}

int32_t sublet_files_write(sublet_device *device, sublet_files *files, sublet_file *file,
                           sublet_bytes content, sublet_task *payer) {
  if (content.size > SUBLET_MAX_FILE_BYTES) return SUBLET_TOO_LARGE;
  if (payer != NULL && !has_room(device, files, file, content.size)) return SUBLET_FULL;
  sublet_task *owner = &device->scheduler.tasks[file->owner_slot];
  const int32_t failure = file->is_in_flash ? write_flash(device, files, file, content, payer)
                                            : write_ram(owner, file, content);
  if (failure != 0) return failure;
  if (content.size != file->size) files->has_new_totals = true;
  file->size = (uint16_t)content.size;
  return 0;
}

static void retry_later(const sublet_device *device, sublet_files *files) {
  files->retry_at_us = sublet_now_us(device) + SUBLET_MINUTE_US;
}

int32_t sublet_files_store_grants(sublet_device *device, sublet_files *files, sublet_file *file,
                                  sublet_task *payer) {
  if (!file->is_in_flash) return 0;
  sublet_bytes record;
  const sublet_bytes content = {load_content(file, &record), file->size};
  const int32_t failure = content.bytes != NULL
                              ? sublet_files_write(device, files, file, content, payer)
                              : SUBLET_UNAVAILABLE;
  sublet_wipe_and_free(record.bytes, record.size);
  if (file->is_stale) retry_later(device, files);
  return failure;
}

bool sublet_files_erase_key(sublet_files *files, uint8_t key) {
  const key_name name = name_of(key);
  if (!sublet_port_erase(name.text)) return false;
  files->taken_keys &= ~(1U << key);
  files->doomed_keys &= ~(1U << key);
  return true;
}

/* The key stays unknown if flash or the heap fails, and is doomed if it is nobody's. */
static void discover(sublet_device *device, sublet_files *files, uint8_t key) {
  sublet_bytes record;
  const sublet_load_result result = load(key, &record);
  if (result == SUBLET_LOAD_MISSING) files->known_keys |= 1U << key;
  if (result != SUBLET_LOAD_OK) return;

  sublet_file found;
  const bool has_owner = sublet_files_parse(device, files, record, &found);
  sublet_wipe_and_free(record.bytes, record.size);
  found.key = key;
  sublet_shelf *shelf = has_owner ? sublet_files_shelf(files, found.owner_slot) : NULL;
  if (has_owner && shelf == NULL) return;

  sublet_file *entry = sublet_files_find(shelf, "");
  if (entry != NULL) *entry = found;
  if (entry == NULL) files->doomed_keys |= 1U << key;
  files->known_keys |= 1U << key;
  files->taken_keys |= 1U << key;
}

/* A grant ends with the peering, and does not come back with it. */
static void review_grants(sublet_device *device, sublet_files *files, sublet_file *file) {
  const sublet_task *owner = &device->scheduler.tasks[file->owner_slot];
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    if (slot == file->owner_slot || file->access[slot] == 0) continue;
    const char *grantee = device->scheduler.tasks[slot].account->task;
    if (sublet_right_bit(owner, "peer", grantee) != 0) continue;
    sublet_files_set_access(files, file, slot, 0);
    file->is_stale = file->is_in_flash;
  }
  if (file->is_stale) sublet_files_store_grants(device, files, file, NULL);
}

void sublet_files_tidy(sublet_device *device, sublet_files *files) {
  files->retry_at_us = 0;
  for (unsigned key = 0; key < SUBLET_FILE_KEYS; key++) {
    if ((files->known_keys & 1U << key) == 0) discover(device, files, (uint8_t)key);
    if ((files->doomed_keys & 1U << key) != 0) sublet_files_erase_key(files, (uint8_t)key);
  }
  if (files->known_keys != UINT32_MAX || files->doomed_keys != 0) retry_later(device, files);

  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    sublet_shelf *shelf = files->shelves[slot];
    for (size_t index = 0; shelf != NULL && index < SUBLET_MAX_FILES; index++) {
      review_grants(device, files, &shelf->files[index]);
    }
  }
}
