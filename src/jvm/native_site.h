/* Native frames, which need no copy of anything: in place of a pointer to a site, the trail holds
 * where the code is, and the collector names it. Safe in a signal handler, unless noted.
 *
 * After a timer's signal every page that the handler touches costs a miss of the TLB, and looking
 * up an unwind rule touches one for each frame, or ten for a new instruction. But HotSpot is always
 * compiled with frame pointers, and never unloaded. So in its code the handler only follows those,
 * and leaves the tables to the collector, which has many samples to look up at once. */
#pragma once

#include "os/unwind.h"

struct site;

ALWAYS_INLINE bool site_is_native(const struct site *site) {
    return (uintptr_t)site & 1;
}

/* Ordinary threads, after libraries_refresh. */
void native_site_find_jvm(void);

/* Steps to the caller as unwind_step does, and gives the frame's sites, innermost first; the second
 * may be NULL. With `may_guess`, the caller of an interrupted frame is found only if it is in the
 * JVM too, so that is not for threads that run generated code. */
enum unwind_result native_site_step(struct native_frame *frame, const struct stack_bounds *stack,
                                    bool may_guess, struct site *sites[2]);

/* For the collector: a site that native_site_function takes, or NULL when it stood for no frame. */
struct site *native_site_settle(struct site *site);

/* The start of the function, or 0 for unknown code. */
library_location native_site_function(const struct site *settled);
