#include "fake/server.h"
#include "sublet/calls.h"

#define ROUND_ROBIN "\"scheduler\":{\"policy\":\"round_robin\",\"sliceMs\":100},"

static void assert_share(const char *task, uint64_t of_us, unsigned percent) {
  const uint64_t wanted_us = of_us * percent / 100;
  assert_in_range(true_us(task), wanted_us * 98 / 100, wanted_us * 102 / 100);
}

static uint64_t deadline_misses(void) {
  const cJSON *health = cJSON_GetObjectItem(server.report, "health");
  assert_true(cJSON_HasObjectItem(health, "deadlineMisses"));
  return number_in(health, "deadlineMisses");
}

static void weights_four_to_one_share_the_cpu_within_two_percent(void **state) {
  (void)state;
  order(TASK("gold", "priority", SPIN) "," TASK("plain", "standard", SPIN), "");
  run_for(10 * MINUTE);
  assert_share("gold", 10 * MINUTE, 80);
  assert_share("plain", 10 * MINUTE, 20);
}

static void a_task_that_yields_often_gets_the_same_share(void **state) {
  (void)state;
  order(TASK("hog", "short", SPIN) "," TASK("polite", "priority", BRIEF), "");
  run_for(10 * SECOND);
  assert_share("polite", 10 * SECOND, 80);
}

static void a_late_arrival_has_no_credit_to_spend(void **state) {
  (void)state;
  order(TASK("old", "short", SPIN), "");
  run_for(20 * SECOND);
  order(TASK("old", "short", SPIN) "," TASK("new", "short", SPIN), "");
  run_for(10 * SECOND);
  assert_share("new", 10 * SECOND, 50);
}

static void an_endless_loop_is_preempted_at_its_slice(void **state) {
  (void)state;
  order(TASK("loop", "standard", SPIN), "");
  run_for(61 * SECOND);
  assert_int_equal(number_in(reported("tasks", "loop", "preemptions"), NULL), 30);
  assert_int_equal(number_in(reported("tasks", "loop", "preemptedTicks"), NULL), 60000);
}

static void spot_gets_nothing_while_another_task_wants_the_cpu(void **state) {
  (void)state;
  order(TASK("cheap", "spot", SPIN) "," TASK("plain", "standard", SPIN), "");
  run_for(5 * MINUTE);
  assert_int_equal(true_us("cheap"), 0);
}

static void spot_gets_what_is_left_and_delays_nobody(void **state) {
  (void)state;
  order(TASK("cheap", "spot", SPIN) "," TASK("napper", "standard", NAPPER), "");
  run_for(10 * SECOND);
  assert_int_equal(true_us("napper"), 1 * SECOND);
  assert_int_equal(true_us("cheap"), 9 * SECOND);
}

static void admitted_deadline_tasks_get_their_budget_in_every_period(void **state) {
  (void)state;
  order(TASK("a", "fast", SPIN) "," TASK("b", "medium", SPIN) "," TASK("c", "slow", SPIN) "," TASK(
            "hog", "priority", SPIN),
        "\"reportIntervalMs\":1000,");
  for (uint64_t period = 1; period <= 2000; period++) {
    run_for(period * 10 * MS - world.now_us);
    assert_int_equal(world.now_us, period * 10 * MS);
    assert_int_equal(true_us("a"), period * 2 * MS);
    if (period % 10 == 0) assert_int_equal(true_us("b"), period / 10 * 30 * MS);
    if (period % 100 == 0) assert_int_equal(true_us("c"), period / 100 * 450 * MS);
  }
  assert_int_equal(true_us("hog"), 1 * SECOND);
  assert_int_equal(deadline_misses(), 0);
}

static void sleep_then_spin(void) {
  work(MS);
  host_call(SUBLET_CALL_SLEEP_MS, 600, 0);
  work(400 * MS);
}

static void a_deadline_task_that_sleeps_makes_no_other_miss(void **state) {
  (void)state;
  script = sleep_then_spin;
  order(TASK("a", "fast", SPIN) "," TASK("b", "medium", SPIN) "," TASK("late", "slow", SCRIPTED),
        "\"reportIntervalMs\":1000,");
  run_for(20 * SECOND);
  assert_int_equal(true_us("a"), 4 * SECOND);
  assert_int_equal(true_us("b"), 6 * SECOND);
  assert_int_equal(deadline_misses(), 0);
}

