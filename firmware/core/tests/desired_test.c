#include "fake/server.h"
#include "sublet/calls.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGE_BYTES = SUBLET_MAX_INCOMING_BYTES + 2 };

static char large[LARGE_BYTES];

static void hear(sublet_channel channel, const char *text) {
  run_for(SECOND);
  deliver(channel, text, strlen(text));
  run_for(SECOND);
}

static void hear_example(sublet_channel channel, const cJSON *example) {
  char *text = cJSON_PrintUnformatted(example);
  hear(channel, text);
  free(text);
}

/* The tests run from the repository's root. */
static cJSON *read_examples(const char *path) {
  FILE *file = fopen(path, "r");
  assert_non_null(file);
  const size_t size = fread(large, 1, sizeof large, file);
  assert_int_equal(fclose(file), 0);
  cJSON *examples = cJSON_ParseWithLength(large, size);
  assert_true(cJSON_GetArraySize(cJSON_GetObjectItem(examples, "accepted")) > 0);
  return examples;
}

static const char *state_of(const char *task) {
  return text_in(entry_of(cJSON_GetObjectItem(server.inventory, "tasks"), task), "state");
}

static void assert_obeys(const cJSON *desired) {
  assert_int_equal(number_in(server.report, "desiredVersion"), number_in(desired, "version"));
  assert_int_equal(number_in(server.report, "nextReportMs"),
                   number_in(desired, "reportIntervalMs"));
  const cJSON *tasks = cJSON_GetObjectItem(desired, "tasks");
  const cJSON *task = NULL;
  cJSON_ArrayForEach(task, tasks) {
    const char *name = text_in(task, "task");
    assert_string_equal(state_of(name), "ready");
    assert_string_equal(text_in(reported("banned", name, "cause"), NULL),
                        text_in(task, "banCause"));
  }
}

static void the_published_examples_of_desired_state_are_read_alike(void **state) {
  cJSON *examples = read_examples("schemas/examples/desired.json");
  const cJSON *verdict = NULL;
  cJSON_ArrayForEach(verdict, examples) {
    const bool is_accepted = strcmp(verdict->string, "accepted") == 0;
    const cJSON *example = NULL;
    cJSON_ArrayForEach(example, verdict) {
      world_close(state);
      world_open(state);
      hear_example(SUBLET_CHANNEL_DESIRED, example);
      assert_int_equal(event_count("desired_refused", NULL), !is_accepted);
      if (is_accepted) assert_obeys(example);
    }
  }
  cJSON_Delete(examples);
}

static void so_are_the_examples_of_answers(void **state) {
  cJSON *examples = read_examples("schemas/examples/ack.json");
  const cJSON *verdict = NULL;
  cJSON_ArrayForEach(verdict, examples) {
    const cJSON *example = NULL;
    cJSON_ArrayForEach(example, verdict) {
      world_close(state);
      world_open(state);
      server.loses_reports = true;
      (void)snprintf(world.retained.epoch.id, SUBLET_EPOCH_SIZE, "%s", text_in(example, "epoch"));
      world.retained.epoch.seq = 100;
      hear_example(SUBLET_CHANNEL_ACK, example);
      assert_int_equal(world.retained.event_count, strcmp(verdict->string, "refused") == 0);
    }
  }
  cJSON_Delete(examples);
}

static void a_bad_message_is_refused_whole_and_an_older_one_ignored(void **state) {
  (void)state;
  order("", "");
  order(TASK("napper", "standard", NAPPER), "");
  const char *const BAD[] = {
      "{\"version\":9,\"tasks\":[",
      "{\"version\":9.5,\"tasks\":[]}",
      "{\"version\":9,\"tasks\":{}}",
      "{\"version\":9,\"tasks\":[{\"task\":\"a\\\"b\",\"tier\":\"spot\"}]}",
      "{\"version\":9,\"tasks\":[" TASK("a", "spot", SPIN) "," TASK("a", "spot", SPIN) "]}",
      "{\"version\":9,\"tasks\":[],\"deep\":[[[[[[[[[]]]]]]]]]}",
  };
  const size_t count = sizeof BAD / sizeof *BAD;
  for (size_t index = 0; index < count; index++) {
    hear(SUBLET_CHANNEL_DESIRED, BAD[index]);
  }
  memset(large, ' ', sizeof large - 1);
  hear(SUBLET_CHANNEL_DESIRED, large);
  hear(SUBLET_CHANNEL_DESIRED, "{\"version\":1,\"tasks\":[]}");

  assert_int_equal(event_count("desired_refused", NULL), count + 1);
  assert_int_equal(number_in(server.report, "desiredVersion"), 2);
  assert_in_range(true_us("napper"), world.now_us / 10, world.now_us / 10 + 10 * MS);
}

