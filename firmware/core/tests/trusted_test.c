#include "../services/trusted.h"
#include "basics.h"
#include "fake/vaults.h"
#include "services.h"

/* RFC 4231's fourth case has the wire example's key "stamp", and 50 bytes of 0xCD. */
#define STAMPED "82558a389a443c0ea4cc819899f2083a85f0faa3e578f8077a2e3ff46729665b"

static uint8_t message[SUBLET_MAX_TRUSTED_MESSAGE_BYTES + 1];

static void place_notary(const char *grants) {
  memset(message, 0xCD, sizeof message);
  add_task("notary", secrets_example("sealed"), grants);
  send_orders("");
}

static int32_t mac_as(const char *task, const char *key) {
  return call_as(task, SUBLET_CALL_MAC, key, message, 50);
}

static int32_t sign_as(const char *task, const char *key) {
  return call_as(task, SUBLET_CALL_SIGN, key, message, 50);
}

static void expect_mac(int32_t result, const char *hex) {
  uint8_t expected[SUBLET_SHA256_BYTES];
  assert_true(sublet_read_hex(hex, expected, sizeof expected));
  assert_int_equal(result, sizeof expected);
  assert_memory_equal(errand.output, expected, sizeof expected);
}

static const sublet_session *first_session(void) {
  const sublet_trusted *trusted = sublet_service_state(&world.device, "trusted");
  return trusted->clients[sublet_slot_of(&world.device, sublet_task_named(&world.device, "notary"))]
      .sessions;
}

static unsigned session_count(void) {
  unsigned count = 0;
  for (const sublet_session *session = first_session(); session != NULL; session = session->next) {
    count++;
  }
  return count;
}

static void change_stamp(uint8_t byte) {
  uint8_t key[20];
  memset(key, byte, sizeof key);
  add_task("notary", seal_one("notary", SUBLET_SECRET_MAC, "stamp", key, sizeof key), BOTH_GRANTS);
  send_orders("");
}

static void macs_match_rfc_4231_as_the_key_changes(void **state) {
  (void)state;
  place_notary(BOTH_GRANTS);
  expect_mac(mac_as("notary", "stamp"), STAMPED);
  assert_int_equal(call_as("notary", SUBLET_CALL_MAC, "stamp", message, 7), 32);
  expect_mac(mac_as("notary", "stamp"), STAMPED);

  change_stamp(0x0B);
  assert_int_equal(session_count(), 0);
  expect_mac(call_as("notary", SUBLET_CALL_MAC, "stamp", "Hi There", 8),
             "b0344c61d8db38535ca8afceaf0bf12b881dc200c9833da726e9376c2e32cff7");
  change_stamp(0xAA);
  memset(message, 0xDD, 50);
  expect_mac(mac_as("notary", "stamp"),
             "773ea91e36800e46854db8ebd09181a72959098b3ef8c122d9635514ced565fe");
  assert_int_equal(script_starts, 1);

  add_task("notary", NULL, BOTH_GRANTS);
  send_orders("");
  assert_int_equal(mac_as("notary", "stamp"), SUBLET_NOT_FOUND);
}

static void signatures_verify_for_their_message_alone(void **state) {
  (void)state;
  place_notary(BOTH_GRANTS);
  const size_t sizes[] = {0, 50, SUBLET_MAX_TRUSTED_MESSAGE_BYTES};
  for (size_t index = 0; index < 3; index++) {
    assert_int_equal(call_as("notary", SUBLET_CALL_SIGN, "seal", message, sizes[index]), 64);
    assert_true(is_signed_by(secrets_example("signerPoint"), message, sizes[index], errand.output));
  }
  assert_false(is_signed_by(secrets_example("signerPoint"), message, 50, errand.output));
}

static void a_scalar_outside_the_curve_signs_nothing(void **state) {
  (void)state;
  const uint8_t fillers[] = {0x00, 0xFF};
  for (size_t index = 0; index < 2; index++) {
    memset(message, fillers[index], 32);
    add_task("notary", seal_one("notary", SUBLET_SECRET_SIGN, "seal", message, 32), BOTH_GRANTS);
    send_orders("");
    assert_int_equal(sign_as("notary", "seal"), SUBLET_UNAVAILABLE);
  }
}

