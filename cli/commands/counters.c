/* callsight counters: writes the counter map for one build of a program. */
#include "cli/command.h"
#include "cli/messages.h"
#include "engine/base/files.h"
#include "engine/base/utf8.h"
#include "engine/record/counter_map.h"
#include "engine/record/counter_probe.h"
#include "engine/trace/write/claim.h"

#include <inttypes.h>

static void list_events(void)
{
    for (size_t i = 0; perf_event_at(i); i++) {
        Error error;
        printf("%-24s %s\n", perf_event_at(i)->name,
               perf_event_works(perf_event_at(i), &error) ? "works here" : error.message);
    }
    printf("%-24s %s\n", "rHEX", "a raw code of this processor");
}

static void print_map(const CounterMap *map, const char *path, bool lists_functions)
{
    printf("%zu function%s counted for ", map->functions.count,
           map->functions.count == 1 ? "" : "s");
    for (size_t i = 0; i < map->event_count; i++)
        printf("%s%s", i ? "," : "", map->events[i].name);
    printf(" (map: %s)\n", path);
    for (size_t i = 0; lists_functions && i < map->functions.count; i++) {
        printf("%016" PRIx64 " ", map->functions.items[i].address);
        utf8_write_printable(stdout, map->functions.items[i].name);
        putchar('\n');
    }
}

static bool write_map(const Arguments *arguments, const Config *config, const char *project,
                      Binary *program, Error *error)
{
    StringList command = {0};
    string_list_add(&command, binary_path(program));
    RunBinaries binaries;
    run_binaries_find(&binaries, &command, binary_path(program));
    char *path = argument_given(arguments, "out")
                     ? string_copy(argument_text(arguments, "out"))
                     : path_join(argument_text(arguments, "dir"), COUNTER_MAP_NAME);
    CounterMap map;
    TraceClaim claim = {0};
    bool ok = counter_map_resolve(&map, config, project, &binaries, error) &&
              (argument_given(arguments, "out") ||
               trace_claim_open(&claim, argument_text(arguments, "dir"), CLAIM_ADD, error)) &&
              counter_map_write(&map, path, error);
    trace_claim_close(&claim);
    say_warnings(&map.warnings);
    if (ok)
        print_map(&map, path, argument_given(arguments, "list"));
    if (ok && !map.functions.count) {
        error_set(error, ERROR_NOT_FOUND, "nothing in %s can be counted", binary_path(program));
        ok = error_hint(error, "name a function that has hooks");
    }
    counter_map_free(&map);
    run_binaries_free(&binaries);
    string_list_free(&command);
    free(path);
    return ok;
}

static int run_counters(const Arguments *arguments)
{
    Error error;
    const char *exe = argument_text(arguments, "exe");
    if (!exe && argument_given(arguments, "list")) {
        list_events();
        return 0;
    }
    if (!exe) {
        error_set(&error, ERROR_USAGE, "counters needs the instrumented program");
        error_hint(&error, "give --exe BIN, or --list to see the events");
        return say_error(&error);
    }
    const char *project = argument_operand(arguments, 0, "");
    char *path = argument_given(arguments, "config")
                     ? string_copy(argument_text(arguments, "config"))
                     : path_join(project, CONFIG_FILE_NAME);
    Config config;
    Binary *program = config_load(&config, path, &error) ? binary_open(exe, NULL, &error) : NULL;
    bool ok = program && write_map(arguments, &config, project[0] ? project : ".", program, &error);
    binary_close(program);
    config_free(&config);
    free(path);
    return ok ? 0 : say_error(&error);
}

static const Option options[] = {
    {"config", OPTION_PATH, "FILE", "The config; by default PROJECT/trace.config"},
    {"exe", OPTION_PATH, "BIN", "The instrumented program"},
    {"dir", OPTION_PATH, "DIR", "The trace folder, where the map goes", "traces"},
    {"out", OPTION_PATH, "FILE", "Write the map here instead"},
    {"list", OPTION_FLAG, NULL, "Print the counted functions; without --exe, the events"},
    {0},
};

const Command command_counters = {
    .name = "counters",
    .group = GROUP_SET_UP,
    .summary = "Write the map of the functions to count events in",
    .operands = "[PROJECT]",
    .description = "Resolves the config's counter directives against one build of a program. "
                   "`callsight run` does this by itself; use it for a program started another way.",
    .options = {options},
    .max_operands = 1,
    .run = run_counters,
};
