/* Makes a profile's waits of what was noted: names callers and locks, and shares out the blame. */
#include "engine/base/hash.h"
#include "engine/profile/sums.h"
#include "engine/trace/call_lines.h"

enum {
    MOST_OBJECTS_APART = 4
};

typedef struct {
    Profile *profile;
    Catalog *catalog;
    ProfileWaits *waits;
    ARRAY(const char *) names; /* of the locks that have no symbol */
    IdMap name_of_lock, group_by_key, lock_by_name, party_by_key;
} Publisher;

/* `holder` is the function whose code made a call, and `open` the innermost timed call then. */
static FunctionId acting_function(const Profile *profile, FunctionId holder, FunctionId open)
{
    const FunctionStats *stats = profile_function(profile, holder);
    return stats && stats->timing != TIMING_EXACT && !function_wraps_lock(stats->identity) ? holder
                                                                                           : open;
}

static const char *function_name(const Publisher *publisher, FunctionId function)
{
    return function == NO_ID ? UNTRACED_PARTY
                             : catalog_function(publisher->catalog, function)->name;
}

/* The first function that is offered names the lock. */
static const char *name_by_place(Publisher *publisher, LockId lock, FunctionId function)
{
    uint32_t index = id_map_get(&publisher->name_of_lock, lock);
    if (index >= publisher->names.count) {
        char *name = string_format("the lock taken in %s", function_name(publisher, function));
        index = (uint32_t)publisher->names.count;
        ARRAY_PUSH(&publisher->names, catalog_intern(publisher->catalog, name, strlen(name)));
        id_map_put(&publisher->name_of_lock, lock, index);
        free(name);
    }
    return publisher->names.items[index];
}

static Wait with_caller(Publisher *publisher, const NotedWait *noted)
{
    Wait wait = noted->wait;
    if (noted->site != NO_ID)
        wait.caller =
            acting_function(publisher->profile,
                            catalog_calling_function(publisher->catalog, noted->site), wait.caller);
    return wait;
}

static Wait with_name(Publisher *publisher, Wait wait)
{
    if (wait.lock && !*wait.object)
        wait.object = name_by_place(publisher, wait.lock, wait.caller);
    return wait;
}

/* The index of `key` in a list that has `count` items; `count` if it is new. */
static size_t place_of(IdMap *places, uint64_t key, size_t count)
{
    if (id_map_get(places, key) == NO_ID)
        id_map_put(places, key, (uint32_t)count);
    return id_map_get(places, key);
}

static size_t lock_named(Publisher *publisher, const char *name)
{
    ProfileWaits *waits = publisher->waits;
    size_t index = place_of(&publisher->lock_by_name, hash_string(0, name), waits->locks.count);
    ARRAY_EXTEND(&waits->locks, index + 1);
    waits->locks.items[index].name = name;
    return index;
}

static void add_group(Publisher *publisher, WaitGroup group)
{
    ProfileWaits *waits = publisher->waits;
    const Wait *wait = &group.longest;
    uint64_t key = hash_string(hash_number(id_pair(wait->function, wait->caller)), wait->object);
    size_t index = place_of(&publisher->group_by_key, key, waits->groups.count);
    ARRAY_EXTEND(&waits->groups, index + 1);
    wait_group_add(&waits->groups.items[index], &group);
    if (!wait->lock)
        return;
    size_t lock_index = lock_named(publisher, wait->object);
    LockStats *lock = &waits->locks.items[lock_index];
    if (!lock->waits || wait_duration(wait) > wait_duration(&lock->longest))
        lock->longest = *wait;
    lock->waits += group.count;
    lock->wait_ns += group.ns;
    index = place_of(&publisher->party_by_key, id_pair(2 * (uint32_t)lock_index, wait->caller),
                     lock->waiters.count);
    ARRAY_EXTEND(&lock->waiters, index + 1);
    wait_group_add(&lock->waiters.items[index], &group);
}

static void blame_holders(Publisher *publisher, const Wait *wait)
{
    ProfileWaits *waits = publisher->waits;
    uint32_t lock_index = id_map_get(&publisher->lock_by_name, hash_string(0, wait->object));
    if (lock_index == NO_ID)
        return;
    LockStats *lock = &waits->locks.items[lock_index];
    uint64_t blamed_until_ns = wait->start_ns;
    for (const Hold *hold = waits_first_hold(waits, wait); waits_has_hold(waits, wait, hold);
         hold++) {
        Wait rest = *wait;
        rest.start_ns = blamed_until_ns;
        uint64_t ns = hold_overlap(hold, &rest);
        if (!ns)
            continue;
        blamed_until_ns = MIN(hold->end_ns, wait->end_ns);
        size_t index = place_of(&publisher->party_by_key,
                                id_pair(2 * lock_index + 1, hold->function), lock->holders.count);
        ARRAY_EXTEND(&lock->holders, index + 1);
        Holder *holder = &lock->holders.items[index];
        holder->ns += ns;
        if (hold->end_ns - hold->start_ns > holder->longest.end_ns - holder->longest.start_ns)
            holder->longest = *hold;
    }
}

static int compare_holds(const void *left, const void *right)
{
    const Hold *a = left, *b = right;
    if (a->lock != b->lock)
        return COMPARE(a->lock, b->lock);
    return a->end_ns != b->end_ns ? COMPARE(a->end_ns, b->end_ns) : COMPARE(a->thread, b->thread);
}

static int compare_waits(const void *left, const void *right)
{
    const Wait *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
                                  : COMPARE(a->start_ns, b->start_ns);
}

