#include "fake/image.h"
#include "fake/signed.h"
#include "fake/slots.h"
#include <openssl/sha.h>
#include <stdio.h>

#define FIRST "000102030405060708090a0b0c0d0e0f"
#define SECOND_NONCE "ffffffffffffffffffffffffffffffff"
#define ATTEST(nonce, bytes) "\"attest\":{\"nonce\":\"" nonce "\",\"imageBytes\":" #bytes "},"
#define AIR TASK("air", "standard", NAPPER)
#define SLEEPER "\"sleepMs\":60000,"

static void assert_hashed(size_t size) {
  uint8_t sha256[SHA256_DIGEST_LENGTH];
  char hex[2 * sizeof sha256 + 1];
  SHA256(running_image.bytes, size, sha256);
  for (size_t index = 0; index < sizeof sha256; index++) {
    (void)snprintf(hex + 2 * index, 3, "%02x", sha256[index]);
  }
  assert_string_equal(text_in(last_answer(), "imageSha256"), hex);
  assert_int_equal(number_in(last_answer(), "imageBytes"), size);
}

static void a_challenge_is_answered_once_with_the_image_and_its_programs(void **state) {
  (void)state;
  order(AIR "," TASK("absent", "standard", NOT_IN_IMAGE), ATTEST(FIRST, 90001));
  run_for(SECOND);
  assert_hashed(90001);
  assert_string_equal(text_in(last_answer(), "nonce"), FIRST);
  assert_string_equal(text_in(last_answer(), "digest"), IMAGE_A);
  const cJSON *programs = cJSON_GetObjectItem(last_answer(), "programs");
  assert_int_equal(cJSON_GetArraySize(programs), 1);
  assert_memory_equal(text_in(entry_of(programs, "air"), "sha256"), "0300", 4);

  order(AIR, ATTEST(FIRST, 90001));
  reset_now(SUBLET_RESET_PANIC);
  run_for(5 * MINUTE);
  assert_int_equal(answer_count(), 1);
}

static void each_challenge_reads_flash_afresh_and_no_further_than_it_goes(void **state) {
  (void)state;
  order("", ATTEST(FIRST, 0));
  run_for(SECOND);
  assert_hashed(0);
  order("", ATTEST(SECOND_NONCE, 16384));
  run_for(SECOND);
  assert_hashed(16384);
  running_image.bytes[5] ^= 1;
  order("", ATTEST(FIRST, 4294967297));
  run_for(SECOND);
  assert_hashed(RUNNING_SLOT_BYTES);
}

static void a_malformed_challenge_is_ignored(void **state) {
  (void)state;
  const char *const MALFORMED[] = {ATTEST("0f", 1), ATTEST(FIRST "\\n", 1), ATTEST(FIRST, -1),
                                   "\"attest\":7,"};
  for (size_t index = 0; index < sizeof MALFORMED / sizeof *MALFORMED; index++) {
    order(AIR, MALFORMED[index]);
    run_for(SECOND);
    assert_int_equal(number_in(server.report, "desiredVersion"), server.version);
  }
  assert_int_equal(answer_count(), 0);
}

static void an_answer_is_repeated_until_it_is_heard_or_a_newer_challenge_comes(void **state) {
  (void)state;
  server.loses_answers = true;
  order(AIR, ATTEST(FIRST, 90000));
  run_for(MINUTE);
  const unsigned repeats = answer_count();
  assert_in_range(repeats, 2, 5);

  order(AIR, ATTEST(SECOND_NONCE, 90000));
  server.loses_answers = false;
  run_for(10 * MINUTE);
  assert_int_equal(answer_count(), repeats + 1);
  assert_string_equal(text_in(last_answer(), "nonce"), SECOND_NONCE);
  assert_int_equal(running_image.openings, 2);
}

