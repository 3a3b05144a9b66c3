#include "alarm.h"
#include "console.h"
#include "esp_attr.h"
#include "esp_task_wdt.h"
#include "flash.h"
#include "identity.h"
#include "image.h"
#include "power.h"
#include "random.h"
#include "sublet/esp.h"
#include "sublet/service.h"
#include "tasks.h"
#include "transport.h"

#if CONFIG_FREERTOS_UNICORE ? CONFIG_ESP_TASK_WDT_CHECK_IDLE_TASK_CPU0                             \
                            : CONFIG_ESP_TASK_WDT_CHECK_IDLE_TASK_CPU1
#error "Busy tenants starve the idle task on the last core: the watchdog must not check it"
#endif

enum { IDLE_TURN_INTERVAL_MS = 1000 };

static sublet_boot boot;
static sublet_device device;
/* Survives deep sleep, a panic and a restart. The core tells it from what power-on leaves there. */
static RTC_NOINIT_ATTR sublet_retained retained;

/*
 * Only an idle task frees the stack of a task that has ended, as esp-mqtt's does after every
 * connection. On one core, busy tenants would never let it run. No one is billed for this tick.
 */
static void give_idle_task_a_turn(void) {
  static TickType_t last_turn;
  if (portNUM_PROCESSORS > 1) return;
  if (xTaskGetTickCount() - last_turn < pdMS_TO_TICKS(IDLE_TURN_INTERVAL_MS)) return;
  vTaskDelay(1);
  last_turn = xTaskGetTickCount();
}

static void dispatch(void *unused) {
  (void)unused;
  ESP_ERROR_CHECK(esp_task_wdt_add(NULL));
  sublet_alarm_init();
  sublet_device_start(&device, &retained, &boot);
  for (;;) {
    ESP_ERROR_CHECK(esp_task_wdt_reset());
    sublet_device_step(&device);
    give_idle_task_a_turn();
  }
}

void sublet_esp_start(void) {
  sublet_esp_start_with((sublet_hardware){0});
}

void sublet_esp_start_with(sublet_hardware hardware) {
  boot = (sublet_boot){
      .reset = sublet_power_reset_reason(),
      .slept_us = sublet_power_slept_us(),
      .image = sublet_image_describe(),
      .services = sublet_image_services,
      .hardware = hardware,
      .task_memory_bytes = CONFIG_SUBLET_TASK_MEMORY_KIB * 1024,
      .service_memory_bytes = CONFIG_SUBLET_SERVICE_MEMORY_KIB * 1024,
      .snapshot_interval_ms = CONFIG_SUBLET_SNAPSHOT_INTERVAL_S * 1000,
      .trial_ms = SUBLET_USUAL_TRIAL_MS,
      .image_trial_ms = SUBLET_USUAL_IMAGE_TRIAL_MS,
  };
  sublet_random_init();
  sublet_console_init();
  sublet_flash_init();
  sublet_identity_init();
  boot.device_id = sublet_identity_load_id();
  sublet_transport_init();

  BaseType_t created = xTaskCreatePinnedToCore(dispatch, "sublet", DISPATCHER_STACK, NULL,
                                               DISPATCHER_PRIORITY, NULL, DISPATCHER_CORE);
  ESP_ERROR_CHECK(created == pdPASS ? ESP_OK : ESP_ERR_NO_MEM);
}
