/* Children that run within your memory, time and rights. docs/partitions.md is the manual. */
#ifndef SUBLET_PARTITIONS_H
#define SUBLET_PARTITIONS_H

#include "../sublet.h"

/* Why sublet_child_run has returned. */
enum {
  SUBLET_CHILD_RETURNED,
  SUBLET_CHILD_YIELDED,
  /* These two go on once their time or their data has come, and you run them again. */
  SUBLET_CHILD_SLEEPING,
  SUBLET_CHILD_WAITING,
  SUBLET_CHILD_OUT_OF_TIME,

  /* This and all above it are faults. The child is gone. */
  SUBLET_CHILD_FAULTED = 16,
  SUBLET_CHILD_OUT_OF_BOUNDS = SUBLET_CHILD_FAULTED,
  SUBLET_CHILD_STACK_OVERFLOW,
  SUBLET_CHILD_DIVISION_BY_ZERO,
  SUBLET_CHILD_INTEGER_OVERFLOW,
  SUBLET_CHILD_INVALID_CONVERSION,
  SUBLET_CHILD_UNREACHABLE,
  SUBLET_CHILD_BAD_INDIRECT_CALL,
  SUBLET_CHILD_BAD_POINTER,
  SUBLET_CHILD_CALL_REFUSED,
};

SUBLET_HOST_CALL("child_start")
int32_t sublet_child_start_bytes(const char *name, size_t name_size, const char *rights,
                                 size_t rights_size, void *block, size_t block_size);

/*
 * Sets up one of the task's child programs, with `block` as all its memory, zeroed. `rights` are
 * some of your own, such as "messages sensor:temperature". Gives a handle above zero, or a failure.
 */
static inline int32_t sublet_child_start(const char *name, const char *rights, void *block,
                                         size_t block_size) {
  return sublet_child_start_bytes(name, strlen(name), rights, strlen(rights), block, block_size);
}

/* Lends the child up to this much of your CPU time. */
SUBLET_HOST_CALL("child_run") int32_t sublet_child_run(int32_t child, uint32_t loan_us);

/* Stops its descendants too. The block keeps what the child left there. */
SUBLET_HOST_CALL("child_stop") int32_t sublet_child_stop(int32_t child);

SUBLET_HOST_CALL("memory_bytes") size_t sublet_memory_bytes(void);

/* In a child, the last `size` bytes of its block, where its parent can leave work for it. */
static inline void *sublet_end_of_block(size_t size) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): in WebAssembly an address is an offset from zero.
  return (void *)(sublet_memory_bytes() - size);
}

#endif
