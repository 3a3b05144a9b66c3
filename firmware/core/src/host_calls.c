#include "host_calls.h"
#include "basic_calls.h"
#include "basics.h"
#include "services.h"

static const sublet_host_call *find_in(const sublet_service *service, uint32_t number) {
  for (size_t index = 0; index < service->call_count; index++) {
    if (service->calls[index].number == number) return &service->calls[index];
  }
  return NULL;
}

static sublet_call_outcome serve(const sublet_host_call *call, sublet_request *request) {
  for (size_t index = 0; index < call->buffer_count; index++) {
    const uint32_t size = request->arguments[1];
    uint8_t *bytes = sublet_sandbox_bytes(request->caller, request->arguments[0], size);
    if (bytes == NULL) return sublet_trap_caller(request, SUBLET_TRAP_BAD_POINTER);
    request->buffers[index] = (sublet_bytes){bytes, size};
    request->arguments += 2;
  }
  return call->serve(request);
}

static sublet_call_outcome dispatch(sublet_request *request) {
  const uint32_t number = request->caller->call.number;
  // A service may take over a basic call, and so comes first.
  SUBLET_FOR_EACH_SERVICE(running, request->device) {
    const sublet_host_call *call = find_in(running->service, number);
    request->state = running->state;
    if (call != NULL) return serve(call, request);
  }

  const sublet_host_call *basic = find_in(&sublet_basic_calls, number);
  if (basic != NULL) return serve(basic, request);
  const bool is_left_out =
      number >= SUBLET_FIRST_SERVICE_CALL && number <= SUBLET_LAST_SERVICE_CALL;
  return is_left_out ? sublet_answer(request, SUBLET_UNAVAILABLE)
                     : sublet_trap_caller(request, SUBLET_TRAP_CALL_REFUSED);
}

sublet_call_outcome sublet_serve_call(sublet_device *device, sublet_task *task,
                                      sublet_sandbox *caller) {
  sublet_request request = {
      .device = device,
      .task = task,
      .caller = caller,
      .arguments = caller->call.arguments,
  };
  caller->call.result = 0;
  const sublet_call_outcome outcome = dispatch(&request);
  task->waiting = outcome == SUBLET_CALL_WAITING ? caller : NULL;
  return outcome;
}

sublet_call_outcome sublet_answer(const sublet_request *request, int64_t result) {
  request->caller->call.result = (uint64_t)result;
  return SUBLET_CALL_ANSWERED;
}

sublet_call_outcome sublet_trap_caller(const sublet_request *request, sublet_trap trap) {
  request->caller->trap = trap;
  return SUBLET_CALL_TRAPPED;
}

void sublet_bill_slow_work(const sublet_request *request, uint64_t began_us) {
  request->task->slow_work_began_us = began_us;
  request->task->slow_work_ended_us = sublet_now_us(request->device);
}

bool sublet_read_name(sublet_bytes given, char *name, size_t size) {
  if (given.size == 0 || given.size >= size) return false;
  for (size_t index = 0; index < given.size; index++) {
    const char letter = (char)given.bytes[index];
    const bool is_alphanumeric =
        (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
    if (!is_alphanumeric && letter != '-' && letter != '_') return false;
    name[index] = letter;
  }
  name[given.size] = '\0';
  return true;
}
