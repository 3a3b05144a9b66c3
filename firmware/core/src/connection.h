/* The certificate, network and broker to use. New ones are kept only once the server answers. */
#ifndef SUBLET_CONNECTION_H
#define SUBLET_CONNECTION_H

#include "json_reader.h"
#include "sublet/device.h"

void sublet_connection_load(sublet_device *device);

/* Puts desired state's `connection` on trial, unless that revision has had one. */
void sublet_connection_consider(sublet_device *device, const cJSON *wanted);

bool sublet_connection_is_on_trial(const sublet_device *device);

/* The server answered, so settings on trial work. */
void sublet_connection_prove(sublet_device *device);

/* Falls back if a trial's time is up. */
void sublet_connection_review(sublet_device *device);

/* Begins an attempt with the settings in force. */
void sublet_connection_dial(sublet_device *device, const char *will);

#endif
