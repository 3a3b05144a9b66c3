/* Seeded sequences of file, mailbox and partition calls. A plain model foretells every answer. */
#include "fake/families.h"
#include "fake/peers.h"
#include "services.h"
#include <stdio.h>

enum { SEEDS = 12, STEPS = 5000, TASKS = 4, NAMES = 5, TEXT_SIZE = 90, MOST_MAIL = 66 };
/* A task's own sandbox, two children, and a child of the first. */
enum { ROOT, FIRST_CHILD, SECOND_CHILD, GRANDCHILD, MEMBERS };
/* The bits below these stand for `peer:` each task. */
enum { MAILBOX = 16, FILES = 32, CHILDREN = 64, COMMON = MAILBOX | FILES | CHILDREN };

static const char *const IDS[TASKS] = {"ann", "bob", "cat", "eve"};
static const char *const FILE_NAMES[NAMES] = {"a", "b", "c", "d", "e"};
static const char *const RIGHTS[] = {"peer:ann", "peer:bob", "peer:cat", "peer:eve",
                                     "mailbox",  "files",    "children"};
static const unsigned PEERS[TASKS] = {2 | 4, 1, 1, 0};

typedef struct {
  unsigned owner;
  uint32_t store;
  uint32_t access[TASKS];
  char text[TEXT_SIZE];
} model_file;

typedef struct {
  model_file *file;
  int32_t number;
  uint32_t access;
} model_descriptor;

typedef struct {
  actor actor;
  int32_t handle;
  unsigned rights;
  model_descriptor descriptors[SUBLET_MAX_DESCRIPTORS];
} model_member;

typedef struct {
  char queue[MOST_MAIL][TEXT_SIZE];
  unsigned count;
  char shared[TEXT_SIZE];
} model_channel;

static struct {
  unsigned placements[TASKS];
  model_member members[TASKS][MEMBERS];
  model_file files[TASKS][NAMES];
  /* By receiver, then sender. */
  model_channel channels[TASKS][TASKS];
  int32_t last_numbers[TASKS];
} model;

/* So that a sequence which reaches nothing cannot pass. */
static struct {
  unsigned received, full, shared_reads, revoked, childrens_opens, refused_children;
} seen;

static uint64_t seed;
static unsigned task;
static model_member *caller;

static unsigned below(unsigned limit) {
  seed = seed * 6364136223846793005U + 1442695040888963407U;
  return (unsigned)(seed >> 33) % limit;
}

static const char *some_text(void) {
  return letters((char)('A' + below(26)), 1 + below(TEXT_SIZE - 1));
}

/* Usually a peer. */
static unsigned another_task(void) {
  if (below(3) > 0) return task == 0 ? 1 + below(2) : 0;
  return (task + 1 + below(TASKS - 1)) % TASKS;
}

static bool may(unsigned right, unsigned other) {
  const unsigned needed = right | (other == task ? 0 : 1U << other);
  return (caller->rights & needed) == needed;
}

static void send_to(unsigned to) {
  const bool shares = below(4) == 0;
  const char *text = some_text();
  model_channel *channel = &model.channels[to][task];
  size_t used_bytes = strlen(text) + 16;
  for (unsigned index = 0; index < channel->count; index++) {
    used_bytes += strlen(channel->queue[index]) + 16;
  }
  int32_t expected = shares || used_bytes <= 1056 ? 0 : SUBLET_FULL;
  if (!may(MAILBOX, to)) expected = SUBLET_DENIED;
  const uint32_t way = shares ? SUBLET_CALL_MAIL_SHARE : SUBLET_CALL_MAIL_SEND;
  assert_int_equal(mail(caller->actor, way, IDS[to], text), expected);
  seen.full += expected == SUBLET_FULL;
  if (expected != 0) return;
  memcpy(shares ? channel->shared : channel->queue[channel->count++], text, strlen(text) + 1);
}

static void try_send(void) {
  const unsigned to = below(TASKS);
  for (unsigned left = below(25) == 0 ? 30 : 1; left > 0; left--) {
    send_to(to);
  }
}

