#include "fake/families.h"

enum { CALL_SLOW = 87, CALL_AWAIT = 88, CALL_FLOOD = 89 };

static unsigned ended_sandboxes;
static bool is_signalled;

static sublet_call_outcome serve_await(const sublet_request *request) {
  return is_signalled ? sublet_answer(request, 7) : sublet_wait(request, request->arguments[0]);
}

static sublet_call_outcome serve_flood(const sublet_request *request) {
  return sublet_trap_caller(request, SUBLET_TRAP_CALL_FLOOD);
}

static sublet_call_outcome serve_slow(const sublet_request *request) {
  const uint64_t began_us = request->device->clock_base_us + sublet_port_clock_us();
  count_true_us(3 * MS);
  sublet_bill_slow_work(request, began_us);
  return sublet_answer(request, 0);
}

static void count_end(sublet_device *device, void *state, sublet_task *task,
                      const sublet_sandbox *sandbox) {
  (void)device, (void)state, (void)task, (void)sandbox;
  ended_sandboxes++;
}

static const sublet_host_call CALLS[] = {
    {CALL_AWAIT, 0, serve_await}, {CALL_FLOOD, 0, serve_flood}, {CALL_SLOW, 0, serve_slow}};
static const sublet_service OTHER = {
    .name = "other", .calls = CALLS, .call_count = 3, .end_sandbox = count_end};
static const sublet_service *const SERVICES[] = {&sublet_partitions_service, &OTHER, NULL};

#define CHILDREN CHILD("script", SCRIPTED) "," CHILD("spin", SPIN) "," CHILD("crash", CRASHER)
#define FAMILY PARENT("family", CHILDREN, 16384)

static void (*as_parent)(void);
static void (*as_child)(void);
static bool has_finished;

static void play_part(void) {
  if (sublet_sandbox_running()->borrows_memory) {
    as_child();
    return;
  }
  as_parent();
  has_finished = true;
  CALL(SUBLET_CALL_SLEEP_MS, UINT32_MAX);
}

static void begin(void (*parent)(void), void (*child)(void), const char *tasks) {
  as_parent = parent;
  as_child = child;
  has_finished = is_signalled = false;
  script = play_part;
  world.boot.services = SERVICES;
  reset_now(SUBLET_RESET_POWER_ON);
  ended_sandboxes = 0;
  order(tasks, "");
}

static void play(void (*parent)(void), void (*child)(void), const char *tasks) {
  begin(parent, child, tasks);
  run_for(3 * MINUTE);
  assert_true(has_finished);
}

static const cJSON *reported_children(void) {
  const cJSON *partitions = cJSON_GetObjectItem(server.inventory, "partitions");
  const cJSON *task = entry_of(cJSON_GetObjectItem(partitions, "tasks"), "family");
  return cJSON_GetObjectItem(task, "children");
}

static void lend_to_a_spinner(void) {
  const int32_t child = start_child("spin", "call:pin files", FIRST_BLOCK, 512);
  assert_int_equal(run_child(child, 35 * MS), SUBLET_CHILD_OUT_OF_TIME);
}

static void a_loan_spans_turns_and_is_billed_to_the_task(void **state) {
  (void)state;
  play(lend_to_a_spinner, NULL, FAMILY "," TASK("rival", "short", NAPPER));
  assert_int_equal(billed_ticks("family", NULL), 35);

  const cJSON *child = reported_children()->child;
  assert_string_equal(text_in(child, "name"), "spin");
  assert_int_equal(number_in(child, "cpuUs"), 35 * MS);
  assert_int_equal(number_in(child, "memoryBytes"), 512);
  assert_int_equal(number_in(child, "rightBits"), 1U << 3U | 1U << 6U);
}

static void lend_briefly(void) {
  run_child(start_child("spin", "", FIRST_BLOCK, 512), 5 * MS);
}

