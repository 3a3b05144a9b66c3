/*
 * MACs and signatures, with keys that your program cannot read. More than 200 MACs or 2 signatures
 * a second get the task banned. docs/trusted-services.md is the manual.
 */
#ifndef SUBLET_TRUSTED_H
#define SUBLET_TRUSTED_H

#include "../sublet.h"

enum {
  SUBLET_MAC_BYTES = 32,
  SUBLET_SIGNATURE_BYTES = 64,
  SUBLET_MAX_TRUSTED_MESSAGE_BYTES = 4096,
};

SUBLET_HOST_CALL("mac")
int32_t sublet_mac_bytes(const char *key, size_t key_size, const void *message, size_t size,
                         uint8_t *mac, size_t capacity);

SUBLET_HOST_CALL("sign")
int32_t sublet_sign_bytes(const char *key, size_t key_size, const void *message, size_t size,
                          uint8_t *signature, size_t capacity);

/* HMAC-SHA-256 with the secret named `key`. Needs service:mac. Gives 32, or a failure. */
static inline int32_t sublet_mac(const char *key, const void *message, size_t size,
                                 uint8_t mac[static SUBLET_MAC_BYTES]) {
  return sublet_mac_bytes(key, strlen(key), message, size, mac, SUBLET_MAC_BYTES);
}

/* ECDSA on P-256 over SHA-256, as R and S. Needs service:sign. Gives 64, or a failure. */
static inline int32_t sublet_sign(const char *key, const void *message, size_t size,
                                  uint8_t signature[static SUBLET_SIGNATURE_BYTES]) {
  return sublet_sign_bytes(key, strlen(key), message, size, signature, SUBLET_SIGNATURE_BYTES);
}

#endif
