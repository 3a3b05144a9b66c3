/*
 * Contexts on ucontext. A timer's signal interrupts tenant code, and its handler switches away:
 * the kernel has by then saved every register, floating point too, on the context's own stack.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "fiber.h"
#include "sublet/port.h"

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

#define PREEMPT_SIGNAL SIGRTMIN

enum {
  /* For kernels that do not say how large a signal's frame is. */
  USUAL_SIGNAL_FRAME_BYTES = 8 * 1024,
  LIBRARY_RESERVE_BYTES = 8 * 1024 + SUBLET_SANITIZER_STACK_BYTES,
};

/* It sits at the top of its own mapping: a guard page, then the stack, then this. */
struct sublet_context {
  sublet_fiber fiber;
  void (*entry)(void *);
  void *argument;
  void *mapping;
  size_t mapping_bytes;
};

static sublet_fiber dispatcher;
static timer_t timer;
static sublet_context *volatile current;
static volatile uint64_t turn_end_us;
/* Clear throughout a switch, which changes the signal mask and the stack in separate steps. */
static volatile sig_atomic_t preemptible;

/* A signal that came during the switch was ignored, so the clock has to be asked. */
static bool allow_preemption(void) {
  preemptible = true;
  return sublet_port_clock_us() < turn_end_us;
}

void sublet_port_context_leave(void) {
  do {
    preemptible = false;
    sublet_fiber_switch(&current->fiber, &dispatcher);
  } while (!allow_preemption());
}

static void on_timer(int signal_number) {
  (void)signal_number;
  /* The signal may be left over from an earlier turn. */
  if (!preemptible || sublet_port_clock_us() < turn_end_us) return;
  int saved_errno = errno;
  sublet_port_context_leave();
  errno = saved_errno;
}

static void begin(void) {
  sublet_fiber_arrive(&current->fiber, &dispatcher);
  if (!allow_preemption()) sublet_port_context_leave();
  current->entry(current->argument);
  abort();
}

/* The signal goes to this thread alone, and is blocked outside contexts: no system call sees it. */
static bool prepare_timer(void) {
  static bool prepared;
  if (prepared) return true;

  struct sigaction action = {.sa_handler = on_timer};
  sigemptyset(&action.sa_mask);
  sigaddset(&action.sa_mask, PREEMPT_SIGNAL);
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = PREEMPT_SIGNAL};
  event.sigev_notify_thread_id = gettid();
  prepared = pthread_sigmask(SIG_BLOCK, &action.sa_mask, NULL) == 0 &&
             sigaction(PREEMPT_SIGNAL, &action, NULL) == 0 &&
             timer_create(CLOCK_MONOTONIC, &event, &timer) == 0;
  return prepared;
}

/* Other handlers wait for the dispatcher: here they could be preempted halfway. */
static void admit_only_timer_and_faults(sigset_t *mask) {
  const int admitted[] = {PREEMPT_SIGNAL, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
  sigfillset(mask);
  for (size_t i = 0; i < sizeof admitted / sizeof admitted[0]; i++) {
    sigdelset(mask, admitted[i]);
  }
}

static size_t reserve_bytes(void) {
  size_t signal_frame_bytes = getauxval(AT_MINSIGSTKSZ);
  if (signal_frame_bytes < USUAL_SIGNAL_FRAME_BYTES) signal_frame_bytes = USUAL_SIGNAL_FRAME_BYTES;
  /* The dynamic linker saves as many registers as a signal does, and a signal can interrupt it. */
  return 2 * signal_frame_bytes + LIBRARY_RESERVE_BYTES;
}

sublet_context *sublet_port_context_create(void (*entry)(void *), void *argument,
                                           size_t stack_bytes) {
  if (stack_bytes > SIZE_MAX / 2 || !prepare_timer()) return NULL;

  size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
  size_t needed_bytes = page_bytes + reserve_bytes() + stack_bytes + sizeof(sublet_context);
  size_t mapping_bytes = (needed_bytes + page_bytes - 1) / page_bytes * page_bytes;
  char *mapping = mmap(NULL, mapping_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (mapping == MAP_FAILED) return NULL;

  char *stack = mapping + page_bytes;
  sublet_context *context = (sublet_context *)(mapping + mapping_bytes) - 1;
  *context = (sublet_context){
      .entry = entry, .argument = argument, .mapping = mapping, .mapping_bytes = mapping_bytes};
  if (mprotect(mapping, page_bytes, PROT_NONE) != 0 ||
      !sublet_fiber_init(&context->fiber, begin, stack, (size_t)((char *)context - stack))) {
    munmap(mapping, mapping_bytes);
    return NULL;
  }
  admit_only_timer_and_faults(&context->fiber.registers.uc_sigmask);
  return context;
}

static void arm_timer(uint64_t until_us) {
  uint64_t now_us = sublet_port_clock_us();
  /* Zero would disarm it. */
  uint64_t left_us = until_us > now_us ? until_us - now_us : 1;
  struct itimerspec when = {
      .it_value = {.tv_sec = (time_t)(left_us / 1000000),
                   .tv_nsec = (long)(left_us % 1000000) * 1000},
  };
  /* With no timer an endless loop would hold the device for ever. */
  if (timer_settime(timer, 0, &when, NULL) != 0) abort();
}

uint32_t sublet_port_context_resume(sublet_context *context, uint64_t until_us) {
  /* The timer stays armed through the host calls of one turn. */
  if (until_us != turn_end_us) arm_timer(until_us);
  turn_end_us = until_us;
  current = context;
  sublet_fiber_switch(&dispatcher, &context->fiber);
  current = NULL;
  /* The network has threads of its own, and other processes are no part of the device. */
  return 0;
}

/* The kernel zeroes pages before it gives them out again. */
void sublet_port_context_destroy(sublet_context *context) {
  sublet_fiber_release(&context->fiber, &dispatcher);
  munmap(context->mapping, context->mapping_bytes);
}
