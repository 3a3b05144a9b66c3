/*
 * A context is a FreeRTOS task below the dispatcher's priority, on the dispatcher's core. It runs
 * only while the dispatcher waits in sublet_port_context_resume, and only the dispatcher suspends
 * it, so leaving cannot race with being stopped by force.
 */
#include <stdatomic.h>
#include <stdlib.h>

#include "alarm.h"
#include "esp_heap_caps.h"
#include "mbedtls/platform_util.h"
#include "sublet/port.h"
#include "tasks.h"

#if !CONFIG_FREERTOS_RUN_TIME_STATS_USING_ESP_TIMER || !CONFIG_FREERTOS_RUN_TIME_COUNTER_TYPE_U64
#error "Tenants are billed by FreeRTOS's run-time counters: they must be 64 bits, on esp_timer"
#endif

/*
 * The least stack for a task covers what FreeRTOS keeps there: an interrupt's frame, thread-local
 * storage, and on the S3 the coprocessors' registers. Handlers have a stack of their own.
 */
enum {
  GATE_AND_LEAF_BYTES = 512,
  RESERVE_BYTES = configMINIMAL_STACK_SIZE * sizeof(StackType_t) + GATE_AND_LEAF_BYTES,
};

struct sublet_context {
  StaticTask_t control_block;
  TaskHandle_t task;
  atomic_bool has_left;
  size_t size;
  StackType_t stack[];
};

static sublet_context *running;

sublet_context *sublet_port_context_create(void (*entry)(void *), void *argument,
                                           size_t stack_bytes) {
  if (stack_bytes > SIZE_MAX / 2) return NULL;
  size_t depth = (stack_bytes + RESERVE_BYTES) / sizeof(StackType_t);
  size_t size = sizeof(sublet_context) + depth * sizeof(StackType_t);
  /* FreeRTOS refuses external RAM. */
  sublet_context *context = heap_caps_calloc(1, size, MALLOC_CAP_INTERNAL | MALLOC_CAP_8BIT);
  if (context == NULL) return NULL;

  context->size = size;
  context->task =
      xTaskCreateStaticPinnedToCore(entry, "tenant", depth, argument, TENANT_PRIORITY,
                                    context->stack, &context->control_block, DISPATCHER_CORE);
  vTaskSuspend(context->task);
  return context;
}

/* FreeRTOS adds to it at each switch, so it is whole for a task that is not running. */
static uint64_t run_time_us(TaskHandle_t task) {
  TaskStatus_t status;
  /* Naming a state spares the search for the true one. */
  vTaskGetInfo(task, &status, pdFALSE, eReady);
  return status.ulRunTimeCounter;
}

uint32_t sublet_port_context_resume(sublet_context *context, uint64_t until_us) {
  running = context;
  context->has_left = false;
  const uint64_t ran_before_us = run_time_us(context->task);
  vTaskResume(context->task);

  const uint64_t began_us = sublet_port_clock_us();
  while (!context->has_left && sublet_alarm_wait(until_us)) {
  }
  const uint64_t waited_us = sublet_port_clock_us() - began_us;

  vTaskSuspend(context->task);
  const uint64_t ran_us = run_time_us(context->task) - ran_before_us;
  return waited_us > ran_us ? (uint32_t)(waited_us - ran_us) : 0;
}

void sublet_port_context_leave(void) {
  sublet_context *context = running;
  context->has_left = true;
  /* If the alarm comes first, the dispatcher sees the flag, and this is a spare nudge later. */
  sublet_alarm_nudge();
  /* The switch comes by interrupt, which may take a few instructions to arrive. */
  while (context->has_left) {
  }
}

void sublet_port_context_destroy(sublet_context *context) {
  /* FreeRTOS lets go at once of a task that is not running, coprocessors included. */
  vTaskDelete(context->task);
  mbedtls_platform_zeroize(context, context->size);
  free(context);
}
