/* Messages between tasks. The state is a mailbox for each slot. docs/mailboxes.md is the manual. */
#include "mailboxes_channels.h"
#include "sharing.h"
#include "totals.h"

/* Of `mail_receive`. */
enum { BUFFER_ARGUMENT, BUFFER_SIZE_ARGUMENT, STAMP_ARGUMENT, STAMP_SIZE_ARGUMENT };

static sublet_mailbox *box_of(const sublet_request *request, const sublet_task *task) {
  return (sublet_mailbox *)request->state + sublet_slot_of(request->device, task);
}

/* Checks a call whose buffers are the receiver's id and a message. Gives zero or a failure. */
static int32_t address(const sublet_request *request, sublet_task **receiver,
                       sublet_mail_channel **channel) {
  if (!sublet_may(request, "mailbox", NULL)) return SUBLET_DENIED;
  const int32_t failure = sublet_sharing_find_task(request, request->buffers[0], receiver);
  if (failure != 0) return failure;
  if (request->buffers[1].size > SUBLET_MAX_MAIL_BYTES) return SUBLET_TOO_LARGE;
  return sublet_mail_open(box_of(request, *receiver), *receiver, request->task, channel);
}

static sublet_call_outcome leave(const sublet_request *request,
                                 int32_t (*put)(sublet_mail_channel *, sublet_bytes)) {
  sublet_task *receiver = NULL;
  sublet_mail_channel *channel = NULL;
  int32_t failure = address(request, &receiver, &channel);
  if (failure == 0) failure = put(channel, request->buffers[1]);
  if (failure != 0) return sublet_answer(request, failure);

  box_of(request, receiver)->is_drained = false;
  const sublet_sandbox *waiting = sublet_waiting_in(receiver, SUBLET_CALL_MAIL_RECEIVE);
  if (waiting != NULL) sublet_wake_task(request->device, receiver);
  return sublet_answer(request, 0);
}

static sublet_call_outcome serve_send(const sublet_request *request) {
  return leave(request, sublet_mail_enqueue);
}

static sublet_call_outcome serve_share(const sublet_request *request) {
  return leave(request, sublet_mail_share);
}

static bool hears(const sublet_sandbox *receiver, const sublet_mail_channel *channel) {
  return (channel->right_bit & receiver->withheld_rights) == 0;
}

/* Fills the buffers of a sandbox's `mail_receive`, which were checked, and gives its result. */
static int32_t deliver(const sublet_sandbox *receiver, const sublet_task *sender,
                       sublet_bytes message) {
  const uint32_t *arguments = receiver->call.arguments;
  const bool fits = message.size <= arguments[BUFFER_SIZE_ARGUMENT];
  if (fits) memcpy(receiver->memory + arguments[BUFFER_ARGUMENT], message.bytes, message.size);
  // The stamp goes last, so that no message can overwrite it.
  const char *id = sender->account->task;
  if (arguments[STAMP_SIZE_ARGUMENT] > 0) {
    memcpy(receiver->memory + arguments[STAMP_ARGUMENT], id, strlen(id) + 1);
  }
  return fits ? (int32_t)message.size : SUBLET_TOO_LARGE;
}

static sublet_call_outcome serve_hand(const sublet_request *request) {
  sublet_task *receiver = NULL;
  sublet_mail_channel *channel = NULL;
  const int32_t failure = address(request, &receiver, &channel);
  if (failure != 0) return sublet_answer(request, failure);
  if (receiver == request->task) return sublet_answer(request, SUBLET_INVALID);

  // Unless the mailbox is drained, this would overtake messages that came first.
  const sublet_sandbox *waiting = sublet_waiting_in(receiver, SUBLET_CALL_MAIL_RECEIVE);
  if (waiting != NULL && box_of(request, receiver)->is_drained && hears(waiting, channel)) {
    const int32_t result = deliver(waiting, request->task, request->buffers[1]);
    sublet_answer_waiting_task(request->device, receiver, result);
    return sublet_answer(request, result < 0 ? result : 0);
  }
  sublet_mailbox *own = box_of(request, request->task);
  own->hands_to = receiver;
  own->offer = request->buffers[1];
  return sublet_wait(request, request->arguments[0]);
}

static bool is_handing(const sublet_task *sender, const sublet_mailbox *senders,
                       const sublet_task *receiver) {
  return sublet_waiting_in(sender, SUBLET_CALL_MAIL_HAND) != NULL && senders->hands_to == receiver;
}

