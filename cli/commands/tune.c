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
    {"budget", OPTION_DECIMAL, "PCT", "Choose for this overhead in percent, and not as the run did",
     "10"},
    {"write", OPTION_FLAG, NULL, "Keep the exclusions in a marked block of the config"},
    {"config", OPTION_PATH, "FILE", "The config to write", CONFIG_FILE_NAME},
    {0},
};

static void print_plan(const TunePlan *plan, const Profile *profile, double budget)
{
    printf("The run made %s calls, and a hook took %.0f ns.\n", format_count(profile->calls).text,
           profile->info.hook_ns);
    if (!plan->excluded.count) {
        printf("There is nothing to exclude for a budget of %g%%.\n", budget);
    } else {
        printf("\nExclude %zu of %zu functions, ", plan->excluded.count,
               plan->excluded.count + plan->kept_count);
        if (plan->follows_run)
            printf("which the run found too costly to time:\n");
        else
            printf("for a budget of %g%%:\n", budget);
        printf("\n%12s %8s  %s\n", "calls", "p50", "function (file:line)");
        ARRAY_EACH(choice, &plan->excluded)
            printf("%12" PRIu64 " %8s  %s (%s)\n", choice->calls,
                   choice->p50_ns ? format_duration(choice->p50_ns).text : "-", choice->name,
                   choice->location);
        printf("\nThat leaves %s calls, whose hooks take at least %s.\n",
               format_count(plan->kept_calls).text, format_duration(plan->kept_hooks_ns).text);
    }
    fflush(stdout);
}

static void warn_about(const TunePlan *plan, const Profile *profile)
{
    say_warnings(&profile->info.warnings);
    if (profile->info.is_cut)
        say("the trace holds only part of the run; `callsight run --mode summary` sees all of it");
    if (!plan->meets_budget)
        say("the budget cannot be met: the calls that are left are always timed, or have no "
            "symbol");
    else if (plan->excluded.count && plan->kept_count == 0)
        say("that leaves nothing to trace; try a longer run or a larger --budget");
}

static bool tune(const Arguments *arguments, const Profile *profile, Catalog *catalog, Error *error)
{
    double budget = argument_decimal(arguments, "budget");
    const char *config = argument_text(arguments, "config");
    Config rules = {0};
    TuneRequest request = {profile, catalog, &rules, budget, !argument_given(arguments, "budget")};
    TunePlan plan = {0};
    bool ok = config_load_if_present(&rules, config, error) && tune_plan(&request, &plan, error);
    if (ok) {
        print_plan(&plan, profile, budget);
        warn_about(&plan, profile);
    }
    if (ok && argument_given(arguments, "write")) {
        ok = tune_write(&plan, &rules, config, error);
        size_t count = plan.excluded.count;
        if (ok && count)
            say("%s now excludes %zu function%s; next: callsight build", config, count,
                count == 1 ? "" : "s");
    } else if (ok && plan.excluded.count) {
        say("--write keeps these in %s", config);
    }
    tune_plan_free(&plan);
    config_free(&rules);
    return ok;
}

static int run(const Arguments *arguments)
{
    SymbolOptions symbols = symbol_options_from(arguments);
    ReplayOptions replay = {.source.folder = argument_operand(arguments, 0, "traces")};
    Catalog *catalog = catalog_create(&symbols);
    Error error;
    Profile *profile = profile_load_aloud(&replay, catalog, (ModelOptions){0}, "reading", &error);
    bool ok = profile && tune(arguments, profile, catalog, &error);
    profile_free(profile);
    catalog_free(catalog);
    return ok ? EXIT_SUCCESS : say_error(&error);
}

const Command command_tune = {
    .name = "tune",
    .group = GROUP_RECORD,
    .summary = "Build without the hooks that a run found too costly",
    .operands = "[DIR]",
    .description = "Reads a run of any mode from DIR (default: traces), and lists the functions "
                   "that it counted and did not time. Without their hooks, a program is cheap to "
                   "trace on a device, or with a bare TRACE_ENABLE=1. For a run that timed every "
                   "call, or with --budget, it lists the most called functions until the rest fits "
                   "the budget. Functions that are always timed are never listed.",
    .options = {options, symbol_options},
    .max_operands = 1,
    .run = run,
};
