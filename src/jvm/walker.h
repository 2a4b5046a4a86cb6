/* Walks the Java frames of the calling thread. Safe in a signal handler.
 *
 * JVMTI decodes every inlined frame of every stack. We step over physical frames, and look up each
 * return address in a cache that gives the frame's size and its site. Code addresses are reused, so
 * each hit is proved current: the block of the code cache that the entry names must still be in
 * use, reach as far as the address, and hold the same compile id, which the JVM never repeats. */
#pragma once

#include "jvm/frame.h"
#include "jvm/trail.h"

enum walk_result {
    WALK_COMPLETE,
    WALK_TOO_DEEP,  /* the trail is full */
    WALK_STUCK,     /* at a frame that we do not understand */
    WALK_SUSPENDED, /* the rest of a virtual thread's frames are on the heap */
    WALK_NO_ROOM,   /* the cache is full */
};

struct walk {
    struct trail *trail;
    uintptr_t stack_low, stack_base;
    bool runs_java;        /* for an interrupted thread: generated code may be on its stack */
    bool decoded_inlining; /* a place with inlined methods was new to the cache */
    bool reached_java_root;
};

/* Adds `frame`, whose pc is a return address, and its callers to a trail that has begun. The stack
 * of a virtual thread is complete at the entry of its continuation. */
enum walk_result walk_java_frames(struct walk *walk, struct frame frame);
