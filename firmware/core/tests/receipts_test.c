#include "fake/flash.h"
#include "fake/signed.h"
#include "fake/slots.h"
#include <stdio.h>
#include <stdlib.h>

#define AIR TASK("air", "standard", NAPPER)
#define NOISE TASK("noise", "standard", NAPPER)
#define SELDOM TASK("air", "standard", SCRIPTED)
#define BANNED(name) TASK_WITH(name, "standard", NAPPER, "\"banned\":true,")
#define HOURLY "\"reportIntervalMs\":3600000,"
#define SLEEPER "\"sleepMs\":3600000,"

static const uint64_t MARCH_2028_MS = UINT64_C(1835481600000);
static const uint64_t YEAR_2029_MS = UINT64_C(1861920000000);

static void work_seldom(void) {
  work(10 * MS);
  CALL(SUBLET_CALL_SLEEP_MS, 600 * 1000);
}

static void set_clock_before(uint64_t unix_ms, uint64_t before_us) {
  world.unix_start_ms = unix_ms - (world.now_us + before_us) / MS;
}

static void assert_all_proven(const char *task) {
  assert_true(billed_ticks(task, NULL) > 0);
  assert_int_equal(proven_ticks(task), billed_ticks(task, NULL));
}

static const char *program_signed_for(const char *task) {
  return text_in(entry_of(cJSON_GetObjectItem(last_receipted(task), "receipts"), task), "program");
}

static void a_task_gets_a_receipt_each_day(void **state) {
  (void)state;
  script = work_seldom;
  world.shortest_wait_us = MINUTE;
  order(SELDOM "," BANNED("idle"), HOURLY);
  run_for(DAY - HOUR);
  assert_int_equal(receipt_count("air"), 0);
  run_for(DAY + 2 * HOUR);
  assert_int_equal(receipt_count("air"), 2);
  assert_int_equal(receipt_count("idle"), 0);
  assert_memory_equal(program_signed_for("air"), "0500", 4);
}

static void so_does_a_sleepers_with_no_clock_and_at_no_extra_connection(void **state) {
  (void)state;
  world.knows_time = false;
  order(AIR, SLEEPER);
  run_for(2 * DAY + 3 * HOUR);
  assert_int_equal(receipt_count("air"), 2);
  assert_false(cJSON_HasObjectItem(last_receipted("air"), "time"));
  assert_in_range(server.attempts, 1, world.boots);
}

static void the_turn_of_a_month_brings_a_report_with_receipts(void **state) {
  (void)state;
  // 29 February begins, and is no new month.
  set_clock_before(MARCH_2028_MS - DAY / MS, MINUTE);
  order(AIR, HOURLY);
  run_for(2 * MINUTE);
  assert_int_equal(receipt_count("air"), 0);

  const uint64_t turns_ms[] = {MARCH_2028_MS, YEAR_2029_MS};
  for (size_t index = 0; index < 2; index++) {
    set_clock_before(turns_ms[index], 2 * MINUTE);
    run_for(MINUTE);
    const unsigned before = receipt_count("air");
    run_for(MINUTE - SECOND);
    assert_int_equal(receipt_count("air"), before);
    run_for(2 * MINUTE);
    assert_int_equal(receipt_count("air"), before + 1);
    assert_in_range(number_in(last_receipted("air"), "time") - turns_ms[index], 0, 31 * 1000);
  }
}

static void one_that_was_offline_with_no_clock_over_the_turn_signs_when_it_is_back(void **state) {
  (void)state;
  world.knows_time = false;
  set_clock_before(MARCH_2028_MS, 90 * MINUTE);
  order(AIR, SLEEPER);
  run_for(MINUTE);
  server.is_unreachable = true;
  run_for(3 * HOUR);

  const unsigned reports = server.reports;
  server.is_unreachable = false;
  world.knows_time = true;
  run_for(HOUR);
  assert_int_equal(server.reports, reports + 1);
  assert_all_proven("air");
}