static void try_receive(void) {
  const int32_t size = receive(caller->actor, TEXT_SIZE, 0);
  for (unsigned from = 0; from < TASKS; from++) {
    model_channel *channel = &model.channels[task][from];
    char *next = channel->count > 0 ? channel->queue[0] : channel->shared;
    if (!may(MAILBOX, from) || next[0] == '\0') continue;
    assert_true(size > 0);
    if (strcmp(text_of(caller->actor, STAMP_AT), IDS[from]) != 0) continue;
    assert_string_equal(text_of(caller->actor, CONTENT_AT), next);
    next[0] = '\0';
    if (channel->count > 0) memmove(next, channel->queue[1], --channel->count * (size_t)TEXT_SIZE);
    seen.received++;
    return;
  }
  assert_int_equal(size, may(MAILBOX, task) ? SUBLET_NOTHING : SUBLET_DENIED);
}

static void try_hand(void) {
  const unsigned to = another_task();
  const actor receiver = model.members[to][ROOT].actor;
  bool is_empty = true;
  for (unsigned from = 0; from < TASKS; from++) {
    const model_channel *channel = &model.channels[to][from];
    is_empty = is_empty && channel->count == 0 && channel->shared[0] == '\0';
  }
  if (is_empty) assert_int_equal(receive(receiver, TEXT_SIZE, SUBLET_WAIT_FOR_EVER), WAITS);
  const char *text = some_text();
  const int32_t result = mail(caller->actor, SUBLET_CALL_MAIL_HAND, IDS[to], text);
  assert_int_equal(result, !may(MAILBOX, to) ? SUBLET_DENIED : is_empty ? 0 : SUBLET_NOTHING);
  if (!is_empty) return;
  assert_string_equal(text_of(receiver, STAMP_AT), result == 0 ? IDS[task] : "");
  assert_string_equal(text_of(receiver, CONTENT_AT), result == 0 ? text : "");
  sublet_answer_waiting_task(&world.device, receiver.task, SUBLET_NOTHING);
}

static int32_t foretell_open(unsigned owner, const model_file *file, uint32_t mode) {
  if (!may(FILES, owner)) return SUBLET_DENIED;
  unsigned open_count = 0;
  for (unsigned index = 0; index < MEMBERS * SUBLET_MAX_DESCRIPTORS; index++) {
    open_count += model.members[task][index % MEMBERS].descriptors[index / MEMBERS].file != NULL;
  }
  if (open_count == SUBLET_MAX_DESCRIPTORS) return SUBLET_FULL;
  if ((mode & BOTH & ~file->access[task]) == 0) return 0;
  if (owner != task) return SUBLET_DENIED;
  if (mode <= BOTH) return SUBLET_NOT_FOUND;

  unsigned count = 0;
  unsigned flash_count = (mode & IN_FLASH) != 0;
  for (unsigned name = 0; name < NAMES; name++) {
    count += model.files[task][name].store != 0;
    flash_count += model.files[task][name].store == IN_FLASH;
  }
  return count < 4 && flash_count <= 2 ? 0 : SUBLET_FULL;
}

static void try_open(void) {
  const unsigned owner = below(3) == 0 ? task : another_task();
  const unsigned name = below(NAMES);
  const uint32_t mode = 1 + below(BOTH) + IN_RAM * below(3);
  model_file *file = &model.files[owner][name];
  int32_t expected = foretell_open(owner, file, mode);
  if (expected == 0) expected = ++model.last_numbers[task];
  assert_int_equal(open_file(caller->actor, IDS[owner], FILE_NAMES[name], mode), expected);
  if (expected < 0) return;

  if (file->store == 0) file->store = mode & (IN_RAM | IN_FLASH);
  file->owner = owner;
  file->access[owner] = BOTH;
  model_descriptor *vacant = caller->descriptors;
  while (vacant->file != NULL) {
    vacant++;
  }
  *vacant = (model_descriptor){file, expected, mode & BOTH};
  seen.childrens_opens += caller->handle != 0;
}

