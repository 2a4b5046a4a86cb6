#include "format/source.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/gzip.h"

#define CHUNK_BYTES (256 * KIB)
#define TEXT_SNIFF_BYTES 256

struct signature {
    const char *bytes;
    size_t size;
    const char *kind;
};

#define SIGNATURE(bytes, kind)                                                                     \
    { bytes, sizeof(bytes) - 1, kind }

static const struct signature gzip_signature = SIGNATURE("\x1f\x8b", "gzipped twice");

static const struct signature html_signature = SIGNATURE("<!DOCTYPE html", "an HTML page");

static const struct signature utf16_signatures[] = {SIGNATURE("\xff\xfe", "little-endian"),
                                                    SIGNATURE("\xfe\xff", "big-endian")};

static const struct signature foreign_signatures[] = {
    SIGNATURE("FLR\0", "a JFR recording"),
    SIGNATURE("JAVA PROFILE", "a heap dump"),
    SIGNATURE("PERFILE2", "a perf recording"),
    SIGNATURE("PK\3\4", "a zip archive"),
    SIGNATURE("\x28\xb5\x2f\xfd", "compressed with zstd"),
    SIGNATURE("\3757zXZ", "compressed with xz"),
    SIGNATURE("BZh", "compressed with bzip2"),
    SIGNATURE("\177ELF", "a program or a core dump"),
    SIGNATURE("\xca\xfe\xba\xbe", "a class file"),
};

static bool starts_with(const struct buffer *content, const struct signature *signature) {
    return content->size >= signature->size &&
           memcmp(content->data, signature->bytes, signature->size) == 0;
}

bool source_is_utf16(const struct buffer *content) {
    return starts_with(content, &utf16_signatures[0]) || starts_with(content, &utf16_signatures[1]);
}

/* A pprof profile's first few fields already hold control characters that no name would. */
bool source_is_text(const struct buffer *content) {
    const unsigned char *bytes = content->data;
    for (size_t i = 0; i < MIN(content->size, TEXT_SNIFF_BYTES); i++)
        if (bytes[i] < ' ' && (bytes[i] == 0 || !strchr("\t\n\r\a\033", bytes[i])))
            return source_is_utf16(content);
    return true;
}

/* Collapsed stacks may start with a class such as "BZhandler". */
static const char *foreign_kind(const struct buffer *content) {
    if (source_is_text(content))
        return starts_with(content, &html_signature) ? html_signature.kind : NULL;
    if (starts_with(content, &gzip_signature))
        return gzip_signature.kind;
    for (size_t i = 0; i < ARRAY_LENGTH(foreign_signatures); i++)
        if (starts_with(content, &foreign_signatures[i]))
            return foreign_signatures[i].kind;
    return NULL;
}

static bool check_size(uint64_t bytes, struct error *error) {
    return bytes <= SOURCE_MAX_GIB * GIB ||
           error_set(error, "the profile is larger than the limit of %d GiB", SOURCE_MAX_GIB);
}

/* Called as the content grows, so that a huge file of the wrong kind is not read to its end. */
static bool check_content(const struct buffer *content, bool is_complete, struct error *error) {
    if (!check_size(content->size, error))
        return false;
    if (!is_complete && content->size < TEXT_SNIFF_BYTES)
        return true;
    if (content->size == 0)
        return error_set(error, "the file is empty");
    const char *kind = foreign_kind(content);
    return !kind || error_set(error, "not a pprof profile: it is %s", kind);
}

/* Appends a whole chunk, or less at the end of the file. */
static bool read_chunk(int fd, struct buffer *buffer, struct error *error) {
    if (!buffer_reserve(buffer, CHUNK_BYTES))
        return error_out_of_memory(error);
    for (size_t end = buffer->size + CHUNK_BYTES; buffer->size < end;) {
        ssize_t got = read(fd, (char *)buffer->data + buffer->size, end - buffer->size);
        if (got == 0)
            break;
        if (got > 0)
            buffer->size += (size_t)got;
        else if (errno != EINTR)
            return error_set_errno(error, "cannot read");
    }
    return true;
}

static bool read_plain(int fd, struct buffer *content, struct error *error) {
    /* The kind comes first, since a heap dump is also too large. */
    struct stat status;
    if (!check_content(content, false, error) ||
        (fstat(fd, &status) == 0 && !check_size((uint64_t)status.st_size, error)))
        return false;
    for (size_t before = 0; before < content->size;) {
        before = content->size;
        if (!check_content(content, false, error) || !read_chunk(fd, content, error))
            return false;
    }
    return true;
}

/* `input` holds the file's first chunk. */
static bool inflate_members(int fd, z_stream *stream, struct buffer *input, struct buffer *content,
                            struct error *error) {
    uint64_t zipped_bytes = 0;
    int status = Z_OK;
    while (input->size > 0) {
        zipped_bytes += input->size;
        stream->next_in = input->data;
        stream->avail_in = (unsigned)input->size;
        /* Output that zlib still holds comes with the next chunk, which has the checksum. */
        while (stream->avail_in > 0) {
            if (status == Z_STREAM_END)
                inflateReset(stream);
            stream->next_out = buffer_extend(content, CHUNK_BYTES);
            stream->avail_out = CHUNK_BYTES;
            if (!stream->next_out)
                return error_out_of_memory(error);
            status = inflate(stream, Z_NO_FLUSH);
            content->size -= stream->avail_out;
            if (status != Z_OK && status != Z_STREAM_END)
                return error_set(error, "the gzip data is damaged: %s",
                                 stream->msg ? stream->msg : zError(status));
            if (content->size > SOURCE_TRUSTED_BYTES &&
                content->size / SOURCE_MAX_EXPANSION > zipped_bytes - stream->avail_in)
                return error_set(error, "the gzip data expands beyond the limit of %d times",
                                 SOURCE_MAX_EXPANSION);
            if (!check_content(content, false, error))
                return false;
        }
        input->size = 0;
        if (!read_chunk(fd, input, error))
            return false;
    }
    return status == Z_STREAM_END ||
           error_set(error, "the file is truncated: its gzip data ends early");
}

static bool read_gzipped(int fd, struct buffer *content, struct error *error) {
    z_stream stream = gzip_stream();
    if (inflateInit2(&stream, MAX_WBITS + GZIP_WRAPPER) != Z_OK)
        return error_out_of_memory(error);
    struct buffer input = *content;
    *content = (struct buffer){0};
    bool ok = inflate_members(fd, &stream, &input, content, error);
    buffer_deinit(&input);
    inflateEnd(&stream);
    return ok;
}

bool source_load(int fd, struct buffer *content, struct error *error) {
    if (!read_chunk(fd, content, error))
        return false;
    bool ok = starts_with(content, &gzip_signature) ? read_gzipped(fd, content, error)
                                                    : read_plain(fd, content, error);
    return ok && check_content(content, true, error);
}
