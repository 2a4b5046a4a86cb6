#include "relay/http.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "control/relay_options.h"
#include "os/clock.h"
#include "relay/secret.h"

#define MAX_CONNECTIONS 64
#define CONNECTION_BYTES (32 * KIB) /* for the request and the response's header */
#define STALL_SECONDS 10
#define BEARER "Bearer "

static _Atomic unsigned answering_count;

static const char *header(struct MHD_Connection *connection, const char *name) {
    const char *value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

/* A web page can point a name of its own at 127.0.0.1, but cannot leave that name out of its
 * requests. Any port will do, as a tunnel has its own. */
static bool names_loopback(const char *host) {
    size_t length =
        host[0] == '[' ? strcspn(host, "]") + (strchr(host, ']') != NULL) : strcspn(host, ":");
    const char *port = host + length + (host[length] == ':');
    union relay_address address;
    return !port[strspn(port, "0123456789")] && relay_parse_host(host, length, &address) &&
           relay_address_is_loopback(&address);
}

/* As a bearer token, or as the password of any user, which is all that a browser can send. */
static bool brings_token(struct MHD_Connection *connection, const struct secret *token) {
    const char *authorization = header(connection, MHD_HTTP_HEADER_AUTHORIZATION);
    if (strncasecmp(authorization, BEARER, strlen(BEARER)) == 0)
        return secret_matches(token, authorization + strlen(BEARER));
    char *password = NULL;
    MHD_free(MHD_basic_auth_get_username_password(connection, &password));
    bool is_right = password && secret_matches(token, password);
    MHD_free(password);
    return is_right;
}

static bool admit(const struct site *site, struct MHD_Connection *connection, const char *path,
                  const char *method, struct answer *answer) {
    struct secret token;
    if (!secret_read(&token, site->options->http_token_path, RELAY_TOKEN_VARIABLE,
                     &answer->refusal))
        return false;
    if (token.text[0] && !brings_token(connection, &token))
        return answer_refuse(answer, MHD_HTTP_UNAUTHORIZED,
                             "send the token as a bearer token or as a password");
    if (!token.text[0] && !names_loopback(header(connection, MHD_HTTP_HEADER_HOST)))
        return answer_refuse(answer, MHD_HTTP_FORBIDDEN,
                             "without a token, Host must be localhost or a loopback address");
    if (strcmp(header(connection, "Sec-Fetch-Site"), "cross-site") == 0 &&
        (strcmp(header(connection, "Sec-Fetch-Dest"), "document") != 0 || strcmp(path, "/") != 0))
        return answer_refuse(answer, MHD_HTTP_FORBIDDEN,
                             "another site's page may only link to the report");
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return answer_refuse(answer, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET and HEAD are served");
    return true;
}

static struct MHD_Response *create_refusal(const struct answer *answer) {
    struct buffer line = {0};
    buffer_printf(&line, "%s\n", answer->refusal.message);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(line.size, line.data, MHD_RESPMEM_MUST_COPY);
    buffer_deinit(&line);
    if (!response)
        return NULL;
    MHD_add_response_header(response, "X-Go-Pprof", "1"); /* Has pprof show the text. */
    if (answer->status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE,
                                "Basic realm=\"jtally\"");
    if (answer->status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    return response;
}

static struct MHD_Response *create_content(int fd) {
    struct stat status;
    struct MHD_Response *response =
        fstat(fd, &status) == 0 ? MHD_create_response_from_fd((size_t)status.st_size, fd) : NULL;
    if (!response)
        close(fd);
    return response;
}

/* It answers as soon as it has the header, so no body is ever read, and the connection ends. */
static enum MHD_Result respond(void *site, struct MHD_Connection *connection, const char *path,
                               const char *method, const char *version, const char *body,
                               size_t *body_bytes, void **request) {
    (void)version, (void)body, (void)body_bytes;
    *request = &answering_count;
    answering_count++;
    struct answer answer = {MHD_HTTP_SERVICE_UNAVAILABLE, "text/plain; charset=utf-8", -1, {""}};
    if (admit(site, connection, path, method, &answer))
        pages_answer(site, connection, path, &answer);
    struct MHD_Response *response =
        answer.fd >= 0 ? create_content(answer.fd) : create_refusal(&answer);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, answer.content_type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    enum MHD_Result result = MHD_queue_response(connection, answer.status, response);
    MHD_destroy_response(response);
    return result;
}

static void note_completion(void *unused, struct MHD_Connection *connection, void **request,
                            enum MHD_RequestTerminationCode code) {
    (void)unused, (void)connection, (void)code;
    answering_count -= *request != NULL;
    *request = NULL;
}

static int open_listener(const union relay_address *address, struct error *error) {
    int listener = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, &address->any, sizeof *address) == 0 &&
        listen(listener, MAX_CONNECTIONS) == 0)
        return listener;
    error_set_errno(error, "cannot listen");
    if (listener >= 0)
        close(listener);
    return -1;
}

static bool start(const struct site *site, struct error *error) {
    union relay_address address;
    struct secret token;
    if (!relay_parse_address(site->options->http_address, &address, error) ||
        !secret_read(&token, site->options->http_token_path, RELAY_TOKEN_VARIABLE, error))
        return false;
    if (!token.text[0] && !relay_address_is_loopback(&address))
        return error_set(
            error,
            "an address beyond loopback needs a token, in httptoken=FILE or " RELAY_TOKEN_VARIABLE);
    int listener = open_listener(&address, error);
    if (listener < 0)
        return false;
    return MHD_start_daemon(
               MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL,
               NULL, respond, (void *)site, MHD_OPTION_LISTEN_SOCKET, listener,
               MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
               (size_t)CONNECTION_BYTES, MHD_OPTION_CONNECTION_TIMEOUT, STALL_SECONDS,
               MHD_OPTION_NOTIFY_COMPLETED, note_completion, NULL, MHD_OPTION_END) ||
           error_set_errno(error, "cannot start the server");
}

bool http_start(const struct site *site, struct error *error) {
    return start(site, error) ||
           error_prefix(error, "not serving http=%s", site->options->http_address);
}

void http_await_quiet(int64_t patience_nanos) {
    int64_t deadline_nanos = clock_nanos(CLOCK_MONOTONIC) + patience_nanos;
    while (answering_count && clock_nanos(CLOCK_MONOTONIC) < deadline_nanos)
        clock_sleep(NANOS_PER_MILLI);
}
