/* What the commands that deal with a running JVM share: their flags, their help and their target.
 * The main thread. A request borrows the arguments. */
#pragma once

#include "cli/target.h"
#include "control/options.h"

enum {
    LIVE_TARGET = 1 << 0,
    LIVE_SAMPLING = 1 << 1, /* the agent's options that say what to record */
    LIVE_FILES = 1 << 2,
    LIVE_FLUSH = 1 << 3, /* the agent's options for files that it writes itself */
    LIVE_DURATION = 1 << 4,
    LIVE_GC = 1 << 5,
    LIVE_JSON = 1 << 6,
    LIVE_TOP = 1 << 7,
    LIVE_HTTP = 1 << 8, /* the agent's options for serving */
    LIVE_PUSH = 1 << 9, /* and for pushing */
    LIVE_URL = 1 << 10  /* an argument after the JVM, in place of --push */
};

struct live_request {
    const char *target_name;
    struct target target;
    struct options options;
    struct buffer given;    /* const char *: the names of the agent's options that were typed */
    int64_t duration_nanos; /* 0 when not given; INT64_MAX for no limit */
    int64_t interval_nanos;
    const char *view, *sort;
    size_t row_limit;
    bool wants_gc, wants_json, wants_help;
};

struct live_command {
    const char *purpose, *examples;
    unsigned takes;
    /* Tells of bad usage that only this command knows; may be NULL. */
    bool (*validate)(const struct live_request *request, struct error *error);
    bool (*run)(struct live_request *request, struct error *error);
};

/* Returns the exit code. */
int live_serve(const struct live_command *command, char **argv);

/* Appends the text of the options, but for the files, which are the caller's to write. */
void live_serialize_sampling(const struct live_request *request, struct buffer *text);

/* Each takes the arguments from its own name on, and returns the exit code. */
int list_command(int argc, char **argv);
int record_command(int argc, char **argv);
int start_command(int argc, char **argv);
int dump_command(int argc, char **argv);
int stop_command(int argc, char **argv);
int status_command(int argc, char **argv);
int serve_command(int argc, char **argv);
int push_command(int argc, char **argv);
int top_command(int argc, char **argv);
