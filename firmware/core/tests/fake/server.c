#include "server.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each epoch's report with the highest `seq`. */
static cJSON *newest_by_epoch;

uint64_t number_in(const cJSON *object, const char *field) {
  const cJSON *item = field != NULL ? cJSON_GetObjectItem(object, field) : object;
  return item != NULL ? (uint64_t)item->valuedouble : 0;
}

const char *text_in(const cJSON *object, const char *field) {
  const cJSON *item = field != NULL ? cJSON_GetObjectItem(object, field) : object;
  return item != NULL && item->valuestring != NULL ? item->valuestring : "";
}

static bool matches(const cJSON *object, const char *field, const char *wanted) {
  return wanted == NULL || strcmp(text_in(object, field), wanted) == 0;
}

const cJSON *entry_of(const cJSON *entries, const char *task) {
  const cJSON *entry = NULL;
  cJSON_ArrayForEach(entry, entries) {
    if (matches(entry, "task", task)) return entry;
  }
  return NULL;
}

const cJSON *reported(const char *list, const char *task, const char *field) {
  return cJSON_GetObjectItem(entry_of(cJSON_GetObjectItem(server.report, list), task), field);
}

uint64_t ticks_in(const cJSON *report, const char *task, const char *tier) {
  const cJSON *entries = cJSON_GetObjectItem(report, "tasks");
  const cJSON *entry = NULL;
  uint64_t ticks = 0;
  cJSON_ArrayForEach(entry, entries) {
    const bool counts = matches(entry, "task", task) && matches(entry, "tier", tier);
    if (counts) ticks += number_in(entry, "ticks");
  }
  return ticks;
}

uint64_t billed_ticks(const char *task, const char *tier) {
  const cJSON *report = NULL;
  uint64_t ticks = 0;
  cJSON_ArrayForEach(report, newest_by_epoch) {
    ticks += ticks_in(report, task, tier);
  }
  return ticks;
}

unsigned event_count(const char *kind, const char *task) {
  const cJSON *event = NULL;
  unsigned count = 0;
  cJSON_ArrayForEach(event, server.events) {
    if (matches(event, "kind", kind) && matches(event, "task", task)) count++;
  }
  return count;
}

const cJSON *last_event(const char *kind) {
  const cJSON *event = NULL;
  const cJSON *last = NULL;
  cJSON_ArrayForEach(event, server.events) {
    if (matches(event, "kind", kind)) last = event;
  }
  return last;
}

static void keep_events(const cJSON *report) {
  const cJSON *events = cJSON_GetObjectItem(report, "events");
  const cJSON *event = NULL;
  cJSON_ArrayForEach(event, events) {
    char key[SETTING_SIZE];
    (void)snprintf(key, sizeof key, "%s/%u", text_in(report, "epoch"),
                   (unsigned)number_in(event, "id"));
    if (cJSON_HasObjectItem(server.events, key)) continue;
    cJSON_AddItemToObject(server.events, key, cJSON_Duplicate(event, true));
  }
}

/* The real server would hold such a report for review. */
static void check_plausible(const cJSON *report, const cJSON *previous) {
  const cJSON *entries = cJSON_GetObjectItem(previous, "tasks");
  const cJSON *entry = NULL;
  cJSON_ArrayForEach(entry, entries) {
    const uint64_t ticks = ticks_in(report, text_in(entry, "task"), text_in(entry, "tier"));
    assert_true(ticks >= number_in(entry, "ticks"));
  }
  assert_true(number_in(report, "elapsedMs") >= number_in(previous, "elapsedMs"));
  assert_true(ticks_in(report, NULL, NULL) <= number_in(report, "elapsedMs") + SUBLET_MAX_SLICE_MS);
}

static void count(const cJSON *report) {
  if (newest_by_epoch == NULL) newest_by_epoch = cJSON_CreateObject();
  const char *epoch = text_in(report, "epoch");
  const cJSON *previous = cJSON_GetObjectItem(newest_by_epoch, epoch);
  if (previous == NULL) server.epochs++;
  if (number_in(report, "seq") <= number_in(previous, "seq")) return;

  check_plausible(report, previous);
  cJSON_DeleteItemFromObject(newest_by_epoch, epoch);
  cJSON_AddItemToObject(newest_by_epoch, epoch, cJSON_Duplicate(report, true));
}

/* The test runner checks these against the server's own schema. */
static void record(const char *text) {
  const char *path = getenv("SUBLET_REPORTS_FILE");
  FILE *file = path != NULL ? fopen(path, "a") : NULL;
  if (file == NULL) return;
  assert_true(fprintf(file, "%s\n", text) > 0);
  assert_int_equal(fclose(file), 0);
}

static void replace(cJSON **kept, const cJSON *newer) {
  if (newer == NULL) return;
  cJSON_Delete(*kept);
  *kept = cJSON_Duplicate(newer, true);
}

void server_take_report(const char *text) {
  cJSON *report = cJSON_Parse(text);
  assert_non_null(report);
  record(text);
  count(report);
  keep_events(report);
  if (server.watch_report != NULL) server.watch_report(report, strlen(text));

  if (cJSON_HasObjectItem(report, "final")) {
    server.final_reports++;
  } else {
    server.reports++;
    replace(&server.report, report);
    replace(&server.inventory, cJSON_GetObjectItem(report, "inventory"));
  }

  if (cJSON_HasObjectItem(report, "ack") && !server.loses_answers) {
    char answer[SETTING_SIZE];
    (void)snprintf(answer, sizeof answer, "{\"epoch\":\"%s\",\"seq\":%u}", text_in(report, "epoch"),
                   (unsigned)number_in(report, "seq"));
    deliver(SUBLET_CHANNEL_ACK, answer, strlen(answer));
  }
  cJSON_Delete(report);
}

void server_forget_reports(void) {
  cJSON_Delete(newest_by_epoch);
  newest_by_epoch = NULL;
  cJSON_Delete(server.report);
  cJSON_Delete(server.inventory);
  cJSON_Delete(server.events);
}
