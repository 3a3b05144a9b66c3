/*
 * What a manufacturer's product offers to tenants. Names are 1 to 32 of a-z 0-9 - _
 * Every function here runs on the dispatcher's thread while no task does, so it must be brief.
 */
#ifndef SUBLET_HARDWARE_H
#define SUBLET_HARDWARE_H

#include "sublet/calls.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SUBLET_MAX_SENSORS = 16, SUBLET_MAX_DEVICE_CALLS = 32, SUBLET_MAX_DEVICE_CALL_BYTES = 512 };

/* Tenants reach it with the grant sensor:NAME. */
typedef struct sublet_sensor {
  const char *name;
  /* Up to 16 printable ASCII characters. */
  const char *unit;
  /* It is never read more often, however many subscribe. */
  uint32_t least_period_ms;
  /* Gives thousandths of the unit. False if the hardware failed. `uptime_us` includes sleep. */
  bool (*read)(const struct sublet_sensor *sensor, uint64_t uptime_us, int32_t *thousandths);
  /* The driver's own. */
  void *context;
} sublet_sensor;

typedef struct {
  /* The caller's id. It comes from the dispatcher, and can be trusted. The rest cannot. */
  const char *task;
  int32_t argument;
  /* In the caller's memory, to read and to write until the function returns. */
  uint8_t *bytes;
  uint32_t size;
} sublet_device_request;

/* Tenants reach it with the grant call:NAME, and pay for its time. */
typedef struct {
  const char *name;
  /* Gives zero or more, or a failure such as SUBLET_INVALID. */
  int32_t (*serve)(const sublet_device_request *request);
} sublet_device_call;

/* Entries past the limits above are ignored. */
typedef struct {
  const sublet_sensor *sensors;
  size_t sensor_count;
  const sublet_device_call *calls;
  size_t call_count;
} sublet_hardware;

#endif
