#include "fake/families.h"

enum { NAME_AT = 0, READING_AT = 64, READING_BYTES = 16, MAX_SEEN = 64, LEAST_MS = 50 };

#define READER(name, tier) TASK_WITH(name, tier, SCRIPTED, "\"grants\":[\"sensor:count\"],")

typedef struct {
  uint64_t uptime_us;
  int32_t thousandths;
  uint32_t dropped;
} reading;

static int32_t driver_calls;
static bool is_broken;
static uint64_t driver_us;

static uint32_t period_ms;
static reading seen[MAX_SEEN];
static unsigned seen_count;
static unsigned failures;

static bool read_count(const sublet_sensor *sensor, uint64_t uptime_us, int32_t *thousandths) {
  (void)sensor;
  (void)uptime_us;
  world.now_us += driver_us;
  *thousandths = ++driver_calls;
  return !is_broken;
}

static const sublet_sensor SENSORS[] = {
    {.name = "other", .unit = "V", .least_period_ms = LEAST_MS, .read = read_count},
    {.name = "count", .unit = "calls", .least_period_ms = LEAST_MS, .read = read_count},
    {.name = "heat", .unit = "C", .least_period_ms = LEAST_MS, .read = read_count},
};

static int32_t subscribe(const char *name) {
  return CALL(SUBLET_CALL_SENSOR_SUBSCRIBE, TEXT_AT(NAME_AT, name), period_ms);
}

static int32_t take(int32_t sensor, uint32_t timeout_ms) {
  const int32_t result =
      CALL(SUBLET_CALL_SENSOR_READ, READING_AT, READING_BYTES, (uint32_t)sensor, timeout_ms);
  if (result == SUBLET_UNAVAILABLE) failures++;
  if (result == 0) memcpy(&seen[seen_count++ % MAX_SEEN], own_memory() + READING_AT, READING_BYTES);
  return result;
}

static void rest(void) {
  CALL(SUBLET_CALL_SLEEP_MS, UINT32_MAX);
}

static void read_one(void) {
  take(subscribe("count"), SUBLET_WAIT_FOR_EVER);
}

static void start(void (*program)(void), uint32_t period, const char *tasks, const char *settings) {
  driver_calls = 0;
  driver_us = 0;
  is_broken = false;
  seen_count = failures = 0;
  period_ms = period;
  script = program;
  world.boot.hardware = (sublet_hardware){.sensors = SENSORS, .sensor_count = 3};
  order(tasks, settings);
}

static void one_reading_serves_every_subscriber_and_none_pays_to_wait(void **state) {
  (void)state;
  start(read_one, 1000, READER("a", "standard") "," READER("b", "spot"), "");
  run_for(SECOND / 2);
  driver_us = 5 * MS;
  run_for(2 * MINUTE);
  assert_int_equal(driver_calls, 121);
  assert_int_equal(seen_count, 2 * 121);
  assert_int_equal(billed_ticks("a", NULL) + billed_ticks("b", NULL), 0);
}

static void a_sensor_is_read_only_while_it_has_subscribers(void **state) {
  (void)state;
  start(read_one, 100, "", "");
  run_for(SECOND);
  assert_int_equal(driver_calls, 0);
  order(READER("a", "standard"), "");
  run_for(SECOND);
  order(TASK("a", "standard", SPIN), "");
  const int32_t calls = driver_calls;
  run_for(MINUTE);
  assert_in_range(calls, 10, 11);
  assert_int_equal(driver_calls, calls);
}

static void subscribe_over_and_over(void) {
  const int32_t sensor = subscribe("count");
  assert_int_equal(take(sensor, 0), 0);
  assert_int_equal(CALL(SUBLET_CALL_SENSOR_UNSUBSCRIBE, (uint32_t)sensor), 0);
  work(MS);
}

static void no_tenant_reads_faster_than_the_driver_allows(void **state) {
  (void)state;
  start(read_one, 0, READER("a", "standard"), "");
  run_for(SECOND);
  assert_int_equal(driver_calls, 1000 / LEAST_MS);
  assert_int_equal(seen[2].uptime_us - seen[1].uptime_us, LEAST_MS * MS);

  order("", "");
  run_for(SECOND);
  start(subscribe_over_and_over, 1, READER("a", "standard"), "");
  run_for(SECOND);
  assert_int_equal(seen_count, 1000);
  assert_int_equal(driver_calls, 1000 / LEAST_MS);
}

static void fall_behind(void) {
  const int32_t sensor = subscribe("count");
  CALL(SUBLET_CALL_SLEEP_MS, 2050);
  while (take(sensor, 0) == 0) {
  }
  rest();
}

static void a_slow_subscriber_loses_its_oldest_and_delays_no_one(void **state) {
  (void)state;
  start(fall_behind, 100, READER("slow", "standard") "," TASK("control", "fast", BRIEF), "");
  run_for(70 * SECOND);
  assert_int_equal(seen_count, 16);
  assert_int_equal(seen[0].thousandths, 6);
  assert_int_equal(seen[0].dropped, 5);
  assert_int_equal(seen[15].thousandths, 21);
  assert_int_equal(seen[15].dropped, 0);
  assert_in_range(true_us("control"), 7000 * 900, 7001 * 900);
  assert_int_equal(world.retained.deadline_misses, 0);
}

