#include "flash.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_KEYS = 80, KEY_SIZE = 16 };

typedef struct {
  char key[KEY_SIZE];
  char *data;
  size_t size;
} record;

fake_flash flash;
static record records[MAX_KEYS];

static record *record_of(const char *key) {
  assert_in_range(strlen(key), 1, KEY_SIZE - 1);
  size_t index = 0;
  while (records[index].key[0] != '\0' && strcmp(records[index].key, key) != 0) {
    assert_in_range(++index, 0, MAX_KEYS - 1);
  }
  (void)snprintf(records[index].key, KEY_SIZE, "%s", key);
  return &records[index];
}

static char *copy_of(const void *data, size_t size) {
  char *copy = calloc(size + 1, 1);
  return memcpy(copy, data, size);
}

bool flash_begin_write(void) {
  if (world.is_dead || flash.is_broken) return false;
  if (++flash.writes == flash.fatal_write) die(flash.fatal_reset);
  return !world.is_dead || flash.fatal_write_lands;
}

static bool write_record(const char *key, const void *data, size_t size) {
  if (!flash_begin_write()) return false;
  world.now_us += flash.write_us;

  record *stored = record_of(key);
  free(stored->data);
  stored->data = data != NULL ? copy_of(data, size) : NULL;
  stored->size = size;
  return true;
}

bool sublet_port_store(const char *key, const void *data, size_t size) {
  return write_record(key, data, size);
}

bool sublet_port_erase(const char *key) {
  return write_record(key, NULL, 0);
}

sublet_load_result sublet_port_load(const char *key, char **data, size_t *size) {
  const record *stored = record_of(key);
  if (stored->data == NULL) return SUBLET_LOAD_MISSING;
  *data = copy_of(stored->data, stored->size);
  *size = stored->size;
  return SUBLET_LOAD_OK;
}

const char *flash_value(const char *key) {
  return record_of(key)->data;
}

unsigned flash_snapshot_count(void) {
  unsigned count = 0;
  for (size_t index = 0; index < MAX_KEYS; index++) {
    if (records[index].data != NULL && strstr(records[index].key, "usage") != NULL) count++;
  }
  return count;
}

void flash_close(void) {
  for (size_t index = 0; index < MAX_KEYS; index++) {
    free(records[index].data);
  }
  memset(records, 0, sizeof records);
  flash = (fake_flash){0};
}
