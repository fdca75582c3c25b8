/* The waits that never ended. No release tells of their holders, but each thread's last list of
 * locks does. Where such waits and holds make a circle, the threads were deadlocked. */
#include "engine/profile/sums.h"

/* The call that took the lock if it is still open, else the innermost of the program's own. */
static uint32_t holding_depth(const Profile *profile, const ThreadStats *thread,
                              FunctionId taken_in)
{
    uint32_t innermost = NO_ID;
    for (uint32_t depth = (uint32_t)thread->open_stack.count; depth-- > 0;) {
        FunctionId function = thread->open_stack.items[depth];
        if (function_wraps_lock(profile_function(profile, function)->identity))
            continue;
        if (function == taken_in)
            return depth;
        innermost = innermost == NO_ID ? depth : innermost;
    }
    return innermost;
}

/* A function that has returned without releasing the lock, or that is only counted, is the one to
 * look at. */
static FunctionId acting_in(const Profile *profile, const LastLock *last, FunctionId open)
{
    const FunctionStats *taker = profile_function(profile, last->taken_in);
    return taker && !function_wraps_lock(taker->identity) ? last->taken_in : open;
}

static Hold last_hold(const Profile *profile, const LastLock *held, const Wait *first_wait)
{
    Hold hold = {first_wait->start_ns,
                 first_wait->end_ns,
                 held->lock,
                 held->thread,
                 NO_ID,
                 NO_ID,
                 NO_ID,
                 NO_ID};
    const ThreadStats *thread = profile_thread(profile, held->thread);
    uint32_t depth = thread ? holding_depth(profile, thread, held->taken_in) : NO_ID;
    if (depth != NO_ID) {
        const FunctionId *stack = thread->open_stack.items;
        size_t last = thread->open_stack.count - 1;
        bool waits = profile_function(profile, stack[last])->identity->kind == FUNCTION_LIBRARY;
        hold.function = hold.call_function = stack[depth];
        hold.call_depth = depth;
        hold.call_ns = thread->last_ns;
        hold.callee_wait = waits ? stack[last] : NO_ID;
        if (depth < last &&
            !function_wraps_lock(profile_function(profile, stack[depth + 1])->identity))
            hold.callee = stack[depth + 1];
    }
    hold.function = acting_in(profile, held, hold.function);
    return hold;
}

/* Totals keep no single calls, but they do keep the calls that were open. */
static void add_last_waits_of_totals(const Profile *profile, const Model *model,
                                     ProfileWaits *waits)
{
    ARRAY_EACH(last, &profile->info.last_locks) {
        const ThreadStats *thread = profile_thread(profile, last->thread);
        if (!last->is_awaited || !thread || !thread->open_stack.count ||
            !model->threads.items[last->thread].has_totals)
            continue;
        FunctionId function = *ARRAY_LAST(&thread->open_stack);
        uint32_t depth = holding_depth(profile, thread, last->taken_in);
        FunctionId open = depth == NO_ID ? NO_ID : thread->open_stack.items[depth];
        uint64_t end_ns = MAX(model->threads.items[last->thread].totals_end_ns, last->since_ns);
        if (profile_function(profile, function)->identity->kind == FUNCTION_LIBRARY)
            ARRAY_PUSH(&waits->each, (Wait){last->since_ns, end_ns, 0, "", last->thread,
                                            (uint32_t)thread->open_stack.count - 1, function,
                                            acting_in(profile, last, open), .never_ended = true});
    }
}

void waits_add_last_holds(const Profile *profile, const Model *model, ProfileWaits *waits)
{
    const TraceInfo *info = &profile->info;
    add_last_waits_of_totals(profile, model, waits);
    IdMap awaited_by_thread = {0}, first_wait_of_lock = {0};
    for (uint32_t i = 0; i < info->last_locks.count; i++)
        if (info->last_locks.items[i].is_awaited)
            id_map_put(&awaited_by_thread, info->last_locks.items[i].thread, i);
    for (uint32_t i = 0; i < waits->each.count; i++) {
        Wait *wait = &waits->each.items[i];
        uint32_t awaited = wait->never_ended ? id_map_get(&awaited_by_thread, wait->thread) : NO_ID;
        if (awaited == NO_ID)
            continue;
        wait->lock = info->last_locks.items[awaited].lock;
        wait->object = info->last_locks.items[awaited].name;
        wait->joined = info->last_locks.items[awaited].joined;
        wait->is_last_join = wait->joined != NO_ID;
        uint32_t first = id_map_get(&first_wait_of_lock, wait->lock);
        if (first == NO_ID || wait->start_ns < waits->each.items[first].start_ns)
            id_map_put(&first_wait_of_lock, wait->lock, i);
    }
    ARRAY_EACH(held, &info->last_locks) {
        uint32_t first = held->is_awaited ? NO_ID : id_map_get(&first_wait_of_lock, held->lock);
        if (first != NO_ID) {
            ARRAY_PUSH(&waits->holds, last_hold(profile, held, &waits->each.items[first]));
            ARRAY_LAST(&waits->holds)->never_ended = true;
        }
    }
    id_map_free(&awaited_by_thread);
    id_map_free(&first_wait_of_lock);
}

typedef enum {
    UNSEEN,
    ON_PATH,
    DONE
} Visit;

typedef struct {
    ProfileWaits *waits;
    IdMap stuck_wait_of_thread;
    Visit *visits; /* by wait */
    Deadlock path;
} Search;

/* Depth first, since a lock may have several readers. */
static void follow_holders(Search *search, uint32_t index)
{
    ProfileWaits *waits = search->waits;
    const Wait *wait = &waits->each.items[index];
    if (search->visits[index] == ON_PATH) {
        Deadlock circle = {0};
        ARRAY_EACH(step, &search->path)
            if (circle.count || step->thread == wait->thread)
                ARRAY_PUSH(&circle, *step);
        ARRAY_PUSH(&waits->deadlocks, circle);
    }
    if (search->visits[index] != UNSEEN || search->path.count == LONGEST_DEADLOCK)
        return;
    search->visits[index] = ON_PATH;
    ARRAY_PUSH(&search->path, *wait);
    if (wait->is_last_join && id_map_get(&search->stuck_wait_of_thread, wait->joined) != NO_ID)
        follow_holders(search, id_map_get(&search->stuck_wait_of_thread, wait->joined));
    for (const Hold *hold = waits_first_hold(waits, wait); waits_has_hold(waits, wait, hold);
         hold++) {
        uint32_t next = id_map_get(&search->stuck_wait_of_thread, hold->thread);
        if (hold->never_ended && next != NO_ID)
            follow_holders(search, next);
    }
    search->path.count--;
    search->visits[index] = DONE;
}

void waits_find_deadlocks(ProfileWaits *waits)
{
    Search search = {waits, .visits = memory_alloc(waits->each.count + 1, sizeof(Visit))};
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < waits->each.count; i++) {
            const Wait *wait = &waits->each.items[i];
            if (!wait->never_ended || !(wait->lock || wait->is_last_join))
                continue;
            if (pass == 0)
                id_map_put(&search.stuck_wait_of_thread, wait->thread, i);
            else
                follow_holders(&search, i);
        }
    }
    id_map_free(&search.stuck_wait_of_thread);
    ARRAY_FREE(&search.path);
    free(search.visits);
}
