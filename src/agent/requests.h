/* Does what a client of the control socket asks. The server's thread, which is attached to the JVM
 * only while it starts or stops a recording, or collects garbage. The caller owns the messages. */
#pragma once

#include <stdatomic.h>

#include "agent/periods.h"
#include "control/protocol.h"

struct client {
    int channel;
    int64_t arrival_nanos;     /* 0 for a free place */
    _Atomic bool is_following; /* it is told when the current recording ends */
    _Atomic bool is_owner;     /* that recording ends when it leaves */
    /* Of the recording that it follows, once it has asked for a period. */
    struct periods *periods;
    char reader_name[READER_NAME_BYTES];
};

/* Never waits. A client that cannot be told is cut off. */
bool request_tell(int channel, const struct message *message);

/* Sends the reply. */
void request_serve(const struct message *request, struct client *client);
/* For a client that leaves. */
void request_forget(struct client *client);
/* For the end listener, and a client that follows. `ended` starts as an empty ENDED, and is shared
 * by those that get the whole profile. */
void request_tell_end(struct client *client, const struct profile *profile, struct message *ended);

void request_stop_recording(void);

/* Gives the message the profile as a file in memory. Any ordinary thread. */
MUST_USE bool request_enclose(struct message *message, const struct profile *profile,
                              struct error *error);
