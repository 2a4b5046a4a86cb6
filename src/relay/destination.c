#include "relay/destination.h"

#include <string.h>

#include "control/relay_options.h"
#include "format/otlp.h"
#include "relay/secret.h"

#define PYROSCOPE_PATH "/ingest"
#define KEPT_RESPONSE_BYTES (64 * KIB)
#define LONGEST_WAIT_SECONDS 300

static bool ends_with(const struct buffer *text, const char *end) {
    size_t length = strlen(end);
    return text->size >= length &&
           memcmp((char *)text->data + text->size - length, end, length) == 0;
}

static size_t keep_response(char *bytes, size_t one, size_t size, void *response) {
    (void)one;
    if (((struct buffer *)response)->size < KEPT_RESPONSE_BYTES)
        buffer_append(response, bytes, size);
    return size;
}

bool destination_init(struct destination *destination, const struct relay_options *options,
                      struct error *error) {
    *destination = (struct destination){.options = options};
    struct buffer *url = &destination->url;
    buffer_append_string(url, options->push_url);
    while (ends_with(url, "/"))
        url->size--;
    destination->is_otlp = options->push_format == PUSH_AUTO ? ends_with(url, OTLP_PATH)
                                                             : options->push_format == PUSH_OTLP;
    const char *path = destination->is_otlp ? OTLP_PATH : PYROSCOPE_PATH;
    if (!ends_with(url, path))
        buffer_append_string(url, path);

    /* By its defaults libcurl verifies the certificate and the name, and follows no redirect. */
    CURL *curl = destination->curl = curl_easy_init();
    if (!curl || url->failed)
        return error_out_of_memory(error);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)DESTINATION_PATIENCE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "jtally/" JTALLY_VERSION);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_response);
    if (options->push_ca_path) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, options->push_ca_path);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    return true;
}

static bool add_header(struct curl_slist **headers, const char *start, const char *rest) {
    struct buffer line = {0};
    buffer_printf(&line, "%s%s", start, rest);
    struct curl_slist *longer =
        line.failed ? NULL : curl_slist_append(*headers, buffer_string(&line));
    buffer_deinit(&line);
    if (longer)
        *headers = longer;
    return longer != NULL;
}

static bool prepare_headers(const struct destination *destination, struct curl_slist **headers,
                            struct error *error) {
    const struct relay_options *options = destination->options;
    struct secret secret;
    if (!secret_read(&secret, options->push_secret_path, RELAY_SECRET_VARIABLE, error))
        return false;
    if (options->push_user && !secret.text[0])
        return error_set(error,
                         "pushuser needs a password, in pushsecret=FILE or " RELAY_SECRET_VARIABLE);
    if (options->push_user) {
        curl_easy_setopt(destination->curl, CURLOPT_USERNAME, options->push_user);
        curl_easy_setopt(destination->curl, CURLOPT_PASSWORD, secret.text);
    }
    bool has_token = secret.text[0] && !options->push_user;
    bool is_otlp = destination->is_otlp;
    return (add_header(headers, "Expect:", "") &&
            add_header(headers, "Content-Type: application/",
                       is_otlp ? "x-protobuf" : "octet-stream") &&
            (!is_otlp || add_header(headers, "Content-Encoding: ", "gzip")) &&
            (!has_token || add_header(headers, "Authorization: Bearer ", secret.text)) &&
            (!options->push_tenant ||
             add_header(headers, "X-Scope-OrgID: ", options->push_tenant))) ||
           error_out_of_memory(error);
}

static enum outcome judge(long status, struct error *error) {
    if (status / 100 == 2)
        return OUTCOME_DELIVERED;
    bool is_denial = status == 401 || status == 403;
    error_set(error, "the server answered %ld%s", status,
              is_denial           ? "; check the secret, pushuser and pushtenant"
              : status == 404     ? "; check the URL and pushformat"
              : status / 100 == 3 ? ", and redirects are not followed"
                                  : "");
    if (status >= 502 && status <= 504)
        return OUTCOME_UNAVAILABLE;
    return is_denial || status == 408 || status == 429 || status >= 500 ? OUTCOME_REFUSED
                                                                        : OUTCOME_REJECTED;
}

static enum outcome post(struct destination *destination, struct parcel *parcel,
                         struct buffer *response, int64_t *wait_nanos, struct error *error) {
    CURL *curl = destination->curl;
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, response);
    curl_easy_setopt(curl, CURLOPT_URL, buffer_string(&parcel->url));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, parcel->body.data);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)parcel->body.size);
    CURLcode result = curl_easy_perform(curl);
    if (result != CURLE_OK) {
        error_set(error, "%s", curl_easy_strerror(result));
        return OUTCOME_UNAVAILABLE;
    }
    long status = 0;
    curl_off_t wait_seconds = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &wait_seconds);
    *wait_nanos = MIN(MAX(wait_seconds, 0), LONGEST_WAIT_SECONDS) * NANOS_PER_SECOND;
    enum outcome outcome = judge(status, error);
    if (outcome != OUTCOME_DELIVERED || !destination->is_otlp ||
        !otlp_response_rejects(response->data, response->size))
        return outcome;
    error_set(error, "the server rejected some of the profiles");
    return OUTCOME_REJECTED;
}

enum outcome destination_deliver(struct destination *destination, struct parcel *parcel,
                                 int64_t *wait_nanos, struct error *error) {
    struct curl_slist *headers = NULL;
    struct buffer response = {0};
    enum outcome outcome = OUTCOME_UNAVAILABLE;
    *wait_nanos = 0;
    if (prepare_headers(destination, &headers, error)) {
        curl_easy_setopt(destination->curl, CURLOPT_HTTPHEADER, headers);
        outcome = post(destination, parcel, &response, wait_nanos, error);
    }
    curl_slist_free_all(headers);
    buffer_deinit(&response);
    if (outcome != OUTCOME_DELIVERED)
        error_prefix(error, "cannot push to %.200s", destination->options->push_url);
    return outcome;
}
