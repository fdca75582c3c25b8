#include "engine/project/tune.h"

#include "engine/base/units.h"
#include "engine/config/edit.h"
#include "engine/project/tune_estimate.h"
#include "engine/symbols/names.h"

/* Zones are not hooks, and a config cannot name code that has no symbol. */
static bool can_exclude(const Function *function)
{
    return function->kind == FUNCTION_CODE && !strstr(function->name, "+0x");
}

static int by_calls(const void *left, const void *right)
{
    const TuneChoice *a = left, *b = right;
    return a->calls != b->calls ? COMPARE(b->calls, a->calls) : strcmp(a->name, b->name);
}

static void list_candidates(const Profile *profile, TunePlan *plan)
{
    ARRAY_EACH(stats, &profile->functions) {
        const Function *function = stats->identity;
        if (!function || !can_exclude(function))
            continue;
        size_t index =
            string_pool_id(&plan->names, function->name, symbol_unmarked_length(function->name));
        if (index == plan->excluded.count)
            ARRAY_PUSH(&plan->excluded,
                       (TuneChoice){plan->names.strings.items[index], function->location});
        plan->excluded.items[index].calls += stats->calls;
    }
    ARRAY_SORT(&plan->excluded, by_calls);
}

/* Dense hooks cost less each, so no estimate exceeds what the run itself took. */
static double slowdown_with(const TunePlan *plan, const Profile *profile, uint64_t calls)
{
    double hooks_ns = 2 * (double)calls * plan->hook_ns;
    double most_ns = (double)subtract_or_zero(profile->traced_ns, plan->untraced_ns);
    return 1 + MIN(hooks_ns, most_ns) / (double)plan->untraced_ns;
}

/* Every call costs the same, so the most called functions are also the fewest. */
bool tune_plan(const Profile *profile, double budget_percent, TunePlan *plan, Error *error)
{
    *plan = (TunePlan){.hook_ns = estimate_hook_ns(profile)};
    if (!trace_info_require(&profile->info, CAN_COUNT_CALLS, error))
        return false;
    if (profile->info.hook_ns <= 0 || profile->calls == 0) {
        error_set(error, ERROR_UNSUPPORTED, "this trace does not say what its hooks cost");
        return error_hint(error, "record one with `callsight build` and `callsight run`");
    }
    plan->untraced_ns = estimate_untraced_ns(profile);
    list_candidates(profile, plan);

    uint64_t calls = profile->calls;
    double limit = 1 + budget_percent / 100;
    plan->slowdown_before = plan->slowdown_after = slowdown_with(plan, profile, calls);
    size_t count = 0;
    for (; count < plan->excluded.count && plan->slowdown_after > limit; count++) {
        TuneChoice *choice = &plan->excluded.items[count];
        calls = subtract_or_zero(calls, choice->calls);
        plan->slowdown_after = choice->slowdown = slowdown_with(plan, profile, calls);
    }
    plan->kept_count = plan->excluded.count - count;
    plan->excluded.count = count;
    plan->meets_budget = plan->slowdown_after <= limit;
    return true;
}

void tune_plan_free(TunePlan *plan)
{
    ARRAY_FREE(&plan->excluded);
    string_pool_free(&plan->names);
}

bool tune_write(const TunePlan *plan, const char *config_path, Error *error)
{
    TunedRules tuned = {0};
    ARRAY_EACH(choice, &plan->excluded)
        string_list_add(&tuned.excluded, choice->name);
    ARRAY_EACH(name, &plan->names.strings)
        if (!string_list_has(&tuned.excluded, *name))
            string_pool_add(&tuned.kept, *name);
    bool ok = config_update_tuned(config_path, &tuned, error);
    string_list_free(&tuned.excluded);
    string_pool_free(&tuned.kept);
    return ok;
}
