#include "identity.h"

#include <stdlib.h>
#include <string.h>

#include "esp_log.h"
#include "mbedtls/platform_util.h"
#include "nvs_flash.h"

#define PARTITION "identity"

static nvs_handle_t factory;

static esp_err_t open_partition(void) {
#if CONFIG_NVS_ENCRYPTION
  nvs_sec_cfg_t keys;
  esp_err_t error = nvs_flash_read_security_cfg_v2(nvs_flash_get_default_security_scheme(), &keys);
  if (error == ESP_OK) error = nvs_flash_secure_init_partition(PARTITION, &keys);
  mbedtls_platform_zeroize(&keys, sizeof keys);
  return error;
#else
  return nvs_flash_init_partition(PARTITION);
#endif
}

void sublet_identity_init(void) {
  esp_err_t error = open_partition();
  if (error == ESP_OK) error = nvs_open_from_partition(PARTITION, "sublet", NVS_READONLY, &factory);
  if (error == ESP_OK) return;
  ESP_LOGE("sublet", "this board has no identity (%s): flash its image from `sublet provision`",
           esp_err_to_name(error));
}

static char *load(const char *key, const char *replacement) {
  if (replacement != NULL) return strdup(replacement);

  size_t size = 0;
  if (nvs_get_str(factory, key, NULL, &size) != ESP_OK) {
    sublet_port_log("identity_missing", NULL, key);
    return NULL;
  }
  char *value = malloc(size);
  if (value != NULL && nvs_get_str(factory, key, value, &size) == ESP_OK) return value;
  free(value);
  return NULL;
}

static bool is_open_network(void) {
  size_t size = 0;
  return nvs_get_str(factory, "wifi_password", NULL, &size) == ESP_ERR_NVS_NOT_FOUND;
}

bool sublet_identity_load(sublet_identity *identity, const sublet_link_settings *settings) {
  const char *password = settings->wifi_password;
  if (password == NULL && is_open_network()) password = "";
  *identity = (sublet_identity){
      .device_id = load("device_id", NULL),
      .broker_url = load("broker_url", settings->broker_url),
      .ca_cert = load("ca_cert", NULL),
      .cert = load("cert", settings->certificate_pem),
      .key = load("key", NULL),
      .wifi_ssid = load("wifi_ssid", settings->wifi_ssid),
      .wifi_password = load("wifi_password", password),
  };
  return identity->device_id && identity->broker_url && identity->ca_cert && identity->cert &&
         identity->key && identity->wifi_ssid && identity->wifi_password;
}

char *sublet_identity_load_id(void) {
  return load("device_id", NULL);
}

char *sublet_identity_load_key(void) {
  return load("key", NULL);
}

void sublet_identity_free_secret(char *secret) {
  if (secret != NULL) mbedtls_platform_zeroize(secret, strlen(secret));
  free(secret);
}

void sublet_identity_clear(sublet_identity *identity) {
  free(identity->device_id);
  free(identity->broker_url);
  free(identity->ca_cert);
  free(identity->cert);
  sublet_identity_free_secret(identity->key);
  free(identity->wifi_ssid);
  sublet_identity_free_secret(identity->wifi_password);
  *identity = (sublet_identity){0};
}
