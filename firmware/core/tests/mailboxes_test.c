#include "fake/peers.h"

enum { SEND = SUBLET_CALL_MAIL_SEND, HAND = SUBLET_CALL_MAIL_HAND, SHARE = SUBLET_CALL_MAIL_SHARE };

static void expect_mail(const char *receiver, const char *sender, const char *text) {
  assert_int_equal(receive(as(receiver), 512, 0), strlen(text));
  assert_string_equal(text_of(as(receiver), STAMP_AT), sender);
  assert_string_equal(text_of(as(receiver), CONTENT_AT), text);
}

static void expect_no_mail(const char *receiver) {
  assert_int_equal(receive(as(receiver), 512, 0), SUBLET_NOTHING);
}

static int32_t hand_patiently(actor who, const char *to, const char *text) {
  return CALL_AS(who, HAND, TEXT_AS(who, FIRST_AT, to), TEXT_AS(who, CONTENT_AT, text), 60000);
}

static int32_t result_after_waiting(actor who) {
  assert_null(who.task->waiting);
  return (int32_t)who.sandbox->call.result;
}

static void a_stranger_is_denied_alike_whether_or_not_the_task_exists(void **state) {
  (void)state;
  place(ANN "," BOB "," PLACED("eve", 4, PEER("bob")));
  for (uint32_t way = SEND; way <= SHARE; way++) {
    assert_int_equal(mail(as("eve"), way, "ann", "x"), SUBLET_DENIED);
    assert_int_equal(mail(as("eve"), way, "nobody", "x"), SUBLET_DENIED);
    // Bob has not agreed.
    assert_int_equal(mail(as("eve"), way, "bob", "x"), SUBLET_DENIED);
    assert_int_equal(mail(as("ann"), way, "away", "x"), SUBLET_NOT_FOUND);
    assert_int_equal(mail(as("ann"), way, "../bob", "x"), SUBLET_INVALID);
    assert_int_equal(mail(as("ann"), way, "bob", letters('x', 513)), SUBLET_TOO_LARGE);
  }
  expect_no_mail("ann");
  expect_no_mail("bob");
}

static void a_flood_takes_neither_the_room_nor_the_turn_of_another_sender(void **state) {
  (void)state;
  place(EVERYONE);
  assert_int_equal(mail(as("bob"), SEND, "ann", letters('1', 512)), 0);
  assert_int_equal(mail(as("bob"), SEND, "ann", letters('2', 512)), 0);
  assert_int_equal(mail(as("bob"), SEND, "ann", ""), SUBLET_FULL);
  assert_int_equal(mail(as("cat"), SEND, "ann", letters('c', 512)), 0);

  expect_mail("ann", "bob", letters('1', 512));
  expect_mail("ann", "cat", letters('c', 512));
  expect_mail("ann", "bob", letters('2', 512));
  expect_no_mail("ann");
}

static void a_handed_message_waits_for_its_receiver_and_overtakes_nothing(void **state) {
  (void)state;
  place(EVERYONE);
  assert_int_equal(mail(as("bob"), HAND, "ann", "too early"), SUBLET_NOTHING);
  assert_int_equal(mail(as("bob"), HAND, "", "to myself"), SUBLET_INVALID);
  assert_int_equal(receive(as("ann"), 512, SUBLET_WAIT_FOR_EVER), WAITS);
  assert_int_equal(mail(as("bob"), HAND, "ann", "direct"), 0);
  assert_int_equal(result_after_waiting(as("ann")), 6);
  assert_string_equal(text_of(as("ann"), CONTENT_AT), "direct");
  assert_string_equal(text_of(as("ann"), STAMP_AT), "bob");

  assert_int_equal(receive(as("ann"), 512, SUBLET_WAIT_FOR_EVER), WAITS);
  assert_int_equal(mail(as("bob"), SEND, "ann", "first"), 0);
  assert_int_equal(hand_patiently(as("bob"), "ann", "second"), WAITS);
  expect_mail("ann", "bob", "first");
  expect_mail("ann", "bob", "second");
  assert_int_equal(result_after_waiting(as("bob")), 0);
}

static void a_handed_message_is_for_its_addressee_alone(void **state) {
  (void)state;
  place(EVERYONE);
  assert_int_equal(mail(as("ann"), HAND, "cat", "missed"), SUBLET_NOTHING);
  assert_int_equal(hand_patiently(as("ann"), "bob", "private"), WAITS);
  expect_no_mail("cat");
  expect_mail("bob", "ann", "private");
}

