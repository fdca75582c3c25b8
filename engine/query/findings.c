#include "engine/query/findings.h"

#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/profile/model.h"
#include "engine/query/estimates.h"
#include "engine/query/functions.h"
#include "engine/query/hazards.h"
#include "engine/query/main_callee.h"
#include "engine/query/values.h"
#include "engine/query/waits.h"

#include <inttypes.h>

enum {
    MOST_ENDINGS = 3,
    MOST_SLOW_CALLS = 3,
    MOST_TRIGGERS = 3,
    MOST_LOCKS = 2,
    FEWEST_PEERS = 10,
    RARE_ONE_IN = 25,
    FEWEST_CALLS_TO_TUNE = 1000,
    CALLS_FOR_A_WAIT = 100 /* cost as much to record */
};
#define HOOK_SHARE_WORTH_TUNING 0.15
#define SHORT_RUN_NS (200 * NS_PER_MS) /* of CPU time */
#define PREEMPTED_SHARE_WORTH_TELLING 0.25

static Finding *add_finding(FindingList *findings, FindingKind kind, FunctionId function,
                            char *text)
{
    bool follows_name = kind >= FINDING_SLOW_CALL && kind <= FINDING_MEMORY;
    ARRAY_PUSH(findings, (Finding){kind, function, {.thread = NO_ID}, text, follows_name});
    return ARRAY_LAST(findings);
}

/* Known only if a single thread of the process was inside a call. */
static FunctionId last_function_of(const Profile *profile, uint32_t process)
{
    FunctionId last = NO_ID;
    size_t open_threads = 0;
    ARRAY_EACH(thread, &profile->threads) {
        if (profile->info.threads.items[thread->id].process == process &&
            thread->open_stack.count) {
            last = *ARRAY_LAST(&thread->open_stack);
            open_threads++;
        }
    }
    return open_threads == 1 ? last : NO_ID;
}

static void find_deadlocks(const Profile *profile, FindingList *findings)
{
    for (size_t i = 0; i < MIN(profile->waits.deadlocks.count, (size_t)MOST_ENDINGS); i++) {
        const Deadlock *deadlock = &profile->waits.deadlocks.items[i];
        Text text = {0};
        text_add(&text, "deadlock: ");
        describe_deadlock(&text, profile, NULL, deadlock);
        add_finding(findings, FINDING_DEADLOCK, deadlock->items[0].function, text_take(&text))
            ->call = wait_reference(&deadlock->items[0]);
    }
}

static void find_endings(const Profile *profile, FindingList *findings)
{
    size_t count = 0;
    for (uint32_t i = 0; i < profile->info.processes.count; i++) {
        const TraceProcess *process = &profile->info.processes.items[i];
        if (!process->ended_badly || ++count > MOST_ENDINGS)
            continue;
        const char *name = process->program[0] ? path_base_name(process->program) : "the program";
        add_finding(findings, FINDING_ENDING, last_function_of(profile, i),
                    string_format("%s (pid %u) %s", name, process->pid, process->ending));
    }
    const StringList *unlisted[] = {&profile->info.child_crashes, &profile->info.shell_crashes};
    for (size_t i = 0; i < COUNT_OF(unlisted); i++)
        ARRAY_EACH(crash, unlisted[i])
            if (++count <= MOST_ENDINGS)
                add_finding(findings, FINDING_ENDING, NO_ID, string_copy(*crash));
    if (count > MOST_ENDINGS)
        add_finding(findings, FINDING_ENDING, NO_ID,
                    string_format("%zu more processes failed", count - MOST_ENDINGS));
}

char *trigger_sentence(const TraceSnapshot *snapshot)
{
    return string_format("snapshot %u at %s: %s", snapshot->number,
                         format_duration(snapshot->trigger_ns).text, snapshot->reason);
}

static int compare_triggers(const void *left, const void *right)
{
    const TraceSnapshot *a = left, *b = right;
    return a->duration_ns != b->duration_ns ? COMPARE(b->duration_ns, a->duration_ns)
                                            : COMPARE(a->number, b->number);
}

