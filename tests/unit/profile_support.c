#include "tests/unit/profile_support.h"

#include "engine/query/functions.h"

static ARRAY(void *) kept;

static void write_word(TraceWriter *writer, WriterThread **thread, uint64_t *now, const char *word)
{
    uint64_t number = strtoull(word + 1, NULL, 10);
    switch (word[0]) {
    case '+':
        trace_write_enter(*thread, *now,
                          trace_writer_function(writer, &(Function){.name = word + 1}));
        break;
    case '^':
        trace_write_event(*thread, *now, EVENT_INHERIT,
                          trace_writer_function(writer, &(Function){.name = word + 1}));
        break;
    case '-':
        trace_write_exit(*thread, *now);
        break;
    case '!':
        trace_write_event(*thread, *now, EVENT_ABANDON, (uint32_t)number);
        break;
    case '@':
        trace_write_event(*thread, *now, EVENT_SWITCH, (uint32_t)number);
        break;
    case '~':
    case '%':
        *now += number;
        trace_write_mark(
            *thread, *now,
            &(Mark){.kind = word[0] == '~' ? MARK_BLOCKED : MARK_PREEMPTED, .amount = number});
        break;
    case '=':
        trace_write_mark(*thread, *now, &(Mark){.kind = MARK_ZONE_VALUE, .amount = number});
        break;
    case '#':
        trace_write_mark(*thread, *now, &(Mark){.kind = MARK_COUNTERS, .counters = {number}});
        break;
    case 't':
        *thread =
            trace_writer_thread(writer, 1, (uint32_t)number, formatted("worker-%s", word + 1));
        *now = 0;
        break;
    default:
        *now += strtoull(word, NULL, 10);
    }
}

void write_script(const char *script, double hook_ns)
{
    Error error;
    TraceWriter *writer = trace_writer_open("traces", MODE_EVENTS, &error);
    cr_assert_not_null(writer, "%s", error.message);
    trace_writer_describe(
        writer,
        &(TraceOrigin){NULL, HOOKS_SOURCE, hook_ns, {strchr(script, '#') ? "cycles" : NULL}});
    WriterThread *thread = trace_writer_thread(writer, 1, 1, "first");
    uint64_t now = 0;
    StringList words = {0};
    string_list_split(&words, script, " ");
    ARRAY_EACH(word, &words)
        write_word(writer, &thread, &now, *word);
    string_list_free(&words);
    trace_write_end(thread, now);
    cr_assert(trace_writer_finish(writer, &error), "%s", error.message);
}

const Profile *load_profile(const ReplayOptions *options)
{
    ReplayOptions chosen = options ? *options : (ReplayOptions){0};
    chosen.source.folder = "traces";
    Error error;
    Catalog *catalog = catalog_create(NULL);
    Profile *profile =
        profile_load(&chosen, catalog, (ModelOptions){.for_browsing = true}, NULL, &error);
    cr_assert_not_null(profile, "%s", error.message);
    ARRAY_PUSH(&kept, catalog);
    ARRAY_PUSH(&kept, profile);
    return profile;
}

const Profile *profile_of(const char *script)
{
    write_script(script, 0);
    return load_profile(NULL);
}

FunctionId id_named(const Profile *profile, const char *name)
{
    FunctionList found;
    Error error;
    cr_assert(query_functions_named(profile, name, &found, &error), "%s", error.message);
    cr_assert_eq(found.count, 1, "%zu functions are named %s", found.count, name);
    FunctionId id = found.items[0];
    ARRAY_FREE(&found);
    return id;
}

const FunctionStats *stats_named(const Profile *profile, const char *name)
{
    return profile_function(profile, id_named(profile, name));
}
