/* What each path of the HTTP server gives. The server's threads, any number at once. */
#pragma once

#include <microhttpd.h>

#include "relay/feed.h"
#include "relay/pusher.h"

#define PAGES_MAX_SECONDS 3600
#define PAGES_MAX_WAITING 8

struct site {
    const struct relay_options *options;
    struct feed *feed;
    struct pusher *pusher; /* may be NULL */
};

struct answer {
    unsigned status;
    const char *content_type;
    int fd;               /* of the content, which the caller owns; -1 for a refusal */
    struct error refusal; /* never quotes the request */
};

/* `answer` starts as a 503 with no content. */
void pages_answer(const struct site *site, struct MHD_Connection *connection, const char *path,
                  struct answer *answer);

/* Returns false. */
bool answer_refuse(struct answer *answer, unsigned status, const char *reason);
