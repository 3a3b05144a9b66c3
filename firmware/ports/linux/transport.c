#include "transport.h"

#include "console.h"
#include "memory_use.h"

static const transport *chosen;
static bool is_showing_reports;

void transport_use(const transport *transport_in_use, bool shows_reports) {
  chosen = transport_in_use;
  is_showing_reports = shows_reports;
}

void sublet_port_connect(const sublet_link_settings *settings, const char *will) {
  chosen->connect(settings, will);
}

void sublet_port_disconnect(void) {
  chosen->disconnect();
}

bool sublet_port_publish(sublet_channel channel, const char *payload, size_t size) {
  if (!chosen->publish(channel, payload, size)) return false;
  if (channel == SUBLET_CHANNEL_DATA && is_showing_reports) console_message("data", payload, size);
  if (channel != SUBLET_CHANNEL_REPORT) return true;
  memory_use_show();
  if (is_showing_reports) console_message("report", payload, size);
  return true;
}

bool sublet_port_is_drained(void) {
  return chosen->is_drained();
}
