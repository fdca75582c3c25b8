/* What a program can do that the runtime cannot follow. The trace says so, once for each kind. */
#ifndef CALLSIGHT_STACKS_DOUBTS_H
#define CALLSIGHT_STACKS_DOUBTS_H

#include "../sinks/store.h"

enum doubt {
    DOUBT_CLONE,
    DOUBT_SHARED_STACK,
    DOUBT_PREEMPTION,
    DOUBT_EARLY_CALLS,
    DOUBT_OTHER_VERSION
};

/* Needs a guard, and takes the lock. */
INTERNAL void doubt_note(enum doubt doubt)
{
    static const char *const texts[] = {
        "calls are missing: those of a child that clone(CLONE_VM) made are not recorded until it "
        "calls exec",
        "some callers may be wrong: coroutines take turns on one stack, and cannot be told apart",
        "some callers and counts may be wrong: a signal handler switched coroutines in the middle "
        "of a hook",
        "calls may be missing: of those before the runtime's start, as in ifunc resolvers, only "
        "the first 256 are counted",
        "some callers may be missing: the program and a library were built by different versions "
        "of callsight; build both again"};
    if (LOAD(IMAGE->doubts) & 1U << doubt)
        return;
    lock();
    if (!(IMAGE->doubts & 1U << doubt))
        notice_add(TRACE_NOTICE_TEXT, 0, texts[doubt]);
    IMAGE->doubts |= 1U << doubt;
    unlock();
}

#endif
