#include "relay/roster.h"

#include "profile/keyed.h"

#define IDLE_NANOS (3600 * NANOS_PER_SECOND)
#define SWEEP_NANOS (60 * NANOS_PER_SECOND)

void roster_deinit(struct roster *roster) {
    interner_deinit(&roster->names);
    buffer_deinit(&roster->series);
}

static size_t count_of(const struct roster *roster) {
    return BUFFER_COUNT(&roster->series, struct series);
}

static struct series *add(struct roster *roster, const void *name, size_t size) {
    if (!buffer_reserve(&roster->series, 2 * sizeof(struct series)))
        return NULL;
    return keyed_item(&roster->names, name, size, &roster->series, sizeof(struct series));
}

static void sweep(struct roster *roster, int64_t now_nanos) {
    struct roster kept = {.swept_nanos = now_nanos};
    for (uint32_t id = 1; id <= count_of(roster); id++) {
        const struct series *series = &BUFFER_ITEMS(&roster->series, struct series)[id - 1];
        if (now_nanos - series->seen_nanos >= IDLE_NANOS)
            continue;
        struct series *copy =
            add(&kept, interner_bytes(&roster->names, id), interner_size(&roster->names, id));
        if (copy)
            *copy = *series;
    }
    roster_deinit(roster);
    *roster = kept;
}

struct series *roster_admit(struct roster *roster, const char *first, const char *second,
                            size_t limit, int64_t now_nanos) {
    struct buffer name = {0};
    buffer_printf(&name, "%s%c%s", first, '\0', second);
    bool is_new = !name.failed && !interner_find(&roster->names, name.data, name.size);
    if (is_new && count_of(roster) >= limit && now_nanos - roster->swept_nanos >= SWEEP_NANOS)
        sweep(roster, now_nanos);
    bool is_refused = name.failed || (is_new && count_of(roster) >= limit);
    struct series *series = is_refused ? NULL : add(roster, name.data, name.size);
    buffer_deinit(&name);
    if (series)
        series->seen_nanos = now_nanos;
    return series;
}

const struct series *roster_at(const struct roster *roster, size_t index, const char *names[2]) {
    if (index >= count_of(roster))
        return NULL;
    names[0] = interner_bytes(&roster->names, (uint32_t)index + 1);
    names[1] = names[0] + strlen(names[0]) + 1;
    return &BUFFER_ITEMS(&roster->series, struct series)[index];
}
