/* The broker and the server: retains desired state, answers reports, and counts as ingest does. */
#ifndef FAKE_SERVER_H
#define FAKE_SERVER_H

#include "programs.h"

#define TASK_WITH(name, tier, program, more)                                                       \
  "{\"task\":\"" name "\",\"tier\":\"" tier "\",\"programs\":[\"" program "\"]," more              \
  "\"stackBytes\":4096,\"memoryBytes\":2048}"
#define TASK(name, tier, program) TASK_WITH(name, tier, program, "")

/* Attempts with this as the broker, network or certificate fail. */
#define WRONG "wrong"
/* This broker takes connections, and has no server behind it. */
#define STRANGER "stranger"

enum { SETTING_SIZE = 64, REMEMBERED_ATTEMPTS = 32 };

typedef struct {
  bool is_unreachable;
  /* The broker takes reports and loses them. */
  bool loses_reports;
  bool loses_answers;
  /* The broker takes messages, and confirms none. */
  bool withholds_confirmation;
  /* Is given each message on the `data` topic, unless it is NULL. */
  void (*take_data)(const char *text);
  /* The same for each report that arrives. */
  void (*watch_report)(const cJSON *report, size_t size);
  unsigned version;

  unsigned attempts;
  uint64_t attempt_us[REMEMBERED_ATTEMPTS];
  char broker_url[SETTING_SIZE];
  char wifi_ssid[SETTING_SIZE];
  char will[2 * SETTING_SIZE];
  char birth[2 * SETTING_SIZE];

  unsigned reports;
  unsigned final_reports;
  unsigned epochs;
  /* The latest live report, and the latest inventory. */
  cJSON *report;
  cJSON *inventory;
  /* Each event once, by epoch and id. */
  cJSON *events;
} fake_server;

extern fake_server server;

/*
 * Publishes the next version. `tasks` is a list of TASKs, and `settings` more fields, each with a
 * comma after it. The tiers are standard, priority, spot, short (slices of 10 ms), and the deadline
 * tiers fast (2 ms in 10), medium (30 in 100) and slow (450 in 1,000).
 */
void order(const char *tasks, const char *settings);
void deliver(sublet_channel channel, const char *text, size_t size);
void drop_connection(void);

/* In one report, and summed over epochs. `tier` may be NULL for all. */
uint64_t ticks_in(const cJSON *report, const char *task, const char *tier);
uint64_t billed_ticks(const char *task, const char *tier);

/* A field of the task's entry in a list of the latest report. NULL if either is absent. */
const cJSON *reported(const char *list, const char *task, const char *field);
uint64_t number_in(const cJSON *object, const char *field);
const char *text_in(const cJSON *object, const char *field);
const cJSON *entry_of(const cJSON *entries, const char *task);

/* `task` may be NULL for any. */
unsigned event_count(const char *kind, const char *task);
const cJSON *last_event(const char *kind);

/* For the rest of the fake port. */
void server_open(void);
void server_close(void);
bool server_has_news(void);
void server_take_report(const char *text);
void server_forget_reports(void);

#endif
