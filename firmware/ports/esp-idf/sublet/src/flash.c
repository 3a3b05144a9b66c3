#include "flash.h"

#include <stdlib.h>

#include "esp_log.h"
#include "nvs_flash.h"
#include "sublet/port.h"

static nvs_handle_t state;

void sublet_flash_init(void) {
  esp_err_t error = nvs_flash_init();
  if (error == ESP_ERR_NVS_NO_FREE_PAGES) {
    /* Only other firmware leaves the partition like this, and NVS can never open it. */
    ESP_LOGW("sublet", "erasing the state partition, which holds something else");
    error = nvs_flash_erase();
    if (error == ESP_OK) error = nvs_flash_init();
  }
  if (error == ESP_OK) error = nvs_open("sublet", NVS_READWRITE, &state);
  if (error != ESP_OK) ESP_LOGE("sublet", "cannot open the state: %s", esp_err_to_name(error));
}

sublet_load_result sublet_port_load(const char *key, char **data, size_t *size) {
  esp_err_t error = nvs_get_blob(state, key, NULL, size);
  if (error == ESP_ERR_NVS_NOT_FOUND) return SUBLET_LOAD_MISSING;
  if (error != ESP_OK) return SUBLET_LOAD_FAILED;

  char *bytes = calloc(*size + 1, 1);
  if (bytes == NULL || nvs_get_blob(state, key, bytes, size) != ESP_OK) {
    free(bytes);
    return SUBLET_LOAD_FAILED;
  }
  *data = bytes;
  return SUBLET_LOAD_OK;
}

bool sublet_port_store(const char *key, const void *data, size_t size) {
  /* NVS writes the whole of a new blob before it erases the old one. */
  return nvs_set_blob(state, key, data, size) == ESP_OK && nvs_commit(state) == ESP_OK;
}

bool sublet_port_erase(const char *key) {
  esp_err_t error = nvs_erase_key(state, key);
  if (error == ESP_ERR_NVS_NOT_FOUND) return true;
  return error == ESP_OK && nvs_commit(state) == ESP_OK;
}
