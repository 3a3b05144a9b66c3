#include "uplink.h"
#include "basics.h"
#include "connection.h"
#include "events.h"
#include "json_reader.h"
#include "report.h"
#include "services.h"
#include "snapshots.h"
#include "update.h"
#include "wake.h"
#include <stdlib.h>
#include <string.h>

#define FIRST_REPEAT_US (5 * SUBLET_SECOND_US)
#define LONGEST_REPEAT_US (5 * SUBLET_MINUTE_US)
/* With nothing to prove, an answer is still asked for this often. */
#define ANSWER_INTERVAL_US (10 * SUBLET_MINUTE_US)

static bool is_owing(const sublet_epoch *epoch) {
  return epoch->owed_seq > epoch->answered_seq;
}

bool sublet_uplink_is_settled(const sublet_retained *retained) {
  return !is_owing(&retained->epoch) && retained->ended_snapshots == 0;
}

bool sublet_uplink_is_ignored(const sublet_device *device) {
  const sublet_uplink *uplink = &device->uplink;
  return uplink->unanswered_count > 0 &&
         sublet_now_us(device) >= uplink->first_unanswered_us + ANSWER_INTERVAL_US;
}

static uint64_t repeat_after_us(uint32_t unanswered_count) {
  return sublet_doubled(FIRST_REPEAT_US, unanswered_count, LONGEST_REPEAT_US);
}

static void send_report(sublet_device *device, uint64_t now_us) {
  sublet_epoch *epoch = &device->retained->epoch;
  sublet_uplink *uplink = &device->uplink;
  const bool wants_proof = now_us >= uplink->last_answer_us + ANSWER_INTERVAL_US;
  if (wants_proof && !is_owing(epoch)) epoch->owed_seq = epoch->seq + 1;

  const sublet_report_notice notice = {
      .next_report_ms = sublet_wake_next_report_ms(device),
      .is_sleeping = device->wake.is_ending,
  };
  const sublet_json report = sublet_report_live(device, &notice);
  // A report that cannot be sent is as good as lost on the way: the next one covers it.
  if (report.text) (void)sublet_port_publish(SUBLET_CHANNEL_REPORT, report.text, report.size);
  free(report.text);

  uint64_t wait_us = device->report_interval_ms * SUBLET_US_PER_MS;
  if (uplink->unanswered_count == 0) uplink->first_unanswered_us = now_us;
  if (is_owing(epoch)) wait_us = sublet_min(wait_us, repeat_after_us(uplink->unanswered_count++));
  uplink->last_report_us = now_us;
  device->retained->report_due_us = now_us + wait_us;
}

void sublet_uplink_send(sublet_device *device) {
  if (device->link.state != SUBLET_ONLINE) return;
  const uint64_t now_us = sublet_now_us(device);
  sublet_uplink *uplink = &device->uplink;

  if (device->retained->ended_snapshots != 0 && now_us >= uplink->final_due_us) {
    uplink->final_due_us = now_us + repeat_after_us(uplink->final_unanswered_count++);
    sublet_snapshot_send_next(device);
  }
  if (now_us >= device->retained->report_due_us) send_report(device, now_us);
}

void sublet_uplink_resume(sublet_device *device) {
  device->uplink = (sublet_uplink){.last_answer_us = device->uplink.last_answer_us};
  sublet_owe_report(device);
  // What was allowed for connecting is no longer needed.
  sublet_wake_stop_waiting(device);
  sublet_wake_be_patient(device, SUBLET_ANSWER_PATIENCE_US);
}

static void settle_live(sublet_device *device, uint64_t seq) {
  sublet_retained *retained = device->retained;
  retained->epoch.answered_seq = seq;
  sublet_events_settle(retained, seq);
  device->uplink.unanswered_count = 0;
  if (sublet_services_hear_answer(device, false)) sublet_owe_report(device);
  if (is_owing(&retained->epoch)) return;
  retained->report_due_us =
      device->uplink.last_report_us + device->report_interval_ms * SUBLET_US_PER_MS;
}

static void settle_final(sublet_device *device) {
  sublet_uplink *uplink = &device->uplink;
  const bool has_more = sublet_services_hear_answer(device, true);
  // The slot may have been taken over since the snapshot was sent.
  if (!has_more && uplink->final_slot != device->retained->epoch.snapshot_slot) {
    sublet_snapshot_discard(device->retained, uplink->final_slot);
  }
  uplink->final_epoch[0] = '\0';
  uplink->final_unanswered_count = 0;
  uplink->final_due_us = 0;
}

static bool settle(sublet_device *device, const char *epoch_id, uint64_t seq) {
  const sublet_epoch *epoch = &device->retained->epoch;
  if (strcmp(epoch_id, epoch->id) == 0 && seq > epoch->answered_seq && seq <= epoch->seq) {
    settle_live(device, seq);
    return true;
  }
  if (strcmp(epoch_id, device->uplink.final_epoch) == 0 && seq == device->uplink.final_seq) {
    settle_final(device);
    return true;
  }
  return false;
}

void sublet_uplink_hear_answer(sublet_device *device, const char *text, size_t size) {
  cJSON *answer = sublet_json_parse(text, size);
  const char *epoch_id = sublet_json_get_id(answer, "epoch");
  if (epoch_id != NULL && settle(device, epoch_id, sublet_json_get_whole(answer, "seq", 0))) {
    device->uplink.last_answer_us = sublet_now_us(device);
    device->retained->link_failures = 0;
    sublet_wake_be_patient(device, SUBLET_ANSWER_PATIENCE_US);
    sublet_connection_prove(device);
    sublet_update_prove(device);
  }
  cJSON_Delete(answer);
}
