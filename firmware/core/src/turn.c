#include "turn.h"
#include "bans.h"
#include "basics.h"
#include "host_calls.h"
#include "services.h"
#include <string.h>

void sublet_task_stop(sublet_device *device, sublet_task *task) {
  if (task->sandbox.program != NULL) sublet_services_end_sandbox(device, task, &task->sandbox);
  sublet_sandbox_destroy(&task->sandbox);
  if (task->waiting != NULL) task->wake_at_us = 0;
  task->waiting = NULL;
  task->run_child = NULL;
  task->kept_in_memory = NULL;
  task->turn.is_open = false;
  task->has_slept = false;
  task->deadline_us = 0;
  task->budget_left_us = 0;
}

static bool instantiate(sublet_device *device, sublet_task *task) {
  const uint32_t stack_bytes = task->stack_bytes - task->child_stack_bytes;
  if (sublet_sandbox_create(&task->sandbox, task->program, stack_bytes, task->memory_bytes)) {
    return true;
  }
  sublet_task_stop(device, task);
  task->state = SUBLET_TASK_NO_MEMORY;
  task->awaits_heap = true;
  sublet_event_add(device, SUBLET_EVENT_NO_MEMORY, task->account, 0);
  sublet_owe_inventory(device);
  return false;
}

static sublet_stint_end run(sublet_device *device, sublet_task *task, uint64_t until_us) {
  device->scheduler.has_woken_task = false;
  while (sublet_now_us(device) < until_us && !device->scheduler.has_woken_task) {
    if (task->run_child != NULL) {
      if (!task->run_child(device, task, until_us)) return SUBLET_STINT_TRAPPED;
      continue;
    }

    const sublet_stop stop =
        task->waiting != NULL
            ? SUBLET_STOP_CALLED
            : sublet_sandbox_resume(&task->sandbox, until_us - device->clock_base_us);
    if (stop == SUBLET_STOP_RETURNED) return SUBLET_STINT_RETURNED;
    if (stop == SUBLET_STOP_TRAPPED) return SUBLET_STINT_TRAPPED;
    if (stop == SUBLET_STOP_PREEMPTED) continue;

    const sublet_call_outcome outcome = sublet_serve_call(device, task, &task->sandbox);
    if (outcome == SUBLET_CALL_YIELDED) return SUBLET_STINT_YIELDED;
    if (outcome == SUBLET_CALL_SLEPT || outcome == SUBLET_CALL_WAITING) return SUBLET_STINT_SLEPT;
    if (outcome == SUBLET_CALL_TRAPPED) return SUBLET_STINT_TRAPPED;
  }
  return SUBLET_STINT_CUT;
}

static sublet_stint_end hold_cpu(sublet_device *device, sublet_task *task, uint64_t until_us) {
  if (task->turn.is_idling || task->wake_at_us > sublet_now_us(device)) {
    const uint64_t wake_us = task->turn.is_idling ? SUBLET_NEVER : task->wake_at_us;
    sublet_port_wait(sublet_min(until_us, wake_us) - device->clock_base_us);
    return SUBLET_STINT_IDLED;
  }

  device->retained->running = (uint8_t)(task->account - device->retained->accounts);
  const sublet_stint_end end = run(device, task, until_us);
  device->retained->running = SUBLET_NO_ACCOUNT;
  return end;
}

static void punish(sublet_device *device, sublet_task *task) {
  const sublet_trap trap = task->sandbox.trap;
  sublet_task_stop(device, task);
  task->kept = (sublet_kept){0};
  sublet_ban_for_crash(device, task->account, SUBLET_EVENT_TRAP, trap);
}

/* A host call cannot be stopped. Were its overrun free, well-timed calls would cost nothing. */
uint64_t sublet_billable_us(const sublet_task *task, uint64_t began_us, uint64_t until_us) {
  const uint64_t overrun_us =
      sublet_excess(task->slow_work_ended_us, sublet_max(task->slow_work_began_us, until_us));
  return sublet_excess(until_us, began_us) + overrun_us;
}

void sublet_run_stint(sublet_device *device, sublet_choice choice) {
  sublet_task *task = choice.task;
  if (task->sandbox.program == NULL && !instantiate(device, task)) return;

  const uint64_t began_us = sublet_now_us(device);
  const sublet_stint_end end = hold_cpu(device, task, choice.until_us);
  // The tenant pays neither for the network's work, nor for a port that is late to stop it.
  const uint64_t held_us = sublet_excess(sublet_now_us(device), began_us + task->sandbox.stolen_us);
  const uint64_t used_us = sublet_min(held_us, sublet_billable_us(task, began_us, choice.until_us));
  task->sandbox.stolen_us = 0;
  sublet_scheduler_charge(&device->scheduler, task, (uint32_t)used_us, end);

  // Kept bytes are copied only where the program chose to stop, so they are never half changed.
  const bool is_at_rest =
      end == SUBLET_STINT_RETURNED || end == SUBLET_STINT_YIELDED || end == SUBLET_STINT_SLEPT;
  if (is_at_rest && task->kept_in_memory != NULL) {
    memcpy(task->kept.bytes, task->kept_in_memory, task->kept.size);
  }
  // A wait may end at any moment, so it does not end the task's rounds.
  if (end == SUBLET_STINT_SLEPT && task->waiting == NULL) {
    sublet_scheduler_note_sleep(&device->scheduler.policy, task, sublet_now_us(device));
  }
  if (end == SUBLET_STINT_TRAPPED) punish(device, task);
}
