/*
 * Runs translated programs in turn on the Linux port, and prints a line of JSON for each.
 *
 *   harness LONGEST_SLICE_US TASK... [then TASK...]
 *   TASK is PROGRAM_ID,STACK_BYTES,MEMORY_BYTES,INPUT,RUNS,MOST_PREEMPTIONS
 *
 * Tasks after `then` start when those before it have been destroyed. Programs get INPUT from
 * time_ms and a rising count from uptime_us, and give their results to sleep_ms.
 */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sublet/calls.h"
#include "sublet/sandbox.h"

enum { MAX_TASKS = 4, MAX_RESULTS = 20000, WATCHED_STACK_BYTES = 16 * 1024 };

typedef struct {
  sublet_sandbox sandbox;
  uintptr_t stack_top;
  uint64_t input;
  uint64_t count;
  unsigned long runs_left;
  unsigned long most_preemptions;
  unsigned long preemptions;
  size_t result_count;
  uint32_t results[MAX_RESULTS];
} task;

static const char *const trap_names[] = {
    [SUBLET_TRAP_OUT_OF_BOUNDS] = "out_of_bounds",
    [SUBLET_TRAP_STACK_OVERFLOW] = "stack_overflow",
    [SUBLET_TRAP_DIVISION_BY_ZERO] = "division_by_zero",
    [SUBLET_TRAP_INTEGER_OVERFLOW] = "integer_overflow",
    [SUBLET_TRAP_INVALID_CONVERSION] = "invalid_conversion",
    [SUBLET_TRAP_UNREACHABLE] = "unreachable",
    [SUBLET_TRAP_BAD_INDIRECT_CALL] = "bad_indirect_call",
};

static _Noreturn void fail(const char *why) {
  (void)fprintf(stderr, "%s\n", why);
  abort();
}

/* The linker sends the sandbox's calls of free here, to show what it leaves on the heap. */
static const uint8_t *watched_memory;
static size_t watched_bytes;
static size_t unwiped_bytes;

void __real_free(void *block);

void __wrap_free(void *block) {
  for (size_t i = 0; block == watched_memory && i < watched_bytes; i++) {
    unwiped_bytes += watched_memory[i] != 0;
  }
  __real_free(block);
}

/* It sends the creation of contexts here too, so that stacks are not judged by the sandbox's word.
 */
static void (*sandbox_entry)(void *);

static void note_stack_top(void *sandbox) {
  ((task *)sandbox)->stack_top = (uintptr_t)__builtin_frame_address(0);
  sandbox_entry(sandbox);
}

sublet_context *__real_sublet_port_context_create(void (*entry)(void *), void *argument,
                                                  size_t stack_bytes);

sublet_context *__wrap_sublet_port_context_create(void (*entry)(void *), void *argument,
                                                  size_t stack_bytes) {
  sandbox_entry = entry;
  return __real_sublet_port_context_create(note_stack_top, argument, stack_bytes);
}

/* It blocks no signal, so it would get the timer's if that went to the whole process. */
static void *stand_by(void *unused) {
  (void)unused;
  pause();
  fail("another thread got a signal");
}

static uint64_t next_number(char **cursor) {
  if (**cursor != ',') fail("a task lacks a field");
  return strtoull(*cursor + 1, cursor, 10);
}

static void create(task *self, char *description) {
  const sublet_program *program = NULL;
  for (size_t i = 0; i < sublet_image_program_count; i++) {
    const char *id = sublet_image_programs[i].id;
    if (strncmp(id, description, strlen(id)) == 0) program = &sublet_image_programs[i];
  }
  if (program == NULL) fail("no such program");

  char *cursor = description + strlen(program->id);
  uint32_t stack_bytes = (uint32_t)next_number(&cursor);
  uint32_t memory_bytes = (uint32_t)next_number(&cursor);
  *self = (task){.input = next_number(&cursor)};
  self->runs_left = next_number(&cursor);
  self->most_preemptions = next_number(&cursor);
  if (!sublet_sandbox_create(&self->sandbox, program, stack_bytes, memory_bytes)) fail("no memory");
}

