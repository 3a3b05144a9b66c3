#include "hardware.h"

#include <string.h>

#include "recordings.h"
#include "sublet/port.h"

enum { COLDEST = 19000, SWING = 4000, HALF_CYCLE_MS = 60 * 1000, NOISE = 100 };

/* Made up: from 19 to 23 degrees and back every two minutes, with a little noise. */
static bool read_temperature(const sublet_sensor *sensor, uint64_t uptime_us,
                             int32_t *thousandths) {
  (void)sensor;
  const int32_t phase_ms = (int32_t)(uptime_us / 1000 % (2 * (uint64_t)HALF_CYCLE_MS));
  const int32_t rise_ms = phase_ms < HALF_CYCLE_MS ? phase_ms : 2 * HALF_CYCLE_MS - phase_ms;
  uint8_t noise = 0;
  sublet_port_random(&noise, sizeof noise);
  *thousandths = COLDEST + SWING * rise_ms / HALF_CYCLE_MS + noise % NOISE;
  return true;
}

static const sublet_sensor TEMPERATURE = {
    .name = "temperature", .unit = "C", .least_period_ms = 100, .read = read_temperature};

/* In place of a pin, a line on the console. */
static int32_t set_pin(const sublet_device_request *request) {
  if (request->argument != 0 && request->argument != 1) return SUBLET_INVALID;
  sublet_port_log("pin", request->task, request->argument == 1 ? "high" : "low");
  return 0;
}

static const sublet_device_call CALLS[] = {{"set_pin", set_pin}};

sublet_hardware hardware_open(void) {
  static sublet_sensor sensors[SUBLET_MAX_SENSORS];
  size_t count = recordings_open(sensors, SUBLET_MAX_SENSORS - 1);
  bool has_temperature = false;
  for (size_t i = 0; i < count; i++) {
    if (strcmp(sensors[i].name, TEMPERATURE.name) == 0) has_temperature = true;
  }
  if (!has_temperature) sensors[count++] = TEMPERATURE;

  return (sublet_hardware){
      .sensors = sensors,
      .sensor_count = count,
      .calls = CALLS,
      .call_count = sizeof CALLS / sizeof *CALLS,
  };
}
