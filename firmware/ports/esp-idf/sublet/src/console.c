#include "console.h"

#include <stdio.h>

#include "esp_err.h"
#include "freertos/FreeRTOS.h"
#include "freertos/stream_buffer.h"
#include "sublet/port.h"
#include "tasks.h"

enum {
  BACKLOG_BYTES = 2048,
  LINE_SIZE = 256,
  /*
   * Writing to a full UART spins, on time that a tenant pays for. So each write fits the UART's
   * 128 bytes, and the pause lets it drain at 115,200 baud.
   */
  WRITE_BYTES = 96,
  PAUSE_MS = 10,
};

static StreamBufferHandle_t backlog;
static unsigned dropped_lines;

static void print_backlog(void *unused) {
  (void)unused;
  for (;;) {
    char bytes[WRITE_BYTES];
    size_t size = xStreamBufferReceive(backlog, bytes, sizeof bytes, portMAX_DELAY);
    (void)fwrite(bytes, 1, size, stdout);
    (void)fflush(stdout);
    vTaskDelay(pdMS_TO_TICKS(PAUSE_MS));
  }
}

void sublet_console_init(void) {
  backlog = xStreamBufferCreate(BACKLOG_BYTES, 1);
  bool has_started = backlog != NULL &&
                     xTaskCreatePinnedToCore(print_backlog, "sublet_console", CONSOLE_STACK, NULL,
                                             CONSOLE_PRIORITY, NULL, NETWORK_CORE) == pdPASS;
  ESP_ERROR_CHECK(has_started ? ESP_OK : ESP_ERR_NO_MEM);
}

bool sublet_console_is_idle(void) {
  return xStreamBufferIsEmpty(backlog);
}

static void queue_line(const char *kind, const char *task, const char *text) {
  char line[LINE_SIZE];
  int wanted = snprintf(line, sizeof line, "[%s] %s%s%s", kind, task != NULL ? task : "",
                        task != NULL ? ": " : "", text);
  size_t size = wanted < LINE_SIZE ? (size_t)wanted : LINE_SIZE - 1;
  line[size] = '\n';
  xStreamBufferSend(backlog, line, size + 1, 0);
}

void sublet_port_log(const char *kind, const char *task, const char *text) {
  /* Room for this line, and for the count of those that were dropped. */
  if (xStreamBufferSpacesAvailable(backlog) < 2 * (size_t)LINE_SIZE) {
    dropped_lines++;
    return;
  }
  if (dropped_lines > 0) {
    char count[16];
    (void)snprintf(count, sizeof count, "%u", dropped_lines);
    queue_line("lines_dropped", NULL, count);
    dropped_lines = 0;
  }
  queue_line(kind, task, text);
}
