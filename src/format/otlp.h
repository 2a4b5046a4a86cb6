/* OpenTelemetry's profiles, as in opentelemetry-proto 1.10.0 (v1development). Ordinary threads; the
 * caller owns every argument. */
#pragma once

#include "format/sink.h"
#include "profile/profile.h"

#define OTLP_PATH "/v1development/profiles"

struct otlp_attribute {
    const char *key, *value; /* valid UTF-8 */
};

/* Writes an ExportProfilesServiceRequest, with a Profile for each column that has any weight. */
void otlp_write(const struct profile *profile, const struct otlp_attribute *resource,
                size_t resource_count, struct sink *sink);

/* Whether an ExportProfilesServiceResponse says that some profiles were rejected. */
bool otlp_response_rejects(const void *bytes, size_t size);
