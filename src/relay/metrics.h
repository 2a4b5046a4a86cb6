/* The text of /metrics, in Prometheus's format 0.0.4. The thread that holds the feed. */
#pragma once

#include "relay/pusher.h"

/* `pusher` may be NULL. */
void metrics_write(const struct ledger *ledger, struct pusher *pusher, struct buffer *text);
