/* pprof's protobuf encoding of a profile. Ordinary threads; the caller owns every argument. */
#pragma once

#include "format/sink.h"
#include "profile/profile.h"

/* A fact is the comment "#jtally.KEY=VALUE"; pprof hides comments that start with '#'. */
#define PPROF_FACT_PREFIX "#jtally."

/* What the reader accepts; format/source.h limits the bytes. */
#define PPROF_MAX_COMMENTS 10000
#define PPROF_MAX_LABELS 256 /* of one sample */
#define PPROF_MAX_DEPTH 1000000
#define PPROF_MAX_TREE_NODES 100000000

/* The numbers of the fields that we use, by message. */
enum {
    PPROF_SAMPLE_TYPE = 1,
    PPROF_SAMPLE = 2,
    PPROF_MAPPING = 3,
    PPROF_LOCATION = 4,
    PPROF_FUNCTION = 5,
    PPROF_STRING = 6,
    PPROF_TIME_NANOS = 9,
    PPROF_DURATION_NANOS = 10,
    PPROF_PERIOD_TYPE = 11,
    PPROF_PERIOD = 12,
    PPROF_COMMENT = 13,
    PPROF_DEFAULT_SAMPLE_TYPE = 14,

    PPROF_VALUE_TYPE_TYPE = 1,
    PPROF_VALUE_TYPE_UNIT = 2,

    PPROF_SAMPLE_LOCATION = 1,
    PPROF_SAMPLE_VALUE = 2,
    PPROF_SAMPLE_LABEL = 3,

    PPROF_LABEL_KEY = 1,
    PPROF_LABEL_STRING = 2,
    PPROF_LABEL_NUMBER = 3,

    PPROF_MAPPING_ID = 1,
    PPROF_MAPPING_HAS_FUNCTIONS = 7,
    PPROF_MAPPING_HAS_FILES = 8,
    PPROF_MAPPING_HAS_LINES = 9,
    PPROF_MAPPING_HAS_INLINING = 10,

    PPROF_LOCATION_ID = 1,
    PPROF_LOCATION_MAPPING = 2,
    PPROF_LOCATION_ADDRESS = 3,
    PPROF_LOCATION_LINE = 4,

    PPROF_LINE_FUNCTION = 1,
    PPROF_LINE_NUMBER = 2,

    PPROF_FUNCTION_ID = 1,
    PPROF_FUNCTION_NAME = 2,
    PPROF_FUNCTION_SYSTEM_NAME = 3,
    PPROF_FUNCTION_FILE = 4,
};

void pprof_write(const struct profile *profile, struct sink *sink);
/* Gives each location a made-up address that is the same in every profile. Grafana Alloy tells
 * stacks apart by their addresses alone when it subtracts one scrape from the next. */
void pprof_write_with_addresses(const struct profile *profile, struct sink *sink);

/* Fills a freshly initialised profile from bytes that are not gzipped. */
MUST_USE bool pprof_read(const void *bytes, size_t size, struct profile *profile,
                         struct error *error);
