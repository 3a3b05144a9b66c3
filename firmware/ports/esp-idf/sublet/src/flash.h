#ifndef SUBLET_ESP_FLASH_H
#define SUBLET_ESP_FLASH_H

/* A failure is logged, and the device runs on: the core reports each write that then fails. */
void sublet_flash_init(void);

#endif
