/* What the calling thread is, and what it is doing. Safe in a signal handler.
 *
 * An application can give its threads any name, so a name counts only for a thread that the JVM
 * made for itself. Those are told apart by their C++ class: application threads all have the vtable
 * of the main thread, and a thread that the JVM does not know has no Thread at all. */
#pragma once

#include <stdatomic.h>

#include "os/symbols.h"

/* The values are those of jtally.h. */
enum activity {
    ACTIVITY_JAVA,
    ACTIVITY_NATIVE,
    ACTIVITY_GC,
    ACTIVITY_JIT,
    ACTIVITY_VM,
    ACTIVITY_PROFILER,
    ACTIVITY_COUNT,
};

const char *activity_name(enum activity activity);

/* Room for the kernel's name of a thread, with its cut-off ending restored. */
#define OS_THREAD_NAME_BYTES 32

struct doing {
    enum activity activity;
    enum activity home;  /* what such a thread is mostly in */
    uintptr_t vm_thread; /* 0 for a thread that the JVM does not know */
    bool runs_java;
    bool is_vm_thread, is_compiler;
};

/* Saves asking the kernel for the name of one of the JVM's own threads each time. Starts zeroed. */
struct thread_kind {
    bool is_settled, is_vm_thread;
    enum activity home;
    uint64_t name_hash;
    char name[OS_THREAD_NAME_BYTES]; /* valid UTF-8; not read for an announced application thread */
};

/* Set for good on the agent's own threads, and on any other while it takes an allocation sample. */
extern THREAD_LOCAL bool activity_is_ours, activity_is_sampling;

/* `announced` is the thread's JavaThread if JVMTI has told of it, and otherwise 0. */
void activity_of_self(uintptr_t announced, struct thread_kind *kind, struct doing *doing);

enum activity activity_by_state(uintptr_t java_thread);

/* The home of a thread with this name from the kernel, if the JVM made it; NATIVE for a name that
 * the JVM does not use. Restores the name's ending. */
enum activity activity_by_name(char name[OS_THREAD_NAME_BYTES]);

/* For the JVMTI events around each pause of the collector. */
void activity_set_collecting(bool is_collecting);

/* Ordinary threads. It takes a millisecond, and finds nothing in a stripped JVM. */
void activity_find_operation_address(struct symbols *symbols);

/* The next two may fault, so they run under os/guard.h. */

/* On the VM thread alone, as an operation lives on its requester's stack: the vtable of the current
 * one, or 0. */
library_location activity_vm_operation(void);

/* On a compiler thread: the method that it is compiling, or 0. */
uintptr_t activity_compiled_method(uintptr_t vm_thread, uint8_t *tier, uint32_t *compile_id);
