#include "fake/families.h"

enum { TOPIC_AT = 0, PAYLOAD_AT = 128, MAX_BATCH_BYTES = 6 * 1024 };

#define ONE TASK("one", "standard", SCRIPTED)
#define WITH_QUOTA(bytes)                                                                          \
  TASK_WITH("one", "standard", SCRIPTED, "\"messageBytesPerHour\":" #bytes ",")
#define LONG_NAMED(letter)                                                                         \
  TASK(letter "23456789012345678901234567890123456789012345678901234567890123" letter, "standard", \
       SCRIPTED)

static cJSON *batches;
static uint64_t last_batch_us;
static unsigned accepted;
static unsigned refused;

static void take_data(const char *text) {
  cJSON *batch = cJSON_Parse(text);
  assert_non_null(batch);
  assert_in_range(strlen(text), 1, MAX_BATCH_BYTES - 1);
  assert_in_range(cJSON_GetArraySize(cJSON_GetObjectItem(batch, "entries")), 0, 64);
  if (batches->child != NULL) assert_true(world.now_us >= last_batch_us + SECOND);
  last_batch_us = world.now_us;
  cJSON_AddItemToArray(batches, batch);
}

/* Of a list in all batches: its entries for the task, or with a field that field's sum. */
static unsigned total(const char *list, const char *task, const char *field) {
  unsigned sum = 0;
  const cJSON *batch = NULL;
  cJSON_ArrayForEach(batch, batches) {
    const cJSON *entries = cJSON_GetObjectItem(batch, list);
    const cJSON *entry = NULL;
    cJSON_ArrayForEach(entry, entries) {
      if (task != NULL && strcmp(text_in(entry, "task"), task) != 0) continue;
      sum += field != NULL ? (unsigned)number_in(entry, field) : 1;
    }
  }
  return sum;
}

static unsigned arrived(const char *task) {
  return total("entries", task, NULL);
}

static unsigned dropped(const char *task) {
  return total("dropped", task, "count");
}

static int32_t publish(const char *topic, uint32_t size) {
  const int32_t result = CALL(SUBLET_CALL_PUBLISH, TEXT_AT(TOPIC_AT, topic), PAYLOAD_AT, size);
  if (result == 0) accepted++;
  if (result == SUBLET_FULL) refused++;
  return result;
}

static void start(void (*program)(void), const char *tasks, const char *settings) {
  cJSON_Delete(batches);
  batches = cJSON_CreateArray();
  accepted = refused = 0;
  script = program;
  server.take_data = take_data;
  order(tasks, settings);
}

static void rest(void) {
  CALL(SUBLET_CALL_SLEEP_MS, UINT32_MAX);
}

static void say_a_few_things(void) {
  memcpy(own_memory() + PAYLOAD_AT, "\xff\0\xfe\"", 4);
  assert_int_equal(publish("raw", 4), 0);
  assert_int_equal(publish("empty", 0), 0);
  assert_int_equal(publish("", 1), SUBLET_INVALID);
  assert_int_equal(publish("a/b", 1), SUBLET_INVALID);
  assert_int_equal(publish("large", 513), SUBLET_TOO_LARGE);
  work(7 * MS);
  CALL(SUBLET_CALL_LOG, TEXT_AT(PAYLOAD_AT, "h\n"));
  rest();
}

static void messages_and_lines_go_out_as_the_protocol_says(void **state) {
  (void)state;
  start(say_a_few_things, ONE, "");
  run_for(MINUTE);
  assert_int_equal(cJSON_GetArraySize(batches), 1);
  assert_int_equal(strlen(text_in(batches->child, "id")), 16);
  cJSON_DeleteItemFromObject(batches->child, "id");
  char *text = cJSON_PrintUnformatted(batches->child);
  assert_string_equal(text,
                      "{\"entries\":["
                      "{\"task\":\"one\",\"kind\":\"message\",\"topic\":\"raw\",\"ageMs\":7,"
                      "\"payload\":\"/wD+Ig==\"},"
                      "{\"task\":\"one\",\"kind\":\"message\",\"topic\":\"empty\",\"ageMs\":7,"
                      "\"payload\":\"\"},"
                      "{\"task\":\"one\",\"kind\":\"log\",\"ageMs\":0,\"payload\":\"aD8=\"}]}");
  cJSON_free(text);
  assert_string_equal(world.last_log, "h?");
}

static void speak_through_a_muted_child(void) {
  if (sublet_sandbox_running()->borrows_memory) {
    assert_int_equal(publish("tick", 1), SUBLET_DENIED);
    CALL(SUBLET_CALL_LOG, TEXT_AT(PAYLOAD_AT, "muted"));
    return;
  }
  run_child(start_child("script", "files", 256, 256), 1000);
  rest();
}

static void a_child_without_the_right_reaches_only_the_console(void **state) {
  (void)state;
  start(speak_through_a_muted_child, PARENT("one", CHILD("script", SCRIPTED), 4096), "");
  run_for(5 * SECOND);
  assert_string_equal(world.last_log, "muted");
  assert_int_equal(cJSON_GetArraySize(batches), 0);
}

/* Each costs 100 bytes of the quota. */
static void publish_each_second(void) {
  publish("tick", 68);
  CALL(SUBLET_CALL_SLEEP_MS, 1000);
}

static void the_quota_holds_an_hours_worth_and_refills_evenly(void **state) {
  (void)state;
  start(publish_each_second, WITH_QUOTA(1000), "");
  run_for(5 * MINUTE);
  assert_int_equal(arrived("one"), 10);
  run_for(26 * MINUTE);
  assert_int_equal(arrived("one"), 15);
  assert_in_range(dropped("one"), refused - 60, refused);
  assert_in_range(cJSON_GetArraySize(batches), 15, 15 + 31);
}

static void a_quota_of_zero_lets_nothing_out(void **state) {
  (void)state;
  start(publish_each_second, WITH_QUOTA(0), "");
  run_for(10 * SECOND);
  assert_int_equal(accepted, 0);
  assert_int_equal(arrived("one"), 0);
  assert_int_equal(dropped("one"), 1);
}

static void flood_or_trickle(void) {
  if (is_running("one")) {
    assert_int_equal(publish("large", 512), 0);
    CALL(SUBLET_CALL_SLEEP_MS, 2000);
    return;
  }
  while (publish("a-topic-of-thirty-two-characters", 1) == 0) {
  }
  CALL(SUBLET_CALL_SLEEP_MS, 500);
}

static void floods_do_not_crowd_out_a_neighbour_or_a_report(void **state) {
  (void)state;
  start(flood_or_trickle, LONG_NAMED("a") "," LONG_NAMED("b") "," LONG_NAMED("c") "," ONE,
        "\"reportIntervalMs\":10000,");
  run_for(59 * SECOND);
  assert_in_range(arrived("one"), 29, 30);
  assert_int_equal(dropped("one"), 0);
  assert_in_range(server.reports, 6, 7);

  script = rest;
  run_for(2 * MINUTE);
  assert_int_equal(arrived(NULL), accepted);
  assert_int_equal(dropped(NULL), refused);
  assert_true(refused > 300);
}

static void an_unconfirmed_batch_is_the_only_one_and_goes_again_with_its_id(void **state) {
  (void)state;
  start(publish_each_second, ONE, "");
  run_for(SECOND / 2);
  server.withholds_confirmation = true;
  run_for(10 * SECOND);
  assert_int_equal(cJSON_GetArraySize(batches), 2);

  server.withholds_confirmation = false;
  drop_connection();
  run_for(5 * SECOND);
  const cJSON *first = cJSON_GetArrayItem(batches, 1);
  assert_string_equal(text_in(first->next, "id"), text_in(first, "id"));
  assert_string_not_equal(text_in(first->next->next, "id"), text_in(first, "id"));
  const cJSON *entries = cJSON_GetObjectItem(first->next, "entries");
  assert_int_equal(cJSON_GetArraySize(entries), 1);
  assert_in_range(number_in(entries->child, "ageMs"), 9000, 12000);
}

static void offline_the_oldest_wait_and_the_rest_are_counted(void **state) {
  (void)state;
  start(publish_each_second, ONE, "");
  run_for(SECOND / 2);
  server.is_unreachable = true;
  drop_connection();
  run_for(MINUTE);
  script = rest;
  server.is_unreachable = false;
  run_for(5 * MINUTE);
  assert_int_equal(arrived("one"), 1 + 2048 / (16 + 4 + 68));
  assert_int_equal(arrived("one") + dropped("one"), 61);
}

static void a_removed_tasks_entries_do_not_pass_to_the_next_in_its_slot(void **state) {
  (void)state;
  start(flood_or_trickle, TASK("old", "standard", SCRIPTED), "");
  run_for(3 * SECOND / 4);
  order(TASK("new", "standard", NAPPER), "");
  run_for(2 * MINUTE);
  assert_true(accepted > arrived("old"));
  assert_int_equal(arrived("new") + dropped("new"), 0);
}

static void publish_once(void) {
  publish("tick", 68);
}

static void a_sleeper_sends_in_wakes_that_report_and_counts_the_rest(void **state) {
  (void)state;
  start(publish_once, ONE, "\"sleepMs\":10000,\"reportIntervalMs\":30000,");
  run_for(65 * SECOND);
  assert_int_equal(accepted, 7);
  assert_int_equal(arrived("one"), 3);
  assert_int_equal(dropped("one"), 4);
  assert_int_equal(server.attempts, 3);
}

static void deep_sleep_does_not_refill_the_quota(void **state) {
  (void)state;
  start(publish_once, WITH_QUOTA(500), "\"sleepMs\":10000,\"reportIntervalMs\":10000,");
  run_for(5 * MINUTE);
  assert_int_equal(arrived("one"), 5);
  assert_int_equal(dropped("one"), refused);
}

static void fill_the_outbox(void) {
  while (publish("a", 1) == 0) {
  }
}

static void a_sleeper_stays_up_until_it_has_sent_all_but_not_for_ever(void **state) {
  (void)state;
  start(fill_the_outbox, ONE, "\"sleepMs\":60000,");
  run_for(10 * SECOND);
  assert_int_equal(cJSON_GetArraySize(batches), 2);
  assert_int_equal(arrived("one"), accepted);
  assert_in_range(world.now_us, 61 * SECOND, 61 * SECOND + 50 * MS);

  server.withholds_confirmation = true;
  const uint64_t woke_us = world.now_us;
  run_for(10 * SECOND);
  assert_in_range(world.now_us - woke_us, 65 * SECOND, 66 * SECOND);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORLD_TEST(messages_and_lines_go_out_as_the_protocol_says),
      WORLD_TEST(a_child_without_the_right_reaches_only_the_console),
      WORLD_TEST(the_quota_holds_an_hours_worth_and_refills_evenly),
      WORLD_TEST(a_quota_of_zero_lets_nothing_out),
      WORLD_TEST(floods_do_not_crowd_out_a_neighbour_or_a_report),
      WORLD_TEST(an_unconfirmed_batch_is_the_only_one_and_goes_again_with_its_id),
      WORLD_TEST(offline_the_oldest_wait_and_the_rest_are_counted),
      WORLD_TEST(a_removed_tasks_entries_do_not_pass_to_the_next_in_its_slot),
      WORLD_TEST(a_sleeper_sends_in_wakes_that_report_and_counts_the_rest),
      WORLD_TEST(deep_sleep_does_not_refill_the_quota),
      WORLD_TEST(a_sleeper_stays_up_until_it_has_sent_all_but_not_for_ever),
  };
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  cJSON_Delete(batches);
  return failures;
}
