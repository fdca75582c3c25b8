/* callsight calls: the single calls of one function. */
#include "engine/query/calls/calls.h"
#include "cli/messages.h"
#include "cli/report.h"
#include "engine/export/call_list.h"
#include "engine/profile/model.h"

static const Option calls_options[] = {
    {"function", OPTION_TEXT, "NAME", "The function or zone whose calls are listed", .letter = 'f'},
    {"where", OPTION_TEXT, "CONDITION",
     "Only calls whose value meets it: 'size>100', 'path=/a', 'path~^/api'; may be repeated"},
    {"by", OPTION_TEXT, "VALUE", "Count, p50, p99 and total for each value that this one takes"},
    {"slowest", OPTION_COUNT, "N", "Only the N slowest calls, slowest first"},
    {"measure", OPTION_TEXT, "NAME",
     "What makes a call slow: wall, cpu, blocked or a counted event"},
    {"format", OPTION_CHOICE, "text|json", "How to print them", "text"},
    {0},
};

static bool read_conditions(const Arguments *arguments, Wheres *wheres, Error *error)
{
    StringList texts = {0};
    argument_list(arguments, "where", &texts);
    ARRAY_EXTEND(wheres, texts.count);
    bool ok = true;
    for (size_t i = 0; ok && i < texts.count; i++)
        ok = where_parse(&wheres->items[i], texts.items[i], error);
    string_list_free(&texts);
    return ok;
}

static bool read_options(const Arguments *arguments, CallListOptions *options, Error *error)
{
    uint64_t slowest = argument_count(arguments, "slowest");
    *options = (CallListOptions){argument_text(arguments, "function"), (size_t)slowest,
                                 string_equal(argument_text(arguments, "format"), "json"),
                                 .by = argument_text(arguments, "by")};
    if (options->by && !*options->by)
        return error_set(error, ERROR_USAGE, "--by needs the name of an argument");
    if (options->by && argument_given(arguments, "slowest")) {
        error_set(error, ERROR_USAGE, "--by adds up every call, and --slowest lists some");
        return error_hint(error, "leave one of them out");
    }
    if (options->function ? !*options->function
                          : !options->by && !argument_given(arguments, "where")) {
        error_set(error, ERROR_USAGE, "calls needs --function NAME");
        return error_hint(error, "'callsight analyze' lists the functions");
    }
    if (argument_given(arguments, "slowest") && (!slowest || slowest > MAX_SLOWEST_CALLS)) {
        error_set(error, ERROR_USAGE, "--slowest takes 1 to %d", MAX_SLOWEST_CALLS);
        return error_hint(error, "leave it out to list every call");
    }
    return read_conditions(arguments, &options->wheres, error);
}

static bool list_calls(const Arguments *arguments, const CallListOptions *options, Catalog *catalog,
                       Error *error)
{
    ReplayOptions replay = replay_options_from(arguments, argument_operand(arguments, 0, "traces"));
    Profile *profile = profile_load_aloud(&replay, catalog, (ModelOptions){0}, "reading", error);
    if (!profile)
        return false;
    say_warnings(&profile->info.warnings);
    if (!options->as_json)
        say_warnings(&profile->info.notices);
    ExportRequest request = {.profile = profile, .replay = &replay, .catalog = catalog};
    bool ok = report_take_measure(arguments, &request, error) &&
              call_list_write(&request, options, stdout, error);
    profile_free(profile);
    return ok;
}

static int run_calls(const Arguments *arguments)
{
    Error error = {0};
    CallListOptions options;
    SymbolOptions symbols = symbol_options_from(arguments);
    Catalog *catalog = catalog_create(&symbols);
    bool ok = read_options(arguments, &options, &error) &&
              list_calls(arguments, &options, catalog, &error);
    catalog_free(catalog);
    ARRAY_EACH(where, &options.wheres)
        where_free(where);
    ARRAY_FREE(&options.wheres);
    return ok ? 0 : say_error(&error);
}

const Command command_calls = {
    .name = "calls",
    .group = GROUP_EXPLORE,
    .summary = "List single calls of a function, with thread, time and stack",
    .operands = "[DIR] --function NAME",
    .description = "Reads the trace in DIR (default: traces). Without --slowest it lists every "
                   "call, each thread's in the order in which they ended. A call's start is in "
                   "seconds from the start of the trace, as --from and --to take it. "
                   "--where and --by take an argument that `run --args` recorded, `returned`, or a "
                   "zone's `name`, `text` or `value`. With them, --function may be left out.",
    .options = {calls_options, range_options, symbol_options},
    .max_operands = 1,
    .run = run_calls,
};