static void a_slow_driver_leaves_the_tasks_half_of_the_time(void **state) {
  (void)state;
  start(fall_behind, 0, READER("slow", "priority") "," TASK("busy", "spot", SPIN), "");
  driver_us = 200 * MS;
  run_for(20 * SECOND);
  assert_in_range(true_us("busy"), 9 * SECOND, 11 * SECOND);
}

static void misuse(void) {
  assert_int_equal(subscribe("other"), SUBLET_DENIED);
  assert_int_equal(subscribe("unknown"), SUBLET_DENIED);
  assert_int_equal(subscribe("absent"), SUBLET_NOT_FOUND);
  assert_int_equal(subscribe("Count"), SUBLET_INVALID);
  for (int32_t handle = -1; handle <= 3; handle++) {
    assert_int_equal(take(handle, 0), SUBLET_NOT_FOUND);
    assert_int_equal(CALL(SUBLET_CALL_SENSOR_UNSUBSCRIBE, (uint32_t)handle), SUBLET_NOT_FOUND);
  }

  const int32_t sensor = subscribe("count");
  assert_int_equal(CALL(SUBLET_CALL_SENSOR_READ, 0, 15, (uint32_t)sensor, 0), SUBLET_TOO_LARGE);
  assert_int_equal(take(sensor, 0), 0);
  assert_int_equal(subscribe("count"), sensor);
  assert_int_equal(take(sensor, 10), SUBLET_NOTHING);
  sublet_port_log("log", NULL, "done");
  rest();
}

static void read_or_misuse(void) {
  if (is_running("a")) read_one();
  if (is_running("b")) misuse();
}

static void a_task_needs_a_grant_and_a_subscription_of_its_own(void **state) {
  (void)state;
  start(read_or_misuse, 1000,
        READER("a", "standard") "," TASK_WITH("b", "spot", SCRIPTED,
                                              "\"grants\":[\"sensor:count\",\"sensor:absent\"],"),
        "");
  run_for(SECOND / 2);
  assert_string_equal(world.last_log, "done");
}

static void read_in_children(void) {
  if (sublet_sandbox_running()->borrows_memory) {
    if (take(subscribe("heat"), SUBLET_WAIT_FOR_EVER) < 0) failures++;
    return;
  }
  const int32_t trusted = start_child("script", "sensor:heat", 256, 256);
  const int32_t other = start_child("script", "messages", 512, 256);
  assert_int_equal(run_child(trusted, 1000), SUBLET_CHILD_RETURNED);
  assert_int_equal(run_child(trusted, 1000), SUBLET_CHILD_WAITING);
  assert_int_equal(run_child(other, 1000), SUBLET_CHILD_RETURNED);
  assert_int_equal(take(3, 0), SUBLET_NOT_FOUND);
  CALL(SUBLET_CALL_SLEEP_MS, 1500);
  assert_int_equal(run_child(trusted, 1000), SUBLET_CHILD_RETURNED);
  stop_child(trusted);
  rest();
}

static void a_childs_subscription_is_its_own_and_ends_with_it(void **state) {
  (void)state;
  start(read_in_children, 1000, PARENT("family", CHILD("script", SCRIPTED), 8192), "");
  run_for(10 * SECOND);
  assert_int_equal(seen_count, 2);
  assert_int_equal(failures, 1);
  assert_int_equal(driver_calls, 2);
}

static void a_sleeper_has_a_reading_at_once_in_each_wake(void **state) {
  (void)state;
  start(read_one, 3600000, READER("a", "standard"), "\"sleepMs\":10000,");
  run_for(55 * SECOND);
  assert_int_equal(seen_count, 6);
  assert_int_equal(seen[5].thousandths, 6);
  assert_int_equal(seen[5].uptime_us, 50 * SECOND);
}

static bool is_reported_failing(void) {
  const cJSON *sensor = cJSON_GetArrayItem(cJSON_GetObjectItem(server.inventory, "sensors"), 1);
  assert_string_equal(text_in(sensor, "name"), "count");
  assert_string_equal(text_in(sensor, "unit"), "calls");
  return cJSON_IsTrue(cJSON_GetObjectItem(sensor, "failing"));
}

static void a_failing_driver_is_reported_once_and_bans_no_one(void **state) {
  (void)state;
  start(read_one, 1000, READER("a", "standard"), "\"sleepMs\":10000,");
  for (int flap = 0; flap < 3; flap++) {
    is_broken = true;
    run_for(2 * MINUTE);
    assert_true(is_reported_failing());
    is_broken = false;
    run_for(2 * MINUTE);
    assert_false(is_reported_failing());
  }
  assert_int_equal(failures, 36);
  assert_int_equal(event_count("sensor_failed", NULL), 1);
  assert_int_equal(event_count("crash", NULL), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORLD_TEST(one_reading_serves_every_subscriber_and_none_pays_to_wait),
      WORLD_TEST(a_sensor_is_read_only_while_it_has_subscribers),
      WORLD_TEST(no_tenant_reads_faster_than_the_driver_allows),
      WORLD_TEST(a_slow_subscriber_loses_its_oldest_and_delays_no_one),
      WORLD_TEST(a_slow_driver_leaves_the_tasks_half_of_the_time),
      WORLD_TEST(a_task_needs_a_grant_and_a_subscription_of_its_own),
      WORLD_TEST(a_childs_subscription_is_its_own_and_ends_with_it),
      WORLD_TEST(a_sleeper_has_a_reading_at_once_in_each_wake),
      WORLD_TEST(a_failing_driver_is_reported_once_and_bans_no_one),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
