#include "power.h"

#include "console.h"
#include "driver/gpio.h"
#include "esp_attr.h"
#include "esp_rtc_time.h"
#include "esp_sleep.h"
#include "esp_system.h"
#include "sublet/port.h"
#include "tasks.h"
#include "transport.h"

/* Long enough to say goodbye to a broker. One that does not answer is not waited for. */
enum { CLOSING_PATIENCE_MS = 1500 };

/* On the RTC's counter, which runs through sleep and which SNTP never sets. */
static RTC_DATA_ATTR uint64_t fell_asleep_us;

sublet_reset sublet_power_reset_reason(void) {
  switch (esp_reset_reason()) {
  case ESP_RST_POWERON:
    return SUBLET_RESET_POWER_ON;
  case ESP_RST_BROWNOUT:
  case ESP_RST_PWR_GLITCH:
    return SUBLET_RESET_BROWN_OUT;
  case ESP_RST_DEEPSLEEP:
    return SUBLET_RESET_DEEP_SLEEP;
  case ESP_RST_SW:
    return SUBLET_RESET_RESTART;
  case ESP_RST_PANIC:
  case ESP_RST_CPU_LOCKUP:
    return SUBLET_RESET_PANIC;
  case ESP_RST_INT_WDT:
  case ESP_RST_TASK_WDT:
  case ESP_RST_WDT:
    return SUBLET_RESET_WATCHDOG;
  default:
    return SUBLET_RESET_OTHER;
  }
}

uint64_t sublet_power_slept_us(void) {
  if (esp_reset_reason() != ESP_RST_DEEPSLEEP) return 0;
  uint64_t awake_us = sublet_port_clock_us();
  uint64_t now_us = esp_rtc_get_time_us();
  return now_us > fell_asleep_us + awake_us ? now_us - fell_asleep_us - awake_us : 0;
}

static void close_down(void) {
  sublet_port_disconnect();
  TickType_t began = xTaskGetTickCount();
  while (xTaskGetTickCount() - began < pdMS_TO_TICKS(CLOSING_PATIENCE_MS)) {
    if (sublet_transport_is_idle() && sublet_console_is_idle()) return;
    vTaskDelay(1);
  }
}

static void enable_wake_pin(void) {
#if CONFIG_SUBLET_WAKE_GPIO >= 0
  const gpio_config_t pin = {
      .pin_bit_mask = BIT64(CONFIG_SUBLET_WAKE_GPIO),
      .mode = GPIO_MODE_INPUT,
  };
  ESP_ERROR_CHECK(gpio_config(&pin));
  /* A stuck switch would end every sleep at once, and tenants pay for each wake. */
  if (gpio_get_level(CONFIG_SUBLET_WAKE_GPIO) == CONFIG_SUBLET_WAKE_LEVEL) return;
#if SOC_PM_SUPPORT_EXT1_WAKEUP
  ESP_ERROR_CHECK(esp_sleep_enable_ext1_wakeup_io(pin.pin_bit_mask, CONFIG_SUBLET_WAKE_LEVEL
                                                                        ? ESP_EXT1_WAKEUP_ANY_HIGH
                                                                        : ESP_EXT1_WAKEUP_ANY_LOW));
#else
  ESP_ERROR_CHECK(esp_deep_sleep_enable_gpio_wakeup(
      pin.pin_bit_mask,
      CONFIG_SUBLET_WAKE_LEVEL ? ESP_GPIO_WAKEUP_GPIO_HIGH : ESP_GPIO_WAKEUP_GPIO_LOW));
#endif
#endif
}

_Noreturn void sublet_port_deep_sleep(uint32_t duration_ms) {
  /* The core's time stopped at this call, so closing down counts as sleep. */
  fell_asleep_us = esp_rtc_get_time_us();
  close_down();
  enable_wake_pin();
  ESP_ERROR_CHECK(esp_sleep_enable_timer_wakeup((uint64_t)duration_ms * 1000));
  esp_deep_sleep_start();
}

_Noreturn void sublet_port_restart(void) {
  close_down();
  esp_restart();
}
