/* The facts that say where a recording came from and how it was made. Ordinary threads; never calls
 * the JVM. */
#pragma once

#include "collect/totals.h"
#include "control/options.h"
#include "jvm/identity.h"
#include "os/cgroup.h"

/* What is noted when a recording starts. It borrows the options and the identity. */
struct origin {
    const struct options *options;
    const struct jvm_identity *jvm;
    struct totals_contents contents;
    int64_t start_unix_nanos, start_nanos;
    int64_t user_nanos, system_nanos;
    struct cgroup_cpu cgroup;
    int64_t failed_writes; /* since then */
};

void origin_init(struct origin *origin, const struct options *options,
                 const struct jvm_identity *jvm, struct totals_contents contents, bool is_launch);
/* Apart from the rest, as it reads files. */
void origin_read_cgroup(struct origin *origin);

/* `end` is the value of FACT_END. */
void describe_recording(struct profile *profile, const struct origin *origin, const char *end);
