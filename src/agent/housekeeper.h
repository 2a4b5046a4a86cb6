/* A recording's one thread that is attached to the JVM, for what only JNI can tell. Ordinary
 * threads. It may stall at any safepoint, so nothing that writes a file waits for it. */
#pragma once

#include <pthread.h>

#include "collect/collector.h"

/* A zeroed one is stopped. It must not move while it runs. */
struct housekeeper {
    bool is_running;
    pthread_t thread;
    _Atomic bool must_stop;
};

/* The collector must outlast it. */
MUST_USE bool housekeeper_start(struct housekeeper *housekeeper, struct collector *collector,
                                int64_t start_nanos, bool is_launch, struct error *error);
void housekeeper_stop(struct housekeeper *housekeeper);

/* For the JVM's exit, which waits up to 300 ms for any attached thread that is in native code. It
 * does not wait itself. */
void housekeeper_leave_jvm(void);
