/* What the two halves of the sensors service share: tenants' calls, and the sampling. */
#ifndef SUBLET_SENSORS_H
#define SUBLET_SENSORS_H

#include "basics.h"
#include "sublet/service.h"

enum {
  SUBLET_SENSOR_QUEUE_LENGTH = 16,
  /* Of a task and its children together. */
  SUBLET_MAX_SUBSCRIPTIONS = 8,
};

typedef struct {
  uint64_t at_us;
  int32_t thousandths;
  bool has_failed;
} sublet_sample;

typedef struct sublet_subscription {
  struct sublet_subscription *next;
  sublet_task *task;
  const sublet_sandbox *sandbox;
  /* Its place in the manufacturer's table. The tenant's handle is one more. */
  uint32_t sensor;
  uint64_t period_us;
  uint64_t due_us;

  sublet_sample queue[SUBLET_SENSOR_QUEUE_LENGTH];
  uint32_t oldest;
  uint32_t count;
  /* Since the subscriber was last given a reading. */
  uint32_t dropped;
} sublet_subscription;

typedef struct {
  sublet_subscription *subscriptions;
  sublet_sample latest[SUBLET_MAX_SENSORS];
  /* When each driver may next be called. */
  uint64_t ready_us[SUBLET_MAX_SENSORS];
} sublet_sensors;

static inline size_t sublet_sensor_count(const sublet_device *device) {
  return (size_t)sublet_min(device->boot->hardware.sensor_count, SUBLET_MAX_SENSORS);
}

/* Sets the period, which is never below the driver's least. False if that changes nothing. */
bool sublet_subscription_plan(const sublet_device *device, sublet_subscription *subscription,
                              uint32_t period_ms);

/* Queues a reading now: the latest, if the driver may not be called again yet. */
void sublet_subscription_prime(sublet_device *device, sublet_sensors *sensors,
                               sublet_subscription *subscription);

/* The queue must not be empty. */
sublet_sample sublet_subscription_take(sublet_subscription *subscription);

uint64_t sublet_sensors_tend(sublet_device *device, void *state);

#endif