/* The slowest first. */
static void find_triggers(const Profile *profile, FindingList *findings)
{
    const TraceInfo *info = &profile->info;
    ARRAY(TraceSnapshot) shown = {0};
    ARRAY_EACH(snapshot, &info->snapshots)
        if (!info->only_snapshot || info->only_snapshot == snapshot->number)
            ARRAY_PUSH(&shown, *snapshot);
    ARRAY_SORT(&shown, compare_triggers);
    for (size_t i = 0; i < MIN(shown.count, (size_t)MOST_TRIGGERS); i++) {
        const TraceSnapshot *snapshot = &shown.items[i];
        char *text = trigger_sentence(snapshot);
        CallRef call = {subtract_or_zero(snapshot->trigger_ns, snapshot->duration_ns),
                        snapshot->duration_ns, snapshot->thread, NO_ID};
        Finding *finding = add_finding(findings, FINDING_TRIGGER, NO_ID, text);
        /* A filtered profile may lack the thread. */
        if (profile_thread(profile, call.thread))
            finding->call = call;
    }
    if (shown.count > MOST_TRIGGERS)
        add_finding(findings, FINDING_TRIGGER, NO_ID,
                    string_format("and %zu more snapshots", shown.count - MOST_TRIGGERS));
    ARRAY_FREE(&shown);
}

/* The outermost call of a recursion is slower than those inside it, and that is no news. */
static bool is_recursive(const FunctionStats *stats)
{
    double durations = 0;
    ARRAY_EACH(bucket, &stats->detail->histogram)
        durations += (double)bucket->low_ns * (double)bucket->count;
    return durations > 1.05 * (double)stats->incl_ns;
}

static bool has_slow_call(const Profile *profile, const FunctionStats *stats)
{
    return !function_is_estimated(stats) && stats->identity->kind != FUNCTION_LIBRARY &&
           stats->timed_calls >= FEWEST_PEERS && stats->max_ns / 10 >= stats->p50_ns &&
           stats->max_ns >= shortest_slow_call_ns(profile->last_ns - profile->first_ns) &&
           !is_recursive(stats);
}

static Amounts waiting_in_slowest(const FunctionStats *stats)
{
    return stats->marked->slowest_ns == stats->max_ns ? stats->marked->in_slowest : (Amounts){0};
}

/* NULL if it is not known, as when calls that never returned fill the list. */
static const CallRef *slowest_finished_call(const FunctionStats *stats)
{
    ARRAY_EACH(call, &stats->detail->slowest)
        if (call->duration_ns == stats->max_ns)
            return call;
    return NULL;
}

/* The calls that took at least three quarters as long as the slowest. */
static DurationBucket slowest_group(const FunctionStats *stats)
{
    DurationBucket group = {stats->max_ns, stats->max_ns, 0};
    ARRAY_EACH(bucket, &stats->detail->histogram) {
        if (bucket->high_ns >= stats->max_ns / 4 * 3) {
            group.low_ns = MIN(group.low_ns, bucket->low_ns);
            group.count += bucket->count;
        }
    }
    return group;
}

/* A busy machine makes many calls slow, but not by blocking them. */
static bool stands_out(const FunctionStats *stats)
{
    uint64_t peers_ns = stats->timed_calls >= 200 ? stats->p99_ns : stats->p90_ns;
    uint64_t blocked_ns = waiting_in_slowest(stats).of[MEASURE_BLOCKED];
    bool is_rare = slowest_group(stats).count <= MAX(stats->timed_calls / RARE_ONE_IN, 1);
    return stats->max_ns / 4 >= peers_ns ||
           (blocked_ns > stats->max_ns / 2 &&
            (is_rare || blocked_ns > function_incl(stats, MEASURE_BLOCKED) / 2));
}

static bool was_reported(const FindingList *findings, CallRef call)
{
    ARRAY_EACH(finding, findings)
        if (finding->call.thread == call.thread &&
            call.start_ns < finding->call.start_ns + finding->call.duration_ns &&
            finding->call.start_ns < call.start_ns + call.duration_ns)
            return true;
    return false;
}

/* Only the slowest calls of each function are known, and one that took most of `outer` is among
 * them. */
static CalleeTime main_callee_among_slowest(const Profile *profile, FunctionId function,
                                            CallRef outer)
{
    MainCallee callee = {function, outer.duration_ns};
    for (FunctionId id = 0; id < profile->functions.count; id++) {
        const FunctionStats *stats = profile_function(profile, id);
        if (!stats)
            continue;
        ARRAY_EACH(call, &stats->detail->slowest)
            if (call->thread == outer.thread && call->depth > outer.depth &&
                call->start_ns >= outer.start_ns &&
                call->start_ns + call->duration_ns <= outer.start_ns + outer.duration_ns)
                main_callee_offer(&callee, stats->identity,
                                  (CalleeTime){id, call->depth, 1, call->duration_ns});
    }
    return callee.chosen;
}

