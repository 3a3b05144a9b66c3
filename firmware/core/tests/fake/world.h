/* The real core on a fake port: a clock that tests move, flash that can lose power, a server. */
#ifndef FAKE_WORLD_H
#define FAKE_WORLD_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "cJSON.h"
#include "sublet/service.h"

#define MS UINT64_C(1000)
#define SECOND (1000 * MS)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

#define UNIX_START_MS UINT64_C(1800000000000)

typedef struct {
  /* Since the test began, whatever the device was doing. */
  uint64_t now_us;
  uint64_t booted_us;
  bool knows_time;
  /* The time of day when the test began. */
  uint64_t unix_start_ms;
  bool has_no_heap;
  /* Idling lasts at least this long, so that a test can pass days quickly. */
  uint64_t shortest_wait_us;
  /* The network takes this much CPU whenever a task is resumed. */
  uint64_t stolen_per_resume_us;

  sublet_boot boot;
  sublet_device device;
  sublet_retained retained;
  unsigned boots;
  unsigned restarts;
  /* From the instant of a reset until the step ends, nothing that the core does has any effect. */
  bool is_dead;

  char last_log[SUBLET_MAX_LOG_BYTES + 1];
} fake_world;

extern fake_world world;

/* cmocka's set-up and tear-down: a new device with erased flash, just powered on. */
int world_open(void **state);
int world_close(void **state);
#define WORLD_TEST(test) cmocka_unit_test_setup_teardown(test, world_open, world_close)

/* Steps the device, through any sleeps and resets, until at least this much time has passed. */
void run_for(uint64_t duration_us);

void reset_now(sublet_reset reason);

/* For the fake port: the device dies at this very instant. */
void die(sublet_reset reason);

/* What a task's code really ran for, by the world's own count. */
uint64_t true_us(const char *task);
void count_true_us(uint64_t duration_us);

#endif
