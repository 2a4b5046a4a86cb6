#include "relay/pusher.h"

#include <sys/random.h>

#include "base/random.h"
#include "os/clock.h"
#include "relay/fit.h"

bool pusher_start(struct pusher *pusher, struct ledger *ledger, struct error *error) {
    const struct options *options = ledger->options;
    uint64_t seed = (uint64_t)clock_nanos(CLOCK_MONOTONIC);
    (void)!getrandom(&seed, sizeof seed, GRND_NONBLOCK);
    /* A fleet that starts together pushes evenly over the period. */
    int64_t phase_nanos = (int64_t)((double)options->relay.push_nanos * random_unit(&seed));
    *pusher =
        (struct pusher){.ledger = ledger, .due_nanos = clock_nanos(CLOCK_MONOTONIC) + phase_nanos};
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        if (!ledger_open_window(ledger, &pusher->windows[subject], subject))
            return error_out_of_memory(error);
    return destination_init(&pusher->destination, &options->relay, error) &&
           outbox_start(&pusher->outbox, &pusher->destination, options, seed, error);
}

void pusher_schedule(struct pusher *pusher) {
    int64_t period_nanos = pusher->ledger->options->relay.push_nanos;
    int64_t late_nanos = clock_nanos(CLOCK_MONOTONIC) - pusher->due_nanos;
    pusher->due_nanos += (late_nanos / period_nanos + 1) * period_nanos;
}

static bool push_window(struct pusher *pusher, const struct window *window) {
    struct profile whole, fitted = {0};
    bool is_folded = false;
    bool is_sound = ledger_render(pusher->ledger, window, NULL, &whole) &&
                    fit_profile(&whole, &fitted, &is_folded);
    pusher->folded_count += is_folded;
    if (is_sound && profile_sample_count(&fitted) > 1) {
        struct parcel *parcel = destination_pack(&pusher->destination, pusher->ledger, &fitted);
        is_sound = parcel != NULL;
        if (parcel)
            outbox_post(&pusher->outbox, parcel);
    }
    profile_deinit(&whole);
    profile_deinit(&fitted);
    return is_sound;
}

bool pusher_push(struct pusher *pusher, struct error *error) {
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++) {
        struct window *window = &pusher->windows[subject];
        if (!window->duration_nanos)
            continue;
        bool is_pushed = push_window(pusher, window);
        ledger_close_window(pusher->ledger, window);
        if (!ledger_open_window(pusher->ledger, window, subject) || !is_pushed)
            return error_out_of_memory(error);
    }
    return true;
}
