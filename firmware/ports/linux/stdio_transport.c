/* A line of input is a channel's name, a space and a message. Reports leave by the console. */
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "console.h"
#include "inbox.h"
#include "power.h"
#include "sublet/limits.h"
#include "thread.h"
#include "transport.h"

/* A line that is cut to this length is still seen to be oversized. */
enum { LINE_CAPACITY = sizeof "desired " + SUBLET_MAX_INCOMING_BYTES, PAUSE_WHEN_FULL_MS = 10 };

static atomic_bool is_connected;

static void open_link(const sublet_link_settings *settings, const char *will) {
  (void)settings;
  (void)will;
  inbox_put_change(SUBLET_LINK_UP);
  is_connected = true;
  console_link(true, "standard input and output");
}

static void close_link(void) {
  is_connected = false;
  inbox_clear();
}

static bool publish(sublet_channel channel, const char *payload, size_t size) {
  (void)channel;
  (void)payload;
  (void)size;
  return is_connected;
}

static bool is_drained(void) {
  return is_connected;
}

const transport *stdio_transport(void) {
  static const transport STDIO = {open_link, close_link, publish, is_drained};
  return &STDIO;
}

static void deliver_if_on(sublet_channel channel, const char *prefix, const char *line,
                          size_t length) {
  size_t skipped = strlen(prefix);
  if (length < skipped || memcmp(line, prefix, skipped) != 0) return;
  while (is_connected && !inbox_put_message(channel, line + skipped, length - skipped)) {
    thread_sleep_ms(PAUSE_WHEN_FULL_MS);
  }
}

static void *read_lines(void *unused) {
  (void)unused;
  static char line[LINE_CAPACITY];
  size_t length = 0;
  for (int byte = getchar(); byte != EOF; byte = getchar()) {
    if (byte == '\n') {
      deliver_if_on(SUBLET_CHANNEL_DESIRED, "desired ", line, length);
      deliver_if_on(SUBLET_CHANNEL_ACK, "ack ", line, length);
      length = 0;
    } else if (length < sizeof line) {
      line[length++] = (char)byte;
    }
  }
  power_ask_off();
  return NULL;
}

void stdio_start_reading(void) {
  if (!thread_start(read_lines, NULL)) power_fail("Cannot start the thread that reads input.");
}