/* The number may be closed, revoked, a relative's or a stranger's. */
static void try_descriptor(void) {
  const model_member *holder = below(4) > 0 ? caller : &model.members[below(TASKS)][below(MEMBERS)];
  const int32_t number = holder->descriptors[below(SUBLET_MAX_DESCRIPTORS)].number;
  model_descriptor none = {0};
  model_descriptor *open = &none;
  for (unsigned index = 0; index < SUBLET_MAX_DESCRIPTORS; index++) {
    model_descriptor *own = &caller->descriptors[index];
    if (own->file != NULL && own->number == number) open = own;
  }

  const bool reads = (open->access & READ) != 0;
  const int32_t size = read_file(caller->actor, number, TEXT_SIZE);
  assert_int_equal(size, reads ? (int32_t)strlen(open->file->text) : SUBLET_DENIED);
  assert_string_equal(text_of(caller->actor, CONTENT_AT), reads ? open->file->text : "");
  seen.shared_reads += size > 0 && open->file->owner != task;

  const char *text = some_text();
  const bool writes = (open->access & WRITE) != 0;
  assert_int_equal(write_file(caller->actor, number, text), writes ? 0 : SUBLET_DENIED);
  if (writes) memcpy(open->file->text, text, strlen(text) + 1);
  if (below(2) > 0) return;
  assert_int_equal(close_file(caller->actor, number), open != &none ? 0 : SUBLET_DENIED);
  open->file = NULL;
}

static void set_access(model_file *file, unsigned holder, uint32_t access) {
  file->access[holder] = access;
  for (unsigned index = 0; index < MEMBERS * SUBLET_MAX_DESCRIPTORS; index++) {
    model_descriptor *open = &model.members[holder][index % MEMBERS].descriptors[index / MEMBERS];
    if (open->file == file && (open->access & ~access) != 0) open->file = NULL;
  }
}

static void forget(model_file *file) {
  for (unsigned holder = 0; holder < TASKS; holder++) {
    set_access(file, holder, 0);
  }
  *file = (model_file){0};
}

static int32_t foretell_own(const model_file *file) {
  if (!may(FILES, task)) return SUBLET_DENIED;
  return file->store != 0 ? 0 : SUBLET_NOT_FOUND;
}

static void try_grant(void) {
  const unsigned name = below(NAMES);
  const unsigned to = another_task();
  const uint32_t access = below(BOTH + 1);
  model_file *file = &model.files[task][name];
  int32_t expected = foretell_own(file);
  if (expected == 0 && !may(FILES, to)) expected = SUBLET_DENIED;
  assert_int_equal(grant_file(caller->actor, FILE_NAMES[name], IDS[to], access), expected);
  if (expected != 0) return;
  seen.revoked += (file->access[to] & ~access) != 0;
  set_access(file, to, access);
}

static void try_remove(void) {
  const unsigned name = below(NAMES);
  const int32_t expected = foretell_own(&model.files[task][name]);
  assert_int_equal(remove_file(caller->actor, FILE_NAMES[name]), expected);
  if (expected == 0) forget(&model.files[task][name]);
}

static void start_or_stop_child(void) {
  static const uint32_t BLOCKS[MEMBERS][2] = {{0}, {512, 1024}, {1536, 512}, {512, 512}};
  const unsigned member = 1 + below(MEMBERS - 1);
  model_member *family = model.members[task];
  const model_member *parent = &family[member == GRANDCHILD ? FIRST_CHILD : ROOT];
  const actor who = parent->actor;
  if (family[member].handle != 0) {
    assert_int_equal(CALL_AS(who, SUBLET_CALL_CHILD_STOP, (uint32_t)family[member].handle), 0);
    family[member] = (model_member){0};
    if (member == FIRST_CHILD) family[GRANDCHILD] = (model_member){0};
    return;
  }
  if (who.sandbox == NULL) return;

  const unsigned some = below(128);
  const unsigned rights = (some | below(128)) & (below(4) > 0 ? parent->rights : 127);
  char list[TEXT_SIZE] = "";
  for (size_t bit = 0, length = 0; bit < 7; bit++, length = strlen(list)) {
    if (rights >> bit & 1) (void)snprintf(list + length, sizeof list - length, "%s ", RIGHTS[bit]);
  }
  const int32_t handle =
      CALL_AS(who, SUBLET_CALL_CHILD_START, TEXT_AS(who, FIRST_AT, "kid"),
              TEXT_AS(who, SECOND_AT, list), BLOCKS[member][0], BLOCKS[member][1]);
  if (((rights | CHILDREN) & ~parent->rights) != 0) {
    assert_int_equal(handle, SUBLET_DENIED);
    seen.refused_children++;
    return;
  }
  void *partitions = sublet_service_state(&world.device, "partitions");
  const sublet_request request = {&world.device, partitions, who.task, who.sandbox, {{0}}, NULL};
  sublet_child *child = sublet_child_of_caller(&request, (uint32_t)handle);
  assert_non_null(child);
  family[member] = (model_member){{who.task, &child->sandbox}, handle, rights, {{0}}};
}

