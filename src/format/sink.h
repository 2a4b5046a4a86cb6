/* Buffered output to a descriptor, gzipped if asked. One ordinary thread at a time. The caller owns
 * the descriptor.
 *
 * A writer appends to `pending` and calls sink_drain between records. Failure is sticky and is
 * told by sink_finish, so the writer checks nothing on the way. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define SINK_CHUNK_BYTES (32 * KIB)

struct sink {
    struct buffer pending; /* set its `failed` to report any lack of memory */
    struct gzip_writer *gzip;
    /* If set, takes the output in place of the descriptor. */
    void (*forward)(struct sink *sink, const unsigned char *bytes, size_t size);
    int fd;
    int write_errno;
    size_t unsynced_bytes;
};

void sink_init(struct sink *sink, int fd, bool gzipped);
/* Writes the rest and frees everything. */
MUST_USE bool sink_finish(struct sink *sink, struct error *error);

void sink_flush(struct sink *sink);
/* Replaces the first bytes of a file that is not gzipped. Only sink_finish may follow. */
void sink_rewrite_start(struct sink *sink, const void *bytes, size_t size);

static inline void sink_drain(struct sink *sink) {
    if (sink->pending.size >= SINK_CHUNK_BYTES)
        sink_flush(sink);
}
