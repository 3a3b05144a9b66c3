#include "broker.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mqtt_client.h"
#include "sublet/limits.h"
#include "sublet/reassembly.h"
#include "tasks.h"

#if !CONFIG_MQTT_USE_CORE_0
#error "esp-mqtt must share the link task's core: set CONFIG_MQTT_USE_CORE_0"
#endif

#define SCHEME "mqtts://"

enum {
  TOPIC_SIZE = sizeof "sublet/v1//desired" + SUBLET_ID_SIZE,
  QOS = 1,
  KEEPALIVE_S = 60,
  NETWORK_TIMEOUT_MS = 10 * 1000,
  /* TCP loses nothing, so repeating sooner would only choke a slow link. */
  REPEAT_AFTER_MS = 20 * 1000,
  /* Nothing reconnects, but a client that has failed naps for half of this before it can stop. */
  RECONNECT_NAP_MS = 100,
  CLIENT_IS_FULL = -2,
};

static const char *const CHANNEL_NAMES[] = {
    [SUBLET_CHANNEL_REPORT] = "report",   [SUBLET_CHANNEL_STATUS] = "status",
    [SUBLET_CHANNEL_DESIRED] = "desired", [SUBLET_CHANNEL_ACK] = "ack",
    [SUBLET_CHANNEL_FETCH] = "fetch",     [SUBLET_CHANNEL_CHUNK] = "chunk",
    [SUBLET_CHANNEL_DATA] = "data",
};

enum { CHANNEL_COUNT = sizeof CHANNEL_NAMES / sizeof *CHANNEL_NAMES };

typedef struct {
  sublet_attempt *attempt;
  esp_mqtt_client_handle_t client;
  sublet_reassembly reassembly;
  char topics[CHANNEL_COUNT][TOPIC_SIZE];
} connection;

static void subscribe(connection *self) {
  const esp_mqtt_topic_t topics[] = {
      {.filter = self->topics[SUBLET_CHANNEL_ACK], .qos = QOS},
      {.filter = self->topics[SUBLET_CHANNEL_CHUNK], .qos = QOS},
      {.filter = self->topics[SUBLET_CHANNEL_DESIRED], .qos = QOS},
  };
  if (esp_mqtt_client_subscribe_multiple(self->client, topics, sizeof topics / sizeof *topics) <
      0) {
    sublet_attempt_fail(self->attempt, "cannot subscribe");
  }
}

static void receive(connection *self, const esp_mqtt_event_t *data) {
  const sublet_piece piece = {
      .topic = data->topic,
      .topic_size = (size_t)data->topic_len,
      .bytes = data->data,
      .size = (size_t)data->data_len,
      .offset = (size_t)data->current_data_offset,
      .total_size = (size_t)data->total_data_len,
  };
  sublet_link_event event;
  sublet_piece_result result = sublet_reassembly_add(&self->reassembly, &piece, &event);
  if (result == SUBLET_PIECE_GAVE_EVENT) sublet_attempt_deliver(self->attempt, event);
  /* The next connection gets the retained message again. */
  if (result == SUBLET_PIECE_NO_MEMORY) sublet_attempt_fail(self->attempt, "out of memory");
}

static void on_event(void *argument, esp_event_base_t base, int32_t id, void *details) {
  (void)base;
  connection *self = argument;
  const esp_mqtt_event_t *event = details;
  switch (id) {
  case MQTT_EVENT_CONNECTED:
    subscribe(self);
    break;
  case MQTT_EVENT_SUBSCRIBED:
    if (event->error_handle->error_type == MQTT_ERROR_TYPE_SUBSCRIBE_FAILED) {
      sublet_attempt_fail(self->attempt, "the broker refused a subscription");
    } else {
      sublet_attempt_deliver(self->attempt, (sublet_link_event){.kind = SUBLET_LINK_UP});
    }
    break;
  /* esp-mqtt forgets a message after 30 s, and would ignore a later confirmation. */
  case MQTT_EVENT_DELETED:
  case MQTT_EVENT_PUBLISHED:
    self->attempt->unconfirmed--;
    break;
  case MQTT_EVENT_DATA:
    receive(self, event);
    break;
  case MQTT_EVENT_DISCONNECTED:
    sublet_attempt_fail(self->attempt, "no connection to the broker");
    break;
  default:
    break;
  }
}

static bool start(connection *self) {
  const sublet_identity *identity = &self->attempt->identity;
  for (size_t i = 0; i < CHANNEL_COUNT; i++) {
    int size = snprintf(self->topics[i], TOPIC_SIZE, "sublet/v1/%s/%s", identity->device_id,
                        CHANNEL_NAMES[i]);
    if (size >= TOPIC_SIZE) return false;
  }
  const esp_mqtt_client_config_t settings = {
      .broker.address.uri = identity->broker_url,
      .broker.verification.certificate = identity->ca_cert,
      .credentials.client_id = identity->device_id,
      .credentials.authentication = {.certificate = identity->cert, .key = identity->key},
      .session.last_will.topic = self->topics[SUBLET_CHANNEL_STATUS],
      .session.last_will.msg = self->attempt->will,
      .session.last_will.qos = QOS,
      .session.keepalive = KEEPALIVE_S,
      .session.message_retransmit_timeout = REPEAT_AFTER_MS,
      .network.disable_auto_reconnect = true,
      .network.reconnect_timeout_ms = RECONNECT_NAP_MS,
      .network.timeout_ms = NETWORK_TIMEOUT_MS,
      .task = {.priority = MQTT_PRIORITY, .stack_size = MQTT_STACK},
      .outbox.limit = SUBLET_UNCONFIRMED_BYTES,
  };
  self->client = esp_mqtt_client_init(&settings);
  return self->client != NULL &&
         esp_mqtt_client_register_event(self->client, MQTT_EVENT_ANY, on_event, self) == ESP_OK &&
         esp_mqtt_client_start(self->client) == ESP_OK;
}

/* The client makes room in the end, as no message is queued that is larger than its limit. */
static void publish(connection *self, const sublet_outgoing *message) {
  while (sublet_attempt_is_live(self->attempt)) {
    int result = esp_mqtt_client_publish(self->client, self->topics[message->channel],
                                         message->payload, (int)message->size, QOS, false);
    if (result >= 0) return;
    if (result != CLIENT_IS_FULL) sublet_attempt_fail(self->attempt, "cannot publish");
    vTaskDelay(SUBLET_LINK_POLL_TICKS);
  }
}

void sublet_broker_serve(sublet_attempt *attempt) {
  if (strncmp(attempt->identity.broker_url, SCHEME, strlen(SCHEME)) != 0) {
    sublet_attempt_fail(attempt, "the broker's address must begin with " SCHEME);
    return;
  }
  connection self = {.attempt = attempt};
  if (!start(&self)) sublet_attempt_fail(attempt, "cannot start the MQTT client");

  while (sublet_attempt_is_live(attempt)) {
    sublet_outgoing message;
    if (!sublet_attempt_take(attempt, &message)) continue;
    publish(&self, &message);
    free(message.payload);
  }
  /* Sends DISCONNECT, and waits for the client's task to end. */
  if (self.client != NULL) esp_mqtt_client_destroy(self.client);
  sublet_reassembly_clear(&self.reassembly);
}
