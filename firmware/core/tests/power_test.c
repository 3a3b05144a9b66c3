#include "fake/flash.h"
#include "fake/server.h"
#include <stdio.h>
#include <string.h>

#define LOOP TASK("loop", "standard", SPIN)
#define PAIR LOOP "," TASK("broken", "standard", CRASHER)

enum { SNAPSHOT_INTERVAL_MS = 10000 };

static void go_offline(void) {
  server.is_unreachable = true;
  drop_connection();
}

static void stop_and_catch_up(void) {
  server.is_unreachable = false;
  order("", "");
  run_for(3 * MINUTE);
}

static void a_power_cut_sends_the_snapshot_unchanged_and_begins_an_epoch(void **state) {
  (void)state;
  order(LOOP, "");
  run_for(2 * SECOND);
  go_offline();
  run_for(7 * MINUTE);
  assert_non_null(strstr(flash_value("usage0"), "\"ticks\":300000"));

  server.is_unreachable = false;
  order("", "");
  reset_now(SUBLET_RESET_POWER_ON);
  const uint64_t before_us = true_us("loop");
  run_for(MINUTE);
  assert_int_equal(billed_ticks("loop", NULL), 300000 + (true_us("loop") - before_us) / MS);
  assert_int_equal(server.epochs, 2);
  assert_int_equal(server.final_reports, 1);
  assert_int_equal(flash_snapshot_count(), 0);
}

static void a_panic_or_restart_keeps_the_epoch_and_every_tick(void **state) {
  (void)state;
  order(LOOP, "");
  run_for(10 * SECOND);
  sublet_device_save(&world.device);
  reset_now(SUBLET_RESET_RESTART);
  run_for(10 * SECOND);
  order("", "");
  run_for(SECOND);
  reset_now(SUBLET_RESET_PANIC);
  run_for(SECOND);
  assert_int_equal(server.epochs, 1);
  assert_int_equal(billed_ticks("loop", NULL), true_us("loop") / MS);
  assert_string_equal(text_in(cJSON_GetObjectItem(server.report, "health"), "resetReason"),
                      "panic");
}

static void one_flipped_bit_of_retained_memory_begins_an_epoch(void **state) {
  (void)state;
  order(LOOP, "");
  run_for(10 * SECOND);
  world.retained.counters[0].usage.ran_us ^= UINT64_C(1) << 40;
  reset_now(SUBLET_RESET_WATCHDOG);
  stop_and_catch_up();
  assert_int_equal(server.epochs, 2);
  assert_true(billed_ticks("loop", NULL) <= true_us("loop") / MS);
}

static void retained_memory_from_before_another_image_ran_is_not_trusted(void **state) {
  (void)state;
  static sublet_retained left_by_first_image;
  order(LOOP, "");
  run_for(10 * SECOND);
  left_by_first_image = world.retained;

  world.boot.image.digest = IMAGE_B;
  reset_now(SUBLET_RESET_RESTART);
  run_for(10 * SECOND);
  assert_int_equal(server.epochs, 2);

  world.boot.image.digest = IMAGE_A;
  world.retained = left_by_first_image;
  reset_now(SUBLET_RESET_RESTART);
  run_for(10 * SECOND);
  assert_int_equal(server.epochs, 3);
}

static void with_every_slot_waiting_the_smallest_snapshot_gives_way(void **state) {
  (void)state;
  world.boot.snapshot_interval_ms = SNAPSHOT_INTERVAL_MS;
  order(LOOP, "");
  run_for(1);
  go_offline();
  for (int boot = 0; boot <= SUBLET_MAX_SNAPSHOTS; boot++) {
    reset_now(SUBLET_RESET_POWER_ON);
    run_for(boot == 5 ? 11 * SECOND : 21 * SECOND);
  }
  server.is_unreachable = false;
  order("", "");
  reset_now(SUBLET_RESET_POWER_ON);
  const uint64_t before_us = true_us("loop");
  run_for(5 * SECOND);

  assert_int_equal(billed_ticks("loop", NULL),
                   SUBLET_MAX_SNAPSHOTS * 20000 + (true_us("loop") - before_us) / MS);
  assert_int_equal(event_count("usage_lost", NULL), 1);
}

static void broken_flash_stops_no_task_and_confirms_no_version(void **state) {
  (void)state;
  flash.is_broken = true;
  order(LOOP, "");
  run_for(61 * SECOND);
  assert_int_equal(billed_ticks("loop", NULL), 60000);
  assert_int_equal(number_in(server.report, "desiredVersion"), 0);
  assert_true(event_count("storage_failed", NULL) > 0);

  flash.is_broken = false;
  drop_connection();
  run_for(10 * SECOND);
  assert_int_equal(number_in(server.report, "desiredVersion"), 1);
}

/* Writes every key: through crashes, an outage, new settings, sleep, a full ledger and a restart.
 */
