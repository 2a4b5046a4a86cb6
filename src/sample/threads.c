#include "sample/threads.h"

#include <pthread.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "jvm/events.h"
#include "jvm/features.h"
#include "jvm/names.h"
#include "jvm/thread.h"
#include "os/thread_timer.h"

/* More than a native frame starts with, or else asking for room changes nothing. */
#define OTHER_LOCAL_REFERENCES 64

THREAD_LOCAL struct thread_record *thread_self;

/* Guards the lists and the writing of names. Never held while calling the JVM. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
/* Keeps threads from ending, for whoever must call the JVM about them. Taken before list_lock. */
static pthread_mutex_t ending_lock = PTHREAD_MUTEX_INITIALIZER;

static struct thread_record *running;
static struct thread_record *ended;
static struct thread_record *unclaimed[256]; /* those of `running` that were adopted */
static uint64_t last_name_serial;
static bool keeps_ended;

static void list_add(struct thread_record **list, struct thread_record *record) {
    record->next = *list;
    if (record->next)
        record->next->link = &record->next;
    record->link = list;
    *list = record;
}

static void list_remove(struct thread_record *record) {
    *record->link = record->next;
    if (record->next)
        record->next->link = record->link;
}

void thread_read_name(JNIEnv *jni, jthread thread, char name[THREAD_NAME_BYTES]) {
    enum {
        MAX_UNITS = THREAD_NAME_BYTES - 1,
        MAX_BYTES_PER_UNIT = 3
    };
    name[0] = '\0';
    jstring string =
        features.thread_name ? (*jni)->GetObjectField(jni, thread, features.thread_name) : NULL;
    if (!string)
        return;
    char modified[MAX_UNITS * MAX_BYTES_PER_UNIT + 1] = "";
    jsize units = (*jni)->GetStringLength(jni, string);
    (*jni)->GetStringUTFRegion(jni, string, 0, MIN(units, MAX_UNITS), modified);
    (*jni)->DeleteLocalRef(jni, string);
    *names_utf8((struct jvm_text){modified, strnlen(modified, MAX_UNITS)}, name) = '\0';
}

static void store_name(struct thread_record *record, const char *name) {
    pthread_mutex_lock(&list_lock);
    if (!record->name_serial || strcmp(record->name, name) != 0) {
        record->name_serial = 0;
        atomic_thread_fence(memory_order_release);
        memcpy(record->name, name, strlen(name) + 1);
        record->name_serial = ++last_name_serial;
    }
    pthread_mutex_unlock(&list_lock);
}

void thread_refresh_name(struct thread_record *record, JNIEnv *jni) {
    char name[THREAD_NAME_BYTES] = "";
    if (record->java_thread)
        thread_read_name(jni, record->java_thread, name);
    store_name(record, name);
}

uint64_t thread_copy_name(const struct thread_record *record, char name[THREAD_NAME_BYTES]) {
    static const char changing[] = "[being renamed]";
    uint64_t serial = record->name_serial;
    memccpy(name, record->name, '\0', THREAD_NAME_BYTES);
    atomic_thread_fence(memory_order_acquire);
    if (serial && serial == record->name_serial)
        return serial;
    memcpy(name, changing, sizeof changing);
    return 0;
}

int64_t thread_read_id(JNIEnv *jni, jthread thread) {
    return features.thread_id ? (*jni)->GetLongField(jni, thread, features.thread_id) : 0;
}

static uintptr_t read_vm_thread(JNIEnv *jni, jthread thread) {
    return (uintptr_t)(*jni)->GetLongField(jni, thread, features.thread_vm_thread);
}

/* The reference to the name, as a number. It can only stay the same over a renaming if a collection
 * came between. */
static uint64_t read_name_stamp(JNIEnv *jni, jthread thread) {
    return features.narrow_references
               ? (uint32_t)(*jni)->GetIntField(jni, thread, features.thread_name)
               : (uint64_t)(*jni)->GetLongField(jni, thread, features.thread_name);
}

bool thread_check_name(struct thread_record *self, JNIEnv *jni, jthread thread,
                       char virtual_name[THREAD_NAME_BYTES]) {
    uint64_t stamp = 0;
    uint32_t collections = 0;
    if (!thread)
        return false;
    if (LIKELY(features.raw_fields && features.thread_name)) {
        collections = peek_u32(layout.code.collection_count);
        stamp = read_name_stamp(jni, thread);
        if (LIKELY(stamp == self->name_stamp && collections == self->name_collections))
            return false;
    }
    thread_read_name(jni, thread, virtual_name);
    if (!features.thread_vm_thread || read_vm_thread(jni, thread) != 0) {
        if (strcmp(virtual_name, self->name) != 0)
            store_name(self, virtual_name);
    } else if (virtual_name[0]) {
        return true;
    }
    self->name_stamp = stamp;
    self->name_collections = collections;
    return false;
}

