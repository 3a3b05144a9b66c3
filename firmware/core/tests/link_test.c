#include "fake/flash.h"
#include "fake/server.h"
#include <stdio.h>
#include <string.h>

#define CONNECTION(revision, settings) "\"connection\":{\"revision\":" #revision "," settings "},"

static uint64_t revision(const char *field) {
  return number_in(cJSON_GetObjectItem(server.inventory, "connection"), field);
}

static void birth_and_will_name_one_new_connection(void **state) {
  (void)state;
  char first[sizeof server.birth];
  run_for(SECOND);
  memcpy(first, server.birth, sizeof first);
  assert_non_null(strstr(server.birth, "\"online\""));
  assert_non_null(strstr(server.will, "\"offline\""));
  assert_string_equal(strstr(server.birth, "connection"), strstr(server.will, "connection"));

  drop_connection();
  run_for(5 * SECOND);
  assert_string_not_equal(server.birth, first);
}

static void attempts_back_off_with_jitter_up_to_two_minutes(void **state) {
  (void)state;
  server.is_unreachable = true;
  run_for(20 * MINUTE);

  uint64_t longest_us = SECOND;
  uint64_t gap_us[14];
  for (size_t index = 0; index < 14; index++) {
    gap_us[index] = server.attempt_us[index + 1] - server.attempt_us[index];
    assert_in_range(gap_us[index], longest_us / 2, longest_us + 250 * MS);
    longest_us = longest_us > MINUTE ? 2 * MINUTE : 2 * longest_us;
  }
  assert_int_not_equal(gap_us[12], gap_us[13]);
}

static void events_are_repeated_until_answered_and_no_longer(void **state) {
  (void)state;
  server.loses_reports = true;
  order(TASK("broken", "standard", CRASHER), "");
  run_for(20 * SECOND);
  server.loses_reports = false;
  run_for(30 * SECOND);
  assert_int_equal(event_count("crash", "broken"), 1);
  assert_non_null(server.inventory);

  order("", "");
  run_for(2 * MINUTE);
  assert_false(cJSON_HasObjectItem(server.report, "events"));
  assert_false(cJSON_HasObjectItem(server.report, "ack"));
}

static void too_many_waiting_events_end_in_a_notice(void **state) {
  (void)state;
  server.loses_reports = true;
  for (int count = 0; count < 2 * SUBLET_MAX_EVENTS; count++) {
    reset_now(SUBLET_RESET_WATCHDOG);
  }
  server.loses_reports = false;
  run_for(SECOND);
  assert_int_equal(event_count("boot", NULL), SUBLET_MAX_EVENTS - 1);
  assert_int_equal(event_count("events_dropped", NULL), 1);
}

static void an_answer_to_another_report_settles_nothing(void **state) {
  (void)state;
  server.loses_reports = true;
  run_for(SECOND);
  char answer[SETTING_SIZE] = "{\"epoch\":\"0000000000000000\",\"seq\":1}";
  deliver(SUBLET_CHANNEL_ACK, answer, strlen(answer));
  (void)snprintf(answer, sizeof answer, "{\"epoch\":\"%s\",\"seq\":99}", world.retained.epoch.id);
  deliver(SUBLET_CHANNEL_ACK, answer, strlen(answer));
  run_for(SECOND);

  server.loses_reports = false;
  run_for(10 * SECOND);
  assert_int_equal(event_count("boot", NULL), 1);
}

static void settings_that_work_are_kept_and_added_to(void **state) {
  (void)state;
  order("", CONNECTION(1, "\"brokerUrl\":\"second\""));
  run_for(5 * SECOND);
  order("", CONNECTION(2, "\"wifi\":{\"ssid\":\"plant \\\"B\\\"\",\"password\":\"x\"}"));
  run_for(5 * SECOND);
  order("", "");
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(5 * SECOND);

  assert_string_equal(server.broker_url, "second");
  assert_string_equal(server.wifi_ssid, "plant \"B\"");
  assert_int_equal(revision("revision"), 2);
  assert_int_equal(event_count("connection_changed", NULL), 2);
}

