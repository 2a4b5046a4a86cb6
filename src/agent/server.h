/* The control socket, and the one thread that serves it for as long as the JVM lives. Ordinary
 * threads and JVM callbacks. It never waits for a client, and nothing waits for it. */
#pragma once

#include "base/error.h"

/* Does nothing if it is open. The runtime must be loaded. */
MUST_USE bool server_open(struct error *error);

/* For a recording that can do without it. */
void server_open_or_complain(void);

/* Opens it if need be, and returns a client's end, which the caller owns; or -1. */
MUST_USE int server_connect(struct error *error);
