#ifndef SUBLET_ESP_RANDOM_H
#define SUBLET_ESP_RANDOM_H

#include <stddef.h>

/* Must come before the radio or the ADC is used. */
void sublet_random_init(void);

/* sublet_port_random, in the form that mbedTLS takes. */
int sublet_random_for_mbedtls(void *unused, unsigned char *bytes, size_t size);

#endif
