/* A recording from its start to its last file, and the thread that writes the files. There is at
 * most one at a time. Ordinary threads and JVM callbacks; writing a file never calls the JVM. */
#pragma once

#include "agent/housekeeper.h"
#include "agent/output.h"
#include "agent/periods.h"
#include "agent/samplers.h"

struct recording {
    struct options options;
    struct output *output;
    struct samplers samplers;
    struct origin origin;
    struct collector *collector;
    struct periods periods;
    struct housekeeper housekeeper;
};

/* Whether JTALLY_DISABLE has turned recording off. */
bool recording_is_disabled(void);

/* Takes over the options, whatever it returns. It touches nothing, so it fails only for a bad
 * option or for lack of memory. */
MUST_USE struct recording *recording_create(struct options *options, enum file_choice choice,
                                            struct error *error);
/* The same, from the text of the options. */
MUST_USE struct recording *recording_parse(const char *text, enum file_choice choice,
                                           struct error *error);
void recording_destroy(struct recording *recording);

/* Takes over the recording, whatever it returns. The runtime must be ready. At launch, the counters
 * run from the start of the process, and the caller is the thread that created the JVM. */
MUST_USE bool recording_start(struct recording *recording, JNIEnv *jni, bool is_launch,
                              struct error *error);
bool recording_is_running(void);

/* Calls `visit` while the recording cannot end or be written, and returns what it does. Fails
 * without a recording, or when a write keeps it waiting for long. */
typedef bool recording_visitor(struct recording *recording, void *context, struct error *error);
MUST_USE bool recording_visit(recording_visitor *visit, void *context, struct error *error);

/* It is shown the last profile of each recording, before the files are written, and may do
 * what a visitor may. The profile is NULL if there was no memory for it. */
void recording_set_end_listener(void (*listener)(const struct profile *profile));

/* Writes everything so far to one more file. */
MUST_USE bool recording_dump(const char *path, struct error *error);

bool recording_has_files(void);
/* Has the recording's own files brought up to date now, with `end` as their FACT_END, and waits for
 * that for `patience_nanos` at most. The caller never touches the disk. */
void recording_flush(const char *end, int64_t patience_nanos);

/* Each has the last files written, and waits for that, though not for ever. `jni` may be NULL. */
void recording_stop(JNIEnv *jni);
void recording_finish_at_exit(JNIEnv *jni);
