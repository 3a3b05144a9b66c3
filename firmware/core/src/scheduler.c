#include "scheduler.h"
#include "basics.h"

/* The largest weight, so that dividing by any weight keeps whole microseconds apart. */
enum { LEAD_SCALE = 1000 };

static uint32_t slice_us(const sublet_policy *policy, const sublet_task *task) {
  return policy->is_round_robin ? policy->round_robin_slice_us : task->tier.slice_us;
}

static bool has_deadlines(const sublet_policy *policy, const sublet_task *task) {
  return !policy->is_round_robin && task->tier.kind == SUBLET_TIER_DEADLINE;
}

static bool is_done(const sublet_policy *policy, const sublet_task *task) {
  return policy->rounds_per_wake > 0 && task->rounds_done >= policy->rounds_per_wake;
}

static uint64_t available_at_us(const sublet_policy *policy, const sublet_task *task) {
  if (task->state != SUBLET_TASK_READY || is_done(policy, task)) return SUBLET_NEVER;

  const uint64_t free_at_us = sublet_max(task->wake_at_us, task->banned_until_us);
  const bool awaits_period = has_deadlines(policy, task) && task->budget_left_us == 0;
  return awaits_period ? sublet_max(free_at_us, task->deadline_us) : free_at_us;
}

uint64_t sublet_scheduler_next_turn_us(const sublet_scheduler *scheduler) {
  uint64_t earliest_us = SUBLET_NEVER;
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    const uint64_t at_us = available_at_us(&scheduler->policy, &scheduler->tasks[index]);
    earliest_us = sublet_min(earliest_us, at_us);
  }
  return earliest_us;
}

bool sublet_scheduler_has_open_turn(const sublet_scheduler *scheduler) {
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    if (scheduler->tasks[index].turn.is_open) return true;
  }
  return false;
}

uint64_t sublet_scheduler_round_us(const sublet_scheduler *scheduler) {
  uint64_t round_us = 0;
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    const sublet_task *task = &scheduler->tasks[index];
    const bool takes_part = task->state == SUBLET_TASK_READY && task->banned_until_us == 0;
    if (takes_part) round_us += slice_us(&scheduler->policy, task);
  }
  return round_us;
}

static sublet_task *next_in_rotation(sublet_scheduler *scheduler, uint64_t now_us) {
  for (uint32_t step = 0; step < SUBLET_MAX_TASKS; step++) {
    const uint32_t index = (scheduler->cursor + step) % SUBLET_MAX_TASKS;
    sublet_task *task = &scheduler->tasks[index];
    if (task->turn.is_open || available_at_us(&scheduler->policy, task) <= now_us) {
      scheduler->cursor = index;
      return task;
    }
  }
  return NULL;
}

/* Periods follow one another without drift, unless the task was away. */
static void renew_budget(sublet_scheduler *scheduler, sublet_task *task, uint64_t now_us) {
  if (now_us < task->deadline_us) return;
  if (task->budget_left_us > 0) scheduler->unbooked_misses++;

  uint64_t start_us = sublet_max(task->deadline_us, available_at_us(&scheduler->policy, task));
  if (task->deadline_us == 0 || start_us + task->tier.period_us <= now_us) start_us = now_us;
  task->deadline_us = start_us + task->tier.period_us;
  task->budget_left_us = task->tier.budget_us;
}

static bool goes_before(const sublet_task *task, const sublet_task *other) {
  if (task->tier.kind != other->tier.kind) return task->tier.kind < other->tier.kind;
  if (task->tier.kind == SUBLET_TIER_DEADLINE) return task->deadline_us < other->deadline_us;
  // Only a task that has slept cuts into a turn, and only if it is behind.
  if (task->turn.is_open && !other->turn.is_open && !other->has_slept) return true;
  if (other->turn.is_open && !task->turn.is_open && !task->has_slept) return false;
  return task->lead < other->lead;
}

static uint64_t lead_from(const sublet_task *task, uint32_t used_us) {
  return (uint64_t)used_us * LEAD_SCALE / task->tier.weight;
}

/* Leads count from the task that is furthest behind. Sleeping earns at most a slice of credit. */
static void level_leads(sublet_scheduler *scheduler, const sublet_task *chosen) {
  uint64_t base = chosen->lead;
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    const sublet_task *task = &scheduler->tasks[index];
    if (task->has_slept && task->tier.kind == chosen->tier.kind) {
      base = sublet_min(base, task->lead);
    }
  }
  base = sublet_max(base, sublet_excess(chosen->lead, lead_from(chosen, chosen->tier.slice_us)));

  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    sublet_task *task = &scheduler->tasks[index];
    if (task->tier.kind == chosen->tier.kind) task->lead = sublet_excess(task->lead, base);
  }
}

static sublet_task *most_deserving(sublet_scheduler *scheduler, uint64_t now_us) {
  sublet_task *best = NULL;
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    sublet_task *task = &scheduler->tasks[index];
    if (available_at_us(&scheduler->policy, task) > now_us) continue;
    if (task->tier.kind == SUBLET_TIER_DEADLINE) renew_budget(scheduler, task, now_us);
    if (best == NULL || goes_before(task, best)) best = task;
  }
  if (best != NULL && !best->turn.is_open) level_leads(scheduler, best);
  return best;
}

