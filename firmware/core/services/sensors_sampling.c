/* Reads each sensor once for all whose reading is due, and never waits for any of them. */
#include "events.h"
#include "seal.h"
#include "sensors.h"

/* An event switches a sleeper's radio on, which a loose wire must not do at every wake. */
#define EVENT_INTERVAL_US SUBLET_HOUR_US

enum { HANDLE_ARGUMENT = 2 };

static uint64_t least_period_us(const sublet_device *device, uint32_t sensor) {
  return sublet_max(device->boot->hardware.sensors[sensor].least_period_ms, 1) * SUBLET_US_PER_MS;
}

/* Counted from the clock's zero, so that periods which divide one another share their readings. */
static uint64_t next_multiple_us(uint64_t period_us, uint64_t now_us) {
  return (now_us / period_us + 1) * period_us;
}

bool sublet_subscription_plan(const sublet_device *device, sublet_subscription *subscription,
                              uint32_t period_ms) {
  const uint64_t period_us =
      sublet_max(period_ms * SUBLET_US_PER_MS, least_period_us(device, subscription->sensor));
  if (period_us == subscription->period_us) return false;
  subscription->period_us = period_us;
  subscription->due_us = next_multiple_us(period_us, sublet_now_us(device));
  return true;
}

static void note_health(sublet_device *device, uint32_t sensor, bool has_failed) {
  sublet_retained *retained = device->retained;
  const uint32_t bit = 1U << sensor;
  const uint64_t now_us = sublet_now_us(device);
  if (has_failed == ((retained->failing_sensors & bit) != 0)) return;

  retained->failing_sensors ^= bit;
  retained->has_sensor_news = true;
  if (has_failed && now_us >= retained->sensor_event_due_us) {
    retained->sensor_event_due_us = now_us + EVENT_INTERVAL_US;
    sublet_event_add(device, SUBLET_EVENT_SENSOR_FAILED, NULL, 0);
    sublet_owe_inventory(device);
  }
  // A tenant's code may run before the next chores do.
  sublet_seal(retained);
}

static void sample_if_ready(sublet_device *device, sublet_sensors *sensors, uint32_t sensor) {
  const uint64_t now_us = sublet_now_us(device);
  if (now_us < sensors->ready_us[sensor]) return;

  const sublet_sensor *driver = &device->boot->hardware.sensors[sensor];
  sublet_sample sample = {.at_us = now_us};
  // A driver that hangs or panics must not get the task banned that happened to subscribe.
  const uint8_t running = device->retained->running;
  device->retained->running = SUBLET_NO_ACCOUNT;
  sample.has_failed = !driver->read(driver, now_us, &sample.thousandths);
  device->retained->running = running;

  // Even a driver that takes longer than its period leaves the tasks half of the time.
  const uint64_t took_us = sublet_now_us(device) - now_us;
  sensors->ready_us[sensor] = now_us + sublet_max(least_period_us(device, sensor), 2 * took_us);
  sensors->latest[sensor] = sample;
  note_health(device, sensor, sample.has_failed);
}

sublet_sample sublet_subscription_take(sublet_subscription *subscription) {
  const sublet_sample sample = subscription->queue[subscription->oldest];
  subscription->oldest = (subscription->oldest + 1) % SUBLET_SENSOR_QUEUE_LENGTH;
  subscription->count--;
  return sample;
}

static void enqueue(sublet_subscription *subscription, sublet_sample sample) {
  if (subscription->count == SUBLET_SENSOR_QUEUE_LENGTH) {
    (void)sublet_subscription_take(subscription);
    if (subscription->dropped < UINT32_MAX) subscription->dropped++;
  }
  const uint32_t place = subscription->oldest + subscription->count++;
  subscription->queue[place % SUBLET_SENSOR_QUEUE_LENGTH] = sample;
}

void sublet_subscription_prime(sublet_device *device, sublet_sensors *sensors,
                               sublet_subscription *subscription) {
  sample_if_ready(device, sensors, subscription->sensor);
  enqueue(subscription, sensors->latest[subscription->sensor]);
}

static void deliver(sublet_device *device, sublet_subscription *subscription,
                    sublet_sample sample) {
  enqueue(subscription, sample);
  subscription->due_us = next_multiple_us(subscription->period_us, sample.at_us);

  const sublet_sandbox *reader = sublet_waiting_in(subscription->task, SUBLET_CALL_SENSOR_READ);
  const bool is_awaited = reader != NULL && reader == subscription->sandbox &&
                          reader->call.arguments[HANDLE_ARGUMENT] == subscription->sensor + 1;
  if (is_awaited) sublet_wake_task(device, subscription->task);
}

uint64_t sublet_sensors_tend(sublet_device *device, void *state) {
  sublet_sensors *sensors = state;
  if (device->retained->has_sensor_news && sublet_add_inventory_to_next_report(device)) {
    device->retained->has_sensor_news = false;
    sublet_seal(device->retained);
  }
  if (sensors->subscriptions == NULL || device->wake.is_ending) return SUBLET_NEVER;

  const uint64_t now_us = sublet_now_us(device);
  uint64_t next_us = SUBLET_NEVER;
  for (sublet_subscription *each = sensors->subscriptions; each != NULL; each = each->next) {
    if (each->task->banned_until_us > now_us) continue;
    if (each->due_us <= now_us) {
      sample_if_ready(device, sensors, each->sensor);
      const sublet_sample latest = sensors->latest[each->sensor];
      if (latest.at_us >= each->due_us) deliver(device, each, latest);
    }
    next_us = sublet_min(next_us, sublet_max(each->due_us, sensors->ready_us[each->sensor]));
  }
  return next_us;
}
