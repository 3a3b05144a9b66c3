#include "json_writer.h"
#include <stdlib.h>

enum { GROWTH_BYTES = 512, MAX_DIGITS = 20 };

static void grow(sublet_json *json) {
  json->capacity += GROWTH_BYTES;
  char *grown = realloc(json->text, json->capacity);
  if (grown == NULL) {
    free(json->text);
    json->has_failed = true;
  }
  json->text = grown;
}

static void put(sublet_json *json, char character) {
  if (!json->has_failed && json->size + 2 > json->capacity) grow(json);
  if (json->text == NULL) return;
  json->text[json->size++] = character;
  json->text[json->size] = '\0';
}

static void put_quoted(sublet_json *json, const char *text) {
  put(json, '"');
  for (const char *at = text; *at != '\0'; at++) {
    if (*at == '"' || *at == '\\') put(json, '\\');
    put(json, *at);
  }
  put(json, '"');
}

static void put_digits(sublet_json *json, uint64_t value) {
  char reversed[MAX_DIGITS];
  size_t count = 0;
  do {
    reversed[count++] = (char)('0' + value % 10);
    value /= 10;
  } while (value > 0);

  while (count > 0) {
    put(json, reversed[--count]);
  }
}

static void begin_value(sublet_json *json, const char *name) {
  if (json->needs_comma) put(json, ',');
  json->needs_comma = true;
  if (name == NULL) return;
  put_quoted(json, name);
  put(json, ':');
}

void sublet_json_open(sublet_json *json, const char *name, char bracket) {
  begin_value(json, name);
  put(json, bracket);
  json->needs_comma = false;
}

void sublet_json_close(sublet_json *json, char bracket) {
  put(json, bracket);
  json->needs_comma = true;
}

void sublet_json_text(sublet_json *json, const char *name, const char *value) {
  begin_value(json, name);
  put_quoted(json, value);
}

void sublet_json_whole(sublet_json *json, const char *name, uint64_t value) {
  begin_value(json, name);
  put_digits(json, value);
}

void sublet_json_negative(sublet_json *json, const char *name, uint64_t magnitude) {
  begin_value(json, name);
  put(json, '-');
  put_digits(json, magnitude);
}

void sublet_json_true(sublet_json *json, const char *name) {
  begin_value(json, name);
  for (const char *at = "true"; *at != '\0'; at++) {
    put(json, *at);
  }
}
