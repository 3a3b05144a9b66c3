/* Times each kernel natively and in the sandbox, by turns, and prints the best times as JSON. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "kernels.h"
#include "sublet/calls.h"
#include "sublet/sandbox.h"

enum { ROUNDS = 15, SLICE_US = 100 * 1000, STACK_BYTES = 4096, MEMORY_BYTES = 16 * 1024 };

/* Volatile, so that the native code knows no more about its work than the sandboxed code does. */
static const volatile uint32_t amounts[KERNEL_COUNT] = {
    [KERNEL_SUM] = 40 * 1000 * 1000,
    [KERNEL_CRC] = 40 * 1000 * 1000,
    [KERNEL_SORT] = 200,
};
static uint32_t (*const volatile run_native)(uint32_t, uint32_t) = run_kernel;

static _Noreturn void fail(const char *why) {
  (void)fprintf(stderr, "%s\n", why);
  exit(EXIT_FAILURE);
}

/* Time that other processes take is not counted. */
static uint64_t cpu_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint32_t run_sandboxed(sublet_sandbox *sandbox, uint32_t kernel, uint32_t amount) {
  uint32_t answer = 0;
  for (;;) {
    sublet_stop stop = sublet_sandbox_resume(sandbox, sublet_port_clock_us() + SLICE_US);
    if (stop == SUBLET_STOP_RETURNED) return answer;
    if (stop == SUBLET_STOP_TRAPPED) fail("The program trapped.");
    if (stop == SUBLET_STOP_PREEMPTED) continue;
    if (sandbox->call.number == SUBLET_CALL_SLEEP_MS) answer = sandbox->call.arguments[0];
    sandbox->call.result = (uint64_t)kernel << 32 | amount;
  }
}

static void compare(sublet_sandbox *sandbox, uint32_t kernel) {
  uint64_t native_ns = UINT64_MAX;
  uint64_t sandboxed_ns = UINT64_MAX;
  for (int round = 0; round < ROUNDS; round++) {
    uint64_t began_ns = cpu_ns();
    uint32_t expected = run_native(kernel, amounts[kernel]);
    uint64_t between_ns = cpu_ns();
    uint32_t answer = run_sandboxed(sandbox, kernel, amounts[kernel]);
    uint64_t ended_ns = cpu_ns();

    if (answer != expected) fail("The native and sandboxed answers differ.");
    if (between_ns - began_ns < native_ns) native_ns = between_ns - began_ns;
    if (ended_ns - between_ns < sandboxed_ns) sandboxed_ns = ended_ns - between_ns;
  }
  printf("{\"nativeNs\":%" PRIu64 ",\"sandboxedNs\":%" PRIu64 "}\n", native_ns, sandboxed_ns);
}

int main(void) {
  sublet_sandbox sandbox;
  if (!sublet_sandbox_create(&sandbox, &sublet_image_programs[0], STACK_BYTES, MEMORY_BYTES)) {
    fail("There is not enough memory.");
  }
  for (uint32_t kernel = 0; kernel < KERNEL_COUNT; kernel++) {
    compare(&sandbox, kernel);
  }
  sublet_sandbox_destroy(&sandbox);
  return 0;
}
