#include "fake/peers.h"

static int32_t create(const char *owner, const char *name, uint32_t store, const char *text) {
  const int32_t file = open_file(as(owner), "", name, BOTH | store);
  assert_true(file > 0);
  assert_int_equal(write_file(as(owner), file, text), 0);
  return file;
}

/* Ann's file, as this task finds it. NULL if it cannot open it. */
static const char *notes_for(const char *reader) {
  const actor who = as(reader);
  const int32_t file = open_file(who, "ann", "notes", READ);
  if (file < 0) return NULL;
  assert_true(read_file(who, file, SUBLET_MAX_FILE_BYTES) >= 0);
  assert_int_equal(close_file(who, file), 0);
  return text_of(who, CONTENT_AT);
}

static void share_notes(void) {
  place(EVERYONE);
  create("ann", "notes", IN_FLASH, "old");
  assert_int_equal(grant_file(as("ann"), "notes", "bob", READ), 0);
}

static void flash_files_and_their_grants_survive_a_reboot_in_other_slots(void **state) {
  (void)state;
  share_notes();
  create("ann", "scratch", IN_RAM, "gone");
  create("bob", "notes", IN_FLASH, "his own");
  place(EVE "," CAT "," BOB "," ANN);
  reboot();
  assert_string_equal(notes_for("bob"), "old");
  assert_null(notes_for("cat"));
  assert_int_equal(open_file(as("bob"), "ann", "notes", WRITE), SUBLET_DENIED);
  assert_int_equal(open_file(as("ann"), "", "scratch", READ), SUBLET_NOT_FOUND);

  const cJSON *totals = entry_of(cJSON_GetObjectItem(server.inventory, "files"), "bob");
  assert_string_equal(text_in(totals, "store"), "flash");
  assert_int_equal(number_in(totals, "bytes"), 7);
}

static const char RECORD[] = "\1\5notes"
                             "\3\0\0\0\1\3ann"
                             "\1\0\0\0\2\3bob"
                             "\0old";

static void the_stored_format_is_as_documented_and_a_cut_header_is_erased(void **state) {
  (void)state;
  share_notes();
  assert_memory_equal(flash_value("file00"), RECORD, sizeof RECORD);
  for (size_t size = 0; size < sizeof RECORD - sizeof "old"; size++) {
    assert_true(sublet_port_store("file00", RECORD, size));
    reset_now(SUBLET_RESET_POWER_ON);
    assert_null(flash_value("file00"));
  }
}

static void bad_input_is_refused_and_reads_stop_at_the_end(void **state) {
  (void)state;
  place(EVERYONE);
  const actor ann = as("ann");
  const uint32_t file = (uint32_t)create("ann", "notes", IN_FLASH, "abcdef");
  assert_int_equal(CALL_AS(ann, SUBLET_CALL_FILE_READ, 0, 100, file, 4), 2);
  assert_memory_equal(text_of(ann, 0), "ef", 2);
  assert_int_equal(CALL_AS(ann, SUBLET_CALL_FILE_READ, 0, 100, file, UINT32_MAX), 0);
  assert_int_equal(write_file(ann, (int32_t)file, letters('x', 1025)), SUBLET_TOO_LARGE);
  assert_int_equal(read_file(ann, 0, 1), SUBLET_DENIED);
  assert_int_equal(open_file(ann, "", "../desired", BOTH | IN_FLASH), SUBLET_INVALID);
  assert_int_equal(open_file(ann, "", letters('x', 33), BOTH | IN_RAM), SUBLET_INVALID);
  assert_int_equal(open_file(ann, "", "new", BOTH | IN_RAM | IN_FLASH), SUBLET_INVALID);
  assert_int_equal(open_file(ann, "", "new", IN_RAM), SUBLET_INVALID);
  assert_int_equal(grant_file(ann, "notes", "bob", 4), SUBLET_INVALID);
  assert_int_equal(grant_file(ann, "notes", "ann", 0), SUBLET_INVALID);
}

static void each_task_has_its_own_quota_of_files_and_bytes(void **state) {
  (void)state;
  place(EVERYONE);
  const actor ann = as("ann");
  create("ann", "a", IN_FLASH, letters('a', 1024));
  const int32_t second = create("ann", "b", IN_FLASH, letters('b', 294));
  assert_int_equal(write_file(ann, second, letters('b', 295)), SUBLET_FULL);
  assert_int_equal(grant_file(ann, "b", "bob", READ), SUBLET_FULL);
  assert_int_equal(open_file(as("bob"), "ann", "b", READ), SUBLET_DENIED);
  assert_int_equal(open_file(ann, "", "c", BOTH | IN_FLASH), SUBLET_FULL);

  create("ann", "c", IN_RAM, letters('c', 1024));
  const int32_t fourth = create("ann", "d", IN_RAM, letters('d', 512));
  assert_int_equal(write_file(ann, fourth, letters('d', 513)), SUBLET_FULL);
  assert_int_equal(open_file(ann, "", "e", BOTH | IN_RAM), SUBLET_FULL);
  create("bob", "a", IN_FLASH, letters('a', 1024));
}

static unsigned good_writes;

/* With its header and overhead, each write counts for 1,024 bytes. */
static void write_at_every_turn(void) {
  const int32_t file = CALL(SUBLET_CALL_FILE_OPEN, 0, 0, TEXT_AT(0, "a"), WRITE | IN_FLASH);
  while (CALL(SUBLET_CALL_FILE_WRITE, 0, 915, (uint32_t)file) == 0) {
    assert_in_range(++good_writes, 1, 100);
  }
  CALL(SUBLET_CALL_FILE_CLOSE, (uint32_t)file);
  CALL(SUBLET_CALL_SLEEP_MS, 60000);
}