static int compare_groups(const void *left, const void *right)
{
    const WaitGroup *a = left, *b = right;
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : compare_waits(&a->longest, &b->longest);
}

static int compare_holders(const void *left, const void *right)
{
    const Holder *a = left, *b = right;
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : compare_holds(&a->longest, &b->longest);
}

static int compare_locks(const void *left, const void *right)
{
    const LockStats *a = left, *b = right;
    return a->wait_ns != b->wait_ns ? COMPARE(b->wait_ns, a->wait_ns) : strcmp(a->name, b->name);
}

static void add_holds_and_waits(Publisher *publisher, const Model *model)
{
    const WaitSums *sums = &model->waits;
    ProfileWaits *waits = publisher->waits;
    ARRAY_EACH(noted, &sums->holds) {
        Hold hold = noted->hold;
        hold.function = acting_function(publisher->profile, noted->taken_in, hold.function);
        hold.callee = hold.callee == hold.function ? NO_ID : hold.callee;
        ARRAY_PUSH(&waits->holds, hold);
    }
    ARRAY_EACH(noted, &sums->waits)
        ARRAY_PUSH(&waits->each, with_caller(publisher, noted));
    ARRAY_EACH(noted, &sums->never_ended)
        ARRAY_PUSH(&waits->each, with_caller(publisher, noted));
    waits_add_last_holds(publisher->profile, model, waits);
    ARRAY_SORT(&waits->holds, compare_holds);
    ARRAY_SORT(&waits->each, compare_waits);
    ARRAY_EACH(hold, &waits->holds)
        if (hold->function != NO_ID)
            name_by_place(publisher, hold->lock, hold->function);
    ARRAY_EACH(wait, &waits->each)
        *wait = with_name(publisher, *wait);
}

static bool takes_lock(const Function *function)
{
    return function->kind == FUNCTION_LIBRARY &&
           (string_starts_with(function->name, "pthread_mutex_") ||
            string_starts_with(function->name, "pthread_rwlock_") ||
            string_starts_with(function->name, "mtx_"));
}

static void tell_of_unnamed_locks(Profile *profile)
{
    uint64_t count = 0, named = 0;
    ARRAY_EACH(stats, &profile->functions)
        count += stats->calls && takes_lock(stats->identity) ? stats->calls : 0;
    ARRAY_EACH(lock, &profile->waits.locks)
        named += lock->waits;
    if (count > named)
        string_list_add(&profile->info.notices,
                        "threads waited for locks, but totals keep no names or holders of locks; "
                        "`--mode events` and `--mode ring` do");
}

/* A server reads from as many sockets as it has clients. Where one call has many objects, those
 * that take little of its waiting make one group, so that the sum shows. */
static void join_minor_objects(ProfileWaits *waits)
{
    typedef struct {
        uint64_t objects, ns;
        size_t rest;
    } Place;
    ARRAY(Place) places = {0};
    IdMap place_by_key = {0};
    size_t kept = 0;
    for (int pass = 0; pass < 2; pass++) {
        ARRAY_EACH(group, &waits->groups) {
            const Wait *wait = &group->longest;
            size_t index =
                place_of(&place_by_key, id_pair(wait->function, wait->caller), places.count);
            ARRAY_EXTEND(&places, index + 1);
            Place *place = &places.items[index];
            bool is_minor = !wait->lock && !wait->never_ended &&
                            place->objects > MOST_OBJECTS_APART &&
                            group->ns < place->ns / MOST_OBJECTS_APART;
            if (pass == 0) {
                *place = (Place){place->objects + 1, place->ns + group->ns, SIZE_MAX};
            } else if (is_minor && place->rest != SIZE_MAX) {
                wait_group_add(&waits->groups.items[place->rest], group);
                waits->groups.items[place->rest].other_objects++;
            } else {
                place->rest = is_minor ? kept : place->rest;
                waits->groups.items[kept++] = *group;
            }
        }
    }
    waits->groups.count = kept;
    ARRAY_FREE(&places);
    id_map_free(&place_by_key);
}

void profile_add_waits(Profile *profile, Model *model)
{
    ProfileWaits *waits = &profile->waits;
    Publisher publisher = {profile, model->catalog, waits};
    add_holds_and_waits(&publisher, model);
    ARRAY_EACH(group, &model->waits.groups)
        add_group(&publisher,
                  (WaitGroup){group->count, group->ns,
                              with_name(&publisher, with_caller(&publisher, &group->longest))});
    ARRAY_EACH(wait, &waits->each)
        if (wait->never_ended)
            add_group(&publisher, (WaitGroup){1, wait_duration(wait), *wait});
    ARRAY_EACH(wait, &waits->each)
        if (wait->lock)
            blame_holders(&publisher, wait);
    ARRAY_EACH(lock, &waits->locks) {
        ARRAY_SORT(&lock->holders, compare_holders);
        ARRAY_SORT(&lock->waiters, compare_groups);
    }
    join_minor_objects(waits);
    ARRAY_SORT(&waits->groups, compare_groups);
    ARRAY_SORT(&waits->locks, compare_locks);
    waits_find_deadlocks(waits);
    if (model->has_totals)
        tell_of_unnamed_locks(profile);
    ARRAY_FREE(&publisher.names);
    id_map_free(&publisher.name_of_lock);
    id_map_free(&publisher.group_by_key);
    id_map_free(&publisher.lock_by_name);
    id_map_free(&publisher.party_by_key);
}
