/* Finds what samplers saw in a profile, and gives native code its names. For whoever holds the
 * tally. The locator owns its open libraries and borrows the profile. */
#pragma once

#include "jvm/site.h"
#include "os/symbols.h"
#include "profile/profile.h"

struct vm_operation {
    library_location vtable;
    bool is_collection;
    char name[55]; /* empty when the JVM is stripped */
};

struct locator {
    struct profile *profile;
    uint32_t epoch; /* never 0; ids found before are reused until it changes */
    struct symbols symbols;
    struct {
        uint32_t epoch;
        struct interner functions; /* library_location */
        struct buffer locations;   /* uint32_t, for each of those */
    } native;
    struct vm_operation operations[32];
    uint32_t operation_count;
};

void locator_deinit(struct locator *locator);

/* The location of the site's innermost `frame_count` frames. */
uint32_t locate_frames(struct locator *locator, const struct site *site, uint32_t frame_count);

uint32_t locate_native(struct locator *locator, library_location function);

/* A native site must have been settled. */
static inline uint32_t locate_site(struct locator *locator, struct site *site) {
    if (site_is_native(site))
        return locate_native(locator, native_site_function(site));
    if (UNLIKELY(site->memo.epoch != locator->epoch))
        site->memo =
            (struct profile_memo){locator->epoch, locate_frames(locator, site, site->frame_count)};
    return site->memo.id;
}

/* The stack of two frames that a compiler's own frames stand on. */
uint32_t locate_compilation(struct locator *locator, const struct site *method, int tier);

/* Valid until the next call. */
const struct vm_operation *locate_vm_operation(struct locator *locator, library_location vtable);
