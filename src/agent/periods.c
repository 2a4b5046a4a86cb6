#include "agent/periods.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "os/clock.h"
#include "profile/facts.h"
#include "profile/schema.h"

/* For so long, periods of loop= that have ended are kept for a reader that has left. */
#define READER_PATIENCE_NANOS (600 * NANOS_PER_SECOND)

struct moment {
    unsigned holder_count;
    struct mark *mark;
    struct profile counts; /* no samples: the facts and the duration up to the moment */
};

static void destroy_moment(struct periods *periods, struct moment *moment) {
    if (moment->mark)
        collector_unmark(periods->collector, moment->mark);
    profile_deinit(&moment->counts);
    memory_free(moment);
}

static struct moment *create_moment(struct periods *periods, bool is_start, struct error *error) {
    struct moment *moment = memory_allocate(sizeof *moment);
    if (moment && profile_init(&moment->counts)) {
        moment->holder_count = 1;
        moment->mark = is_start ? collector_mark_start(periods->collector)
                                : collector_mark_now(periods->collector, &moment->counts);
        if (!is_start)
            describe_recording(&moment->counts, periods->origin, "flush");
        if (moment->mark && !profile_failed(&moment->counts))
            return moment;
    }
    if (moment)
        destroy_moment(periods, moment);
    error_out_of_memory(error);
    return NULL;
}

bool periods_init(struct periods *periods, struct collector *collector, const struct origin *origin,
                  struct error *error) {
    periods->collector = collector;
    periods->origin = origin;
    periods->base = create_moment(periods, true, error);
    return periods->base != NULL;
}

void periods_deinit(struct periods *periods) {
    for (size_t i = 0; i < MAX_READERS; i++)
        periods_hold(periods, &periods->readers[i].from, NULL);
    periods_hold(periods, &periods->base, NULL);
}

struct moment *periods_mark_now(struct periods *periods, struct error *error) {
    return create_moment(periods, false, error);
}

void periods_hold(struct periods *periods, struct moment **place, struct moment *moment) {
    if (moment)
        moment->holder_count++;
    if (*place && --(*place)->holder_count == 0)
        destroy_moment(periods, *place);
    *place = moment;
}

void periods_rebase(struct periods *periods, struct moment *base) {
    int64_t now_nanos = clock_nanos(CLOCK_MONOTONIC);
    for (struct reader *reader = periods->readers; reader < periods->readers + MAX_READERS;
         reader++)
        if (!reader->user && now_nanos - reader->left_nanos > READER_PATIENCE_NANOS)
            periods_hold(periods, &reader->from, NULL);
    periods_hold(periods, &periods->base, base);
    collector_forget_before(periods->collector, base->mark);
}

/* `until` may be the snapshot itself. */
static void subtract_counts(struct profile *snapshot, const struct profile *since,
                            const struct profile *until) {
    for (size_t i = 0; i < BUFFER_COUNT(&snapshot->facts, struct profile_label); i++) {
        struct profile_label *fact = &BUFFER_ITEMS(&snapshot->facts, struct profile_label)[i];
        const char *key = profile_string(snapshot, fact->key);
        if (strncmp(key, FACT_COUNT_PREFIX, strlen(FACT_COUNT_PREFIX)) != 0)
            continue;
        int64_t gain = profile_fact_number(until, key, 0) - profile_fact_number(since, key, 0);
        char text[24];
        snprintf(text, sizeof text, "%" PRId64, MAX(gain, 0));
        fact->value = profile_add_string(snapshot, text);
    }
    snapshot->start_unix_nanos += since->duration_nanos;
    snapshot->duration_nanos = until->duration_nanos - since->duration_nanos;
}

bool periods_snapshot(struct periods *periods, const struct moment *from, const struct moment *to,
                      const char *end, bool is_reworked, struct profile *snapshot,
                      struct error *error) {
    if (!collector_snapshot(periods->collector, from->mark, to ? to->mark : NULL, is_reworked,
                            snapshot))
        return error_out_of_memory(error);
    describe_recording(snapshot, periods->origin, end);
    subtract_counts(snapshot, &from->counts, to ? &to->counts : snapshot);
    return true;
}

/* A free place, or else that of the reader that was left longest ago. */
static struct reader *find_place(struct periods *periods) {
    struct reader *place = NULL;
    for (struct reader *reader = periods->readers; reader < periods->readers + MAX_READERS;
         reader++) {
        if (!reader->from)
            return reader;
        if (!reader->user && (!place || reader->left_nanos < place->left_nanos))
            place = reader;
    }
    return place;
}

struct reader *periods_find_reader(struct periods *periods, const char *name, const void *user,
                                   struct error *error) {
    for (struct reader *reader = periods->readers; reader < periods->readers + MAX_READERS;
         reader++) {
        if (reader->from && strcmp(reader->name, name) == 0 && (*name || reader->user == user)) {
            reader->user = user;
            return reader;
        }
    }
    if (strlen(name) >= READER_NAME_BYTES) {
        error_set(error, "a reader's name can have at most %d bytes", READER_NAME_BYTES - 1);
        return NULL;
    }
    struct reader *reader = find_place(periods);
    if (!reader) {
        error_set(error, "the recording has %d readers already: end a 'jtally top' or 'record'",
                  MAX_READERS);
        return NULL;
    }
    periods_hold(periods, &reader->from, periods->base);
    reader->user = user;
    memcpy(reader->name, name, strlen(name) + 1);
    return reader;
}

void periods_forget_user(struct periods *periods, const void *user) {
    for (struct reader *reader = periods->readers; reader < periods->readers + MAX_READERS;
         reader++) {
        if (reader->user != user)
            continue;
        reader->user = NULL;
        reader->left_nanos = clock_nanos(CLOCK_MONOTONIC);
        if (!reader->name[0])
            periods_hold(periods, &reader->from, NULL);
    }
}