static void a_removed_task_gets_one_last_receipt_for_all_its_tiers(void **state) {
  (void)state;
  script = work_seldom;
  order(SELDOM "," NOISE, HOURLY);
  run_for(5 * SECOND);
  order(SELDOM "," TASK("noise", "priority", NAPPER), HOURLY);
  run_for(5 * SECOND);
  order(SELDOM, HOURLY);
  run_for(SECOND);
  assert_true(billed_ticks("noise", "standard") > 0 && billed_ticks("noise", "priority") > 0);
  assert_all_proven("noise");
  assert_memory_equal(program_signed_for("noise"), "0300", 4);
  assert_int_equal(receipt_count("air"), 0);

  world.shortest_wait_us = MINUTE;
  run_for(DAY + HOUR);
  assert_int_equal(receipt_count("noise"), 1);
}

static void a_receipt_is_signed_afresh_until_it_is_answered_across_sleep_and_panic(void **state) {
  (void)state;
  order(AIR "," NOISE, SLEEPER);
  run_for(MINUTE);
  server.loses_answers = true;
  order(AIR, SLEEPER);
  run_for(2 * HOUR);
  reset_now(SUBLET_RESET_PANIC);
  run_for(MINUTE);
  const unsigned unanswered = receipt_count("noise");
  assert_in_range(unanswered, 3, 12);

  server.loses_answers = false;
  run_for(4 * HOUR);
  assert_int_equal(receipt_count("noise"), unanswered + 1);
  assert_int_equal(server.epochs, 1);
}

static void a_late_answer_to_an_earlier_report_settles_no_receipt(void **state) {
  (void)state;
  order(AIR "," NOISE, "");
  run_for(5 * SECOND);
  server.loses_answers = true;
  order(AIR "," NOISE, "");
  run_for(SECOND);
  char late[SETTING_SIZE];
  (void)snprintf(late, sizeof late, "{\"epoch\":\"%s\",\"seq\":%u}",
                 text_in(server.report, "epoch"), (unsigned)number_in(server.report, "seq"));

  server.loses_reports = true;
  order(AIR, "");
  run_for(SECOND);
  deliver(SUBLET_CHANNEL_ACK, late, strlen(late));
  server.loses_reports = server.loses_answers = false;
  run_for(MINUTE);
  assert_all_proven("noise");
}

static void after_a_power_cut_the_snapshot_is_signed_and_the_tail_is_not(void **state) {
  (void)state;
  order(AIR, "");
  run_for(7 * MINUTE);
  char *stored = strdup(flash_value("usage0"));
  server.loses_answers = true;
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(SECOND / 2);
  assert_string_equal(flash_value("usage0"), stored);

  cJSON *sent = cJSON_Duplicate(last_receipted("air"), true);
  cJSON *snapshot = cJSON_Parse(stored);
  cJSON_DeleteItemFromObject(sent, "receipts");
  assert_true(cJSON_Compare(sent, snapshot, true));
  assert_memory_equal(program_signed_for("air"), "0300", 4);
  assert_in_range(proven_ticks("air"), 29000, 31000);
  assert_in_range(billed_ticks("air", NULL), 35000, 43000);
  cJSON_Delete(snapshot);
  cJSON_Delete(sent);
  free(stored);
}

static void a_program_that_changed_after_the_snapshot_is_not_named(void **state) {
  (void)state;
  order(AIR, "");
  run_for(6 * MINUTE);
  order(TASK("air", "standard", BRIEF), "");
  run_for(SECOND);
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(SECOND);
  assert_int_equal(receipt_count("air"), 1);
  assert_string_equal(program_signed_for("air"), "");
}

static void the_new_image_signs_the_old_ones_last_snapshot(void **state) {
  (void)state;
  order(AIR, offer(1, GOOD_RELEASE));
  run_for(30 * SECOND);
  assert_true(runs_confirmed(IMAGE_B));
  assert_true(cJSON_HasObjectItem(last_receipted("air"), "final"));
  assert_string_equal(program_signed_for("air"), "");

  order("", "");
  run_for(SECOND);
  assert_all_proven("air");
}

