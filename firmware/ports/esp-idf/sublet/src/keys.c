/* Keys that are set up once and used often. The linker drops what no service uses. */
#include <stdlib.h>
#include <string.h>

#include "mbedtls/ecdsa.h"
#include "mbedtls/platform_util.h"
#include "mbedtls/sha256.h"
#include "random.h"
#include "sublet/port.h"

enum { BLOCK_BYTES = 64, INNER_PAD = 0x36, OUTER_PAD = 0x5C };

/* HMAC's two hashes, each past the key's block. mbedTLS's own HMAC hashes both anew each time. */
struct sublet_mac_key {
  mbedtls_sha256_context inner;
  mbedtls_sha256_context outer;
};

struct sublet_signing_key {
  mbedtls_ecp_group curve;
  mbedtls_mpi scalar;
};

/* What is kept is a clone, which holds no SHA engine on any chip: TLS needs that too. */
static bool hash_padded(const uint8_t key[BLOCK_BYTES], uint8_t pad, mbedtls_sha256_context *kept) {
  uint8_t block[BLOCK_BYTES];
  for (size_t index = 0; index < BLOCK_BYTES; index++) {
    block[index] = key[index] ^ pad;
  }
  mbedtls_sha256_context scratch;
  mbedtls_sha256_init(&scratch);
  const bool is_done = mbedtls_sha256_starts(&scratch, 0) == 0 &&
                       mbedtls_sha256_update(&scratch, block, sizeof block) == 0;
  mbedtls_sha256_clone(kept, &scratch);
  mbedtls_sha256_free(&scratch);
  mbedtls_platform_zeroize(block, sizeof block);
  return is_done;
}

static bool finish_copy(const mbedtls_sha256_context *kept, const uint8_t *bytes, size_t size,
                        uint8_t sha256[SUBLET_SHA256_BYTES]) {
  mbedtls_sha256_context scratch;
  mbedtls_sha256_init(&scratch);
  mbedtls_sha256_clone(&scratch, kept);
  const bool is_done = mbedtls_sha256_update(&scratch, bytes, size) == 0 &&
                       mbedtls_sha256_finish(&scratch, sha256) == 0;
  mbedtls_sha256_free(&scratch);
  return is_done;
}

sublet_mac_key *sublet_port_mac_create(const uint8_t *key, size_t size) {
  sublet_mac_key *keyed = malloc(sizeof *keyed);
  if (keyed == NULL) return NULL;
  mbedtls_sha256_init(&keyed->inner);
  mbedtls_sha256_init(&keyed->outer);

  uint8_t block[BLOCK_BYTES] = {0};
  if (size <= BLOCK_BYTES) memcpy(block, key, size);
  const bool is_ready = (size <= BLOCK_BYTES || mbedtls_sha256(key, size, block, 0) == 0) &&
                        hash_padded(block, INNER_PAD, &keyed->inner) &&
                        hash_padded(block, OUTER_PAD, &keyed->outer);
  mbedtls_platform_zeroize(block, sizeof block);
  if (is_ready) return keyed;
  sublet_port_mac_destroy(keyed);
  return NULL;
}

bool sublet_port_mac(const sublet_mac_key *key, const uint8_t *message, size_t size,
                     uint8_t mac[SUBLET_SHA256_BYTES]) {
  uint8_t inner[SUBLET_SHA256_BYTES];
  const bool is_done = finish_copy(&key->inner, message, size, inner) &&
                       finish_copy(&key->outer, inner, sizeof inner, mac);
  mbedtls_platform_zeroize(inner, sizeof inner);
  return is_done;
}

void sublet_port_mac_destroy(sublet_mac_key *key) {
  if (key == NULL) return;
  mbedtls_sha256_free(&key->inner);
  mbedtls_sha256_free(&key->outer);
  free(key);
}

sublet_signing_key *sublet_port_signer_create(const uint8_t scalar[SUBLET_KEY_BYTES]) {
  sublet_signing_key *key = malloc(sizeof *key);
  if (key == NULL) return NULL;
  mbedtls_ecp_group_init(&key->curve);
  mbedtls_mpi_init(&key->scalar);

  const bool is_valid = mbedtls_ecp_group_load(&key->curve, MBEDTLS_ECP_DP_SECP256R1) == 0 &&
                        mbedtls_mpi_read_binary(&key->scalar, scalar, SUBLET_KEY_BYTES) == 0 &&
                        mbedtls_ecp_check_privkey(&key->curve, &key->scalar) == 0;
  if (is_valid) return key;
  sublet_port_signer_destroy(key);
  return NULL;
}

bool sublet_port_sign(sublet_signing_key *key, const uint8_t *message, size_t size,
                      uint8_t signature[SUBLET_SIGNATURE_BYTES]) {
  enum { HALF = SUBLET_SIGNATURE_BYTES / 2 };
  mbedtls_mpi r;
  mbedtls_mpi s;
  mbedtls_mpi_init(&r);
  mbedtls_mpi_init(&s);

  /* Key and message make the nonce (RFC 6979), so a weak generator cannot leak the key. */
  uint8_t sha256[SUBLET_SHA256_BYTES];
  const bool is_signed =
      mbedtls_sha256(message, size, sha256, 0) == 0 &&
      mbedtls_ecdsa_sign_det_ext(&key->curve, &r, &s, &key->scalar, sha256, sizeof sha256,
                                 MBEDTLS_MD_SHA256, sublet_random_for_mbedtls, NULL) == 0 &&
      mbedtls_mpi_write_binary(&r, signature, HALF) == 0 &&
      mbedtls_mpi_write_binary(&s, signature + HALF, HALF) == 0;

  mbedtls_mpi_free(&s);
  mbedtls_mpi_free(&r);
  return is_signed;
}

void sublet_port_signer_destroy(sublet_signing_key *key) {
  if (key == NULL) return;
  mbedtls_mpi_free(&key->scalar);
  mbedtls_ecp_group_free(&key->curve);
  free(key);
}
