/* The sensor is on the die, so it reads warmer than the air, and more so with the radio on. */
#include "driver/temperature_sensor.h"
#include "esp_log.h"
#include "sublet/esp.h"

/* The most exact of the chip's ranges. The driver moves to another when it has to. */
enum { LOWEST_CELSIUS = -10, HIGHEST_CELSIUS = 80 };

/* It stays installed, as installing takes heap and resets the range. */
static temperature_sensor_handle_t handle;

static bool install(void) {
  // The driver logs its range, and would hold the dispatcher up for the console.
  esp_log_level_set("temperature_sensor", ESP_LOG_NONE);
  const temperature_sensor_config_t settings =
      TEMPERATURE_SENSOR_CONFIG_DEFAULT(LOWEST_CELSIUS, HIGHEST_CELSIUS);
  return temperature_sensor_install(&settings, &handle) == ESP_OK;
}

bool sublet_esp_read_temperature(const sublet_sensor *sensor, uint64_t uptime_us,
                                 int32_t *thousandths) {
  (void)sensor;
  (void)uptime_us;
  if (handle == NULL && !install()) return false;
  if (temperature_sensor_enable(handle) != ESP_OK) return false;

  float celsius = 0;
  const bool has_read = temperature_sensor_get_celsius(handle, &celsius) == ESP_OK;
  (void)temperature_sensor_disable(handle);
  *thousandths = (int32_t)(celsius * 1000);
  return has_read;
}