static void answer(task *self, sublet_call *call) {
  if (call->number == SUBLET_CALL_TIME_MS) call->result = self->input;
  if (call->number == SUBLET_CALL_UPTIME_US) call->result = self->count++;
  if (call->number != SUBLET_CALL_SLEEP_MS) return;
  if (self->result_count == MAX_RESULTS) fail("too many results");
  self->results[self->result_count++] = call->arguments[0];
}

/* False if the task has no more to do. */
static bool give_turn(task *self, uint64_t slice_us) {
  if (self->runs_left == 0 || self->preemptions == self->most_preemptions) return false;
  uint64_t until_us = sublet_port_clock_us() + slice_us;
  sublet_stop stop = sublet_sandbox_resume(&self->sandbox, until_us);
  while (stop == SUBLET_STOP_CALLED) {
    answer(self, &self->sandbox.call);
    stop = sublet_sandbox_resume(&self->sandbox, until_us);
  }
  if (stop == SUBLET_STOP_RETURNED) self->runs_left--;
  if (stop == SUBLET_STOP_PREEMPTED) self->preemptions++;
  return stop != SUBLET_STOP_TRAPPED;
}

/* How far below its own stack the task wrote. A new stack is all zeros. */
__attribute__((no_sanitize_address)) static size_t overrun_bytes(const task *self) {
  uintptr_t end = self->stack_top - self->sandbox.stack_bytes;
  size_t depth = WATCHED_STACK_BYTES;
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  while (depth > 0 && *(const uint8_t *)(end - depth) == 0) {
    depth--;
  }
  return depth;
}

static void print_and_destroy(task *self) {
  sublet_sandbox *sandbox = &self->sandbox;
  printf("{\"results\":[");
  for (size_t i = 0; i < self->result_count; i++) {
    printf("%s%" PRIu32, i > 0 ? "," : "", self->results[i]);
  }
  printf("],\"preemptions\":%lu,\"overrunBytes\":%zu", self->preemptions, overrun_bytes(self));
  if (sandbox->stop == SUBLET_STOP_TRAPPED) printf(",\"trap\":\"%s\"", trap_names[sandbox->trap]);

  watched_memory = sandbox->memory;
  watched_bytes = sandbox->memory_bytes;
  unwiped_bytes = 0;
  sublet_sandbox_destroy(sandbox);
  watched_bytes = 0;
  printf(",\"unwipedBytes\":%zu}\n", unwiped_bytes);
}

/* Slices vary between the longest and a quarter of it, so that they end at every instruction. */
static void run_together(task *tasks, size_t count, uint64_t longest_slice_us) {
  uint64_t turn = 0;
  for (bool busy = true; busy;) {
    busy = false;
    for (size_t i = 0; i < count; i++) {
      busy |= give_turn(&tasks[i], longest_slice_us - turn++ % (longest_slice_us * 3 / 4));
    }
  }
  for (size_t i = 0; i < count; i++) {
    print_and_destroy(&tasks[i]);
  }
}

int main(int argc, char **argv) {
  static task tasks[MAX_TASKS];
  pthread_t bystander;
  if (argc < 2 || pthread_create(&bystander, NULL, stand_by, NULL) != 0) fail("cannot start");

  uint64_t longest_slice_us = strtoull(argv[1], NULL, 10);
  size_t count = 0;
  for (int i = 2; i <= argc; i++) {
    if (i == argc || strcmp(argv[i], "then") == 0) {
      run_together(tasks, count, longest_slice_us);
      count = 0;
    } else {
      if (count == MAX_TASKS) fail("too many tasks");
      create(&tasks[count++], argv[i]);
    }
  }
  return 0;
}
