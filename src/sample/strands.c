#include "sample/strands.h"

#include <pthread.h>
#include <string.h>

#include "base/memory.h"
#include "jvm/events.h"
#include "jvm/features.h"
#include "jvm/thread.h"
#include "sample/alloc.h"
#include "sample/clocks.h"
#include "sample/scope_pool.h"
#include "sample/scopes.h"

/* Thread ids are serial numbers, so they spread evenly. */
#define BUCKETS 65536
#define LOCKS 64
#define MAX_WAITING 100000

struct entry {
    struct strand strand;
    struct entry *next;
    uint32_t matched_epoch;
    bool is_waiting; /* made for a choice, and not yet met running */
};

static struct entry *buckets[BUCKETS];
static struct { _Alignas(CACHE_LINE_BYTES) pthread_mutex_t mutex; } locks[LOCKS];
static _Atomic uint32_t waiting_count;
static _Atomic bool is_following;

/* The link to the thread's entry or to where it belongs, valid until unlock_id. */
static struct entry **lock_id(int64_t java_id) {
    pthread_mutex_lock(&locks[(uint64_t)java_id % LOCKS].mutex);
    struct entry **link = &buckets[(uint64_t)java_id % BUCKETS];
    while (*link && (*link)->strand.java_id != java_id)
        link = &(*link)->next;
    return link;
}

static void unlock_id(int64_t java_id) {
    pthread_mutex_unlock(&locks[(uint64_t)java_id % LOCKS].mutex);
}

static struct entry *create_entry(int64_t java_id, bool is_waiting) {
    struct entry *entry = memory_allocate(sizeof *entry);
    if (entry) {
        entry->strand.java_id = java_id;
        entry->is_waiting = is_waiting;
        if (is_waiting)
            waiting_count++;
    }
    return entry;
}

/* The caller frees it. */
static struct entry *take_entry(int64_t java_id) {
    struct entry **link = lock_id(java_id);
    struct entry *entry = *link;
    if (entry) {
        *link = entry->next;
        if (entry->is_waiting)
            waiting_count--;
    }
    unlock_id(java_id);
    return entry;
}

static void follow_choice(struct thread_record *record, JNIEnv *jni) {
    if (record == thread_self)
        alloc_follow_choice(record, jni);
    else
        alloc_nudge(record);
    if (record->clock && record->clock->is_parked && choice_is_sampled(record))
        clocks_resume(record);
}

int64_t strands_allocated_bytes(struct thread_record *self) {
    return (int64_t)thread_own_allocated_bytes(self) + thread_strand(self)->bytes_offset;
}

static void unmount(struct thread_record *self) {
    struct strand *strand = thread_strand(self);
    self->knows_strand = true;
    if (strand == &self->platform)
        return;
    scopes_pause(self);
    strand->bytes_offset += (int64_t)thread_own_allocated_bytes(self);
    self->mounted_id = 0;
    self->strand = &self->platform;
}

static void match_virtual_name(struct entry *entry, JNIEnv *jni, jthread thread) {
    uint32_t epoch = choice_epoch();
    if (entry->matched_epoch == epoch)
        return;
    entry->matched_epoch = epoch;
    char name[THREAD_NAME_BYTES] = "";
    if (choice_has_patterns())
        thread_read_name(jni, thread, name);
    if (name[0])
        choice_match(name, &entry->strand.by_pattern);
    else
        entry->strand.by_pattern = (struct choice){0};
}

static void mount(struct thread_record *self, JNIEnv *jni, jthread thread) {
    unmount(self);
    int64_t java_id = thread_read_id(jni, thread);
    self->mounted_id = java_id;
    self->keeps_timer = true;
    struct entry **link = lock_id(java_id);
    if (!*link)
        *link = create_entry(java_id, false);
    struct entry *entry = *link;
    if (entry && entry->is_waiting) {
        entry->is_waiting = false;
        waiting_count--;
    }
    unlock_id(java_id);
    if (!entry)
        return;
    match_virtual_name(entry, jni, thread);
    entry->strand.bytes_offset -= (int64_t)thread_own_allocated_bytes(self);
    self->strand = &entry->strand;
    scopes_resume(self);
    follow_choice(self, jni);
}

/* The JVM calls these two through a variadic type; the first arguments are passed the same way. */
static void JNICALL on_mount(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti;
    struct thread_record *self = thread_self ? thread_self : threads_claim(jni);
    if (self)
        mount(self, jni, thread);
}

static void JNICALL on_unmount(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti, (void)thread;
    if (thread_self) {
        unmount(thread_self);
        alloc_follow_choice(thread_self, jni);
    }
}

void JNICALL strands_on_virtual_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti;
    struct thread_record *self = thread_self;
    if (self)
        unmount(self);
    struct entry *entry = take_entry(thread_read_id(jni, thread));
    if (entry && self)
        scopes_close_all(self, &entry->strand);
    memory_free(entry);
}

