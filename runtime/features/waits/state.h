/* Waits: the calls of the C library in which a thread has really waited, and who made it wait.
 *
 * wrappers.h stands in for those calls. waiting.h turns one that has waited into a call of the
 * trace, objects.h names what it waited on, and holds.h follows the holders of locks. */
#ifndef CALLSIGHT_FEATURES_WAITS_STATE_H
#define CALLSIGHT_FEATURES_WAITS_STATE_H

#include "../../os/system.h"

enum {
    LOCK_QUEUE_BITS = 12,
    MENTION_BITS = 10
};

/* The threads that wait for a lock. */
struct lock_queue {
    uintptr_t lock;
    uintptr_t length;
    volatile uint64_t since; /* the start of the waiting that no release has yet been blamed for */
    volatile uint64_t freed; /* when it was released, or 0 if it has been taken since */
};

/* What Tracy's marks know of a lock. */
struct marked_lock {
    int32_t holders;
    char name[124];
};

struct waits_image {
    uintptr_t mentioned[1 << MENTION_BITS];
    bool has_omitted; /* a brief wait, for its cost */
};

struct waits_thread {
    struct trace_holds *holds;  /* from its first lock or wait */
    long sleeps;                /* how often it had given up the CPU when it was last asked */
    uint64_t sleeps_time;       /* when that was */
    uint64_t paid_at;           /* when the budget will have covered the waits recorded so far */
    uint32_t begun;             /* counts its calls that might have waited */
    struct marked_lock *marked; /* between the marks before and after a lock is taken */
    uint64_t marked_since;      /* if that lock was not free */
    uint64_t marked_in_library; /* of the ticks since, those in waits that the wrappers saw */
};

#endif
