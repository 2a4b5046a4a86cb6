/* Switches JVMTI events, while no thread is attaching through JNI. Ordinary threads; holds no
 * memory.
 *
 * A switch makes the JVM write to every thread that it has a JVMTI state for, so it should not come
 * between a failed attach and the repair in jvm/orphans.h. Each side waits for the other only
 * briefly: either may be held up by a debugger, or by the other. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>

void events_switch(jvmtiEnv *jvmti, jvmtiEvent event, bool is_on);

/* For other calls that must not meet an attach. The result goes to events_admit_attaches. */
bool events_bar_attaches(void);
void events_admit_attaches(bool were_barred);

/* Around an attach. Any number of threads may hold back the others' switches. */
void events_hold_back(void);
void events_let_go(void);
