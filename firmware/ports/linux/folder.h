/* The device's folder, which is the working directory. Its flash is a file for each key. */
#ifndef SUBLET_LINUX_FOLDER_H
#define SUBLET_LINUX_FOLDER_H

#include "sublet/port.h"

/* Ends the process if it cannot, or if another device is running there. */
void folder_enter(const char *dir);

/* As sublet_port_load and sublet_port_store, for any file. */
sublet_load_result folder_read(const char *path, char **data, size_t *size);
bool folder_write(const char *path, const void *data, size_t size);

#endif
