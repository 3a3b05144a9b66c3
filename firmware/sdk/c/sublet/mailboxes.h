/* Messages between tasks on one device. docs/mailboxes.md is the manual. */
#ifndef SUBLET_MAILBOXES_H
#define SUBLET_MAILBOXES_H

#include "../sublet.h"

enum { SUBLET_MAX_MAIL_BYTES = 512 };

/* The device writes it, so no sender can pass for another. */
typedef struct {
  char task[65];
} sublet_sender;

SUBLET_HOST_CALL("mail_send")
int32_t sublet_mail_send_bytes(const char *to, size_t to_size, const void *bytes, size_t size);

SUBLET_HOST_CALL("mail_hand")
int32_t sublet_mail_hand_bytes(const char *to, size_t to_size, const void *bytes, size_t size,
                               uint32_t timeout_ms);

SUBLET_HOST_CALL("mail_share")
int32_t sublet_mail_share_bytes(const char *to, size_t to_size, const void *bytes, size_t size);

SUBLET_HOST_CALL("mail_receive")
int32_t sublet_mail_receive_bytes(void *bytes, size_t size, sublet_sender *from, size_t from_size,
                                  uint32_t timeout_ms);

/* The three ways to send give zero or a failure. `to` is a peer's id, or "" for your own task. */

/* Queues the message, and never waits. */
static inline int32_t sublet_mail_send(const char *to, const void *bytes, size_t size) {
  return sublet_mail_send_bytes(to, strlen(to), bytes, size);
}

/* Copies it straight into the receiver's buffer, and waits this long for a receiver. */
static inline int32_t sublet_mail_hand(const char *to, const void *bytes, size_t size,
                                       uint32_t timeout_ms) {
  return sublet_mail_hand_bytes(to, strlen(to), bytes, size, timeout_ms);
}

/* Puts it in the one buffer that you share with the receiver, in place of any that is unread. */
static inline int32_t sublet_mail_share(const char *to, const void *bytes, size_t size) {
  return sublet_mail_share_bytes(to, strlen(to), bytes, size);
}

/* Gives the size of the next message, however it was sent, or a failure. `from` may be NULL. */
static inline int32_t sublet_mail_receive(void *bytes, size_t size, sublet_sender *from,
                                          uint32_t timeout_ms) {
  return sublet_mail_receive_bytes(bytes, size, from, from != NULL ? sizeof *from : 0, timeout_ms);
}

#endif
