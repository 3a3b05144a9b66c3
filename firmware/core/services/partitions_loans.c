/*
 * Runs children on time that their parents lend. The scheduler sees only the task: when its turn
 * is cut, the chain of loans stays as it is, and goes on in the next.
 */
#include "basics.h"
#include "host_calls.h"
#include "partitions.h"
#include "services.h"
#include "turn.h"

enum { STILL_RUNNING = -1 };

/* From the task's own child down to the one that has the CPU. */
typedef struct {
  sublet_child *links[SUBLET_MAX_CHILD_DEPTH];
  size_t count;
} chain;

static sublet_child *borrower_from(sublet_family *family, const sublet_sandbox *lender) {
  SUBLET_FOR_EACH_CHILD(child, family) {
    if ((*child)->parent == lender && (*child)->is_lent) return *child;
  }
  return NULL;
}

/* It ends early at a loan that is used up. Those below wait until that child is run again. */
static chain chain_of(sublet_family *family, const sublet_task *task) {
  chain loans = {0};
  sublet_child *child = borrower_from(family, &task->sandbox);
  while (child != NULL && loans.count < SUBLET_MAX_CHILD_DEPTH) {
    loans.links[loans.count++] = child;
    child = child->loan_us > 0 ? borrower_from(family, &child->sandbox) : NULL;
  }
  return loans;
}

/* A child's sleep or wait is its own: it must not hold up the parent that could stop it. */
static int32_t serve(sublet_device *device, sublet_task *task, sublet_child *child) {
  const uint64_t task_wakes_us = task->wake_at_us;
  task->waiting = child->is_waiting ? &child->sandbox : NULL;
  task->wait_ends_us = child->wait_ends_us;

  const sublet_call_outcome outcome = sublet_serve_call(device, task, &child->sandbox);
  child->is_waiting = outcome == SUBLET_CALL_WAITING;
  child->wait_ends_us = task->wait_ends_us;
  if (outcome == SUBLET_CALL_SLEPT) child->wake_at_us = task->wake_at_us;
  task->waiting = NULL;
  task->wake_at_us = task_wakes_us;

  if (outcome == SUBLET_CALL_YIELDED) return SUBLET_CHILD_YIELDED;
  if (outcome == SUBLET_CALL_SLEPT) return SUBLET_CHILD_SLEEPING;
  if (outcome == SUBLET_CALL_WAITING) return SUBLET_CHILD_WAITING;
  if (outcome == SUBLET_CALL_TRAPPED) return SUBLET_CHILD_FAULTED;
  return STILL_RUNNING;
}

static int32_t advance(sublet_device *device, sublet_task *task, sublet_child *child,
                       uint64_t until_us) {
  if (child->loan_us == 0) return SUBLET_CHILD_OUT_OF_TIME;
  if (child->is_waiting) return serve(device, task, child);

  const sublet_stop stop = sublet_sandbox_resume(&child->sandbox, until_us - device->clock_base_us);
  if (stop == SUBLET_STOP_RETURNED) return SUBLET_CHILD_RETURNED;
  if (stop == SUBLET_STOP_TRAPPED) return SUBLET_CHILD_FAULTED;
  return stop == SUBLET_STOP_CALLED ? serve(device, task, child) : STILL_RUNNING;
}

static int32_t advance_on_loan(sublet_device *device, sublet_task *task, const chain *loans,
                               uint64_t until_us) {
  const uint64_t began_us = sublet_now_us(device);
  uint64_t allowed_us = sublet_excess(until_us, began_us);
  for (size_t index = 0; index < loans->count; index++) {
    allowed_us = sublet_min(allowed_us, loans->links[index]->loan_us);
  }

  sublet_child *child = loans->links[loans->count - 1];
  const int32_t result = advance(device, task, child, began_us + allowed_us);
  const uint64_t held_us = sublet_excess(sublet_now_us(device), began_us);
  // The network's work is not the child's. It still uses up the loan, which must come to an end.
  const uint64_t used_us = sublet_min(sublet_excess(held_us, child->sandbox.stolen_us),
                                      sublet_billable_us(task, began_us, began_us + allowed_us));
  task->sandbox.stolen_us += child->sandbox.stolen_us;
  child->sandbox.stolen_us = 0;
  for (size_t index = 0; index < loans->count; index++) {
    loans->links[index]->loan_us = (uint32_t)sublet_excess(loans->links[index]->loan_us, held_us);
    loans->links[index]->cpu_us += used_us;
  }
  return result;
}

static bool run_borrower(sublet_device *device, sublet_task *task, uint64_t until_us) {
  sublet_partitions *partitions = sublet_service_state(device, "partitions");
  sublet_family *family = sublet_family_of(partitions, device, task);
  const chain loans = chain_of(family, task);
  const int32_t result = advance_on_loan(device, task, &loans, until_us);
  partitions->has_news = true;
  if (result == STILL_RUNNING) return true;

  sublet_child *child = loans.links[loans.count - 1];
  child->is_lent = false;
  child->parent->call.result = (uint64_t)result;
  if (child->parent == &task->sandbox) task->run_child = NULL;
  if (result != SUBLET_CHILD_FAULTED) return true;

  const sublet_trap trap = child->sandbox.trap;
  child->parent->call.result += trap;
  sublet_child_stop(device, task, family, child);
  // Otherwise a task could flood through one child after another.
  if (trap != SUBLET_TRAP_CALL_FLOOD) return true;
  task->sandbox.trap = trap;
  return false;
}

sublet_call_outcome sublet_serve_child_run(const sublet_request *request) {
  sublet_child *child = sublet_child_of_caller(request, request->arguments[0]);
  if (child == NULL) return sublet_answer(request, SUBLET_NOT_FOUND);
  if (sublet_now_us(request->device) < child->wake_at_us) {
    return sublet_answer(request, SUBLET_CHILD_SLEEPING);
  }
  child->is_lent = true;
  child->loan_us = request->arguments[1];
  request->task->run_child = run_borrower;
  // The caller is not resumed until the loan has ended, and has written the result.
  return SUBLET_CALL_ANSWERED;
}
