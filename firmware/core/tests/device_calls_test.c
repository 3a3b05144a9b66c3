#include "fake/server.h"

enum { NAME_AT = 0, DATA_AT = 64 };

static unsigned served;
static uint32_t data_at;
static int32_t results[5];
static uint8_t first_byte;

static int32_t add_to_bytes(const sublet_device_request *request) {
  served++;
  assert_string_equal(request->task, "granted");
  count_true_us(3 * MS);
  for (size_t index = 0; index < request->size; index++) {
    request->bytes[index] += (uint8_t)request->argument;
  }
  return (int32_t)request->size;
}

static const sublet_device_call CALLS[] = {{"add", add_to_bytes}, {"other", add_to_bytes}};

static int32_t call(const char *name, uint32_t size) {
  return CALL(SUBLET_CALL_DEVICE_CALL, TEXT_AT(NAME_AT, name), data_at, size, 7);
}

static void try_each(void) {
  results[0] = call("add", 512);
  first_byte = own_memory()[DATA_AT];
  results[1] = call("add", 513);
  results[2] = call("other", 1);
  results[3] = call("absent", 1);
  results[4] = call("a b", 1);
  CALL(SUBLET_CALL_SLEEP_MS, UINT32_MAX);
}

static void run_with(uint32_t address, const char *tasks) {
  served = 0;
  data_at = address;
  script = try_each;
  world.boot.hardware = (sublet_hardware){.calls = CALLS, .call_count = 2};
  order(tasks, "");
  run_for(70 * SECOND);
}

#define GRANTED                                                                                    \
  TASK_WITH("granted", "standard", SCRIPTED, "\"grants\":[\"call:add\",\"call:absent\"],")

static void a_granted_call_runs_in_its_callers_name_and_time(void **state) {
  (void)state;
  run_with(DATA_AT, GRANTED);
  const int32_t expected[] = {512, SUBLET_TOO_LARGE, SUBLET_DENIED, SUBLET_NOT_FOUND,
                              SUBLET_INVALID};
  assert_memory_equal(results, expected, sizeof expected);
  assert_int_equal(first_byte, 7);
  assert_int_equal(served, 1);
  assert_int_equal(billed_ticks("granted", NULL), 3);
  const cJSON *calls = cJSON_GetObjectItem(server.inventory, "calls");
  assert_string_equal(text_in(cJSON_GetArrayItem(calls, 1), NULL), "other");
}

static void without_the_grant_a_task_cannot_tell_what_exists(void **state) {
  (void)state;
  run_with(DATA_AT, TASK_WITH("plain", "standard", SCRIPTED, "\"grants\":[\"sensor:add\"],"));
  assert_int_equal(results[0], SUBLET_DENIED);
  assert_int_equal(results[3], SUBLET_DENIED);
  assert_int_equal(served, 0);
}

static void the_manufacturer_never_sees_a_bad_pointer(void **state) {
  (void)state;
  run_with(TEST_MEMORY_BYTES - 511, GRANTED);
  assert_string_equal(text_in(last_event("crash"), "trap"), "bad_pointer");
  assert_int_equal(served, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORLD_TEST(a_granted_call_runs_in_its_callers_name_and_time),
      WORLD_TEST(without_the_grant_a_task_cannot_tell_what_exists),
      WORLD_TEST(the_manufacturer_never_sees_a_bad_pointer),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