static void nobody_pays_for_the_networks_work_in_a_loan(void **state) {
  (void)state;
  world.stolen_per_resume_us = MS;
  play(lend_briefly, NULL, FAMILY);
  assert_int_equal(billed_ticks("family", NULL), 4);
  assert_int_equal(number_in(reported_children()->child, "cpuUs"), 4 * MS);
}

static void outlive_faults(void) {
  const int32_t child = start_child("crash", "", FIRST_BLOCK, 512);
  assert_int_equal(run_child(child, SECOND), SUBLET_CHILD_FAULTED + SUBLET_TRAP_DIVISION_BY_ZERO);
  assert_int_equal(run_child(child, SECOND), SUBLET_NOT_FOUND);
  assert_int_equal(run_child(start_child("script", "", FIRST_BLOCK, 512), SECOND),
                   SUBLET_CHILD_FAULTED + SUBLET_TRAP_BAD_POINTER);
}

static void reach_past_own_block(void) {
  CALL(SUBLET_CALL_RANDOM, 512, 1);
}

static void a_fault_goes_to_the_parent_and_bans_nobody(void **state) {
  (void)state;
  play(outlive_faults, reach_past_own_block, FAMILY);
  assert_int_equal(ended_sandboxes, 2);
  assert_int_equal(event_count("crash", NULL), 0);
}

static void run_one(void) {
  run_child(start_child("script", "children", FIRST_BLOCK, 1024), SECOND);
}

static void flood(void) {
  CALL(CALL_FLOOD, 0);
}

static void a_flood_from_a_child_stops_the_whole_task(void **state) {
  (void)state;
  begin(run_one, flood, FAMILY);
  run_for(SECOND / 2);
  assert_false(has_finished);
  assert_int_equal(ended_sandboxes, 2);
  assert_true(world.device.scheduler.tasks[0].banned_until_us > 0);
}

static void keep_polling(void) {
  const int32_t child = start_child("script", "", FIRST_BLOCK, 512);
  const uint64_t began_us = world.now_us;
  assert_int_equal(run_child(child, MS), SUBLET_CHILD_SLEEPING);
  assert_int_equal(run_child(child, MS), SUBLET_CHILD_SLEEPING);
  assert_int_equal(world.now_us, began_us);
  for (int poll = 0; poll < 2; poll++) {
    CALL(SUBLET_CALL_SLEEP_MS, 60);
    assert_int_equal(run_child(child, MS), SUBLET_CHILD_WAITING);
  }
  CALL(SUBLET_CALL_SLEEP_MS, 60);
  assert_int_equal(run_child(child, MS), SUBLET_CHILD_YIELDED);
  assert_int_equal(run_child(child, MS), SUBLET_CHILD_WAITING);
  is_signalled = true;
  assert_int_equal(run_child(child, MS), SUBLET_CHILD_RETURNED);
}

static void sleep_and_wait(void) {
  CALL(SUBLET_CALL_SLEEP_MS, 50);
  assert_int_equal(CALL(CALL_AWAIT, 100), SUBLET_NOTHING);
  CALL(SUBLET_CALL_YIELD, 0);
  assert_int_equal(CALL(CALL_AWAIT, SUBLET_WAIT_FOR_EVER), 7);
}

static void a_child_that_sleeps_or_waits_does_not_hold_up_its_parent(void **state) {
  (void)state;
  play(keep_polling, sleep_and_wait, FAMILY);
}

static void go_deeper(void) {
  const uint32_t size = (uint32_t)CALL(SUBLET_CALL_MEMORY_BYTES, 0);
  const int32_t child = start_child("script", "children", FIRST_BLOCK, size / 2);
  assert_int_equal(child == SUBLET_FULL, size == 256);
  if (child > 0) run_child(child, SECOND);
  work(UINT64_MAX);
}

static void stop_three_generations(void) {
  const int32_t child = start_child("script", "children", FIRST_BLOCK, 1024);
  assert_int_equal(run_child(child, 4 * MS), SUBLET_CHILD_OUT_OF_TIME);
  assert_int_equal(true_us("family"), 4 * MS);
  assert_int_equal(stop_child(child + 1), SUBLET_NOT_FOUND);
  assert_int_equal(stop_child(child), 0);
  assert_int_equal(ended_sandboxes, 3);
}

