#ifndef SUBLET_ESP_TRANSPORT_H
#define SUBLET_ESP_TRANSPORT_H

#include <stdbool.h>

void sublet_transport_init(void);

/* True once every connection is closed and the radio is off. */
bool sublet_transport_is_idle(void);

#endif
