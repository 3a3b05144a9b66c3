/*
 * The spare slot is written as a partition, with no handle from esp_ota_begin: a download outlives
 * resets and deep sleep, and may go back to any chunk. With flash encryption on, esp_partition
 * encrypts what it writes and decrypts what it reads.
 */
#include <stdlib.h>
#include <string.h>

#include "esp_log.h"
#include "esp_ota_ops.h"
#include "esp_partition.h"
#include "esp_task_wdt.h"
#include "mbedtls/sha256.h"
#include "sublet/port.h"

#if !CONFIG_BOOTLOADER_APP_ROLLBACK_ENABLE
#error "A bad update could not be undone: set CONFIG_BOOTLOADER_APP_ROLLBACK_ENABLE"
#endif

enum { CIPHER_BLOCK_BYTES = 16, READ_BYTES = 2048 };

static bool succeeded(const char *what, esp_err_t error) {
  if (error != ESP_OK) ESP_LOGE("sublet", "cannot %s: %s", what, esp_err_to_name(error));
  return error == ESP_OK;
}

/* NULL unless there is one, with room for these bytes. */
static const esp_partition_t *spare_slot(uint32_t offset, size_t size) {
  const esp_partition_t *slot = esp_ota_get_next_update_partition(NULL);
  if (slot == NULL || slot == esp_ota_get_running_partition()) return NULL;
  return size <= slot->size && offset <= slot->size - size ? slot : NULL;
}

/* Encrypted flash takes only whole blocks. */
static esp_err_t write_padded(const esp_partition_t *slot, uint32_t offset, const uint8_t *bytes,
                              size_t size) {
  const size_t whole = size - size % CIPHER_BLOCK_BYTES;
  esp_err_t error = whole > 0 ? esp_partition_write(slot, offset, bytes, whole) : ESP_OK;
  if (error != ESP_OK || whole == size) return error;

  uint8_t last[CIPHER_BLOCK_BYTES];
  memset(last, 0xFF, sizeof last);
  memcpy(last, bytes + whole, size - whole);
  return esp_partition_write(slot, offset + whole, last, sizeof last);
}

bool sublet_port_slot_write(uint32_t offset, const uint8_t *bytes, size_t size) {
  const esp_partition_t *slot = spare_slot(offset, size);
  if (slot == NULL) return false;
  /* As esp_ota_begin does: the slot is no longer a way back. It fails if it never was one. */
  if (offset == 0) (void)esp_ota_invalidate_inactive_ota_data_slot();

  const size_t sectors = (size + slot->erase_size - 1) / slot->erase_size;
  esp_err_t error = esp_partition_erase_range(slot, offset, sectors * slot->erase_size);
  if (error == ESP_OK) error = write_padded(slot, offset, bytes, size);
  return succeeded("write the spare slot", error);
}

static bool hash_slot(const esp_partition_t *slot, uint32_t size, mbedtls_sha256_context *hash) {
  uint8_t *buffer = malloc(READ_BYTES);
  bool is_sound = buffer != NULL;
  for (uint32_t offset = 0; is_sound && offset < size; offset += READ_BYTES) {
    const size_t count = size - offset < READ_BYTES ? size - offset : READ_BYTES;
    is_sound = succeeded("read the spare slot", esp_partition_read(slot, offset, buffer, count)) &&
               mbedtls_sha256_update(hash, buffer, count) == 0;
    (void)esp_task_wdt_reset();
  }
  free(buffer);
  return is_sound;
}

bool sublet_port_slot_sha256(uint32_t size, uint8_t sha256[SUBLET_SHA256_BYTES]) {
  const esp_partition_t *slot = spare_slot(0, size);
  if (slot == NULL) return false;

  mbedtls_sha256_context hash;
  mbedtls_sha256_init(&hash);
  const bool is_hashed = mbedtls_sha256_starts(&hash, 0) == 0 && hash_slot(slot, size, &hash) &&
                         mbedtls_sha256_finish(&hash, sha256) == 0;
  mbedtls_sha256_free(&hash);
  return is_hashed;
}

bool sublet_port_slot_activate(uint32_t size) {
  const esp_partition_t *slot = spare_slot(0, size);
  /* It first checks the image as the bootloader will: its chip, its hash, and secure boot's. */
  return slot != NULL && succeeded("activate the image", esp_ota_set_boot_partition(slot));
}

bool sublet_port_image_confirm(void) {
  return succeeded("confirm the image", esp_ota_mark_app_valid_cancel_rollback());
}
