/* cJSON, with limits. Every getter takes a NULL object, and reads a wrong type as absent. */
#ifndef SUBLET_JSON_READER_H
#define SUBLET_JSON_READER_H

#include "cJSON.h"
#include "sublet/port.h"

/* NULL unless it is one object within the limits. The caller calls cJSON_Delete. */
cJSON *sublet_json_parse(const char *text, size_t size);

/* The same, from storage. */
cJSON *sublet_json_load(const char *key);

const cJSON *sublet_json_get(const cJSON *object, const char *name);
const char *sublet_json_get_text(const cJSON *object, const char *name);
bool sublet_json_is(const cJSON *object, const char *name, const char *expected);

/* Only text that is a task's or tier's id. */
const char *sublet_json_get_id(const cJSON *object, const char *name);

/* A whole number from 0 to 2^53 - 1, or else `absent`. */
uint64_t sublet_json_get_whole(const cJSON *object, const char *name, uint64_t absent);

#endif
