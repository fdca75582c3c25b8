/* Notes waits and holds as they pass. A wait is a call of a library function, and a mark just
 * before its end says what it awaited. A hold is known only at its release, which says for how long
 * others waited: the holder is found among the open calls, and what it did meanwhile by going back
 * through its steps. Every wait adds to the sums of its group. Single waits and holds are kept
 * within a bound, by dropping the shortest. */
#include "engine/base/hash.h"
#include "engine/profile/sums.h"

enum {
    CALLS_SEARCHED = 64,
    MOST_CALLEES = 16
};

bool function_wraps_lock(const Function *function)
{
    static const char *const prefixes[] = {"std::", "__gthread_",
                                           "__gnu_cxx::", "boost::", "tracy::"};
    const char *name = function->name;
    /* A function template's name follows its result type. */
    const char *blank = strchr(name, ' ');
    if (blank && blank < name + strcspn(name, "(<"))
        name = blank + 1;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (string_starts_with(name, prefixes[i]))
            return !strstr(name, "_Function_handler") && !strstr(name, "_State_impl");
    return function->kind == FUNCTION_LIBRARY;
}

static FunctionId open_function(const ThreadSums *thread, size_t level)
{
    return level ? thread->placed.items[level].target.ids.function : NO_ID;
}

/* The innermost open call, up to `level`, that is the program's own and had begun by `ns`; or 0. */
static size_t own_call_at(const Model *model, const ThreadSums *thread, size_t level, uint64_t ns)
{
    size_t last = subtract_or_zero(level, CALLS_SEARCHED);
    while (level > last &&
           (thread->open.items[level].start_ns > ns ||
            function_wraps_lock(catalog_function(model->catalog, open_function(thread, level)))))
        level--;
    return level;
}

/* Drops the shorter ones of a full list of NotedWait or NotedHold, until half of it is free. */
#define KEEP_LONGER(list, member, shortest_ns)                                                     \
    while ((list)->count > MAX_WAITS_KEPT / 2) {                                                   \
        size_t kept = 0;                                                                           \
        (shortest_ns) += (shortest_ns) / 2 + NS_PER_US;                                            \
        ARRAY_EACH(each, list)                                                                     \
            if (each->member.end_ns - each->member.start_ns >= (shortest_ns))                      \
                (list)->items[kept++] = *each;                                                     \
        (list)->count = kept;                                                                      \
    }

static uint64_t group_key(const NotedWait *noted)
{
    uint64_t place = hash_number(id_pair(noted->site, noted->wait.caller));
    return hash_number(hash_number(place ^ noted->wait.lock) ^ (uintptr_t)noted->wait.object);
}

/* Past the bound, new objects share a group for each place. */
static void add_to_group(WaitSums *sums, NotedWait noted)
{
    if (sums->groups.count >= MAX_WAIT_GROUPS &&
        id_map_get(&sums->group_by_key, group_key(&noted)) == NO_ID) {
        noted.wait.object = noted.wait.lock ? "(other locks)" : "(others)";
        noted.wait.lock = noted.wait.lock ? ANY_LOCK : 0;
    }
    uint32_t index = id_map_get(&sums->group_by_key, group_key(&noted));
    if (index == NO_ID) {
        index = (uint32_t)sums->groups.count;
        id_map_put(&sums->group_by_key, group_key(&noted), index);
        ARRAY_PUSH(&sums->groups, (NotedGroup){noted});
    }
    NotedGroup *group = &sums->groups.items[index];
    group->count++;
    group->ns += wait_duration(&noted.wait);
    if (wait_duration(&noted.wait) > wait_duration(&group->longest.wait))
        group->longest = noted;
}

static void add_wait(WaitSums *sums, NotedWait noted)
{
    add_to_group(sums, noted);
    if (wait_duration(&noted.wait) >= sums->shortest_wait_ns)
        ARRAY_PUSH(&sums->waits, noted);
    if (sums->waits.count == MAX_WAITS_KEPT)
        KEEP_LONGER(&sums->waits, wait, sums->shortest_wait_ns)
}

