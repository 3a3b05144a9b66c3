#include "fake/flash.h"
#include "fake/server.h"
#include "fake/slots.h"
#include <stdio.h>
#include <string.h>

#define TASKS TASK("loop", "standard", SPIN) "," TASK("broken", "standard", CRASHER)

static const cJSON *progress(void) {
  return cJSON_GetObjectItem(server.inventory, "update");
}

static void assert_failed(const char *reason) {
  assert_true(runs_confirmed(IMAGE_A));
  assert_string_equal(text_in(progress(), "stage"), "failed");
  assert_string_equal(text_in(progress(), "reason"), reason);
}

static void run_until_served(unsigned bytes) {
  while (slots.served_bytes < bytes) {
    run_for(1);
  }
}

static void stop_tasks(const char *settings) {
  order("", settings);
  run_for(10 * SECOND);
}

static void an_update_keeps_every_tick_and_ban(void **state) {
  (void)state;
  slots.serves_twice = true;
  order(TASKS, offer(1, GOOD_RELEASE));
  run_for(55 * SECOND);
  assert_true(runs_confirmed(IMAGE_B));
  assert_null(progress());
  assert_string_equal(text_in(reported("banned", "broken", "cause"), NULL), "crash");
  assert_int_equal(true_us("broken"), MS);

  stop_tasks(offer(1, GOOD_RELEASE));
  assert_int_equal(billed_ticks("loop", NULL), true_us("loop") / MS);
  assert_int_equal(server.epochs, 2);
  assert_int_equal(slots.served_bytes, RELEASE_BYTES);
}

static void a_bad_offer_is_refused_before_a_byte_is_fetched(void **state) {
  const struct {
    fake_release release;
    const char *reason;
  } CASES[] = {
      {{"linux", "sublet", 3, RELEASE_BYTES, true}, "bad_signature"},
      {{"esp32c3", "sublet", 3, RELEASE_BYTES, false}, "wrong_chip"},
      {{"linux", "other", 3, RELEASE_BYTES, false}, "wrong_project"},
      {{"linux", "sublet", 2, RELEASE_BYTES, false}, "security_version"},
      {{"linux", "sublet", 3, SLOT_BYTES + 1, false}, "too_large"},
      {{"linux", "sublet", 3, 0, false}, "malformed"},
  };
  for (size_t index = 0; index < sizeof CASES / sizeof *CASES; index++) {
    world_close(state);
    world_open(state);
    order("", offer(1, CASES[index].release));
    run_for(5 * SECOND);
    assert_failed(CASES[index].reason);
    assert_int_equal(slots.served_bytes, 0);
  }
}

static void an_offer_changed_after_signing_is_refused(void **state) {
  (void)state;
  char forged[1024];
  fake_release outdated = GOOD_RELEASE;
  outdated.security_version = 1;
  (void)snprintf(forged, sizeof forged, "%s", offer(1, outdated));
  strstr(forged, "\"securityVersion\":1")[strlen("\"securityVersion\":")] = '9';
  order("", forged);
  run_for(5 * SECOND);
  assert_failed("bad_signature");
}

static void altered_bytes_are_never_booted_and_a_new_attempt_starts_over(void **state) {
  (void)state;
  slots.serves_altered_bytes = true;
  order("", offer(1, GOOD_RELEASE));
  run_for(MINUTE);
  assert_failed("bad_hash");
  assert_int_equal(slots.trials, 0);

  slots.serves_altered_bytes = false;
  order("", offer(2, GOOD_RELEASE));
  run_for(MINUTE);
  assert_true(runs_confirmed(IMAGE_B));
}

static void an_image_that_the_bootloader_refuses_fails_without_a_restart(void **state) {
  (void)state;
  slots.is_unbootable = true;
  order("", offer(1, GOOD_RELEASE));
  run_for(MINUTE);
  assert_failed("not_bootable");
  assert_int_equal(world.boots, 1);
}

static void an_image_that_crashes_is_tried_once_and_costs_no_tick(void **state) {
  (void)state;
  slots.panics_at_boot = true;
  order(TASKS, offer(1, GOOD_RELEASE));
  run_for(55 * SECOND);
  assert_failed("fell_back");
  assert_int_equal(true_us("broken"), MS);

  stop_tasks(offer(1, GOOD_RELEASE));
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(MINUTE);
  assert_int_equal(slots.trials, 1);
  assert_int_equal(billed_ticks("loop", NULL), true_us("loop") / MS);
  assert_int_equal(event_count("crash", "loop"), 0);
}

static void an_image_that_cannot_connect_falls_back_with_its_usage(void **state) {
  (void)state;
  slots.cannot_connect = true;
  order(TASKS, offer(1, GOOD_RELEASE));
  run_for(12 * MINUTE);
  assert_failed("no_server");

  stop_tasks(offer(1, GOOD_RELEASE));
  assert_int_equal(billed_ticks("loop", NULL), true_us("loop") / MS);
  assert_int_equal(server.epochs, 3);
}