/* When a task that could take the CPU from `running` next wants it. */
static uint64_t interruption_us(const sublet_scheduler *scheduler, const sublet_task *running,
                                uint64_t now_us) {
  uint64_t earliest_us = SUBLET_NEVER;
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    const sublet_task *task = &scheduler->tasks[index];
    const bool is_peer = task->tier.kind == running->tier.kind;
    const bool may_cut_in = task->tier.kind == SUBLET_TIER_DEADLINE ||
                            task->tier.kind < running->tier.kind || (is_peer && task->has_slept);
    if (!may_cut_in) continue;
    const uint64_t at_us = available_at_us(&scheduler->policy, task);
    if (at_us > now_us) earliest_us = sublet_min(earliest_us, at_us);
  }
  return earliest_us;
}

sublet_choice sublet_scheduler_choose(sublet_scheduler *scheduler, uint64_t now_us) {
  const sublet_policy *policy = &scheduler->policy;
  sublet_task *task = policy->is_round_robin ? next_in_rotation(scheduler, now_us)
                                             : most_deserving(scheduler, now_us);
  if (task == NULL) return (sublet_choice){.until_us = sublet_scheduler_next_turn_us(scheduler)};

  if (!task->turn.is_open) {
    task->turn = (sublet_turn){.is_open = true, .is_resuming = task->has_slept};
    task->unbooked.turns++;
  }
  uint64_t until_us = now_us + sublet_excess(slice_us(policy, task), task->turn.used_us);
  if (has_deadlines(policy, task)) until_us = sublet_min(until_us, now_us + task->budget_left_us);
  if (!policy->is_round_robin) {
    until_us = sublet_min(until_us, interruption_us(scheduler, task, now_us));
  }
  return (sublet_choice){.task = task, .until_us = until_us};
}

static void close_turn(sublet_task *task, sublet_stint_end end) {
  if (end == SUBLET_STINT_CUT) {
    task->unbooked.preemptions++;
    task->unbooked.preempted_us += task->turn.used_us;
  }
  task->turn.is_open = false;
}

static bool has_finished(sublet_stint_end end) {
  return end == SUBLET_STINT_RETURNED || end == SUBLET_STINT_YIELDED;
}

/* Whether the task has only finished a `run` that slept, and has yet to start the next. */
static bool has_caught_up(sublet_turn *turn, sublet_stint_end end) {
  if (!turn->is_resuming || end != SUBLET_STINT_RETURNED) return false;
  turn->is_resuming = false;
  return true;
}

static void charge_round_robin(sublet_scheduler *scheduler, sublet_task *task,
                               sublet_stint_end end) {
  if (has_finished(end) && !has_caught_up(&task->turn, end)) task->turn.is_idling = true;
  if (task->turn.used_us < scheduler->policy.round_robin_slice_us) return;

  close_turn(task, end);
  task->rounds_done++;
  scheduler->cursor++;
}

static void spend_budget(sublet_task *task, uint32_t used_us, sublet_stint_end end) {
  uint64_t left_us = has_finished(end) ? 0 : sublet_excess(task->budget_left_us, used_us);
  if (end == SUBLET_STINT_SLEPT) {
    // A whole budget spent late in the period would make other tasks miss their deadlines.
    const uint64_t window_us = sublet_excess(task->deadline_us, task->wake_at_us);
    left_us = sublet_min(left_us, window_us * task->tier.budget_us / task->tier.period_us);
  }
  task->budget_left_us = (uint32_t)left_us;
}

void sublet_scheduler_charge(sublet_scheduler *scheduler, sublet_task *task, uint32_t used_us,
                             sublet_stint_end end) {
  task->unbooked.ran_us += used_us;
  task->turn.used_us += used_us;
  if (end != SUBLET_STINT_IDLED) task->has_slept = end == SUBLET_STINT_SLEPT;
  if (scheduler->policy.is_round_robin) {
    charge_round_robin(scheduler, task, end);
    return;
  }

  bool has_time_left = task->turn.used_us < task->tier.slice_us;
  if (task->tier.kind == SUBLET_TIER_DEADLINE) {
    spend_budget(task, used_us, end);
    has_time_left = has_time_left && task->budget_left_us > 0;
  } else {
    // One more, so that a turn too short to measure still moves the task back.
    task->lead += lead_from(task, used_us) + 1;
  }

  if (has_finished(end)) task->rounds_done++;
  const bool wants_more = end == SUBLET_STINT_CUT || has_caught_up(&task->turn, end);
  if (!wants_more || !has_time_left || is_done(&scheduler->policy, task)) close_turn(task, end);
}

void sublet_scheduler_note_sleep(const sublet_policy *policy, sublet_task *task, uint64_t now_us) {
  if (policy->is_round_robin) return;
  task->waited_us += sublet_excess(task->wake_at_us, now_us);
  if (task->waited_us > (uint64_t)policy->rounds_per_wake * task->tier.slice_us) {
    task->rounds_done = policy->rounds_per_wake;
  }
}
