/* MACs and signs with keys that the caller cannot read, after MiniTEE. */
#ifndef SUBLET_TRUSTED_H
#define SUBLET_TRUSTED_H

#include "secrets.h"

enum {
  SUBLET_MAX_TRUSTED_MESSAGE_BYTES = 4096,
  /* Of a task and its children together. */
  SUBLET_MAX_SESSIONS = 8,

  SUBLET_MACS_PER_SECOND = 200,
  SUBLET_SIGNATURES_PER_SECOND = 2,
  /* A task may run this far ahead of those rates. */
  SUBLET_BURST_SECONDS = 5,
};

/* One caller's key, set up. It holds nothing of any message. */
typedef struct sublet_session {
  struct sublet_session *next;
  const sublet_sandbox *caller;
  char name[SUBLET_NAME_SIZE];
  sublet_secret_use use;
  /* One of the two, by `use`. */
  sublet_mac_key *mac_key;
  sublet_signing_key *signing_key;
} sublet_session;

typedef struct {
  /* The one used last comes first. */
  sublet_session *sessions;
  /* That of the vault from which they were set up. */
  uint32_t generation;
  /* When the calls so far would have ended, had they come at the allowed rates. */
  uint64_t paced_until_us;
} sublet_trusted_client;

typedef struct {
  sublet_trusted_client clients[SUBLET_MAX_TASKS];
} sublet_trusted;

/* Finds or sets up the caller's session, and makes it the first. Gives zero, or a failure. */
int32_t sublet_session_enter(const sublet_request *request, sublet_trusted_client *client,
                             const char *name, sublet_secret_use use);

/* Those of one caller, or with NULL all. */
void sublet_sessions_drop(sublet_trusted_client *client, const sublet_sandbox *caller);

#endif
