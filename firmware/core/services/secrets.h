/* Each task's secrets: sealed as they came in desired state, until the task first needs one. */
#ifndef SUBLET_SECRETS_H
#define SUBLET_SECRETS_H

#include "sublet/service.h"

enum {
  SUBLET_MAX_SECRETS = 16,
  SUBLET_MAX_SECRET_BYTES = 1024,
  /* Of names and values. */
  SUBLET_MAX_TASK_SECRET_BYTES = 2048,
  SUBLET_MAX_DEVICE_SECRET_BYTES = 8192,

  /* A record's use and two lengths. */
  SUBLET_SECRET_FRAME_BYTES = 4,
  /* The sender's key before the records, and the tag after them. */
  SUBLET_SEAL_BYTES = sizeof(sublet_public_key) + SUBLET_TAG_BYTES,
};

/* These numbers are on the wire. */
typedef enum { SUBLET_SECRET_READ, SUBLET_SECRET_MAC, SUBLET_SECRET_SIGN } sublet_secret_use;

typedef struct {
  bool has_secrets;
  /* From malloc. The first gives way to the second. Both are NULL if the text was no blob. */
  sublet_bytes sealed;
  sublet_bytes records;
  /* What the records were sealed with, by which the same blob is known when it comes again. */
  uint8_t seal[SUBLET_SEAL_BYTES];
  /* A blob that did not open is tried again, as the heap may have been short. */
  uint64_t retry_at_us;
  /* Rises whenever the secrets are dropped. */
  uint32_t generation;
} sublet_vault;

typedef struct {
  /*
   * Gives zero and a value that lasts for this call, or a failure. It is a pointer so that another
   * service can use it, and still link without this one.
   */
  int32_t (*find)(const sublet_request *request, const char *name, sublet_secret_use use,
                  sublet_bytes *value);
  sublet_vault vaults[SUBLET_MAX_TASKS];
} sublet_secrets;

/* From malloc. Empty unless `base64` is of a size that a blob can have. It may be NULL. */
sublet_bytes sublet_secrets_decode(const char *base64);

/* From malloc. Empty unless the blob is for this device and task, and its records are sound. */
sublet_bytes sublet_secrets_open(sublet_bytes sealed, const char *task);

/* Gives zero, SUBLET_NOT_FOUND, or SUBLET_DENIED if the secret has another use. */
int32_t sublet_secrets_search(sublet_bytes records, const char *name, sublet_secret_use use,
                              sublet_bytes *value);

#endif
