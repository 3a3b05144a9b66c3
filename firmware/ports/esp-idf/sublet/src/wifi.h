/* The radio is on only during an attempt. */
#ifndef SUBLET_ESP_WIFI_H
#define SUBLET_ESP_WIFI_H

#include "attempt.h"

/* Waits for an address. Losing the network fails the attempt, until sublet_wifi_leave. */
bool sublet_wifi_join(sublet_attempt *attempt);

/* Follows every join, even one that failed. */
void sublet_wifi_leave(void);

/* Zero without a network. Any task may call it. */
int32_t sublet_wifi_signal_dbm(void);

#endif
