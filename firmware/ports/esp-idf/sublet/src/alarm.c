#include "alarm.h"

#include "esp_attr.h"
#include "esp_timer.h"
#include "sublet/port.h"
#include "tasks.h"

static TaskHandle_t dispatcher;
static esp_timer_handle_t timer;
static uint64_t set_for_us;

/* In the interrupt itself: esp_timer's task would wait behind Wi-Fi's. */
static void IRAM_ATTR ring(void *unused) {
  (void)unused;
  BaseType_t has_woken = pdFALSE;
  vTaskNotifyGiveFromISR(dispatcher, &has_woken);
  if (has_woken) esp_timer_isr_dispatch_need_yield();
}

void sublet_alarm_init(void) {
  dispatcher = xTaskGetCurrentTaskHandle();
  const esp_timer_create_args_t settings = {
      .callback = ring,
      .dispatch_method = ESP_TIMER_ISR,
      .name = "sublet",
  };
  ESP_ERROR_CHECK(esp_timer_create(&settings, &timer));
}

bool sublet_alarm_wait(uint64_t until_us) {
  uint64_t now_us = sublet_port_clock_us();
  if (now_us >= until_us) return false;

  /* Every host call of a turn has the same deadline, so most find the timer set. */
  if (until_us != set_for_us) {
    /* This fails, harmlessly, if the timer has rung. */
    (void)esp_timer_stop(timer);
    ESP_ERROR_CHECK(esp_timer_start_once(timer, until_us - now_us));
    set_for_us = until_us;
  }
  ulTaskNotifyTake(pdTRUE, portMAX_DELAY);
  return true;
}

void sublet_alarm_nudge(void) {
  xTaskNotifyGive(dispatcher);
}

uint64_t sublet_port_clock_us(void) {
  return (uint64_t)esp_timer_get_time();
}
