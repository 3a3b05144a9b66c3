#include "fake/flash.h"
#include "fake/server.h"
#include "sublet/calls.h"
#include <sanitizer/allocator_interface.h>
#include <stdio.h>
#include <string.h>

static void yield_a_thousand_times(void) {
  for (int turn = 0; turn < 1000; turn++) {
    work(900);
    host_call(SUBLET_CALL_YIELD, 0, 0);
  }
  host_call(SUBLET_CALL_SLEEP_MS, UINT32_MAX, 0);
}

static void a_thousand_turns_of_900_us_are_900_ticks(void **state) {
  (void)state;
  script = yield_a_thousand_times;
  order(TASK("thrifty", "standard", SCRIPTED), "");
  run_for(2 * MINUTE);
  assert_int_equal(billed_ticks("thrifty", "standard"), 900);
  assert_int_equal(number_in(reported("tasks", "thrifty", "slices"), NULL), 1001);
}

static void time_that_the_network_takes_from_a_turn_is_not_billed(void **state) {
  (void)state;
  script = yield_a_thousand_times;
  world.stolen_per_resume_us = 5 * MS;
  order(TASK("thrifty", "standard", SCRIPTED), "");
  run_for(2 * MINUTE);
  assert_int_equal(billed_ticks("thrifty", "standard"), 900);
}

static void a_sleeping_task_is_not_billed(void **state) {
  (void)state;
  order(TASK("napper", "standard", NAPPER), "");
  run_for(61 * SECOND);
  assert_in_range(billed_ticks("napper", NULL), 6000, 6030);
}

static void counters_pass_two_to_the_32(void **state) {
  (void)state;
  order(TASK("old", "standard", SPIN), "");
  run_for(2 * SECOND);

  // Fifty days of running take too long to step through, so the clock and the counter jump.
  const uint64_t jump_us = (UINT32_MAX - 3000) * MS;
  world.now_us += jump_us;
  world.retained.counters[0].usage.ran_us += jump_us;
  run_for(61 * SECOND);
  assert_int_equal(billed_ticks("old", NULL), jump_us / MS + 62000);
  assert_true(billed_ticks("old", NULL) > UINT32_MAX);
  assert_true(number_in(server.report, "elapsedMs") > UINT32_MAX);
}

static void a_tier_change_is_billed_from_when_it_is_applied(void **state) {
  (void)state;
  script = yield_a_thousand_times;
  order(TASK("loop", "standard", SPIN) "," TASK("other", "spot", SCRIPTED), "");
  run_for(10 * SECOND);
  order(TASK("loop", "priority", SPIN), "");
  run_for(61 * SECOND);
  assert_int_equal(billed_ticks("loop", "standard"), 10000);
  assert_int_equal(billed_ticks("loop", "priority"), 60000);
  assert_int_equal(number_in(server.report, "desiredVersion"), 2);
}

static void churn_turns_the_epoch_and_loses_no_tick(void **state) {
  (void)state;
  enum { TASKS = 3 * SUBLET_MAX_COUNTERS };
  char tasks[512];
  for (int number = 0; number < TASKS; number++) {
    (void)snprintf(tasks, sizeof tasks,
                   TASK("stays", "standard", SPIN) "," TASK("t%d", "standard", SPIN), number);
    order(tasks, "");
    run_for(4 * SECOND);
  }
  order("", "");
  run_for(SECOND);

  assert_true(server.epochs >= 3);
  assert_int_equal(server.final_reports, server.epochs - 1);
  assert_int_equal(billed_ticks("stays", NULL), true_us("stays") / MS);
  assert_int_equal(billed_ticks(NULL, NULL), TASKS * 4000);
}

static void after_a_week_offline_memory_is_flat_and_one_report_catches_up(void **state) {
  (void)state;
  order(TASK("loop", "standard", SPIN) "," TASK("broken", "standard", CRASHER), "");
  run_for(10 * SECOND);
  server.is_unreachable = true;
  drop_connection();

  // The clock jumps over most of each hour, to keep the test short.
  size_t heap_bytes[7];
  for (size_t day = 0; day < 7; day++) {
    for (int hour = 0; hour < 24; hour++) {
      run_for(25 * SECOND);
      world.now_us += HOUR - 25 * SECOND;
    }
    // The fake flash is on the heap too.
    heap_bytes[day] = __sanitizer_get_current_allocated_bytes() - strlen(flash_value("usage0"));
  }
  assert_in_range(heap_bytes[6], heap_bytes[1] - 256, heap_bytes[1] + 256);
  assert_int_equal(flash_snapshot_count(), 1);

  server.is_unreachable = false;
  const unsigned reports = server.reports;
  while (server.reports == reports) {
    run_for(1);
  }
  assert_int_equal(server.reports, reports + 1);
  assert_in_range(true_us("loop") / MS - billed_ticks("loop", NULL), 0, SUBLET_MAX_SLICE_MS);
  assert_int_equal(event_count("crash", "broken"), true_us("broken") / MS);
}

static void flash_is_written_once_an_interval_and_not_when_idle(void **state) {
  (void)state;
  order(TASK("loop", "standard", SPIN), "");
  run_for(SECOND);
  const unsigned at_start = flash.writes;
  run_for(HOUR);
  assert_int_equal(flash.writes - at_start, 12);

  order("", "");
  run_for(6 * MINUTE);
  const unsigned when_idle = flash.writes;
  run_for(20 * MINUTE);
  assert_int_equal(flash.writes, when_idle);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORLD_TEST(a_thousand_turns_of_900_us_are_900_ticks),
      WORLD_TEST(time_that_the_network_takes_from_a_turn_is_not_billed),
      WORLD_TEST(a_sleeping_task_is_not_billed),
      WORLD_TEST(counters_pass_two_to_the_32),
      WORLD_TEST(a_tier_change_is_billed_from_when_it_is_applied),
      WORLD_TEST(churn_turns_the_epoch_and_loses_no_tick),
      WORLD_TEST(after_a_week_offline_memory_is_flat_and_one_report_catches_up),
      WORLD_TEST(flash_is_written_once_an_interval_and_not_when_idle),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
