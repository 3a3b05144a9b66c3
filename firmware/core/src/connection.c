#include "connection.h"
#include "basics.h"
#include "events.h"
#include "link.h"
#include "storage.h"
#include <string.h>

/* Settings that once worked can stop working, and then the factory's are the only way back. */
enum { FAILURES_PER_FACTORY_ATTEMPT = 8 };

static const char *const SETTINGS[] = {"brokerUrl", "certificate", "wifi"};

static uint32_t revision_in(const cJSON *settings, const char *name) {
  return (uint32_t)sublet_min(sublet_json_get_whole(settings, name, 0), UINT32_MAX);
}

/* `newer` over `older`, under the given revision. NULL if memory runs out. */
static cJSON *merge(const cJSON *older, const cJSON *newer, uint32_t revision) {
  cJSON *merged = cJSON_CreateObject();
  bool is_whole = cJSON_AddNumberToObject(merged, "revision", revision) != NULL;
  for (size_t index = 0; is_whole && index < sizeof SETTINGS / sizeof *SETTINGS; index++) {
    const cJSON *value = sublet_json_get(newer, SETTINGS[index]);
    if (value == NULL || cJSON_IsNull(value)) value = sublet_json_get(older, SETTINGS[index]);
    if (value == NULL) continue;
    is_whole = cJSON_AddItemToObjectCS(merged, SETTINGS[index], cJSON_Duplicate(value, true));
  }
  if (is_whole) return merged;
  cJSON_Delete(merged);
  return NULL;
}

static bool store(sublet_device *device, const cJSON *settings) {
  char *text = settings != NULL ? cJSON_PrintUnformatted(settings) : NULL;
  const bool is_stored = sublet_store(device, SUBLET_KEY_LINK, text, text ? strlen(text) : 0);
  cJSON_free(text);
  return is_stored;
}

/* Written before the trial, so that settings which crash the device are not tried for ever. */
static bool store_as_failed(sublet_device *device, const cJSON *proven, uint32_t revision) {
  cJSON *marked = merge(proven, NULL, device->connection.revision);
  const bool is_marked = cJSON_AddNumberToObject(marked, "failedRevision", revision) != NULL;
  const bool is_stored = store(device, is_marked ? marked : NULL);
  cJSON_Delete(marked);
  return is_stored;
}

void sublet_connection_load(sublet_device *device) {
  cJSON *proven = sublet_json_load(SUBLET_KEY_LINK);
  device->connection.revision = revision_in(proven, "revision");
  device->connection.failed_revision = revision_in(proven, "failedRevision");
  cJSON_Delete(proven);
}

bool sublet_connection_is_on_trial(const sublet_device *device) {
  return device->connection.candidate != NULL;
}

void sublet_connection_consider(sublet_device *device, const cJSON *wanted) {
  sublet_connection *connection = &device->connection;
  const uint32_t revision = revision_in(wanted, "revision");
  const uint64_t tried = sublet_max(connection->revision, connection->failed_revision);
  if (revision <= sublet_max(tried, revision_in(connection->candidate, "revision"))) return;

  cJSON *proven = sublet_json_load(SUBLET_KEY_LINK);
  // Proven settings that cannot be read just now must not be written over.
  const bool is_readable = proven != NULL || connection->revision == 0;
  cJSON *candidate = is_readable ? merge(proven, wanted, revision) : NULL;
  if (candidate != NULL && store_as_failed(device, proven, revision)) {
    cJSON_Delete(connection->candidate);
    connection->candidate = candidate;
    connection->trial_ends_us = sublet_now_us(device) + device->boot->trial_ms * SUBLET_US_PER_MS;
    sublet_link_start_over(device);
  } else {
    cJSON_Delete(candidate);
  }
  cJSON_Delete(proven);
}

static void end_trial(sublet_device *device, bool has_passed) {
  sublet_connection *connection = &device->connection;
  const uint32_t revision = revision_in(connection->candidate, "revision");
  cJSON_Delete(connection->candidate);
  connection->candidate = NULL;

  connection->failed_revision = has_passed ? 0 : revision;
  if (has_passed) connection->revision = revision;
  sublet_event_add_once(device, has_passed ? SUBLET_EVENT_CONNECTION_CHANGED
                                           : SUBLET_EVENT_CONNECTION_FAILED);
  sublet_owe_inventory(device);
  if (!has_passed) sublet_link_start_over(device);
}

void sublet_connection_prove(sublet_device *device) {
  if (!sublet_connection_is_on_trial(device)) return;
  end_trial(device, store(device, device->connection.candidate));
}

void sublet_connection_review(sublet_device *device) {
  const bool is_up = sublet_now_us(device) >= device->connection.trial_ends_us;
  if (sublet_connection_is_on_trial(device) && is_up) end_trial(device, false);
}

void sublet_connection_dial(sublet_device *device, const char *will) {
  const bool tries_factory =
      (device->retained->link_failures + 1) % FAILURES_PER_FACTORY_ATTEMPT == 0;
  cJSON *proven = tries_factory ? NULL : sublet_json_load(SUBLET_KEY_LINK);
  const cJSON *chosen = device->connection.candidate ? device->connection.candidate : proven;

  const cJSON *wifi = sublet_json_get(chosen, "wifi");
  const sublet_link_settings settings = {
      .broker_url = sublet_json_get_text(chosen, "brokerUrl"),
      .certificate_pem = sublet_json_get_text(chosen, "certificate"),
      .wifi_ssid = sublet_json_get_text(wifi, "ssid"),
      .wifi_password = sublet_json_get_text(wifi, "password"),
  };
  sublet_port_connect(&settings, will);
  cJSON_Delete(proven);
}
