/* What the threads of a profile waited for, and who made them wait. A wait is a call of a library
 * function in which the thread slept. Each function that is named here has a part in the profile,
 * or is NO_ID for code that was not traced. All zeros is a profile without waits. */
#ifndef ENGINE_PROFILE_WAITS_WAITS_H
#define ENGINE_PROFILE_WAITS_WAITS_H

#include "engine/trace/info.h"

#define UNTRACED_PARTY "untraced code"

typedef struct {
    uint64_t start_ns, end_ns;
    LockId lock;        /* 0 if it is not for a lock */
    const char *object; /* a path, a socket or a variable's name; "" if there is none */
    ThreadId thread;
    uint32_t depth; /* this and `function` are NO_ID for a marked lock, whose wait is no call */
    FunctionId function, caller;
    bool never_ended;
    bool is_last_join; /* it never ended, and neither did the thread that it waits for */
    ThreadId joined;
} Wait;

/* A stretch in which a thread had a lock that others waited for. */
typedef struct {
    uint64_t start_ns, end_ns;
    LockId lock;
    ThreadId thread;
    FunctionId function;
    FunctionId callee, callee_wait; /* where most of it went, if anywhere; the second is a wait */
    /* The innermost timed call that spans it; its function is NO_ID if there is none. */
    FunctionId call_function;
    uint32_t call_depth;
    uint64_t call_ns; /* a moment in that call */
    bool never_ended;
} Hold;

/* The waits of one function, from one caller, on one object. */
typedef struct {
    uint64_t count, ns;
    Wait longest;
    uint64_t other_objects; /* that it has too, besides that of the longest */
} WaitGroup;

typedef struct {
    uint64_t ns; /* of the waiting that it caused, over all waiters */
    Hold longest;
} Holder;

/* Locks of one name count as one. */
typedef struct {
    const char *name;
    uint64_t waits, wait_ns;
    Wait longest;
    ARRAY(Holder) holders;    /* one for each function, worst first */
    ARRAY(WaitGroup) waiters; /* likewise */
} LockStats;

/* Each wait is for the thread of the next one, or a lock that it holds. The last leads to the
 * first. */
typedef ARRAY(Wait) Deadlock;

typedef struct {
    ARRAY(WaitGroup) groups; /* longest first */
    ARRAY(LockStats) locks;  /* worst first */
    ARRAY(Deadlock) deadlocks;
    /* Of a trace with very many, these have only the longer ones. */
    ARRAY(Wait) each;  /* by thread and time */
    ARRAY(Hold) holds; /* by lock and time */
} ProfileWaits;

static inline uint64_t wait_duration(const Wait *wait)
{
    return wait->end_ns - wait->start_ns;
}

void wait_group_add(WaitGroup *sum, const WaitGroup *more);
/* The part of a wait in which a hold kept it waiting. */
uint64_t hold_overlap(const Hold *hold, const Wait *wait);
/* The first of the holds that may overlap a wait for a lock. They follow each other. */
const Hold *waits_first_hold(const ProfileWaits *waits, const Wait *wait);
/* Whether `hold` is still among those. */
bool waits_has_hold(const ProfileWaits *waits, const Wait *wait, const Hold *hold);
void profile_waits_free(ProfileWaits *waits);

#endif