static void take_marked_wait(Model *model, ThreadId id, uint64_t end_ns, const Mark *mark)
{
    const ThreadSums *thread = &model->threads.items[id];
    size_t level = own_call_at(model, thread, thread->open.count - 1, UINT64_MAX);
    add_wait(&model->waits,
             (NotedWait){{subtract_or_zero(end_ns, mark->waited_ns), end_ns, mark->lock, mark->name,
                          id, NO_ID, NO_ID, open_function(thread, level)},
                         NO_ID});
}

void waits_end_call(Model *model, SiteId site, CallRef call, uint32_t flags)
{
    WaitSums *sums = &model->waits;
    const ThreadSums *thread = &model->threads.items[call.thread];
    ARRAY_EXTEND(&sums->awaited, (size_t)call.thread + 1);
    Mark *awaited = &sums->awaited.items[call.thread];
    if (model->has_sampled_calls || (!awaited->name && !flags))
        return;
    NotedWait noted = {{call.start_ns, call.start_ns + call.duration_ns, awaited->lock,
                        awaited->name ? awaited->name : "", call.thread, call.depth,
                        open_function(thread, call.depth + 1),
                        open_function(thread, own_call_at(model, thread, call.depth, UINT64_MAX)),
                        flags & STEP_STILL_OPEN},
                       site};
    *awaited = (Mark){0};
    if (noted.wait.never_ended)
        ARRAY_PUSH(&sums->never_ended, noted);
    else
        add_wait(sums, noted);
}

typedef struct {
    struct {
        FunctionId function;
        uint64_t ns;
    } of[MOST_CALLEES];
    size_t count;
} TimesByFunction;

static void add_time(TimesByFunction *times, FunctionId function, uint64_t ns)
{
    size_t at = 0;
    while (at < times->count && times->of[at].function != function)
        at++;
    if (at == MOST_CALLEES)
        return;
    times->count = MAX(times->count, at + 1);
    times->of[at].function = function;
    times->of[at].ns += ns;
}

static FunctionId with_more_than(const TimesByFunction *times, uint64_t ns)
{
    for (size_t at = 0; at < times->count; at++)
        if (times->of[at].ns > ns)
            return times->of[at].function;
    return NO_ID;
}

void waits_remember_steps(WaitSums *sums, const StepBatch *batch)
{
    EarlierSteps *earlier = &sums->earlier;
    if (earlier->thread != batch->thread || batch->count > STEPS_REMEMBERED)
        earlier->count = 0;
    earlier->thread = batch->thread;
    for (size_t at = subtract_or_zero(batch->count, STEPS_REMEMBERED); at < batch->count; at++)
        if (batch->steps[at].kind != STEP_MARK)
            earlier->steps[earlier->count++ % STEPS_REMEMBERED] = batch->steps[at];
}

/* The step that lies `back` places before `at` in the batch; NULL if it is forgotten. */
static const CallStep *step_before(const EarlierSteps *earlier, const StepBatch *batch, size_t at,
                                   size_t back)
{
    if (back <= at)
        return &batch->steps[at - back];
    back -= at;
    if (earlier->thread != batch->thread || back > MIN(earlier->count, (size_t)STEPS_REMEMBERED))
        return NULL;
    return &earlier->steps[(earlier->count - back) % STEPS_REMEMBERED];
}

/* Goes back through the steps of the hold, as far as they are known. The innermost open call is
 * `level` calls inside the holder's. */