static void live_an_eventful_life(void) {
  world.boot.snapshot_interval_ms = SNAPSHOT_INTERVAL_MS;
  reset_now(SUBLET_RESET_POWER_ON);
  order(PAIR, "");
  run_for(25 * SECOND);
  go_offline();
  run_for(45 * SECOND);
  server.is_unreachable = false;
  order(PAIR, "\"connection\":{\"revision\":2,\"brokerUrl\":\"second\"},");
  run_for(70 * SECOND);
  order(PAIR, "\"sleepMs\":5000,\"reportIntervalMs\":10000,");
  run_for(30 * SECOND);

  char tasks[512];
  for (int number = 0; number < SUBLET_MAX_ACCOUNTS; number++) {
    (void)snprintf(tasks, sizeof tasks, PAIR "," TASK("t%d", "spot", SPIN), number);
    order(tasks, "");
    run_for(number == 0 ? 20 * SECOND : 1);
  }
  order(PAIR, "\"restartIn\":24,");
  run_for(10 * SECOND);

  world.shortest_wait_us = 5 * SECOND;
  stop_and_catch_up();
}

static void assert_survived(void) {
  const uint64_t ran_ticks = true_us("loop") / MS;
  const uint64_t losable_ticks = SNAPSHOT_INTERVAL_MS + SUBLET_MAX_SLICE_MS;
  assert_in_range(billed_ticks("loop", NULL), ran_ticks - losable_ticks, ran_ticks);
  assert_true(billed_ticks("broken", NULL) <= true_us("broken") / MS);

  assert_int_equal(event_count("crash", "loop"), 0);
  const char *bans = flash_value("bans");
  assert_null(strstr(bans != NULL ? bans : "", "loop"));
  assert_int_equal(number_in(server.report, "desiredVersion"), server.version);
  assert_int_equal(world.retained.ended_snapshots, 0);
}

static void die_at_every_write(void **state, sublet_reset reason) {
  live_an_eventful_life();
  assert_int_equal(billed_ticks("loop", NULL), true_us("loop") / MS);
  assert_int_equal(world.restarts, 1);
  assert_true(server.final_reports > 0);
  const unsigned writes = flash.writes;

  for (unsigned step = 4; step <= 2 * writes + 1; step++) {
    world_close(state);
    world_open(state);
    flash.fatal_write = step / 2;
    flash.fatal_write_lands = step % 2 == 1;
    flash.fatal_reset = reason;
    live_an_eventful_life();
    assert_true(flash.writes >= flash.fatal_write);
    run_for(SECOND);
    assert_survived();
  }
}

static void a_power_cut_at_any_write_bills_no_extra_tick_and_bans_nobody(void **state) {
  die_at_every_write(state, SUBLET_RESET_POWER_ON);
}

static void nor_does_a_panic_at_any_write(void **state) {
  die_at_every_write(state, SUBLET_RESET_PANIC);
}

/* As this release writes them. Later ones must open them too. */
static void flash_of_the_first_release_opens_whole(void **state) {
  (void)state;
  const char *const STORED[][2] = {
      {"desired", "{\"version\":7,\"tasks\":[" PAIR "]}"},
      {"bans",
       "{\"bans\":[{\"task\":\"broken\",\"strikes\":5,\"remainingMs\":900000,\"until\":0}]}"},
      {"link", "{\"revision\":4,\"brokerUrl\":\"second\",\"failedRevision\":6}"},
      {"usage12",
       "{\"epoch\":\"0123456789abcdef\",\"seq\":9,\"elapsedMs\":5000,\"tasks\":[{\"task\":"
       "\"gone\",\"tier\":\"spot\",\"ticks\":4321}],\"final\":true,\"ack\":true}"},
  };
  for (size_t index = 0; index < sizeof STORED / sizeof *STORED; index++) {
    sublet_port_store(STORED[index][0], STORED[index][1], strlen(STORED[index][1]));
  }
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(5 * SECOND);

  assert_int_equal(number_in(server.report, "desiredVersion"), 7);
  assert_int_equal(true_us("broken"), 0);
  assert_string_equal(server.broker_url, "second");
  assert_int_equal(number_in(cJSON_GetObjectItem(server.inventory, "connection"), "revision"), 4);
  assert_int_equal(billed_ticks("gone", "spot"), 4321);
}

static void noise_in_every_key_still_boots(void **state) {
  (void)state;
  const char *const KEYS[] = {"desired", "bans", "link", "epoch", "usage0"};
  for (size_t index = 0; index < sizeof KEYS / sizeof *KEYS; index++) {
    char noise[100];
    sublet_port_random(noise, sizeof noise);
    sublet_port_store(KEYS[index], noise, sizeof noise);
  }
  reset_now(SUBLET_RESET_PANIC);
  order(LOOP, "");
  run_for(61 * SECOND);
  assert_int_equal(billed_ticks("loop", NULL), 60000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORLD_TEST(a_power_cut_sends_the_snapshot_unchanged_and_begins_an_epoch),
      WORLD_TEST(a_panic_or_restart_keeps_the_epoch_and_every_tick),
      WORLD_TEST(one_flipped_bit_of_retained_memory_begins_an_epoch),
      WORLD_TEST(retained_memory_from_before_another_image_ran_is_not_trusted),
      WORLD_TEST(with_every_slot_waiting_the_smallest_snapshot_gives_way),
      WORLD_TEST(broken_flash_stops_no_task_and_confirms_no_version),
      WORLD_TEST(a_power_cut_at_any_write_bills_no_extra_tick_and_bans_nobody),
      WORLD_TEST(nor_does_a_panic_at_any_write),
      WORLD_TEST(flash_of_the_first_release_opens_whole),
      WORLD_TEST(noise_in_every_key_still_boots),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
