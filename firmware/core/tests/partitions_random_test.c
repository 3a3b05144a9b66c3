/* Every partition of two tasks makes seeded random calls, and a model says what each must give. */
#include "fake/families.h"
#include <stdio.h>

enum { CALL_RIGHTS = 88, SEEDS = 12, STEPS = 3000, MAX_NODES = 2 * (SUBLET_MAX_CHILDREN + 1) };

/* The tasks lack the last. */
static const char *const RIGHTS[] = {"children", "files", "secrets", "sensor:heat", "service:mac"};
enum { RIGHT_COUNT = 5, MAY_HAVE_CHILDREN = 1, TASKS_RIGHTS = 15 };

typedef struct node {
  /* NULL if the node is free. */
  const char *task;
  struct node *parent;
  uint8_t *memory;
  int32_t handle;
  uint32_t size;
  uint32_t rights;
  uint32_t depth;
} node;

static node nodes[MAX_NODES];
static uint32_t seed;
static unsigned steps;
static unsigned ended_in_model;
static unsigned ended_on_device;
static unsigned starts_at_depth[SUBLET_MAX_CHILD_DEPTH + 1];

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is the name of a variable.
#define FOR_EACH_NODE(each)                                                                        \
  for (node *each = nodes; each < nodes + MAX_NODES; each++)                                       \
    if (each->task != NULL)
// NOLINTEND(bugprone-macro-parentheses)

static uint32_t below(uint32_t limit) {
  seed = seed * 1664525U + 1013904223U;
  return (seed >> 8U) % limit;
}

static sublet_call_outcome serve_rights(const sublet_request *request) {
  uint32_t rights = 0;
  for (uint32_t index = 0; index < RIGHT_COUNT; index++) {
    if (sublet_may(request, RIGHTS[index], NULL)) rights |= 1U << index;
  }
  return sublet_answer(request, rights);
}

static void count_end(sublet_device *device, void *state, sublet_task *task,
                      const sublet_sandbox *sandbox) {
  (void)device, (void)state, (void)task, (void)sandbox;
  ended_on_device++;
}

static const sublet_host_call CALLS[] = {{CALL_RIGHTS, 0, serve_rights}};
static const sublet_service PROBE = {
    .name = "probe", .calls = CALLS, .call_count = 1, .end_sandbox = count_end};
static const sublet_service *const SERVICES[] = {&PROBE, &sublet_partitions_service, NULL};

static node *add(node added) {
  node *vacant = nodes;
  while (vacant->task != NULL) {
    vacant++;
  }
  *vacant = added;
  return vacant;
}

static void forget(node *gone) {
  FOR_EACH_NODE(each) {
    if (each->parent == gone) forget(each);
  }
  *gone = (node){0};
  ended_in_model++;
}

/* A child is known by its memory alone, so that must be exactly the block that it was given. */
static node *identify(void) {
  const sublet_sandbox *sandbox = sublet_sandbox_running();
  FOR_EACH_NODE(each) {
    if (each->memory == sandbox->memory && each->size == sandbox->memory_bytes) return each;
  }
  assert_false(sandbox->borrows_memory);
  return add((node){.task = is_running("roomy") ? "roomy" : "tight",
                    .memory = sandbox->memory,
                    .size = sandbox->memory_bytes,
                    .rights = TASKS_RIGHTS});
}

/* Zero if it must start. */
static int32_t refusal_of(const node *child) {
  const node *parent = child->parent;
  if (((child->rights | MAY_HAVE_CHILDREN) & ~parent->rights) != 0) return SUBLET_DENIED;
  unsigned count = 0;
  FOR_EACH_NODE(each) {
    count += each->task == child->task && each->parent != NULL;
    if (each->parent != parent) continue;
    for (const uint8_t *byte = child->memory; byte < child->memory + child->size; byte++) {
      if (byte >= each->memory && byte < each->memory + each->size) return SUBLET_INVALID;
    }
  }
  const unsigned most = strcmp(child->task, "roomy") == 0 ? SUBLET_MAX_CHILDREN : 3;
  return count == most || child->depth > SUBLET_MAX_CHILD_DEPTH ? SUBLET_FULL : 0;
}

