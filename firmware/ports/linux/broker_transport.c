/*
 * Each attempt has a thread and a client of its own, so neither a slow name server nor a slow
 * handshake holds the dispatcher up, and pings go out during a turn.
 */
#include <mosquitto.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "console.h"
#include "folder.h"
#include "identity.h"
#include "inbox.h"
#include "thread.h"
#include "transport.h"

enum {
  KEEP_ALIVE_SECONDS = 30,
  LOOP_MS = 250,
  GOODBYE_US = 500 * 1000,
  MOST_UNCONFIRMED = 32,
  QOS = 1,
  CHANNEL_COUNT = SUBLET_CHANNEL_DATA + 1,
  SUBSCRIPTION_COUNT = 3,
  TOPIC_SIZE = sizeof "sublet/v1//desired" + SUBLET_ID_SIZE,
  FAILURE_SIZE = 200,
};

static const char RENEWED_CERTIFICATE_PATH[] = "renewed-cert.pem";

/* Its thread frees it. */
typedef struct {
  struct mosquitto *client;
  broker_address address;
  atomic_bool is_accepted;
  atomic_int unconfirmed;
  /* Empty while all is well. */
  char failure[FAILURE_SIZE];
} attempt;

static const device_identity *identity;
static char topics[CHANNEL_COUNT][TOPIC_SIZE];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_left = PTHREAD_COND_INITIALIZER;
/* Only this one may fill the inbox. */
static attempt *current;
/* This one is still sending its DISCONNECT. Any other ends as soon as it can. */
static attempt *leaving;

/* The first cause is the telling one. */
static void fail(attempt *self, const char *cause) {
  if (self->failure[0] == '\0') (void)snprintf(self->failure, sizeof self->failure, "%s", cause);
}

static void on_connect(struct mosquitto *client, void *argument, int refusal) {
  attempt *self = argument;
  if (refusal != 0) {
    fail(self, mosquitto_connack_string(refusal));
    return;
  }
  self->is_accepted = true;
  char *const wanted[SUBSCRIPTION_COUNT] = {
      topics[SUBLET_CHANNEL_DESIRED],
      topics[SUBLET_CHANNEL_ACK],
      topics[SUBLET_CHANNEL_CHUNK],
  };
  int error = mosquitto_subscribe_multiple(client, NULL, SUBSCRIPTION_COUNT, wanted, QOS, 0, NULL);
  if (error != MOSQ_ERR_SUCCESS) fail(self, mosquitto_strerror(error));
}

static void on_subscribe(struct mosquitto *client, void *argument, int id, int count,
                         const int *granted) {
  (void)client;
  (void)id;
  bool is_refused = count != SUBSCRIPTION_COUNT;
  for (int i = 0; i < count; i++) {
    if (granted[i] > QOS) is_refused = true;
  }
  if (is_refused) {
    fail(argument, "The broker refused a subscription.");
    return;
  }
  pthread_mutex_lock(&lock);
  if (current == argument) {
    console_link(true, current->address.host);
    inbox_put_change(SUBLET_LINK_UP);
  }
  pthread_mutex_unlock(&lock);
}

static sublet_channel channel_of(const char *topic) {
  if (strcmp(topic, topics[SUBLET_CHANNEL_ACK]) == 0) return SUBLET_CHANNEL_ACK;
  if (strcmp(topic, topics[SUBLET_CHANNEL_CHUNK]) == 0) return SUBLET_CHANNEL_CHUNK;
  return SUBLET_CHANNEL_DESIRED;
}

static void on_message(struct mosquitto *client, void *argument,
                       const struct mosquitto_message *message) {
  (void)client;
  sublet_channel channel = channel_of(message->topic);
  size_t size = (size_t)message->payloadlen;

  pthread_mutex_lock(&lock);
  /* Dropping it could lose a ban. The next connection is given the retained state again. */
  if (current == argument && !inbox_put_message(channel, message->payload, size)) {
    fail(argument, "Messages came faster than the device could take them.");
  }
  pthread_mutex_unlock(&lock);
}

static void on_publish(struct mosquitto *client, void *argument, int id) {
  (void)client;
  (void)id;
  ((attempt *)argument)->unconfirmed--;
}

static void on_disconnect(struct mosquitto *client, void *argument, int error) {
  (void)client;
  fail(argument, mosquitto_strerror(error));
}

/* Only the log says why TLS failed. Errors come from the attempt's own thread. */
static void on_log(struct mosquitto *client, void *argument, int level, const char *text) {
  (void)client;
  if (level == MOSQ_LOG_ERR) fail(argument, text);
}

static bool is_wanted(const attempt *self) {
  pthread_mutex_lock(&lock);
  bool wanted = self == current || self == leaving;
  pthread_mutex_unlock(&lock);
  return wanted;
}

static void finish(attempt *self) {
  pthread_mutex_lock(&lock);
  if (self == current) {
    current = NULL;
    console_link(false, self->failure);
    inbox_put_change(SUBLET_LINK_DOWN);
  }
  if (self == leaving) leaving = NULL;
  pthread_cond_signal(&has_left);
  pthread_mutex_unlock(&lock);

  mosquitto_destroy(self->client);
  free(self);
}

