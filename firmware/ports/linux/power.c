#include "power.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "console.h"
#include "inbox.h"
#include "memory_use.h"
#include "sublet/port.h"
#include "thread.h"

enum { WATCHDOG_TICK_MS = 250 };

static uint32_t watchdog_timeout_ms;
static atomic_uint_fast64_t unfed_ms;
static atomic_bool is_ending;
static atomic_bool is_asked_off;

void *power_map_retained(size_t size, sublet_reset reset) {
  int file = open("retained", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  /* With its blocks reserved, a full disk cannot fault a later store. */
  int error = file < 0 ? errno : posix_fallocate(file, 0, (off_t)size);
  if (error != 0) power_fail("Cannot make the file of retained memory: %s.", strerror(error));

  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) power_fail("Cannot map retained memory: %s.", strerror(errno));
  close(file);

  bool had_no_power = reset == SUBLET_RESET_POWER_ON || reset == SUBLET_RESET_BROWN_OUT;
  if (had_no_power) sublet_port_random(memory, size);
  return memory;
}

/* It counts its own ticks, not the clock's: a host that pauses the process is no task's fault. */
static void *watch(void *unused) {
  (void)unused;
  for (;;) {
    thread_sleep_ms(WATCHDOG_TICK_MS);
    bool is_starved = atomic_fetch_add(&unfed_ms, WATCHDOG_TICK_MS) >= watchdog_timeout_ms;
    if (is_starved && !is_ending) _exit(POWER_WATCHDOG);
  }
  return NULL;
}

void power_start_watchdog(uint32_t timeout_ms) {
  watchdog_timeout_ms = timeout_ms;
  if (!thread_start(watch, NULL)) power_fail("Cannot start the watchdog's thread.");
}

void power_feed_watchdog(void) {
  unfed_ms = 0;
}

void power_ask_off(void) {
  is_asked_off = true;
  inbox_stop_waiting();
}

bool power_is_asked_off(void) {
  return is_asked_off;
}

_Noreturn void power_end(power_exit status) {
  is_ending = true;
  console_drain();
  /* Not `exit`: its handlers would free OpenSSL's state under the network's thread. */
  _exit((int)status);
}

_Noreturn void power_fail(const char *format, ...) {
  va_list values;
  va_start(values, format);
  (void)vfprintf(stderr, format, values);
  va_end(values);
  (void)fputc('\n', stderr);
  _exit(POWER_CANNOT_RUN);
}

_Noreturn void sublet_port_deep_sleep(uint32_t duration_ms) {
  memory_use_show();
  console_sleep(duration_ms);
  power_end(POWER_DEEP_SLEEP);
}

_Noreturn void sublet_port_restart(void) {
  power_end(POWER_RESTART);
}
