/* Switches the samplers on and off as a recording's options say. One thread at a time, attached to
 * the JVM. The struct owns its patterns. */
#pragma once

#include "collect/totals.h"
#include "control/options.h"

struct samplers {
    struct totals_contents contents;
    int64_t process_nanos_at_start; /* read before any thread's clock */
    struct buffer patterns;         /* struct thread_pattern, each with a copy of its glob */
};

/* Settles what will be recorded, and starts the counters. At launch they count from each thread's
 * start. */
void samplers_prepare(struct samplers *samplers, const struct options *options, JNIEnv *jni,
                      bool is_launch);

/* Needs open lanes. */
void samplers_start(const struct samplers *samplers, const struct options *options, JNIEnv *jni);

/* CPU timers are left to the collector. Without `jni` events go on coming, and are ignored. */
void samplers_stop(struct samplers *samplers, JNIEnv *jni);
