#include "server.h"
#include "slots.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { QUEUE_LENGTH = 64 };

static const char TIERS[] =
    "{\"tier\":\"standard\",\"kind\":\"shared\",\"weight\":1,\"sliceMs\":2000},"
    "{\"tier\":\"priority\",\"kind\":\"shared\",\"weight\":4,\"sliceMs\":2000},"
    "{\"tier\":\"short\",\"kind\":\"shared\",\"weight\":1,\"sliceMs\":10},"
    "{\"tier\":\"spot\",\"kind\":\"spot\",\"weight\":1,\"sliceMs\":2000},"
    "{\"tier\":\"fast\",\"kind\":\"deadline\",\"budgetMs\":2,\"periodMs\":10},"
    "{\"tier\":\"medium\",\"kind\":\"deadline\",\"budgetMs\":30,\"periodMs\":100},"
    "{\"tier\":\"slow\",\"kind\":\"deadline\",\"budgetMs\":450,\"periodMs\":1000}";

fake_server server;

static char retained_desired[SUBLET_MAX_INCOMING_BYTES];
static sublet_link_event queue[QUEUE_LENGTH];
static size_t queued;
static bool is_dialled;
static bool is_connected;
static bool has_unconfirmed;

static void push(sublet_link_event event) {
  assert_in_range(queued, 0, QUEUE_LENGTH - 1);
  queue[queued++] = event;
}

void deliver(sublet_channel channel, const char *text, size_t size) {
  if (!is_connected) return;
  if (size > SUBLET_MAX_INCOMING_BYTES) {
    push((sublet_link_event){.kind = SUBLET_LINK_OVERSIZED});
    return;
  }
  char *payload = calloc(size + 1, 1);
  push((sublet_link_event){SUBLET_LINK_MESSAGE, channel, memcpy(payload, text, size), size});
}

static void deliver_retained(void) {
  deliver(SUBLET_CHANNEL_DESIRED, retained_desired, strlen(retained_desired));
}

void order(const char *tasks, const char *settings) {
  (void)snprintf(retained_desired, sizeof retained_desired,
                 "{\"version\":%u,%s\"tasks\":[%s],\"tiers\":[%s]}", ++server.version, settings,
                 tasks, TIERS);
  deliver_retained();
}

void drop_connection(void) {
  if (is_connected) push((sublet_link_event){.kind = SUBLET_LINK_DOWN});
  is_connected = false;
}

static bool is_wrong(const char *setting) {
  return setting != NULL && strcmp(setting, WRONG) == 0;
}

static void remember(char *to, size_t size, const char *setting) {
  (void)snprintf(to, size, "%s", setting != NULL ? setting : "factory");
}

void sublet_port_connect(const sublet_link_settings *settings, const char *will) {
  assert_false(is_dialled);
  is_dialled = true;
  if (world.is_dead) return;
  if (server.attempts < REMEMBERED_ATTEMPTS) server.attempt_us[server.attempts] = world.now_us;
  server.attempts++;
  remember(server.broker_url, sizeof server.broker_url, settings->broker_url);
  remember(server.wifi_ssid, sizeof server.wifi_ssid, settings->wifi_ssid);
  remember(server.will, sizeof server.will, will);

  // A missing network gives no answer at all.
  if (is_wrong(settings->wifi_ssid)) return;
  is_connected = !server.is_unreachable && !is_wrong(settings->broker_url) &&
                 !is_wrong(settings->certificate_pem);
  push((sublet_link_event){.kind = is_connected ? SUBLET_LINK_UP : SUBLET_LINK_DOWN});
  deliver_retained();
}

void sublet_port_disconnect(void) {
  while (queued > 0) {
    free(queue[--queued].payload);
  }
  is_dialled = false;
  has_unconfirmed = false;
  is_connected = false;
}

bool sublet_port_publish(sublet_channel channel, const char *payload, size_t size) {
  assert_int_equal(strlen(payload), size);
  if (!is_connected || world.is_dead) return false;

  if (channel == SUBLET_CHANNEL_STATUS) remember(server.birth, sizeof server.birth, payload);
  const bool is_heard = !server.loses_reports && strcmp(server.broker_url, STRANGER) != 0;
  if (channel == SUBLET_CHANNEL_REPORT && is_heard) server_take_report(payload);
  if (channel == SUBLET_CHANNEL_FETCH) slots_serve(payload);
  if (channel == SUBLET_CHANNEL_DATA && server.take_data != NULL) server.take_data(payload);
  has_unconfirmed = server.withholds_confirmation;
  return true;
}

bool sublet_port_is_drained(void) {
  return is_connected && !(has_unconfirmed && server.withholds_confirmation);
}

bool sublet_port_poll(sublet_link_event *event) {
  if (queued == 0) return false;
  *event = queue[0];
  memmove(queue, queue + 1, --queued * sizeof *queue);
  return true;
}

bool server_has_news(void) {
  return queued > 0;
}

void server_open(void) {
  server = (fake_server){.events = cJSON_CreateObject()};
  retained_desired[0] = '\0';
}

void server_close(void) {
  server_forget_reports();
}
