/* The parts of a port that the services' benchmark does without: there is no network or update. */
#include "../ports/linux/folder.h"
#include "../ports/linux/identity.h"
#include "../ports/linux/power.h"
#include "../ports/linux/slots.h"
#include <openssl/rand.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

_Noreturn void power_fail(const char *format, ...) {
  va_list values;
  va_start(values, format);
  (void)vfprintf(stderr, format, values);
  va_end(values);
  exit(1);
}

char *identity_load_key(void) {
  char *pem = NULL;
  size_t size = 0;
  return folder_read("key.pem", &pem, &size) == SUBLET_LOAD_OK ? pem : NULL;
}

void sublet_port_random(void *bytes, size_t size) {
  RAND_bytes(bytes, (int)size);
}

void sublet_port_log(const char *kind, const char *task, const char *text) {
  // Any event of a task's is a crash, or a failure to start.
  if (task != NULL) power_fail("%s: %s %s\n", task, kind, text);
}

void sublet_port_wait(uint64_t until_us) {
}

void sublet_port_connect(const sublet_link_settings *settings, const char *will) {
}

void sublet_port_disconnect(void) {
}

bool sublet_port_publish(sublet_channel channel, const char *payload, size_t size) {
  return false;
}

bool sublet_port_is_drained(void) {
  return false;
}

bool sublet_port_poll(sublet_link_event *event) {
  return false;
}

bool sublet_port_slot_write(uint32_t offset, const uint8_t *bytes, size_t size) {
  return false;
}

bool sublet_port_slot_sha256(uint32_t size, uint8_t sha256[SUBLET_SHA256_BYTES]) {
  return false;
}

bool sublet_port_slot_activate(uint32_t size) {
  return false;
}

bool sublet_port_image_confirm(void) {
  return false;
}

FILE *slots_open_running(void) {
  return NULL;
}

_Noreturn void sublet_port_deep_sleep(uint32_t duration_ms) {
  abort();
}

_Noreturn void sublet_port_restart(void) {
  abort();
}

sublet_health sublet_port_health(void) {
  return (sublet_health){0};
}

// NOLINTEND(misc-unused-parameters)
