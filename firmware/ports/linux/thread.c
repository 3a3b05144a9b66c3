#include "thread.h"

#include <pthread.h>
#include <signal.h>

enum { US_PER_SECOND = 1000000, NS_PER_US = 1000, US_PER_MS = 1000 };

bool thread_start(void *(*body)(void *), void *argument) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  bool has_started = pthread_create(&thread, NULL, body, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);

  if (has_started) pthread_detach(thread);
  return has_started;
}

void thread_sleep_ms(uint32_t duration_ms) {
  struct timespec deadline = thread_deadline_in((uint64_t)duration_ms * US_PER_MS);
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
}

struct timespec thread_deadline_in(uint64_t duration_us) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  uint64_t fraction_us = (uint64_t)now.tv_nsec / NS_PER_US + duration_us % US_PER_SECOND;
  return (struct timespec){
      .tv_sec = now.tv_sec + (time_t)(duration_us / US_PER_SECOND + fraction_us / US_PER_SECOND),
      .tv_nsec = (long)(fraction_us % US_PER_SECOND * NS_PER_US),
  };
}
