/* Lays out a JFR chunk: a header, events mixed with pools of constants, and the metadata. One
 * ordinary thread at a time. The chunk borrows its sink.
 *
 * The header holds the chunk's size and is written last, so the sink must be a file, at its start.
 */
#pragma once

#include "format/jfr_types.h"
#include "format/jfr_value.h"
#include "format/sink.h"

struct jfr_layout {
    uint64_t size;
    uint64_t last_checkpoint;
    uint64_t metadata;
};

struct jfr_chunk {
    struct sink *sink;
    int64_t start_unix_nanos;
    uint64_t end_ticks; /* nanoseconds from the start; the time of every event */
    struct jfr_layout layout;
    struct buffer event;
    struct jfr_pool {
        struct buffer entries;
        uint32_t count;
    } pools[JFR_TYPES];
};

void jfr_chunk_init(struct jfr_chunk *chunk, const struct profile *profile, struct sink *sink);
/* Frees everything. A lack of memory is told to the sink. */
void jfr_chunk_finish(struct jfr_chunk *chunk, const struct jfr_types *types);

/* Returns the buffer for the fields that follow the time. */
struct buffer *jfr_begin_event(struct jfr_chunk *chunk, enum jfr_type type);
void jfr_end_event(struct jfr_chunk *chunk, uint64_t copies);

/* Returns the buffer for the fields, which are due before the next constant of that type. */
struct buffer *jfr_add_constant(struct jfr_chunk *chunk, enum jfr_type type, uint64_t key);
