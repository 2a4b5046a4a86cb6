/* The server that profiles are pushed to: how one is encoded for it, and one attempt to deliver it.
 * One thread may encode while another delivers. It borrows the options, and lasts as long as the
 * process. */
#pragma once

#include <curl/curl.h>

#include "relay/ledger.h"

#define DESTINATION_PATIENCE_SECONDS 10

struct destination {
    const struct relay_options *options;
    bool is_otlp;
    struct buffer url; /* with the protocol's path */
    CURL *curl;
};

/* A profile that is ready to go. It owns its buffers. */
struct parcel {
    struct buffer url, body;
    int64_t made_nanos;
    unsigned refusal_count;
    struct parcel *next;
};

enum outcome {
    OUTCOME_DELIVERED,
    OUTCOME_UNAVAILABLE, /* whatever the parcel */
    OUTCOME_REFUSED,     /* for now, perhaps because of the parcel */
    OUTCOME_REJECTED     /* for good */
};

MUST_USE bool destination_init(struct destination *destination, const struct relay_options *options,
                               struct error *error);

/* NULL when there is no memory. */
MUST_USE struct parcel *destination_pack(const struct destination *destination,
                                         const struct ledger *ledger,
                                         const struct profile *profile);
void parcel_destroy(struct parcel *parcel);

/* `wait_nanos` is what the server asks for before the next attempt, or 0. The error has nothing
 * that the server wrote, which might repeat the secret. */
enum outcome destination_deliver(struct destination *destination, struct parcel *parcel,
                                 int64_t *wait_nanos, struct error *error);