#define FAMILY(name, grants)                                                                       \
  "{\"task\":\"" name "\",\"placement\":%u,\"tier\":\"standard\",\"programs\":[\"" SCRIPTED "\"]," \
  "\"grants\":[" grants                                                                            \
  "],\"children\":[" CHILD("kid", SCRIPTED) "],\"childStackBytes\":12288,"                         \
                                            "\"stackBytes\":16384,\"memoryBytes\":2048}"

static void place_families(void) {
  static const char FORMAT[] = FAMILY("ann", PEER("bob") "," PEER("cat")) "," FAMILY(
      "bob", PEER("ann")) "," FAMILY("cat", PEER("ann")) "," FAMILY("eve", "");
  char tasks[sizeof FORMAT + 40];
  const unsigned *ids = model.placements;
  (void)snprintf(tasks, sizeof tasks, FORMAT, ids[0], ids[1], ids[2], ids[3]);
  place(tasks);
}

static void place_anew(void) {
  model.placements[task]++;
  place_families();
  for (unsigned other = 0; other < TASKS; other++) {
    model.channels[task][other] = model.channels[other][task] = (model_channel){0};
    for (unsigned name = 0; name < NAMES; name++) {
      set_access(&model.files[other][name], task, 0);
      if (other == task) forget(&model.files[task][name]);
    }
  }
}

static void cut_power(void) {
  reboot();
  memset(model.members, 0, sizeof model.members);
  memset(model.channels, 0, sizeof model.channels);
  for (unsigned each = 0; each < TASKS; each++) {
    model.members[each][ROOT] = (model_member){as(IDS[each]), 0, COMMON | PEERS[each], {{0}}};
    model.last_numbers[each] = 0;
    for (unsigned name = 0; name < NAMES; name++) {
      if (model.files[each][name].store == IN_RAM) forget(&model.files[each][name]);
    }
  }
}

static void take_step(void) {
  static void (*const MOVES[])(void) = {
      try_send,  try_receive, try_receive,        try_hand,       try_open,
      try_open,  try_open,    try_descriptor,     try_descriptor, try_descriptor,
      try_grant, try_grant,   start_or_stop_child};
  task = below(TASKS);
  caller = &model.members[task][below(MEMBERS)];
  if (caller->handle == 0) caller = &model.members[task][ROOT];
  // The model has no clock, and files_test.c covers wear.
  caller->actor.task->wear_paid_at_us = 0;

  const unsigned luck = below(1000);
  void (*move)(void) = MOVES[below(sizeof MOVES / sizeof *MOVES)];
  if (luck < 15) move = try_remove;
  if (luck < 2) move = luck == 0 ? cut_power : place_anew;
  move();
}

static void random_calls_get_the_answers_of_the_model(void **state) {
  (void)state;
  for (unsigned round = 1; round <= SEEDS; round++) {
    seed = round;
    place("");
    memset(&model, 0, sizeof model);
    place_families();
    cut_power();
    for (unsigned step = 0; step < STEPS; step++) {
      take_step();
    }
  }
  assert_in_range(seen.received, 50, SEEDS * STEPS);
  assert_in_range(seen.full, 50, SEEDS * STEPS);
  assert_in_range(seen.shared_reads, 50, SEEDS * STEPS);
  assert_in_range(seen.revoked, 50, SEEDS * STEPS);
  assert_in_range(seen.childrens_opens, 50, SEEDS * STEPS);
  assert_in_range(seen.refused_children, 50, SEEDS * STEPS);
}

int main(void) {
  const struct CMUnitTest tests[] = {WORLD_TEST(random_calls_get_the_answers_of_the_model)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
