#include "fake/server.h"
#include "sublet/calls.h"
#include <string.h>

typedef struct {
  uint32_t number;
  uint32_t address;
  uint32_t size;
  /* Empty if the call is served. */
  const char *trap;
} call_case;

static const call_case *current;

static void rest(void) {
  host_call(SUBLET_CALL_SLEEP_MS, UINT32_MAX, 0);
}

static void run_script(void (*body)(void)) {
  script = body;
  order(TASK("caller", "standard", SCRIPTED), "");
  run_for(SECOND);
}

static void make_current_call(void) {
  host_call(current->number, current->address, current->size);
  rest();
}

static void every_buffer_is_checked_against_the_callers_memory(void **state) {
  enum { END = TEST_MEMORY_BYTES };
  static const call_case CASES[] = {
      {SUBLET_CALL_LOG, END - 4, 4, ""},
      {SUBLET_CALL_LOG, END, 0, ""},
      {SUBLET_CALL_LOG, END - 4, 5, "bad_pointer"},
      {SUBLET_CALL_LOG, END + 1, 0, "bad_pointer"},
      {SUBLET_CALL_LOG, 8, UINT32_MAX - 4, "bad_pointer"},
      {SUBLET_CALL_RANDOM, END - 256, 256, ""},
      {SUBLET_CALL_RANDOM, UINT32_MAX, 2, "bad_pointer"},
      {SUBLET_CALL_RANDOM, 0, 257, "call_refused"},
      {SUBLET_CALL_KEEP, END - 31, 32, "bad_pointer"},
      {SUBLET_CALL_KEEP, 0, 33, "call_refused"},
      {0, 0, 0, "call_refused"},
      {UINT32_MAX, 0, 0, "call_refused"},
  };
  for (current = CASES; current < CASES + sizeof CASES / sizeof *CASES; current++) {
    world_close(state);
    world_open(state);
    run_script(make_current_call);
    assert_string_equal(text_in(last_event("crash"), "trap"), current->trap);
  }
}

static void log_awkward_text(void) {
  memset(own_memory(), 'x', TEST_MEMORY_BYTES);
  memcpy(own_memory(), "a\n\x1b[2J\0\xff", 8);
  host_call(SUBLET_CALL_LOG, 0, TEST_MEMORY_BYTES);
  rest();
}

static void a_log_line_is_cut_and_made_printable(void **state) {
  (void)state;
  run_script(log_awkward_text);
  assert_int_equal(strlen(world.last_log), SUBLET_MAX_LOG_BYTES);
  assert_memory_equal(world.last_log, "a??[2J??xx", 10);
}

static uint64_t seen_unix_ms;
static uint64_t seen_uptime_us;
static uint8_t seen_bytes[16];

static void read_clocks_and_noise(void) {
  work(5250);
  seen_unix_ms = host_call(SUBLET_CALL_TIME_MS, 0, 0);
  seen_uptime_us = host_call(SUBLET_CALL_UPTIME_US, 0, 0);
  host_call(SUBLET_CALL_RANDOM, 0, 8);
  memcpy(seen_bytes, own_memory(), sizeof seen_bytes);
  rest();
}

static void time_and_randomness_reach_the_caller(void **state) {
  (void)state;
  run_script(read_clocks_and_noise);
  assert_int_equal(seen_unix_ms, UNIX_START_MS + 5);
  assert_int_equal(seen_uptime_us, 5250);
  const uint8_t ZEROS[8] = {0};
  assert_memory_not_equal(seen_bytes, ZEROS, 8);
  assert_memory_equal(seen_bytes + 8, ZEROS, 8);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORLD_TEST(every_buffer_is_checked_against_the_callers_memory),
      WORLD_TEST(a_log_line_is_cut_and_made_printable),
      WORLD_TEST(time_and_randomness_reach_the_caller),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
