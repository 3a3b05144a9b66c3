#include "console.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "cJSON.h"
#include "power.h"
#include "sublet/port.h"
#include "thread.h"

/* How much may be waiting when a line joins. A task's flood of output cannot crowd out a report. */
enum {
  BACKLOG_FOR_TASKS_BYTES = 256 * 1024,
  BACKLOG_FOR_DEVICE_BYTES = 1024 * 1024,
};

typedef struct queued_line {
  STAILQ_ENTRY(queued_line) link;
  size_t size;
  char text[];
} queued_line;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static STAILQ_HEAD(, queued_line) queue = STAILQ_HEAD_INITIALIZER(queue);
static size_t backlog_bytes;
static size_t dropped_lines;

static void *write_lines(void *unused) {
  (void)unused;
  pthread_mutex_lock(&lock);
  for (;;) {
    while (STAILQ_EMPTY(&queue)) {
      pthread_cond_wait(&changed, &lock);
    }
    queued_line *line = STAILQ_FIRST(&queue);
    STAILQ_REMOVE_HEAD(&queue, link);
    bool is_last = STAILQ_EMPTY(&queue);
    size_t dropped = dropped_lines;
    dropped_lines = 0;
    pthread_mutex_unlock(&lock);

    (void)puts(line->text);
    if (dropped > 0) (void)printf("{\"type\":\"dropped\",\"lines\":%zu}\n", dropped);
    if (is_last) (void)fflush(stdout);

    pthread_mutex_lock(&lock);
    backlog_bytes -= line->size;
    free(line);
    pthread_cond_broadcast(&changed);
  }
  return NULL;
}

void console_start(void) {
  if (!thread_start(write_lines, NULL)) power_fail("Cannot start the console's thread.");
}

static cJSON *begin_line(const char *type) {
  cJSON *fields = cJSON_CreateObject();
  cJSON_AddStringToObject(fields, "type", type);
  return fields;
}

static void end_line(cJSON *fields, size_t most_backlog_bytes) {
  char *text = cJSON_PrintUnformatted(fields);
  cJSON_Delete(fields);
  if (text == NULL) return;
  size_t size = strlen(text) + 1;

  pthread_mutex_lock(&lock);
  queued_line *line = backlog_bytes < most_backlog_bytes ? malloc(sizeof *line + size) : NULL;
  if (line != NULL) {
    line->size = size;
    memcpy(line->text, text, size);
    STAILQ_INSERT_TAIL(&queue, line, link);
    backlog_bytes += size;
    pthread_cond_broadcast(&changed);
  } else {
    dropped_lines++;
  }
  pthread_mutex_unlock(&lock);

  cJSON_free(text);
}

void sublet_port_log(const char *kind, const char *task, const char *text) {
  cJSON *fields = begin_line("log");
  cJSON_AddStringToObject(fields, "kind", kind);
  if (task != NULL) cJSON_AddStringToObject(fields, "task", task);
  cJSON_AddStringToObject(fields, "text", text != NULL ? text : "");
  const bool is_tasks = strcmp(kind, "log") == 0 || strcmp(kind, "pin") == 0;
  end_line(fields, is_tasks ? BACKLOG_FOR_TASKS_BYTES : BACKLOG_FOR_DEVICE_BYTES);
}

void console_link(bool is_up, const char *text) {
  cJSON *fields = begin_line("link");
  cJSON_AddBoolToObject(fields, "up", is_up);
  cJSON_AddStringToObject(fields, "text", text);
  end_line(fields, BACKLOG_FOR_DEVICE_BYTES);
}

void console_message(const char *type, const char *payload, size_t size) {
  char *message = strndup(payload, size);
  if (message == NULL) return;
  cJSON *fields = begin_line(type);
  cJSON_AddRawToObject(fields, type, message);
  free(message);
  end_line(fields, BACKLOG_FOR_DEVICE_BYTES);
}

void console_memory(const char *task, uint32_t stack_bytes, uint32_t memory_bytes) {
  cJSON *fields = begin_line("memory");
  cJSON_AddStringToObject(fields, "task", task);
  cJSON_AddNumberToObject(fields, "stackBytes", stack_bytes);
  cJSON_AddNumberToObject(fields, "memoryBytes", memory_bytes);
  end_line(fields, BACKLOG_FOR_DEVICE_BYTES);
}

/* Never dropped: the supervisor sets its alarm by this line. */
void console_sleep(uint32_t duration_ms) {
  cJSON *fields = begin_line("sleep");
  cJSON_AddNumberToObject(fields, "durationMs", duration_ms);
  end_line(fields, SIZE_MAX);
}

void console_drain(void) {
  pthread_mutex_lock(&lock);
  while (backlog_bytes > 0) {
    pthread_cond_wait(&changed, &lock);
  }
  pthread_mutex_unlock(&lock);
}
