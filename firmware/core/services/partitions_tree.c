/* Starts and stops children. All that keeps a child within its parent is checked here, once. */
#include "basics.h"
#include "partitions.h"
#include "rights.h"
#include "services.h"
#include "slow_calls.h"
#include <stdlib.h>
#include <string.h>

enum { MAX_RIGHTS_BYTES = 2048 };

sublet_child *sublet_child_in(sublet_family *family, const sublet_sandbox *sandbox) {
  SUBLET_FOR_EACH_CHILD(child, family) {
    if (&(*child)->sandbox == sandbox) return *child;
  }
  return NULL;
}

sublet_child *sublet_child_of_caller(const sublet_request *request, uint32_t handle) {
  sublet_family *family = sublet_family_of(request->state, request->device, request->task);
  if (family == NULL) return NULL;
  SUBLET_FOR_EACH_CHILD(child, family) {
    if ((uint32_t)(*child)->handle == handle && (*child)->parent == request->caller) return *child;
  }
  return NULL;
}

void sublet_child_stop(sublet_device *device, sublet_task *task, sublet_family *family,
                       sublet_child *child) {
  // This service hears of it as the others do, and stops the next generation.
  sublet_services_end_sandbox(device, task, &child->sandbox);
  sublet_sandbox_destroy(&child->sandbox);
  SUBLET_FOR_EACH_CHILD(place, family) {
    if (*place == child) *place = NULL;
  }
  free(child);
}

/* `list` has spaces between its rights. Gives zero, or the failure. */
static int32_t read_rights(const sublet_request *request, sublet_bytes list, uint32_t *rights) {
  if (list.size > MAX_RIGHTS_BYTES) return SUBLET_TOO_LARGE;
  char right[SUBLET_GRANT_SIZE];
  size_t length = 0;
  for (size_t index = 0; index <= list.size; index++) {
    if (index < list.size && list.bytes[index] != ' ') {
      if (length == sizeof right - 1) return SUBLET_DENIED;
      right[length++] = (char)list.bytes[index];
    } else if (length > 0) {
      right[length] = '\0';
      length = 0;
      if (!sublet_may(request, right, NULL)) return SUBLET_DENIED;
      *rights |= sublet_right_bit(request->task, right, NULL);
    }
  }
  return 0;
}

static const sublet_child_program *program_named(const sublet_family *family, const char *name) {
  for (size_t index = 0; family != NULL && index < SUBLET_MAX_CHILD_PROGRAMS; index++) {
    const sublet_child_program *source = &family->programs[index];
    if (source->program != NULL && strcmp(source->name, name) == 0) return source;
  }
  return NULL;
}

static bool is_lent_already(sublet_family *family, const sublet_sandbox *parent,
                            sublet_bytes block) {
  SUBLET_FOR_EACH_CHILD(child, family) {
    const sublet_sandbox *sibling = &(*child)->sandbox;
    const bool overlaps = block.bytes < sibling->memory + sibling->memory_bytes &&
                          sibling->memory < block.bytes + block.size;
    if ((*child)->parent == parent && overlaps) return true;
  }
  return false;
}

/* NULL unless the task has both a place and the stack for one more. */
static sublet_child **room_for(const sublet_task *task, sublet_family *family,
                               const sublet_child_program *source) {
  uint64_t stack_bytes = (uint64_t)source->stack_bytes + SUBLET_CHILD_OVERHEAD_BYTES;
  sublet_child **vacant = NULL;
  for (size_t index = 0; index < SUBLET_MAX_CHILDREN; index++) {
    const sublet_child *child = family->children[index];
    if (child != NULL) {
      stack_bytes += (uint64_t)child->source->stack_bytes + SUBLET_CHILD_OVERHEAD_BYTES;
    } else if (vacant == NULL) {
      vacant = &family->children[index];
    }
  }
  return stack_bytes <= task->child_stack_bytes ? vacant : NULL;
}

static sublet_child *create(const sublet_child_program *source, sublet_bytes block) {
  sublet_child *child = calloc(1, sizeof *child);
  if (child == NULL) return NULL;
  child->source = source;
  // If that leaves too little, the child faults at its first turn with a stack overflow.
  const uint32_t stack_bytes = source->stack_bytes - source->program->instance_bytes;
  if (sublet_sandbox_create_within(&child->sandbox, source->program, stack_bytes, block.bytes,
                                   block.size)) {
    return child;
  }
  free(child);
  return NULL;
}

static int32_t start(const sublet_request *request) {
  if (!sublet_may(request, "children", NULL)) return SUBLET_DENIED;
  char name[SUBLET_NAME_SIZE];
  if (!sublet_read_name(request->buffers[0], name, sizeof name)) return SUBLET_INVALID;
  uint32_t rights = 0;
  const int32_t failure = read_rights(request, request->buffers[1], &rights);
  if (failure < 0) return failure;

  sublet_family *family = sublet_family_of(request->state, request->device, request->task);
  const sublet_child_program *source = program_named(family, name);
  if (source == NULL) return SUBLET_NOT_FOUND;
  if (source->program->instance_bytes > source->stack_bytes) return SUBLET_TOO_LARGE;
  const sublet_bytes block = request->buffers[2];
  if (block.size == 0 || is_lent_already(family, request->caller, block)) return SUBLET_INVALID;

  const sublet_child *parent = sublet_child_in(family, request->caller);
  const uint32_t depth = parent != NULL ? parent->depth + 1 : 1;
  sublet_child **place = room_for(request->task, family, source);
  if (place == NULL || depth > SUBLET_MAX_CHILD_DEPTH) return SUBLET_FULL;
  sublet_child *child = create(source, block);
  if (child == NULL) return SUBLET_FULL;

  family->last_handle = family->last_handle % INT32_MAX + 1;
  child->handle = family->last_handle;
  child->parent = request->caller;
  child->depth = depth;
  child->sandbox.withheld_rights = ~rights;
  *place = child;
  ((sublet_partitions *)request->state)->has_news = true;
  return child->handle;
}

sublet_call_outcome sublet_serve_child_start(const sublet_request *request) {
  return sublet_serve_slow(request, start);
}

sublet_call_outcome sublet_serve_child_stop(const sublet_request *request) {
  sublet_child *child = sublet_child_of_caller(request, request->arguments[0]);
  if (child == NULL) return sublet_answer(request, SUBLET_NOT_FOUND);
  const uint64_t began_us = sublet_now_us(request->device);
  sublet_partitions *partitions = request->state;
  sublet_child_stop(request->device, request->task,
                    sublet_family_of(partitions, request->device, request->task), child);
  sublet_bill_slow_work(request, began_us);
  partitions->has_news = true;
  return sublet_answer(request, 0);
}