static void enable_extension(jvmtiEnv *jvmti, const jvmtiExtensionEventInfo *event,
                             const char *name, jvmtiEventThreadStart callback) {
    if (strcmp(event->id, name) != 0)
        return;
    (*jvmti)->SetExtensionEventCallback(jvmti, event->extension_event_index,
                                        (jvmtiExtensionEvent)(void *)callback);
    events_switch(jvmti, (jvmtiEvent)event->extension_event_index, true);
}

static void release_event(jvmtiEnv *jvmti, const jvmtiExtensionEventInfo *event) {
    for (jint i = 0; i < event->param_count; i++)
        (*jvmti)->Deallocate(jvmti, (unsigned char *)event->params[i].name);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)event->params);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)event->id);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)event->short_description);
}

void strands_follow_virtual_threads(jvmtiEnv *jvmti) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    jvmtiCapabilities capability = {0};
    ((uint8_t *)&capability)[CAPABILITY_VIRTUAL_THREADS_BIT / 8] =
        1 << CAPABILITY_VIRTUAL_THREADS_BIT % 8;
    jint count;
    jvmtiExtensionEventInfo *events;
    pthread_mutex_lock(&lock);
    if (!is_following && features.java_version >= 21 && features.thread_counters &&
        features.thread_id && !(*jvmti)->AddCapabilities(jvmti, &capability) &&
        !(*jvmti)->GetExtensionEvents(jvmti, &count, &events)) {
        /* In this order, whatever is heard to begin is heard to end. */
        events_switch(jvmti, (jvmtiEvent)EVENT_VIRTUAL_THREAD_END, true);
        for (jint i = 0; i < count; i++)
            enable_extension(jvmti, &events[i], "com.sun.hotspot.events.VirtualThreadUnmount",
                             on_unmount);
        for (jint i = 0; i < count; i++) {
            enable_extension(jvmti, &events[i], "com.sun.hotspot.events.VirtualThreadMount",
                             on_mount);
            release_event(jvmti, &events[i]);
        }
        (*jvmti)->Deallocate(jvmti, (unsigned char *)events);
        is_following = true;
    }
    pthread_mutex_unlock(&lock);
}

/* A virtual thread may have been mounted before we began to follow them. */
struct thread_record *strands_find_self(jvmtiEnv *jvmti, JNIEnv *jni) {
    struct thread_record *self = thread_self ? thread_self : threads_claim(jni);
    jthread thread = NULL;
    if (!self || !self->vm_thread)
        return NULL;
    if (is_following && !(*jvmti)->GetCurrentThread(jvmti, &thread) &&
        thread_read_id(jni, thread) != self->platform.java_id)
        mount(self, jni, thread);
    (*jni)->DeleteLocalRef(jni, thread);
    self->knows_strand = true;
    return self;
}

static void take_waiting_choice(struct thread_record *record) {
    struct entry *entry = waiting_count ? take_entry(record->platform.java_id) : NULL;
    if (entry) {
        record->keeps_timer = true;
        choice_merge(&entry->strand.by_api, &record->platform.by_api);
        memory_free(entry);
    }
}

static bool match_name(struct thread_record *record) {
    char name[THREAD_NAME_BYTES];
    return thread_copy_name(record, name) && choice_match(name, &record->platform.by_pattern);
}

void strands_on_thread_start(struct thread_record *self) {
    take_waiting_choice(self);
    if (choice_has_patterns())
        match_name(self);
}

void strands_on_thread_end(struct thread_record *self) {
    unmount(self);
    scopes_close_all(self, &self->platform);
    scope_pool_return_spares(self);
}

void strands_rematch(struct thread_record *record, JNIEnv *jni) {
    if (match_name(record))
        follow_choice(record, jni);
}

static void deliver_choice(struct thread_record *record, JNIEnv *jni, void *java_id) {
    if (record->platform.java_id == *(int64_t *)java_id)
        take_waiting_choice(record);
    else if (record->mounted_id != *(int64_t *)java_id)
        return;
    follow_choice(record, jni);
}

bool strands_choose(JNIEnv *jni, int64_t java_id, const struct choice *choice) {
    struct thread_record *self = thread_self;
    if (self && thread_strand(self)->java_id == java_id) {
        self->keeps_timer = true;
        choice_merge(choice, &thread_strand(self)->by_api);
        follow_choice(self, jni);
        return true;
    }
    struct entry **link = lock_id(java_id);
    if (!*link && waiting_count < MAX_WAITING)
        *link = create_entry(java_id, true);
    bool is_kept = *link != NULL;
    if (is_kept)
        choice_merge(choice, &(*link)->strand.by_api);
    unlock_id(java_id);
    threads_for_each(jni, deliver_choice, &java_id);
    return is_kept;
}
