#include "host_calls.h"
#include "basics.h"
#include "sublet/calls.h"
#include <string.h>

typedef struct {
  sublet_device *device;
  sublet_task *caller;
  const uint32_t *arguments;
  uint64_t *result;
  /* The checked bytes that the first two arguments name, for a call that takes a buffer. */
  uint8_t *buffer;
  uint32_t buffer_size;
} request;

typedef struct {
  sublet_call_outcome (*serve)(const request *call);
  /* Zero if it takes no buffer. A larger one is a trap. */
  uint32_t max_buffer_size;
} host_call;

static sublet_call_outcome serve_yield(const request *call) {
  (void)call;
  return SUBLET_CALL_YIELDED;
}

static sublet_call_outcome serve_sleep_ms(const request *call) {
  const uint32_t duration_ms = call->arguments[0];
  if (duration_ms == 0) return SUBLET_CALL_YIELDED;
  call->caller->wake_at_us = sublet_now_us(call->device) + duration_ms * SUBLET_US_PER_MS;
  return SUBLET_CALL_SLEPT;
}

static sublet_call_outcome serve_time_ms(const request *call) {
  *call->result = sublet_port_unix_ms();
  return SUBLET_CALL_ANSWERED;
}

static sublet_call_outcome serve_uptime_us(const request *call) {
  *call->result = sublet_now_us(call->device);
  return SUBLET_CALL_ANSWERED;
}

static sublet_call_outcome serve_random(const request *call) {
  sublet_port_random(call->buffer, call->buffer_size);
  return SUBLET_CALL_ANSWERED;
}

static sublet_call_outcome serve_log(const request *call) {
  char line[SUBLET_MAX_LOG_BYTES + 1] = {0};
  const size_t length = (size_t)sublet_min(call->buffer_size, SUBLET_MAX_LOG_BYTES);
  // A tenant's text must not steer the console, or pass for a line of the firmware's own.
  for (size_t index = 0; index < length; index++) {
    const uint8_t byte = call->buffer[index];
    line[index] = (char)(byte >= ' ' && byte <= '~' ? byte : '?');
  }
  sublet_port_log("log", call->caller->account->task, line);
  return SUBLET_CALL_ANSWERED;
}

static sublet_call_outcome serve_keep(const request *call) {
  sublet_task *task = call->caller;
  const bool is_first = task->kept_in_memory == NULL;
  const bool restores = is_first && task->kept.size > 0 && task->kept.size == call->buffer_size;
  if (restores) memcpy(call->buffer, task->kept.bytes, call->buffer_size);

  task->kept_in_memory = call->buffer;
  task->kept.size = (uint8_t)call->buffer_size;
  memcpy(task->kept.bytes, call->buffer, call->buffer_size);
  *call->result = restores;
  return SUBLET_CALL_ANSWERED;
}

static const host_call CALLS[] = {
    [SUBLET_CALL_YIELD] = {serve_yield, 0},
    [SUBLET_CALL_SLEEP_MS] = {serve_sleep_ms, 0},
    [SUBLET_CALL_TIME_MS] = {serve_time_ms, 0},
    [SUBLET_CALL_UPTIME_US] = {serve_uptime_us, 0},
    [SUBLET_CALL_RANDOM] = {serve_random, SUBLET_MAX_RANDOM_BYTES},
    [SUBLET_CALL_LOG] = {serve_log, UINT32_MAX},
    [SUBLET_CALL_KEEP] = {serve_keep, SUBLET_MAX_KEPT_BYTES},
};

static sublet_call_outcome trap(sublet_sandbox *sandbox, sublet_trap kind) {
  sandbox->trap = kind;
  return SUBLET_CALL_TRAPPED;
}

sublet_call_outcome sublet_serve_call(sublet_device *device, sublet_task *caller) {
  sublet_sandbox *sandbox = &caller->sandbox;
  const uint32_t number = sandbox->call.number;
  if (number >= sizeof CALLS / sizeof *CALLS || CALLS[number].serve == NULL) {
    return trap(sandbox, SUBLET_TRAP_CALL_REFUSED);
  }

  request call = {
      .device = device,
      .caller = caller,
      .arguments = sandbox->call.arguments,
      .result = &sandbox->call.result,
  };
  *call.result = 0;
  if (CALLS[number].max_buffer_size > 0) {
    call.buffer_size = call.arguments[1];
    call.buffer = sublet_sandbox_bytes(sandbox, call.arguments[0], call.buffer_size);
    if (call.buffer == NULL) return trap(sandbox, SUBLET_TRAP_BAD_POINTER);
    if (call.buffer_size > CALLS[number].max_buffer_size) {
      return trap(sandbox, SUBLET_TRAP_CALL_REFUSED);
    }
  }
  return CALLS[number].serve(&call);
}
