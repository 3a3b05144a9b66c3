#include "rights.h"
#include <stdlib.h>
#include <string.h>

static const char *const COMMON_RIGHTS[] = {"secrets", "messages", "mailbox", "files", "children"};
enum { COMMON_COUNT = sizeof COMMON_RIGHTS / sizeof *COMMON_RIGHTS };
_Static_assert(COMMON_COUNT + SUBLET_MAX_GRANTS <= 32, "each right needs a bit");

/* Each grant with its terminator, and then one more. Gives the size, and writes only if it can. */
static size_t pack(const cJSON *grants, char *packed) {
  size_t size = 0;
  size_t count = 0;
  const cJSON *grant = NULL;
  cJSON_ArrayForEach(grant, grants) {
    const size_t length = cJSON_IsString(grant) ? strlen(grant->valuestring) : 0;
    if (length == 0 || length >= SUBLET_GRANT_SIZE || ++count > SUBLET_MAX_GRANTS) continue;
    if (packed != NULL) memcpy(packed + size, grant->valuestring, length + 1);
    size += length + 1;
  }
  return count > 0 ? size + 1 : 0;
}

bool sublet_rights_replace(sublet_task *task, const cJSON *grants) {
  size_t size = pack(grants, NULL);
  char *packed = size > 0 ? calloc(1, size) : NULL;
  // Without the memory the task has no grants, which is safe.
  size = packed != NULL ? pack(grants, packed) : 0;

  const bool is_same =
      size == task->grants_size && (size == 0 || memcmp(packed, task->grants, size) == 0);
  free(task->grants);
  task->grants = packed;
  task->grants_size = (uint32_t)size;
  return !is_same;
}

static bool is_right(const char *right, const char *kind, const char *name) {
  const size_t length = strlen(kind);
  if (strncmp(right, kind, length) != 0) return false;
  if (name == NULL) return right[length] == '\0';
  return right[length] == ':' && strcmp(right + length + 1, name) == 0;
}

uint32_t sublet_right_bit(const sublet_task *task, const char *kind, const char *name) {
  uint32_t bit = 1;
  for (size_t index = 0; index < COMMON_COUNT; index++, bit <<= 1U) {
    if (is_right(COMMON_RIGHTS[index], kind, name)) return bit;
  }
  for (const char *grant = task->grants; grant != NULL && *grant != '\0'; bit <<= 1U) {
    if (is_right(grant, kind, name)) return bit;
    grant += strlen(grant) + 1;
  }
  return 0;
}

const char *sublet_right_at(const sublet_task *task, size_t index) {
  if (index < COMMON_COUNT) return COMMON_RIGHTS[index];
  size_t place = COMMON_COUNT;
  for (const char *grant = task->grants; grant != NULL && *grant != '\0'; place++) {
    if (place == index) return grant;
    grant += strlen(grant) + 1;
  }
  return NULL;
}

bool sublet_may(const sublet_request *request, const char *kind, const char *name) {
  return (sublet_right_bit(request->task, kind, name) & ~request->caller->withheld_rights) != 0;
}
