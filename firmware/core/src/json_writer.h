/* Writes JSON. Unlike cJSON, it has exact 64-bit numbers, and one check for failure at the end. */
#ifndef SUBLET_JSON_WRITER_H
#define SUBLET_JSON_WRITER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as zeros. `text` is from malloc, and is NULL once an allocation has failed. */
typedef struct sublet_json {
  char *text;
  size_t size;
  size_t capacity;
  bool has_failed;
  bool needs_comma;
} sublet_json;

/* `name` is NULL at the top level and in an array. Brackets are '{', '}', '[' and ']'. */
void sublet_json_open(sublet_json *json, const char *name, char bracket);
void sublet_json_close(sublet_json *json, char bracket);

/* `value` is printable ASCII. */
void sublet_json_text(sublet_json *json, const char *name, const char *value);
void sublet_json_whole(sublet_json *json, const char *name, uint64_t value);
void sublet_json_negative(sublet_json *json, const char *name, uint64_t magnitude);
void sublet_json_true(sublet_json *json, const char *name);

#endif
