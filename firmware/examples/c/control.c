/*
 * A thermostat for a made-up heater, meant for a deadline tier. There, returning waits for the next
 * period, so the tier sets the pace. In any other tier this runs flat out.
 */
#include "sublet.h"

static const float TARGET_DEGREES = 60;
static const float ROOM_DEGREES = 20;

static float degrees = ROOM_DEGREES;
static float summed_error;

/* Proportional and integral control, from 0 to 1. */
static float choose_power(float error) {
  const float power = 0.1F * error + 0.01F * summed_error;
  if (power < 0) return 0;
  if (power > 1) return 1;
  /* Only while the heater can follow, or the sum winds up and overshoots. */
  summed_error += error;
  return power;
}

void run(void) {
  const float power = choose_power(TARGET_DEGREES - degrees);
  degrees += 4 * power - 0.05F * (degrees - ROOM_DEGREES);
  sublet_log_number("Degrees:", (int32_t)(degrees + 0.5F));
}