static void descendants_live_on_the_first_loan_and_stop_with_their_parent(void **state) {
  (void)state;
  play(stop_three_generations, go_deeper, FAMILY);
}

static void call_slowly_through_a_grandchild(void) {
  const int32_t child =
      start_child("script", "", FIRST_BLOCK, (uint32_t)CALL(SUBLET_CALL_MEMORY_BYTES, 0) / 2);
  for (int round = 0; round < 10; round++) {
    if (child > 0) {
      run_child(child, 1);
    } else {
      CALL(CALL_SLOW, 0);
    }
  }
}

static void lend_for_slow_calls(void) {
  run_child(start_child("script", "children", FIRST_BLOCK, 1024), 5 * MS);
}

static void a_slow_call_counts_in_full_against_every_loan(void **state) {
  (void)state;
  play(lend_for_slow_calls, call_slowly_through_a_grandchild, FAMILY);
  assert_int_equal(billed_ticks("family", NULL), 6);
  assert_int_equal(number_in(reported_children()->child, "cpuUs"), 6 * MS);
}

static void ask_for_others_programs(void) {
  if (!is_running("family")) return;
  assert_int_equal(start_child("theirs", "", FIRST_BLOCK, 64), SUBLET_NOT_FOUND);
  assert_int_equal(start_child(SPIN, "", FIRST_BLOCK, 64), SUBLET_NOT_FOUND);
  assert_int_equal(sublet_sandbox_running()->stack_bytes, 49152 - 16384);
}

static void a_task_has_only_its_own_programs_and_its_own_stack(void **state) {
  (void)state;
  play(ask_for_others_programs, NULL, FAMILY "," PARENT("other", CHILD("theirs", SPIN), 4096));
}

static void revoking_a_child_program_starts_the_task_afresh(void **state) {
  (void)state;
  play(run_one, go_deeper, FAMILY);
  order(FAMILY, "");
  run_for(SECOND);
  assert_int_equal(cJSON_GetArraySize(reported_children()), 3);

  order(PARENT("family", CHILD("spin", SPIN), 16384), "");
  run_for(SECOND);
  assert_int_equal(ended_sandboxes, 4);
  assert_int_equal(cJSON_GetArraySize(reported_children()), 0);
}

static void churn(void) {
  for (int round = 0; round < 150; round++) {
    stop_child(start_child("spin", "", FIRST_BLOCK, 64));
    CALL(SUBLET_CALL_SLEEP_MS, 1000);
  }
  start_child("crash", "", FIRST_BLOCK, 64);
}

static void children_started_in_a_loop_cause_no_report(void **state) {
  (void)state;
  begin(churn, NULL, FAMILY);
  run_for(20 * SECOND);
  const unsigned before = server.reports;
  run_for(4 * MINUTE);
  assert_int_equal(server.reports - before, 4);
  assert_string_equal(text_in(reported_children()->child, "name"), "crash");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORLD_TEST(a_loan_spans_turns_and_is_billed_to_the_task),
      WORLD_TEST(nobody_pays_for_the_networks_work_in_a_loan),
      WORLD_TEST(a_fault_goes_to_the_parent_and_bans_nobody),
      WORLD_TEST(a_flood_from_a_child_stops_the_whole_task),
      WORLD_TEST(a_child_that_sleeps_or_waits_does_not_hold_up_its_parent),
      WORLD_TEST(descendants_live_on_the_first_loan_and_stop_with_their_parent),
      WORLD_TEST(a_slow_call_counts_in_full_against_every_loan),
      WORLD_TEST(a_task_has_only_its_own_programs_and_its_own_stack),
      WORLD_TEST(revoking_a_child_program_starts_the_task_afresh),
      WORLD_TEST(children_started_in_a_loop_cause_no_report),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
