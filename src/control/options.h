/* The agent's options, which are also the command line's flags. Ordinary threads. The struct owns
 * its strings. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define ALLOC_DEFAULT_INTERVAL_BYTES (512 * KIB)
#define DEFAULT_FILE_PATTERN "jtally-%h-%p-%t.pb.gz"

enum alloc_mode {
    ALLOC_AUTO,
    ALLOC_FIXED,
    ALLOC_ALL,
    ALLOC_OFF
};
enum live_mode {
    LIVE_ON,
    LIVE_OFF
};
enum stacks_mode {
    STACKS_FAST,
    STACKS_JVMTI,
    STACKS_VERIFY
};
enum error_mode {
    ONERROR_EXIT,
    ONERROR_CONTINUE
};

enum push_format {
    PUSH_AUTO,
    PUSH_PYROSCOPE,
    PUSH_OTLP
};

/* For jtally-relay; control/relay_options.h explains the texts. Each is NULL until given. */
struct relay_options {
    char *http_address;
    char *http_token_path;
    uint32_t http_may_collect;
    char *push_url;
    enum push_format push_format;
    int64_t push_nanos;
    struct buffer push_label_keys; /* char * */
    char *push_secret_path;
    char *push_user;
    char *push_tenant;
    char *push_ca_path;
    char *service;
    struct buffer labels; /* char *: KEY:VALUE */
    char *program;
};

struct options {
    enum alloc_mode alloc;
    uint64_t alloc_interval_bytes; /* 0 for ALLOC_ALL */
    uint32_t budget_millionths;    /* of the process's CPU time, for ALLOC_AUTO */
    enum live_mode live;
    struct buffer files;    /* char *: path patterns; none means the default */
    int64_t cpu_nanos;      /* 0 for off */
    struct buffer threads;  /* char *: see control/selectors.h */
    struct buffer accounts; /* char *: likewise */
    uint32_t file_mode;
    int64_t flush_nanos; /* 0 for off */
    int64_t loop_nanos;  /* 0 for off, as in the three below */
    uint32_t max_files;
    uint64_t max_size_bytes;
    int64_t max_age_nanos;
    uint64_t memory_bytes;
    uint32_t depth;
    enum stacks_mode stacks;
    enum error_mode onerror;
    char *main_pattern; /* a glob for FACT_MAIN; NULL records any JVM */
    char *owner_folder; /* see control/owner.h; NULL for none */
    struct relay_options relay;
};

static inline bool options_want_relay(const struct options *options) {
    return options->relay.http_address || options->relay.push_url;
}

/* Sets the defaults. */
void options_init(struct options *options);
void options_deinit(struct options *options);

/* Applies "OPTION,OPTION..."; NULL is as good as "". Reports the first bad option but still applies
 * the good ones, so that `onerror` counts wherever it stands. */
MUST_USE bool options_parse(struct options *options, const char *text, struct error *error);

/* Applies one option. The value, NULL when none was given, has no escapes. */
MUST_USE bool options_set(struct options *options, const char *name, const char *value,
                          struct error *error);

/* Applies the flag at argv[*index], "--name=value" or "--name value", and steps past it. `argv`
 * ends with NULL. */
MUST_USE bool options_set_flag(struct options *options, char **argv, int *index,
                               struct error *error);

/* Appends the shortest text from which options_parse gives these options. */
void options_serialize(const struct options *options, struct buffer *text);

/* Appends a line of help for each flag. */
void options_describe_flags(struct buffer *text);
