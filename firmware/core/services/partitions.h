/*
 * Nested partitions, after Pip-MPU. A child's memory is a block of its parent's, its rights are
 * some of its parent's, and it runs only on time that its parent lends it.
 */
#ifndef SUBLET_PARTITIONS_H
#define SUBLET_PARTITIONS_H

#include "sublet/service.h"

enum {
  SUBLET_MAX_CHILD_PROGRAMS = 4,
  /* Of one task, at all depths. */
  SUBLET_MAX_CHILDREN = 8,
  SUBLET_MAX_CHILD_DEPTH = 3,
  /* Besides its stack: its record, and what a board's port adds to a context. */
  SUBLET_CHILD_OVERHEAD_BYTES = 3072,
};

/* Why a parent has the CPU back. */
enum {
  SUBLET_CHILD_RETURNED,
  SUBLET_CHILD_YIELDED,
  SUBLET_CHILD_SLEEPING,
  SUBLET_CHILD_WAITING,
  SUBLET_CHILD_OUT_OF_TIME,
  /* Plus the trap. The child is gone. */
  SUBLET_CHILD_FAULTED = 16,
};

typedef struct {
  char name[SUBLET_NAME_SIZE];
  /* NULL if the image holds no version of it. */
  const sublet_program *program;
  /* Its instance comes out of this too. */
  uint32_t stack_bytes;
} sublet_child_program;

typedef struct {
  sublet_sandbox sandbox;
  sublet_sandbox *parent;
  const sublet_child_program *source;
  int32_t handle;
  uint32_t depth;
  /* Its parent is in a call to run it, and has lent it `loan_us` more. */
  bool is_lent;
  uint32_t loan_us;
  /* It is in a service's call, which is served again whenever it is run. */
  bool is_waiting;
  uint64_t wait_ends_us;
  uint64_t wake_at_us;
  /* Its descendants' time too. */
  uint64_t cpu_us;
} sublet_child;

/* A task's child programs, and all its descendants. */
typedef struct {
  sublet_child_program programs[SUBLET_MAX_CHILD_PROGRAMS];
  sublet_child *children[SUBLET_MAX_CHILDREN];
  int32_t last_handle;
} sublet_family;

typedef struct {
  /* By the task's slot. NULL for one without child programs. */
  sublet_family *families[SUBLET_MAX_TASKS];
  /* For the inventory. */
  bool has_news;
  uint64_t quiet_until_us;
} sublet_partitions;

// NOLINTBEGIN(bugprone-macro-parentheses): `place` is the name of a variable.
#define SUBLET_FOR_EACH_CHILD(place, family)                                                       \
  for (sublet_child **place = (family)->children;                                                  \
       place < (family)->children + SUBLET_MAX_CHILDREN; place++)                                  \
    if (*place != NULL)
// NOLINTEND(bugprone-macro-parentheses)

static inline sublet_family *sublet_family_of(const sublet_partitions *partitions,
                                              const sublet_device *device,
                                              const sublet_task *task) {
  return partitions->families[sublet_slot_of(device, task)];
}

/* The child whose sandbox this is, or NULL for the task's own. */
sublet_child *sublet_child_in(sublet_family *family, const sublet_sandbox *sandbox);

/* NULL unless it is the caller's own child. */
sublet_child *sublet_child_of_caller(const sublet_request *request, uint32_t handle);

/* Stops it, and its descendants before it. */
void sublet_child_stop(sublet_device *device, sublet_task *task, sublet_family *family,
                       sublet_child *child);

sublet_call_outcome sublet_serve_child_start(const sublet_request *request);
sublet_call_outcome sublet_serve_child_run(const sublet_request *request);
sublet_call_outcome sublet_serve_child_stop(const sublet_request *request);

void sublet_partitions_describe(const sublet_device *device, const void *state,
                                struct sublet_json *json);

#endif
