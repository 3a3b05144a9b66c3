/* Readings of the device's sensors. docs/sensors.md is the manual. */
#ifndef SUBLET_SENSORS_H
#define SUBLET_SENSORS_H

#include "../sublet.h"

typedef struct {
  /* When it was taken, as sublet_uptime_us counts. */
  int64_t uptime_us;
  /* Of the sensor's unit: 21.5 degrees is 21500. */
  int32_t thousandths;
  /* How many your full queue lost just before this one. */
  uint32_t dropped;
} sublet_reading;

SUBLET_HOST_CALL("sensor_subscribe")
int32_t sublet_sensor_subscribe_bytes(const char *name, size_t name_size, uint32_t period_ms);

SUBLET_HOST_CALL("sensor_read")
int32_t sublet_sensor_read_bytes(void *reading, size_t size, int32_t sensor, uint32_t timeout_ms);

/*
 * Queues a reading now, and one in every period. It needs the grant sensor:NAME. Gives a handle
 * above zero, or a failure. Calling it again gives the same handle, and only sets the period.
 */
static inline int32_t sublet_sensor_subscribe(const char *name, uint32_t period_ms) {
  return sublet_sensor_subscribe_bytes(name, strlen(name), period_ms);
}

/* Takes the oldest reading, or waits for one, unbilled. Gives zero, or a failure. */
static inline int32_t sublet_sensor_read(int32_t sensor, sublet_reading *reading,
                                         uint32_t timeout_ms) {
  return sublet_sensor_read_bytes(reading, sizeof *reading, sensor, timeout_ms);
}

SUBLET_HOST_CALL("sensor_unsubscribe") int32_t sublet_sensor_unsubscribe(int32_t sensor);

#endif