static struct thread_record *create_record(JNIEnv *jni, jthread thread, uintptr_t vm_thread) {
    struct thread_record *record = memory_allocate(sizeof *record);
    if (!record)
        return NULL;
    record->vm_thread = vm_thread;
    record->strand = &record->platform;
    record->platform.java_id = thread_read_id(jni, thread);
    record->tid = vm_thread ? vm_thread_tid(vm_thread) : thread_own_id();
    record->java_thread = (*jni)->NewGlobalRef(jni, thread);
    thread_refresh_name(record, jni);
    return record;
}

static void destroy_record(JNIEnv *jni, struct thread_record *record) {
    (*jni)->DeleteGlobalRef(jni, record->java_thread);
    memory_free(record);
}

static struct thread_record **unclaimed_bucket(uintptr_t vm_thread) {
    return &unclaimed[hash_word(vm_thread, 0) % ARRAY_LENGTH(unclaimed)];
}

static bool has_started_meanwhile(uintptr_t vm_thread) {
    const struct thread_record *record = running;
    while (record && record->vm_thread != vm_thread)
        record = record->next;
    return record != NULL;
}

static void adopt(JNIEnv *jni, jthread thread, struct thread_record **adopted) {
    uintptr_t vm_thread = read_vm_thread(jni, thread);
    struct thread_record *record = vm_thread ? create_record(jni, thread, vm_thread) : NULL;
    if (!record)
        return;
    pthread_mutex_lock(&list_lock);
    bool is_new = !has_started_meanwhile(vm_thread);
    if (is_new) {
        list_add(adopted, record);
        record->next_unclaimed = *unclaimed_bucket(vm_thread);
        *unclaimed_bucket(vm_thread) = record;
    }
    pthread_mutex_unlock(&list_lock);
    if (!is_new)
        destroy_record(jni, record);
}

/* We must hear the end of every thread that we adopt. The lock holds back those that end from here
 * on. Those that are past that point are marked as exiting by the next safepoint, which asking for
 * stacks brings about. */
void threads_follow(jvmtiEnv *jvmti, JNIEnv *jni) {
    jint count;
    jvmtiStackInfo *threads;
    pthread_mutex_lock(&ending_lock);
    events_switch(jvmti, JVMTI_EVENT_THREAD_END, true);
    events_switch(jvmti, JVMTI_EVENT_THREAD_START, true);
    if (features.thread_counters && !(*jvmti)->GetAllStackTraces(jvmti, 0, &threads, &count)) {
        /* Or -Xcheck:jni warns of the references that JVMTI has just made. */
        if ((*jni)->EnsureLocalCapacity(jni, count + OTHER_LOCAL_REFERENCES) != JNI_OK)
            (*jni)->ExceptionClear(jni);
        /* A list of their own keeps the search above short. */
        struct thread_record *adopted = NULL;
        for (jint i = 0; i < count; i++) {
            adopt(jni, threads[i].thread, &adopted);
            (*jni)->DeleteLocalRef(jni, threads[i].thread);
        }
        pthread_mutex_lock(&list_lock);
        for (struct thread_record *record; (record = adopted);) {
            list_remove(record);
            list_add(&running, record);
        }
        pthread_mutex_unlock(&list_lock);
        (*jvmti)->Deallocate(jvmti, (unsigned char *)threads);
    }
    pthread_mutex_unlock(&ending_lock);
}

static struct thread_record *claim_locked(JNIEnv *jni, struct thread_record *otherwise) {
    struct thread_record **link = unclaimed_bucket(vm_thread_of(jni));
    while (*link && (*link)->vm_thread != vm_thread_of(jni))
        link = &(*link)->next_unclaimed;
    struct thread_record *record = *link;
    if (record) {
        *link = record->next_unclaimed;
    } else if (otherwise) {
        record = otherwise;
        list_add(&running, record);
    } else {
        return NULL;
    }
    if (record->vm_thread)
        record->stack_base = peek_word(record->vm_thread + layout.thread.stack_base);
    return thread_self = record;
}

struct thread_record *threads_claim(JNIEnv *jni) {
    pthread_mutex_lock(&list_lock);
    struct thread_record *record = claim_locked(jni, NULL);
    pthread_mutex_unlock(&list_lock);
    return record;
}

struct thread_record *threads_on_start(JNIEnv *jni, jthread thread) {
    if (thread_self)
        return NULL;
    struct thread_record *created =
        create_record(jni, thread, features.thread_counters ? vm_thread_of(jni) : 0);
    pthread_mutex_lock(&list_lock);
    struct thread_record *record = claim_locked(jni, created);
    pthread_mutex_unlock(&list_lock);
    if (created && created != record)
        destroy_record(jni, created);
    return record;
}

