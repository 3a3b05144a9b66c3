/* One boot of a virtual device. infra/src/firmware/virtual-device.ts starts the next. */
#include <signal.h>

#include "console.h"
#include "folder.h"
#include "hardware.h"
#include "identity.h"
#include "memory_use.h"
#include "options.h"
#include "power.h"
#include "slots.h"
#include "sublet/device.h"
#include "thread.h"
#include "transport.h"

/* The build generates these. */
extern const char sublet_linux_version[];
extern const char sublet_linux_digest[];
extern const char sublet_linux_project[];
extern const uint32_t sublet_linux_security_version;
extern const sublet_public_key sublet_image_release_keys[];
extern const size_t sublet_image_release_key_count;

static sigset_t off_signals;

static void *await_off_signal(void *unused) {
  (void)unused;
  int number = 0;
  sigwait(&off_signals, &number);
  power_ask_off();
  return NULL;
}

/* Being told to end is not a panic, so it must not ban the task that happens to be running. */
static void handle_signals(void) {
  (void)signal(SIGPIPE, SIG_IGN);
  sigemptyset(&off_signals);
  sigaddset(&off_signals, SIGTERM);
  sigaddset(&off_signals, SIGINT);
  sigaddset(&off_signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &off_signals, NULL);
  if (!thread_start(await_off_signal, NULL)) power_fail("Cannot start the thread for signals.");
}

int main(int count, char **arguments) {
  static device_options options;
  static sublet_device device;
  static device_identity identity;

  handle_signals();
  options = options_parse(count, arguments);
  options.boot.image = (sublet_image){
      .chip = "linux",
      .version = sublet_linux_version,
      .digest = sublet_linux_digest,
      .programs = sublet_image_programs,
      .program_count = sublet_image_program_count,
      .project = sublet_linux_project,
      .security_version = sublet_linux_security_version,
      .release_keys = sublet_image_release_keys,
      .release_key_count = sublet_image_release_key_count,
      .slot_bytes = SLOT_BYTES,
      .is_on_trial = options.is_on_trial,
  };

  folder_enter(options.dir);
  if (!options.uses_stdio) {
    identity = identity_load();
    options.boot.device_id = identity.id;
  }
  options.boot.hardware = hardware_open();
  slots_set_running(options.slot);
  const transport *chosen = options.uses_stdio ? stdio_transport() : broker_transport(&identity);
  transport_use(chosen, options.shows_reports);
  sublet_retained *retained = power_map_retained(sizeof *retained, options.boot.reset);
  console_start();
  stdio_start_reading();
  power_start_watchdog(options.watchdog_ms);
  if (options.shows_memory) memory_use_watch(&device);

  sublet_device_start(&device, retained, &options.boot);
  while (!power_is_asked_off()) {
    power_feed_watchdog();
    sublet_device_step(&device);
  }

  sublet_device_save(&device);
  memory_use_show();
  /* With no goodbye the broker sends the will, and the server knows at once. */
  power_end(POWER_OFF);
}
