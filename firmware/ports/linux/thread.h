#ifndef SUBLET_LINUX_THREAD_H
#define SUBLET_LINUX_THREAD_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Detached, and with every signal blocked: preemption is meant for the dispatcher's thread. */
bool thread_start(void *(*body)(void *), void *argument);

void thread_sleep_ms(uint32_t duration_ms);

/* On CLOCK_MONOTONIC. */
struct timespec thread_deadline_in(uint64_t duration_us);

#endif
