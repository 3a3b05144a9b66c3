/* What a factory would write to a board: here, the files under identity/. */
#ifndef SUBLET_LINUX_IDENTITY_H
#define SUBLET_LINUX_IDENTITY_H

#include <stdbool.h>

#include "sublet/limits.h"
#include "sublet/port.h"

#define IDENTITY_CA_PATH "identity/ca.pem"
#define IDENTITY_CERTIFICATE_PATH "identity/cert.pem"
#define IDENTITY_KEY_PATH "identity/key.pem"

enum { BROKER_URL_SIZE = 512 };

typedef struct {
  char id[SUBLET_ID_SIZE];
  char broker_url[BROKER_URL_SIZE];
} device_identity;

typedef struct {
  char host[BROKER_URL_SIZE];
  int port;
} broker_address;

/* Ends the process if a part is missing or malformed. */
device_identity identity_load(void);

/* In PEM, from malloc, or NULL. The caller wipes it. */
char *identity_load_key(void);

/* Takes mqtts://HOST or mqtts://HOST:PORT, with an IPv6 address in brackets. */
bool identity_parse_url(const char *url, broker_address *address);

#endif
