/* The inventory's `partitions`: each task that has its memory, and the tree below it. */
#include "json_writer.h"
#include "partitions.h"
#include "rights.h"

static void write_child(sublet_family *family, const sublet_child *child, sublet_json *json) {
  const sublet_child *parent = sublet_child_in(family, child->parent);
  sublet_json_open(json, NULL, '{');
  sublet_json_whole(json, "id", (uint64_t)child->handle);
  if (parent != NULL) sublet_json_whole(json, "parent", (uint64_t)parent->handle);
  sublet_json_text(json, "name", child->source->name);
  sublet_json_whole(json, "memoryBytes", child->sandbox.memory_bytes);
  sublet_json_whole(json, "rightBits", ~child->sandbox.withheld_rights);
  sublet_json_whole(json, "cpuUs", child->cpu_us);
  sublet_json_close(json, '}');
}

static void write_family(const sublet_task *task, sublet_family *family, sublet_json *json) {
  sublet_json_open(json, "rights", '[');
  for (size_t index = 0; sublet_right_at(task, index) != NULL; index++) {
    sublet_json_text(json, NULL, sublet_right_at(task, index));
  }
  sublet_json_close(json, ']');

  sublet_json_open(json, "children", '[');
  SUBLET_FOR_EACH_CHILD(child, family) {
    write_child(family, *child, json);
  }
  sublet_json_close(json, ']');
}

void sublet_partitions_describe(const sublet_device *device, const void *state, sublet_json *json) {
  sublet_json_open(json, "partitions", '{');
  sublet_json_whole(json, "taskMemoryBytes", device->boot->task_memory_bytes);
  sublet_json_open(json, "tasks", '[');
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    const sublet_task *task = &device->scheduler.tasks[slot];
    if (task->state != SUBLET_TASK_READY) continue;
    sublet_json_open(json, NULL, '{');
    sublet_json_text(json, "task", task->account->task);
    sublet_json_whole(json, "memoryBytes", task->memory_bytes);
    sublet_family *family = sublet_family_of(state, device, task);
    if (family != NULL) write_family(task, family, json);
    sublet_json_close(json, '}');
  }
  sublet_json_close(json, ']');
  sublet_json_close(json, '}');
}