/* `state` is what the thread mostly did in the slowest call, or NULL if it ran. */
static void add_slow_call(const Profile *profile, FindingList *findings, FunctionId function,
                          const char *state)
{
    const FunctionStats *stats = profile_function(profile, function);
    DurationBucket group = slowest_group(stats);
    Text text = {0};
    if (group.count > 1)
        text_addf(&text, "had %" PRIu64 " calls of %s to %s", group.count,
                  format_duration(group.low_ns).text, format_duration(group.high_ns).text);
    else
        text_addf(&text, "took %s once", format_duration(stats->max_ns).text);
    if (state)
        text_addf(&text, ", %s%s", group.count > 1 ? "the slowest " : "", state);
    WaitCause cause = query_wait_cause(profile, *slowest_finished_call(stats));
    if (cause.group.ns > stats->max_ns / 2) {
        text_add(&text, state ? " " : ", waiting ");
        describe_wait_cause(&text, profile, NULL, &cause);
    } else if (!state) {
        CalleeTime callee =
            main_callee_among_slowest(profile, function, *slowest_finished_call(stats));
        if (callee.calls)
            text_addf(&text, ", %s%s in %s", group.count > 1 ? "the slowest " : "",
                      format_duration(callee.ns).text, party_name(profile, NULL, callee.function));
    }
    text_addf(&text, "; a typical call takes %s", format_duration(stats->p50_ns).text);
    char *explanation = query_explanation(profile, function, *slowest_finished_call(stats));
    if (explanation)
        text_addf(&text, "; %s", explanation);
    free(explanation);
    add_finding(findings, FINDING_SLOW_CALL, function, text_take(&text))->call =
        *slowest_finished_call(stats);
}

/* Preempted calls tell of the machine and not of the program. They are left out, and the function
 * of the slowest is returned if there is room for it; else NO_ID. */
static FunctionId find_slow_calls(const Profile *profile, FindingList *findings)
{
    FunctionList by_max = query_functions(profile, &(FunctionQuery){.order = BY_MAX});
    FunctionId preempted = NO_ID;
    size_t found = 0;
    for (size_t i = 0; i < by_max.count && found < MOST_SLOW_CALLS; i++) {
        const FunctionStats *stats = profile_function(profile, by_max.items[i]);
        const CallRef *slowest = slowest_finished_call(stats);
        if (!slowest || !has_slow_call(profile, stats) || was_reported(findings, *slowest) ||
            !stands_out(stats))
            continue;
        Amounts waiting = waiting_in_slowest(stats);
        if (waiting.of[MEASURE_PREEMPTED] > stats->max_ns / 4 * 3) {
            preempted = preempted == NO_ID ? by_max.items[i] : preempted;
            continue;
        }
        add_slow_call(profile, findings, by_max.items[i],
                      waiting.of[MEASURE_BLOCKED] > stats->max_ns / 2 ? "blocked" : NULL);
        found++;
    }
    ARRAY_FREE(&by_max);
    return found < MOST_SLOW_CALLS ? preempted : NO_ID;
}

/* Whether a slow call is put down to this lock already, and most of the waiting was like that. */
static bool lock_was_reported(const Profile *profile, const FindingList *findings,
                              const LockStats *lock)
{
    ARRAY_EACH(finding, findings) {
        if (finding->kind != FINDING_SLOW_CALL)
            continue;
        WaitGroup cause = query_wait_cause(profile, finding->call).group;
        uint64_t peers = slowest_group(profile_function(profile, finding->function)).count;
        if (cause.ns > finding->call.duration_ns / 2 && cause.longest.lock &&
            string_equal(cause.longest.object, lock->name) && cause.ns * peers > lock->wait_ns / 2)
            return true;
    }
    return false;
}

/* A lock is worth a word if it has cost a hundredth of the time. */
static void find_locks(const Profile *profile, FindingList *findings)
{
    for (size_t i = 0; i < MIN(profile->waits.locks.count, (size_t)MOST_LOCKS); i++) {
        const LockStats *lock = &profile->waits.locks.items[i];
        const WaitGroup *waiter = &lock->waiters.items[0];
        if (lock->wait_ns < MAX(profile->traced_ns / 100, NS_PER_MS) ||
            waiter->longest.caller == NO_ID || waiter->longest.never_ended ||
            lock_was_reported(profile, findings, lock))
            continue;
        Text text = {0};
        text_addf(&text, "waited %s for %s", format_duration(waiter->ns).text, lock->name);
        if (waiter->count > 1)
            text_addf(&text, " in %" PRIu64 " waits", waiter->count);
        if (lock->holders.count) {
            text_add(&text, lock->holders.count > 1 ? ", mostly " : ", ");
            describe_hold(&text, profile, NULL, &lock->holders.items[0].longest);
        }
        CallRef call = wait_reference(&waiter->longest);
        call.depth = NO_ID;
        add_finding(findings, FINDING_LOCK, waiter->longest.caller, text_take(&text))->call = call;
    }
}

