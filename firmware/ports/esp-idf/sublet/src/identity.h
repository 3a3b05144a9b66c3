/* What the factory wrote to the `identity` partition, which the firmware only reads. */
#ifndef SUBLET_ESP_IDENTITY_H
#define SUBLET_ESP_IDENTITY_H

#include "sublet/port.h"

typedef struct {
  char *device_id;
  char *broker_url;
  char *ca_cert;
  char *cert;
  char *key;
  char *wifi_ssid;
  char *wifi_password;
} sublet_identity;

void sublet_identity_init(void);

/* Copies the factory's values, or the settings where they are given. False if one is missing. */
bool sublet_identity_load(sublet_identity *identity, const sublet_link_settings *settings);

/* From malloc, or NULL. */
char *sublet_identity_load_id(void);

/* The private key alone, in PEM, or NULL. */
char *sublet_identity_load_key(void);

/* Wipes it first. It may be NULL. */
void sublet_identity_free_secret(char *secret);

/* Wipes and frees the strings, even after a failed load. */
void sublet_identity_clear(sublet_identity *identity);

#endif
