#include "basic_calls.h"
#include "basics.h"
#include <string.h>

static sublet_call_outcome serve_yield(const sublet_request *request) {
  (void)request;
  return SUBLET_CALL_YIELDED;
}

static sublet_call_outcome serve_sleep_ms(const sublet_request *request) {
  const uint32_t duration_ms = request->arguments[0];
  if (duration_ms == 0) return SUBLET_CALL_YIELDED;
  request->task->wake_at_us = sublet_now_us(request->device) + duration_ms * SUBLET_US_PER_MS;
  return SUBLET_CALL_SLEPT;
}

static sublet_call_outcome serve_time_ms(const sublet_request *request) {
  return sublet_answer(request, (int64_t)sublet_port_unix_ms());
}

static sublet_call_outcome serve_uptime_us(const sublet_request *request) {
  return sublet_answer(request, (int64_t)sublet_now_us(request->device));
}

static sublet_call_outcome serve_random(const sublet_request *request) {
  const sublet_bytes buffer = request->buffers[0];
  if (buffer.size > SUBLET_MAX_RANDOM_BYTES) {
    return sublet_trap_caller(request, SUBLET_TRAP_CALL_REFUSED);
  }
  sublet_port_random(buffer.bytes, buffer.size);
  return SUBLET_CALL_ANSWERED;
}

uint32_t sublet_log_to_console(const sublet_request *request, char line[SUBLET_MAX_LOG_BYTES + 1]) {
  const sublet_bytes text = request->buffers[0];
  const uint32_t length = (uint32_t)sublet_min(text.size, SUBLET_MAX_LOG_BYTES);
  // A tenant's text must not steer the console, or pass for a line of the firmware's own.
  for (size_t index = 0; index < length; index++) {
    const uint8_t byte = text.bytes[index];
    line[index] = (char)(byte >= ' ' && byte <= '~' ? byte : '?');
  }
  line[length] = '\0';
  sublet_port_log("log", request->task->account->task, line);
  return length;
}

static sublet_call_outcome serve_log(const sublet_request *request) {
  char line[SUBLET_MAX_LOG_BYTES + 1];
  (void)sublet_log_to_console(request, line);
  return SUBLET_CALL_ANSWERED;
}

static sublet_call_outcome serve_keep(const sublet_request *request) {
  const sublet_bytes buffer = request->buffers[0];
  sublet_task *task = request->task;
  if (buffer.size > SUBLET_MAX_KEPT_BYTES || request->caller != &task->sandbox) {
    return sublet_trap_caller(request, SUBLET_TRAP_CALL_REFUSED);
  }
  const bool is_first = task->kept_in_memory == NULL;
  const bool restores = is_first && task->kept.size > 0 && task->kept.size == buffer.size;
  if (restores) memcpy(buffer.bytes, task->kept.bytes, buffer.size);

  task->kept_in_memory = buffer.bytes;
  task->kept.size = (uint8_t)buffer.size;
  memcpy(task->kept.bytes, buffer.bytes, buffer.size);
  return sublet_answer(request, restores);
}

static const sublet_host_call CALLS[] = {
    {SUBLET_CALL_YIELD, 0, serve_yield},     {SUBLET_CALL_SLEEP_MS, 0, serve_sleep_ms},
    {SUBLET_CALL_TIME_MS, 0, serve_time_ms}, {SUBLET_CALL_UPTIME_US, 0, serve_uptime_us},
    {SUBLET_CALL_RANDOM, 1, serve_random},   {SUBLET_CALL_LOG, 1, serve_log},
    {SUBLET_CALL_KEEP, 1, serve_keep},
};

const sublet_service sublet_basic_calls = {
    .calls = CALLS,
    .call_count = sizeof CALLS / sizeof *CALLS,
};
