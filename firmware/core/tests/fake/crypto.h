/* The device's key, and the server's half of sealing. The key is that of the wire example. */
#ifndef FAKE_CRYPTO_H
#define FAKE_CRYPTO_H

#include "world.h"

typedef struct {
  /* How often the device has used its own key, and how long that takes. */
  unsigned openings;
  uint64_t opening_us;
  /* The same, in no task's turn. */
  uint64_t signing_us;
  bool has_lost_key;
  bool panics;
} fake_crypto;

extern fake_crypto crypto;

/* A field of schemas/examples/secrets.json. It lasts until the next call. */
const char *secrets_example(const char *field);

/* In base64. It lasts until the next call. */
const char *seal_for(const char *task, const void *records, size_t size);

/* Whether this is an ECDSA signature by the key of that point, in hex. */
bool is_signed_by(const char *point, const void *message, size_t size, const uint8_t *signature);

#endif
