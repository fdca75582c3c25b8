#include "engine/export/filters.h"

#include "engine/base/units.h"

enum {
    THREADS_NAMED = 8
};

void filters_name(const ExportRequest *request, StringList *names)
{
    const ReplayOptions *replay = request->replay;
    if (replay->source.snapshot)
        string_list_addf(names, "snapshot %u", replay->source.snapshot);
    if (replay->from_ns)
        string_list_addf(names, "from %s", format_duration(replay->from_ns).text);
    if (replay->to_ns)
        string_list_addf(names, "to %s", format_duration(replay->to_ns).text);
    if (replay->threads)
        string_list_addf(names, "threads %s", replay->threads);
    if (request->filter)
        string_list_addf(names, "functions /%s/", regex_pattern(request->filter));
}

static void add_threads(const TraceInfo *info, Text *text)
{
    for (size_t i = 0; i < MIN(info->threads.count, (size_t)THREADS_NAMED); i++) {
        const TraceThread *thread = &info->threads.items[i];
        text_addf(text, "%s%u%s%s", i ? ", " : "; the threads are ", thread->tid,
                  *thread->name ? " " : "", thread->name);
    }
    if (info->threads.count > THREADS_NAMED)
        text_addf(text, " and %zu more", info->threads.count - THREADS_NAMED);
}

static char *why_no_calls(const ExportRequest *request)
{
    const ReplayOptions *replay = request->replay;
    bool has_range = replay->from_ns || replay->to_ns;
    Text text = {0};
    text_add(&text, "no calls lie in ");
    text_add(&text, !replay->threads ? "that time range"
                    : has_range      ? "that time range and those threads"
                                     : "those threads");
    if (has_range)
        text_add(&text, "; times count from the start of the trace, and a bare number is in "
                        "seconds");
    if (replay->threads)
        add_threads(&request->profile->info, &text);
    return text_take(&text);
}

char *filters_why_empty(const ExportRequest *request)
{
    const Profile *profile = request->profile;
    if (!profile->function_count)
        return profile->is_filtered ? why_no_calls(request) : NULL;
    FunctionList matches =
        query_functions(profile, &(FunctionQuery){.filter = request->filter, .limit = 1});
    bool has_match = matches.count;
    ARRAY_FREE(&matches);
    return has_match ? NULL
                     : string_format("--filter matches none of the %zu functions",
                                     profile->function_count);
}
