/* What mailboxes and files have in common. An image may have either without the other. */
#ifndef SUBLET_SHARING_H
#define SUBLET_SHARING_H

#include "basics.h"
#include "desired.h"
#include "json_writer.h"
#include "sublet/service.h"
#include <stdlib.h>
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

/* One task's line in the inventory. */
typedef struct {
  const sublet_task *task;
  /* NULL for a mailbox. */
  const char *store;
  uint32_t count;
  uint32_t bytes;
} sublet_total;

/* A list of them, which is left out while it is empty. */
typedef struct {
  sublet_json *json;
  const char *name;
  bool is_open;
} sublet_totals;

static inline void sublet_total_add(sublet_total *total, uint32_t bytes) {
  total->count++;
  total->bytes += bytes;
}

static inline void sublet_totals_write(sublet_totals *list, const sublet_total *total) {
  if (total->count == 0) return;
  if (!list->is_open) sublet_json_open(list->json, list->name, '[');
  list->is_open = true;
  sublet_json_open(list->json, NULL, '{');
  sublet_json_text(list->json, "task", total->task->account->task);
  if (total->store != NULL) sublet_json_text(list->json, "store", total->store);
  sublet_json_whole(list->json, "count", total->count);
  sublet_json_whole(list->json, "bytes", total->bytes);
  sublet_json_close(list->json, '}');
}

static inline void sublet_totals_end(const sublet_totals *list) {
  if (list->is_open) sublet_json_close(list->json, ']');
}

#endif
