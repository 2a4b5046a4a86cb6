#include "control/relay_options.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "control/quantity.h"
#include "control/selectors.h"

#define MAX_NAME_BYTES 200
#define MAX_URL_BYTES 2000

bool relay_parse_host(const char *host, size_t length, union relay_address *address) {
    bool is_v6 = length >= 2 && host[0] == '[' && host[length - 1] == ']';
    char text[INET6_ADDRSTRLEN];
    if (length >= sizeof text)
        return false;
    snprintf(text, sizeof text, "%.*s", (int)length - 2 * is_v6, host + is_v6);
    *address = (union relay_address){.v6.sin6_family = is_v6 ? AF_INET6 : AF_INET};
    if (is_v6)
        return inet_pton(AF_INET6, text, &address->v6.sin6_addr) == 1;
    return inet_pton(AF_INET, strcasecmp(text, "localhost") == 0 ? "127.0.0.1" : text,
                     &address->v4.sin_addr) == 1;
}

bool relay_parse_address(const char *text, union relay_address *address, struct error *error) {
    const char *colon = strrchr(text, ':');
    const char *host = colon ? text : "localhost";
    uint64_t port;
    if (!quantity_parse(colon ? colon + 1 : text, count_units, &port) || port < 1 ||
        port > UINT16_MAX)
        return error_set(error, "expected [HOST:]PORT, where PORT is 1 to 65535");
    if (!relay_parse_host(host, colon ? (size_t)(colon - text) : strlen(host), address))
        return error_set(error, "HOST is localhost or an address, such as 0.0.0.0 or [::1]");
    *(address->any.sa_family == AF_INET ? &address->v4.sin_port : &address->v6.sin6_port) =
        htons((uint16_t)port);
    return true;
}

bool relay_address_is_loopback(const union relay_address *address) {
    return address->any.sa_family == AF_INET
               ? ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
               : IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

bool relay_check_address(const char *text, struct error *error) {
    union relay_address address;
    return relay_parse_address(text, &address, error);
}

static bool is_visible_ascii(const char *text) {
    while (*text > ' ' && *text < '\x7f')
        text++;
    return !*text;
}

bool relay_check_url(const char *text, struct error *error) {
    if (strpbrk(text, "@?#"))
        return error_set(error, "the URL may hold no user, password or query: use pushuser=NAME, "
                                "and pushsecret=FILE or " RELAY_SECRET_VARIABLE);
    bool has_scheme = strncmp(text, "http://", strlen("http://")) == 0 ||
                      strncmp(text, "https://", strlen("https://")) == 0;
    if (!has_scheme || strcspn(strstr(text, "//") + 2, ":/") == 0 || !is_visible_ascii(text))
        return error_set(error, "expected a URL such as https://pyroscope.example.com");
    return strlen(text) <= MAX_URL_BYTES ||
           error_set(error, "the URL is over %d bytes", MAX_URL_BYTES);
}

bool relay_check_name(const char *text, struct error *error) {
    return (is_visible_ascii(text) && !strchr(text, ':') && strlen(text) <= MAX_NAME_BYTES) ||
           error_set(error, "expected up to %d ASCII characters, with no space or colon",
                     MAX_NAME_BYTES);
}

bool relay_check_service(const char *text, struct error *error) {
    return (!text[strspn(text, RELAY_SERVICE_CHARACTERS)] && strlen(text) <= MAX_NAME_BYTES) ||
           error_set(error, "expected up to %d letters, digits and _ . - /", MAX_NAME_BYTES);
}

static bool check_key(const char *key, size_t length, struct error *error) {
    static const char *const reserved[] = {"pool", "service_name", "service.name"};
    for (size_t i = 0; i < ARRAY_LENGTH(reserved); i++)
        if (length == strlen(reserved[i]) && memcmp(key, reserved[i], length) == 0)
            return error_set(error, "the label key \"%s\" is jtally's own", reserved[i]);
    if (!selector_check_label_key(key, length, error))
        return false;
    return (strspn(key, RELAY_KEY_CHARACTERS) >= length && !strchr("0123456789_.", key[0])) ||
           error_set(error, "a key is a letter, followed by letters, digits, _ and .");
}

bool relay_check_label_key(const char *text, struct error *error) {
    return check_key(text, strlen(text), error);
}

bool relay_check_label(const char *text, struct error *error) {
    const char *colon = strchr(text, ':');
    if (!colon || !colon[1] || strlen(colon + 1) > MAX_NAME_BYTES)
        return error_set(error, "expected KEY:VALUE, with a value of 1 to %d bytes",
                         MAX_NAME_BYTES);
    return check_key(text, (size_t)(colon - text), error);
}
