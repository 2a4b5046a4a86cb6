/* Loads a profile's bytes from a descriptor, unzipping them if need be. Ordinary threads; the
 * caller owns the descriptor and the buffer. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

#define SOURCE_MAX_GIB 1

/* Gzip that expands further than this is refused, once it has given SOURCE_TRUSTED_BYTES. The level
 * that we write with cannot reach it. */
#define SOURCE_MAX_EXPANSION 400
#define SOURCE_TRUSTED_BYTES (64 * MIB)

/* pprof names a thing once and then refers to it, so it too can expand without bound. These hold
 * once it has given SOURCE_TRUSTED_BYTES of names, or SOURCE_TRUSTED_FRAMES. */
#define SOURCE_MAX_NAME_EXPANSION 1000 /* bytes of names referred to, for each of the file */
#define SOURCE_MAX_MEAN_INLINING 64    /* frames for each location on a stack */
#define SOURCE_TRUSTED_FRAMES 1000000

/* Refuses an empty file, and from its first bytes one of a kind that is often mistaken for ours. */
MUST_USE bool source_load(int fd, struct buffer *content, struct error *error);

bool source_is_text(const struct buffer *content);
bool source_is_utf16(const struct buffer *content);