static void neither_a_short_nor_an_overlapping_buffer_forges_the_sender(void **state) {
  (void)state;
  place(EVERYONE);
  const actor ann = as("ann");
  assert_int_equal(mail(as("bob"), SEND, "ann", "cat"), 0);
  assert_int_equal(CALL_AS(ann, SUBLET_CALL_MAIL_RECEIVE, 100, 8, 0, 64, 0), SUBLET_INVALID);
  assert_int_equal(CALL_AS(ann, SUBLET_CALL_MAIL_RECEIVE, 0, 8, 0, 65, 0), 3);
  assert_string_equal(text_of(ann, 0), "bob");

  assert_int_equal(mail(as("bob"), SEND, "ann", "too long"), 0);
  assert_int_equal(receive(ann, 7, 0), SUBLET_TOO_LARGE);
  assert_string_equal(text_of(ann, CONTENT_AT), "");
  expect_no_mail("ann");
}

static void mail_waits_for_a_program_that_has_not_started(void **state) {
  (void)state;
  place(ANN "," TASK_WITH("bob", "standard", NOT_IN_IMAGE,
                          "\"placement\":2,\"grants\":[" PEER("ann") "],"));
  assert_int_equal(mail(as("ann"), SEND, "bob", "queued"), 0);
  assert_int_equal(mail(as("ann"), SHARE, "bob", "stale"), 0);
  assert_int_equal(mail(as("ann"), SHARE, "bob", "new"), 0);
  place(ANN "," BOB);
  const cJSON *totals = entry_of(cJSON_GetObjectItem(server.inventory, "mailboxes"), "bob");
  assert_int_equal(number_in(totals, "count"), 2);
  assert_int_equal(number_in(totals, "bytes"), 9);
  expect_mail("bob", "ann", "queued");
  expect_mail("bob", "ann", "new");
  expect_no_mail("bob");
}

static void mail_ends_with_a_placement_or_a_peering(void **state) {
  (void)state;
  const char *const CHANGES[] = {ANN "," CAT, ANN "," PLACED("bob", 9, PEER("ann")),
                                 ANN "," PLACED("bob", 2, "")};
  for (size_t index = 0; index < 3; index++) {
    place(ANN "," BOB);
    assert_int_equal(mail(as("bob"), SEND, "ann", "old"), 0);
    assert_int_equal(mail(as("ann"), SHARE, "bob", "old"), 0);
    assert_int_equal(hand_patiently(as("ann"), "bob", "old"), WAITS);
    place(CHANGES[index]);
    assert_null(as("ann").task->waiting);
    place(ANN "," BOB);
    expect_no_mail("ann");
    expect_no_mail("bob");
  }
}

static uint32_t way_to_send;
static unsigned round_trips;

/* Ann works for a millisecond and asks. Bob only answers. */
static void ask_or_answer(void) {
  const bool asks = is_running("ann");
  if (asks) work(MS);
  if (asks) assert_int_equal(CALL(way_to_send, TEXT_AT(0, "bob"), 100, 512, 1000), 0);
  assert_int_equal(CALL(SUBLET_CALL_MAIL_RECEIVE, 100, 512, 0, 65, SUBLET_WAIT_FOR_EVER), 512);
  assert_string_equal((char *)own_memory(), asks ? "bob" : "ann");
  if (!asks) assert_int_equal(CALL(way_to_send, 0, 3, 100, 512, 1000), 0);
  if (asks && ++round_trips == 100) only_sleep();
}

static void two_programs_talk_in_each_way_and_waiting_is_free(void **state) {
  (void)state;
  for (way_to_send = SEND; way_to_send <= SHARE; way_to_send++) {
    place("");
    script = ask_or_answer;
    round_trips = 0;
    order(ANN "," BOB, "");
    run_for(2 * MINUTE);
    assert_int_equal(round_trips, 100);
  }
  assert_int_equal(billed_ticks("ann", NULL), 300);
  assert_int_equal(billed_ticks("bob", NULL), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORLD_TEST(a_stranger_is_denied_alike_whether_or_not_the_task_exists),
      WORLD_TEST(a_flood_takes_neither_the_room_nor_the_turn_of_another_sender),
      WORLD_TEST(a_handed_message_waits_for_its_receiver_and_overtakes_nothing),
      WORLD_TEST(a_handed_message_is_for_its_addressee_alone),
      WORLD_TEST(neither_a_short_nor_an_overlapping_buffer_forges_the_sender),
      WORLD_TEST(mail_waits_for_a_program_that_has_not_started),
      WORLD_TEST(mail_ends_with_a_placement_or_a_peering),
      WORLD_TEST(two_programs_talk_in_each_way_and_waiting_is_free),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
