#include "engine/profile/waits/waits.h"

#include "engine/base/units.h"

void wait_group_add(WaitGroup *sum, const WaitGroup *more)
{
    if (!sum->count || wait_duration(&more->longest) > wait_duration(&sum->longest))
        sum->longest = more->longest;
    sum->count += more->count;
    sum->ns += more->ns;
}

uint64_t hold_overlap(const Hold *hold, const Wait *wait)
{
    if (hold->thread == wait->thread && !wait->never_ended)
        return 0;
    return subtract_or_zero(MIN(hold->end_ns, wait->end_ns), MAX(hold->start_ns, wait->start_ns));
}

const Hold *waits_first_hold(const ProfileWaits *waits, const Wait *wait)
{
    size_t low = 0, high = waits->holds.count;
    while (low < high) {
        const Hold *middle = &waits->holds.items[low + (high - low) / 2];
        if (middle->lock < wait->lock || (middle->lock == wait->lock &&
                                          middle->end_ns <= wait->start_ns && !middle->never_ended))
            low += (high - low) / 2 + 1;
        else
            high = low + (high - low) / 2;
    }
    return low < waits->holds.count ? &waits->holds.items[low] : NULL;
}

bool waits_has_hold(const ProfileWaits *waits, const Wait *wait, const Hold *hold)
{
    return hold && hold < waits->holds.items + waits->holds.count && hold->lock == wait->lock &&
           (hold->start_ns < wait->end_ns || wait->never_ended);
}

void profile_waits_free(ProfileWaits *waits)
{
    ARRAY_EACH(lock, &waits->locks) {
        ARRAY_FREE(&lock->holders);
        ARRAY_FREE(&lock->waiters);
    }
    ARRAY_EACH(deadlock, &waits->deadlocks)
        ARRAY_FREE(deadlock);
    ARRAY_FREE(&waits->groups);
    ARRAY_FREE(&waits->locks);
    ARRAY_FREE(&waits->deadlocks);
    ARRAY_FREE(&waits->each);
    ARRAY_FREE(&waits->holds);
}