static void a_call_needs_its_grant_its_own_key_of_that_use_and_sizes_in_limits(void **state) {
  (void)state;
  add_task("other", NULL, BOTH_GRANTS);
  place_notary("\"service:mac\"");
  expect_mac(mac_as("notary", "stamp"), STAMPED);
  assert_int_equal(mac_as("other", "stamp"), SUBLET_NOT_FOUND);
  assert_int_equal(sign_as("other", "seal"), SUBLET_NOT_FOUND);
  assert_int_equal(sign_as("notary", "seal"), SUBLET_DENIED);
  assert_int_equal(mac_as("notary", "seal"), SUBLET_DENIED);
  assert_int_equal(mac_as("notary", "site"), SUBLET_DENIED);
  assert_int_equal(mac_as("notary", ""), SUBLET_INVALID);
  assert_int_equal(call_as("notary", SUBLET_CALL_MAC, "stamp", message, sizeof message),
                   SUBLET_TOO_LARGE);
  errand.capacity = 31;
  assert_int_equal(mac_as("notary", "stamp"), SUBLET_TOO_LARGE);

  errand.capacity = 32;
  errand.child_rights = "secrets";
  assert_int_equal(mac_as("notary", "stamp"), SUBLET_DENIED);
  errand.child_rights = "service:mac";
  expect_mac(mac_as("notary", "stamp"), STAMPED);
}

static void a_session_is_kept_until_its_sandbox_ends(void **state) {
  (void)state;
  place_notary(BOTH_GRANTS);
  mac_as("notary", "stamp");
  const sublet_session *session = first_session();
  sign_as("notary", "seal");
  place_notary(BOTH_GRANTS);
  errand.child_rights = "service:mac";
  assert_int_equal(mac_as("notary", "stamp"), 32);
  errand.child_rights = NULL;
  mac_as("notary", "stamp");
  assert_ptr_equal(first_session(), session);
  assert_int_equal(session_count(), 2);

  place_notary("");
  assert_int_equal(session_count(), 0);
}

static void keys_past_the_limit_on_sessions_still_work(void **state) {
  (void)state;
  uint8_t records[1024];
  uint8_t key[25];
  for (size_t index = 0; index < sizeof key; index++) {
    key[index] = (uint8_t)(index + 1);
  }
  char name[] = "a";
  size_t size = 0;
  for (name[0] = 'a'; name[0] < 'k'; name[0]++) {
    size = put_secret(records, size, SUBLET_SECRET_MAC, name, key, sizeof key);
  }
  add_task("notary", seal_for("notary", records, size), BOTH_GRANTS);
  send_orders("");

  memset(message, 0xCD, 50);
  for (size_t call = 0; call < 20; call++) {
    name[0] = (char)('a' + call % 10);
    expect_mac(mac_as("notary", name), STAMPED);
  }
  assert_int_equal(session_count(), SUBLET_MAX_SESSIONS);
}

static void without_the_secrets_service_calls_are_unavailable(void **state) {
  (void)state;
  extern const sublet_service sublet_trusted_service;
  static const sublet_service *const SERVICES[] = {&sublet_trusted_service, NULL};
  world.boot.services = SERVICES;
  reset_now(SUBLET_RESET_POWER_ON);
  place_notary(BOTH_GRANTS);
  assert_int_equal(mac_as("notary", "stamp"), SUBLET_UNAVAILABLE);
}

static unsigned calls_answered;
static uint32_t pause_ms;

static void call_for_ever(void) {
  for (calls_answered = 0;; calls_answered++) {
    make_call();
    if (pause_ms > 0) CALL(SUBLET_CALL_SLEEP_MS, pause_ms);
  }
}

/* Gives how many calls were answered in a second. */
static unsigned repeat(uint32_t number, const char *key, uint32_t interval_ms) {
  call_as("notary", number, key, message, 50);
  pause_ms = interval_ms;
  have_done("notary", call_for_ever);
  return calls_answered;
}

static const char *ban_cause(const char *task) {
  const cJSON *cause = reported("banned", task, "cause");
  return cause != NULL ? cause->valuestring : "none";
}

