#include "sublet/reassembly.h"

#include <stdlib.h>
#include <string.h>

#include "sublet/limits.h"

static bool topic_ends_with(const sublet_piece *piece, const char *ending) {
  size_t size = strlen(ending);
  if (piece->topic == NULL || piece->topic_size < size) return false;
  return memcmp(piece->topic + piece->topic_size - size, ending, size) == 0;
}

static sublet_piece_result begin(sublet_reassembly *reassembly, const sublet_piece *piece,
                                 sublet_link_event *event) {
  sublet_reassembly_clear(reassembly);
  if (topic_ends_with(piece, "/desired")) {
    reassembly->channel = SUBLET_CHANNEL_DESIRED;
  } else if (topic_ends_with(piece, "/ack")) {
    reassembly->channel = SUBLET_CHANNEL_ACK;
  } else if (topic_ends_with(piece, "/chunk")) {
    reassembly->channel = SUBLET_CHANNEL_CHUNK;
  } else {
    return SUBLET_PIECE_IGNORED;
  }

  if (piece->total_size > SUBLET_MAX_INCOMING_BYTES) {
    *event = (sublet_link_event){.kind = SUBLET_LINK_OVERSIZED, .channel = reassembly->channel};
    return SUBLET_PIECE_GAVE_EVENT;
  }
  reassembly->total_size = piece->total_size;
  reassembly->payload = malloc(piece->total_size + 1);
  return reassembly->payload != NULL ? SUBLET_PIECE_TAKEN : SUBLET_PIECE_NO_MEMORY;
}

static bool is_due(const sublet_reassembly *reassembly, const sublet_piece *piece) {
  return reassembly->payload != NULL && piece->total_size == reassembly->total_size &&
         piece->offset == reassembly->joined_size &&
         piece->size <= reassembly->total_size - reassembly->joined_size;
}

sublet_piece_result sublet_reassembly_add(sublet_reassembly *reassembly, const sublet_piece *piece,
                                          sublet_link_event *event) {
  /* If the topic fills the client's buffer, the second piece is at offset zero too. */
  if (piece->offset == 0 && piece->topic_size > 0) {
    sublet_piece_result result = begin(reassembly, piece, event);
    if (result != SUBLET_PIECE_TAKEN) return result;
  }
  if (!is_due(reassembly, piece)) {
    sublet_reassembly_clear(reassembly);
    return SUBLET_PIECE_IGNORED;
  }

  if (piece->size > 0) memcpy(reassembly->payload + piece->offset, piece->bytes, piece->size);
  reassembly->joined_size += piece->size;
  if (reassembly->joined_size < reassembly->total_size) return SUBLET_PIECE_TAKEN;

  reassembly->payload[reassembly->total_size] = '\0';
  *event = (sublet_link_event){
      .kind = SUBLET_LINK_MESSAGE,
      .channel = reassembly->channel,
      .payload = reassembly->payload,
      .size = reassembly->total_size,
  };
  *reassembly = (sublet_reassembly){0};
  return SUBLET_PIECE_GAVE_EVENT;
}

void sublet_reassembly_clear(sublet_reassembly *reassembly) {
  free(reassembly->payload);
  *reassembly = (sublet_reassembly){0};
}
