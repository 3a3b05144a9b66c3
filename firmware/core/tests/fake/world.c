#include "world.h"
#include "flash.h"
#include "programs.h"
#include "server.h"
#include "slots.h"
#include <stdio.h>
#include <string.h>

enum { MAX_TRUTHS = 256 };

fake_world world;

static struct {
  char task[SUBLET_ID_SIZE];
  uint64_t ran_us;
} truths[MAX_TRUTHS];

static uint64_t random_state;
static jmp_buf step_exit;
static sublet_reset next_reset;
static uint64_t next_sleep_us;
static sublet_retained retained_at_death;

static uint64_t *truth_of(const char *task) {
  size_t index = 0;
  while (truths[index].task[0] != '\0' && strcmp(truths[index].task, task) != 0) {
    assert_in_range(++index, 0, MAX_TRUTHS - 1);
  }
  (void)snprintf(truths[index].task, SUBLET_ID_SIZE, "%s", task);
  return &truths[index].ran_us;
}

uint64_t true_us(const char *task) {
  return *truth_of(task);
}

void count_true_us(uint64_t duration_us) {
  world.now_us += duration_us;
  if (!world.is_dead)
    *truth_of(world.retained.accounts[world.retained.running].task) += duration_us;
}

/* A real reset forgets the heap. Here, whatever is not freed shows as a leak. */
static void release_heap(void) {
  sublet_device_close(&world.device);
  sublet_port_disconnect();
}

void die(sublet_reset reason) {
  if (world.is_dead) return;
  world.is_dead = true;
  next_reset = reason;
  memcpy(&retained_at_death, &world.retained, sizeof retained_at_death);
}

static void boot_until_alive(void) {
  while (world.is_dead) {
    release_heap();
    // Retained memory outlasts even a power cut here, as it can a short one: it must be ignored.
    memcpy(&world.retained, &retained_at_death, sizeof world.retained);
    world.boot.reset = next_reset;
    world.boot.slept_us = next_reset == SUBLET_RESET_DEEP_SLEEP ? next_sleep_us : 0;
    world.now_us += world.boot.slept_us;
    world.booted_us = world.now_us;
    world.boots++;
    world.is_dead = false;
    slots_choose_image(&world.boot.image);
    sublet_device_start(&world.device, &world.retained, &world.boot);
  }
}

void reset_now(sublet_reset reason) {
  die(reason);
  boot_until_alive();
}

void run_for(uint64_t duration_us) {
  const uint64_t until_us = world.now_us + duration_us;
  while (world.now_us < until_us) {
    if (setjmp(step_exit) == 0) sublet_device_step(&world.device);
    boot_until_alive();
  }
}

int world_open(void **state) {
  (void)state;
  world = (fake_world){
      .knows_time = true,
      .unix_start_ms = UNIX_START_MS,
      .boot.image.chip = "linux",
      .boot.image.version = "1.0 \"test\"",
      .boot.image.digest = IMAGE_A,
      .boot.image.programs = TEST_PROGRAMS,
      .boot.image.program_count = TEST_PROGRAM_COUNT,
      .boot.services = sublet_image_services,
      .boot.task_memory_bytes = 128 * 1024,
      .boot.snapshot_interval_ms = SUBLET_USUAL_SNAPSHOT_INTERVAL_MS,
      .boot.image_trial_ms = SUBLET_USUAL_IMAGE_TRIAL_MS,
      .boot.trial_ms = SUBLET_USUAL_TRIAL_MS,
  };
  memset(truths, 0, sizeof truths);
  random_state = 1;
  sublet_port_random(&world.retained, sizeof world.retained);
  programs_reset();
  server_open();
  slots_open();
  reset_now(SUBLET_RESET_POWER_ON);
  return 0;
}

int world_close(void **state) {
  (void)state;
  release_heap();
  server_close();
  flash_close();
  return 0;
}

uint64_t sublet_port_clock_us(void) {
  return world.now_us - world.booted_us;
}

uint64_t sublet_port_unix_ms(void) {
  return world.knows_time ? world.unix_start_ms + world.now_us / MS : 0;
}

void sublet_port_wait(uint64_t until_us) {
  if (server_has_news()) return;
  const uint64_t wait_us =
      until_us > sublet_port_clock_us() ? until_us - sublet_port_clock_us() : 0;
  world.now_us += wait_us > world.shortest_wait_us ? wait_us : world.shortest_wait_us;
}

void sublet_port_random(void *bytes, size_t size) {
  for (size_t index = 0; index < size; index++) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    ((uint8_t *)bytes)[index] = (uint8_t)(random_state >> 56);
  }
}

_Noreturn void sublet_port_deep_sleep(uint32_t duration_ms) {
  next_sleep_us = duration_ms * MS;
  die(SUBLET_RESET_DEEP_SLEEP);
  longjmp(step_exit, 1);
}

_Noreturn void sublet_port_restart(void) {
  world.restarts++;
  die(SUBLET_RESET_RESTART);
  longjmp(step_exit, 1);
}

sublet_health sublet_port_health(void) {
  return (sublet_health){-67, 150000, 120000};
}

void sublet_port_log(const char *kind, const char *task, const char *text) {
  (void)task;
  if (strcmp(kind, "log") == 0) (void)snprintf(world.last_log, sizeof world.last_log, "%s", text);
}
