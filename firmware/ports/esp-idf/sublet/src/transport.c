/*
 * Any call to esp-mqtt can wait seconds for a TLS handshake or a full socket. So a task of its own
 * makes them all, and the dispatcher only hands it attempts and abandons them.
 */
#include "transport.h"

#include "alarm.h"
#include "attempt.h"
#include "broker.h"
#include "tasks.h"
#include "wifi.h"

static TaskHandle_t link_task;
/* Whoever takes an attempt from here destroys it. */
static _Atomic(sublet_attempt *) waiting;
static atomic_int undestroyed_count;

/* The dispatcher's own view. `current` is NULL if the attempt could not even be made. */
static enum { CLOSED, CONNECTING, UP, DOWN } state;
static sublet_attempt *current;

static void destroy(sublet_attempt *attempt) {
  sublet_attempt_destroy(attempt);
  undestroyed_count--;
}

static void serve(sublet_attempt *attempt) {
  if (sublet_wifi_join(attempt)) sublet_broker_serve(attempt);
  sublet_wifi_leave();
  while (!attempt->is_abandoned) {
    ulTaskNotifyTake(pdTRUE, portMAX_DELAY);
  }
  destroy(attempt);
}

static void serve_attempts(void *unused) {
  (void)unused;
  for (;;) {
    sublet_attempt *attempt = atomic_exchange(&waiting, NULL);
    if (attempt != NULL) {
      serve(attempt);
    } else {
      ulTaskNotifyTake(pdTRUE, portMAX_DELAY);
    }
  }
}

void sublet_transport_init(void) {
  BaseType_t created = xTaskCreatePinnedToCore(serve_attempts, "sublet_link", LINK_STACK, NULL,
                                               LINK_PRIORITY, &link_task, NETWORK_CORE);
  ESP_ERROR_CHECK(created == pdPASS ? ESP_OK : ESP_ERR_NO_MEM);
}

bool sublet_transport_is_idle(void) {
  return undestroyed_count == 0;
}

void sublet_port_connect(const sublet_link_settings *settings, const char *will) {
  sublet_port_disconnect();
  state = CONNECTING;
  current = sublet_attempt_create(settings, will);
  if (current == NULL) return;
  undestroyed_count++;
  waiting = current;
  xTaskNotifyGive(link_task);
}

void sublet_port_disconnect(void) {
  state = CLOSED;
  if (current == NULL) return;
  if (atomic_exchange(&waiting, NULL) == current) {
    destroy(current);
  } else {
    current->is_abandoned = true;
    xTaskNotifyGive(link_task);
  }
  current = NULL;
}

bool sublet_port_publish(sublet_channel channel, const char *payload, size_t size) {
  if (state != UP || current->has_failed) return false;
  return sublet_attempt_queue(current, channel, payload, size);
}

bool sublet_port_is_drained(void) {
  return state == UP && !current->has_failed && current->unconfirmed == 0;
}

static bool has_event(void) {
  if (state == CLOSED || state == DOWN) return false;
  return current == NULL || current->has_failed || uxQueueMessagesWaiting(current->inbox) > 0;
}

bool sublet_port_poll(sublet_link_event *event) {
  if (!has_event()) return false;
  if (current == NULL || !xQueueReceive(current->inbox, event, 0)) {
    *event = (sublet_link_event){.kind = SUBLET_LINK_DOWN};
    state = DOWN;
  } else if (event->kind == SUBLET_LINK_UP) {
    state = UP;
  }
  return true;
}

void sublet_port_wait(uint64_t until_us) {
  while (!has_event() && sublet_alarm_wait(until_us)) {
  }
}
