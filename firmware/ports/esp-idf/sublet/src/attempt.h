/*
 * One try at a connection, and the queues between the dispatcher and the network. Each has queues
 * of its own, so that nothing from a connection that is slow to close can reach the next.
 */
#ifndef SUBLET_ESP_ATTEMPT_H
#define SUBLET_ESP_ATTEMPT_H

#include <stdatomic.h>

#include "freertos/FreeRTOS.h"
#include "freertos/queue.h"
#include "identity.h"

/* How often a wait on the network's side looks at whether it is still wanted. */
#define SUBLET_LINK_POLL_TICKS pdMS_TO_TICKS(20)

/* Of messages that the broker has yet to confirm, and so the most that one message can have. */
enum { SUBLET_UNCONFIRMED_BYTES = 16 * 1024 };

typedef struct {
  sublet_channel channel;
  char *payload;
  size_t size;
} sublet_outgoing;

typedef struct {
  sublet_identity identity;
  char *will;
  /* Of sublet_link_event. */
  QueueHandle_t inbox;
  /* Of sublet_outgoing. */
  QueueHandle_t outbox;
  atomic_size_t outbox_bytes;
  /* Messages that were queued, and that the broker has yet to confirm. */
  atomic_int unconfirmed;
  atomic_bool has_failed;
  /* The dispatcher sets this last of all, and never looks at the attempt again. */
  atomic_bool is_abandoned;
} sublet_attempt;

/* NULL without an identity, or enough memory. */
sublet_attempt *sublet_attempt_create(const sublet_link_settings *settings, const char *will);
void sublet_attempt_destroy(sublet_attempt *attempt);

bool sublet_attempt_is_live(const sublet_attempt *attempt);

/* Neither blocks for long. The taker frees the payload. */
bool sublet_attempt_queue(sublet_attempt *attempt, sublet_channel channel, const char *payload,
                          size_t size);
bool sublet_attempt_take(sublet_attempt *attempt, sublet_outgoing *message);

/* For the network's tasks. Delivery waits for room, which holds the broker back in turn. */
void sublet_attempt_deliver(sublet_attempt *attempt, sublet_link_event event);
void sublet_attempt_fail(sublet_attempt *attempt, const char *reason);

#endif
