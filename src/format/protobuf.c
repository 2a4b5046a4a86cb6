#include "format/protobuf.h"

#include <string.h>

static bool append_to_buffer(pb_ostream_t *stream, const pb_byte_t *bytes, size_t size) {
    pb_byte_t *added = buffer_extend(stream->state, size);
    if (!added)
        return false;
    if (LIKELY(size == 1))
        *added = *bytes;
    else
        memcpy(added, bytes, size);
    return true;
}

struct protobuf protobuf_begin(struct sink *sink) {
    return (struct protobuf){
        sink, {.callback = append_to_buffer, .state = &sink->pending, .max_size = SIZE_MAX}};
}

void protobuf_put_number(struct protobuf *out, uint32_t field, int64_t value) {
    if (value == 0)
        return;
    pb_encode_tag(&out->stream, PB_WT_VARINT, field);
    pb_encode_varint(&out->stream, (uint64_t)value);
}

void protobuf_put_bytes(struct protobuf *out, uint32_t field, const void *bytes, size_t size) {
    pb_encode_tag(&out->stream, PB_WT_STRING, field);
    pb_encode_string(&out->stream, bytes, size);
}

size_t protobuf_begin_nested(struct protobuf *out, uint32_t field) {
    protobuf_put_bytes(out, field, "", 0);
    return out->sink->pending.size;
}

void protobuf_end_nested(struct protobuf *out, size_t start) {
    struct buffer *pending = &out->sink->pending;
    size_t size = pending->size - start;
    pb_byte_t length[PROTOBUF_MAX_VARINT_BYTES];
    size_t length_bytes = protobuf_encode_varint(size, length);
    if (pending->failed || !buffer_extend(pending, length_bytes - 1))
        return;
    pb_byte_t *content = (pb_byte_t *)pending->data + start;
    if (length_bytes > 1)
        memmove(content + length_bytes - 1, content, size);
    memcpy(content - 1, length, length_bytes);
}

void protobuf_end_record(struct protobuf *out, size_t start) {
    protobuf_end_nested(out, start);
    sink_drain(out->sink);
}
