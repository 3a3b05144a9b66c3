#include "storage.h"
#include "events.h"
#include <stdlib.h>

bool sublet_store(sublet_device *device, const char *key, const char *text, size_t size) {
  if (text != NULL && sublet_port_store(key, text, size)) return true;
  sublet_event_add_once(device, SUBLET_EVENT_STORAGE_FAILED);
  return false;
}

bool sublet_store_json(sublet_device *device, const char *key, sublet_json json) {
  const bool is_stored = sublet_store(device, key, json.text, json.size);
  free(json.text);
  return is_stored;
}
