#include "json_reader.h"
#include "sublet/limits.h"
#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 8, MAX_VALUES = 2048 };

static const double MAX_EXACT = 9007199254740991.0;

/* cJSON recurses for each level and allocates for each value, with no limit that suits a chip. */
static bool is_within_limits(const char *text, size_t size) {
  int depth = 0;
  int values = 0;
  bool in_string = false;
  for (size_t index = 0; index < size; index++) {
    const char character = text[index];
    if (character == '"') in_string = !in_string;
    if (in_string) {
      if (character == '\\') index++;
      continue;
    }
    const bool opens = character == '{' || character == '[';
    if (opens) depth++;
    if (character == '}' || character == ']') depth--;
    if (opens || character == ',') values++;
    if (depth > MAX_DEPTH || values > MAX_VALUES) return false;
  }
  return true;
}

cJSON *sublet_json_parse(const char *text, size_t size) {
  if (size > SUBLET_MAX_INCOMING_BYTES || !is_within_limits(text, size)) return NULL;

  cJSON *parsed = cJSON_ParseWithLength(text, size);
  if (cJSON_IsObject(parsed)) return parsed;
  cJSON_Delete(parsed);
  return NULL;
}

cJSON *sublet_json_load(const char *key) {
  char *text = NULL;
  size_t size = 0;
  if (sublet_port_load(key, &text, &size) != SUBLET_LOAD_OK) return NULL;
  cJSON *parsed = sublet_json_parse(text, size);
  free(text);
  return parsed;
}

const cJSON *sublet_json_get(const cJSON *object, const char *name) {
  return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
}

const char *sublet_json_get_text(const cJSON *object, const char *name) {
  const cJSON *item = sublet_json_get(object, name);
  return item != NULL && cJSON_IsString(item) ? item->valuestring : NULL;
}

bool sublet_json_is(const cJSON *object, const char *name, const char *expected) {
  const char *text = sublet_json_get_text(object, name);
  return text != NULL && strcmp(text, expected) == 0;
}

const char *sublet_json_get_id(const cJSON *object, const char *name) {
  const char *text = sublet_json_get_text(object, name);
  if (text == NULL) return NULL;
  const size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-_");
  return length > 0 && length < SUBLET_ID_SIZE && text[length] == '\0' ? text : NULL;
}

uint64_t sublet_json_get_whole(const cJSON *object, const char *name, uint64_t absent) {
  const cJSON *item = sublet_json_get(object, name);
  if (item == NULL || !cJSON_IsNumber(item)) return absent;

  const double number = item->valuedouble;
  if (!(number >= 0 && number <= MAX_EXACT)) return absent;
  const uint64_t whole = (uint64_t)number;
  return (double)whole == number ? whole : absent;
}
