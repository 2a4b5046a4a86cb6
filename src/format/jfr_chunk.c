#include "format/jfr_chunk.h"

#include <endian.h>

/* Readers seek to each checkpoint and refill a large buffer there, so smaller ones slow them. */
#define CHECKPOINT_BYTES (120 * KIB)

#define MAGIC_AND_VERSION 0x464c520000020000 /* "FLR\0", 2.0 */
#define FLAG_COMPRESSED_NUMBERS 1
#define METADATA_ID 1

/* All are big-endian. */
struct __attribute__((packed)) header {
    uint64_t magic_and_version;
    uint64_t size, last_checkpoint, metadata;
    uint64_t start_unix_nanos, duration_nanos;
    uint64_t start_ticks, ticks_per_second;
    uint32_t flags;
};

static void emit(struct jfr_chunk *chunk, const void *bytes, size_t size) {
    chunk->layout.size += size;
    buffer_append(&chunk->sink->pending, bytes, size);
    sink_drain(chunk->sink);
}

void jfr_chunk_init(struct jfr_chunk *chunk, const struct profile *profile, struct sink *sink) {
    *chunk = (struct jfr_chunk){
        .sink = sink,
        .start_unix_nanos = profile->start_unix_nanos,
        .end_ticks = (uint64_t)MAX(profile->duration_nanos, 0),
    };
    emit(chunk, &(struct header){0}, sizeof(struct header));
}

static void fill_in_header(struct jfr_chunk *chunk) {
    struct header header = {
        .magic_and_version = htobe64(MAGIC_AND_VERSION),
        .size = htobe64(chunk->layout.size),
        .last_checkpoint = htobe64(chunk->layout.last_checkpoint),
        .metadata = htobe64(chunk->layout.metadata),
        .start_unix_nanos = htobe64((uint64_t)chunk->start_unix_nanos),
        .duration_nanos = htobe64(chunk->end_ticks),
        .ticks_per_second = htobe64(NANOS_PER_SECOND),
        .flags = htobe32(FLAG_COMPRESSED_NUMBERS),
    };
    sink_rewrite_start(chunk->sink, &header, sizeof header);
}

struct buffer *jfr_begin_event(struct jfr_chunk *chunk, enum jfr_type type) {
    chunk->event.size = 0;
    JFR_PUT_NUMBERS(&chunk->event, type, chunk->end_ticks);
    return &chunk->event;
}

void jfr_end_event(struct jfr_chunk *chunk, uint64_t copies) {
    uint8_t size[JFR_NUMBER_MAX_BYTES];
    jfr_insert_number(&chunk->event, 0, size, jfr_encode_event_size(chunk->event.size, size));
    while (copies-- > 0)
        emit(chunk, chunk->event.data, chunk->event.size);
}

/* Each checkpoint holds one pool, and the distance back to the checkpoint before it. It is built
 * apart from `event`, because an event's fields may add constants. */
static void flush_pool(struct jfr_chunk *chunk, enum jfr_type type) {
    struct jfr_pool *pool = &chunk->pools[type];
    struct jfr_layout *layout = &chunk->layout;
    uint64_t distance = layout->last_checkpoint ? layout->last_checkpoint - layout->size : 0;
    layout->last_checkpoint = layout->size;
    struct buffer head = {0};
    JFR_PUT_NUMBERS(&head, JFR_CHECKPOINT, chunk->end_ticks, /* duration */ 0, distance,
                    /* flags */ 0, /* pools */ 1, type, pool->count);
    uint8_t size[JFR_NUMBER_MAX_BYTES];
    emit(chunk, size, jfr_encode_event_size(head.size + pool->entries.size, size));
    emit(chunk, head.data, head.size);
    emit(chunk, pool->entries.data, pool->entries.size);
    pool->entries.failed |= head.failed;
    pool->entries.size = 0;
    pool->count = 0;
    buffer_deinit(&head);
}

struct buffer *jfr_add_constant(struct jfr_chunk *chunk, enum jfr_type type, uint64_t key) {
    struct jfr_pool *pool = &chunk->pools[type];
    if (pool->entries.size >= CHECKPOINT_BYTES)
        flush_pool(chunk, type);
    pool->count++;
    jfr_put_number(&pool->entries, key);
    return &pool->entries;
}

void jfr_chunk_finish(struct jfr_chunk *chunk, const struct jfr_types *types) {
    bool *failed = &chunk->sink->pending.failed;
    for (enum jfr_type type = 0; type < JFR_TYPES; type++) {
        if (chunk->pools[type].count) /* The JDK refuses an empty pool. */
            flush_pool(chunk, type);
        *failed |= chunk->pools[type].entries.failed;
        buffer_deinit(&chunk->pools[type].entries);
    }
    chunk->layout.metadata = chunk->layout.size;
    struct buffer *event = jfr_begin_event(chunk, JFR_METADATA);
    JFR_PUT_NUMBERS(event, /* duration */ 0, METADATA_ID);
    jfr_types_describe(types, event);
    jfr_end_event(chunk, 1);
    *failed |= event->failed;
    buffer_deinit(event);
    fill_in_header(chunk);
}
