#include "jvm/activity.h"

#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/hash.h"
#include "jvm/features.h"
#include "jvm/layout.h"
#include "jvm/names.h"
#include "jvm/peek.h"
#include "jvm/vmstructs.h"

#define VM_THREAD_NAME "VM Thread"

THREAD_LOCAL bool activity_is_ours, activity_is_sampling;

static _Atomic uintptr_t operation_address;
static THREAD_LOCAL bool is_in_collection;

const char *activity_name(enum activity activity) {
    static const char *const names[ACTIVITY_COUNT] = {"java", "native", "gc",
                                                      "jit",  "vm",     "profiler"};
    return names[activity];
}

static const struct {
    const char *prefix;
    enum activity home;
    const char *whole; /* for names that the kernel cuts */
} known_threads[] = {
    {"C2 Comp", ACTIVITY_JIT, "C2 CompilerThread"},
    {"C1 Comp", ACTIVITY_JIT, "C1 CompilerThread"},
    {"GC Thread#", ACTIVITY_GC, NULL},
    {"G1 Young RemSet", ACTIVITY_GC, "G1 Young RemSet Sampling"},
    {"G1 ", ACTIVITY_GC, NULL},
    {VM_THREAD_NAME, ACTIVITY_VM, NULL},
    {"ParGC Thread#", ACTIVITY_GC, NULL},
    {"CMS ", ACTIVITY_GC, NULL},
    {"ZWorker", ACTIVITY_GC, NULL},
    {"ZDriver", ACTIVITY_GC, NULL},
    {"ZDirector", ACTIVITY_GC, NULL},
    {"ZStat", ACTIVITY_GC, NULL},
    {"ZUn", ACTIVITY_GC, NULL},
    {"XWorker", ACTIVITY_GC, NULL},
    {"XDriver", ACTIVITY_GC, NULL},
    {"XDirector", ACTIVITY_GC, NULL},
    {"XStat", ACTIVITY_GC, NULL},
    {"XUn", ACTIVITY_GC, NULL},
    {"Shenandoah GC T", ACTIVITY_GC, "Shenandoah GC Threads"},
    {"Shenandoah Cont", ACTIVITY_GC, "Shenandoah Control Thread"},
    {"Shenand", ACTIVITY_GC, NULL},
    {"StrDedup", ACTIVITY_GC, NULL},
    {"StringDedup", ACTIVITY_GC, NULL},
    {"JVMCI", ACTIVITY_JIT, NULL},
    {"Sweeper thread", ACTIVITY_JIT, NULL},
    {"VM Periodic", ACTIVITY_VM, "VM Periodic Task Thread"},
    {"Monitor Deflati", ACTIVITY_VM, "Monitor Deflation Thread"},
    {"Service Thread", ACTIVITY_VM, NULL},
    {"RuntimeWorker", ACTIVITY_VM, NULL},
    {"Safepoint Clean", ACTIVITY_VM, "Safepoint Cleanup Thread"},
    {"jtally ", ACTIVITY_PROFILER, NULL},
};

enum activity activity_by_name(char name[OS_THREAD_NAME_BYTES]) {
    for (size_t i = 0; i < ARRAY_LENGTH(known_threads); i++) {
        const char *prefix = known_threads[i].prefix;
        if (name[0] != prefix[0] || strncmp(name, prefix, strlen(prefix)) != 0)
            continue;
        if (known_threads[i].whole)
            memcpy(name, known_threads[i].whole, strlen(known_threads[i].whole) + 1);
        return known_threads[i].home;
    }
    return ACTIVITY_NATIVE;
}

void activity_set_collecting(bool is_collecting) {
    is_in_collection = is_collecting;
}

/* Each state is followed by that of leaving it. */
enum activity activity_by_state(uintptr_t java_thread) {
    enum {
        IN_NATIVE = 4,
        IN_JAVA = 8
    };
    uint32_t state = peek_u32(java_thread + layout.activity.state) & ~1U;
    if (state == IN_JAVA)
        return ACTIVITY_JAVA;
    return state == IN_NATIVE ? ACTIVITY_NATIVE : ACTIVITY_VM;
}

/* The JVM names its own threads once, but until then a new one has its parent's name. */
static __attribute__((noinline)) void read_kind(struct thread_kind *kind, bool is_jvm_thread) {
    prctl(PR_GET_NAME, kind->name);
    kind->home = activity_by_name(kind->name);
    kind->is_vm_thread = strcmp(kind->name, VM_THREAD_NAME) == 0;
    names_repair(kind->name);
    uint64_t name_hash = hash_bytes(kind->name, strlen(kind->name));
    kind->is_settled =
        is_jvm_thread && kind->home != ACTIVITY_NATIVE && name_hash == kind->name_hash;
    kind->name_hash = name_hash;
}

static void classify_by_name(struct thread_kind *kind, bool is_jvm_thread, struct doing *doing) {
    if (!kind->is_settled)
        read_kind(kind, is_jvm_thread);
    enum activity home = kind->home;
    if (features.activities && doing->vm_thread)
        home = home == ACTIVITY_NATIVE ? ACTIVITY_VM : home;
    else if (features.activities)
        home = ACTIVITY_NATIVE;
    doing->activity = doing->home = home;
    doing->is_vm_thread = home == ACTIVITY_VM && kind->is_vm_thread;
    doing->is_compiler = home == ACTIVITY_JIT && kind->name[0] == 'C';
    if (doing->is_vm_thread &&
        (is_in_collection || (features.activities && peek_u8(layout.activity.is_collecting))))
        doing->activity = ACTIVITY_GC;
}

HOT void activity_of_self(uintptr_t announced, struct thread_kind *kind, struct doing *doing) {
    *doing = (struct doing){.vm_thread = announced};
    if (!announced && features.activities)
        doing->vm_thread = (uintptr_t)pthread_getspecific(layout.activity.thread_key);
    bool is_plain = doing->vm_thread && (!features.activities || peek_word(doing->vm_thread) ==
                                                                     layout.activity.plain_vtable);
    if (!announced || !is_plain)
        classify_by_name(kind, doing->vm_thread && !is_plain, doing);
    doing->runs_java = announced || is_plain;
    if (is_plain || (announced && doing->home == ACTIVITY_VM)) {
        doing->home = ACTIVITY_JAVA;
        doing->activity = features.activities ? activity_by_state(doing->vm_thread) : ACTIVITY_JAVA;
        doing->is_vm_thread = doing->is_compiler = false;
    }
    if (activity_is_ours || activity_is_sampling)
        doing->activity = ACTIVITY_PROFILER;
    if (activity_is_ours)
        doing->home = ACTIVITY_PROFILER;
}

void activity_find_operation_address(struct symbols *symbols) {
    if (!operation_address)
        operation_address = vmstructs_private_symbol(symbols, "_ZN8VMThread17_cur_vm_operationE");
}

library_location activity_vm_operation(void) {
    uintptr_t address = operation_address;
    uintptr_t operation = address ? peek_word(address) : 0;
    return operation ? libraries_locate(peek_word(operation)) : 0;
}

HOT uintptr_t activity_compiled_method(uintptr_t vm_thread, uint8_t *tier, uint32_t *compile_id) {
    uintptr_t environment = peek_word(vm_thread + layout.activity.compiler_environment);
    uintptr_t task = environment ? peek_word(environment + layout.activity.task) : 0;
    if (!task)
        return 0;
    *tier = peek_u8(task + layout.activity.task_tier);
    *compile_id = peek_u32(task + layout.activity.task_id);
    return peek_word(task + layout.activity.task_method);
}