static void a_sleeper_stays_awake_until_its_image_is_confirmed(void **state) {
  (void)state;
  slots.cannot_connect = true;
  char settings[1100];
  (void)snprintf(settings, sizeof settings, "\"sleepMs\":1000,%s", offer(1, GOOD_RELEASE));
  order(TASK("sensor", "standard", BRIEF), settings);
  while (slots.trials == 0) {
    run_for(1);
  }
  run_for(5 * MINUTE);
  assert_int_equal(world.boots, 2);
  server.is_unreachable = false;
  run_for(3 * MINUTE);
  assert_true(runs_confirmed(IMAGE_B));
  assert_true(world.boots > 10);
}

static void a_download_resumes_after_an_outage_a_withdrawal_and_a_power_cut(void **state) {
  (void)state;
  order("", offer(1, GOOD_RELEASE));
  run_until_served(3 * SUBLET_CHUNK_BYTES);
  slots.is_silent = true;
  run_for(5 * MINUTE);
  slots.is_silent = false;
  run_until_served(6 * SUBLET_CHUNK_BYTES);
  order("", "");
  run_for(MINUTE);
  assert_int_equal(slots.served_bytes, 6 * SUBLET_CHUNK_BYTES);

  order("", offer(2, GOOD_RELEASE));
  run_until_served(10 * SUBLET_CHUNK_BYTES);
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(MINUTE);
  assert_true(runs_confirmed(IMAGE_B));
  assert_int_equal(slots.served_bytes, RELEASE_BYTES + 2 * SUBLET_CHUNK_BYTES);
}

static void a_download_that_is_always_cut_short_gives_up(void **state) {
  (void)state;
  order("", offer(1, GOOD_RELEASE));
  for (int cut = 0; cut < 9; cut++) {
    run_until_served(slots.served_bytes + 1);
    reset_now(SUBLET_RESET_BROWN_OUT);
  }
  run_for(MINUTE);
  assert_failed("interrupted");
}

static void live_through_an_update(void) {
  order(TASKS, offer(1, GOOD_RELEASE));
  while (!runs_confirmed(IMAGE_B) && strcmp(text_in(progress(), "stage"), "failed") != 0) {
    assert_true(world.now_us < 5 * MINUTE);
    run_for(1);
  }
  stop_tasks(offer(1, GOOD_RELEASE));
}

static void cut_power_at_every_write(void **state, bool panics_at_boot) {
  slots.panics_at_boot = panics_at_boot;
  live_through_an_update();
  const unsigned writes = flash.writes;

  for (unsigned step = 4; step <= 2 * writes + 1; step++) {
    world_close(state);
    world_open(state);
    slots.panics_at_boot = panics_at_boot;
    flash.fatal_write = step / 2;
    flash.fatal_write_lands = step % 2 == 1;
    flash.fatal_reset = SUBLET_RESET_POWER_ON;
    live_through_an_update();

    assert_true(runs_confirmed(panics_at_boot ? IMAGE_A : IMAGE_B));
    assert_in_range(slots.trials, 1, 2);
    assert_in_range(billed_ticks("loop", NULL), 1, true_us("loop") / MS);
    assert_int_equal(event_count("crash", "loop"), 0);
  }
}

static void a_power_cut_at_any_write_still_ends_in_the_new_image(void **state) {
  cut_power_at_every_write(state, false);
}

static void or_in_the_old_one_if_the_new_one_crashes(void **state) {
  cut_power_at_every_write(state, true);
}

static void a_sleeper_on_a_weak_link_gets_further_at_each_wake(void **state) {
  (void)state;
  char settings[1100];
  (void)snprintf(settings, sizeof settings, "\"sleepMs\":60000,%s", offer(1, GOOD_RELEASE));
  order("", settings);
  for (int wake = 0; wake < 3; wake++) {
    run_until_served(slots.served_bytes + 5 * SUBLET_CHUNK_BYTES);
    drop_connection();
  }
  run_for(5 * MINUTE);
  assert_true(runs_confirmed(IMAGE_B));
  assert_in_range(slots.served_bytes, RELEASE_BYTES, RELEASE_BYTES + 3 * SUBLET_CHUNK_BYTES);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORLD_TEST(an_update_keeps_every_tick_and_ban),
      WORLD_TEST(a_bad_offer_is_refused_before_a_byte_is_fetched),
      WORLD_TEST(an_offer_changed_after_signing_is_refused),
      WORLD_TEST(altered_bytes_are_never_booted_and_a_new_attempt_starts_over),
      WORLD_TEST(an_image_that_the_bootloader_refuses_fails_without_a_restart),
      WORLD_TEST(an_image_that_crashes_is_tried_once_and_costs_no_tick),
      WORLD_TEST(an_image_that_cannot_connect_falls_back_with_its_usage),
      WORLD_TEST(a_sleeper_stays_awake_until_its_image_is_confirmed),
      WORLD_TEST(a_download_resumes_after_an_outage_a_withdrawal_and_a_power_cut),
      WORLD_TEST(a_download_that_is_always_cut_short_gives_up),
      WORLD_TEST(a_power_cut_at_any_write_still_ends_in_the_new_image),
      WORLD_TEST(or_in_the_old_one_if_the_new_one_crashes),
      WORLD_TEST(a_sleeper_on_a_weak_link_gets_further_at_each_wake),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
