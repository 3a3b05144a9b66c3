/* Who runs next, and what a stint costs. It is handed the time, and calls no port. */
#ifndef SUBLET_SCHEDULER_H
#define SUBLET_SCHEDULER_H

#include "sublet/task.h"

typedef struct {
  /* NULL if no task can run before `until_us`. */
  sublet_task *task;
  uint64_t until_us;
} sublet_choice;

typedef enum {
  /* Its time ran out while it wanted more. */
  SUBLET_STINT_CUT,
  SUBLET_STINT_RETURNED,
  SUBLET_STINT_YIELDED,
  /* It went to sleep until its `wake_at_us`. */
  SUBLET_STINT_SLEPT,
  SUBLET_STINT_TRAPPED,
  /* It held its round-robin slice without running. */
  SUBLET_STINT_IDLED,
} sublet_stint_end;

sublet_choice sublet_scheduler_choose(sublet_scheduler *scheduler, uint64_t now_us);

void sublet_scheduler_charge(sublet_scheduler *scheduler, sublet_task *task, uint32_t used_us,
                             sublet_stint_end end);

/* Ends the task's rounds if the device would wait for it for longer than its own slices last. */
void sublet_scheduler_note_sleep(const sublet_policy *policy, sublet_task *task, uint64_t now_us);

/* The earliest that a task can begin a turn, or SUBLET_NEVER. */
uint64_t sublet_scheduler_next_turn_us(const sublet_scheduler *scheduler);

bool sublet_scheduler_has_open_turn(const sublet_scheduler *scheduler);

/* One whole slice for each task that is not banned. */
uint64_t sublet_scheduler_round_us(const sublet_scheduler *scheduler);

#endif
