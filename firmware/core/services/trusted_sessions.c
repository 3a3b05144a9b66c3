/* Each task has a list of its own, so that none can push out another's sessions. */
#include "services.h"
#include "trusted.h"
#include <stdlib.h>
#include <string.h>

static void drop(sublet_session **link) {
  sublet_session *session = *link;
  *link = session->next;
  sublet_port_mac_destroy(session->mac_key);
  sublet_port_signer_destroy(session->signing_key);
  free(session);
}

void sublet_sessions_drop(sublet_trusted_client *client, const sublet_sandbox *caller) {
  sublet_session **link = &client->sessions;
  while (*link != NULL) {
    if (caller == NULL || (*link)->caller == caller) {
      drop(link);
    } else {
      link = &(*link)->next;
    }
  }
}

static void put_first(sublet_trusted_client *client, sublet_session *session) {
  session->next = client->sessions;
  client->sessions = session;
}

static void drop_surplus(sublet_trusted_client *client) {
  sublet_session **link = &client->sessions;
  for (size_t count = 0; *link != NULL && count < SUBLET_MAX_SESSIONS; count++) {
    link = &(*link)->next;
  }
  if (*link != NULL) drop(link);
}

static int32_t set_up(const sublet_request *request, sublet_trusted_client *client,
                      const char *name, sublet_secret_use use) {
  const sublet_secrets *secrets = sublet_service_state(request->device, "secrets");
  if (secrets == NULL) return SUBLET_UNAVAILABLE;
  sublet_bytes key = {0};
  const int32_t failure = secrets->find(request, name, use, &key);
  if (failure != 0) return failure;

  sublet_session *session = calloc(1, sizeof *session);
  if (session == NULL) return SUBLET_UNAVAILABLE;
  session->caller = request->caller;
  session->use = use;
  memcpy(session->name, name, strlen(name) + 1);
  if (use == SUBLET_SECRET_MAC) {
    session->mac_key = sublet_port_mac_create(key.bytes, key.size);
  } else {
    session->signing_key = sublet_port_signer_create(key.bytes);
  }
  if (session->mac_key == NULL && session->signing_key == NULL) {
    free(session);
    return SUBLET_UNAVAILABLE;
  }

  put_first(client, session);
  drop_surplus(client);
  return 0;
}

int32_t sublet_session_enter(const sublet_request *request, sublet_trusted_client *client,
                             const char *name, sublet_secret_use use) {
  for (sublet_session **link = &client->sessions; *link != NULL; link = &(*link)->next) {
    sublet_session *session = *link;
    const bool is_callers = session->caller == request->caller && session->use == use;
    if (!is_callers || strcmp(session->name, name) != 0) continue;
    *link = session->next;
    put_first(client, session);
    return 0;
  }
  return set_up(request, client, name, use);
}