static void a_snapshot_of_an_older_release_is_signed_too(void **state) {
  (void)state;
  static const char OLD[] = "{\"epoch\":\"old\",\"seq\":4294967296,\"elapsedMs\":9007199254740991,"
                            "\"tasks\":[{\"task\":\"air\",\"tier\":\"a\",\"ticks\":5000000000},"
                            "{\"task\":\"noise\",\"tier\":\"a\",\"ticks\":1},"
                            "{\"task\":\"air\",\"tier\":\"b\",\"ticks\":2}],"
                            "\"final\":true,\"ack\":true}";
  assert_true(sublet_port_store("usage3", OLD, strlen(OLD)));
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(SECOND);
  assert_int_equal(cJSON_GetArraySize(cJSON_GetObjectItem(last_receipted("air"), "receipts")), 2);
  assert_int_equal(proven_ticks("air"), 5000000002);
}

static void assert_all_long_tasks_proven(void) {
  for (unsigned number = 0; number < SUBLET_MAX_TASKS; number++) {
    assert_all_proven(long_name(number));
  }
  assert_in_range(signed_by_device.largest_report_bytes, 14 * 1024, SUBLET_FULL_REPORT_BYTES);
}

/* Every counter is in use, and nearly as many events wait as can. */
static void fill_reports(void) {
  order(long_tasks(SPIN, 1), "");
  run_for(MINUTE);
  order(long_tasks(SPIN, 2), "");
  run_for(MINUTE);
  server.loses_reports = true;
  order(long_tasks(CRASHER, 2), "");
  run_for(70 * SECOND);
}

static void receipts_that_overfill_a_report_follow_in_the_next(void **state) {
  (void)state;
  set_clock_before(MARCH_2028_MS, 190 * SECOND);
  fill_reports();
  server.loses_reports = false;
  run_for(MINUTE);
  assert_int_equal(cJSON_GetArraySize(signed_by_device.reports), 2);
  assert_all_long_tasks_proven();
}

/* Its first part is sent once, and lost. */
static void end_epoch_with_overfull_snapshot(void) {
  fill_reports();
  for (size_t index = 0; index < SUBLET_MAX_COUNTERS; index++) {
    sublet_usage *usage = &world.retained.counters[index].usage;
    usage->turns = usage->preemptions = usage->preempted_us = UINT64_C(1) << 52;
  }
  // A third tier ends the epoch.
  order(long_tasks(CRASHER, 3), "");
  run_for(SECOND);
  server.loses_reports = false;
}

static void a_snapshot_that_they_overfill_is_sent_again_with_the_rest(void **state) {
  (void)state;
  end_epoch_with_overfull_snapshot();
  run_for(30 * SECOND);
  // The second part goes twice: its first answer might have been for the report that was lost.
  assert_int_equal(server.final_reports, 3);
  assert_int_equal(flash_snapshot_count(), 0);
  assert_all_long_tasks_proven();
}

static void a_second_answer_to_a_repeated_part_does_not_settle_the_next(void **state) {
  (void)state;
  end_epoch_with_overfull_snapshot();
  server.loses_answers = true;
  run_for(20 * SECOND);
  assert_int_equal(server.final_reports, 2);
  const cJSON *part = last_receipted(long_name(0));
  char late[SETTING_SIZE];
  (void)snprintf(late, sizeof late, "{\"epoch\":\"%s\",\"seq\":%u}", text_in(part, "epoch"),
                 (unsigned)number_in(part, "seq"));

  server.loses_reports = true;
  for (unsigned answers = 0; answers < 2; answers++) {
    deliver(SUBLET_CHANNEL_ACK, late, strlen(late));
    run_for(SECOND);
  }
  assert_int_equal(flash_snapshot_count(), 1);
  server.loses_reports = server.loses_answers = false;
  run_for(30 * SECOND);
  assert_int_equal(flash_snapshot_count(), 0);
  assert_all_long_tasks_proven();
}

