#include "engine/export/waits_summary.h"

#include "engine/export/text_tables.h"

#include <inttypes.h>

enum {
    PARTIES_IN_TEXT = 3
};

static size_t at_most(size_t count, size_t top)
{
    return top ? MIN(count, top) : count;
}

static void write_counts(FILE *out, const Profile *profile, uint64_t count, uint64_t ns,
                         const Wait *longest)
{
    fprintf(out, "%10" PRIu64, count);
    write_ms(profile, 11, ns, out);
    write_ms(profile, 11, wait_duration(longest), out);
}

static void write_text_lock(FILE *out, const Profile *profile, const LockStats *lock)
{
    write_counts(out, profile, lock->waits, lock->wait_ns, &lock->longest);
    fprintf(out, "  %s\n", lock->name);
    for (size_t i = 0; i < at_most(lock->holders.count, PARTIES_IN_TEXT); i++) {
        const Holder *holder = &lock->holders.items[i];
        Text words = {0};
        describe_hold(&words, profile, NULL, &holder->longest);
        fprintf(out, "%10s", "");
        write_ms(profile, 11, holder->ns, out);
        fprintf(out, "%12s    %s\n", "", text_string(&words));
        text_free(&words);
    }
    for (size_t i = 0; i < at_most(lock->waiters.count, PARTIES_IN_TEXT); i++) {
        const WaitGroup *waiter = &lock->waiters.items[i];
        write_counts(out, profile, waiter->count, waiter->ns, &waiter->longest);
        fprintf(out, "    wanted by %s\n", party_name(profile, NULL, waiter->longest.caller));
    }
}

static void write_heading(FILE *out, const char *title, const char *last_column)
{
    fprintf(out, "\n== %s ==\n%10s %11s %11s  %s\n", title, "waits", "wait_ms", "max_ms",
            last_column);
}

void waits_write_text(FILE *out, const Profile *profile, size_t top)
{
    const ProfileWaits *waits = &profile->waits;
    if (waits->groups.count)
        write_heading(out, "waits", "caller: call");
    for (size_t i = 0; i < at_most(waits->groups.count, top); i++) {
        const WaitGroup *group = &waits->groups.items[i];
        Text words = {0};
        describe_wait_group(&words, profile, NULL, group);
        write_counts(out, profile, group->count, group->ns, &group->longest);
        fprintf(out, "  %s: %s%s\n", party_name(profile, NULL, group->longest.caller),
                text_string(&words), group->longest.never_ended ? "  (never returned)" : "");
        text_free(&words);
    }
    if (waits->locks.count)
        write_heading(out, "locks", "lock");
    for (size_t i = 0; i < at_most(waits->locks.count, top); i++)
        write_text_lock(out, profile, &waits->locks.items[i]);
}

/* Members that say who held a lock. */
static void write_json_hold(JsonWriter *json, const Profile *profile, const Hold *hold)
{
    json_string(json, "function", party_name(profile, NULL, hold->function));
    json_integer(json, "tid", party_tid(profile, hold->thread));
    json_begin_array(json, "meanwhile");
    if (hold->callee != NO_ID)
        json_string(json, NULL, party_name(profile, NULL, hold->callee));
    if (hold->callee_wait != NO_ID)
        json_string(json, NULL, party_name(profile, NULL, hold->callee_wait));
    json_end_array(json);
}

static void write_json_group(JsonWriter *json, const Profile *profile, const WaitGroup *group)
{
    json_string(json, "function", wait_function_name(profile, NULL, &group->longest));
    json_string(json, "object", group->longest.object);
    if (group->other_objects)
        json_integer(json, "other_objects", group->other_objects);
    json_string(json, "caller", party_name(profile, NULL, group->longest.caller));
    json_integer(json, "waits", group->count);
    json_milliseconds(json, "wait_ms", group->ns);
    json_milliseconds(json, "max_ms", wait_duration(&group->longest));
}

static void write_json_lock(JsonWriter *json, const Profile *profile, const LockStats *lock)
{
    json_begin_object(json, NULL);
    json_string(json, "name", lock->name);
    json_integer(json, "waits", lock->waits);
    json_milliseconds(json, "wait_ms", lock->wait_ns);
    json_milliseconds(json, "max_ms", wait_duration(&lock->longest));
    json_begin_array(json, "holders");
    ARRAY_EACH(holder, &lock->holders) {
        json_begin_object(json, NULL);
        write_json_hold(json, profile, &holder->longest);
        json_milliseconds(json, "ms", holder->ns);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "waiters");
    ARRAY_EACH(waiter, &lock->waiters) {
        json_begin_object(json, NULL);
        json_string(json, "function", party_name(profile, NULL, waiter->longest.caller));
        json_integer(json, "waits", waiter->count);
        json_milliseconds(json, "ms", waiter->ns);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_json_deadlock(JsonWriter *json, const Profile *profile, const Deadlock *deadlock)
{
    json_begin_array(json, NULL);
    ARRAY_EACH(wait, deadlock) {
        json_begin_object(json, NULL);
        json_string(json, "function", party_name(profile, NULL, wait->caller));
        json_integer(json, "tid", party_tid(profile, wait->thread));
        json_string(json, "waits_for", wait->object);
        json_end_object(json);
    }
    json_end_array(json);
}

void waits_write_json(JsonWriter *json, const Profile *profile, size_t top)
{
    const ProfileWaits *waits = &profile->waits;
    json_begin_array(json, "waits");
    for (size_t i = 0; i < at_most(waits->groups.count, top); i++) {
        json_begin_object(json, NULL);
        write_json_group(json, profile, &waits->groups.items[i]);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "locks");
    for (size_t i = 0; i < at_most(waits->locks.count, top); i++)
        write_json_lock(json, profile, &waits->locks.items[i]);
    json_end_array(json);
    json_begin_array(json, "deadlocks");
    ARRAY_EACH(deadlock, &waits->deadlocks)
        write_json_deadlock(json, profile, deadlock);
    json_end_array(json);
}

void wait_cause_write_json(JsonWriter *json, const Profile *profile, const WaitCause *cause)
{
    if (!cause->group.count)
        return;
    json_begin_object(json, "wait");
    write_json_group(json, profile, &cause->group);
    if (cause->hold) {
        json_begin_object(json, "holder");
        write_json_hold(json, profile, cause->hold);
        json_end_object(json);
    }
    json_end_object(json);
}
