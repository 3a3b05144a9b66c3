#include "inbox.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "sublet/limits.h"
#include "thread.h"

/* The inbox is cleared between two attempts, and each has one UP and one DOWN at most. */
enum { MOST_MESSAGES = 64, CAPACITY = MOST_MESSAGES + 2 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t filled = PTHREAD_COND_INITIALIZER;
static sublet_link_event events[CAPACITY];
static size_t oldest;
/* Atomic so that the usual poll, which finds nothing, takes no lock. */
static atomic_size_t count;
static bool may_wait = true;

static bool put(sublet_link_event event, size_t limit) {
  pthread_mutex_lock(&lock);
  bool has_room = count < limit;
  if (has_room) {
    events[(oldest + count) % CAPACITY] = event;
    count++;
    pthread_cond_signal(&filled);
  }
  pthread_mutex_unlock(&lock);
  return has_room;
}

void inbox_put_change(sublet_link_event_kind kind) {
  put((sublet_link_event){.kind = kind}, CAPACITY);
}

bool inbox_put_message(sublet_channel channel, const void *payload, size_t size) {
  sublet_link_event event = {.kind = SUBLET_LINK_OVERSIZED, .channel = channel};
  if (size <= SUBLET_MAX_INCOMING_BYTES) {
    event.kind = SUBLET_LINK_MESSAGE;
    event.size = size;
    event.payload = calloc(size + 1, 1);
    if (event.payload == NULL) return false;
    if (size > 0) memcpy(event.payload, payload, size);
  }
  if (put(event, MOST_MESSAGES)) return true;
  free(event.payload);
  return false;
}

bool sublet_port_poll(sublet_link_event *event) {
  if (count == 0) return false;
  pthread_mutex_lock(&lock);
  *event = events[oldest];
  oldest = (oldest + 1) % CAPACITY;
  count--;
  pthread_mutex_unlock(&lock);
  return true;
}

void inbox_clear(void) {
  sublet_link_event event;
  while (sublet_port_poll(&event)) {
    free(event.payload);
  }
}

void inbox_stop_waiting(void) {
  pthread_mutex_lock(&lock);
  may_wait = false;
  pthread_cond_signal(&filled);
  pthread_mutex_unlock(&lock);
}

void sublet_port_wait(uint64_t until_us) {
  pthread_mutex_lock(&lock);
  while (count == 0 && may_wait) {
    uint64_t now_us = sublet_port_clock_us();
    if (now_us >= until_us) break;
    struct timespec deadline = thread_deadline_in(until_us - now_us);
    pthread_cond_clockwait(&filled, &lock, CLOCK_MONOTONIC, &deadline);
  }
  pthread_mutex_unlock(&lock);
}
