/* The names that a recording uses, shared by the agent that writes it and the reports that read it.
 * They are part of the file format, which docs/format.md describes. */
#pragma once

#define RECORDING_FORMAT_VERSION 1

/* Estimates. An allocation sample's leaf frame is the allocated class. */
#define COLUMN_ALLOC_OBJECTS "alloc_objects"
#define COLUMN_ALLOC_SPACE "alloc_space"
#define COLUMN_ALLOC_SAMPLES "alloc_samples"
/* The variance of alloc_space. It adds up like any column; square bytes would overflow. */
#define COLUMN_ALLOC_SPACE_VARIANCE "alloc_space_variance"
#define VARIANCE_UNIT "square_kibibytes"
#define VARIANCE_UNIT_SQUARE_BYTES (1024.0 * 1024.0)

/* Estimates of what was alive after the last finished collection, and at the highest such moment.
 */
#define COLUMN_INUSE_OBJECTS "inuse_objects"
#define COLUMN_INUSE_SPACE "inuse_space"
#define COLUMN_PEAK_SPACE "peak_space"
#define COLUMN_INUSE_SPACE_VARIANCE "inuse_space_variance"
#define COLUMN_PEAK_SPACE_VARIANCE "peak_space_variance"

/* Estimates of the bytes seen to die, and of those that their first collection took. The two sums
 * weigh each lifetime by its KiB, so dividing by the KiB that died gives the mean. */
#define COLUMN_DEAD_SPACE "dead_space"
#define COLUMN_DEAD_YOUNG_SPACE "dead_young_space"
#define COLUMN_DEAD_TIME "dead_time"
#define COLUMN_DEAD_COLLECTIONS "dead_collections"
#define DEAD_TIME_UNIT "kibibyte_seconds"
#define DEAD_COLLECTIONS_UNIT "kibibyte_collections"
/* Likewise for the ages of what is in use. */
#define COLUMN_INUSE_TIME "inuse_time"

/* CPU samples taken, and the nanoseconds that they stand for. With FRAME_UNSAMPLED, COLUMN_CPU adds
 * up to the process's CPU time, or exceeds it by sampling noise. A native function's file is its
 * library. */
#define COLUMN_CPU_SAMPLES "samples"
#define COLUMN_CPU "cpu"

/* Counters: one sample for each thread name, on the stack FRAME_THREAD_TOTAL. With CPU sampling,
 * its LABEL_ACTIVITY is the one that such a thread is mostly in. */
#define COLUMN_EXACT_ALLOC_SPACE "exact_alloc_space"
#define COLUMN_EXACT_CPU "exact_cpu"

/* Counters for the values of an accounted label: one sample for each, on the stack
 * FRAME_ACCOUNT_TOTAL, with that label alone. Bytes, nanoseconds and a count. */
#define COLUMN_ACCOUNT_ALLOC_SPACE "account_alloc_space"
#define COLUMN_ACCOUNT_CPU "account_cpu"
#define COLUMN_ACCOUNT_SCOPES "account_scopes"

#define LABEL_THREAD "thread"
#define LABEL_ACTIVITY "activity" /* java, native, gc, jit, vm or profiler */
#define LABEL_VM_OPERATION "vm_operation"
/* On samples in use: the collections survived, exact to 16, then rounded down to a power of two. */
#define LABEL_SURVIVED "survived"
/* The thread of the CPU time that no known thread's clock accounts for. */
#define VALUE_UNSEEN_THREADS "[unseen threads]"
/* The value of a label that was too rare to keep at the memory cap. */
#define VALUE_OTHER "[other]"
#define VALUE_UNNAMED "[unnamed]"

/* A frame whose name starts with '[' is no code: it keeps the weight of what is not known. */
#define FRAME_THREAD_TOTAL "[thread total]"
#define FRAME_ACCOUNT_TOTAL "[account total]"
#define FRAME_TRUNCATED "[truncated]"         /* root of a stack deeper than `depth` */
#define FRAME_UNWALKABLE "[unwalkable]"       /* root of a stack that could not be followed */
#define FRAME_NO_JAVA_FRAME "[no Java frame]" /* allocated by the JVM or JNI outside any method */
#define FRAME_FOLDED "[folded]"               /* stands for frames given up at the memory cap */
#define FRAME_UNATTRIBUTED "[unattributed]"   /* alone: the JVM gave no event for these bytes */
#define FRAME_LOST "[lost]"                   /* alone: sampled, but there was no room for it */
#define FRAME_INCOMPLETE                                                                           \
    "[incomplete]"                     /* root of a virtual thread whose callers are on the heap   \
                                        */
