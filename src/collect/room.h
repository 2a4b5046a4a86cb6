/* Decides how large the call tree may be, so that all the agent's memory stays under the cap. For
 * whoever holds the tally; owns nothing.
 *
 * The tree is the one thing that can give way, so it gets what the rest leaves. The rest is
 * measured and not planned, as threads, scopes, accounts and libraries are the application's to
 * choose. Of what is left the tree takes a third, since folding it takes as much again and so does
 * a snapshot. What needs more for a while asks first, and the tree is folded to make room. */
#pragma once

#include "profile/profile.h"

struct room {
    size_t cap_bytes;
    size_t other_bytes; /* all but the tree and the two below, when last measured */
    /* Promised to a snapshot and its writer, and to a second cache. 0 when there is none. */
    size_t snapshot_bytes, cache_bytes;
};

/* Does nothing while memory is promised, as that cannot be told from the rest. */
void room_measure(struct room *room, size_t tree_bytes);

/* The size past which the tree must be folded. */
size_t room_for_tree(const struct room *room);
/* Whether the promises can be kept with this tree, or nothing smaller would help. */
bool room_holds(const struct room *room, size_t tree_bytes, bool may_fold);

/* Whether the cap is passed all the same. */
bool room_is_exceeded(const struct room *room, size_t tree_bytes);

/* What the snapshot and its writer will take. `is_reworked` is for any use but a pprof file. */
size_t room_needed_by(const struct profile *snapshot, bool is_reworked);
