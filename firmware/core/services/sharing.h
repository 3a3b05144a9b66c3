/* How mailboxes and files tell tasks apart. An image may have either without the other. */
#ifndef SUBLET_SHARING_H
#define SUBLET_SHARING_H

#include "desired.h"
#include "sublet/service.h"
#include <string.h>

/*
 * Finds the caller's own task or one of its peers, and gives zero or a failure. The right comes
 * first, so that a stranger cannot learn who is on the device.
 */
static inline int32_t sublet_sharing_find_task(const sublet_request *request, sublet_bytes given,
                                               sublet_task **found) {
  char id[SUBLET_ID_SIZE];
  *found = request->task;
  if (given.size == 0) return 0;
  if (!sublet_read_name(given, id, sizeof id)) return SUBLET_INVALID;
  if (strcmp(id, request->task->account->task) == 0) return 0;
  if (!sublet_may(request, "peer", id)) return SUBLET_DENIED;
  *found = sublet_task_named(request->device, id);
  return *found != NULL ? 0 : SUBLET_NOT_FOUND;
}

/* It tells a task from an earlier one of the same id, whose end the device never heard of. */
static inline uint32_t sublet_sharing_placement(const cJSON *desired, const sublet_task *task) {
  const cJSON *tasks = sublet_json_get(desired, "tasks");
  const cJSON *entry = sublet_desired_find(tasks, "task", task->account->task);
  return (uint32_t)sublet_json_get_whole(entry, "placement", 0);
}

#endif
