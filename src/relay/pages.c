#include "relay/pages.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "control/quantity.h"
#include "format/format.h"
#include "format/pprof.h"
#include "os/clock.h"
#include "profile/schema.h"
#include "relay/metrics.h"

#define BINARY_TYPE "application/octet-stream"
#define DEFAULT_CPU_SECONDS 30
#define TEXT_OF(number) #number
#define TEXT(macro) TEXT_OF(macro)

struct visit {
    const struct site *site;
    struct MHD_Connection *connection;
    int64_t arrival_nanos;
    uint64_t seconds; /* 0 when not given */
    bool wants_gc;
    struct answer *answer;
    struct error *error; /* the answer's */
};

/* A profile is copied and encoded by one thread at a time, which bounds the memory for it. */
static pthread_mutex_t render_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic unsigned waiting_count;

bool answer_refuse(struct answer *answer, unsigned status, const char *reason) {
    answer->status = status;
    return error_set(&answer->refusal, "%s", reason);
}

static bool open_content(struct visit *visit) {
    visit->answer->fd = memfd_create("response", 0);
    return visit->answer->fd >= 0 || error_set_errno(visit->error, "cannot make a file in memory");
}

/* After a success the feed is taken. */
static bool take_fresh(struct visit *visit, int64_t wanted_nanos) {
    struct feed *feed = visit->site->feed;
    if (!feed_take(feed, visit->error))
        return false;
    if (feed_refresh(feed, wanted_nanos, visit->wants_gc, visit->error))
        return true;
    feed_release(feed);
    return false;
}

static bool give_recording(struct visit *visit) {
    struct feed *feed = visit->site->feed;
    if (!feed_take(feed, visit->error))
        return false;
    visit->answer->fd = feed_fetch_recording(feed, visit->wants_gc, visit->error);
    feed_release(feed);
    return visit->answer->fd >= 0;
}

static bool give_report(struct visit *visit) {
    if (!give_recording(visit))
        return false;
    int recording = visit->answer->fd;
    struct profile profile;
    pthread_mutex_lock(&render_lock);
    bool is_read = format_read_received(recording, &profile, visit->error);
    close(recording);
    visit->answer->fd = -1;
    bool is_written = is_read && open_content(visit) &&
                      format_write(format_for_path(".html", visit->error), &profile,
                                   visit->answer->fd, visit->error);
    profile_deinit(&profile);
    pthread_mutex_unlock(&render_lock);
    return is_written;
}

static bool give_metrics(struct visit *visit) {
    if (!open_content(visit) || !take_fresh(visit, visit->arrival_nanos))
        return false;
    struct sink sink;
    sink_init(&sink, visit->answer->fd, false);
    metrics_write(&visit->site->feed->ledger, visit->site->pusher, &sink.pending);
    feed_release(visit->site->feed);
    return sink_finish(&sink, visit->error);
}

/* Releases the feed. */
static bool give_window(struct visit *visit, const struct window *window,
                        const struct profile *earlier_inuse, bool shows_inuse) {
    struct feed *feed = visit->site->feed;
    struct profile profile;
    pthread_mutex_lock(&render_lock);
    bool is_given = ledger_render(&feed->ledger, window, earlier_inuse, &profile) ||
                    error_out_of_memory(visit->error);
    if (is_given && shows_inuse && feed->ledger.is_recorded[MEASURE_INUSE])
        profile.default_column = (uint32_t)profile_find_column(&profile, COLUMN_INUSE_SPACE);
    feed_release(feed);
    if (is_given && (is_given = open_content(visit))) {
        struct sink sink;
        sink_init(&sink, visit->answer->fd, true);
        pprof_write_with_addresses(&profile, &sink);
        is_given = sink_finish(&sink, visit->error);
    }
    profile_deinit(&profile);
    pthread_mutex_unlock(&render_lock);
    return is_given;
}

