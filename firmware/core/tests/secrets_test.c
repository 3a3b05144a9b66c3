#include "../services/secrets.h"
#include "fake/flash.h"
#include "fake/vaults.h"
#include "seal.h"
#include "services.h"
#include <sanitizer/allocator_interface.h>
#include <sanitizer/asan_interface.h>
#include <stdlib.h>

#define SITE "Pump house 7"

static const uint8_t ZEROS[OUTPUT_BYTES + 1];

static void place_notary(const char *settings) {
  add_task("notary", secrets_example("sealed"), "");
  send_orders(settings);
}

static const char *seal_site(const char *task, const char *site) {
  return seal_one(task, SUBLET_SECRET_READ, "site", site, strlen(site));
}

static void expect_site(const char *task, const char *site) {
  assert_int_equal(read_as(task, "site"), strlen(site));
  assert_string_equal(errand.output, site);
}

static void expect_failure(const char *task, const char *name, int32_t failure) {
  assert_int_equal(read_as(task, name), failure);
  assert_memory_equal(errand.output, ZEROS, OUTPUT_BYTES);
}

static void the_wire_example_opens_and_its_keys_cannot_be_read(void **state) {
  (void)state;
  place_notary("");
  expect_site("notary", SITE);
  expect_failure("notary", "stamp", SUBLET_DENIED);
  expect_failure("notary", "seal", SUBLET_DENIED);
  expect_failure("notary", "sit", SUBLET_NOT_FOUND);
  expect_failure("notary", "Site", SUBLET_INVALID);
  errand.capacity = sizeof SITE - 2;
  expect_failure("notary", "site", SUBLET_TOO_LARGE);
}

static void a_blob_is_opened_once_for_each_boot_or_change_and_only_if_asked(void **state) {
  (void)state;
  place_notary("");
  assert_int_equal(crypto.openings, 0);
  expect_site("notary", SITE);
  place_notary("\"reportIntervalMs\":5000,");
  expect_site("notary", SITE);
  assert_int_equal(crypto.openings, 1);

  add_task("notary", seal_site("notary", "Weir"), "");
  send_orders("");
  expect_site("notary", "Weir");
  assert_int_equal(crypto.openings, 2);
  assert_int_equal(script_starts, 1);

  server.is_unreachable = true;
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(MINUTE);
  assert_int_equal(crypto.openings, 2);
  expect_site("notary", "Weir");
}

static void the_caller_pays_for_an_opening_that_outlasts_its_slice(void **state) {
  (void)state;
  crypto.opening_us = 300 * MS;
  add_task("other", NULL, "");
  place_notary("");
  expect_site("notary", SITE);
  expect_site("notary", SITE);
  run_for(2 * MINUTE);
  assert_int_equal(billed_ticks("notary", NULL), 300);
  assert_int_equal(billed_ticks("other", NULL), 0);
}

static void a_co_tenant_or_a_child_without_the_right_gets_nothing(void **state) {
  (void)state;
  add_task("bare", NULL, "");
  add_task("namesake", seal_site("namesake", "Weir"), "");
  add_task("copier", secrets_example("sealed"), "");
  place_notary("");
  expect_site("notary", SITE);
  expect_site("namesake", "Weir");
  expect_failure("bare", "site", SUBLET_NOT_FOUND);
  expect_failure("copier", "site", SUBLET_UNAVAILABLE);
  assert_int_equal(event_count("secrets_refused", "copier"), 1);
  assert_int_equal(event_count("secrets_refused", NULL), 1);

  errand.child_rights = "messages";
  expect_failure("notary", "site", SUBLET_DENIED);
  errand.child_rights = "secrets";
  expect_site("notary", SITE);
}

static void expect_refusal(const char *sealed) {
  const unsigned refusals = event_count("secrets_refused", "notary");
  add_task("notary", sealed, "");
  send_orders("");
  expect_failure("notary", "site", SUBLET_UNAVAILABLE);
  assert_int_equal(event_count("secrets_refused", "notary"), refusals + 1);
}

static void an_altered_or_cut_blob_is_refused_and_a_sound_one_then_opens(void **state) {
  (void)state;
  char sealed[512];
  const size_t length = strlen(secrets_example("sealed"));
  for (size_t index = 0; index < length - 4; index += 7) {
    (void)snprintf(sealed, sizeof sealed, "%s", secrets_example("sealed"));
    sealed[index] = sealed[index] == 'A' ? 'B' : 'A';
    expect_refusal(sealed);
    sealed[index] = '*';
    expect_refusal(sealed);
    sealed[index] = '\0';
    expect_refusal(sealed);
  }
  place_notary("");
  expect_site("notary", SITE);

  // The old value must not outlast a change that fails.
  expect_refusal(seal_site("other", "Weir"));
}

