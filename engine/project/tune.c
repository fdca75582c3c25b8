#include "engine/project/tune.h"

#include "engine/base/units.h"
#include "engine/config/edit.h"
#include "engine/config/selection.h"
#include "engine/symbols/names.h"
#include "runtime/format.h"

/* Zones are not hooks, and a config cannot name code that has no symbol. A function that only
 * samples saw has no hooks to lose. */
static bool can_exclude(const FunctionStats *stats)
{
    const Function *function = stats->identity;
    return function && stats->timing != TIMING_SAMPLED && function->kind == FUNCTION_CODE &&
           !strstr(function->name, "+0x");
}

static int by_calls(const void *left, const void *right)
{
    const TuneChoice *a = left, *b = right;
    return a->calls != b->calls ? COMPARE(b->calls, a->calls) : strcmp(a->name, b->name);
}

static void list_candidates(const TuneRequest *request, TunePlan *plan)
{
    const Profile *profile = request->profile;
    bool *is_named = memory_alloc(profile->functions.count + 1, sizeof *is_named);
    ARRAY_EACH(site, &profile->info.always_timed) {
        FunctionId id = catalog_site(request->catalog, *site)->function;
        is_named[MIN(id, profile->functions.count)] = true;
    }
    ARRAY_EACH(stats, &profile->functions) {
        if (!can_exclude(stats))
            continue;
        const char *name = stats->identity->name;
        size_t index = string_pool_id(&plan->names, name, symbol_unmarked_length(name));
        if (index == plan->excluded.count)
            ARRAY_PUSH(&plan->excluded, (TuneChoice){plan->names.strings.items[index]});
        TuneChoice *choice = &plan->excluded.items[index];
        if (stats->calls >= choice->calls) {
            choice->location = stats->identity->location;
            choice->p50_ns = stats->p50_ns;
        }
        choice->calls += stats->calls;
        choice->was_counted |= stats->timing == TIMING_COUNTED;
        choice->is_always_timed |= is_named[stats - profile->functions.items] ||
                                   config_times_function(request->config, choice->name);
    }
    free(is_named);
    ARRAY_SORT(&plan->excluded, by_calls);
}

static double hooks_ns(const Profile *profile, uint64_t calls)
{
    return 2 * (double)calls * profile->info.hook_ns;
}

/* The CPU time of the threads that make the calls, less that of the hooks. Where no samples tell
 * the two apart, it errs on the short side, down to a nanosecond a call. */
static double work_ns(const Profile *profile)
{
    uint64_t most_calls = 0;
    ARRAY_EACH(thread, &profile->threads)
        most_calls = MAX(most_calls, thread->calls);
    double work = 0;
    ARRAY_EACH(thread, &profile->threads)
        if (thread->calls >= most_calls / 100)
            work += (double)thread_total(thread, MEASURE_CPU);
    if (!profile_total(profile, MEASURE_HOOKS))
        work -=
            TRACE_HOOK_COST_IN_PLACE * hooks_ns(profile, profile->calls - profile->counted_calls);
    return MAX(work, (double)profile->calls);
}

/* Every call costs the same, so the most called functions are also the fewest. */
bool tune_plan(const TuneRequest *request, TunePlan *plan, Error *error)
{
    const Profile *profile = request->profile;
    *plan = (TunePlan){.kept_calls = profile->calls};
    if (!trace_info_require(&profile->info, CAN_COUNT_CALLS, error))
        return false;
    if (profile->info.hook_ns <= 0 || profile->calls == 0) {
        error_set(error, ERROR_UNSUPPORTED, "this trace does not say what its hooks cost");
        return error_hint(error, "record one with `callsight build` and `callsight run`");
    }
    list_candidates(request, plan);
    ARRAY_EACH(choice, &plan->excluded)
        plan->follows_run |= request->prefers_run && choice->was_counted;

    double allowed_ns = work_ns(profile) * request->budget_percent / 100 / TRACE_HOOK_COST_IN_PLACE;
    uint64_t optional_calls = 0;
    ARRAY_EACH(choice, &plan->excluded)
        optional_calls += choice->is_always_timed ? 0 : choice->calls;
    size_t count = 0;
    ARRAY_EACH(choice, &plan->excluded) {
        bool goes = plan->follows_run ? choice->was_counted
                                      : hooks_ns(profile, optional_calls) > allowed_ns;
        if (!goes || choice->is_always_timed)
            continue;
        optional_calls -= choice->calls;
        plan->kept_calls = subtract_or_zero(plan->kept_calls, choice->calls);
        plan->excluded.items[count++] = *choice;
    }
    plan->kept_count = plan->excluded.count - count;
    plan->excluded.count = count;
    plan->kept_hooks_ns = (uint64_t)hooks_ns(profile, plan->kept_calls);
    plan->meets_budget = plan->follows_run || (double)plan->kept_hooks_ns <= allowed_ns;
    return true;
}

void tune_plan_free(TunePlan *plan)
{
    ARRAY_FREE(&plan->excluded);
    string_pool_free(&plan->names);
}

bool tune_write(const TunePlan *plan, const Config *config, const char *config_path, Error *error)
{
    TunedRules tuned = {0};
    ARRAY_EACH(choice, &plan->excluded)
        string_list_add(&tuned.excluded, choice->name);
    ARRAY_EACH(name, &plan->names.strings)
        if (!string_list_has(&tuned.excluded, *name))
            string_pool_add(&tuned.kept, *name);
    ARRAY_EACH(rule, &config->rules)
        if (rule->kind == RULE_EXCLUDE_SYMBOL && config_times_function(config, rule->pattern.text))
            string_pool_add(&tuned.kept, rule->pattern.text);
    bool ok = config_update_tuned(config_path, &tuned, error);
    string_list_free(&tuned.excluded);
    string_pool_free(&tuned.kept);
    return ok;
}
