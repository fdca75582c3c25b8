/* The waits and holds as the model meets them. Private to engine/profile.
 *
 * collect.c notes each with the calls that were open. Threads arrive in no common order, so it is
 * publish.c that lays the holds of a lock over its waits, and deadlocks.c that looks at the end. */
#ifndef ENGINE_PROFILE_WAITS_SUMS_H
#define ENGINE_PROFILE_WAITS_SUMS_H

#include "engine/profile/model.h"

enum {
    MAX_WAITS_KEPT = 1 << 17, /* and as many holds */
    MAX_WAIT_GROUPS = 1 << 15,
    LONGEST_DEADLOCK = 1000,
    STEPS_REMEMBERED = 128
};

#define ANY_LOCK UINT64_MAX

/* Its `caller` is the innermost open call, and `site` may tell of a counted function inside that.
 */
typedef struct {
    Wait wait;
    SiteId site;
} NotedWait;

typedef struct {
    NotedWait longest;
    uint64_t count, ns;
} NotedGroup;

typedef struct {
    Hold hold;
    FunctionId taken_in; /* the function whose code took the lock, or NO_ID */
} NotedHold;

/* A ring of the latest thread's last enters and exits, from before the present batch. */
typedef struct {
    ThreadId thread;
    size_t count; /* of all that were put in */
    CallStep steps[STEPS_REMEMBERED];
} EarlierSteps;

typedef struct {
    ARRAY(NotedWait) waits, never_ended;
    ARRAY(NotedHold) holds;
    uint64_t shortest_wait_ns, shortest_hold_ns; /* that are still kept */
    ARRAY(NotedGroup) groups;
    IdMap group_by_key;
    ARRAY(Mark) awaited; /* by thread: what the wait that is about to end was for */
    EarlierSteps earlier;
} WaitSums;

static inline bool is_of_waits(const Mark *mark)
{
    return mark->kind == MARK_AWAITED || mark->kind == MARK_RELEASE;
}

/* collect.c */
/* `at` is the place of the mark among the steps. The thread's open calls are placed. */
void waits_take_mark(Model *model, const StepBatch *batch, size_t at);
/* After each batch: one ends at every context switch, so a hold has several. */
void waits_remember_steps(WaitSums *sums, const StepBatch *batch);
/* For the innermost open call, if it is of a library function. */
void waits_end_call(Model *model, SiteId site, CallRef call, uint32_t flags);
/* Whether it only passes a call on to a lock, as std::mutex::lock does. */
bool function_wraps_lock(const Function *function);
void wait_sums_free(WaitSums *sums);

/* publish.c. For a profile that has all its functions. */
void profile_add_waits(Profile *profile, Model *model);

/* deadlocks.c */
/* Gives the waits that never ended their locks, and adds the holds that kept them waiting. */
void waits_add_last_holds(const Profile *profile, const Model *model, ProfileWaits *waits);
void waits_find_deadlocks(ProfileWaits *waits);

#endif
