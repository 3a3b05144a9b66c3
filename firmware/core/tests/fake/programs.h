/* Native stand-ins for tenants' programs. They go through the real sandbox's gate. */
#ifndef FAKE_PROGRAMS_H
#define FAKE_PROGRAMS_H

#include "world.h"
#include <string.h>

#define IMAGE_A "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define IMAGE_B "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"

/* Never returns. */
#define SPIN "0000000000000001"
/* Works for 0.9 ms and returns. */
#define BRIEF "0000000000000002"
/* Works for 10 ms, sleeps for 90 ms and returns. */
#define NAPPER "0000000000000003"
/* Works for 1 ms and divides by zero. */
#define CRASHER "0000000000000004"
/* Does whatever the test puts in `script`. */
#define SCRIPTED "0000000000000005"
#define NOT_IN_IMAGE "00000000000000ff"

enum { TEST_PROGRAM_COUNT = 5, TEST_MEMORY_BYTES = 2048 };
extern const sublet_program TEST_PROGRAMS[TEST_PROGRAM_COUNT];

extern void (*script)(void);
/* How often an instance of SCRIPTED has been made. */
extern unsigned script_starts;

void programs_reset(void);

/* For use in a program. */
void work(uint64_t duration_us);
uint64_t host_call(uint32_t number, uint32_t first, uint32_t second);
uint8_t *own_memory(void);

/* A call with any number of arguments. */
#define CALL(number, ...)                                                                          \
  ((int32_t)sublet_sandbox_call(number, (const uint32_t[]){__VA_ARGS__},                           \
                                sizeof(uint32_t[]){__VA_ARGS__} / sizeof(uint32_t)))

/* Copies the text to that address in the program's memory, and stands for two arguments. */
#define TEXT_AT(address, text) put_text(address, text), (uint32_t)strlen(text)
uint32_t put_text(uint32_t address, const char *text);

/* So that several tasks can share one script. */
bool is_running(const char *task);

#endif
