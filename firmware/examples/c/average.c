/* A moving average of made-up temperatures. It sleeps between samples, so it costs very little. */
#include "sublet.h"

enum { WINDOW = 8, SAMPLE_INTERVAL_MS = 100 };

static int32_t window[WINDOW];
static int32_t sum;
static uint32_t samples;

/* 21 degrees, give or take half a degree. */
static int32_t read_millidegrees(void) {
  uint32_t noise;
  sublet_random(&noise, sizeof noise);
  return 20500 + (int32_t)(noise % 1001);
}

void run(void) {
  int32_t *oldest = &window[samples % WINDOW];
  const int32_t reading = read_millidegrees();
  sum += reading - *oldest;
  *oldest = reading;

  if (++samples % WINDOW == 0) sublet_log_number("Average in millidegrees:", sum / WINDOW);
  sublet_sleep_ms(SAMPLE_INTERVAL_MS);
}