static void rest(void) {
  host_call(SUBLET_CALL_SLEEP_MS, 1000, 0);
}

static void only_a_change_of_program_or_size_makes_a_new_instance(void **state) {
  (void)state;
  script = rest;
  order(TASK("task", "standard", SCRIPTED), "");
  run_for(3 * SECOND);
  order(TASK("other", "spot", NAPPER) "," TASK("task", "priority", SCRIPTED), "");
  run_for(3 * SECOND);
  assert_int_equal(script_starts, 1);

  order(TASK_WITH("task", "priority", SCRIPTED, "\"memoryBytes\":512,"), "");
  run_for(3 * SECOND);
  assert_int_equal(script_starts, 2);
  assert_int_equal(world.boots, 1);
}

static void it_runs_the_newest_program_that_it_holds_or_says_why_not(void **state) {
  (void)state;
  order(TASK("older", "standard", NOT_IN_IMAGE "\",\"" NAPPER "\",\"" SPIN) "," TASK(
            "absent", "standard", NOT_IN_IMAGE) "," TASK_WITH("greedy", "standard", SPIN,
                                                              "\"memoryBytes\":4294967295,"),
        "");
  run_for(SECOND);
  const cJSON *tasks = cJSON_GetObjectItem(server.inventory, "tasks");
  assert_string_equal(text_in(entry_of(tasks, "older"), "program"), NAPPER);
  assert_string_equal(state_of("older"), "ready");
  assert_string_equal(state_of("absent"), "no_program");
  assert_string_equal(state_of("greedy"), "no_memory");
  assert_int_equal(event_count("task_not_started", "greedy"), 1);
}

static void tasks_past_its_slots_do_not_push_out_one_that_runs(void **state) {
  (void)state;
  order(TASK("zz-first", "standard", NAPPER), "");
  run_for(SECOND);

  size_t size = (size_t)snprintf(large, sizeof large, TASK("zz-first", "standard", NAPPER));
  for (int number = 0; number < 63; number++) {
    size += (size_t)snprintf(large + size, sizeof large - size, "," TASK("%064d", "spot", SPIN),
                             number);
  }
  order(large, "");
  run_for(SECOND);

  assert_int_equal(event_count("too_many_tasks", NULL), 1);
  assert_int_equal(cJSON_GetArraySize(cJSON_GetObjectItem(server.inventory, "tasks")),
                   SUBLET_MAX_TASKS);
  assert_string_equal(state_of("zz-first"), "ready");
}

static void a_task_that_found_the_heap_short_is_tried_again(void **state) {
  (void)state;
  world.has_no_heap = true;
  order(TASK("napper", "standard", NAPPER), "");
  run_for(SECOND);
  assert_string_equal(state_of("napper"), "no_memory");

  world.has_no_heap = false;
  run_for(6 * MINUTE);
  assert_string_equal(state_of("napper"), "ready");
  assert_true(true_us("napper") > 0);
}

static void memory_goes_to_the_same_tasks_after_a_reset(void **state) {
  (void)state;
  world.boot.task_memory_bytes = 8 * 1024;
  order(TASK("zeta", "standard", NAPPER) "," TASK("alpha", "standard", NAPPER), "");
  run_for(SECOND);
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(SECOND);
  assert_string_equal(state_of("alpha"), "no_memory");
  assert_int_equal(true_us("alpha"), 0);
  assert_true(true_us("zeta") >= 200 * MS);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORLD_TEST(the_published_examples_of_desired_state_are_read_alike),
      WORLD_TEST(so_are_the_examples_of_answers),
      WORLD_TEST(a_bad_message_is_refused_whole_and_an_older_one_ignored),
      WORLD_TEST(only_a_change_of_program_or_size_makes_a_new_instance),
      WORLD_TEST(it_runs_the_newest_program_that_it_holds_or_says_why_not),
      WORLD_TEST(tasks_past_its_slots_do_not_push_out_one_that_runs),
      WORLD_TEST(a_task_that_found_the_heap_short_is_tried_again),
      WORLD_TEST(memory_goes_to_the_same_tasks_after_a_reset),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
