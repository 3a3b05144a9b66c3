/* A file as flash holds it. docs/files.md has the format, which later images must go on reading. */
#include "files.h"

#include <string.h>

enum { FORMAT = 1, PLACEMENT_BYTES = 4 };

size_t sublet_files_header_size(const sublet_device *device, const sublet_file *file) {
  size_t size = 3 + strlen(file->name);
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    if (file->access[slot] == 0) continue;
    size += 2 + PLACEMENT_BYTES + strlen(device->scheduler.tasks[slot].account->task);
  }
  return size;
}

static uint8_t *put_text(uint8_t *at, const char *text) {
  const size_t length = strlen(text);
  *at++ = (uint8_t)length;
  memcpy(at, text, length);
  return at + length;
}

static uint8_t *put_holder(uint8_t *at, uint8_t access, uint32_t placement, const char *task) {
  *at++ = access;
  for (unsigned left = PLACEMENT_BYTES; left > 0; left--) {
    *at++ = (uint8_t)(placement >> (8 * (left - 1)));
  }
  return put_text(at, task);
}

void sublet_files_write_header(const sublet_device *device, const sublet_files *files,
                               const sublet_file *file, uint8_t *header) {
  *header = FORMAT;
  uint8_t *at = put_text(header + 1, file->name);
  for (size_t step = 0; step < SUBLET_MAX_TASKS; step++) {
    const size_t slot = (file->owner_slot + step) % SUBLET_MAX_TASKS;
    if (file->access[slot] == 0) continue;
    const char *task = device->scheduler.tasks[slot].account->task;
    at = put_holder(at, file->access[slot], files->placements[slot], task);
  }
  *at = 0;
}

/* Past the end it gives zeros, and no text can be taken after that. */
static uint8_t take_byte(sublet_bytes *rest) {
  if (rest->size == 0) return 0;
  rest->size--;
  return *rest->bytes++;
}

static bool take_text(sublet_bytes *rest, char *text, size_t size) {
  const uint8_t length = take_byte(rest);
  // At least the byte that ends the holders must follow.
  if (length >= rest->size) return false;
  const sublet_bytes given = {rest->bytes, length};
  *rest = (sublet_bytes){rest->bytes + length, rest->size - length};
  return sublet_read_name(given, text, size);
}

bool sublet_files_parse(sublet_device *device, const sublet_files *files, sublet_bytes record,
                        sublet_file *file) {
  const uint32_t record_size = record.size;
  *file = (sublet_file){.is_in_flash = true};
  if (take_byte(&record) != FORMAT) return false;
  if (!take_text(&record, file->name, sizeof file->name)) return false;

  bool has_owner = false;
  for (uint8_t access = take_byte(&record); access != 0; access = take_byte(&record)) {
    uint32_t placement = 0;
    for (unsigned done = 0; done < PLACEMENT_BYTES; done++) {
      placement = placement << 8U | take_byte(&record);
    }
    char id[SUBLET_ID_SIZE];
    if (!take_text(&record, id, sizeof id)) return false;

    const sublet_task *task = sublet_task_named(device, id);
    if (task == NULL || files->placements[sublet_slot_of(device, task)] != placement) {
      if (!has_owner) return false;
      file->is_stale = true;
      continue;
    }
    const size_t slot = sublet_slot_of(device, task);
    if (!has_owner) file->owner_slot = (uint8_t)slot;
    file->access[slot] = has_owner ? access & SUBLET_FILE_ACCESS : SUBLET_FILE_ACCESS;
    has_owner = true;
  }
  file->size = (uint16_t)record.size;
  file->header_size = (uint16_t)(record_size - record.size);
  return has_owner && record.size <= SUBLET_MAX_FILE_BYTES;
}
