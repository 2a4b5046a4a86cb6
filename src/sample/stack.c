#include "sample/stack.h"

#include "jvm/features.h"
#include "jvm/reference.h"
#include "jvm/thread.h"
#include "sample/record.h"

/* No probe at start-up can prove the walker, as there are no Java frames yet. So the first stacks
 * are compared with JVMTI's, and then the first that hold inlined methods. A wrong idea of the
 * layout fails nearly all of them; a class redefined between the two walks may fail one. */
static _Atomic int first_checks_left = 4;
static _Atomic int inlining_checks_left = 12;
static _Atomic int differences_allowed = 2;

static HOT_DATA _Atomic enum stack_method current_method;

void stack_configure(enum stack_method method) {
    current_method = features.walker ? method : STACK_JVMTI;
}

enum stack_method stack_current_method(void) {
    return current_method;
}

bool stack_walker_is_trusted(void) {
    return features.walker && differences_allowed >= 0;
}

static bool take_check(_Atomic int *left) {
    return atomic_load_explicit(left, memory_order_relaxed) > 0 && (*left)-- > 0;
}

HOT bool stack_finish(struct trail *trail, enum walk_result result, uintptr_t stack_base,
                      uint16_t *flags) {
    trail_finish(trail, result == WALK_COMPLETE ? stack_base : 0);
    if (result == WALK_TOO_DEEP)
        *flags |= RECORD_TRUNCATED;
    else if (result == WALK_STUCK)
        *flags |= RECORD_UNWALKABLE;
    else if (result == WALK_SUSPENDED)
        *flags |= RECORD_INCOMPLETE;
    return result != WALK_NO_ROOM;
}

/* Whether the finished trail can stand. */
static COLD bool verify(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, struct trail *trail,
                        uint16_t *flags) {
    enum comparison comparison = reference_compare(jvmti, jni, thread, trail);
    if (comparison != COMPARISON_UNKNOWN)
        *flags |= RECORD_VERIFIED;
    if (comparison != COMPARISON_DIFFERENT)
        return true;
    *flags |= RECORD_DIFFERED;
    if (current_method == STACK_OWN && differences_allowed-- <= 0)
        current_method = STACK_JVMTI;
    trail_forget(trail);
    return false;
}

HOT bool stack_take(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, const struct thread_record *self,
                    struct trail *trail, uint16_t *flags) {
    enum stack_method method = atomic_load_explicit(&current_method, memory_order_relaxed);
    if (LIKELY(method != STACK_JVMTI)) {
        struct walk walk = {
            .trail = trail,
            .stack_low = (uintptr_t)__builtin_frame_address(0),
            .stack_base = self->stack_base,
        };
        struct frame frame = frame_of_anchor(vm_thread_of(jni) + layout.thread.anchor);
        trail_begin(trail);
        enum walk_result result = frame.sp ? walk_java_frames(&walk, frame) : WALK_COMPLETE;
        if (UNLIKELY(result == WALK_TOO_DEEP || result == WALK_NO_ROOM))
            return stack_finish(trail, result, 0, flags);
        if (LIKELY(result == WALK_COMPLETE)) {
            stack_finish(trail, result, self->stack_base, flags);
            bool is_checked = method == STACK_BOTH || take_check(&first_checks_left) ||
                              (walk.decoded_inlining && take_check(&inlining_checks_left));
            if (LIKELY(!is_checked) || verify(jvmti, jni, thread, trail, flags))
                return true;
        }
        *flags |= RECORD_FELL_BACK;
    }
    trail_begin(trail);
    return stack_finish(trail, reference_walk(jvmti, jni, thread, trail), 0, flags);
}
