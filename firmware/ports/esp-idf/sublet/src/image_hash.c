/* Hashes the running partition. With flash encryption on, esp_partition decrypts what it reads. */
#include <stdlib.h>

#include "esp_ota_ops.h"
#include "esp_partition.h"
#include "mbedtls/sha256.h"
#include "sublet/port.h"

enum { READ_BYTES = 2048 };

/* On these chips a context holds the SHA engine only during a call, so TLS can use it between. */
struct sublet_image_hash {
  mbedtls_sha256_context digest;
  uint32_t offset;
  uint8_t buffer[READ_BYTES];
};

sublet_image_hash *sublet_port_image_hash_create(void) {
  sublet_image_hash *hash = calloc(1, sizeof *hash);
  if (hash == NULL) return NULL;
  mbedtls_sha256_init(&hash->digest);
  if (mbedtls_sha256_starts(&hash->digest, 0) == 0) return hash;
  sublet_port_image_hash_destroy(hash);
  return NULL;
}

bool sublet_port_image_hash_add(sublet_image_hash *hash, uint32_t size, uint32_t *added) {
  const esp_partition_t *slot = esp_ota_get_running_partition();
  const uint32_t rest = slot->size - hash->offset;
  *added = size < rest ? size : rest;

  const uint32_t end = hash->offset + *added;
  while (hash->offset < end) {
    const uint32_t count = end - hash->offset < READ_BYTES ? end - hash->offset : READ_BYTES;
    if (esp_partition_read(slot, hash->offset, hash->buffer, count) != ESP_OK) return false;
    if (mbedtls_sha256_update(&hash->digest, hash->buffer, count) != 0) return false;
    hash->offset += count;
  }
  return true;
}

bool sublet_port_image_hash_finish(sublet_image_hash *hash, uint8_t sha256[SUBLET_SHA256_BYTES]) {
  return mbedtls_sha256_finish(&hash->digest, sha256) == 0;
}

void sublet_port_image_hash_destroy(sublet_image_hash *hash) {
  if (hash == NULL) return;
  mbedtls_sha256_free(&hash->digest);
  free(hash);
}
