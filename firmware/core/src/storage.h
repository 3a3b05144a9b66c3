/* The keys in flash. Their values are JSON, which later images must go on reading. */
#ifndef SUBLET_STORAGE_H
#define SUBLET_STORAGE_H

#include "json_writer.h"
#include "sublet/device.h"

#define SUBLET_KEY_BANS "bans"
#define SUBLET_KEY_DESIRED "desired"
#define SUBLET_KEY_EPOCH "epoch"
#define SUBLET_KEY_LINK "link"
#define SUBLET_KEY_UPDATE "update"
/* Followed by the slot's number. */
#define SUBLET_KEY_USAGE "usage"

/* A failure, which NULL text is too, becomes an event. */
bool sublet_store(sublet_device *device, const char *key, const char *text, size_t size);

/* Frees the text. */
bool sublet_store_json(sublet_device *device, const char *key, sublet_json json);

#endif
