#ifndef SUBLET_ESP_BROKER_H
#define SUBLET_ESP_BROKER_H

#include "attempt.h"

/* Connects, carries messages until the attempt fails or is abandoned, and closes. */
void sublet_broker_serve(sublet_attempt *attempt);

#endif
