#include "sublet/sandbox.h"
#include "basics.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Set by the dispatcher alone, so that a task cannot speak as another. */
static sublet_sandbox *running;

static void *allocate_zeroed(uint32_t size) {
  return calloc(size > 0 ? size : 1, 1);
}

/*
 * Preemption can come between any two steps here. Once `stop` is written the dispatcher may act on
 * it, so all that it describes is written first, and the context leaves only if it is unanswered.
 */
static void hand_over(sublet_sandbox *sandbox, sublet_stop stop) {
  atomic_signal_fence(memory_order_seq_cst);
  sandbox->stop = stop;
  while (sandbox->stop != SUBLET_STOP_PREEMPTED) {
    sublet_port_context_leave();
  }
  atomic_signal_fence(memory_order_seq_cst);
}

static void enter(void *argument) {
  sublet_sandbox *sandbox = argument;
  const sublet_program *program = sandbox->program;
  if (program->largest_frame_bytes > sandbox->stack_bytes) {
    sublet_sandbox_trap(SUBLET_TRAP_STACK_OVERFLOW);
  }
  /* The address of a local would not do: a sanitizer may keep locals off the stack. */
  uintptr_t top = (uintptr_t)__builtin_frame_address(0);
  sandbox->stack_limit = top - (sandbox->stack_bytes - program->largest_frame_bytes);

  program->start(sandbox->instance);
  for (;;) {
    program->run(sandbox->instance);
    hand_over(sandbox, SUBLET_STOP_RETURNED);
  }
}

/* Adds an instance and a context to a sandbox that has its program, memory and sizes. */
static bool complete(sublet_sandbox *sandbox) {
  sandbox->stop = SUBLET_STOP_PREEMPTED;
  sandbox->instance = allocate_zeroed(sandbox->program->instance_bytes);
  if (sandbox->instance != NULL && sandbox->memory != NULL) {
    sandbox->context = sublet_port_context_create(enter, sandbox, sandbox->stack_bytes);
  }
  if (sandbox->context != NULL) return true;
  sublet_sandbox_destroy(sandbox);
  return false;
}

bool sublet_sandbox_create(sublet_sandbox *sandbox, const sublet_program *program,
                           uint32_t stack_bytes, uint32_t memory_bytes) {
  *sandbox = (sublet_sandbox){
      .program = program,
      .memory = allocate_zeroed(memory_bytes),
      .memory_bytes = memory_bytes,
      .stack_bytes = stack_bytes,
  };
  return complete(sandbox);
}

bool sublet_sandbox_create_within(sublet_sandbox *sandbox, const sublet_program *program,
                                  uint32_t stack_bytes, uint8_t *memory, uint32_t memory_bytes) {
  *sandbox = (sublet_sandbox){
      .program = program,
      .memory = memory,
      .memory_bytes = memory_bytes,
      .borrows_memory = true,
      .stack_bytes = stack_bytes,
  };
  if (!complete(sandbox)) return false;
  memset(memory, 0, memory_bytes);
  return true;
}

void sublet_sandbox_destroy(sublet_sandbox *sandbox) {
  if (sandbox->program == NULL) return;
  if (sandbox->context != NULL) sublet_port_context_destroy(sandbox->context);
  sublet_wipe_and_free(sandbox->instance, sandbox->program->instance_bytes);
  if (!sandbox->borrows_memory) sublet_wipe_and_free(sandbox->memory, sandbox->memory_bytes);
  *sandbox = (sublet_sandbox){0};
}

sublet_stop sublet_sandbox_resume(sublet_sandbox *sandbox, uint64_t until_us) {
  if (sandbox->stop == SUBLET_STOP_TRAPPED) return SUBLET_STOP_TRAPPED;
  sandbox->stop = SUBLET_STOP_PREEMPTED;
  running = sandbox;
  sandbox->stolen_us += sublet_port_context_resume(sandbox->context, until_us);
  running = NULL;
  return sandbox->stop;
}

uint8_t *sublet_sandbox_bytes(const sublet_sandbox *sandbox, uint32_t address, uint32_t size) {
  if (sandbox->memory == NULL) return NULL;
  if (size > sandbox->memory_bytes || address > sandbox->memory_bytes - size) return NULL;
  return sandbox->memory + address;
}

const sublet_sandbox *sublet_sandbox_running(void) {
  return running;
}

uint64_t sublet_sandbox_call(uint32_t number, const uint32_t *arguments, size_t argument_count) {
  sublet_sandbox *sandbox = running;
  sandbox->call.number = number;
  for (size_t i = 0; i < SUBLET_MAX_CALL_ARGUMENTS; i++) {
    sandbox->call.arguments[i] = i < argument_count ? arguments[i] : 0;
  }
  sandbox->call.result = 0;
  hand_over(sandbox, SUBLET_STOP_CALLED);
  return sandbox->call.result;
}

_Noreturn void sublet_sandbox_trap(sublet_trap trap) {
  sublet_sandbox *sandbox = running;
  sandbox->trap = trap;
  for (;;) {
    hand_over(sandbox, SUBLET_STOP_TRAPPED);
  }
}
