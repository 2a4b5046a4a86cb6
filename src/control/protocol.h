/* What the command line and the agent say over the control socket. Ordinary threads. A message owns
 * its bytes and its descriptor.
 *
 * The agent greets a client with DONE or FAILED, and then answers each request with one reply. A
 * profile travels as the descriptor of a pprof file in memory, so the agent never waits for a slow
 * reader. A client that has started, read or stopped a recording is also sent ENDED when it ends.
 *
 * A message is a run of texts, each with its terminator: the version, the verb, and then the key
 * and the value of each field. Unknown fields are ignored. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

#define PROTOCOL_VERSION "jtally-1"
#define MESSAGE_MAX_BYTES (64 * KIB)

/* Takes the JVM's own pid. A random number follows, so that nobody can take the name first. */
#define PROTOCOL_NAME_PREFIX "jtally-%d-"

/* The agent's threads show in /proc that it is there, and that it is recording. */
#define THREAD_NAME_CONTROL "jtally control"
#define THREAD_NAME_WRITER "jtally write"

/* As the options of Agent_OnAttach: open the socket, and start nothing. */
#define ATTACH_TO_LISTEN "listen"

/* What Agent_OnAttach returns. */
enum attach_result {
    ATTACH_DONE,
    ATTACH_FAILED, /* and the JVM's stderr says why */
    ATTACH_DISABLED,
    ATTACH_TOO_OLD,
    ATTACH_TOO_EARLY
};

enum verb {
    VERB_STATUS,
    VERB_START,
    VERB_SNAPSHOT,
    VERB_STOP,

    VERB_DONE,
    VERB_FAILED,
    VERB_BUSY, /* to START: there is a recording already */
    VERB_IDLE, /* to any other request: there is no recording */
    VERB_ENDED,
    VERB_COUNT
};

/* A field whose name starts with "is" or "wants" is true when present. */
#define FIELD_REASON "reason"           /* FAILED */
#define FIELD_OPTIONS "options"         /* START, and the reply to STATUS */
#define FIELD_IS_OWNED "is_owned"       /* likewise: it ends when its client leaves */
#define FIELD_WANTS_SITES "wants_sites" /* SNAPSHOT: only the leaf end of each stack */
/* SNAPSHOT: only what happened since the reader's last period, and ENDED then holds its last one.
 * The value names a reader that outlives the connection; "" is one that does not. A profile that
 * is such a period comes with this field. */
#define FIELD_WANTS_PERIOD "wants_period"
#define FIELD_WANTS_GC "wants_gc"         /* SNAPSHOT: collect garbage first */
#define FIELD_COST_NANOS "cost_nanos"     /* its reply: the CPU time that it took */
#define FIELD_VERSION "version"           /* the reply to STATUS, as are those below */
#define FIELD_FILE "file"                 /* repeated */
#define FIELD_AGE_NANOS "age_nanos"       /* of the recording */
#define FIELD_MEMORY_BYTES "memory_bytes" /* of the agent's heap */

struct message {
    enum verb verb;
    struct buffer fields;
    int fd; /* -1 for none */
};

struct message message_create(enum verb verb);
void message_deinit(struct message *message);

void message_add(struct message *message, const char *key, const char *value);
void message_add_number(struct message *message, const char *key, int64_t value);
/* Makes it a FAILED, with nothing but the reason. */
void message_fail(struct message *message, const char *reason);

/* The value number `index` of that key; NULL when there are fewer. */
const char *message_field(const struct message *message, const char *key, size_t index);
/* 0 when absent. */
int64_t message_number(const struct message *message, const char *key);

/* Neither blocks. */
MUST_USE bool message_send(const struct message *message, int channel, struct error *error);
/* Takes the message that is waiting. Deinit is due whatever it returns. When the other end has
 * closed, the error is empty. */
MUST_USE bool message_receive(struct message *message, int channel, bool takes_fd,
                              struct error *error);
