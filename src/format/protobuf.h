/* Writes protobuf fields to a sink. Ordinary threads. The sink is borrowed, and tells of failure.
 */
#pragma once

#include <pb_encode.h>

#include "format/sink.h"

#define PROTOBUF_MAX_VARINT_BYTES 10

struct protobuf {
    struct sink *sink;
    pb_ostream_t stream; /* appends to the sink */
};

struct protobuf protobuf_begin(struct sink *sink);

static inline size_t protobuf_encode_varint(uint64_t value,
                                            pb_byte_t bytes[PROTOBUF_MAX_VARINT_BYTES]) {
    pb_ostream_t stream = pb_ostream_from_buffer(bytes, PROTOBUF_MAX_VARINT_BYTES);
    pb_encode_varint(&stream, value);
    return stream.bytes_written;
}

/* Leaves out a zero. */
void protobuf_put_number(struct protobuf *out, uint32_t field, int64_t value);
void protobuf_put_bytes(struct protobuf *out, uint32_t field, const void *bytes, size_t size);

/* Leaves one byte for the length, which the end fills in and widens if it must. That spares
 * encoding each message twice, as nanopb's own nesting does. */
size_t protobuf_begin_nested(struct protobuf *out, uint32_t field);
void protobuf_end_nested(struct protobuf *out, size_t start);
/* For a message that is in no other, so that the sink may drain. */
void protobuf_end_record(struct protobuf *out, size_t start);
