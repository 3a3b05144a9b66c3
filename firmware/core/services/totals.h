/* How much each task holds in its mailbox or its files, as the inventory lists it. */
#ifndef SUBLET_TOTALS_H
#define SUBLET_TOTALS_H

#include "json_writer.h"
#include "sublet/task.h"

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
