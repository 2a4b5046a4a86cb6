/* The HTTP server: who may ask, and within which limits. The main thread; each connection gets a
 * thread of its own. It borrows the site, and lasts as long as the process. */
#pragma once

#include "relay/pages.h"

/* May be tried again after a failure. */
MUST_USE bool http_start(const struct site *site, struct error *error);

/* Gives the requests that are under way that long to be answered. */
void http_await_quiet(int64_t patience_nanos);
