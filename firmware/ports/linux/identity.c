#include "identity.h"

#include <stdlib.h>
#include <string.h>

#include "folder.h"
#include "power.h"

enum { USUAL_PORT = 8883, HIGHEST_PORT = 65535 };

static char *read_part(const char *path) {
  char *text = NULL;
  size_t size = 0;
  if (folder_read(path, &text, &size) == SUBLET_LOAD_OK && size > 0) return text;
  power_fail("The device is not enrolled: its folder has no readable %s.", path);
}

static void read_line(const char *path, char *line, size_t capacity) {
  char *text = read_part(path);
  size_t length = strcspn(text, "\r\n");
  if (length >= capacity) power_fail("%s is over %zu characters long.", path, capacity - 1);
  memcpy(line, text, length);
  line[length] = '\0';
  free(text);
}

device_identity identity_load(void) {
  device_identity identity;
  read_line("identity/id", identity.id, sizeof identity.id);
  read_line("identity/broker-url", identity.broker_url, sizeof identity.broker_url);
  free(read_part(IDENTITY_CA_PATH));
  free(read_part(IDENTITY_CERTIFICATE_PATH));
  free(read_part(IDENTITY_KEY_PATH));

  broker_address address;
  if (!identity_parse_url(identity.broker_url, &address)) {
    power_fail("identity/broker-url must have the form mqtts://HOST:PORT.");
  }
  return identity;
}

char *identity_load_key(void) {
  char *pem = NULL;
  size_t size = 0;
  return folder_read(IDENTITY_KEY_PATH, &pem, &size) == SUBLET_LOAD_OK ? pem : NULL;
}

bool identity_parse_url(const char *url, broker_address *address) {
  static const char SCHEME[] = "mqtts://";
  if (strncmp(url, SCHEME, strlen(SCHEME)) != 0) return false;

  const char *host = url + strlen(SCHEME);
  bool is_bracketed = *host == '[';
  if (is_bracketed) host++;
  size_t length = strcspn(host, is_bracketed ? "]" : ":/");
  if (length == 0 || length >= sizeof address->host) return false;
  memcpy(address->host, host, length);
  address->host[length] = '\0';

  const char *rest = host + length;
  if (is_bracketed && *rest++ != ']') return false;
  long port = USUAL_PORT;
  if (*rest == ':') {
    char *end = NULL;
    port = strtol(rest + 1, &end, 10);
    rest = end;
  }
  if (port < 1 || port > HIGHEST_PORT) return false;
  address->port = (int)port;
  return strcmp(rest, "") == 0 || strcmp(rest, "/") == 0;
}
