/* A task that is placed on the device. None of this outlives a boot. */
#ifndef SUBLET_TASK_H
#define SUBLET_TASK_H

#include "sublet/retained.h"
#include "sublet/sandbox.h"

#define SUBLET_NEVER UINT64_MAX

/* In order of precedence. */
typedef enum { SUBLET_TIER_DEADLINE, SUBLET_TIER_SHARED, SUBLET_TIER_SPOT } sublet_tier_kind;

typedef struct {
  sublet_tier_kind kind;
  uint32_t weight;
  uint32_t slice_us;
  uint32_t budget_us;
  uint32_t period_us;
} sublet_tier;

typedef enum {
  SUBLET_NOT_BANNED,
  SUBLET_BANNED_BY_OPERATOR,
  SUBLET_BANNED_BY_BUDGET
} sublet_banner;

/* A ban that the server gave. */
typedef struct {
  sublet_banner by;
  /* Zero if it lasts until it is lifted. */
  uint64_t until_unix_ms;
} sublet_ordered_ban;

typedef enum {
  SUBLET_TASK_FREE,
  SUBLET_TASK_READY,
  SUBLET_TASK_NO_PROGRAM,
  SUBLET_TASK_NO_MEMORY,
} sublet_task_state;

/* A turn may take several stints on the CPU, when tasks of higher precedence cut in. */
typedef struct {
  bool is_open;
  /* Round robin only: the task is done, and idles the rest of its slice out. */
  bool is_idling;
  /* It began in the middle of `run`, after a sleep, so its first return does not end it. */
  bool is_resuming;
  uint32_t used_us;
} sublet_turn;

/* The heap that services may hold for all tasks, and for each. */
typedef struct {
  size_t most_bytes;
  size_t share_bytes;
  size_t held_bytes;
} sublet_allowance;

struct sublet_device;

typedef struct sublet_task {
  sublet_task_state state;
  sublet_account *account;
  sublet_counter *counter;
  sublet_tier tier;
  sublet_ordered_ban ordered_ban;

  const sublet_program *program;
  uint32_t stack_bytes;
  /* The part of `stack_bytes` that is for its children. */
  uint32_t child_stack_bytes;
  uint32_t memory_bytes;
  /* Its memory is within the budget, but the heap did not have it. */
  bool awaits_heap;
  sublet_sandbox sandbox;
  /* Stands in for `sandbox` while a child has the CPU. False if the whole task has trapped. */
  bool (*run_child)(struct sublet_device *device, struct sublet_task *task, uint64_t until_us);
  /* Where `kept` lives in the sandbox's memory, once the program has declared it. */
  uint8_t *kept_in_memory;
  sublet_kept kept;
  /* From malloc: strings, one after another. NULL if it has none. */
  char *grants;
  uint32_t grants_size;
  /* The device's, and how much of it services hold for this task. */
  sublet_allowance *allowance;
  size_t held_bytes;

  uint64_t banned_until_us;
  uint64_t wake_at_us;
  /* The sandbox that sleeps in a host call, if any, and when that call gives up. */
  sublet_sandbox *waiting;
  uint64_t wait_ends_us;
  /* A host call's latest slow work, which may have run past the end of a stint. */
  uint64_t slow_work_began_us;
  uint64_t slow_work_ended_us;
  /* It has not run since it went to sleep. */
  bool has_slept;
  sublet_turn turn;
  /* How far it is ahead of its fair share: CPU time over weight. */
  uint64_t lead;
  uint64_t deadline_us;
  uint32_t budget_left_us;
  uint32_t rounds_done;
  /* How long its sleeps have kept the device up in this wake. */
  uint64_t waited_us;
  /* When its writes to flash so far will have been within its quota. */
  uint64_t wear_paid_at_us;

  /* Not yet in `counter`, which would need a new CRC after every turn. */
  sublet_usage unbooked;
} sublet_task;

typedef struct {
  bool is_round_robin;
  uint32_t round_robin_slice_us;
  /* Zero when the device stays awake. */
  uint32_t rounds_per_wake;
} sublet_policy;

typedef struct {
  sublet_policy policy;
  sublet_task tasks[SUBLET_MAX_TASKS];
  /* Where round robin looks for the next turn. */
  uint32_t cursor;
  uint32_t unbooked_misses;
  /* During this stint, so that the choice of task may no longer be right. */
  bool has_woken_task;
} sublet_scheduler;

#endif
