#include "link.h"
#include "basics.h"
#include "connection.h"
#include "download.h"
#include "events.h"
#include "orders.h"
#include "uplink.h"
#include "wake.h"
#include <stdlib.h>

#define ATTEMPT_US (30 * SUBLET_SECOND_US)
#define FIRST_BACKOFF_US SUBLET_SECOND_US
#define LONGEST_BACKOFF_US (2 * SUBLET_MINUTE_US)

/* However much arrives, tasks get their turns. */
enum { MAX_EVENTS_PER_STEP = 8 };

static sublet_json status_message(const sublet_link *link, const char *state) {
  sublet_json json = {0};
  sublet_json_open(&json, NULL, '{');
  sublet_json_text(&json, "state", state);
  sublet_json_text(&json, "connection", link->connection_id);
  sublet_json_close(&json, '}');
  return json;
}

void sublet_link_close(sublet_device *device) {
  if (device->link.state != SUBLET_OFFLINE) sublet_port_disconnect();
  device->link.state = SUBLET_OFFLINE;
}

void sublet_link_start_over(sublet_device *device) {
  sublet_link_close(device);
  device->link.timer_us = 0;
  device->retained->link_failures = 0;
  sublet_owe_report(device);
  sublet_wake_be_patient(device, ATTEMPT_US);
}

/* The wait is drawn from its second half, so that a fleet does not come back all at once. */
static void back_off(sublet_device *device) {
  const uint32_t failures = device->retained->link_failures++;
  const uint64_t longest_us = sublet_doubled(FIRST_BACKOFF_US, failures, LONGEST_BACKOFF_US);
  uint32_t noise = 0;
  sublet_port_random(&noise, sizeof noise);

  sublet_link_close(device);
  device->link.timer_us = sublet_now_us(device) + longest_us - noise % (longest_us / 2);
  // On a battery, the next wake is the next attempt.
  sublet_wake_stop_waiting(device);
}

static void dial(sublet_device *device) {
  sublet_link *link = &device->link;
  sublet_random_id(link->connection_id);
  const sublet_json will = status_message(link, "offline");
  if (will.text == NULL) return;

  link->state = SUBLET_CONNECTING;
  link->timer_us = sublet_now_us(device) + ATTEMPT_US;
  sublet_wake_be_patient(device, ATTEMPT_US);
  sublet_connection_dial(device, will.text);
  free(will.text);
}

void sublet_link_maintain(sublet_device *device) {
  const sublet_link *link = &device->link;
  if (link->state == SUBLET_ONLINE && sublet_uplink_is_ignored(device)) back_off(device);
  if (link->state == SUBLET_ONLINE || sublet_now_us(device) < link->timer_us) return;
  if (link->state == SUBLET_OFFLINE) {
    dial(device);
  } else {
    back_off(device);
  }
}

static void greet(sublet_device *device) {
  device->link.state = SUBLET_ONLINE;
  const sublet_json birth = status_message(&device->link, "online");
  // If this is lost, the report that follows also shows that the device is online.
  if (birth.text != NULL) (void)sublet_port_publish(SUBLET_CHANNEL_STATUS, birth.text, birth.size);
  free(birth.text);
  sublet_uplink_resume(device);
  sublet_download_hurry(device);
}

static void read_message(sublet_device *device, const sublet_link_event *event) {
  if (event->channel == SUBLET_CHANNEL_DESIRED) {
    sublet_orders_hear(device, event->payload, event->size);
  } else if (event->channel == SUBLET_CHANNEL_ACK) {
    sublet_uplink_hear_answer(device, event->payload, event->size);
  } else if (event->channel == SUBLET_CHANNEL_CHUNK) {
    sublet_download_hear_chunk(device, (const uint8_t *)event->payload, event->size);
  }
  free(event->payload);
}

static void handle(sublet_device *device, const sublet_link_event *event) {
  switch (event->kind) {
  case SUBLET_LINK_UP:
    greet(device);
    break;
  case SUBLET_LINK_DOWN:
    back_off(device);
    break;
  case SUBLET_LINK_MESSAGE:
    read_message(device, event);
    break;
  case SUBLET_LINK_OVERSIZED:
    sublet_event_add_once(device, SUBLET_EVENT_DESIRED_OVERSIZED);
    break;
  }
}

bool sublet_link_listen(sublet_device *device) {
  size_t count = 0;
  sublet_link_event event;
  while (count < MAX_EVENTS_PER_STEP && sublet_port_poll(&event)) {
    handle(device, &event);
    count++;
  }
  return count > 0;
}