static void wear_is_limited_across_deep_sleep(void **state) {
  (void)state;
  good_writes = 0;
  script = write_at_every_turn;
  order(EVE, "\"sleepMs\":300000,\"reportIntervalMs\":3600000,");
  run_for(3 * HOUR);
  assert_true(world.boots > 30);
  assert_in_range(good_writes, 14, 16);
}

static void the_writer_pays_for_the_time_that_flash_takes(void **state) {
  (void)state;
  good_writes = 0;
  flash.write_us = 7 * MS;
  script = write_at_every_turn;
  // The second write runs past the end of a slice of 10 ms.
  order(TASK("eve", "short", SCRIPTED), "");
  run_for(6 * MINUTE);
  assert_int_equal(good_writes, 4);
  assert_int_equal(billed_ticks("eve", NULL), 7 * (1 + good_writes));
}

static void neither_spent_wear_nor_broken_flash_stops_a_revocation(void **state) {
  (void)state;
  share_notes();
  const int32_t held = open_file(as("bob"), "ann", "notes", READ);
  const int32_t own = open_file(as("ann"), "", "notes", WRITE);
  for (unsigned count = 0; write_file(as("ann"), own, "old") == 0; count++) {
    assert_in_range(count, 0, 40);
  }
  flash.is_broken = true;
  assert_int_equal(grant_file(as("ann"), "notes", "bob", 0), SUBLET_UNAVAILABLE);
  assert_int_equal(read_file(as("bob"), held, 3), SUBLET_DENIED);
  flash.is_broken = false;
  run_for(MINUTE + SECOND);
  reboot();
  assert_null(notes_for("bob"));
  assert_string_equal(notes_for("ann"), "old");
}

static void cut_power_at(unsigned write, bool lands) {
  flash.fatal_write = flash.writes + write;
  flash.fatal_write_lands = lands;
  flash.fatal_reset = SUBLET_RESET_POWER_ON;
}

static void a_power_cut_leaves_a_file_old_or_new(void **state) {
  (void)state;
  share_notes();
  for (unsigned lands = 0; lands <= 1; lands++) {
    const int32_t file = open_file(as("ann"), "", "notes", WRITE);
    cut_power_at(1, lands);
    write_file(as("ann"), file, "new and longer");
    assert_true(world.is_dead);
    reboot();
    assert_string_equal(notes_for("bob"), lands ? "new and longer" : "old");
  }
}

static void a_removal_wipes_files_wherever_the_power_is_cut(void **state) {
  (void)state;
  // Two files are erased, a grant is dropped, and desired state is stored.
  for (unsigned attempt = 0; attempt < 2 * 4; attempt++) {
    share_notes();
    create("ann", "more", IN_FLASH, "old");
    create("bob", "his", IN_FLASH, "kept");
    assert_int_equal(grant_file(as("bob"), "his", "ann", READ), 0);
    const unsigned boots = world.boots;
    cut_power_at(1 + attempt / 2, attempt % 2);
    place(BOB);
    assert_int_equal(world.boots, boots + 1);
    assert_null(flash_value("file00"));
    assert_null(flash_value("file01"));

    place(EVERYONE);
    reboot();
    assert_null(notes_for("ann"));
    assert_int_equal(open_file(as("ann"), "bob", "his", READ), SUBLET_DENIED);
    assert_int_equal(remove_file(as("bob"), "his"), 0);
  }
}

static void a_task_that_was_placed_anew_unheard_inherits_nothing(void **state) {
  (void)state;
  share_notes();
  // Flash keeps the grant, and then the file, until after the next boot.
  const char *const CHANGES[] = {ANN "," PLACED("bob", 8, PEER("ann")), PLACED("ann", 9, "")};
  const char *const HEIRS[] = {"bob", "ann"};
  for (size_t index = 0; index < 2; index++) {
    place(CHANGES[index]);
    assert_null(notes_for(HEIRS[index]));
    assert_true(sublet_port_store("file00", RECORD, sizeof RECORD - 1));
    reboot();
    assert_null(notes_for(HEIRS[index]));
  }
  assert_null(flash_value("file00"));
}

static void a_grant_does_not_come_back_with_a_peering(void **state) {
  (void)state;
  share_notes();
  place(PLACED("ann", 1, "") "," PLACED("bob", 2, ""));
  place(EVERYONE);
  reboot();
  assert_null(notes_for("bob"));
  assert_string_equal(notes_for("ann"), "old");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WORLD_TEST(flash_files_and_their_grants_survive_a_reboot_in_other_slots),
      WORLD_TEST(the_stored_format_is_as_documented_and_a_cut_header_is_erased),
      WORLD_TEST(bad_input_is_refused_and_reads_stop_at_the_end),
      WORLD_TEST(each_task_has_its_own_quota_of_files_and_bytes),
      WORLD_TEST(wear_is_limited_across_deep_sleep),
      WORLD_TEST(the_writer_pays_for_the_time_that_flash_takes),
      WORLD_TEST(neither_spent_wear_nor_broken_flash_stops_a_revocation),
      WORLD_TEST(a_power_cut_leaves_a_file_old_or_new),
      WORLD_TEST(a_removal_wipes_files_wherever_the_power_is_cut),
      WORLD_TEST(a_task_that_was_placed_anew_unheard_inherits_nothing),
      WORLD_TEST(a_grant_does_not_come_back_with_a_peering),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
