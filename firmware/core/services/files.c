/* How files follow the tasks that come and go. */
#include "files.h"
#include "basics.h"
#include "events.h"
#include "sharing.h"
#include "totals.h"

#define DESCRIBE_INTERVAL_US (10 * SUBLET_MINUTE_US)

static void end_sandbox(sublet_device *device, void *state, sublet_task *task,
                        const sublet_sandbox *sandbox) {
  sublet_shelf *shelf = ((sublet_files *)state)->shelves[sublet_slot_of(device, task)];
  for (size_t index = 0; shelf != NULL && index < SUBLET_MAX_DESCRIPTORS; index++) {
    sublet_descriptor *open = &shelf->descriptors[index];
    if (open->holder == sandbox) *open = (sublet_descriptor){0};
  }
}

/* Ends a task's files and what it was granted. `configure` always follows, and tidies flash. */
static void remove_task(sublet_device *device, void *state, sublet_task *task) {
  sublet_files *files = state;
  const size_t gone = sublet_slot_of(device, task);
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    for (size_t index = 0; files->shelves[slot] != NULL && index < SUBLET_MAX_FILES; index++) {
      sublet_file *file = &files->shelves[slot]->files[index];
      if (slot == gone) {
        if (file->is_in_flash) files->doomed_keys |= 1U << file->key;
        sublet_files_forget(files, file);
      } else if (file->access[gone] != 0) {
        sublet_files_set_access(files, file, gone, 0);
        file->is_stale = file->is_in_flash;
      }
    }
  }
}

static void configure(sublet_device *device, void *state, const cJSON *desired) {
  sublet_files *files = state;
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    sublet_task *task = &device->scheduler.tasks[slot];
    if (task->state == SUBLET_TASK_FREE) continue;
    const uint32_t placement = sublet_sharing_placement(desired, task);
    if (placement != files->placements[slot]) remove_task(device, files, task);
    files->placements[slot] = placement;
  }
  sublet_files_tidy(device, files);
}

/* The device's chores bring it here often enough, so it asks for no time of its own. */
static uint64_t tend(sublet_device *device, void *state) {
  sublet_files *files = state;
  if (files->retry_at_us != 0 && sublet_now_us(device) >= files->retry_at_us) {
    sublet_files_tidy(device, files);
  }
  const bool has_news = files->has_new_totals && device->retained->now_us >= files->describe_at_us;
  if (has_news && sublet_add_inventory_to_next_report(device)) {
    files->has_new_totals = false;
    files->describe_at_us = device->retained->now_us + DESCRIBE_INTERVAL_US;
  }
  return SUBLET_NEVER;
}

static void describe(const sublet_device *device, const void *state, sublet_json *json) {
  const sublet_files *files = state;
  sublet_totals list = {.json = json, .name = "files"};
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    sublet_total ram = {.task = &device->scheduler.tasks[slot], .store = "ram"};
    sublet_total flash = {.task = ram.task, .store = "flash"};
    for (size_t index = 0; files->shelves[slot] != NULL && index < SUBLET_MAX_FILES; index++) {
      const sublet_file *file = &files->shelves[slot]->files[index];
      if (file->name[0] != '\0') sublet_total_add(file->is_in_flash ? &flash : &ram, file->size);
    }
    sublet_totals_write(&list, &ram);
    sublet_totals_write(&list, &flash);
  }
  sublet_totals_end(&list);
}

static void close_files(void *state) {
  sublet_files *files = state;
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    for (size_t index = 0; files->shelves[slot] != NULL && index < SUBLET_MAX_FILES; index++) {
      sublet_release(files->shelves[slot]->files[index].bytes);
    }
    free(files->shelves[slot]);
  }
}

const sublet_service sublet_files_service = {
    .name = "files",
    .state_bytes = sizeof(sublet_files),
    .calls = sublet_file_calls,
    .call_count = SUBLET_FILE_CALL_COUNT,
    .configure = configure,
    .end_sandbox = end_sandbox,
    .remove_task = remove_task,
    .tend = tend,
    .describe = describe,
    .close = close_files,
};
