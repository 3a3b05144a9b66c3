/*
 * Joins the pieces of a message, for a port whose MQTT client has a buffer smaller than the
 * message. Pieces come in order, and only the first is sure to have the topic.
 */
#ifndef SUBLET_REASSEMBLY_H
#define SUBLET_REASSEMBLY_H

#include "sublet/port.h"

typedef struct {
  /* Read from a first piece alone. Neither it nor `bytes` needs a terminator. */
  const char *topic;
  size_t topic_size;
  const char *bytes;
  size_t size;
  size_t offset;
  size_t total_size;
} sublet_piece;

/* Starts as all zeros. */
typedef struct {
  /* NULL between messages, and while the rest of a dropped one passes. */
  char *payload;
  size_t joined_size;
  size_t total_size;
  sublet_channel channel;
} sublet_reassembly;

typedef enum {
  SUBLET_PIECE_TAKEN,
  /* Not for `desired`, `ack` or `chunk`, or not the piece that was due. */
  SUBLET_PIECE_IGNORED,
  /* The event is filled in: a whole message, or once for each that is over the limit. */
  SUBLET_PIECE_GAVE_EVENT,
  /* The message is lost. */
  SUBLET_PIECE_NO_MEMORY,
} sublet_piece_result;

sublet_piece_result sublet_reassembly_add(sublet_reassembly *reassembly, const sublet_piece *piece,
                                          sublet_link_event *event);

/* Frees a message that was cut short. */
void sublet_reassembly_clear(sublet_reassembly *reassembly);

#endif
