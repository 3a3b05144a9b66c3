/* The two ways in which a virtual device can reach a server. */
#ifndef SUBLET_LINUX_TRANSPORT_H
#define SUBLET_LINUX_TRANSPORT_H

#include "identity.h"
#include "sublet/port.h"

/* Each is as its namesake in sublet/port.h. */
typedef struct {
  void (*connect)(const sublet_link_settings *settings, const char *will);
  void (*disconnect)(void);
  bool (*publish)(sublet_channel channel, const char *payload, size_t size);
  bool (*is_drained)(void);
} transport;

void transport_use(const transport *transport_in_use, bool shows_reports);

/* MQTT. The identity must last for ever. */
const transport *broker_transport(const device_identity *loaded);

/* Standard input and output. */
const transport *stdio_transport(void);

/* Reads standard input for the transport above. Its end switches the device off in either case. */
void stdio_start_reading(void);

#endif