static void *serve(void *argument) {
  attempt *self = argument;
  const broker_address *address = &self->address;
  int error = mosquitto_connect(self->client, address->host, address->port, KEEP_ALIVE_SECONDS);
  while (error == MOSQ_ERR_SUCCESS && self->failure[0] == '\0' && is_wanted(self)) {
    error = mosquitto_loop(self->client, LOOP_MS, 1);
  }
  fail(self, mosquitto_strerror(error));
  finish(self);
  return NULL;
}

/* Gives the cause if it cannot. A virtual device has no use for the Wi-Fi settings. */
static const char *prepare(attempt *self, const sublet_link_settings *settings, const char *will) {
  const char *url = settings->broker_url != NULL ? settings->broker_url : identity->broker_url;
  if (!identity_parse_url(url, &self->address)) return "The address is not mqtts://HOST:PORT.";

  /* libmosquitto reads certificates from files alone. */
  const char *pem = settings->certificate_pem;
  const char *certificate = pem != NULL ? RENEWED_CERTIFICATE_PATH : IDENTITY_CERTIFICATE_PATH;
  if (pem != NULL && !folder_write(certificate, pem, strlen(pem))) {
    return "Cannot write the certificate.";
  }

  struct mosquitto *client = mosquitto_new(identity->id, true, self);
  if (client == NULL) return "There is no memory for a client.";
  self->client = client;
  mosquitto_threaded_set(client, true);
  mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
  mosquitto_connect_callback_set(client, on_connect);
  mosquitto_subscribe_callback_set(client, on_subscribe);
  mosquitto_message_callback_set(client, on_message);
  mosquitto_publish_callback_set(client, on_publish);
  mosquitto_disconnect_callback_set(client, on_disconnect);
  mosquitto_log_callback_set(client, on_log);

  const char *status = topics[SUBLET_CHANNEL_STATUS];
  int error = mosquitto_will_set(client, status, (int)strlen(will), will, QOS, false);
  if (error == MOSQ_ERR_SUCCESS) {
    error = mosquitto_tls_set(client, IDENTITY_CA_PATH, NULL, certificate, IDENTITY_KEY_PATH, NULL);
  }
  return error == MOSQ_ERR_SUCCESS ? NULL : mosquitto_strerror(error);
}

static void open_link(const sublet_link_settings *settings, const char *will) {
  attempt *self = calloc(1, sizeof *self);
  if (self == NULL) {
    inbox_put_change(SUBLET_LINK_DOWN);
    return;
  }
  pthread_mutex_lock(&lock);
  current = self;
  pthread_mutex_unlock(&lock);

  const char *cause = prepare(self, settings, will);
  if (cause == NULL && thread_start(serve, self)) return;
  fail(self, cause != NULL ? cause : "Cannot start a thread.");
  finish(self);
}

static void close_link(void) {
  pthread_mutex_lock(&lock);
  if (current != NULL && current->is_accepted) {
    leaving = current;
    mosquitto_disconnect(leaving->client);
  }
  current = NULL;

  struct timespec deadline = thread_deadline_in(GOODBYE_US);
  while (leaving != NULL) {
    if (pthread_cond_clockwait(&has_left, &lock, CLOCK_MONOTONIC, &deadline) != 0) leaving = NULL;
  }
  pthread_mutex_unlock(&lock);
  inbox_clear();
}

static bool publish(sublet_channel channel, const char *payload, size_t size) {
  pthread_mutex_lock(&lock);
  bool is_sent =
      current != NULL && current->is_accepted && current->unconfirmed < MOST_UNCONFIRMED &&
      mosquitto_publish(current->client, NULL, topics[channel], (int)size, payload, QOS, false) ==
          MOSQ_ERR_SUCCESS;
  if (is_sent) current->unconfirmed++;
  pthread_mutex_unlock(&lock);
  return is_sent;
}

static bool is_drained(void) {
  pthread_mutex_lock(&lock);
  bool drained = current != NULL && current->is_accepted && current->unconfirmed == 0;
  pthread_mutex_unlock(&lock);
  return drained;
}

const transport *broker_transport(const device_identity *loaded) {
  static const transport BROKER = {open_link, close_link, publish, is_drained};
  static const char *const NAMES[CHANNEL_COUNT] = {
      [SUBLET_CHANNEL_REPORT] = "report",   [SUBLET_CHANNEL_STATUS] = "status",
      [SUBLET_CHANNEL_DESIRED] = "desired", [SUBLET_CHANNEL_ACK] = "ack",
      [SUBLET_CHANNEL_FETCH] = "fetch",     [SUBLET_CHANNEL_CHUNK] = "chunk",
      [SUBLET_CHANNEL_DATA] = "data",
  };
  identity = loaded;
  for (size_t i = 0; i < CHANNEL_COUNT; i++) {
    (void)snprintf(topics[i], TOPIC_SIZE, "sublet/v1/%s/%s", identity->id, NAMES[i]);
  }
  mosquitto_lib_init();
  return &BROKER;
}