static void a_flood_bans_its_task_alone_with_that_cause_through_resets(void **state) {
  (void)state;
  add_task("other", seal_one("other", SUBLET_SECRET_MAC, "stamp", message, 16), BOTH_GRANTS);
  place_notary(BOTH_GRANTS);
  assert_int_equal(repeat(SUBLET_CALL_MAC, "stamp", 0), 1000);
  assert_int_equal(mac_as("notary", "stamp"), NO_ANSWER);
  assert_int_equal(mac_as("other", "stamp"), 32);
  assert_string_equal(text_in(last_event("crash"), "trap"), "call_flood");
  assert_string_equal(ban_cause("other"), "none");

  const sublet_reset resets[] = {SUBLET_RESET_RESTART, SUBLET_RESET_POWER_ON};
  for (size_t index = 0; index < 2; index++) {
    assert_string_equal(ban_cause("notary"), "call_flood");
    reset_now(resets[index]);
    run_for(5 * SECOND);
  }
  assert_string_equal(ban_cause("notary"), "call_flood");
  run_for(MINUTE);
  assert_int_equal(repeat(SUBLET_CALL_SIGN, "seal", 0), 10);
}

static void calls_at_the_stated_rate_go_on_and_faster_ones_do_not(void **state) {
  (void)state;
  place_notary(BOTH_GRANTS);
  repeat(SUBLET_CALL_MAC, "stamp", 5);
  run_for(30 * SECOND);
  assert_true(calls_answered > 6000);
  assert_int_equal(event_count("crash", NULL), 0);
  pause_ms = 4;
  run_for(30 * SECOND);
  assert_string_equal(ban_cause("notary"), "call_flood");
}

static void call_through_a_child(void) {
  const int32_t child = start_child("helper", "", 8192, 8192);
  run_child(child, UINT32_MAX);
  stop_child(child);
}

static void call_through_one_child_after_another(void) {
  errand.action = make_call;
  for (calls_answered = 0; calls_answered < 100; calls_answered++) {
    call_through_a_child();
  }
}

static void refused_calls_of_many_children_count_against_their_task(void **state) {
  (void)state;
  place_notary(BOTH_GRANTS);
  sign_as("notary", "seal");
  have_done("notary", call_through_one_child_after_another);
  assert_int_equal(errand.result, SUBLET_DENIED);
  assert_int_equal(calls_answered, 10);
  assert_string_equal(ban_cause("notary"), "call_flood");
}

static void a_flood_ban_is_cleared_and_a_later_crash_has_its_own_cause(void **state) {
  (void)state;
  place_notary(BOTH_GRANTS);
  repeat(SUBLET_CALL_SIGN, "seal", 0);
  order(TASK_WITH("notary", "standard", BRIEF, "\"banClearedIn\":2,"), "");
  run_for(2 * SECOND);
  assert_string_equal(ban_cause("notary"), "none");

  place_notary(BOTH_GRANTS);
  repeat(SUBLET_CALL_SIGN, "seal", 0);
  order(TASK("notary", "standard", CRASHER), "");
  run_for(70 * SECOND);
  assert_string_equal(ban_cause("notary"), "crash");
}

static void a_ban_stored_without_a_cause_is_for_a_crash(void **state) {
  (void)state;
  place_notary(BOTH_GRANTS);
  const char old[] = "{\"bans\":[{\"task\":\"notary\",\"strikes\":1,\"remainingMs\":60000}]}";
  assert_true(sublet_port_store("bans", old, sizeof old - 1));
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(5 * SECOND);
  assert_string_equal(ban_cause("notary"), "crash");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      VAULT_TEST(macs_match_rfc_4231_as_the_key_changes),
      VAULT_TEST(signatures_verify_for_their_message_alone),
      VAULT_TEST(a_scalar_outside_the_curve_signs_nothing),
      VAULT_TEST(a_call_needs_its_grant_its_own_key_of_that_use_and_sizes_in_limits),
      VAULT_TEST(a_session_is_kept_until_its_sandbox_ends),
      VAULT_TEST(keys_past_the_limit_on_sessions_still_work),
      VAULT_TEST(without_the_secrets_service_calls_are_unavailable),
      VAULT_TEST(a_flood_bans_its_task_alone_with_that_cause_through_resets),
      VAULT_TEST(calls_at_the_stated_rate_go_on_and_faster_ones_do_not),
      VAULT_TEST(refused_calls_of_many_children_count_against_their_task),
      VAULT_TEST(a_flood_ban_is_cleared_and_a_later_crash_has_its_own_cause),
      VAULT_TEST(a_ban_stored_without_a_cause_is_for_a_crash),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
