/* Where each of the port's FreeRTOS tasks runs. */
#ifndef SUBLET_ESP_TASKS_H
#define SUBLET_ESP_TASKS_H

#include "freertos/FreeRTOS.h"
#include "freertos/task.h"

enum {
  NETWORK_CORE = 0,
  /* Tenants share it, so none can be running while the dispatcher is. */
  DISPATCHER_CORE = portNUM_PROCESSORS - 1,
};

enum {
  /* Lowest, or an endless loop would keep out the very ban that is meant to stop it. */
  TENANT_PRIORITY = 1,
  CONSOLE_PRIORITY = 2,
  LINK_PRIORITY = 4,
  /* Above the link's: destroying a client whose task has yet to run frees it under that task. */
  MQTT_PRIORITY = 5,
  DISPATCHER_PRIORITY = 10,
};

/* Stacks are this much more than configMINIMAL_STACK_SIZE, which follows the chip and options. */
enum {
  CONSOLE_STACK = configMINIMAL_STACK_SIZE + 1536,
  LINK_STACK = configMINIMAL_STACK_SIZE + 4096,
  MQTT_STACK = configMINIMAL_STACK_SIZE + 6144,
  DISPATCHER_STACK = configMINIMAL_STACK_SIZE + 8192,
};

#endif