static void try_start(node *self) {
  if (self->size < 2 * FIRST_BLOCK) return;
  // Near multiples of 64, so that blocks often touch, or overlap by one byte.
  const uint32_t address = FIRST_BLOCK + 64 * below((self->size - FIRST_BLOCK) / 64) + below(2);
  const uint32_t room = self->size - address;
  const uint32_t size = below(3) == 0 || room < 128 ? room : 128;
  node child = {.task = self->task, .parent = self, .depth = self->depth + 1};
  child.memory = self->memory + address;
  child.size = size;
  child.rights = below(3) == 0 ? below(1U << RIGHT_COUNT) : self->rights & ~(2U * below(8));
  char list[64] = "";
  for (uint32_t index = 0; index < RIGHT_COUNT; index++) {
    if ((child.rights >> index & 1U) == 0) continue;
    (void)snprintf(list + strlen(list), sizeof list - strlen(list), "%s ", RIGHTS[index]);
  }

  const int32_t refusal = refusal_of(&child);
  const uint8_t before = child.memory[size - 1] |= 0x80U;
  child.handle = start_child("script", list, address, size);
  assert_int_equal(child.handle > 0 ? 0 : child.handle, refusal);
  assert_int_equal(child.memory[size - 1], refusal == 0 ? 0 : before);
  if (refusal == 0) starts_at_depth[add(child)->depth]++;
}

static void try_run(const node *self, node *child) {
  const uint32_t loan_us = below(30 * MS);
  const uint64_t before_us = true_us(self->task);
  const int32_t result = run_child(child->handle, loan_us);
  assert_in_range(result, SUBLET_CHILD_RETURNED, SUBLET_CHILD_FAULTED + SUBLET_TRAP_UNREACHABLE);
  // A deeper parent may itself be paused in this call, while its task does other work.
  if (self->parent == NULL) assert_in_range(true_us(self->task) - before_us, 0, loan_us);
}

static void try_handle(node *self, int32_t handle, bool stops) {
  node *child = NULL;
  FOR_EACH_NODE(each) {
    if (each->parent == self && each->handle == handle) child = each;
  }
  if (child == NULL) {
    assert_int_equal(stops ? stop_child(handle) : run_child(handle, MS), SUBLET_NOT_FOUND);
  } else if (stops) {
    forget(child);
    assert_int_equal(stop_child(handle), 0);
  } else {
    try_run(self, child);
  }
}

static void take_a_step(node *self) {
  assert_int_equal(CALL(CALL_RIGHTS, 0), self->rights);
  assert_int_equal(ended_on_device, ended_in_model);
  const uint32_t choice = below(100);
  if (choice < 20) {
    try_start(self);
  } else if (choice < 90) {
    try_handle(self, nodes[below(MAX_NODES)].handle, choice < 28);
  } else if (choice < 99 || self->parent == NULL) {
    work(1 + below(4 * MS));
  } else {
    forget(self);
    sublet_sandbox_trap(SUBLET_TRAP_UNREACHABLE);
  }
}

static void act_at_random(void) {
  node *self = identify();
  for (uint32_t left = below(30); left > 0 && steps < STEPS; left--, steps++) {
    take_a_step(self);
  }
  if (steps >= STEPS) CALL(SUBLET_CALL_SLEEP_MS, UINT32_MAX);
}

static void children_stay_within_their_parents(void **state) {
  for (uint32_t round = 1; round <= SEEDS; round++) {
    world_open(state);
    memset(nodes, 0, sizeof nodes);
    seed = round;
    steps = ended_in_model = ended_on_device = 0;
    script = act_at_random;
    world.boot.services = SERVICES;
    reset_now(SUBLET_RESET_POWER_ON);
    order(PARENT("roomy", CHILD("script", SCRIPTED), 40960) "," //
          PARENT("tight", CHILD("script", SCRIPTED), 16383),
          "");
    run_for(2 * MINUTE);

    assert_true(steps >= STEPS);
    assert_int_equal(billed_ticks("roomy", NULL), true_us("roomy") / MS);
    assert_int_equal(billed_ticks("tight", NULL), true_us("tight") / MS);
    order("", "");
    run_for(SECOND);
    FOR_EACH_NODE(each) {
      if (each->parent == NULL) forget(each);
    }
    assert_int_equal(ended_on_device, ended_in_model);
    world_close(state);
  }
  assert_true(starts_at_depth[SUBLET_MAX_CHILD_DEPTH] > 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(children_stay_within_their_parents)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
