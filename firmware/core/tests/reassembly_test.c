#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "sublet/limits.h"
#include "sublet/reassembly.h"

#define DESIRED "sublet/v1/pump-1/desired"
#define ACK "sublet/v1/pump-1/ack"

enum { CLIENT_BUFFER_BYTES = 1024 };

static char message[SUBLET_MAX_INCOMING_BYTES + 1];
static sublet_reassembly reassembly;
static sublet_link_event event;

static int write_message(void **state) {
  (void)state;
  /* A prime period, so that a piece in the wrong place shows. */
  for (size_t i = 0; i < sizeof message; i++) {
    message[i] = (char)(1 + i % 127);
  }
  return 0;
}

static sublet_piece_result add(const char *topic, size_t offset, size_t size, size_t total_size) {
  sublet_piece piece = {
      .topic = topic,
      .topic_size = topic != NULL ? strlen(topic) : 0,
      .bytes = size > 0 ? message + offset : NULL,
      .size = size,
      .offset = offset,
      .total_size = total_size,
  };
  return sublet_reassembly_add(&reassembly, &piece, &event);
}

/* Delivers as esp-mqtt does, and counts the events that come of it. */
static int deliver(const char *topic, size_t total_size, size_t piece_size) {
  int events = 0;
  size_t offset = 0;
  do {
    size_t size = total_size - offset < piece_size ? total_size - offset : piece_size;
    events += add(offset == 0 ? topic : NULL, offset, size, total_size) == SUBLET_PIECE_GAVE_EVENT;
    offset += size;
  } while (offset < total_size);
  return events;
}

static void expect_message(sublet_channel channel, size_t size) {
  assert_int_equal(event.kind, SUBLET_LINK_MESSAGE);
  assert_int_equal(event.channel, channel);
  assert_int_equal(event.size, size);
  assert_memory_equal(event.payload, message, size);
  assert_int_equal(event.payload[size], '\0');
  assert_null(reassembly.payload);
  free(event.payload);
}

static void joins_any_size_up_to_the_limit(void **state) {
  (void)state;
  const size_t sizes[] = {0, 1, 1023, 1024, 1025, 2048, 5000, SUBLET_MAX_INCOMING_BYTES};
  const size_t piece_sizes[] = {1, 7, CLIENT_BUFFER_BYTES, SUBLET_MAX_INCOMING_BYTES};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
    for (size_t j = 0; j < sizeof piece_sizes / sizeof *piece_sizes; j++) {
      assert_int_equal(deliver(DESIRED, sizes[i], piece_sizes[j]), 1);
      expect_message(SUBLET_CHANNEL_DESIRED, sizes[i]);
    }
  }
}

static void reports_an_oversized_message_once_and_carries_on(void **state) {
  (void)state;
  assert_int_equal(deliver(DESIRED, SUBLET_MAX_INCOMING_BYTES + 1, CLIENT_BUFFER_BYTES), 1);
  assert_int_equal(event.kind, SUBLET_LINK_OVERSIZED);
  assert_int_equal(event.channel, SUBLET_CHANNEL_DESIRED);
  assert_null(event.payload);

  assert_int_equal(deliver(ACK, 40, CLIENT_BUFFER_BYTES), 1);
  expect_message(SUBLET_CHANNEL_ACK, 40);
}

static void takes_the_channel_from_the_last_level_of_the_topic(void **state) {
  (void)state;
  assert_int_equal(deliver("sublet/v1/desired/ack", 2000, CLIENT_BUFFER_BYTES), 1);
  expect_message(SUBLET_CHANNEL_ACK, 2000);

  assert_int_equal(deliver("sublet/v1/ack/data", 2000, CLIENT_BUFFER_BYTES), 0);
  assert_int_equal(deliver("sublet/v1/pump-1/undesired", 10, CLIENT_BUFFER_BYTES), 0);
  assert_int_equal(deliver("ack", 10, CLIENT_BUFFER_BYTES), 0);
  assert_int_equal(deliver(NULL, 10, CLIENT_BUFFER_BYTES), 0);
}

static void accepts_a_first_piece_that_is_all_topic(void **state) {
  (void)state;
  assert_int_equal(add(DESIRED, 0, 0, 30), SUBLET_PIECE_TAKEN);
  assert_int_equal(add(NULL, 0, 30, 30), SUBLET_PIECE_GAVE_EVENT);
  expect_message(SUBLET_CHANNEL_DESIRED, 30);
}

static void accepts_the_topic_on_every_piece(void **state) {
  (void)state;
  assert_int_equal(add(DESIRED, 0, 10, 30), SUBLET_PIECE_TAKEN);
  assert_int_equal(add(DESIRED, 10, 20, 30), SUBLET_PIECE_GAVE_EVENT);
  expect_message(SUBLET_CHANNEL_DESIRED, 30);
}

static void forgets_a_message_that_was_cut_short(void **state) {
  (void)state;
  assert_int_equal(add(DESIRED, 0, 1024, 3000), SUBLET_PIECE_TAKEN);
  assert_int_equal(deliver(ACK, 40, CLIENT_BUFFER_BYTES), 1);
  expect_message(SUBLET_CHANNEL_ACK, 40);

  assert_int_equal(add(DESIRED, 0, 10, 20), SUBLET_PIECE_TAKEN);
  sublet_reassembly_clear(&reassembly);
  assert_int_equal(add(NULL, 10, 10, 20), SUBLET_PIECE_IGNORED);
}

static void drops_a_message_whose_pieces_do_not_fit(void **state) {
  (void)state;
  const struct {
    size_t offset, size, total_size;
  } wrong[] = {{11, 9, 20}, {9, 11, 20}, {10, 11, 20}, {10, 10, 21}, {10, SIZE_MAX, 20}};
  for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
    assert_int_equal(add(DESIRED, 0, 10, 20), SUBLET_PIECE_TAKEN);
    assert_int_equal(add(NULL, wrong[i].offset, wrong[i].size, wrong[i].total_size),
                     SUBLET_PIECE_IGNORED);
    assert_int_equal(add(NULL, 10, 10, 20), SUBLET_PIECE_IGNORED);
  }
  assert_int_equal(add(DESIRED, 0, 21, 20), SUBLET_PIECE_IGNORED);
  assert_null(reassembly.payload);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(joins_any_size_up_to_the_limit),
      cmocka_unit_test(reports_an_oversized_message_once_and_carries_on),
      cmocka_unit_test(takes_the_channel_from_the_last_level_of_the_topic),
      cmocka_unit_test(accepts_a_first_piece_that_is_all_topic),
      cmocka_unit_test(accepts_the_topic_on_every_piece),
      cmocka_unit_test(forgets_a_message_that_was_cut_short),
      cmocka_unit_test(drops_a_message_whose_pieces_do_not_fit),
  };
  return cmocka_run_group_tests(tests, write_message, NULL);
}
