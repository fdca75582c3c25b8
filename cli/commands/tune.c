/* callsight tune: the functions to exclude so that tracing stays within a budget. */
#include "engine/project/tune.h"
#include "cli/messages.h"
#include "cli/report.h"
#include "engine/base/units.h"
#include "engine/config/config.h"
#include "engine/profile/model.h"

#include <inttypes.h>
#include <stdio.h>

static const Option options[] = {
    {"budget", OPTION_DECIMAL, "PCT", "How much slower the traced program may be, in percent",
     "10"},
    {"write", OPTION_FLAG, NULL, "Keep the exclusions in a marked block of the config"},
    {"config", OPTION_PATH, "FILE", "The config to write", CONFIG_FILE_NAME},
    {0},
};

static void print_plan(const TunePlan *plan, const Profile *profile, double budget)
{
    printf("%s calls at about %.0f ns a hook; untraced, the run takes about %s.\n",
           format_count(profile->calls).text, plan->hook_ns,
           format_duration(plan->untraced_ns).text);
    if (plan->excluded.count) {
        printf("\nExclude %zu of %zu functions:\n\n%12s %9s  %s\n", plan->excluded.count,
               plan->excluded.count + plan->kept_count, "calls", "slowdown",
               "function (file:line)");
        ARRAY_EACH(choice, &plan->excluded)
            printf("%12" PRIu64 " %8.2fx  %s (%s)\n", choice->calls, choice->slowdown, choice->name,
                   choice->location);
        printf("\nPredicted slowdown: %.2fx, from %.2fx now (budget %g%%).\n", plan->slowdown_after,
               plan->slowdown_before, budget);
    } else {
        printf("Predicted slowdown: %.2fx (budget %g%%). There is nothing to exclude.\n",
               plan->slowdown_after, budget);
    }
    fflush(stdout);
}

static void warn_about(const TunePlan *plan, const Profile *profile)
{
    say_warnings(&profile->info.warnings);
    if (profile->info.is_cut)
        say("the trace holds only part of the run; `callsight run --mode summary` sees all of it");
    if (!plan->meets_budget)
        say("the budget cannot be met: the calls that are left are zones, or have no symbol");
    else if (plan->excluded.count && plan->kept_count == 0)
        say("that leaves nothing to trace; try a longer run or a larger --budget");
}

static bool tune(const Arguments *arguments, const Profile *profile, Error *error)
{
    double budget = argument_decimal(arguments, "budget");
    const char *config = argument_text(arguments, "config");
    TunePlan plan;
    bool ok = tune_plan(profile, budget, &plan, error);
    if (ok) {
        print_plan(&plan, profile, budget);
        warn_about(&plan, profile);
    }
    if (ok && argument_given(arguments, "write")) {
        ok = tune_write(&plan, config, error);
        size_t count = plan.excluded.count;
        if (ok && count)
            say("%s now excludes %zu function%s for the budget; next: callsight build", config,
                count, count == 1 ? "" : "s");
    } else if (ok && plan.excluded.count) {
        say("--write keeps these in %s", config);
    }
    tune_plan_free(&plan);
    return ok;
}

static int run(const Arguments *arguments)
{
    SymbolOptions symbols = symbol_options_from(arguments);
    ReplayOptions replay = {.source.folder = argument_operand(arguments, 0, "traces")};
    Catalog *catalog = catalog_create(&symbols);
    Error error;
    Profile *profile = profile_load_aloud(&replay, catalog, (ModelOptions){0}, "reading", &error);
    bool ok = profile && tune(arguments, profile, &error);
    profile_free(profile);
    catalog_free(catalog);
    return ok ? EXIT_SUCCESS : say_error(&error);
}

const Command command_tune = {
    .name = "tune",
    .group = GROUP_RECORD,
    .summary = "Pick the fewest functions to exclude to meet an overhead budget",
    .operands = "[DIR]",
    .description = "Reads a run of any mode from DIR (default: traces), estimates what the hooks "
                   "cost, and lists the most called functions until the rest fits the budget. The "
                   "time of an excluded function counts towards its caller.",
    .options = {options, symbol_options},
    .max_operands = 1,
    .run = run,
};
