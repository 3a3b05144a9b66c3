/* What the tests of secrets and of trusted services share: tasks that make one call when asked. */
#ifndef FAKE_VAULTS_H
#define FAKE_VAULTS_H

#include "crypto.h"
#include "families.h"
#include <stdio.h>

#define BOTH_GRANTS "\"service:mac\",\"service:sign\""

enum { OUTPUT_AT = 256, OUTPUT_BYTES = 1024, MESSAGE_AT = 2048, NO_ANSWER = INT32_MIN };

/* The next call, who is to make it, and what came of it. */
static struct {
  const char *task;
  void (*action)(void);
  /* If set, a child with these rights does the action. */
  const char *child_rights;

  uint32_t number;
  const char *name;
  const void *message;
  uint32_t size;
  uint32_t capacity;

  int32_t result;
  uint8_t output[OUTPUT_BYTES];
} errand;

static char task_list[32 * 1024];

static inline void make_call(void) {
  if (errand.number == SUBLET_CALL_SECRET_READ) {
    errand.result = CALL(errand.number, TEXT_AT(0, errand.name), OUTPUT_AT, errand.capacity);
  } else {
    memcpy(own_memory() + MESSAGE_AT, errand.message, errand.size);
    errand.result = CALL(errand.number, TEXT_AT(0, errand.name), MESSAGE_AT, errand.size, OUTPUT_AT,
                         errand.capacity);
  }
  memcpy(errand.output, own_memory() + OUTPUT_AT, OUTPUT_BYTES);
  memset(own_memory() + OUTPUT_AT, 0, OUTPUT_BYTES);
}

static inline void await_errand(void) {
  if (sublet_sandbox_running()->borrows_memory) {
    errand.action();
    return;
  }
  if (errand.task != NULL && is_running(errand.task)) {
    errand.task = NULL;
    if (errand.child_rights == NULL) {
      errand.action();
    } else {
      const int32_t child = start_child("helper", errand.child_rights, 8192, 8192);
      run_child(child, UINT32_MAX);
      stop_child(child);
    }
  }
  CALL(SUBLET_CALL_SLEEP_MS, 100);
}

static inline int vaults_open(void **state) {
  world_open(state);
  crypto = (fake_crypto){0};
  memset(&errand, 0, sizeof errand);
  errand.capacity = OUTPUT_BYTES;
  task_list[0] = '\0';
  script = await_errand;
  return 0;
}

#define VAULT_TEST(test) cmocka_unit_test_setup_teardown(test, vaults_open, world_close)

/* Adds a task to the next orders. `sealed` may be NULL. */
static inline void add_task(const char *task, const char *sealed, const char *grants) {
  const size_t used = strlen(task_list);
  (void)snprintf(task_list + used, sizeof task_list - used,
                 "%s{\"task\":\"%s\",\"tier\":\"short\",\"programs\":[\"" SCRIPTED "\"],"
                 "\"%s\":\"%s\",\"grants\":[%s],\"children\":[%s],\"childStackBytes\":4096,"
                 "\"stackBytes\":8192,\"memoryBytes\":16384}",
                 used > 0 ? "," : "", task, sealed != NULL ? "secrets" : "unknown",
                 sealed != NULL ? sealed : "", grants, CHILD("helper", SCRIPTED));
}

static inline void send_orders(const char *settings) {
  order(task_list, settings);
  task_list[0] = '\0';
  run_for(2 * SECOND);
}

static inline int32_t have_done(const char *task, void (*action)(void)) {
  errand.task = task;
  errand.action = action;
  errand.result = NO_ANSWER;
  run_for(SECOND);
  errand.task = NULL;
  return errand.result;
}

static inline int32_t call_as(const char *task, uint32_t number, const char *name,
                              const void *message, size_t size) {
  errand.number = number;
  errand.name = name;
  errand.message = message;
  errand.size = (uint32_t)size;
  return have_done(task, make_call);
}

static inline int32_t read_as(const char *task, const char *name) {
  return call_as(task, SUBLET_CALL_SECRET_READ, name, NULL, 0);
}

/* Appends a record at `used`, and gives the new size. */
static inline size_t put_secret(uint8_t *records, size_t used, uint8_t use, const char *name,
                                const void *value, size_t size) {
  records[used++] = use;
  records[used++] = (uint8_t)strlen(name);
  for (; *name != '\0'; name++) {
    records[used++] = (uint8_t)*name;
  }
  records[used++] = (uint8_t)(size / 256);
  records[used++] = (uint8_t)(size % 256);
  memcpy(records + used, value, size);
  return used + size;
}

static inline const char *seal_one(const char *task, uint8_t use, const char *name,
                                   const void *value, size_t size) {
  uint8_t records[2048];
  return seal_for(task, records, put_secret(records, 0, use, name, value, size));
}

#endif
