/* Judges desired state's `update`. The device takes the signer's word for it, not the server's. */
#ifndef SUBLET_OFFER_H
#define SUBLET_OFFER_H

#include "json_reader.h"
#include "sublet/boot.h"

/* The reason to refuse it, as it is reported, or NULL if this image may download it. */
const char *sublet_offer_refusal(const cJSON *offer, const sublet_image *running);

#endif
