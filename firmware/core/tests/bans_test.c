#include "fake/server.h"
#include "sublet/calls.h"

#define BROKEN TASK("broken", "standard", CRASHER)
#define SUSPECT TASK("suspect", "standard", SCRIPTED)

static uint64_t remaining_ms(const char *task) {
  return number_in(reported("banned", task, "remainingMs"), NULL);
}

static void run_until_next_crash(void) {
  const unsigned crashes = event_count("crash", NULL);
  while (event_count("crash", NULL) == crashes) {
    run_for(1);
  }
}

static void a_trap_bans_that_task_alone_and_says_why(void **state) {
  (void)state;
  order(BROKEN "," TASK("loop", "short", SPIN), "");
  run_for(30 * SECOND);
  assert_int_equal(true_us("broken"), MS);
  assert_true(true_us("loop") >= 30 * SECOND - MS);
  assert_int_equal(world.boots, 1);
  assert_string_equal(text_in(reported("banned", "broken", "cause"), NULL), "crash");
  assert_null(reported("banned", "loop", "cause"));
  assert_string_equal(text_in(last_event("crash"), "trap"), "division_by_zero");
  assert_string_equal(text_in(last_event("crash"), "program"), CRASHER);
}

static void bans_double_from_a_minute_to_a_day(void **state) {
  (void)state;
  world.shortest_wait_us = 5 * MINUTE;
  order(BROKEN, "");
  const uint64_t MINUTES[] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 1440, 1440, 1440};
  for (size_t crash = 0; crash < sizeof MINUTES / sizeof *MINUTES; crash++) {
    run_until_next_crash();
    assert_int_equal(remaining_ms("broken"), MINUTES[crash] * 60000);
  }
}

static void crash(void) {
  sublet_sandbox_trap(SUBLET_TRAP_UNREACHABLE);
}

static void behave(void) {
  host_call(SUBLET_CALL_SLEEP_MS, 60000, 0);
}

static void each_hour_of_good_behaviour_halves_the_next_ban(void **state) {
  (void)state;
  world.shortest_wait_us = 30 * SECOND;
  script = crash;
  order(SUSPECT, "");
  for (int count = 0; count < 4; count++) {
    run_until_next_crash();
  }
  script = behave;
  run_for(8 * MINUTE + 2 * HOUR + 10 * MINUTE);
  assert_null(reported("banned", "suspect", "cause"));
  script = crash;
  run_until_next_crash();
  assert_int_equal(remaining_ms("suspect"), 4 * 60000);
}

static void a_ban_outlasts_every_kind_of_reset_and_a_new_placement(void **state) {
  (void)state;
  world.knows_time = false;
  order(BROKEN, "");
  run_until_next_crash();
  for (sublet_reset reset = SUBLET_RESET_POWER_ON; reset <= SUBLET_RESET_OTHER; reset++) {
    reset_now(reset);
    run_for(SECOND);
  }
  order("", "");
  run_for(SECOND);
  order(BROKEN, "");
  run_for(SECOND);
  assert_int_equal(true_us("broken"), MS);

  run_until_next_crash();
  assert_int_equal(remaining_ms("broken"), 2 * 60000);
}

static void a_ban_runs_on_while_the_power_is_off_if_the_time_is_known(void **state) {
  (void)state;
  order(BROKEN, "");
  run_until_next_crash();
  world.now_us += HOUR;
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(SECOND);
  assert_int_equal(true_us("broken"), 2 * MS);
}

static sublet_reset reset_in_turn;

static void reset_once(void) {
  script = behave;
  die(reset_in_turn);
}

static void only_a_panic_or_watchdog_in_its_turn_is_a_tasks_fault(void **state) {
  for (reset_in_turn = 0; reset_in_turn <= SUBLET_RESET_OTHER; reset_in_turn++) {
    world_close(state);
    world_open(state);
    script = reset_once;
    order(TASK("napper", "standard", NAPPER) "," SUSPECT, "");
    run_for(5 * SECOND);

    const bool is_guilty =
        reset_in_turn == SUBLET_RESET_PANIC || reset_in_turn == SUBLET_RESET_WATCHDOG;
    assert_int_equal(world.boots, 2);
    assert_int_equal(reported("banned", "suspect", "cause") != NULL, is_guilty);
    assert_int_equal(event_count("crash", NULL), is_guilty);
  }
}

static void a_panic_between_turns_is_nobodys_fault(void **state) {
  (void)state;
  order(TASK("loop", "standard", SPIN), "");
  run_for(5 * SECOND);
  reset_now(SUBLET_RESET_PANIC);
  run_for(5 * SECOND);
  assert_int_equal(event_count("crash", NULL), 0);
  assert_int_equal(event_count("boot", NULL), 2);
}

static void an_operator_clears_an_automatic_ban_once(void **state) {
  (void)state;
  order(BROKEN, "");
  run_until_next_crash();
  const char *cleared = TASK_WITH("broken", "standard", CRASHER, "\"banClearedIn\":2,");
  order(cleared, "");
  run_for(SECOND);
  assert_int_equal(true_us("broken"), 2 * MS);
  assert_int_equal(remaining_ms("broken"), 60000);

  order(cleared, "");
  run_for(SECOND);
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(SECOND);
  assert_int_equal(true_us("broken"), 2 * MS);
}

static void an_operators_ban_holds_until_it_is_lifted(void **state) {
  (void)state;
  order(TASK("loop", "standard", SPIN), "");
  run_for(2 * SECOND);
  order(TASK_WITH("loop", "standard", SPIN, "\"banned\":true,\"banCause\":\"budget\","), "");
  run_for(MINUTE);
  server.is_unreachable = true;
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(MINUTE);
  assert_int_equal(true_us("loop"), 2 * SECOND);
  assert_string_equal(text_in(reported("banned", "loop", "cause"), NULL), "budget");
  assert_null(reported("banned", "loop", "remainingMs"));

  server.is_unreachable = false;
  order(TASK("loop", "standard", SPIN), "");
  run_for(3 * MINUTE);
  assert_true(true_us("loop") > MINUTE);
}

static void a_timed_ban_ends_by_itself_but_only_on_a_known_clock(void **state) {
  (void)state;
  world.knows_time = false;
  order(TASK_WITH("loop", "standard", SPIN, "\"banned\":true,\"bannedUntil\":1800000030000,"), "");
  run_for(20 * SECOND);
  assert_null(reported("banned", "loop", "remainingMs"));

  world.knows_time = true;
  run_for(20 * SECOND);
  assert_int_equal(true_us("loop"), 10 * SECOND);
  assert_null(reported("banned", "loop", "cause"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORLD_TEST(a_trap_bans_that_task_alone_and_says_why),
      WORLD_TEST(bans_double_from_a_minute_to_a_day),
      WORLD_TEST(each_hour_of_good_behaviour_halves_the_next_ban),
      WORLD_TEST(a_ban_outlasts_every_kind_of_reset_and_a_new_placement),
      WORLD_TEST(a_ban_runs_on_while_the_power_is_off_if_the_time_is_known),
      WORLD_TEST(only_a_panic_or_watchdog_in_its_turn_is_a_tasks_fault),
      WORLD_TEST(a_panic_between_turns_is_nobodys_fault),
      WORLD_TEST(an_operator_clears_an_automatic_ban_once),
      WORLD_TEST(an_operators_ban_holds_until_it_is_lifted),
      WORLD_TEST(a_timed_ban_ends_by_itself_but_only_on_a_known_clock),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
