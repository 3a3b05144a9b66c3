/* The heap that services hold for tasks. Their own limits add up to more than a chip has. */
#include "basics.h"
#include "sublet/service.h"

/* It comes before each block, and keeps the block aligned for any service's record. */
typedef struct {
  _Alignas(uint64_t) sublet_task *holder;
  size_t size;
} label;

void *sublet_allocate_for(sublet_task *task, size_t size) {
  sublet_allowance *allowance = task->allowance;
  const size_t whole_size = sizeof(label) + size;
  const bool fits = task->held_bytes + whole_size <= allowance->share_bytes &&
                    allowance->held_bytes + whole_size <= allowance->most_bytes;
  label *block = fits ? malloc(whole_size) : NULL;
  if (block == NULL) return NULL;

  *block = (label){task, whole_size};
  task->held_bytes += whole_size;
  allowance->held_bytes += whole_size;
  return block + 1;
}

void sublet_release(void *bytes) {
  if (bytes == NULL) return;
  label *block = (label *)bytes - 1;
  block->holder->held_bytes -= block->size;
  block->holder->allowance->held_bytes -= block->size;
  sublet_wipe_and_free(block, block->size);
}
