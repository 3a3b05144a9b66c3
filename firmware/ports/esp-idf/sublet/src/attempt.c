#include "attempt.h"

#include <stdlib.h>
#include <string.h>

#include "alarm.h"
#include "esp_log.h"

enum {
  /* Short, since each message may be as large as SUBLET_MAX_INCOMING_BYTES. */
  INBOX_LENGTH = 2,
  OUTBOX_LENGTH = 8,
  /* A message is accepted while fewer bytes than this wait. */
  OUTBOX_FULL_BYTES = 8 * 1024,
};

sublet_attempt *sublet_attempt_create(const sublet_link_settings *settings, const char *will) {
  sublet_attempt *attempt = calloc(1, sizeof *attempt);
  if (attempt == NULL) return NULL;
  attempt->will = strdup(will);
  attempt->inbox = xQueueCreate(INBOX_LENGTH, sizeof(sublet_link_event));
  attempt->outbox = xQueueCreate(OUTBOX_LENGTH, sizeof(sublet_outgoing));
  bool has_identity = sublet_identity_load(&attempt->identity, settings);
  if (has_identity && attempt->will && attempt->inbox && attempt->outbox) return attempt;
  sublet_attempt_destroy(attempt);
  return NULL;
}

void sublet_attempt_destroy(sublet_attempt *attempt) {
  if (attempt->inbox != NULL) {
    sublet_link_event event;
    while (xQueueReceive(attempt->inbox, &event, 0)) {
      free(event.payload);
    }
    vQueueDelete(attempt->inbox);
  }
  if (attempt->outbox != NULL) {
    sublet_outgoing message;
    while (xQueueReceive(attempt->outbox, &message, 0)) {
      free(message.payload);
    }
    vQueueDelete(attempt->outbox);
  }
  sublet_identity_clear(&attempt->identity);
  free(attempt->will);
  free(attempt);
}

bool sublet_attempt_is_live(const sublet_attempt *attempt) {
  return !attempt->has_failed && !attempt->is_abandoned;
}

bool sublet_attempt_queue(sublet_attempt *attempt, sublet_channel channel, const char *payload,
                          size_t size) {
  /* esp-mqtt would never take it, and it would hold up all that follows. */
  if (size > SUBLET_UNCONFIRMED_BYTES) {
    sublet_port_log("message_dropped", NULL, "over 16 KiB");
    return false;
  }
  if (attempt->outbox_bytes >= OUTBOX_FULL_BYTES) return false;
  /* Only the dispatcher fills the queue, so the room is still there below. */
  if (uxQueueSpacesAvailable(attempt->outbox) == 0) return false;
  sublet_outgoing message = {.channel = channel, .payload = calloc(size + 1, 1), .size = size};
  if (message.payload == NULL) return false;

  memcpy(message.payload, payload, size);
  attempt->outbox_bytes += size;
  attempt->unconfirmed++;
  xQueueSend(attempt->outbox, &message, 0);
  return true;
}

bool sublet_attempt_take(sublet_attempt *attempt, sublet_outgoing *message) {
  if (!xQueueReceive(attempt->outbox, message, SUBLET_LINK_POLL_TICKS)) return false;
  attempt->outbox_bytes -= message->size;
  return true;
}

void sublet_attempt_deliver(sublet_attempt *attempt, sublet_link_event event) {
  while (sublet_attempt_is_live(attempt)) {
    if (xQueueSend(attempt->inbox, &event, SUBLET_LINK_POLL_TICKS)) {
      sublet_alarm_nudge();
      return;
    }
  }
  free(event.payload);
}

void sublet_attempt_fail(sublet_attempt *attempt, const char *reason) {
  if (!sublet_attempt_is_live(attempt)) return;
  attempt->has_failed = true;
  sublet_alarm_nudge();
  ESP_LOGW("sublet", "link down: %s", reason);
}
