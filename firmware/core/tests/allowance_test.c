/* What all services together may hold for tasks, and what they leave behind them. */
#include "fake/peers.h"
#include "seal.h"

enum { SEND = SUBLET_CALL_MAIL_SEND, SHARE = SUBLET_CALL_MAIL_SHARE };

static void start_with(uint32_t service_memory_bytes, const char *tasks) {
  world.boot.service_memory_bytes = service_memory_bytes;
  reboot();
  place(tasks);
}

static int32_t publish(actor who) {
  return CALL_AS(who, SUBLET_CALL_PUBLISH, TEXT_AS(who, FIRST_AT, "news"), CONTENT_AT, 1);
}

static int32_t send_most(const char *sender, const char *receiver) {
  return mail(as(sender), SEND, receiver, letters('x', 512));
}

static void a_task_that_has_used_its_share_leaves_the_others_theirs(void **state) {
  (void)state;
  start_with(4 * 2304, EVERYONE);
  assert_int_equal(send_most("ann", "bob"), 0);
  assert_int_equal(send_most("ann", "bob"), 0);
  assert_int_equal(send_most("ann", "cat"), 0);
  assert_int_equal(send_most("ann", ""), SUBLET_FULL);
  assert_int_equal(publish(as("ann")), SUBLET_FULL);
  const int32_t file = open_file(as("ann"), "", "notes", BOTH | IN_RAM);
  assert_int_equal(write_file(as("ann"), file, letters('x', 512)), SUBLET_UNAVAILABLE);

  // Mail counts against its sender.
  assert_int_equal(publish(as("bob")), 0);
  assert_int_equal(receive(as("bob"), 512, 0), 512);
  assert_int_equal(write_file(as("ann"), file, letters('x', 512)), 0);
}

static void newcomers_do_not_take_the_device_past_its_limit(void **state) {
  (void)state;
  start_with(2560, ANN);
  assert_int_equal(publish(as("ann")), 0);
  run_for(3 * SECOND);
  const int32_t file = open_file(as("ann"), "", "notes", BOTH | IN_RAM);
  assert_int_equal(write_file(as("ann"), file, letters('x', 512)), 0);
  assert_int_equal(send_most("ann", ""), 0);
  assert_int_equal(send_most("ann", ""), 0);
  assert_int_equal(mail(as("ann"), SHARE, "", "x"), 0);

  place(ANN "," EVE);
  assert_int_equal(send_most("eve", ""), SUBLET_FULL);
  place(EVE);
  assert_int_equal(send_most("eve", ""), 0);
  place("");
  assert_int_equal(world.device.allowance.held_bytes, 0);
}

static unsigned stints;
static int32_t opened;
static bool was_sealed;

static void make_news_and_check_the_seal(void) {
  if (++stints == 2) {
    opened = CALL(SUBLET_CALL_FILE_OPEN, 0, 0, TEXT_AT(0, "notes"), BOTH | IN_RAM);
    CALL(SUBLET_CALL_YIELD, 0);
    was_sealed = sublet_is_sealed(world.device.retained);
  }
  CALL(SUBLET_CALL_SLEEP_MS, 2000);
}

static void news_for_the_inventory_is_sealed_before_a_tenant_runs_again(void **state) {
  (void)state;
  script = make_news_and_check_the_seal;
  order(EVE, "");
  run_for(10 * SECOND);
  assert_true(opened > 0);
  assert_true(was_sealed);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORLD_TEST(a_task_that_has_used_its_share_leaves_the_others_theirs),
      WORLD_TEST(newcomers_do_not_take_the_device_past_its_limit),
      WORLD_TEST(news_for_the_inventory_is_sealed_before_a_tenant_runs_again),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
