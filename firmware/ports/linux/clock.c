#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <time.h>

#include "sublet/port.h"

static uint64_t read_us(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

/* Like a chip's timer, it counts from boot: here, from the first reading. */
uint64_t sublet_port_clock_us(void) {
  static uint64_t boot_us;
  uint64_t now_us = read_us(CLOCK_MONOTONIC);
  if (boot_us == 0) boot_us = now_us;
  return now_us - boot_us;
}

uint64_t sublet_port_unix_ms(void) {
  return read_us(CLOCK_REALTIME) / 1000;
}
