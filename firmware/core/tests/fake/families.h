/* What the tests of partitions share. */
#ifndef FAKE_FAMILIES_H
#define FAKE_FAMILIES_H

#include "../../services/partitions.h"
#include "server.h"

extern const sublet_service sublet_partitions_service;

#define CHILD(name, program)                                                                       \
  "{\"name\":\"" name "\",\"programs\":[\"" NOT_IN_IMAGE "\",\"" program "\"],\"stackBytes\":"     \
  "1024}"

/* Each child takes 4,096 of `child_stack_bytes`. */
#define PARENT(name, children, child_stack_bytes)                                                  \
  "{\"task\":\"" name "\",\"tier\":\"short\",\"programs\":[\"" SCRIPTED "\"],"                     \
  "\"grants\":[\"sensor:heat\",\"call:pin\"],\"children\":[" children "],"                         \
  "\"childStackBytes\":" #child_stack_bytes ",\"stackBytes\":49152,\"memoryBytes\":2048}"

/* A program keeps its texts below this address. */
enum { FIRST_BLOCK = 128 };

static inline int32_t start_child(const char *name, const char *rights, uint32_t address,
                                  uint32_t size) {
  return CALL(SUBLET_CALL_CHILD_START, TEXT_AT(0, name), TEXT_AT(16, rights), address, size);
}

static inline int32_t run_child(int32_t child, uint32_t loan_us) {
  return CALL(SUBLET_CALL_CHILD_RUN, (uint32_t)child, loan_us);
}

static inline int32_t stop_child(int32_t child) {
  return CALL(SUBLET_CALL_CHILD_STOP, (uint32_t)child);
}

#endif
