/*
 * One running instance of a program: its memory, its stack, and the gate between it and the
 * dispatcher. A host call is a switch to the dispatcher, so tenant code never holds a lock.
 */
#ifndef SUBLET_SANDBOX_H
#define SUBLET_SANDBOX_H

#include "sublet/port.h"
#include "sublet/program.h"

enum { SUBLET_MAX_CALL_ARGUMENTS = 6 };

typedef enum {
  SUBLET_TRAP_OUT_OF_BOUNDS,
  SUBLET_TRAP_STACK_OVERFLOW,
  SUBLET_TRAP_DIVISION_BY_ZERO,
  SUBLET_TRAP_INTEGER_OVERFLOW,
  SUBLET_TRAP_INVALID_CONVERSION,
  SUBLET_TRAP_UNREACHABLE,
  SUBLET_TRAP_BAD_INDIRECT_CALL,
  /* These two are the dispatcher's verdicts on a host call. */
  SUBLET_TRAP_BAD_POINTER,
  SUBLET_TRAP_CALL_REFUSED,
  /* Too many calls to a trusted service. It bans the whole task, even if a child made them. */
  SUBLET_TRAP_CALL_FLOOD,
} sublet_trap;

/* Why the dispatcher has the CPU back. */
typedef enum {
  SUBLET_STOP_PREEMPTED,
  /* `run` returned. The next resume calls it again. */
  SUBLET_STOP_RETURNED,
  /* `call` waits for its result. */
  SUBLET_STOP_CALLED,
  /* `trap` says why. The sandbox can only be destroyed. */
  SUBLET_STOP_TRAPPED,
} sublet_stop;

typedef struct {
  uint32_t number;
  uint32_t arguments[SUBLET_MAX_CALL_ARGUMENTS];
  uint64_t result;
} sublet_call;

/* It must not move between creation and destruction. */
typedef struct {
  /* NULL when there is no instance. */
  const sublet_program *program;
  sublet_context *context;
  void *instance;
  uint8_t *memory;
  uint32_t memory_bytes;
  /* The memory is a block of another sandbox's, and outlives this one. */
  bool borrows_memory;
  uint32_t stack_bytes;
  /* Below this stack pointer, the program's largest frame no longer fits. */
  uintptr_t stack_limit;
  volatile sublet_stop stop;
  sublet_trap trap;
  sublet_call call;
  /* Adds up what the port says that other work took. The dispatcher clears it. */
  uint32_t stolen_us;
  /* The task's rights that a child was not given, a bit for each. */
  uint32_t withheld_rights;
} sublet_sandbox;

/* Runs no tenant code. False, with nothing held, if there is not enough memory. */
bool sublet_sandbox_create(sublet_sandbox *sandbox, const sublet_program *program,
                           uint32_t stack_bytes, uint32_t memory_bytes);

/* The same, in memory that stays the caller's. It is zeroed if this succeeds. */
bool sublet_sandbox_create_within(sublet_sandbox *sandbox, const sublet_program *program,
                                  uint32_t stack_bytes, uint8_t *memory, uint32_t memory_bytes);

/* Wipes and frees all that it held. Harmless if there is no instance. */
void sublet_sandbox_destroy(sublet_sandbox *sandbox);

sublet_stop sublet_sandbox_resume(sublet_sandbox *sandbox, uint64_t until_us);

/* NULL unless all `size` bytes at `address` are in the sandbox's own memory. */
uint8_t *sublet_sandbox_bytes(const sublet_sandbox *sandbox, uint32_t address, uint32_t size);

/* For code in a sandbox. */

const sublet_sandbox *sublet_sandbox_running(void);
uint64_t sublet_sandbox_call(uint32_t number, const uint32_t *arguments, size_t argument_count);
_Noreturn void sublet_sandbox_trap(sublet_trap trap);

#endif
