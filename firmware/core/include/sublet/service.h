/*
 * A service adds host calls or parts of reports to the core, which knows it only through this
 * interface. An image may leave any of them out. Everything here runs on the dispatcher's thread.
 */
#ifndef SUBLET_SERVICE_H
#define SUBLET_SERVICE_H

#include "sublet/calls.h"
#include "sublet/device.h"

struct sublet_json;

typedef enum {
  SUBLET_CALL_ANSWERED,
  SUBLET_CALL_YIELDED,
  SUBLET_CALL_SLEPT,
  /* The call is served again when the task is woken, or its time is up. */
  SUBLET_CALL_WAITING,
  /* The sandbox's `trap` says why. */
  SUBLET_CALL_TRAPPED,
} sublet_call_outcome;

typedef struct {
  uint8_t *bytes;
  uint32_t size;
} sublet_bytes;

enum { SUBLET_MAX_CALL_BUFFERS = SUBLET_MAX_CALL_ARGUMENTS / 2 };

typedef struct {
  sublet_device *device;
  /* The service's own. */
  void *state;
  /* Who is named, and pays. It comes from the dispatcher, never from an argument. */
  sublet_task *task;
  /* The task's own sandbox, or that of one of its children. */
  sublet_sandbox *caller;
  /* Checked to lie in the caller's memory. */
  sublet_bytes buffers[SUBLET_MAX_CALL_BUFFERS];
  /* The arguments after the buffers. */
  const uint32_t *arguments;
} sublet_request;

typedef struct {
  uint32_t number;
  /* So many pairs of address and size come first among the arguments. */
  uint32_t buffer_count;
  sublet_call_outcome (*serve)(const sublet_request *request);
} sublet_host_call;

/* Any of the functions may be NULL. */
typedef struct sublet_service {
  const char *name;
  /* Taken from the heap at the start, and zeroed. */
  size_t state_bytes;
  const sublet_host_call *calls;
  size_t call_count;

  /* Desired state was applied to the tasks, at the start or later. */
  void (*configure)(sublet_device *device, void *state, const struct cJSON *desired);
  /* A sandbox is about to be destroyed: forget every pointer into it. */
  void (*end_sandbox)(sublet_device *device, void *state, sublet_task *task,
                      const sublet_sandbox *sandbox);
  /* The task's placement has ended, and its slot will serve another. */
  void (*remove_task)(sublet_device *device, void *state, sublet_task *task);
  /* Work between stints, which no task pays for. Gives when it is next due, or SUBLET_NEVER. */
  uint64_t (*tend)(sublet_device *device, void *state);
  /* While this is true, a sleeper whose radio is on stays up, as it would for an answer. */
  bool (*has_unsent)(const void *state);
  /* The last chance to put something in retained memory. */
  void (*before_sleep)(sublet_device *device, void *state);
  /* Adds fields to the inventory. */
  void (*describe)(const sublet_device *device, const void *state, struct sublet_json *json);
  /* Adds fields to a live report, whose `time` is `unix_ms`, within SUBLET_FULL_REPORT_BYTES. */
  void (*add_to_report)(sublet_device *device, void *state, uint64_t unix_ms,
                        struct sublet_json *json);
  /* The same for an ended epoch's snapshot, as it is sent. What flash holds does not change. */
  void (*add_to_snapshot)(sublet_device *device, void *state, const struct cJSON *snapshot,
                          struct sublet_json *json);
  /* The server has a live report, or the snapshot sent last. True has another like it sent. */
  bool (*hear_answer)(sublet_device *device, void *state, bool is_for_snapshot);
  /* Frees what the state holds. A reset does that too, so only tests call it. */
  void (*close)(void *state);
} sublet_service;

/* Those that the build did not leave out, and then NULL. */
extern const sublet_service *const sublet_image_services[];

sublet_call_outcome sublet_answer(const sublet_request *request, int64_t result);
sublet_call_outcome sublet_trap_caller(const sublet_request *request, sublet_trap trap);

/* For work that has just ended. The caller pays even for the part that ran past its slice. */
void sublet_bill_slow_work(const sublet_request *request, uint64_t began_us);

/*
 * Heap that is held for a task, within its share of `service_memory_bytes`, or NULL. It must be
 * released by the end of `remove_task`.
 */
void *sublet_allocate_for(sublet_task *task, size_t size);

/* Wipes and frees that. It accepts NULL. */
void sublet_release(void *bytes);

/* Puts the task to sleep, unbilled. Answers SUBLET_NOTHING once `timeout_ms` has passed in all. */
sublet_call_outcome sublet_wait(const sublet_request *request, uint32_t timeout_ms);

/* The task's sandbox that waits in this call, or NULL. */
sublet_sandbox *sublet_waiting_in(const sublet_task *task, uint32_t call_number);

/* Has a waiting task's call served again. */
void sublet_wake_task(sublet_device *device, sublet_task *task);

/* Ends a task's wait with this result, without serving its call again. */
void sublet_answer_waiting_task(sublet_device *device, sublet_task *task, int64_t result);

/* The task's slot, below SUBLET_MAX_TASKS, for a service's own tables. */
size_t sublet_slot_of(const sublet_device *device, const sublet_task *task);

/* The placed task of that id, or NULL. */
sublet_task *sublet_task_named(sublet_device *device, const char *id);

/* Copies a tenant's name for something. False unless it is 1 to `size - 1` of a-z 0-9 - _ */
bool sublet_read_name(sublet_bytes given, char *name, size_t size);

/*
 * Whether the caller holds the right `kind:name`, or with a NULL name the right `kind`. A change to
 * a task's grants destroys its sandboxes, so what was allowed for a sandbox stays allowed.
 */
bool sublet_may(const sublet_request *request, const char *kind, const char *name);

#endif
