/* A task that sleeps in a host call until something happens. */
#include "basics.h"
#include "sublet/service.h"

sublet_call_outcome sublet_wait(const sublet_request *request, uint32_t timeout_ms) {
  sublet_task *task = request->task;
  const uint64_t now_us = sublet_now_us(request->device);
  if (task->waiting == NULL) {
    const bool is_endless = timeout_ms == SUBLET_WAIT_FOR_EVER;
    task->wait_ends_us = is_endless ? SUBLET_NEVER : now_us + timeout_ms * SUBLET_US_PER_MS;
  }
  if (now_us >= task->wait_ends_us) return sublet_answer(request, SUBLET_NOTHING);
  task->wake_at_us = task->wait_ends_us;
  return SUBLET_CALL_WAITING;
}

sublet_sandbox *sublet_waiting_in(const sublet_task *task, uint32_t call_number) {
  const bool is_waiting = task->waiting != NULL && task->waiting->call.number == call_number;
  return is_waiting ? task->waiting : NULL;
}

void sublet_wake_task(sublet_device *device, sublet_task *task) {
  if (task->waiting == NULL) return;
  task->wake_at_us = sublet_min(task->wake_at_us, sublet_now_us(device));
  device->scheduler.has_woken_task = true;
}

void sublet_answer_waiting_task(sublet_device *device, sublet_task *task, int64_t result) {
  if (task->waiting == NULL) return;
  task->waiting->call.result = (uint64_t)result;
  sublet_wake_task(device, task);
  task->waiting = NULL;
}
