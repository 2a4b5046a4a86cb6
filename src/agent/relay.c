#include "agent/relay.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "agent/complaints.h"
#include "agent/server.h"
#include "base/memory.h"
#include "control/relay_keeper.h"
#include "jvm/activity.h"
#include "os/clock.h"
#include "os/worker.h"

#define EXIT_PATIENCE_NANOS (2 * NANOS_PER_SECOND)
#define FIRST_RECONNECT_NANOS NANOS_PER_SECOND
#define LONGEST_RECONNECT_NANOS (60 * NANOS_PER_SECOND)

/* Its thread frees it, which may be after the next recording has begun. */
struct duty {
    struct relay_keeper keeper;
    struct buffer options, program;
    char library[PATH_MAX];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_ended = PTHREAD_COND_INITIALIZER;
static struct duty *current;

static void duty_destroy(struct duty *duty) {
    pthread_mutex_lock(&lock);
    if (current == duty)
        current = NULL;
    pthread_cond_broadcast(&has_ended);
    pthread_mutex_unlock(&lock);
    if (duty->keeper.stop_fd >= 0)
        close(duty->keeper.stop_fd);
    buffer_deinit(&duty->options);
    buffer_deinit(&duty->program);
    memory_free(duty);
}

static void *run(void *argument) {
    struct duty *duty = argument;
    activity_is_ours = true;
    Dl_info library = {.dli_fname = "libjtally.so"};
    dladdr(&current, &library);
    duty->keeper.neighbour =
        realpath(library.dli_fname, duty->library) ? duty->library : library.dli_fname;
    for (int64_t pause_nanos = FIRST_RECONNECT_NANOS;;
         pause_nanos = MIN(2 * pause_nanos, LONGEST_RECONNECT_NANOS)) {
        struct error error;
        int channel = server_connect(&error);
        if (channel < 0) {
            relay_keeper_say(&duty->keeper, error.message);
        } else {
            relay_keeper_run(&duty->keeper, channel);
            close(channel);
        }
        if (relay_keeper_await_stop(&duty->keeper, pause_nanos))
            break;
    }
    duty_destroy(duty);
    return NULL;
}

static bool start(const struct options *options, struct error *error) {
    struct duty *duty = memory_allocate(sizeof *duty);
    if (!duty)
        return error_out_of_memory(error);
    options_serialize(options, &duty->options);
    if (options->relay.program)
        buffer_append_string(&duty->program, options->relay.program);
    duty->keeper = (struct relay_keeper){
        .options = buffer_string(&duty->options),
        .program = options->relay.program ? buffer_string(&duty->program) : NULL,
        .stop_fd = eventfd(0, EFD_CLOEXEC),
        .say = complain,
    };
    pthread_mutex_lock(&lock);
    current = duty;
    pthread_mutex_unlock(&lock);
    if (duty->keeper.stop_fd < 0)
        error_set_errno(error, "cannot open a descriptor");
    else if (duty->options.failed || duty->program.failed)
        error_out_of_memory(error);
    else if (worker_start("jtally relay", run, duty, NULL, error))
        return true;
    duty_destroy(duty);
    return false;
}

void relay_start(const struct options *options) {
    struct error error;
    if (options_want_relay(options) && !start(options, &error)) {
        error_prefix(&error, "cannot start the relay");
        complain(error.message);
    }
}

void relay_stop(void) {
    struct timespec deadline = clock_deadline(EXIT_PATIENCE_NANOS);
    pthread_mutex_lock(&lock);
    if (current)
        eventfd_write(current->keeper.stop_fd, 1);
    while (current && pthread_cond_timedwait(&has_ended, &lock, &deadline) == 0)
        continue;
    bool is_late = current != NULL;
    current = NULL;
    pthread_mutex_unlock(&lock);
    if (is_late)
        complaints_print("no longer waiting for the relay, whose last push may be lost");
}
