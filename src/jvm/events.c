#include "jvm/events.h"

#include <pthread.h>

#include "os/clock.h"

#define PATIENCE_NANOS (250 * NANOS_PER_MILLI)

static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static THREAD_LOCAL bool holds_back;

bool events_bar_attaches(void) {
    struct timespec deadline = clock_deadline(PATIENCE_NANOS);
    return pthread_rwlock_timedwrlock(&lock, &deadline) == 0;
}

void events_admit_attaches(bool were_barred) {
    if (were_barred)
        pthread_rwlock_unlock(&lock);
}

void events_switch(jvmtiEnv *jvmti, jvmtiEvent event, bool is_on) {
    bool held_back = holds_back;
    events_let_go();
    bool are_barred = events_bar_attaches();
    (*jvmti)->SetEventNotificationMode(jvmti, is_on ? JVMTI_ENABLE : JVMTI_DISABLE, event, NULL);
    events_admit_attaches(are_barred);
    if (held_back)
        events_hold_back();
}

void events_hold_back(void) {
    struct timespec deadline = clock_deadline(PATIENCE_NANOS);
    holds_back = holds_back || pthread_rwlock_timedrdlock(&lock, &deadline) == 0;
}

void events_let_go(void) {
    if (holds_back)
        pthread_rwlock_unlock(&lock);
    holds_back = false;
}
