/*
 * Times the services on the real dispatcher, and the Linux port's contexts, store and crypto. Two
 * native tasks stand in for programs. It prints each case's best CPU time, as JSON.
 */
#include "services.h"
#include "../core/services/files.h"
#include "../ports/linux/folder.h"
#include "../ports/linux/power.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 40, FILE_BYTES = 512 };
enum { ASKER, ANSWERER };
/* Addresses in a task's memory. */
enum { NAME_AT = 0, OUTPUT_AT = 64, MESSAGE_AT = 256 };
enum { CALL_PASS = 88, CALL_AWAIT = 89 };

#define CALL(number, ...)                                                                          \
  ((int32_t)sublet_sandbox_call(number, (const uint32_t[]){__VA_ARGS__},                           \
                                sizeof(uint32_t[]){__VA_ARGS__} / sizeof(uint32_t)))

extern const sublet_service sublet_trusted_service;

typedef struct {
  const char *name;
  /* The answerer takes part only in round trips. */
  enum { IN_BOTH, IN_ASKER, IN_DISPATCHER } place;
  uint32_t count;
  uint32_t call;
  uint32_t size;
  void (*operation)(size_t slot);
} bench_case;

static sublet_device device;
static const bench_case *current;
static unsigned busy_tasks;
static const char *const IDS[] = {"notary", "answerer"};
static sublet_task *const TASKS = device.scheduler.tasks;

static void expect(int32_t result, uint32_t expected) {
  if (result != (int32_t)expected) power_fail("%s gave %d.\n", current->name, result);
}

static uint32_t put_name(size_t slot, const char *name) {
  memcpy(TASKS[slot].sandbox.memory + NAME_AT, name, strlen(name));
  return (uint32_t)strlen(name);
}

/* The baseline: a pointer is stored and its receiver woken, with no check, copy or stamp. */

static const uint8_t *volatile pointers[2];

static void pass_to(size_t slot) {
  pointers[slot] = TASKS[1 - slot].sandbox.memory + MESSAGE_AT;
  sublet_answer_waiting_task(&device, &TASKS[slot], 0);
}

static sublet_call_outcome serve_pass(const sublet_request *request) {
  pass_to(request->arguments[0]);
  return SUBLET_CALL_ANSWERED;
}

static sublet_call_outcome serve_await(const sublet_request *request) {
  if (pointers[request->arguments[0]] != NULL) return SUBLET_CALL_ANSWERED;
  return sublet_wait(request, SUBLET_WAIT_FOR_EVER);
}

static void await_pointer(size_t slot) {
  CALL(CALL_AWAIT, (uint32_t)slot);
  expect(pointers[slot] != NULL, true);
  pointers[slot] = NULL;
}

/* An unprotected task needs no host call to send. With CALL_PASS it makes one all the same. */
static void pass_pointer(size_t slot) {
  if (slot == ANSWERER) await_pointer(slot);
  if (current->call == CALL_PASS) {
    CALL(CALL_PASS, (uint32_t)(1 - slot));
  } else {
    pass_to(1 - slot);
  }
  if (slot == ASKER) await_pointer(slot);
}

static void receive_mail(void) {
  const int32_t size = CALL(SUBLET_CALL_MAIL_RECEIVE, MESSAGE_AT, current->size, OUTPUT_AT,
                            SUBLET_ID_SIZE, SUBLET_WAIT_FOR_EVER);
  expect(size, current->size);
}

static void pass_mail(size_t slot) {
  if (slot == ANSWERER) receive_mail();
  const uint32_t id_size = put_name(slot, IDS[1 - slot]);
  expect(CALL(current->call, NAME_AT, id_size, MESSAGE_AT, current->size, SUBLET_WAIT_FOR_EVER), 0);
  if (slot == ASKER) receive_mail();
}

static uint8_t plain_bytes[FILE_BYTES];

static void store_unchecked(size_t slot) {
  (void)slot;
  expect(sublet_port_store("plain", plain_bytes, FILE_BYTES), true);
}

static void load_unchecked(size_t slot) {
  (void)slot;
  char *data = NULL;
  size_t size = 0;
  expect(sublet_port_load("plain", &data, &size), SUBLET_LOAD_OK);
  memcpy(plain_bytes, data, size);
  free(data);
}

static void use_file(size_t slot, const char *name, uint32_t mode, int32_t *file) {
  if (*file == 0) *file = CALL(SUBLET_CALL_FILE_OPEN, 0, 0, NAME_AT, put_name(slot, name), mode);
  // The quota is still checked, but never used up.
  TASKS[slot].wear_paid_at_us = 0;
  const int32_t result = CALL(current->call, MESSAGE_AT, FILE_BYTES, (uint32_t)*file, 0);
  expect(result, current->call == SUBLET_CALL_FILE_READ ? FILE_BYTES : 0);
}

static void use_flash_file(size_t slot) {
  static int32_t file;
  use_file(slot, "flash", SUBLET_FILE_ACCESS | SUBLET_FILE_CREATE_IN_FLASH, &file);
}

static void use_ram_file(size_t slot) {
  static int32_t file;
  use_file(slot, "ram", SUBLET_FILE_ACCESS | SUBLET_FILE_CREATE_IN_RAM, &file);
}

static void call_trusted(size_t slot) {
  // This only clears the guard against floods.
  void *state = sublet_service_state(&device, "trusted");
  sublet_trusted_service.remove_task(&device, state, &TASKS[slot]);
  const bool is_mac = current->call == SUBLET_CALL_MAC;
  const uint32_t name_size = put_name(slot, is_mac ? "stamp" : "seal");
  expect(CALL(current->call, NAME_AT, name_size, MESSAGE_AT, current->size, OUTPUT_AT, 64),
         is_mac ? SUBLET_SHA256_BYTES : SUBLET_SIGNATURE_BYTES);
}

