#include "placements.h"
#include "bans.h"
#include "basics.h"
#include "epoch.h"
#include "ledger.h"
#include "rights.h"
#include "services.h"
#include "turn.h"
#include <string.h>

/* The task's own slot, or else a free one. */
static sublet_task *slot_for(sublet_scheduler *scheduler, const char *name) {
  sublet_task *vacant = NULL;
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    sublet_task *task = &scheduler->tasks[index];
    if (task->state == SUBLET_TASK_FREE) {
      if (vacant == NULL) vacant = task;
    } else if (strcmp(task->account->task, name) == 0) {
      return task;
    }
  }
  return vacant;
}

/* Slots and memory go by the order of the list alone, so that every boot shares them out alike. */
static bool has_slot(const sublet_desired *desired, const char *name) {
  const cJSON *entry = desired->tasks->child;
  for (size_t position = 0; entry != NULL && position < SUBLET_MAX_TASKS; position++) {
    if (sublet_json_is(entry, "task", name)) return true;
    entry = entry->next;
  }
  return false;
}

static void remove_unwanted(sublet_device *device, const sublet_desired *desired) {
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    sublet_task *task = &device->scheduler.tasks[index];
    if (task->state == SUBLET_TASK_FREE) continue;
    if (has_slot(desired, task->account->task)) continue;

    sublet_task_stop(device, task);
    sublet_services_remove_task(device, task);
    sublet_rights_replace(task, NULL);
    task->account->kept = (sublet_kept){0};
    task->account->wake_at_us = 0;
    *task = (sublet_task){0};
  }
}

static bool claim_records(sublet_retained *retained, sublet_task *task,
                          const sublet_desired_task *wanted) {
  sublet_account *account = sublet_ledger_account(retained, wanted->task);
  if (account == NULL) return false;
  task->account = account;

  sublet_counter *counter = sublet_ledger_counter(retained, account, wanted->tier_name);
  if (counter == NULL) return false;
  task->counter = counter;
  return true;
}

const sublet_program *sublet_choose_program(const sublet_image *image, const cJSON *choices) {
  const cJSON *choice = NULL;
  cJSON_ArrayForEach(choice, choices) {
    if (!cJSON_IsString(choice)) continue;
    for (size_t index = 0; index < image->program_count; index++) {
      const sublet_program *program = &image->programs[index];
      if (strcmp(program->id, choice->valuestring) == 0) return program;
    }
  }
  return NULL;
}

static void set_program(sublet_device *device, sublet_task *task, const sublet_program *program,
                        const sublet_desired_task *wanted) {
  const bool is_same = task->state == SUBLET_TASK_READY && task->program == program &&
                       task->stack_bytes == wanted->stack_bytes &&
                       task->memory_bytes == wanted->memory_bytes;
  if (is_same) return;

  sublet_task_stop(device, task);
  task->program = program;
  task->stack_bytes = wanted->stack_bytes;
  task->memory_bytes = wanted->memory_bytes;
  task->state = program != NULL ? SUBLET_TASK_READY : SUBLET_TASK_NO_PROGRAM;
  task->awaits_heap = false;

  const char *id = program != NULL ? program->id : "";
  if (strcmp(task->account->program, id) == 0) return;
  sublet_copy_text(task->account->program, sizeof task->account->program, id);
  task->kept = (sublet_kept){0};
  task->wake_at_us = 0;
}

static void set_tier(sublet_task *task, const sublet_tier *tier) {
  const bool is_same = task->tier.kind == tier->kind && task->tier.budget_us == tier->budget_us &&
                       task->tier.period_us == tier->period_us;
  task->tier = *tier;
  if (is_same) return;
  task->deadline_us = 0;
  task->budget_left_us = 0;
}

static void place(sublet_device *device, sublet_task *task, const sublet_desired_task *wanted) {
  const sublet_counter *previous_counter = task->counter;
  // A new epoch always frees an account and a counter, so this ends.
  while (!claim_records(device->retained, task, wanted)) {
    sublet_epoch_turn(device);
  }

  if (task->counter != previous_counter) task->turn.is_open = false;
  if (task->state == SUBLET_TASK_FREE) {
    task->kept = task->account->kept;
    task->lead = task->account->lead;
    task->wear_paid_at_us = task->account->wear_paid_at_us;
    task->wake_at_us = task->account->wake_at_us;
  }
  task->allowance = &device->allowance;
  task->ordered_ban = wanted->ban;
  set_tier(task, &wanted->tier);
  // Starting afresh ends whatever an old grant allowed, and lets the program use a new one.
  if (sublet_rights_replace(task, wanted->grants) && task->state != SUBLET_TASK_FREE) {
    sublet_task_stop(device, task);
    task->wake_at_us = 0;
  }
  set_program(device, task, sublet_choose_program(&device->boot->image, wanted->programs), wanted);
}

static void grant_memory(sublet_device *device, sublet_task *task, uint64_t *spare_bytes) {
  if (task->program == NULL) return;
  const uint64_t bytes =
      (uint64_t)task->stack_bytes + task->memory_bytes + task->program->instance_bytes;
  if (bytes <= *spare_bytes) {
    *spare_bytes -= bytes;
    return;
  }
  sublet_task_stop(device, task);
  task->state = SUBLET_TASK_NO_MEMORY;
}

/* In equal parts, so that what one task hoards is not what another needs. */
static void share_allowance(sublet_device *device, const sublet_desired *desired) {
  const uint32_t bytes = device->boot->service_memory_bytes;
  const uint64_t count = sublet_min((uint64_t)cJSON_GetArraySize(desired->tasks), SUBLET_MAX_TASKS);
  device->allowance.most_bytes = bytes > 0 ? bytes : SIZE_MAX;
  device->allowance.share_bytes = device->allowance.most_bytes / (size_t)sublet_max(count, 1);
}

void sublet_placements_apply(sublet_device *device, const sublet_desired *desired,
                             uint32_t previous_version) {
  sublet_ledger_book(device);
  remove_unwanted(device, desired);
  share_allowance(device, desired);

  uint64_t spare_bytes = device->boot->task_memory_bytes;
  bool has_cleared_ban = false;
  const cJSON *entry = NULL;
  cJSON_ArrayForEach(entry, desired->tasks) {
    const sublet_desired_task wanted = sublet_desired_read_task(desired, entry);
    sublet_task *task = slot_for(&device->scheduler, wanted.task);
    if (task == NULL) continue;
    place(device, task, &wanted);
    grant_memory(device, task, &spare_bytes);

    if (wanted.ban_cleared_in > previous_version && task->account->ban.strikes > 0) {
      task->account->ban = (sublet_ban){0};
      has_cleared_ban = true;
    }
  }

  if (has_cleared_ban) sublet_bans_save(device);
  sublet_bans_review(device);
}

void sublet_placements_complain(sublet_device *device, const sublet_desired *desired) {
  if (cJSON_GetArraySize(desired->tasks) > SUBLET_MAX_TASKS) {
    sublet_event_add_once(device, SUBLET_EVENT_TOO_MANY_TASKS);
  }
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    const sublet_task *task = &device->scheduler.tasks[index];
    if (task->state == SUBLET_TASK_NO_MEMORY) {
      sublet_event_add(device, SUBLET_EVENT_NO_MEMORY, task->account, 0);
    }
  }
}

void sublet_placements_retry(sublet_device *device) {
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    sublet_task *task = &device->scheduler.tasks[index];
    if (!task->awaits_heap) continue;
    task->awaits_heap = false;
    task->state = SUBLET_TASK_READY;
    sublet_owe_inventory(device);
  }
}
