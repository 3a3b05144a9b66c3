#include "fake/flash.h"
#include "fake/server.h"
#include "sublet/calls.h"
#include <string.h>

#define SLEEPY "\"sleepMs\":60000,\"reportIntervalMs\":60000,"
#define SENSOR TASK("sensor", "standard", BRIEF)

static void run_wakes(unsigned count) {
  const unsigned until_boots = world.boots + count;
  while (world.boots < until_boots) {
    run_for(1);
  }
}

static void each_wake_runs_its_rounds_reports_and_sleeps(void **state) {
  (void)state;
  order(SENSOR, SLEEPY "\"scheduler\":{\"roundsPerWake\":3},");
  run_wakes(10);
  assert_int_equal(true_us("sensor"), 10 * 3 * 900);
  assert_int_equal(billed_ticks("sensor", NULL), 27);
  assert_int_equal(server.epochs, 1);
  assert_int_equal(number_in(server.report, "wakeCycles"), 9);
  assert_int_equal(number_in(server.report, "sleepMs"), 9 * 60000);
  assert_int_equal(number_in(server.report, "elapsedMs"), 9 * 60000 + 27);
  assert_true(cJSON_HasObjectItem(server.report, "sleeping"));
  assert_false(cJSON_HasObjectItem(server.report, "inventory"));
}

static void the_radio_comes_on_only_when_a_report_is_due(void **state) {
  (void)state;
  order(SENSOR, "\"sleepMs\":10000,\"reportIntervalMs\":60000,");
  run_wakes(1);
  const unsigned writes = flash.writes;
  run_wakes(60);
  assert_int_equal(server.attempts, 1 + 10);
  assert_in_range(number_in(server.report, "nextReportMs"), 60010, 72000);
  assert_int_equal(flash.writes - writes, 2);
}

static void weights_hold_across_sleep(void **state) {
  (void)state;
  order(TASK("gold", "priority", SPIN) "," TASK("plain", "standard", SPIN) "," SENSOR, SLEEPY);
  run_wakes(100);
  assert_in_range(true_us("gold") * 100 / true_us("plain"), 392, 408);
  assert_int_equal(true_us("sensor"), 100 * 900);
}

static void round_robin_gives_each_task_its_rounds(void **state) {
  (void)state;
  order(TASK("loop", "priority", SPIN) "," SENSOR,
        SLEEPY "\"scheduler\":{\"policy\":\"round_robin\",\"sliceMs\":100,\"roundsPerWake\":2},");
  run_wakes(5);
  assert_int_equal(billed_ticks("loop", NULL), 1000);
  assert_int_equal(billed_ticks("sensor", NULL), 1000);
}

static void a_ban_issued_in_its_sleep_applies_once_it_has_connected(void **state) {
  (void)state;
  order(SENSOR, SLEEPY);
  run_wakes(2);
  order(TASK_WITH("sensor", "standard", BRIEF, "\"banned\":true,"), SLEEPY);
  run_wakes(1);
  assert_int_equal(number_in(server.report, "desiredVersion"), 2);
  assert_string_equal(text_in(reported("banned", "sensor", "cause"), NULL), "operator");

  const uint64_t ran_us = true_us("sensor");
  run_wakes(5);
  assert_int_equal(true_us("sensor"), ran_us);
}

static unsigned restores;
static uint32_t last_count;

static void count_wakes(void) {
  restores += (unsigned)host_call(SUBLET_CALL_KEEP, 64, sizeof last_count);
  memcpy(&last_count, own_memory() + 64, sizeof last_count);
  last_count++;
  memcpy(own_memory() + 64, &last_count, sizeof last_count);
}

static void kept_bytes_survive_sleep_but_not_a_power_cut(void **state) {
  (void)state;
  script = count_wakes;
  restores = 0;
  order(TASK("counter", "standard", SCRIPTED), SLEEPY "\"scheduler\":{\"roundsPerWake\":2},");
  run_wakes(5);
  assert_int_equal(last_count, 10);
  assert_int_equal(restores, 4);

  reset_now(SUBLET_RESET_POWER_ON);
  run_wakes(1);
  assert_int_equal(last_count, 2);
}

static void kept_bytes_go_to_no_other_task(void **state) {
  (void)state;
  script = count_wakes;
  order(TASK("first", "standard", SCRIPTED), SLEEPY);
  run_wakes(3);
  order(TASK("second", "standard", SCRIPTED), SLEEPY);
  run_wakes(2);
  assert_int_equal(last_count, 1);
}

static void work_every_five_minutes(void) {
  work(MS);
  host_call(SUBLET_CALL_SLEEP_MS, 290000, 0);
}

static void a_long_task_sleep_spans_wakes_and_a_short_one_does_not(void **state) {
  (void)state;
  script = work_every_five_minutes;
  order(TASK("rare", "standard", SCRIPTED) "," TASK("napper", "standard", NAPPER), SLEEPY);
  run_wakes(10);
  assert_int_equal(true_us("rare"), 2 * MS);
  assert_int_equal(true_us("napper"), 10 * 10 * MS);
  assert_in_range(world.now_us, 10 * MINUTE + 10 * 100 * MS, 10 * MINUTE + 11 * 100 * MS);
}

static void a_silent_or_absent_server_does_not_keep_it_awake(void **state) {
  (void)state;
  order(SENSOR, "\"sleepMs\":10000,\"reportIntervalMs\":60000,");
  run_wakes(1);
  server.loses_reports = true;
  run_wakes(30);
  server.is_unreachable = true;
  run_wakes(30);
  assert_in_range(world.now_us - 61 * 10 * SECOND, 5 * SECOND, 30 * SECOND);
  assert_in_range(server.attempts, 9, 11);
}

static void a_sleeper_can_be_told_to_stay_awake(void **state) {
  (void)state;
  order(SENSOR, SLEEPY);
  run_wakes(2);
  order(TASK("sensor", "standard", NAPPER), "");
  run_for(5 * MINUTE);
  assert_int_equal(world.boots, 3);
  assert_false(cJSON_HasObjectItem(server.report, "sleeping"));
  assert_true(true_us("sensor") > 25 * SECOND);
}

static void never_finish(void) {
  for (;;) {
    host_call(SUBLET_CALL_SLEEP_MS, 500, 0);
  }
}

static void a_task_keeps_the_device_up_for_its_own_slices_only(void **state) {
  (void)state;
  script = never_finish;
  order(TASK("restless", "standard", SCRIPTED) "," SENSOR "," TASK("other", "standard", BRIEF),
        SLEEPY);
  run_wakes(1);
  assert_int_equal(world.now_us - MINUTE, 2 * SECOND);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORLD_TEST(each_wake_runs_its_rounds_reports_and_sleeps),
      WORLD_TEST(the_radio_comes_on_only_when_a_report_is_due),
      WORLD_TEST(weights_hold_across_sleep),
      WORLD_TEST(round_robin_gives_each_task_its_rounds),
      WORLD_TEST(a_ban_issued_in_its_sleep_applies_once_it_has_connected),
      WORLD_TEST(kept_bytes_survive_sleep_but_not_a_power_cut),
      WORLD_TEST(kept_bytes_go_to_no_other_task),
      WORLD_TEST(a_long_task_sleep_spans_wakes_and_a_short_one_does_not),
      WORLD_TEST(a_silent_or_absent_server_does_not_keep_it_awake),
      WORLD_TEST(a_sleeper_can_be_told_to_stay_awake),
      WORLD_TEST(a_task_keeps_the_device_up_for_its_own_slices_only),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
