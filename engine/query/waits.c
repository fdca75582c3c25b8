#include "engine/query/waits.h"

#include "engine/base/hash.h"
#include "engine/base/units.h"

#include <inttypes.h>

const Hold *query_hold_behind(const Profile *profile, const Wait *wait)
{
    const ProfileWaits *waits = &profile->waits;
    const Hold *worst = NULL;
    uint64_t worst_ns = 0;
    for (const Hold *hold = waits_first_hold(waits, wait); waits_has_hold(waits, wait, hold);
         hold++) {
        uint64_t ns = hold_overlap(hold, wait);
        if (ns > worst_ns || (hold->never_ended && wait->never_ended)) {
            worst = hold;
            worst_ns = ns;
        }
    }
    return worst;
}

static size_t first_wait_from(const ProfileWaits *waits, ThreadId thread, uint64_t ns)
{
    size_t low = 0, high = waits->each.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const Wait *wait = &waits->each.items[middle];
        if (wait->thread < thread || (wait->thread == thread && wait->start_ns < ns))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static WaitCause find_cause(const Profile *profile, CallRef call, bool only_locks)
{
    const ProfileWaits *waits = &profile->waits;
    WaitCause cause = {0};
    ARRAY(WaitGroup) groups = {0};
    IdMap group_by_key = {0};
    for (size_t i = first_wait_from(waits, call.thread, call.start_ns); i < waits->each.count;
         i++) {
        const Wait *wait = &waits->each.items[i];
        if (wait->thread != call.thread || wait->end_ns > call.start_ns + call.duration_ns)
            break;
        if (only_locks && !wait->lock)
            continue;
        uint64_t key = hash_string(hash_number(wait->function), wait->object);
        size_t index = id_map_get(&group_by_key, key);
        if (index >= groups.count) {
            index = groups.count;
            id_map_put(&group_by_key, key, (uint32_t)index);
            ARRAY_PUSH(&groups, (WaitGroup){0});
        }
        WaitGroup *group = &groups.items[index];
        wait_group_add(group, &(WaitGroup){1, wait_duration(wait), *wait});
        if (group->ns > cause.group.ns)
            cause.group = *group;
    }
    ARRAY_FREE(&groups);
    id_map_free(&group_by_key);
    if (cause.group.count)
        cause.hold = query_hold_behind(profile, &cause.group.longest);
    return cause;
}

WaitCause query_wait_cause(const Profile *profile, CallRef call)
{
    return find_cause(profile, call, false);
}

WaitCause query_lock_cause(const Profile *profile, CallRef call)
{
    return find_cause(profile, call, true);
}

const char *party_name(const Profile *profile, const Namer *namer, FunctionId function)
{
    const FunctionStats *stats = profile_function(profile, function);
    if (!stats)
        return UNTRACED_PARTY;
    return namer ? namer->name(namer->context, function) : stats->identity->name;
}

const char *wait_function_name(const Profile *profile, const Namer *namer, const Wait *wait)
{
    return wait->function == NO_ID ? "lock" : party_name(profile, namer, wait->function);
}

uint32_t party_tid(const Profile *profile, ThreadId thread)
{
    return thread < profile->info.threads.count ? profile->info.threads.items[thread].tid : 0;
}

void describe_wait(Text *text, const Profile *profile, const Namer *namer, const Wait *wait)
{
    text_add(text, wait_function_name(profile, namer, wait));
    if (*wait->object)
        text_addf(text, " on %s", wait->object);
}

void describe_wait_group(Text *text, const Profile *profile, const Namer *namer,
                         const WaitGroup *group)
{
    describe_wait(text, profile, namer, &group->longest);
    if (group->other_objects)
        text_addf(text, " and %" PRIu64 " other%s", group->other_objects,
                  group->other_objects > 1 ? "s" : "");
}

void describe_meanwhile(Text *text, const Profile *profile, const Namer *namer, const Hold *hold)
{
    if (hold->callee != NO_ID || hold->callee_wait != NO_ID)
        text_add(text, " in ");
    if (hold->callee != NO_ID)
        text_addf(text, "%s%s", party_name(profile, namer, hold->callee),
                  hold->callee_wait != NO_ID ? " > " : "");
    if (hold->callee_wait != NO_ID)
        text_add(text, party_name(profile, namer, hold->callee_wait));
}

static void describe_party(Text *text, const Profile *profile, const Namer *namer,
                           FunctionId function, ThreadId thread)
{
    text_addf(text, "%s (thread %" PRIu32 ")", party_name(profile, namer, function),
              party_tid(profile, thread));
}

void describe_hold(Text *text, const Profile *profile, const Namer *namer, const Hold *hold)
{
    text_add(text, "held by ");
    describe_party(text, profile, namer, hold->function, hold->thread);
    describe_meanwhile(text, profile, namer, hold);
}

void describe_wait_cause(Text *text, const Profile *profile, const Namer *namer,
                         const WaitCause *cause)
{
    text_addf(text, "%s in ", format_duration(cause->group.ns).text);
    if (cause->group.count > 1)
        text_addf(text, "%" PRIu64 " calls of ", cause->group.count);
    describe_wait(text, profile, namer, &cause->group.longest);
    if (cause->hold) {
        text_add(text, ", ");
        describe_hold(text, profile, namer, cause->hold);
    }
}

/* Locks without a symbol that one function takes all have the same name. */
static const char *awaited_in_deadlock(const Deadlock *deadlock, size_t step)
{
    const char *name = deadlock->items[step].object;
    return step && string_equal(name, deadlock->items[step - 1].object) ? "another such lock"
                                                                        : name;
}

void describe_deadlock(Text *text, const Profile *profile, const Namer *namer,
                       const Deadlock *deadlock)
{
    describe_party(text, profile, namer, deadlock->items[0].caller, deadlock->items[0].thread);
    for (size_t i = 0; i < deadlock->count; i++) {
        const Wait *next = &deadlock->items[(i + 1) % deadlock->count];
        text_add(text, i ? ", which waits " : " waits ");
        if (deadlock->items[i].is_last_join)
            text_add(text, "to join ");
        else
            text_addf(text, "for %s, held by ", awaited_in_deadlock(deadlock, i));
        if (deadlock->count == 1)
            text_add(text, "that same thread");
        else
            describe_party(text, profile, namer, next->caller, next->thread);
    }
}
