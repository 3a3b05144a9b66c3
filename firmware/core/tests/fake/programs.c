#include "programs.h"
#include "sublet/calls.h"

static void idle(void) {
  work(MS);
}

void (*script)(void);
unsigned script_starts;

void programs_reset(void) {
  script = idle;
  script_starts = 0;
}

uint64_t host_call(uint32_t number, uint32_t first, uint32_t second) {
  const uint32_t arguments[] = {first, second};
  return sublet_sandbox_call(number, arguments, 2);
}

uint8_t *own_memory(void) {
  return sublet_sandbox_running()->memory;
}

uint32_t put_text(uint32_t address, const char *text) {
  memcpy(own_memory() + address, text, strlen(text) + 1);
  return address;
}

bool is_running(const char *task) {
  return strcmp(world.retained.accounts[world.retained.running].task, task) == 0;
}

static void start(void *instance) {
  (void)instance;
}

static void start_script(void *instance) {
  (void)instance;
  script_starts++;
}

static void spin(void *instance) {
  (void)instance;
  work(UINT64_MAX);
}

static void brief(void *instance) {
  (void)instance;
  work(900);
}

static void nap(void *instance) {
  (void)instance;
  work(10 * MS);
  host_call(SUBLET_CALL_SLEEP_MS, 90, 0);
}

static void crash(void *instance) {
  (void)instance;
  work(MS);
  sublet_sandbox_trap(SUBLET_TRAP_DIVISION_BY_ZERO);
}

static void follow_script(void *instance) {
  (void)instance;
  script();
}

const sublet_program TEST_PROGRAMS[TEST_PROGRAM_COUNT] = {
    {.id = SPIN, .sha256 = {1}, .start = start, .run = spin},
    {.id = BRIEF, .sha256 = {2}, .start = start, .run = brief},
    {.id = NAPPER, .sha256 = {3}, .start = start, .run = nap},
    {.id = CRASHER, .sha256 = {4}, .start = start, .run = crash},
    {.id = SCRIPTED, .sha256 = {5}, .start = start_script, .run = follow_script},
};
