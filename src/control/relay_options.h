/* The values of the relay's options. Ordinary threads; nothing is kept. */
#pragma once

#include <netinet/in.h>

#include "base/error.h"

/* With those that the relay and the server add, these stay within Pyroscope's 30 to a series. */
#define RELAY_MAX_LABELS 12
#define RELAY_MAX_SCOPE_LABELS 6

#define RELAY_SERVICE_CHARACTERS RELAY_KEY_CHARACTERS "-/"
#define RELAY_KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

#define RELAY_TOKEN_VARIABLE "JTALLY_HTTP_TOKEN"
#define RELAY_SECRET_VARIABLE "JTALLY_PUSH_SECRET"

union relay_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* HOST is "localhost" or a numeric address, an IPv6 one in brackets. No name is looked up. */
MUST_USE bool relay_parse_host(const char *host, size_t length, union relay_address *address);
/* [HOST:]PORT */
MUST_USE bool relay_parse_address(const char *text, union relay_address *address,
                                  struct error *error);
bool relay_address_is_loopback(const union relay_address *address);

bool relay_check_address(const char *text, struct error *error);
/* Options show in command lines and in `jtally status`, so a URL has no place for a secret. */
bool relay_check_url(const char *text, struct error *error);
bool relay_check_name(const char *text, struct error *error);
bool relay_check_service(const char *text, struct error *error);
bool relay_check_label_key(const char *text, struct error *error);
/* KEY:VALUE */
bool relay_check_label(const char *text, struct error *error);
