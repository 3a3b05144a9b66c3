/*
 * Two images and a boot record, in the folder `slots`. The supervisor's bootloader
 * (infra/src/firmware/bootloader.ts) reads them at each boot, and describes the record.
 */
#ifndef SUBLET_LINUX_SLOTS_H
#define SUBLET_LINUX_SLOTS_H

#include <stdint.h>
#include <stdio.h>

enum { SLOT_BYTES = 16 * 1024 * 1024 };

/* 0 or 1. */
void slots_set_running(uint32_t slot);

/* For reading, or NULL. */
FILE *slots_open_running(void);

#endif
