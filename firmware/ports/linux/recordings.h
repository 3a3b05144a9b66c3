/* Sensors that play recordings. infra/src/firmware/recordings.ts writes their file. */
#ifndef SUBLET_LINUX_RECORDINGS_H
#define SUBLET_LINUX_RECORDINGS_H

#include "sublet/hardware.h"

/* Gives how many the device's folder has. Ends the process, saying why, if the file is damaged. */
size_t recordings_open(sublet_sensor *sensors, size_t capacity);

#endif
