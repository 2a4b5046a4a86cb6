#include "format/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "format/gzip.h"

/* With the largest window this takes about 200 KiB. Less is slower, and more is no faster. */
#define DEFLATE_MEMORY_LEVEL 7
#define WRITEBACK_BYTES (2 * MIB)

struct gzip_writer {
    z_stream stream;
    unsigned char output[SINK_CHUNK_BYTES];
};

void sink_init(struct sink *sink, int fd, bool gzipped) {
    *sink = (struct sink){.fd = fd};
    if (!gzipped)
        return;
    sink->gzip = memory_allocate(sizeof *sink->gzip);
    if (sink->gzip)
        sink->gzip->stream = gzip_stream();
    sink->pending.failed =
        !sink->gzip ||
        deflateInit2(&sink->gzip->stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER,
                     DEFLATE_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK;
}

/* A file is synced before it takes its name, which is quick if the disk has kept up meanwhile. That
 * sync tells of any failure, and a pipe has no use for this. */
static void start_writeback(struct sink *sink) {
    (void)sync_file_range(sink->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    sink->unsynced_bytes = 0;
}

static void write_all(struct sink *sink, const unsigned char *bytes, size_t size) {
    if (sink->forward) {
        sink->forward(sink, bytes, size);
        return;
    }
    if (sink->unsynced_bytes >= WRITEBACK_BYTES)
        start_writeback(sink);
    sink->unsynced_bytes += size;
    while (size > 0 && !sink->write_errno) {
        ssize_t written = write(sink->fd, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno != EINTR) {
            sink->write_errno = errno;
        }
    }
}

static void write_pending(struct sink *sink, int deflate_mode) {
    size_t size = sink->pending.size;
    sink->pending.size = 0;
    if (sink->pending.failed || sink->write_errno)
        return;
    if (!sink->gzip) {
        write_all(sink, sink->pending.data, size);
        return;
    }
    z_stream *stream = &sink->gzip->stream;
    stream->next_in = sink->pending.data;
    stream->avail_in = (unsigned)size;
    do {
        stream->next_out = sink->gzip->output;
        stream->avail_out = sizeof sink->gzip->output;
        deflate(stream, deflate_mode); /* Cannot fail on a sound stream with room for output. */
        write_all(sink, sink->gzip->output, sizeof sink->gzip->output - stream->avail_out);
    } while (stream->avail_out == 0);
}

void sink_flush(struct sink *sink) {
    write_pending(sink, Z_NO_FLUSH);
}

void sink_rewrite_start(struct sink *sink, const void *bytes, size_t size) {
    sink_flush(sink);
    if (!sink->write_errno && lseek(sink->fd, 0, SEEK_SET) < 0)
        sink->write_errno = errno;
    write_all(sink, bytes, size);
}

bool sink_finish(struct sink *sink, struct error *error) {
    write_pending(sink, Z_FINISH);
    bool out_of_memory = sink->pending.failed;
    if (sink->gzip)
        deflateEnd(&sink->gzip->stream);
    memory_free(sink->gzip);
    buffer_deinit(&sink->pending);
    if (out_of_memory)
        return error_out_of_memory(error);
    errno = sink->write_errno;
    return !sink->write_errno || error_set_errno(error, "cannot write");
}
