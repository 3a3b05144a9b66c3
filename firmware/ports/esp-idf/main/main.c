/* A product sets up its own hardware here. This one offers a thermometer and an output pin. */
#include "driver/gpio.h"
#include "sdkconfig.h"
#include "sublet/esp.h"

static const sublet_sensor SENSORS[] = {SUBLET_ESP_TEMPERATURE};

#if CONFIG_PRODUCT_OUTPUT_GPIO >= 0
/* The tenant chooses the level, and never the pin. */
static int32_t set_pin(const sublet_device_request *request) {
  if (request->argument != 0 && request->argument != 1) return SUBLET_INVALID;
  const esp_err_t error = gpio_set_level(CONFIG_PRODUCT_OUTPUT_GPIO, (uint32_t)request->argument);
  return error == ESP_OK ? 0 : SUBLET_UNAVAILABLE;
}

static const sublet_device_call CALLS[] = {{"set_pin", set_pin}};

static void offer_pin(sublet_hardware *hardware) {
  const gpio_config_t settings = {
      .pin_bit_mask = 1ULL << CONFIG_PRODUCT_OUTPUT_GPIO,
      .mode = GPIO_MODE_OUTPUT,
  };
  // A wrong pin costs the call, not the device.
  if (gpio_config(&settings) != ESP_OK) return;
  hardware->calls = CALLS;
  hardware->call_count = sizeof CALLS / sizeof *CALLS;
}
#endif

void app_main(void) {
  sublet_hardware hardware = {.sensors = SENSORS, .sensor_count = sizeof SENSORS / sizeof *SENSORS};
#if CONFIG_PRODUCT_OUTPUT_GPIO >= 0
  offer_pin(&hardware);
#endif
  sublet_esp_start_with(hardware);
}
