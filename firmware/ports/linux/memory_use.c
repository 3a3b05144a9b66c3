#include "memory_use.h"

#include "console.h"

typedef struct {
  uint32_t stack_bytes;
  uint32_t memory_bytes;
} peak;

static const sublet_device *watched;
static peak peaks[SUBLET_MAX_TASKS];

void memory_use_watch(const sublet_device *device) {
  watched = device;
}

/* It reads the live frames of another stack, where a sanitizer has put red zones. */
__attribute__((no_sanitize("address"))) static uint32_t stack_used(const sublet_sandbox *sandbox) {
  if (sandbox->stack_limit == 0) return 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const uint8_t *lowest = (uint8_t *)(sandbox->stack_limit - sandbox->program->largest_frame_bytes);
  uint32_t unused = 0;
  while (unused < sandbox->stack_bytes && lowest[unused] == 0) {
    unused++;
  }
  return sandbox->stack_bytes - unused;
}

static uint32_t memory_used(const sublet_sandbox *sandbox) {
  uint32_t used = sandbox->memory_bytes;
  while (used > 0 && sandbox->memory[used - 1] == 0) {
    used--;
  }
  return used;
}

static void show_if_risen(const sublet_task *task, peak *known) {
  if (task->sandbox.program == NULL) return;
  uint32_t stack_bytes = stack_used(&task->sandbox);
  uint32_t memory_bytes = memory_used(&task->sandbox);
  if (stack_bytes <= known->stack_bytes && memory_bytes <= known->memory_bytes) return;

  if (stack_bytes > known->stack_bytes) known->stack_bytes = stack_bytes;
  if (memory_bytes > known->memory_bytes) known->memory_bytes = memory_bytes;
  console_memory(task->account->task, known->stack_bytes, known->memory_bytes);
}

void memory_use_show(void) {
  for (size_t i = 0; watched != NULL && i < SUBLET_MAX_TASKS; i++) {
    show_if_risen(&watched->scheduler.tasks[i], &peaks[i]);
  }
}

/*
 * The linker sends the core's calls here first (--wrap), so that a task which traps is measured
 * before it is wiped. A board pays nothing for that.
 */
void __real_sublet_sandbox_destroy(sublet_sandbox *sandbox);

void __wrap_sublet_sandbox_destroy(sublet_sandbox *sandbox) {
  for (size_t i = 0; watched != NULL && i < SUBLET_MAX_TASKS; i++) {
    if (sandbox != &watched->scheduler.tasks[i].sandbox) continue;
    show_if_risen(&watched->scheduler.tasks[i], &peaks[i]);
    peaks[i] = (peak){0};
  }
  __real_sublet_sandbox_destroy(sandbox);
}
