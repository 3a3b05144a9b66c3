/* Standard output, as lines of JSON. Any thread may write, and none waits for the reader. */
#ifndef SUBLET_LINUX_CONSOLE_H
#define SUBLET_LINUX_CONSOLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void console_start(void);

void console_link(bool is_up, const char *text);
/* A message that was published, in a line of this type and a field of the same name. */
void console_message(const char *type, const char *payload, size_t size);
void console_memory(const char *task, uint32_t stack_bytes, uint32_t memory_bytes);
void console_sleep(uint32_t duration_ms);

/* Returns when every line is written, or the reader has gone. */
void console_drain(void);

#endif
