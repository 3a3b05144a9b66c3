#include "slots.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "folder.h"

/* Of ESP-IDF's image format. */
enum {
  IMAGE_MAGIC = 0xE9,
  CHIP_ID_AT = 12,
  HEADER_BYTES = 24,
};
static const uint8_t LINUX_CHIP_ID[] = {0xFE, 0xFF};

static const char *const SLOT_PATHS[] = {"slots/0", "slots/1"};
static const char RECORD_PATH[] = "slots/boot";

static uint32_t running_slot;

void slots_set_running(uint32_t slot) {
  running_slot = slot;
}

FILE *slots_open_running(void) {
  return fopen(SLOT_PATHS[running_slot], "rbe");
}

static uint32_t spare_slot(void) {
  return 1 - running_slot;
}

static bool write_record(uint32_t slot, const char *state) {
  char line[sizeof "0 confirmed\n"];
  int length = snprintf(line, sizeof line, "%c %s\n", slot == 0 ? '0' : '1', state);
  return length > 0 && folder_write(RECORD_PATH, line, (size_t)length);
}

/* From malloc. NULL unless the spare slot has that many bytes. */
static uint8_t *read_spare(uint32_t size) {
  if (size == 0 || size > SLOT_BYTES) return NULL;
  FILE *file = fopen(SLOT_PATHS[spare_slot()], "rbe");
  if (file == NULL) return NULL;
  uint8_t *bytes = malloc(size);
  bool is_whole = bytes != NULL && fread(bytes, 1, size, file) == size;
  (void)fclose(file);
  if (is_whole) return bytes;
  free(bytes);
  return NULL;
}

static bool hash(const uint8_t *bytes, size_t size, uint8_t sha256[SUBLET_SHA256_BYTES]) {
  return EVP_Digest(bytes, size, sha256, NULL, EVP_sha256(), NULL) == 1;
}

static bool is_bootable(const uint8_t *image, uint32_t size) {
  if (size < HEADER_BYTES + SUBLET_SHA256_BYTES || image[0] != IMAGE_MAGIC) return false;
  if (memcmp(image + CHIP_ID_AT, LINUX_CHIP_ID, sizeof LINUX_CHIP_ID) != 0) return false;

  const size_t hash_at = size - SUBLET_SHA256_BYTES;
  uint8_t sha256[SUBLET_SHA256_BYTES];
  return hash(image, hash_at, sha256) && memcmp(sha256, image + hash_at, sizeof sha256) == 0;
}

/* The file ends with the last chunk written, so its length is the image's. */
bool sublet_port_slot_write(uint32_t offset, const uint8_t *bytes, size_t size) {
  if (size > SLOT_BYTES || offset > SLOT_BYTES - size) return false;
  int file = open(SLOT_PATHS[spare_slot()], O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0) return false;
  bool is_written = ftruncate(file, offset) == 0 &&
                    pwrite(file, bytes, size, offset) == (ssize_t)size && fdatasync(file) == 0;
  return close(file) == 0 && is_written;
}

bool sublet_port_slot_sha256(uint32_t size, uint8_t sha256[SUBLET_SHA256_BYTES]) {
  uint8_t *image = read_spare(size);
  bool is_hashed = image != NULL && hash(image, size, sha256);
  free(image);
  return is_hashed;
}

bool sublet_port_slot_activate(uint32_t size) {
  uint8_t *image = read_spare(size);
  bool can_boot = image != NULL && is_bootable(image, size);
  free(image);
  return can_boot && write_record(spare_slot(), "new");
}

bool sublet_port_image_confirm(void) {
  return write_record(running_slot, "confirmed");
}
