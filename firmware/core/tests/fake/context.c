/* Contexts that are preempted by the fake clock, at an exact microsecond. */
#include "programs.h"
#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <ucontext.h>

enum { STACK_BYTES = 64 * 1024 };

struct sublet_context {
  ucontext_t state;
  void (*entry)(void *);
  void *argument;
  _Alignas(16) char stack[STACK_BYTES];
};

static ucontext_t dispatcher;
static const void *dispatcher_stack;
static size_t dispatcher_stack_bytes;
static sublet_context *running;
static uint64_t stop_at_us;

static void begin(void) {
  __sanitizer_finish_switch_fiber(NULL, &dispatcher_stack, &dispatcher_stack_bytes);
  running->entry(running->argument);
}

sublet_context *sublet_port_context_create(void (*entry)(void *), void *argument,
                                           size_t stack_bytes) {
  (void)stack_bytes;
  if (world.has_no_heap) return NULL;
  sublet_context *context = calloc(1, sizeof *context);
  context->entry = entry;
  context->argument = argument;
  getcontext(&context->state);
  context->state.uc_stack = (stack_t){.ss_sp = context->stack, .ss_size = STACK_BYTES};
  makecontext(&context->state, begin, 0);
  return context;
}

/* AddressSanitizer's swapcontext clears the shadow of a whole stack, which is slow. */
static void switch_context(ucontext_t *from, const ucontext_t *to, const void *stack,
                           size_t bytes) {
  volatile bool is_back = false;
  void *saved = NULL;
  __sanitizer_start_switch_fiber(&saved, stack, bytes);
  getcontext(from);
  if (!is_back) {
    is_back = true;
    setcontext(to);
  }
  __sanitizer_finish_switch_fiber(saved, NULL, NULL);
}

uint32_t sublet_port_context_resume(sublet_context *context, uint64_t until_us) {
  running = context;
  stop_at_us = world.booted_us + until_us;
  const uint64_t stolen_us = world.stolen_per_resume_us;
  world.now_us += stolen_us;
  if (world.now_us < stop_at_us) {
    switch_context(&dispatcher, &context->state, context->stack, STACK_BYTES);
  }
  return (uint32_t)stolen_us;
}

void sublet_port_context_leave(void) {
  switch_context(&running->state, &dispatcher, dispatcher_stack, dispatcher_stack_bytes);
}

void sublet_port_context_destroy(sublet_context *context) {
  free(context);
}

void work(uint64_t duration_us) {
  uint64_t left_us = duration_us;
  while (left_us > stop_at_us - world.now_us) {
    left_us -= stop_at_us - world.now_us;
    count_true_us(stop_at_us - world.now_us);
    sublet_port_context_leave();
  }
  count_true_us(left_us);
}