static void a_sleeper_answers_before_it_sleeps_and_only_once(void **state) {
  (void)state;
  order(AIR, SLEEPER);
  run_for(30 * SECOND);
  // Hashing then takes longer than a sleeper waits for the server.
  world.shortest_wait_us = SECOND;
  order(AIR, SLEEPER ATTEST(FIRST, 100000));
  const unsigned attempts = server.attempts;
  while (answer_count() == 0 && server.attempts <= attempts + 1) {
    run_for(MS);
  }
  assert_int_equal(server.attempts, attempts + 1);
  assert_hashed(100000);
  run_for(10 * MINUTE);
  assert_int_equal(answer_count(), 1);
  assert_int_equal(running_image.openings, 1);
}

static void a_power_cut_or_an_update_brings_another_answer(void **state) {
  (void)state;
  order(AIR, ATTEST(FIRST, 90000));
  run_for(SECOND);
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(SECOND);
  assert_int_equal(answer_count(), 2);

  char settings[1024];
  (void)snprintf(settings, sizeof settings, ATTEST(FIRST, 90000) "%s", offer(1, GOOD_RELEASE));
  order(AIR, settings);
  run_for(30 * SECOND);
  assert_int_equal(answer_count(), 3);
  assert_string_equal(text_in(last_answer(), "digest"), IMAGE_B);
}

static void tasks_run_while_the_image_is_hashed_and_pay_nothing_for_it(void **state) {
  (void)state;
  crypto.signing_us = 200 * MS;
  order(TASK("loop", "standard", SPIN), ATTEST(FIRST, 100000));
  run_for(SECOND);
  assert_in_range(ticks_in(signed_by_device.reports->child, "loop", NULL), 20, 40);
  order("", "");
  run_for(3 * SECOND);
  assert_int_equal(billed_ticks("loop", NULL), true_us("loop") / MS);
}

static void a_sleeper_that_cannot_hash_or_sign_sleeps_and_answers_when_it_can(void **state) {
  (void)state;
  running_image.is_unreadable = crypto.has_lost_key = true;
  order(AIR, SLEEPER ATTEST(FIRST, 90000));
  run_for(5 * MINUTE);
  running_image.is_unreadable = false;
  run_for(5 * MINUTE);
  assert_int_equal(answer_count(), 0);
  assert_in_range(world.retained.epoch.slept_us, world.retained.now_us - 3 * SECOND, UINT64_MAX);
  assert_true(billed_ticks("air", NULL) > 0);

  crypto.has_lost_key = false;
  run_for(2 * MINUTE);
  assert_hashed(90000);
}

static void an_answer_that_would_overfill_a_report_follows_in_the_next(void **state) {
  (void)state;
  order(long_tasks(NAPPER, 1), "");
  run_for(5 * SECOND);
  order(long_tasks(NAPPER, 2), "");
  run_for(5 * SECOND);
  server.loses_answers = true;
  order(long_tasks(CRASHER, 2), "");
  run_for(70 * SECOND);
  order(long_tasks(CRASHER, 2), ATTEST(FIRST, 90000));
  run_for(SECOND);
  assert_int_equal(answer_count(), 0);

  server.loses_answers = false;
  run_for(MINUTE);
  assert_int_equal(cJSON_GetArraySize(cJSON_GetObjectItem(last_answer(), "programs")), 16);
  assert_in_range(signed_by_device.largest_report_bytes, 13 * 1024, SUBLET_FULL_REPORT_BYTES);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SIGNED_TEST(a_challenge_is_answered_once_with_the_image_and_its_programs),
      SIGNED_TEST(each_challenge_reads_flash_afresh_and_no_further_than_it_goes),
      SIGNED_TEST(a_malformed_challenge_is_ignored),
      SIGNED_TEST(an_answer_is_repeated_until_it_is_heard_or_a_newer_challenge_comes),
      SIGNED_TEST(a_sleeper_answers_before_it_sleeps_and_only_once),
      SIGNED_TEST(a_power_cut_or_an_update_brings_another_answer),
      SIGNED_TEST(tasks_run_while_the_image_is_hashed_and_pay_nothing_for_it),
      SIGNED_TEST(a_sleeper_that_cannot_hash_or_sign_sleeps_and_answers_when_it_can),
      SIGNED_TEST(an_answer_that_would_overfill_a_report_follows_in_the_next),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
