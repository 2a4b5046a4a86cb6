/* Watches a JVM from now on, through a recording that lasts as long as the link, or through the one
 * that it has already. The main thread. */
#pragma once

#include "cli/link.h"
#include "cli/live.h"

enum watch_wish {
    WATCH_SITES = 1 << 0, /* only the leaf end of each stack */
    WATCH_PERIOD = 1 << 1 /* only what happened since the last snapshot with this wish */
};

struct watch {
    struct link link;
    bool is_own;
};

/* Says on stderr which options could not apply. watch_end is due whatever it returns. */
MUST_USE bool watch_begin(struct watch *watch, const struct live_request *request,
                          struct error *error);

void watch_end(struct watch *watch);

/* `wishes` is a set of enum watch_wish. Once the recording has ended, gives its
 * last profile. Deinit is due whatever it returns. */
MUST_USE bool watch_snapshot(struct watch *watch, unsigned wishes, struct profile *profile,
                             struct error *error);