static void beside_a_deadline_task_a_report_has_one_receipt_and_nobody_pays(void **state) {
  (void)state;
  crypto.signing_us = 40 * MS;
  order(AIR "," NOISE "," TASK("pump", "medium", SPIN), "");
  run_for(5 * SECOND);
  order(TASK("pump", "medium", SPIN), "");
  run_for(5 * SECOND);
  assert_int_equal(cJSON_GetArraySize(signed_by_device.reports), 2);
  order("", "");
  run_for(SECOND);
  assert_all_proven("air");
  assert_all_proven("noise");
  assert_int_equal(proven_ticks("pump"), true_us("pump") / MS);
  assert_int_equal(number_in(cJSON_GetObjectItem(server.report, "health"), "deadlineMisses"), 0);
}

static void a_sleeper_that_signs_slowly_stays_up_for_all_its_receipts(void **state) {
  (void)state;
  crypto.signing_us = SECOND;
  order(long_tasks(NAPPER, 1), SLEEPER);
  run_for(MINUTE);
  order("", SLEEPER);
  run_for(HOUR);
  assert_int_equal(cJSON_GetArraySize(signed_by_device.reports), SUBLET_MAX_TASKS);
  assert_all_proven(long_name(SUBLET_MAX_TASKS - 1));
}

static void with_no_key_usage_still_arrives_and_a_sleeper_sleeps(void **state) {
  (void)state;
  crypto.has_lost_key = true;
  order(AIR "," NOISE, SLEEPER);
  run_for(90 * MINUTE);
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(MINUTE);
  assert_int_equal(server.final_reports, 1);
  order(AIR, SLEEPER);
  run_for(3 * HOUR);
  assert_int_equal(billed_ticks("noise", NULL), true_us("noise") / MS);
  assert_int_equal(receipt_count("noise"), 0);
  assert_in_range(world.retained.epoch.slept_us, world.retained.now_us - SECOND, UINT64_MAX);

  crypto.has_lost_key = false;
  run_for(HOUR);
  assert_int_equal(receipt_count("noise"), 1);
}

static void a_crash_while_signing_pauses_signing_and_costs_no_usage(void **state) {
  (void)state;
  order(AIR, "");
  run_for(5 * SECOND);
  crypto.panics = true;
  order("", "");
  run_for(30 * MINUTE);
  assert_int_equal(world.boots, 2);
  assert_int_equal(billed_ticks("air", NULL), true_us("air") / MS);

  crypto.panics = false;
  run_for(32 * MINUTE);
  assert_all_proven("air");
  assert_int_equal(server.epochs, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SIGNED_TEST(a_task_gets_a_receipt_each_day),
      SIGNED_TEST(so_does_a_sleepers_with_no_clock_and_at_no_extra_connection),
      SIGNED_TEST(the_turn_of_a_month_brings_a_report_with_receipts),
      SIGNED_TEST(one_that_was_offline_with_no_clock_over_the_turn_signs_when_it_is_back),
      SIGNED_TEST(a_removed_task_gets_one_last_receipt_for_all_its_tiers),
      SIGNED_TEST(a_receipt_is_signed_afresh_until_it_is_answered_across_sleep_and_panic),
      SIGNED_TEST(a_late_answer_to_an_earlier_report_settles_no_receipt),
      SIGNED_TEST(after_a_power_cut_the_snapshot_is_signed_and_the_tail_is_not),
      SIGNED_TEST(a_program_that_changed_after_the_snapshot_is_not_named),
      SIGNED_TEST(the_new_image_signs_the_old_ones_last_snapshot),
      SIGNED_TEST(a_snapshot_of_an_older_release_is_signed_too),
      SIGNED_TEST(receipts_that_overfill_a_report_follow_in_the_next),
      SIGNED_TEST(a_snapshot_that_they_overfill_is_sent_again_with_the_rest),
      SIGNED_TEST(a_second_answer_to_a_repeated_part_does_not_settle_the_next),
      SIGNED_TEST(beside_a_deadline_task_a_report_has_one_receipt_and_nobody_pays),
      SIGNED_TEST(a_sleeper_that_signs_slowly_stays_up_for_all_its_receipts),
      SIGNED_TEST(with_no_key_usage_still_arrives_and_a_sleeper_sleeps),
      SIGNED_TEST(a_crash_while_signing_pauses_signing_and_costs_no_usage),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
