/* Hashes the running slot's file, which stands for flash, not the executable unpacked from it. */
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>

#include "slots.h"
#include "sublet/port.h"

enum { READ_BYTES = 4096 };

struct sublet_image_hash {
  FILE *image;
  EVP_MD_CTX *digest;
};

sublet_image_hash *sublet_port_image_hash_create(void) {
  sublet_image_hash *hash = malloc(sizeof *hash);
  if (hash == NULL) return NULL;
  *hash = (sublet_image_hash){.image = slots_open_running(), .digest = EVP_MD_CTX_new()};
  const bool is_ready = hash->image != NULL && hash->digest != NULL &&
                        EVP_DigestInit_ex(hash->digest, EVP_sha256(), NULL) == 1;
  if (is_ready) return hash;
  sublet_port_image_hash_destroy(hash);
  return NULL;
}

bool sublet_port_image_hash_add(sublet_image_hash *hash, uint32_t size, uint32_t *added) {
  uint8_t bytes[READ_BYTES];
  *added = 0;
  while (*added < size && !feof(hash->image)) {
    const size_t left = size - *added;
    const size_t count = fread(bytes, 1, left < sizeof bytes ? left : sizeof bytes, hash->image);
    if (ferror(hash->image) || EVP_DigestUpdate(hash->digest, bytes, count) != 1) return false;
    *added += (uint32_t)count;
  }
  return true;
}

bool sublet_port_image_hash_finish(sublet_image_hash *hash, uint8_t sha256[SUBLET_SHA256_BYTES]) {
  return EVP_DigestFinal_ex(hash->digest, sha256, NULL) == 1;
}

void sublet_port_image_hash_destroy(sublet_image_hash *hash) {
  if (hash == NULL) return;
  if (hash->image != NULL) (void)fclose(hash->image);
  EVP_MD_CTX_free(hash->digest);
  free(hash);
}
