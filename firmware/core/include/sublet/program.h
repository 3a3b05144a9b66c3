/* A tenant's program, as an image holds it. */
#ifndef SUBLET_PROGRAM_H
#define SUBLET_PROGRAM_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
  /* Sixteen hex digits, as desired state names it. */
  const char *id;
  /* Of the module as it was uploaded. */
  uint8_t sha256[32];
  /* Globals and tables, which live outside the task's own memory. */
  uint32_t instance_bytes;
  /* As the compiler measured it. A call is refused unless the stack has room for this much. */
  uint32_t largest_frame_bytes;
  /* Both are tenant code, and run in the sandbox. `start` is given zeroed bytes. */
  void (*start)(void *instance);
  void (*run)(void *instance);
} sublet_program;

/* `sublet firmware build` generates these for each image. */
extern const sublet_program *const sublet_image_programs;
extern const size_t sublet_image_program_count;

#endif
