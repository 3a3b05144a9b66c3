/*
 * What the tests of mailboxes and files share. The tasks' programs only sleep, and a test makes
 * calls in a sandbox's name at the dispatcher's own entry.
 */
#ifndef FAKE_PEERS_H
#define FAKE_PEERS_H

#include "../../services/files.h"
#include "flash.h"
#include "host_calls.h"
#include "rights.h"
#include "server.h"

#define PEER(name) "\"peer:" name "\""
#define PLACED(name, placement, grants)                                                            \
  TASK_WITH(name, "standard", SCRIPTED, "\"placement\":" #placement ",\"grants\":[" grants "],")

/* Ann is a peer of Bob, of Cat and of a task that is elsewhere. Eve is nobody's. */
#define ANN PLACED("ann", 1, PEER("away") "," PEER("bob") "," PEER("cat"))
#define BOB PLACED("bob", 2, PEER("ann"))
#define CAT PLACED("cat", 3, PEER("ann"))
#define EVE PLACED("eve", 4, "")
#define EVERYONE ANN "," BOB "," CAT "," EVE

enum { READ = SUBLET_FILE_READ, WRITE = SUBLET_FILE_WRITE, BOTH = READ | WRITE };
enum { IN_RAM = SUBLET_FILE_CREATE_IN_RAM, IN_FLASH = SUBLET_FILE_CREATE_IN_FLASH };

/* Where a call's texts go in the caller's memory. */
enum { FIRST_AT = 0, SECOND_AT = 80, CONTENT_AT = 160, STAMP_AT = FIRST_AT };
/* In place of a result. */
enum { WAITS = INT32_MIN };

typedef struct {
  sublet_task *task;
  sublet_sandbox *sandbox;
} actor;

static inline void only_sleep(void) {
  CALL(SUBLET_CALL_SLEEP_MS, UINT32_MAX);
}

static inline void place(const char *tasks) {
  script = only_sleep;
  order(tasks, "");
  run_for(3 * SECOND);
}

static inline void reboot(void) {
  reset_now(SUBLET_RESET_POWER_ON);
  run_for(3 * SECOND);
}

static inline actor as(const char *id) {
  sublet_task *task = sublet_task_named(&world.device, id);
  assert_non_null(task);
  return (actor){task, &task->sandbox};
}

static inline int32_t call_as(actor who, sublet_call call) {
  who.sandbox->call = call;
  const sublet_call_outcome outcome = sublet_serve_call(&world.device, who.task, who.sandbox);
  if (outcome == SUBLET_CALL_WAITING) return WAITS;
  assert_int_equal(outcome, SUBLET_CALL_ANSWERED);
  return (int32_t)who.sandbox->call.result;
}

#define CALL_AS(who, number, ...) call_as(who, (sublet_call){number, {__VA_ARGS__}, 0})

static inline char *text_of(actor who, uint32_t address) {
  return (char *)who.sandbox->memory + address;
}

static inline uint32_t put_as(actor who, uint32_t address, const char *text) {
  memcpy(text_of(who, address), text, strlen(text));
  return address;
}

#define TEXT_AS(who, address, text) put_as(who, address, text), (uint32_t)strlen(text)

/* That many of one letter. It lasts until the next call. */
static inline const char *letters(char letter, size_t count) {
  static char text[TEST_MEMORY_BYTES];
  memset(text, letter, count);
  text[count] = '\0';
  return text;
}

static inline int32_t mail(actor who, uint32_t way, const char *to, const char *text) {
  return CALL_AS(who, way, TEXT_AS(who, FIRST_AT, to), TEXT_AS(who, CONTENT_AT, text));
}

/* Both of these leave a string at CONTENT_AT. */

static inline int32_t receive(actor who, uint32_t size, uint32_t timeout_ms) {
  memset(who.sandbox->memory, 0, CONTENT_AT + size + 1);
  return CALL_AS(who, SUBLET_CALL_MAIL_RECEIVE, CONTENT_AT, size, STAMP_AT, SUBLET_ID_SIZE,
                 timeout_ms);
}

static inline int32_t read_file(actor who, int32_t file, uint32_t size) {
  memset(text_of(who, CONTENT_AT), 0, size + 1);
  return CALL_AS(who, SUBLET_CALL_FILE_READ, CONTENT_AT, size, (uint32_t)file, 0);
}

static inline int32_t open_file(actor who, const char *owner, const char *name, uint32_t mode) {
  return CALL_AS(who, SUBLET_CALL_FILE_OPEN, TEXT_AS(who, FIRST_AT, owner),
                 TEXT_AS(who, SECOND_AT, name), mode);
}

static inline int32_t write_file(actor who, int32_t file, const char *text) {
  return CALL_AS(who, SUBLET_CALL_FILE_WRITE, TEXT_AS(who, CONTENT_AT, text), (uint32_t)file);
}

static inline int32_t close_file(actor who, int32_t file) {
  return CALL_AS(who, SUBLET_CALL_FILE_CLOSE, (uint32_t)file);
}

static inline int32_t grant_file(actor who, const char *name, const char *peer, uint32_t access) {
  return CALL_AS(who, SUBLET_CALL_FILE_GRANT, TEXT_AS(who, FIRST_AT, name),
                 TEXT_AS(who, SECOND_AT, peer), access);
}

static inline int32_t remove_file(actor who, const char *name) {
  return CALL_AS(who, SUBLET_CALL_FILE_REMOVE, TEXT_AS(who, FIRST_AT, name));
}

#endif