#define FRAME_UNSAMPLED "[unsampled]"  /* alone: CPU time that no sample saw */
#define FRAME_STARTUP "[JVM start-up]" /* alone: CPU time from before sampling could begin */
/* A compiler's stack starts with these two: "[C2 tier 4]", "[compiling java.lang.String.trim]". */
#define FRAME_COMPILER_FORMAT "[%s tier %d]"
#define FRAME_COMPILING_PREFIX "[compiling "

/* Facts that describe the run. */
#define FACT_FORMAT "format"
#define FACT_VERSION "version"
#define FACT_RUN "run" /* random; the same in every file of one recording */
#define FACT_HOST "host"
#define FACT_PID "pid"
#define FACT_MAIN "main" /* the main class, module or jar, without arguments */
#define FACT_JVM "jvm"
#define FACT_GC "gc"
#define FACT_MAX_HEAP_BYTES "max_heap_bytes"
#define FACT_ALLOC_INTERVAL_BYTES "alloc_interval_bytes" /* 0 for alloc=all */
#define FACT_STRETCHED_BYTES "stretched_interval_bytes"  /* now, once the budget has changed it */
#define FACT_CPU_INTERVAL_NANOS "cpu_interval_nanos"
#define FACT_CPU_LIMIT_MILLICORES "cpu_limit_millicores" /* the container's, if it has one */
#define FACT_STACKS "stacks"                             /* in effect: fast, jvmti or verify */
#define FACT_GAPS "gaps"                                 /* who draws them: own or jvm */
/* Facts whose key starts with this are levels, of which a merge keeps the highest. */
#define FACT_MEMORY_PREFIX "memory_"
#define FACT_MEMORY_BYTES "memory_bytes" /* that the agent held as it took the snapshot */
#define FACT_MEMORY_PEAK_BYTES "memory_peak_bytes"
#define FACT_MEMORY_CAP_BYTES "memory_cap_bytes"
#define FACT_END "end" /* why it was written: exit, flush while the JVM ran on, or one of these */
#define END_LOOP "loop"
#define END_HEAP_FILLING "heap_filling"
#define END_OUT_OF_MEMORY "out_of_memory"

/* Facts whose key starts with this describe the whole run up to the file's end, so of several files
 * of one run the last has them right. Times are from the start of the run. */
#define FACT_LIVE_PREFIX "live."
#define FACT_LIVE_COLLECTIONS "live.collections"        /* that the recording saw finish */
#define FACT_LIVE_MILLIS "live.millis"                  /* when the last of them did */
#define FACT_PEAK_MILLIS "live.peak_millis"             /* when COLUMN_PEAK_SPACE was taken */
#define FACT_LIVE_FOLLOWED "live.followed"              /* sampled objects being followed */
#define FACT_LIVE_THINNINGS "live.thinnings"            /* times that their table was full */
#define FACT_HEAP_USED_BYTES "live.heap_used_bytes"     /* the JVM's figure after that collection */
#define FACT_HEAP_BEFORE_BYTES "live.heap_before_bytes" /* in use when a late recording began */
#define FACT_OUT_OF_MEMORY "live.out_of_memory"         /* the JVM's words, if it ran out */
/* See profile/history.h. */
#define FACT_TIMELINE_PREFIX "live.timeline."
#define FACT_SITE_PREFIX "live.site."

/* Facts whose key starts with this are counts, which add up when runs merge. */
#define FACT_COUNT_PREFIX "count."
#define FACT_RUNS "count.runs"                         /* that were merged; absent for one */
#define FACT_ALLOC_EVENTS "count.alloc_events"         /* callbacks, samples or not */
#define FACT_ALLOC_COST_NANOS "count.alloc_cost_nanos" /* CPU time, as the budget measures it */
#define FACT_FALLBACKS "count.fallbacks"     /* samples that our walker left to the JVM's */
#define FACT_VERIFIED "count.verified"       /* samples walked both ways */
#define FACT_DIFFERENCES "count.differences" /* those of them whose stacks differed */
#define FACT_LOST_SAMPLES "count.lost_samples"
#define FACT_FAILED_WRITES "count.failed_writes"
#define FACT_AGENT_CPU_NANOS "count.agent_cpu_nanos" /* of the agent's own threads */
#define FACT_PROCESS_CPU_NANOS "count.process_cpu_nanos"
#define FACT_USER_NANOS "count.user_nanos"
#define FACT_SYSTEM_NANOS "count.system_nanos"
/* For a container with a CPU limit: its periods, those in which it ran out, and for how long. */
#define FACT_CPU_PERIODS "count.cpu_periods"
#define FACT_THROTTLED_PERIODS "count.throttled_periods"
#define FACT_THROTTLED_NANOS "count.throttled_nanos"
#define FACT_FOLDS "count.folds" /* times that the memory cap was reached */
