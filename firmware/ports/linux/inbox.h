/* The link's events, on their way from another thread to the dispatcher. */
#ifndef SUBLET_LINUX_INBOX_H
#define SUBLET_LINUX_INBOX_H

#include "sublet/port.h"

/* For UP and DOWN, which always find room. */
void inbox_put_change(sublet_link_event_kind kind);

/* Copies the message, unless it is oversized. False if there is no room. */
bool inbox_put_message(sublet_channel channel, const void *payload, size_t size);

void inbox_clear(void);

/* From now on sublet_port_wait returns at once. */
void inbox_stop_waiting(void);

#endif