static void find_callees(const Model *model, const StepBatch *batch, size_t at, size_t level,
                         Hold *hold)
{
    TimesByFunction callees = {0}, waits = {0};
    FunctionId callee = NO_ID, wait = NO_ID;
    uint64_t until_ns = hold->end_ns;
    for (size_t back = 1; until_ns > hold->start_ns; back++) {
        const CallStep *step = step_before(&model->waits.earlier, batch, at, back);
        uint64_t from_ns = step ? MAX(step->time, hold->start_ns) : hold->start_ns;
        if (callee != NO_ID)
            add_time(&callees, callee, until_ns - from_ns);
        if (wait != NO_ID)
            add_time(&waits, wait, until_ns - from_ns);
        until_ns = from_ns;
        if (!step || step->kind == STEP_MARK)
            continue;
        if (step->kind == STEP_BEGIN && level == 0)
            break;
        FunctionId function = catalog_site(model->catalog, step->id)->function;
        bool is_wait = catalog_function(model->catalog, function)->kind == FUNCTION_LIBRARY;
        wait = step->kind == STEP_END && is_wait ? function : NO_ID;
        if (step->kind == STEP_END ? level++ == 0 : --level == 0)
            callee = step->kind == STEP_END ? function : NO_ID;
    }
    uint64_t half_ns = (hold->end_ns - hold->start_ns) / 2;
    hold->callee_wait = with_more_than(&waits, half_ns);
    hold->callee = with_more_than(&callees, half_ns);
    if (hold->callee == hold->callee_wait)
        hold->callee = NO_ID;
}

/* The call that took the lock, if it is still open. A helper that took it has returned since. */
static size_t holding_call(const Model *model, const ThreadSums *thread, FunctionId taken_in,
                           uint64_t middle_ns)
{
    size_t spanning = own_call_at(model, thread, thread->open.count - 1, middle_ns);
    if (taken_in == NO_ID || function_wraps_lock(catalog_function(model->catalog, taken_in)))
        return spanning;
    for (size_t level = spanning; level > subtract_or_zero(spanning, CALLS_SEARCHED); level--)
        if (open_function(thread, level) == taken_in)
            return level;
    return spanning;
}

static void take_release(Model *model, const StepBatch *batch, size_t at, const Mark *mark)
{
    WaitSums *sums = &model->waits;
    const ThreadSums *thread = &model->threads.items[batch->thread];
    if (mark->waited_ns < sums->shortest_hold_ns)
        return;
    uint64_t end_ns = batch->steps[at].time, start_ns = subtract_or_zero(end_ns, mark->waited_ns);
    size_t level = holding_call(model, thread, mark->taken_in, start_ns + (end_ns - start_ns) / 2);
    Hold hold = {start_ns,
                 end_ns,
                 mark->lock,
                 batch->thread,
                 open_function(thread, level),
                 .call_function = open_function(thread, level),
                 .call_depth = (uint32_t)level - 1,
                 .call_ns = start_ns + (end_ns - start_ns) / 2};
    find_callees(model, batch, at, thread->open.count - 1 - level, &hold);
    ARRAY_PUSH(&sums->holds, (NotedHold){hold, mark->taken_in});
    if (sums->holds.count == MAX_WAITS_KEPT)
        KEEP_LONGER(&sums->holds, hold, sums->shortest_hold_ns)
}

void waits_take_mark(Model *model, const StepBatch *batch, size_t at)
{
    const Mark *mark = &batch->marks[batch->steps[at].id];
    if (mark->kind == MARK_RELEASE) {
        take_release(model, batch, at, mark);
    } else if (mark->waited_ns) {
        take_marked_wait(model, batch->thread, batch->steps[at].time, mark);
    } else {
        ARRAY_EXTEND(&model->waits.awaited, (size_t)batch->thread + 1);
        model->waits.awaited.items[batch->thread] = *mark;
    }
}

void wait_sums_free(WaitSums *sums)
{
    ARRAY_FREE(&sums->waits);
    ARRAY_FREE(&sums->never_ended);
    ARRAY_FREE(&sums->holds);
    ARRAY_FREE(&sums->groups);
    ARRAY_FREE(&sums->awaited);
    id_map_free(&sums->group_by_key);
}
