/* An attempt at an update, as flash and the server know it. Both images of an update read it. */
#ifndef SUBLET_UPDATE_RECORD_H
#define SUBLET_UPDATE_RECORD_H

#include "json_writer.h"
#include "sublet/device.h"

void sublet_update_load(sublet_update *update);
bool sublet_update_save(sublet_device *device);

/* Ends the attempt for good, and reports why. */
void sublet_update_fail(sublet_device *device, const char *reason);

void sublet_update_write_progress(const sublet_update *update, sublet_json *json);

#endif