/* The result for the receiver, or SUBLET_NOTHING. */
static int32_t take(const sublet_request *request, sublet_mail_channel *channel) {
  sublet_task *sender = channel->sender;
  if (channel->queue != NULL) {
    const sublet_bytes oldest = {channel->queue->bytes, channel->queue->size};
    const int32_t result = deliver(request->caller, sender, oldest);
    sublet_mail_dequeue(channel);
    return result;
  }
  if (channel->is_shared_unread) {
    channel->is_shared_unread = false;
    return deliver(request->caller, sender, (sublet_bytes){channel->shared, channel->shared_size});
  }

  const sublet_mailbox *senders = box_of(request, sender);
  if (!is_handing(sender, senders, request->task)) return SUBLET_NOTHING;
  const int32_t result = deliver(request->caller, sender, senders->offer);
  sublet_answer_waiting_task(request->device, sender, result < 0 ? result : 0);
  return result;
}

static sublet_call_outcome serve_receive(const sublet_request *request) {
  if (!sublet_may(request, "mailbox", NULL)) return sublet_answer(request, SUBLET_DENIED);
  // An id that was cut short could be another task's.
  const uint32_t stamp_size = request->buffers[1].size;
  if (stamp_size > 0 && stamp_size < SUBLET_ID_SIZE) return sublet_answer(request, SUBLET_INVALID);

  sublet_mailbox *box = box_of(request, request->task);
  for (sublet_mail_channel **link = &box->channels; *link != NULL; link = &(*link)->next) {
    const int32_t result = hears(request->caller, *link) ? take(request, *link) : SUBLET_NOTHING;
    if (result == SUBLET_NOTHING) continue;
    sublet_mail_move_last(link);
    return sublet_answer(request, result);
  }
  box->is_drained = true;
  return sublet_wait(request, request->arguments[0]);
}

/* Drops the channels of a task that has gone, if any, and those between former peers. */
static void prune(sublet_device *device, sublet_mailbox *boxes, const sublet_task *gone) {
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    const sublet_task *receiver = &device->scheduler.tasks[slot];
    sublet_mail_channel **link = &boxes[slot].channels;
    while (*link != NULL) {
      sublet_task *sender = (*link)->sender;
      const bool has_ended = receiver == gone || sender == gone;
      (*link)->right_bit = has_ended ? 0 : sublet_mail_right(receiver, sender);
      if ((*link)->right_bit != 0) {
        link = &(*link)->next;
        continue;
      }
      if (is_handing(sender, &boxes[sublet_slot_of(device, sender)], receiver)) {
        sublet_answer_waiting_task(device, sender, has_ended ? SUBLET_NOT_FOUND : SUBLET_DENIED);
      }
      sublet_mail_drop(link);
    }
  }
}

static void remove_task(sublet_device *device, void *state, sublet_task *task) {
  prune(device, state, task);
}

static void configure(sublet_device *device, void *state, const cJSON *desired) {
  sublet_mailbox *boxes = state;
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    const sublet_task *task = &device->scheduler.tasks[slot];
    if (task->state == SUBLET_TASK_FREE) continue;
    const uint32_t placement = sublet_sharing_placement(desired, task);
    if (placement != boxes[slot].placement) prune(device, boxes, task);
    boxes[slot].placement = placement;
  }
  prune(device, boxes, NULL);
}

static void describe(const sublet_device *device, const void *state, sublet_json *json) {
  const sublet_mailbox *boxes = state;
  sublet_totals list = {.json = json, .name = "mailboxes"};
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    sublet_total total = {.task = &device->scheduler.tasks[slot]};
    for (const sublet_mail_channel *from = boxes[slot].channels; from != NULL; from = from->next) {
      if (from->is_shared_unread) sublet_total_add(&total, from->shared_size);
      for (const sublet_letter *letter = from->queue; letter != NULL; letter = letter->next) {
        sublet_total_add(&total, letter->size);
      }
    }
    sublet_totals_write(&list, &total);
  }
  sublet_totals_end(&list);
}

static void close_boxes(void *state) {
  sublet_mailbox *boxes = state;
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    while (boxes[slot].channels != NULL) {
      sublet_mail_drop(&boxes[slot].channels);
    }
  }
}

static const sublet_host_call CALLS[] = {
    {SUBLET_CALL_MAIL_SEND, 2, serve_send},
    {SUBLET_CALL_MAIL_HAND, 2, serve_hand},
    {SUBLET_CALL_MAIL_SHARE, 2, serve_share},
    {SUBLET_CALL_MAIL_RECEIVE, 2, serve_receive},
};

const sublet_service sublet_mailboxes_service = {
    .name = "mailboxes",
    .state_bytes = SUBLET_MAX_TASKS * sizeof(sublet_mailbox),
    .calls = CALLS,
    .call_count = sizeof CALLS / sizeof *CALLS,
    .configure = configure,
    .remove_task = remove_task,
    .describe = describe,
    .close = close_boxes,
};
