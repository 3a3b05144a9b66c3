/* Switching stacks, in a way that AddressSanitizer can follow. For context.c alone. */
#ifndef SUBLET_LINUX_FIBER_H
#define SUBLET_LINUX_FIBER_H

#include <stdbool.h>
#include <stddef.h>
#include <ucontext.h>

typedef struct {
  ucontext_t registers;
  const void *stack;
  size_t stack_bytes;
  /* Where the sanitizer keeps locals, to catch their use after a return. */
  void *fake_stack;
} sublet_fiber;

static inline bool sublet_fiber_init(sublet_fiber *fiber, void (*begin)(void), void *stack,
                                     size_t stack_bytes) {
  if (getcontext(&fiber->registers) != 0) return false;
  fiber->stack = stack;
  fiber->stack_bytes = stack_bytes;
  fiber->registers.uc_stack = (stack_t){.ss_sp = stack, .ss_size = stack_bytes};
  fiber->registers.uc_link = NULL;
  makecontext(&fiber->registers, begin, 0);
  return true;
}

#ifdef __SANITIZE_ADDRESS__

#include <sanitizer/asan_interface.h>

enum { SUBLET_SANITIZER_STACK_BYTES = 64 * 1024 };

/* A new fiber calls this first. It is also how the extent of a thread's own stack is learnt. */
static inline void sublet_fiber_arrive(sublet_fiber *fiber, sublet_fiber *from) {
  __sanitizer_finish_switch_fiber(fiber->fake_stack, &from->stack, &from->stack_bytes);
}

/* The sanitizer's own swapcontext would forget which parts of the stack are poisoned. */
__attribute__((no_sanitize_address)) static void sublet_fiber_switch(sublet_fiber *from,
                                                                     sublet_fiber *to) {
  volatile bool left = false;
  __sanitizer_start_switch_fiber(&from->fake_stack, to->stack, to->stack_bytes);
  getcontext(&from->registers);
  if (!left) {
    left = true;
    setcontext(&to->registers);
  }
  __sanitizer_finish_switch_fiber(from->fake_stack, NULL, NULL);
}

/* A fake stack is freed only by a fiber's last switch, so this acts one out. */
static inline void sublet_fiber_release(sublet_fiber *fiber, sublet_fiber *caller) {
  if (fiber->fake_stack != NULL) {
    __sanitizer_start_switch_fiber(&caller->fake_stack, caller->stack, caller->stack_bytes);
    __sanitizer_finish_switch_fiber(fiber->fake_stack, NULL, NULL);
    __sanitizer_start_switch_fiber(NULL, caller->stack, caller->stack_bytes);
    __sanitizer_finish_switch_fiber(caller->fake_stack, NULL, NULL);
  }
  __asan_unpoison_memory_region(fiber->stack, fiber->stack_bytes);
}

#else

enum { SUBLET_SANITIZER_STACK_BYTES = 0 };

static inline void sublet_fiber_arrive(sublet_fiber *fiber, sublet_fiber *from) {
  (void)fiber;
  (void)from;
}

static inline void sublet_fiber_switch(sublet_fiber *from, sublet_fiber *to) {
  swapcontext(&from->registers, &to->registers);
}

static inline void sublet_fiber_release(sublet_fiber *fiber, sublet_fiber *caller) {
  (void)fiber;
  (void)caller;
}

#endif

#endif
