#include "mailboxes_channels.h"
#include "rights.h"

#include <string.h>

uint32_t sublet_mail_right(const sublet_task *receiver, const sublet_task *sender) {
  if (receiver == sender) return sublet_right_bit(receiver, "mailbox", NULL);
  if (sublet_right_bit(sender, "peer", receiver->account->task) == 0) return 0;
  return sublet_right_bit(receiver, "peer", sender->account->task);
}

int32_t sublet_mail_open(sublet_mailbox *box, const sublet_task *receiver, sublet_task *sender,
                         sublet_mail_channel **found) {
  sublet_mail_channel **link = &box->channels;
  while (*link != NULL && (*link)->sender != sender) {
    link = &(*link)->next;
  }
  if (*link == NULL) {
    const uint32_t right_bit = sublet_mail_right(receiver, sender);
    if (right_bit == 0) return SUBLET_DENIED;
    *link = sublet_allocate_for(sender, sizeof **link);
    if (*link == NULL) return SUBLET_FULL;
    **link = (sublet_mail_channel){.sender = sender, .right_bit = right_bit};
  }
  *found = *link;
  return 0;
}

int32_t sublet_mail_enqueue(sublet_mail_channel *channel, sublet_bytes message) {
  const uint32_t used_bytes = channel->used_bytes + message.size + SUBLET_MAIL_OVERHEAD_BYTES;
  if (used_bytes > SUBLET_MAIL_ROOM_BYTES) return SUBLET_FULL;
  sublet_letter *letter = sublet_allocate_for(channel->sender, sizeof *letter + message.size);
  if (letter == NULL) return SUBLET_FULL;
  letter->next = NULL;
  letter->size = message.size;
  memcpy(letter->bytes, message.bytes, message.size);

  sublet_letter **end = &channel->queue;
  while (*end != NULL) {
    end = &(*end)->next;
  }
  *end = letter;
  channel->used_bytes = used_bytes;
  return 0;
}

void sublet_mail_dequeue(sublet_mail_channel *channel) {
  sublet_letter *letter = channel->queue;
  channel->queue = letter->next;
  channel->used_bytes -= letter->size + SUBLET_MAIL_OVERHEAD_BYTES;
  sublet_release(letter);
}

int32_t sublet_mail_share(sublet_mail_channel *channel, sublet_bytes message) {
  if (channel->shared == NULL) {
    channel->shared = sublet_allocate_for(channel->sender, SUBLET_MAX_MAIL_BYTES);
  }
  if (channel->shared == NULL) return SUBLET_FULL;
  memcpy(channel->shared, message.bytes, message.size);
  channel->shared_size = message.size;
  channel->is_shared_unread = true;
  return 0;
}

void sublet_mail_move_last(sublet_mail_channel **link) {
  sublet_mail_channel *channel = *link;
  *link = channel->next;
  while (*link != NULL) {
    link = &(*link)->next;
  }
  *link = channel;
  channel->next = NULL;
}

void sublet_mail_drop(sublet_mail_channel **link) {
  sublet_mail_channel *channel = *link;
  *link = channel->next;
  while (channel->queue != NULL) {
    sublet_mail_dequeue(channel);
  }
  sublet_release(channel->shared);
  sublet_release(channel);
}
