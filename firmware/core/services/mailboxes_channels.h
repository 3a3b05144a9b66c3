/* A mailbox is a list of channels, one for each sender, so that senders share no room. */
#ifndef SUBLET_MAILBOXES_CHANNELS_H
#define SUBLET_MAILBOXES_CHANNELS_H

#include "sublet/service.h"

enum {
  SUBLET_MAX_MAIL_BYTES = 512,
  /* What a queued message counts for besides its bytes: about what the heap adds. */
  SUBLET_MAIL_OVERHEAD_BYTES = 16,
  SUBLET_MAIL_ROOM_BYTES = 2 * (SUBLET_MAX_MAIL_BYTES + SUBLET_MAIL_OVERHEAD_BYTES),
};

typedef struct sublet_letter {
  struct sublet_letter *next;
  uint32_t size;
  uint8_t bytes[];
} sublet_letter;

typedef struct sublet_mail_channel {
  struct sublet_mail_channel *next;
  sublet_task *sender;
  /* The right that a sandbox of the receiver needs to hear this sender. */
  uint32_t right_bit;
  sublet_letter *queue;
  uint32_t used_bytes;
  /* SUBLET_MAX_MAIL_BYTES from its first use on. */
  uint8_t *shared;
  uint32_t shared_size;
  bool is_shared_unread;
} sublet_mail_channel;

typedef struct {
  /* The sender that was heard longest ago comes first. */
  sublet_mail_channel *channels;
  uint32_t placement;
  /* Its task found nothing to receive, and nothing has come since. */
  bool is_drained;
  /* Where its task's message is going. Both mean something only while it waits in `mail_hand`. */
  const sublet_task *hands_to;
  sublet_bytes offer;
} sublet_mailbox;

/* Zero unless the receiver may hear the sender. */
uint32_t sublet_mail_right(const sublet_task *receiver, const sublet_task *sender);

/* Makes the channel at its first use. Gives zero or a failure. */
int32_t sublet_mail_open(sublet_mailbox *box, const sublet_task *receiver, sublet_task *sender,
                         sublet_mail_channel **found);

/* Both give zero or a failure. */
int32_t sublet_mail_enqueue(sublet_mail_channel *channel, sublet_bytes message);
int32_t sublet_mail_share(sublet_mail_channel *channel, sublet_bytes message);

void sublet_mail_dequeue(sublet_mail_channel *channel);

/* Both take the link that points to the channel. */
void sublet_mail_move_last(sublet_mail_channel **link);
void sublet_mail_drop(sublet_mail_channel **link);

#endif
