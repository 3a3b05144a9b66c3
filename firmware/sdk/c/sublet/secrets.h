/* The values that you set for your task in the portal. docs/secrets.md is the manual. */
#ifndef SUBLET_SECRETS_H
#define SUBLET_SECRETS_H

#include "../sublet.h"

enum { SUBLET_MAX_SECRET_BYTES = 1024 };

SUBLET_HOST_CALL("secret_read")
int32_t sublet_secret_read_bytes(const char *name, size_t name_size, void *value, size_t capacity);

/*
 * Copies the present value, with no terminator. Gives its size, or a failure: SUBLET_DENIED for a
 * key, which only sublet_mac or sublet_sign can use.
 */
static inline int32_t sublet_secret_read(const char *name, void *value, size_t capacity) {
  return sublet_secret_read_bytes(name, strlen(name), value, capacity);
}

#endif
