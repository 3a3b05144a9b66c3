#include "wifi.h"

#include <stdio.h>
#include <string.h>

#include "esp_event.h"
#include "esp_netif.h"
#include "esp_netif_sntp.h"
#include "esp_wifi.h"
#include "mbedtls/platform_util.h"
#include "tasks.h"

enum { STOP_PATIENCE_MS = 1000 };

static esp_event_handler_instance_t loss_handler;
static atomic_bool is_on;
static atomic_bool has_address;

static void on_change(void *unused, esp_event_base_t base, int32_t id, void *details) {
  (void)unused;
  (void)details;
  if (base == IP_EVENT) has_address = true;
  if (base == WIFI_EVENT && id == WIFI_EVENT_STA_STOP) is_on = false;
}

static void on_loss(void *attempt, esp_event_base_t base, int32_t id, void *details) {
  (void)base;
  (void)id;
  const wifi_event_sta_disconnected_t *loss = details;
  char reason[32];
  (void)snprintf(reason, sizeof reason, "Wi-Fi reason %d", loss->reason);
  sublet_attempt_fail(attempt, reason);
}

/* Left until the first attempt, since most wakes from deep sleep have no use for the radio. */
static void set_up_once(void) {
  static bool is_set_up;
  if (is_set_up) return;
  is_set_up = true;

  ESP_ERROR_CHECK(esp_netif_init());
  /* The product's own code may have made the loop. */
  esp_err_t error = esp_event_loop_create_default();
  if (error != ESP_ERR_INVALID_STATE) ESP_ERROR_CHECK(error);
  esp_netif_create_default_wifi_sta();
  ESP_ERROR_CHECK(esp_event_handler_register(IP_EVENT, IP_EVENT_STA_GOT_IP, on_change, NULL));
  ESP_ERROR_CHECK(esp_event_handler_register(WIFI_EVENT, WIFI_EVENT_STA_STOP, on_change, NULL));

  esp_sntp_config_t sntp = ESP_NETIF_SNTP_DEFAULT_CONFIG(CONFIG_SUBLET_SNTP_SERVER);
  sntp.start = false;
  sntp.wait_for_sync = false;
  ESP_ERROR_CHECK(esp_netif_sntp_init(&sntp));
}

static esp_err_t configure(const sublet_identity *identity) {
  size_t ssid_size = strlen(identity->wifi_ssid);
  size_t password_size = strlen(identity->wifi_password);
  wifi_config_t network = {
      .sta.scan_method = WIFI_ALL_CHANNEL_SCAN,
      /* With a password, an open network of the same name is an impostor. */
      .sta.threshold.authmode = password_size > 0 ? WIFI_AUTH_WPA2_PSK : WIFI_AUTH_OPEN,
      .sta.sae_pwe_h2e = WPA3_SAE_PWE_BOTH,
  };
  if (ssid_size > sizeof network.sta.ssid) return ESP_ERR_WIFI_SSID;
  if (password_size > sizeof network.sta.password) return ESP_ERR_WIFI_PASSWORD;

  memcpy(network.sta.ssid, identity->wifi_ssid, ssid_size);
  memcpy(network.sta.password, identity->wifi_password, password_size);
  esp_err_t error = esp_wifi_set_config(WIFI_IF_STA, &network);
  mbedtls_platform_zeroize(&network, sizeof network);
  return error;
}

static esp_err_t switch_on(sublet_attempt *attempt) {
  wifi_init_config_t driver = WIFI_INIT_CONFIG_DEFAULT();
  /* The core decides which settings are kept. */
  driver.nvs_enable = false;
  /* It does nothing after its first success. */
  esp_err_t error = esp_wifi_init(&driver);
  if (error == ESP_OK) error = esp_wifi_set_mode(WIFI_MODE_STA);
  if (error == ESP_OK) error = configure(&attempt->identity);
  if (error == ESP_OK) error = esp_wifi_start();
  if (error != ESP_OK) return error;

  is_on = true;
  error = esp_event_handler_instance_register(WIFI_EVENT, WIFI_EVENT_STA_DISCONNECTED, on_loss,
                                              attempt, &loss_handler);
  return error == ESP_OK ? esp_wifi_connect() : error;
}

bool sublet_wifi_join(sublet_attempt *attempt) {
  set_up_once();
  esp_err_t error = switch_on(attempt);
  if (error != ESP_OK) sublet_attempt_fail(attempt, esp_err_to_name(error));
  while (sublet_attempt_is_live(attempt) && !has_address) {
    vTaskDelay(SUBLET_LINK_POLL_TICKS);
  }
  if (!sublet_attempt_is_live(attempt)) return false;

  /* Nothing waits for the time: TLS does without it, and so do reports. */
  ESP_ERROR_CHECK_WITHOUT_ABORT(esp_netif_sntp_start());
  return true;
}

void sublet_wifi_leave(void) {
  if (loss_handler != NULL) {
    ESP_ERROR_CHECK(esp_event_handler_instance_unregister(WIFI_EVENT, WIFI_EVENT_STA_DISCONNECTED,
                                                          loss_handler));
    loss_handler = NULL;
  }
  /* This fails only if the driver never started. */
  (void)esp_wifi_stop();
  /* Events come in order, so after this one none is left to be taken for the next attempt's. */
  TickType_t began = xTaskGetTickCount();
  while (is_on && xTaskGetTickCount() - began < pdMS_TO_TICKS(STOP_PATIENCE_MS)) {
    vTaskDelay(1);
  }
  has_address = false;
}

int32_t sublet_wifi_signal_dbm(void) {
  int rssi = 0;
  return has_address && esp_wifi_sta_get_rssi(&rssi) == ESP_OK ? rssi : 0;
}