/* The recording's end cuts the wait short. False if the client leaves. */
static bool wait_seconds(struct visit *visit) {
    int client =
        MHD_get_connection_info(visit->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    struct pollfd waits[] = {{client, POLLRDHUP, 0}, {visit->site->feed->ended_fd, POLLIN, 0}};
    TEMP_FAILURE_RETRY(poll(waits, ARRAY_LENGTH(waits), (int)visit->seconds * 1000));
    return !waits[0].revents || error_set(visit->error, "the client has left");
}

/* Releases the feed. */
static bool give_difference(struct visit *visit, enum subject subject, bool shows_inuse) {
    struct feed *feed = visit->site->feed;
    struct window window;
    struct profile earlier_inuse = {0};
    bool is_open =
        (ledger_open_window(&feed->ledger, &window, subject) &&
         (subject != SUBJECT_HEAP || profile_copy(&feed->ledger.inuse, &earlier_inuse))) ||
        error_out_of_memory(visit->error);
    feed_release(feed);
    bool is_given = is_open && wait_seconds(visit) &&
                    take_fresh(visit, clock_nanos(CLOCK_MONOTONIC)) &&
                    give_window(visit, &window, &earlier_inuse, shows_inuse);
    profile_deinit(&earlier_inuse);
    for (struct error ignored; !feed_take(feed, &ignored);)
        continue;
    ledger_close_window(&feed->ledger, &window);
    feed_release(feed);
    return is_given;
}

static bool give_profile(struct visit *visit, enum subject subject, bool shows_inuse) {
    struct feed *feed = visit->site->feed;
    if (!take_fresh(visit, visit->arrival_nanos))
        return false;
    if (!ledger_records(&feed->ledger, subject)) {
        feed_release(feed);
        return answer_refuse(visit->answer, MHD_HTTP_NOT_FOUND,
                             subject == SUBJECT_CPU ? "the recording does not sample CPU time"
                                                    : "the recording does not sample allocation");
    }
    return visit->seconds ? give_difference(visit, subject, shows_inuse)
                          : give_window(visit, &feed->ledger.lifetime, NULL, shows_inuse);
}

static bool give_heap(struct visit *visit) {
    return give_profile(visit, SUBJECT_HEAP, true);
}

static bool give_allocs(struct visit *visit) {
    return give_profile(visit, SUBJECT_HEAP, false);
}

static bool give_cpu(struct visit *visit) {
    return give_profile(visit, SUBJECT_CPU, false);
}

static const struct page {
    const char *path, *content_type;
    bool (*give)(struct visit *visit);
    bool takes_seconds;
    uint64_t default_seconds;
} pages[] = {
    {"/", "text/html; charset=utf-8", give_report, false, 0},
    {"/recording.pb.gz", BINARY_TYPE, give_recording, false, 0},
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", give_metrics, false, 0},
    {"/debug/pprof/heap", BINARY_TYPE, give_heap, true, 0},
    {"/debug/pprof/allocs", BINARY_TYPE, give_allocs, true, 0},
    {"/debug/pprof/profile", BINARY_TYPE, give_cpu, true, DEFAULT_CPU_SECONDS},
};

static bool read_query(struct visit *visit, const struct page *page) {
    const char *seconds =
        MHD_lookup_connection_value(visit->connection, MHD_GET_ARGUMENT_KIND, "seconds");
    const char *gc = MHD_lookup_connection_value(visit->connection, MHD_GET_ARGUMENT_KIND, "gc");
    visit->seconds = page->default_seconds;
    if (seconds && page->takes_seconds &&
        (!quantity_parse(seconds, count_units, &visit->seconds) || visit->seconds < 1 ||
         visit->seconds > PAGES_MAX_SECONDS))
        return answer_refuse(visit->answer, MHD_HTTP_BAD_REQUEST,
                             "seconds is a whole number from 1 to " TEXT(PAGES_MAX_SECONDS));
    visit->wants_gc = gc && *gc && strcmp(gc, "0") != 0;
    return !visit->wants_gc || visit->site->options->http_may_collect ||
           answer_refuse(visit->answer, MHD_HTTP_FORBIDDEN,
                         "a request may force a collection only with the option httpgc=on");
}

static void refuse_path(struct answer *answer) {
    struct buffer text = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(pages); i++)
        buffer_printf(&text, "%s %s", i ? "" : "there is no such page; there are", pages[i].path);
    answer_refuse(answer, MHD_HTTP_NOT_FOUND, buffer_string(&text));
    buffer_deinit(&text);
}

void pages_answer(const struct site *site, struct MHD_Connection *connection, const char *path,
                  struct answer *answer) {
    const struct page *page = pages;
    while (strcmp(page->path, path) != 0) {
        if (++page == pages + ARRAY_LENGTH(pages)) {
            refuse_path(answer);
            return;
        }
    }
    struct visit visit = {.site = site,
                          .connection = connection,
                          .arrival_nanos = clock_nanos(CLOCK_MONOTONIC),
                          .answer = answer,
                          .error = &answer->refusal};
    if (!read_query(&visit, page))
        return;
    if (visit.seconds && ++waiting_count > PAGES_MAX_WAITING) {
        answer_refuse(answer, MHD_HTTP_TOO_MANY_REQUESTS,
                      TEXT(PAGES_MAX_WAITING) " requests are waiting out their seconds already");
    } else if (page->give(&visit)) {
        answer->status = MHD_HTTP_OK;
        answer->content_type = page->content_type;
    } else if (answer->fd >= 0) {
        close(answer->fd);
        answer->fd = -1;
    }
    waiting_count -= visit.seconds > 0;
}
