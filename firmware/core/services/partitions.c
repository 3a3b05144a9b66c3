/* The service: which programs each task may start, and when the server hears of its children. */
#include "partitions.h"
#include "basics.h"
#include "events.h"
#include "json_reader.h"
#include "placements.h"
#include "turn.h"
#include <stdlib.h>
#include <string.h>

#define NEWS_INTERVAL_US SUBLET_MINUTE_US

static uint32_t read_bytes(const cJSON *entry, const char *name) {
  return (uint32_t)sublet_min(sublet_json_get_whole(entry, name, 0), UINT32_MAX);
}

/* Gives how many there are. */
static size_t read_programs(const sublet_image *image, const cJSON *entries,
                            sublet_child_program *programs) {
  size_t count = 0;
  const cJSON *entry = NULL;
  cJSON_ArrayForEach(entry, entries) {
    const char *name = sublet_json_get_id(entry, "name");
    if (name == NULL || count == SUBLET_MAX_CHILD_PROGRAMS) continue;
    sublet_child_program *child = &programs[count++];
    sublet_copy_text(child->name, sizeof child->name, name);
    child->program = sublet_choose_program(image, sublet_json_get(entry, "programs"));
    child->stack_bytes = read_bytes(entry, "stackBytes");
  }
  return count;
}

static bool are_same(const sublet_child_program *known, const sublet_child_program *wanted) {
  for (size_t index = 0; index < SUBLET_MAX_CHILD_PROGRAMS; index++, known++, wanted++) {
    if (strcmp(known->name, wanted->name) != 0 || known->program != wanted->program ||
        known->stack_bytes != wanted->stack_bytes) {
      return false;
    }
  }
  return true;
}

static void remove_task(sublet_device *device, void *state, sublet_task *task) {
  sublet_family **family = &((sublet_partitions *)state)->families[sublet_slot_of(device, task)];
  free(*family);
  *family = NULL;
  task->child_stack_bytes = 0;
}

static void configure_task(sublet_device *device, sublet_partitions *partitions, sublet_task *task,
                           const cJSON *entry) {
  sublet_family wanted = {0};
  const size_t count =
      read_programs(&device->boot->image, sublet_json_get(entry, "children"), wanted.programs);
  const uint32_t stack_bytes =
      (uint32_t)sublet_min(read_bytes(entry, "childStackBytes"), task->stack_bytes);

  sublet_family **family = &partitions->families[sublet_slot_of(device, task)];
  if (*family == NULL && count == 0) return;
  if (*family != NULL && stack_bytes == task->child_stack_bytes &&
      are_same((*family)->programs, wanted.programs)) {
    return;
  }

  // Starting afresh ends a child whose program was revoked, and divides the stack anew.
  if (task->sandbox.program != NULL) task->wake_at_us = 0;
  sublet_task_stop(device, task);
  remove_task(device, partitions, task);
  *family = count > 0 ? malloc(sizeof **family) : NULL;
  if (*family == NULL) return;
  **family = wanted;
  task->child_stack_bytes = stack_bytes;
}

static void configure(sublet_device *device, void *state, const cJSON *desired) {
  const cJSON *entry = NULL;
  cJSON_ArrayForEach(entry, sublet_json_get(desired, "tasks")) {
    sublet_task *task = sublet_task_named(device, sublet_json_get_id(entry, "task"));
    if (task != NULL) configure_task(device, state, task, entry);
  }
}

static void end_sandbox(sublet_device *device, void *state, sublet_task *task,
                        const sublet_sandbox *sandbox) {
  sublet_partitions *partitions = state;
  sublet_family *family = sublet_family_of(partitions, device, task);
  if (family == NULL) return;
  SUBLET_FOR_EACH_CHILD(child, family) {
    if ((*child)->parent != sandbox) continue;
    sublet_child_stop(device, task, family, *child);
    partitions->has_news = true;
  }
}

/* A program can start children in a loop, so news waits for a report that is due anyway. */
static uint64_t tend(sublet_device *device, void *state) {
  sublet_partitions *partitions = state;
  const bool is_due = partitions->has_news && sublet_now_us(device) >= partitions->quiet_until_us;
  if (is_due && sublet_add_inventory_to_next_report(device)) {
    partitions->has_news = false;
    partitions->quiet_until_us = sublet_now_us(device) + NEWS_INTERVAL_US;
  }
  return SUBLET_NEVER;
}

static void close_families(void *state) {
  sublet_partitions *partitions = state;
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    free(partitions->families[slot]);
  }
}

static sublet_call_outcome serve_memory_bytes(const sublet_request *request) {
  return sublet_answer(request, request->caller->memory_bytes);
}

static const sublet_host_call CALLS[] = {
    {SUBLET_CALL_CHILD_START, 3, sublet_serve_child_start},
    {SUBLET_CALL_CHILD_RUN, 0, sublet_serve_child_run},
    {SUBLET_CALL_CHILD_STOP, 0, sublet_serve_child_stop},
    {SUBLET_CALL_MEMORY_BYTES, 0, serve_memory_bytes},
};

const sublet_service sublet_partitions_service = {
    .name = "partitions",
    .state_bytes = sizeof(sublet_partitions),
    .calls = CALLS,
    .call_count = sizeof CALLS / sizeof *CALLS,
    .configure = configure,
    .end_sandbox = end_sandbox,
    .remove_task = remove_task,
    .tend = tend,
    .describe = sublet_partitions_describe,
    .close = close_families,
};