/* NO_ID if no function has any. `share` is of the sum over all functions. */
static FunctionId find_top(const Profile *profile, FunctionOrder order, uint64_t *figure,
                           double *share)
{
    FunctionId top = NO_ID;
    uint64_t sum = 0;
    *figure = 0;
    for (FunctionId id = 0; id < profile->functions.count; id++) {
        uint64_t own = function_figure(&profile->functions.items[id], order);
        sum += own;
        if (own > *figure) {
            *figure = own;
            top = id;
        }
    }
    *share = share_of(*figure, sum);
    return top;
}

static const char *own_time_words(const Function *function)
{
    if (function->kind == FUNCTION_LIBRARY)
        return "";
    if (function->kind != FUNCTION_SYNTHETIC)
        return " in its own code";
    return string_equal(function->name, "[untraced]") ? ": gaps in the trace, such as system calls"
                                                      : "";
}

/* A library function waits on behalf of its callers, so the worst of those is named. */
static void add_most_waiting(const Profile *profile, FindingList *findings, FunctionId top,
                             uint64_t ns)
{
    Text text = {0};
    ARRAY_EACH(group, &profile->waits.groups) {
        if (text.length || group->longest.function != top || group->longest.caller == NO_ID)
            continue;
        text_addf(&text, "waits the most: blocked for %s in ", format_duration(group->ns).text);
        describe_wait_group(&text, profile, NULL, group);
        top = group->longest.caller;
    }
    if (!text.length)
        text_addf(&text, "waits the most: blocked for %s", format_duration(ns).text);
    add_finding(findings, FINDING_WAITING, top, text_take(&text));
}

static void find_hot_spots(const Profile *profile, FindingList *findings)
{
    uint64_t ns;
    double share;
    FunctionId top = find_top(profile, BY_CPU, &ns, &share);
    const char *whole = profile->info.mode == MODE_SAMPLED              ? "samples"
                        : profile->info.capabilities & CAN_SHOW_WAITING ? "CPU time"
                                                                        : "time";
    if (top != NO_ID)
        add_finding(findings, FINDING_HOT_SPOT, top,
                    string_format(function_is_estimated(profile_function(profile, top))
                                      ? "has about %.0f%% of the %s%s"
                                      : "has %.1f%% of the %s%s",
                                  100 * share, whole,
                                  own_time_words(profile_function(profile, top)->identity)));
    top = find_top(profile, BY_BLOCKED, &ns, &share);
    if (top != NO_ID && ns >= profile->traced_ns / 10)
        add_most_waiting(profile, findings, top, ns);
}

static void find_allocators(const Profile *profile, FindingList *findings)
{
    uint64_t amount;
    double share;
    FunctionId top = find_top(profile, by_self(MEASURE_ALLOCS), &amount, &share);
    if (top != NO_ID)
        add_finding(findings, FINDING_MEMORY, top,
                    string_format("makes %" PRIu64 " of the %" PRIu64 " allocations", amount,
                                  profile_total(profile, MEASURE_ALLOCS)));
    top = find_top(profile, by_self(MEASURE_PEAK_BYTES), &amount, &share);
    if (top != NO_ID)
        add_finding(findings, FINDING_MEMORY, top,
                    string_format("allocated %s of the %s at the peak", format_bytes(amount).text,
                                  format_bytes(profile_total(profile, MEASURE_PEAK_BYTES)).text));
}

static void find_busy_cpus(const Profile *profile, FindingList *findings)
{
    uint64_t ns = profile_total(profile, MEASURE_PREEMPTED);
    double share =
        share_of(ns, subtract_or_zero(profile->traced_ns, profile_total(profile, MEASURE_BLOCKED)));
    if (share >= PREEMPTED_SHARE_WORTH_TELLING && ns >= 10 * NS_PER_MS)
        add_finding(findings, FINDING_BUSY_CPUS, NO_ID,
                    string_format("threads waited for a CPU for %.0f%% of the time that they could "
                                  "have run, which lengthens all but CPU times",
                                  100 * share));
}

/* No selection makes those cheaper. */
static bool waits_cost_most(const Profile *profile)
{
    uint64_t waits = 0;
    ARRAY_EACH(group, &profile->waits.groups)
        waits += group->count;
    return waits * CALLS_FOR_A_WAIT > profile->calls;
}