void threads_on_end(JNIEnv *jni, void (*before_end)(struct thread_record *self)) {
    if (thread_self)
        thread_refresh_name(thread_self, jni);
    pthread_mutex_lock(&ending_lock);
    struct thread_record *record = thread_self ? thread_self : threads_claim(jni);
    jobject java_thread = NULL;
    if (record) {
        before_end(record);
        thread_self = NULL;
        java_thread = record->java_thread;
        pthread_mutex_lock(&list_lock);
        if (record->vm_thread)
            record->bytes_at_end = vm_thread_allocated_bytes(record->vm_thread);
        record->vm_thread = 0;
        list_remove(record);
        bool is_kept = keeps_ended;
        if (is_kept)
            list_add(&ended, record);
        pthread_mutex_unlock(&list_lock);
        if (!is_kept)
            memory_free(record);
    }
    pthread_mutex_unlock(&ending_lock);
    (*jni)->DeleteGlobalRef(jni, java_thread);
}

void threads_for_each(JNIEnv *jni,
                      void (*act)(struct thread_record *record, JNIEnv *jni, void *context),
                      void *context) {
    pthread_mutex_lock(&ending_lock);
    pthread_mutex_lock(&list_lock);
    struct thread_record *first = running;
    pthread_mutex_unlock(&list_lock);
    /* Starting threads only add to the head of the list. */
    for (struct thread_record *record = first; record; record = record->next)
        act(record, jni, context);
    pthread_mutex_unlock(&ending_lock);
}

void threads_hold(void) {
    pthread_mutex_lock(&list_lock);
}

void threads_release(void) {
    pthread_mutex_unlock(&list_lock);
}

void threads_try_newest(bool (*attempt)(uintptr_t vm_thread)) {
    enum {
        MAX_ATTEMPTS = 8
    };
    pthread_mutex_lock(&list_lock);
    const struct thread_record *record = running;
    for (int i = 0; record && i < MAX_ATTEMPTS && !attempt(record->vm_thread); i++)
        record = record->next;
    pthread_mutex_unlock(&list_lock);
}

void threads_begin_totals(bool is_from_now) {
    pthread_mutex_lock(&list_lock);
    keeps_ended = true;
    for (struct thread_record *record = running; record; record = record->next) {
        if (is_from_now && record->vm_thread)
            record->bytes_at_start = vm_thread_allocated_bytes_of_other(record->vm_thread);
        for (int kind = 0; kind < THREAD_COUNT_KINDS; kind++)
            record->counts_at_start[kind] = record->counts[kind];
        record->has_gap = false;
        record->resume_bytes = 0;
    }
    pthread_mutex_unlock(&list_lock);
}

static void ignore_totals(void *context, const struct thread_totals *totals) {
    (void)context, (void)totals;
}

void threads_end_totals(void) {
    pthread_mutex_lock(&list_lock);
    keeps_ended = false;
    pthread_mutex_unlock(&list_lock);
    threads_reap(ignore_totals, NULL);
}

/* What a late event would own up to, for a thread that may never have one. Any other that is past
 * its point may just be clearing a large array, whose sample is still to come. */
static uint64_t overdue_bytes(const struct thread_record *record, uint64_t counter_bytes) {
    uint64_t point = record->gap.point;
    if (!record->has_gap || record->resume_bytes || point >= counter_bytes ||
        (record->vm_thread && !features.allocates_silently))
        return 0;
    return record->gap.interval_bytes + (counter_bytes - point);
}

static void visit_record(struct thread_record *record, bool takes, thread_visitor *visit,
                         void *context) {
    uint64_t bytes = record->vm_thread ? vm_thread_allocated_bytes_of_other(record->vm_thread)
                                       : record->bytes_at_end;
    struct thread_totals totals = {
        .name = record->name,
        .home = record->home,
        .allocated_bytes = (int64_t)(bytes - record->bytes_at_start),
    };
    for (int kind = 0; kind < THREAD_COUNT_KINDS; kind++)
        totals.counts[kind] = (int64_t)(record->counts[kind] - record->counts_at_start[kind]);
    totals.counts[THREAD_UNATTRIBUTED_BYTES] +=
        (int64_t)(thread_bytes_since(record->resume_bytes, bytes) + overdue_bytes(record, bytes));
    visit(context, &totals);
    if (!takes)
        return;
    record->bytes_at_start += MAX(totals.allocated_bytes, 0);
    for (int kind = 0; kind < THREAD_COUNT_KINDS; kind++)
        record->counts_at_start[kind] += MAX(totals.counts[kind], 0);
}

void threads_reap(thread_visitor *visit, void *context) {
    pthread_mutex_lock(&list_lock);
    struct thread_record *record = ended;
    ended = NULL;
    pthread_mutex_unlock(&list_lock);
    while (record) {
        struct thread_record *next = record->next;
        visit_record(record, false, visit, context);
        memory_free(record);
        record = next;
    }
}

void threads_visit(bool takes, thread_visitor *visit, void *context) {
    pthread_mutex_lock(&list_lock);
    for (struct thread_record *record = running; record; record = record->next)
        visit_record(record, takes, visit, context);
    for (struct thread_record *record = ended; record; record = record->next)
        visit_record(record, takes, visit, context);
    pthread_mutex_unlock(&list_lock);
}