static void call_trusted_afresh(size_t slot) {
  void *state = sublet_service_state(&device, "trusted");
  sublet_trusted_service.end_sandbox(&device, state, &TASKS[slot], &TASKS[slot].sandbox);
  call_trusted(slot);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is joined to another literal.
#define MAIL(name, call, size)                                                                     \
  { name #size, IN_BOTH, 500, call, size, pass_mail }
// NOLINTEND(bugprone-macro-parentheses)
#define MAIL_SIZES(name, call) MAIL(name, call, 32), MAIL(name, call, 128), MAIL(name, call, 512)

static const bench_case CASES[] = {
    {"pointer", IN_BOTH, 500, 0, 0, pass_pointer},
    {"pointerByCall", IN_BOTH, 500, CALL_PASS, 0, pass_pointer},
    MAIL_SIZES("queued", SUBLET_CALL_MAIL_SEND),
    MAIL_SIZES("singleCopy", SUBLET_CALL_MAIL_HAND),
    MAIL_SIZES("shared", SUBLET_CALL_MAIL_SHARE),
    {"storeWrite", IN_DISPATCHER, 20, 0, 0, store_unchecked},
    {"flashWrite", IN_ASKER, 20, SUBLET_CALL_FILE_WRITE, 0, use_flash_file},
    {"storeRead", IN_DISPATCHER, 500, 0, 0, load_unchecked},
    {"flashRead", IN_ASKER, 500, SUBLET_CALL_FILE_READ, 0, use_flash_file},
    {"ramWrite", IN_ASKER, 500, SUBLET_CALL_FILE_WRITE, 0, use_ram_file},
    {"ramRead", IN_ASKER, 500, SUBLET_CALL_FILE_READ, 0, use_ram_file},
    {"macKept", IN_ASKER, 500, SUBLET_CALL_MAC, 32, call_trusted},
    {"macAfresh", IN_ASKER, 500, SUBLET_CALL_MAC, 32, call_trusted_afresh},
    {"signKept", IN_ASKER, 50, SUBLET_CALL_SIGN, 32, call_trusted},
    {"signAfresh", IN_ASKER, 50, SUBLET_CALL_SIGN, 32, call_trusted_afresh},
};
enum { CASE_COUNT = sizeof CASES / sizeof *CASES };

static void repeat_operation(size_t slot) {
  for (uint32_t done = 0; done < current->count; done++) {
    current->operation(slot);
  }
}

static void start(void *instance) {
  (void)instance;
}

static void run(void *instance) {
  (void)instance;
  repeat_operation(sublet_sandbox_running() == &TASKS[ASKER].sandbox ? ASKER : ANSWERER);
  busy_tasks--;
  CALL(SUBLET_CALL_SLEEP_MS, UINT32_MAX);
}

static uint64_t cpu_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t time_ns(const bench_case *timed) {
  current = timed;
  const uint64_t began_ns = cpu_ns();
  if (timed->place == IN_DISPATCHER) {
    repeat_operation(ASKER);
  } else {
    busy_tasks = timed->place == IN_BOTH ? 2 : 1;
    for (size_t slot = 0; slot < busy_tasks; slot++) {
      TASKS[slot].wake_at_us = 0;
    }
    // A task whose turn is open has yet to go to sleep.
    while (busy_tasks > 0 || TASKS[ASKER].turn.is_open || TASKS[ANSWERER].turn.is_open) {
      sublet_device_step(&device);
    }
  }
  return (cpu_ns() - began_ns) / timed->count;
}

/* The folder has the device's key, and desired state in its flash. */
int main(int count, char **arguments) {
  static const sublet_host_call CALLS[] = {{CALL_PASS, 0, serve_pass},
                                           {CALL_AWAIT, 0, serve_await}};
  static const sublet_service POINTERS = {.name = "pointers", .calls = CALLS, .call_count = 2};
  static const sublet_program PROGRAM = {.id = "00000000000000b1", .start = start, .run = run};
  // The baseline comes first, where the dispatcher finds it soonest.
  static const sublet_service *services[SUBLET_MAX_SERVICES + 1] = {&POINTERS};
  for (size_t index = 0; sublet_image_services[index] != NULL; index++) {
    services[index + 1] = sublet_image_services[index];
  }
  static const sublet_boot BOOT = {
      .image = {.chip = "linux",
                .version = "bench",
                .digest = "",
                .programs = &PROGRAM,
                .program_count = 1},
      .services = services,
      .task_memory_bytes = 1024 * 1024,
      .snapshot_interval_ms = SUBLET_USUAL_SNAPSHOT_INTERVAL_MS,
  };
  static sublet_retained retained;
  if (count != 2) power_fail("Give the device's folder.\n");
  folder_enter(arguments[1]);
  sublet_device_start(&device, &retained, &BOOT);
  if (!device.has_desired) power_fail("The folder has no desired state.\n");

  uint64_t best_ns[CASE_COUNT];
  for (unsigned round = 0; round < ROUNDS; round++) {
    for (size_t index = 0; index < CASE_COUNT; index++) {
      const uint64_t taken_ns = time_ns(&CASES[index]);
      if (round == 0 || taken_ns < best_ns[index]) best_ns[index] = taken_ns;
    }
  }
  for (size_t index = 0; index < CASE_COUNT; index++) {
    printf("%c\"%s\":%llu", index == 0 ? '{' : ',', CASES[index].name,
           (unsigned long long)best_ns[index]);
  }
  printf("}\n");
  return 0;
}
