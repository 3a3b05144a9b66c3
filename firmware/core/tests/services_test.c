#include "fake/server.h"
#include "json_writer.h"

enum { CALL_AWAIT = 88, CALL_SIGNAL = 89, CALL_OF_NO_SERVICE = 87 };

/* A service as a manufacturer might write one: a signal that needs the grant call:signal. */
static sublet_call_outcome serve_await(const sublet_request *request) {
  unsigned *signals = request->state;
  if (*signals == 0) return sublet_wait(request, request->arguments[0]);
  return sublet_answer(request, (*signals)--);
}

static sublet_call_outcome serve_signal(const sublet_request *request) {
  if (!sublet_may(request, "call", "signal")) return sublet_answer(request, SUBLET_DENIED);
  ++*(unsigned *)request->state;
  count_true_us(3 * MS);
  sublet_wake_task(request->device, sublet_task_named(request->device, "waiter"));
  return sublet_answer(request, 0);
}

static const sublet_host_call CALLS[] = {{CALL_AWAIT, 0, serve_await},
                                         {CALL_SIGNAL, 0, serve_signal}};
static const sublet_service SIGNALS = {
    .name = "signals", .state_bytes = sizeof(unsigned), .calls = CALLS, .call_count = 2};
static const sublet_service *const SERVICES[] = {&SIGNALS, NULL};

#define WAITER TASK("waiter", "standard", SCRIPTED)
#define SIGNALLER(grants) TASK_WITH("signaller", "spot", SCRIPTED, "\"grants\":[" grants "],")

static uint32_t timeout_ms;
static int32_t awaited;
static int32_t signalled;
static uint64_t awaited_at_us;
static uint64_t signalled_at_us;

static void await_or_signal(void) {
  if (is_running("waiter")) {
    awaited = CALL(CALL_AWAIT, timeout_ms);
    awaited_at_us = world.now_us;
    CALL(SUBLET_CALL_SLEEP_MS, UINT32_MAX);
    return;
  }
  work(100 * MS);
  signalled_at_us = world.now_us;
  signalled = CALL(CALL_SIGNAL, 0);
  work(SECOND);
  CALL(SUBLET_CALL_SLEEP_MS, UINT32_MAX);
}

static void start(uint32_t wait_ms, const char *tasks, const char *settings) {
  timeout_ms = wait_ms;
  awaited = signalled = INT32_MAX;
  script = await_or_signal;
  world.boot.services = SERVICES;
  reset_now(SUBLET_RESET_POWER_ON);
  order(tasks, settings);
}

static void a_woken_task_runs_at_once_and_the_caller_pays_for_the_call(void **state) {
  (void)state;
  start(SUBLET_WAIT_FOR_EVER, WAITER "," SIGNALLER("\"call:signal\""), "");
  run_for(2 * MINUTE);
  assert_int_equal(awaited, 1);
  assert_int_equal(awaited_at_us, signalled_at_us + 3 * MS);
  assert_int_equal(billed_ticks("waiter", NULL), 0);
  assert_int_equal(billed_ticks("signaller", NULL), 1103);
}

static void a_wait_ends_at_its_timeout_without_a_grant_to_end_it(void **state) {
  (void)state;
  start(500, WAITER "," SIGNALLER("\"call:signals\",\"sensor:signal\",7"), "");
  run_for(5 * SECOND);
  assert_int_equal(signalled, SUBLET_DENIED);
  assert_int_equal(awaited, SUBLET_NOTHING);
  assert_int_equal(awaited_at_us, signalled_at_us + 400 * MS);
}

static void only_a_change_of_grants_starts_a_program_afresh(void **state) {
  (void)state;
  start(SUBLET_WAIT_FOR_EVER, SIGNALLER("\"call:other\""), "");
  run_for(SECOND / 2);
  order(SIGNALLER("\"call:other\""), "");
  run_for(SECOND / 4);
  assert_int_equal(script_starts, 1);
  order(SIGNALLER(""), "");
  run_for(5 * SECOND);
  assert_int_equal(script_starts, 2);
}

static void a_waiting_task_runs_again_after_deep_sleep(void **state) {
  (void)state;
  start(SUBLET_WAIT_FOR_EVER, WAITER, "\"sleepMs\":10000,");
  run_for(35 * SECOND);
  assert_in_range(script_starts, 3, 5);
}

static void call_nothing(void) {
  awaited = CALL(CALL_OF_NO_SERVICE, 0);
  CALL(SUBLET_CALL_SLEEP_MS, UINT32_MAX);
}

static void a_service_that_was_left_out_is_unavailable(void **state) {
  (void)state;
  start(0, WAITER, "");
  script = call_nothing;
  run_for(SECOND);
  assert_int_equal(awaited, SUBLET_UNAVAILABLE);
  const cJSON *services = cJSON_GetObjectItem(server.inventory, "services");
  assert_int_equal(cJSON_GetArraySize(services), 1);
  assert_string_equal(services->child->valuestring, "signals");
}

static void describe_too_much(const sublet_device *device, const void *state, sublet_json *json) {
  (void)device, (void)state;
  sublet_json_open(json, "wordy", '[');
  for (unsigned count = 0; count < 2000; count++) {
    sublet_json_text(json, NULL, "a few more bytes");
  }
  sublet_json_close(json, ']');
}

static void describe_briefly(const sublet_device *device, const void *state, sublet_json *json) {
  (void)device, (void)state;
  sublet_json_open(json, "calls", '[');
  sublet_json_close(json, ']');
}

static void a_description_that_would_overfill_a_report_is_left_out(void **state) {
  (void)state;
  static const sublet_service WORDY = {.name = "wordy", .describe = describe_too_much};
  static const sublet_service TERSE = {.name = "brief", .describe = describe_briefly};
  static const sublet_service *const BOTH[] = {&WORDY, &TERSE, NULL};
  world.boot.services = BOTH;
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(3 * SECOND);
  assert_null(cJSON_GetObjectItem(server.inventory, "wordy"));
  assert_true(cJSON_IsArray(cJSON_GetObjectItem(server.inventory, "calls")));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORLD_TEST(a_woken_task_runs_at_once_and_the_caller_pays_for_the_call),
      WORLD_TEST(a_wait_ends_at_its_timeout_without_a_grant_to_end_it),
      WORLD_TEST(only_a_change_of_grants_starts_a_program_afresh),
      WORLD_TEST(a_waiting_task_runs_again_after_deep_sleep),
      WORLD_TEST(a_service_that_was_left_out_is_unavailable),
      WORLD_TEST(a_description_that_would_overfill_a_report_is_left_out),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