static void records_that_are_malformed_or_over_a_limit_are_refused(void **state) {
  (void)state;
  expect_refusal(seal_one("notary", SUBLET_SECRET_READ, "site", ZEROS, 1025));
  expect_refusal(seal_one("notary", SUBLET_SECRET_MAC, "site", ZEROS, 15));
  expect_refusal(seal_one("notary", SUBLET_SECRET_MAC, "site", ZEROS, 65));
  expect_refusal(seal_one("notary", SUBLET_SECRET_SIGN, "site", ZEROS, 31));
  expect_refusal(seal_one("notary", 3, "site", ZEROS, 32));

  uint8_t records[4096];
  size_t size = put_secret(records, 0, SUBLET_SECRET_READ, "site", "ab", 2);
  for (size_t cut = 1; cut < size; cut++) {
    expect_refusal(seal_for("notary", records, cut));
  }
  for (size_t count = 0; count < SUBLET_MAX_SECRETS; count++) {
    size = put_secret(records, size, SUBLET_SECRET_READ, "more", "", 0);
  }
  expect_refusal(seal_for("notary", records, size));

  size = put_secret(records, 0, SUBLET_SECRET_READ, "site", ZEROS, 1024);
  expect_refusal(
      seal_for("notary", records, put_secret(records, size, SUBLET_SECRET_READ, "x", ZEROS, 1020)));
}

static void a_device_holds_secrets_up_to_its_limits(void **state) {
  (void)state;
  uint8_t records[4096];
  size_t size = put_secret(records, 0, SUBLET_SECRET_READ, "site", ZEROS, 1024);
  size = put_secret(records, size, SUBLET_SECRET_READ, "x", ZEROS, 1019);
  const char *const tasks[] = {"a", "b", "c", "d", "e"};
  for (size_t index = 0; index < 5; index++) {
    add_task(tasks[index], seal_for(tasks[index], records, size), "");
  }
  send_orders("");
  assert_int_equal(read_as("d", "site"), 1024);
  assert_int_equal(read_as("e", "site"), SUBLET_UNAVAILABLE);
}

static void read_and_rest(void) {
  make_call();
  CALL(SUBLET_CALL_SLEEP_MS, 1000);
}

static void a_sleeper_tells_of_a_refusal_once(void **state) {
  (void)state;
  add_task("notary", seal_site("other", SITE), "");
  send_orders("\"sleepMs\":10000,");
  errand.number = SUBLET_CALL_SECRET_READ;
  errand.name = "site";
  script = read_and_rest;
  run_for(5 * MINUTE);
  assert_true(crypto.openings > 20);
  assert_int_equal(event_count("secrets_refused", "notary"), 1);
}

static bool was_sealed;

static void read_site_and_check_the_seal(void) {
  CALL(SUBLET_CALL_SECRET_READ, TEXT_AT(0, "site"), 64, 64);
  was_sealed = sublet_is_sealed(world.device.retained);
  CALL(SUBLET_CALL_SLEEP_MS, UINT32_MAX);
}

static void a_panic_after_a_refusal_would_find_retained_memory_sealed(void **state) {
  (void)state;
  script = read_site_and_check_the_seal;
  order(TASK_WITH("notary", "standard", SCRIPTED, "\"secrets\":\"junk\","), "");
  run_for(3 * SECOND);
  assert_int_equal(event_count("secrets_refused", "notary"), 1);
  assert_true(was_sealed);
}

static unsigned unwiped_blocks;

static void ignore_malloc(const volatile void *block, size_t size) {
  (void)block, (void)size;
}

static void inspect_freed(const volatile void *block) {
  if (!__sanitizer_get_ownership(block)) return;
  const size_t size = __sanitizer_get_allocated_size(block);
  // A task's stack still has the guards of the frames in which it stopped.
  __asan_unpoison_memory_region(block, size);
  if (memmem((const void *)block, size, SITE, sizeof SITE - 1) != NULL) unwiped_blocks++;
}

/* Whatever is not freed shows as a leak. */
static void plain_text_is_wiped_and_is_never_in_flash_or_a_report(void **state) {
  (void)state;
  __sanitizer_install_malloc_and_free_hooks(ignore_malloc, inspect_freed);
  char *volatile decoy = strdup(SITE);
  free(decoy);
  assert_int_equal(unwiped_blocks, 1);

  place_notary("");
  expect_site("notary", SITE);
  run_for(10 * MINUTE);
  assert_non_null(strstr(flash_value("desired"), secrets_example("sealed")));
  assert_null(memmem(&world.retained, sizeof world.retained, SITE, sizeof SITE - 1));

  send_orders("");
  assert_null(strstr(flash_value("desired"), "secrets"));
  const sublet_secrets *secrets = sublet_service_state(&world.device, "secrets");
  assert_null(secrets->vaults[0].records.bytes);
  add_task("heir", NULL, "");
  send_orders("");
  expect_failure("heir", "site", SUBLET_NOT_FOUND);

  // Reports and values for flash are written on the heap, so this would count them too.
  assert_int_equal(unwiped_blocks, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORLD_TEST(a_panic_after_a_refusal_would_find_retained_memory_sealed),
      VAULT_TEST(the_wire_example_opens_and_its_keys_cannot_be_read),
      VAULT_TEST(a_blob_is_opened_once_for_each_boot_or_change_and_only_if_asked),
      VAULT_TEST(the_caller_pays_for_an_opening_that_outlasts_its_slice),
      VAULT_TEST(a_co_tenant_or_a_child_without_the_right_gets_nothing),
      VAULT_TEST(an_altered_or_cut_blob_is_refused_and_a_sound_one_then_opens),
      VAULT_TEST(records_that_are_malformed_or_over_a_limit_are_refused),
      VAULT_TEST(a_device_holds_secrets_up_to_its_limits),
      VAULT_TEST(a_sleeper_tells_of_a_refusal_once),
      VAULT_TEST(plain_text_is_wiped_and_is_never_in_flash_or_a_report),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
