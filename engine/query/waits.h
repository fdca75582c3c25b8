/* Why a stretch of a thread was spent waiting, in words that every front end shares. */
#ifndef ENGINE_QUERY_WAITS_H
#define ENGINE_QUERY_WAITS_H

#include "engine/profile/profile.h"

/* The waits of one function on one object, within a call. */
typedef struct {
    WaitGroup group;  /* its count is 0 if the call did not wait */
    const Hold *hold; /* that did most to prolong the longest of them, or NULL */
} WaitCause;

/* What `call`, with all that it calls, waited for longest. */
WaitCause query_wait_cause(const Profile *profile, CallRef call);
/* The same among the locks. */
WaitCause query_lock_cause(const Profile *profile, CallRef call);
/* NULL if the wait is for no lock, or its holder was not seen. */
const Hold *query_hold_behind(const Profile *profile, const Wait *wait);

static inline CallRef wait_reference(const Wait *wait)
{
    return (CallRef){wait->start_ns, wait_duration(wait), wait->thread, wait->depth};
}

/* Gives functions their names; NULL in its place gives the full ones. */
typedef struct {
    const void *context;
    const char *(*name)(const void *context, FunctionId function);
} Namer;

/* Also for NO_ID. */
const char *party_name(const Profile *profile, const Namer *namer, FunctionId function);
const char *wait_function_name(const Profile *profile, const Namer *namer, const Wait *wait);
uint32_t party_tid(const Profile *profile, ThreadId thread);

/* Each adds words to `text`. */
/* "read on /etc/hosts", "pthread_mutex_lock on A" */
void describe_wait(Text *text, const Profile *profile, const Namer *namer, const Wait *wait);
/* The same, and "and 12 others" if the group has more objects. */
void describe_wait_group(Text *text, const Profile *profile, const Namer *namer,
                         const WaitGroup *group);
/* " in flush_log > usleep", or nothing if the time was the holder's own. */
void describe_meanwhile(Text *text, const Profile *profile, const Namer *namer, const Hold *hold);
/* "held by update (thread 12) in flush_log > usleep" */
void describe_hold(Text *text, const Profile *profile, const Namer *namer, const Hold *hold);
/* "170 ms in pthread_mutex_lock on A, held by ..." */
void describe_wait_cause(Text *text, const Profile *profile, const Namer *namer,
                         const WaitCause *cause);
/* "left (thread 12) waits for B, held by right (thread 13), which waits for A, held by ..." */
void describe_deadlock(Text *text, const Profile *profile, const Namer *namer,
                       const Deadlock *deadlock);

#endif