static void an_overload_is_reported_as_misses(void **state) {
  (void)state;
  order(TASK("a", "slow", SPIN) "," TASK("b", "slow", SPIN) "," TASK("c", "slow", SPIN),
        "\"reportIntervalMs\":1000,");
  run_for(10 * SECOND);
  assert_true(deadline_misses() > 0);
}

static void a_deadline_task_that_returns_waits_for_its_next_period(void **state) {
  (void)state;
  order(TASK("loop", "medium", BRIEF), "");
  run_for(10 * SECOND);
  assert_int_equal(true_us("loop"), 100 * 900);
}

static void round_robin_bills_equal_whole_slices(void **state) {
  (void)state;
  order(TASK("hog", "priority", SPIN) "," TASK("quick", "spot", BRIEF) "," TASK("napper", "fast",
                                                                                NAPPER),
        ROUND_ROBIN);
  run_for(61 * SECOND);
  assert_int_equal(billed_ticks(NULL, NULL), number_in(server.report, "elapsedMs"));
  assert_in_range(billed_ticks("hog", NULL), 20000, 20100);
  assert_in_range(billed_ticks("quick", NULL), 20000, 20100);
  assert_in_range(billed_ticks("napper", NULL), 20000, 20100);
  assert_null(reported("tasks", "quick", "preemptions"));
  assert_in_range(true_us("quick"), 200 * 900, 204 * 900);
}

static void sleep_for_a_day(void) {
  host_call(SUBLET_CALL_SLEEP_MS, 24 * 60 * 60 * 1000, 0);
}

static void round_robin_skips_a_sleeping_task(void **state) {
  (void)state;
  script = sleep_for_a_day;
  order(TASK("hog", "standard", SPIN) "," TASK("asleep", "standard", SCRIPTED), ROUND_ROBIN);
  run_for(61 * SECOND);
  assert_int_equal(billed_ticks("asleep", NULL), 100);
  assert_int_equal(billed_ticks("hog", NULL), number_in(server.report, "elapsedMs") - 100);
}

static void work_each_minute(void) {
  work(MS);
  host_call(SUBLET_CALL_SLEEP_MS, 60000, 0);
}

static void round_robin_bills_one_slice_for_each_sleep(void **state) {
  (void)state;
  script = work_each_minute;
  order(TASK("rare", "standard", SCRIPTED), ROUND_ROBIN "\"reportIntervalMs\":1000,");
  run_for(10 * MINUTE - SECOND);
  assert_int_equal(true_us("rare"), 10 * MS);
  assert_int_equal(billed_ticks("rare", NULL), 10 * 100);
}

static void work_with_pauses(void) {
  work(100 * MS);
  host_call(SUBLET_CALL_SLEEP_MS, 1, 0);
}

static void weights_hold_for_a_task_that_sleeps_briefly(void **state) {
  (void)state;
  script = work_with_pauses;
  order(TASK("hog", "standard", SPIN) "," TASK("gold", "priority", SCRIPTED), "");
  run_for(10 * MINUTE);
  assert_share("gold", 10 * MINUTE, 80);
}

static void a_light_sleeper_is_not_kept_waiting_by_an_endless_loop(void **state) {
  (void)state;
  order(TASK("hog", "standard", SPIN) "," TASK("napper", "standard", NAPPER), "");
  run_for(5 * MINUTE);
  assert_share("napper", 5 * MINUTE, 10);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORLD_TEST(weights_four_to_one_share_the_cpu_within_two_percent),
      WORLD_TEST(a_task_that_yields_often_gets_the_same_share),
      WORLD_TEST(a_late_arrival_has_no_credit_to_spend),
      WORLD_TEST(an_endless_loop_is_preempted_at_its_slice),
      WORLD_TEST(spot_gets_nothing_while_another_task_wants_the_cpu),
      WORLD_TEST(spot_gets_what_is_left_and_delays_nobody),
      WORLD_TEST(admitted_deadline_tasks_get_their_budget_in_every_period),
      WORLD_TEST(a_deadline_task_that_sleeps_makes_no_other_miss),
      WORLD_TEST(an_overload_is_reported_as_misses),
      WORLD_TEST(a_deadline_task_that_returns_waits_for_its_next_period),
      WORLD_TEST(round_robin_bills_equal_whole_slices),
      WORLD_TEST(round_robin_skips_a_sleeping_task),
      WORLD_TEST(round_robin_bills_one_slice_for_each_sleep),
      WORLD_TEST(weights_hold_for_a_task_that_sleeps_briefly),
      WORLD_TEST(a_light_sleeper_is_not_kept_waiting_by_an_endless_loop),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
