#ifndef SUBLET_ESP_CONSOLE_H
#define SUBLET_ESP_CONSOLE_H

#include <stdbool.h>

void sublet_console_init(void);

/* True when no line waits to be printed. */
bool sublet_console_is_idle(void);

#endif