static void settings_that_fail_are_tried_once_and_given_up(void **state) {
  const char *const BAD[] = {
      CONNECTION(1, "\"brokerUrl\":\"" WRONG "\""),
      CONNECTION(1, "\"brokerUrl\":\"" STRANGER "\""),
      CONNECTION(1, "\"certificate\":\"" WRONG "\""),
      CONNECTION(1, "\"wifi\":{\"ssid\":\"" WRONG "\"}"),
      CONNECTION(1, "\"wifi\":{\"ssid\":\"" WRONG "\"}") "\"sleepMs\":60000,",
  };
  for (size_t index = 0; index < sizeof BAD / sizeof *BAD; index++) {
    world_close(state);
    world_open(state);
    order("", BAD[index]);
    run_for(125 * SECOND);
    assert_int_equal(revision("revision"), 0);
    assert_int_equal(revision("failedRevision"), 1);
    assert_int_equal(event_count("connection_failed", NULL), 1);

    order("", BAD[index]);
    reset_now(SUBLET_RESET_POWER_ON);
    run_for(5 * SECOND);
    assert_int_equal(number_in(server.report, "desiredVersion"), 2);
  }
}

static void a_power_cut_in_a_trial_goes_back_to_what_worked(void **state) {
  (void)state;
  order("", CONNECTION(1, "\"brokerUrl\":\"" WRONG "\""));
  run_for(10 * SECOND);
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(SECOND);
  assert_string_equal(server.broker_url, "factory");
  assert_int_equal(revision("failedRevision"), 1);
}

static void proven_settings_that_stop_working_give_way_to_the_factorys(void **state) {
  (void)state;
  const char *stored = "{\"revision\":3,\"brokerUrl\":\"" WRONG "\"}";
  sublet_port_store("link", stored, strlen(stored));
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(3 * MINUTE);
  assert_int_equal(server.attempts, 8);
  assert_true(server.reports > 0);
}

static void an_operator_restarts_it_once_with_no_tick_lost(void **state) {
  (void)state;
  order(TASK("loop", "short", SPIN), "\"restartIn\":1,");
  run_for(5 * SECOND);
  assert_int_equal(world.restarts, 0);

  order(TASK("loop", "short", SPIN), "\"restartIn\":2,");
  run_for(10 * SECOND);
  order("", "\"restartIn\":2,");
  run_for(10 * SECOND);
  assert_int_equal(world.restarts, 1);
  assert_int_equal(billed_ticks("loop", NULL), 15000);
  assert_string_equal(text_in(last_event("boot"), "message"), "restart");
}

static void so_do_those_that_lead_to_silence(void **state) {
  const char *const STORED[] = {"{\"revision\":3,\"brokerUrl\":\"" STRANGER "\"}",
                                "{\"revision\":3,\"wifi\":{\"ssid\":\"" WRONG "\"}}"};
  for (size_t index = 0; index < 4; index++) {
    world_close(state);
    world_open(state);
    world.shortest_wait_us = SECOND;
    order("", index < 2 ? "" : "\"sleepMs\":60000,");
    run_for(SECOND);
    sublet_port_store("link", STORED[index % 2], strlen(STORED[index % 2]));
    reset_now(SUBLET_RESET_POWER_ON);
    run_for(80 * MINUTE);
    assert_int_equal(revision("revision"), 3);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORLD_TEST(birth_and_will_name_one_new_connection),
      WORLD_TEST(attempts_back_off_with_jitter_up_to_two_minutes),
      WORLD_TEST(events_are_repeated_until_answered_and_no_longer),
      WORLD_TEST(too_many_waiting_events_end_in_a_notice),
      WORLD_TEST(an_answer_to_another_report_settles_nothing),
      WORLD_TEST(settings_that_work_are_kept_and_added_to),
      WORLD_TEST(settings_that_fail_are_tried_once_and_given_up),
      WORLD_TEST(a_power_cut_in_a_trial_goes_back_to_what_worked),
      WORLD_TEST(proven_settings_that_stop_working_give_way_to_the_factorys),
      WORLD_TEST(an_operator_restarts_it_once_with_no_tick_lost),
      WORLD_TEST(so_do_those_that_lead_to_silence),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
