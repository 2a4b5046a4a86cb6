/* Preloaded, it fails the agent's requests for memory and threads, one place at a time.
 *
 * A place is a chain of calls. The file CHAOS_PLACES lists those that have had their turn, so runs
 * go on where the last one stopped, however their threads interleave. With CHAOS_FAMINE set, all
 * later requests fail too, until Starved.java rearms. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <jni.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_PLACES 65536
#define MAX_FRAMES 32
#define OWN_FRAMES 2

void *libc_malloc(size_t bytes) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t bytes) __asm__("__libc_calloc");
void *libc_realloc(void *block, size_t bytes) __asm__("__libc_realloc");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t places[MAX_PLACES];
static size_t place_count;
static int places_file = -1;
static int place_frames;
static bool is_famine;
static atomic_bool has_failed;
static _Atomic uintptr_t agent_start, agent_end;

__attribute__((constructor)) static void read_places(void) {
    const char *path = getenv("CHAOS_PLACES");
    const char *frames = getenv("CHAOS_PLACE_FRAMES");
    if (!path || !frames)
        abort();
    void *warming[1];
    backtrace(warming, 1); /* Its first call loads a library. */
    is_famine = getenv("CHAOS_FAMINE");
    place_frames = (int)strtol(frames, NULL, 10);
    places_file = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    ssize_t bytes = read(places_file, places, sizeof places);
    if (bytes < 0)
        abort();
    place_count = (size_t)bytes / sizeof *places;
}

static bool is_in_agent(void *address) {
    struct dl_find_object found;
    if (!agent_end && places_file >= 0 && _dl_find_object(address, &found) == 0 &&
        strstr(found.dlfo_link_map->l_name, "libjtally")) {
        agent_start = (uintptr_t)found.dlfo_map_start;
        agent_end = (uintptr_t)found.dlfo_map_end;
    }
    return (uintptr_t)address >= agent_start && (uintptr_t)address < agent_end;
}

static __attribute__((noinline)) bool must_fail(void *caller) {
    if (!is_in_agent(caller) || (has_failed && !is_famine))
        return false;
    void *frames[MAX_FRAMES];
    int count = backtrace(frames, MAX_FRAMES);
    uint64_t place = 0;
    for (int i = OWN_FRAMES; i < count && i < OWN_FRAMES + place_frames; i++)
        if (is_in_agent(frames[i]))
            place = place * 1000003 + ((uintptr_t)frames[i] - agent_start);

    pthread_mutex_lock(&lock);
    size_t index = 0;
    while (index < place_count && places[index] != place)
        index++;
    bool is_turn = !has_failed && index == place_count && place_count < MAX_PLACES;
    if (is_turn) {
        places[place_count++] = place;
        has_failed = write(places_file, &place, sizeof place) == sizeof place;
    }
    pthread_mutex_unlock(&lock);
    bool fails = is_turn || (has_failed && is_famine);
    if (fails)
        errno = ENOMEM;
    return fails;
}

#define MUST_FAIL() must_fail(__builtin_return_address(0))

JNIEXPORT void *malloc(size_t size) {
    return MUST_FAIL() ? NULL : libc_malloc(size);
}

JNIEXPORT void *calloc(size_t nmemb, size_t size) {
    return MUST_FAIL() ? NULL : libc_calloc(nmemb, size);
}

JNIEXPORT void *realloc(void *ptr, size_t size) {
    return MUST_FAIL() ? NULL : libc_realloc(ptr, size);
}

JNIEXPORT void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset) {
    return MUST_FAIL() ? MAP_FAILED : (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
}

/* Nothing in these runs names a new address. */
JNIEXPORT void *mremap(void *addr, size_t old_len, size_t new_len, int flags, ...) {
    return MUST_FAIL() ? MAP_FAILED : (void *)syscall(SYS_mremap, addr, old_len, new_len, flags);
}

JNIEXPORT int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
                             void *(*start_routine)(void *), void *arg) {
    __typeof__(&pthread_create) next = dlsym(RTLD_NEXT, "pthread_create");
    return MUST_FAIL() ? EAGAIN : next(newthread, attr, start_routine, arg);
}

JNIEXPORT jboolean JNICALL Java_Starved_rearm(JNIEnv *jni, jclass owner) {
    return atomic_exchange(&has_failed, false);
}
