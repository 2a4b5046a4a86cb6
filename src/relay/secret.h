/* A token or password, from a file or else from the environment. Any thread. It is read at each
 * use, so that it can be replaced without a restart. No error quotes it. */
#pragma once

#include "base/error.h"

#define SECRET_MAX_BYTES 8192

struct secret {
    char text[SECRET_MAX_BYTES + 1]; /* empty when there is none */
};

/* `path` may be NULL. White space around the secret is no part of it. */
MUST_USE bool secret_read(struct secret *secret, const char *path, const char *variable,
                          struct error *error);

/* Takes a time that depends on nothing but the guess's length. */
bool secret_matches(const struct secret *secret, const char *guess);