/* A short run is mostly its first calls, which are timed whatever the budget. */
static const char *remedy_for_hook_cost(const Profile *profile)
{
    if (profile->sample_ns &&
        profile_total(profile, MEASURE_CPU) + profile_total(profile, MEASURE_HOOKS) < SHORT_RUN_NS)
        return "the run is short, and `--subtract-overhead` takes them out of all times";
    ARRAY_EACH(stats, &profile->functions)
        if (stats->identity && stats->timing == TIMING_COUNTED)
            return "a lower --overhead times fewer calls";
    return "`callsight tune` picks functions to exclude";
}

static void find_hook_cost(const Profile *profile, FindingList *findings)
{
    double share = profile_hook_share(profile);
    if (share < HOOK_SHARE_WORTH_TUNING || profile->calls < FEWEST_CALLS_TO_TUNE ||
        waits_cost_most(profile))
        return;
    uint64_t calls;
    double share_of_calls;
    bool is_measured = profile_has_measure(profile, MEASURE_HOOKS);
    add_finding(findings, FINDING_HOOK_COST, find_top(profile, BY_CALLS, &calls, &share_of_calls),
                string_format("hooks take about %.0f%% of the time%s; %s", 100 * share,
                              is_measured ? ", which CPU times leave out" : "",
                              remedy_for_hook_cost(profile)));
}

static void apply_filter(const Profile *profile, Regex *filter, FindingList *findings)
{
    size_t kept = 0;
    ARRAY_EACH(finding, findings) {
        if (!finding->follows_name ||
            regex_matches(filter, profile_function(profile, finding->function)->identity->name))
            findings->items[kept++] = *finding;
        else
            free(finding->text);
    }
    findings->count = kept;
}

FindingList query_findings(const Profile *profile, Regex *filter)
{
    FindingList findings = {0};
    find_deadlocks(profile, &findings);
    find_endings(profile, &findings);
    find_triggers(profile, &findings);
    FunctionId preempted = find_slow_calls(profile, &findings);
    find_locks(profile, &findings);
    find_hot_spots(profile, &findings);
    find_allocators(profile, &findings);
    find_busy_cpus(profile, &findings);
    if (preempted != NO_ID)
        add_slow_call(profile, &findings, preempted, "preempted");
    find_hook_cost(profile, &findings);
    ARRAY_EACH(notice, &profile->info.notices)
        add_finding(&findings, FINDING_NOTICE, NO_ID, string_copy(*notice));
    ARRAY_EACH(warning, &profile->info.warnings)
        add_finding(&findings, FINDING_NOTICE, NO_ID, string_copy(*warning));
    apply_filter(profile, filter, &findings);
    return findings;
}

char *finding_sentence(const Finding *finding, const char *name)
{
    if (finding->follows_name)
        return string_format("%s %s", name, finding->text);
    if (finding->kind == FINDING_ENDING && finding->function != NO_ID)
        return string_format("%s, inside %s", finding->text, name);
    return string_copy(finding->text);
}

char *finding_full_sentence(const Profile *profile, const Finding *finding)
{
    const FunctionStats *stats = profile_function(profile, finding->function);
    return finding_sentence(finding, stats ? stats->identity->name : "");
}

bool finding_is_notice(const Finding *finding)
{
    return !finding->follows_name && finding->kind != FINDING_TRIGGER &&
           finding->kind != FINDING_BUSY_CPUS && finding->kind != FINDING_DEADLOCK;
}

const char *finding_kind_name(FindingKind kind)
{
    static const char *const names[] = {
        [FINDING_ENDING] = "ending",       [FINDING_TRIGGER] = "trigger",
        [FINDING_SLOW_CALL] = "slow_call", [FINDING_HOT_SPOT] = "hot_spot",
        [FINDING_WAITING] = "waiting",     [FINDING_HOOK_COST] = "hook_cost",
        [FINDING_BUSY_CPUS] = "busy_cpus", [FINDING_NOTICE] = "notice",
        [FINDING_DEADLOCK] = "deadlock",   [FINDING_LOCK] = "lock",
        [FINDING_MEMORY] = "memory"};
    return names[kind];
}

void findings_free(FindingList *findings)
{
    ARRAY_EACH(finding, findings)
        free(finding->text);
    ARRAY_FREE(findings);
}

void query_notices(const Profile *profile, StringList *notices)
{
    string_list_add_all(notices, &profile->info.notices);
    FindingList findings = {0};
    find_endings(profile, &findings);
    find_hook_cost(profile, &findings);
    ARRAY_EACH(finding, &findings)
        ARRAY_PUSH(notices, finding_full_sentence(profile, finding));
    findings_free(&findings);
    query_hazards(profile, notices);
}
