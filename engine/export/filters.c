#include "engine/export/filters.h"

#include "engine/base/units.h"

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

static char *why_no_calls(const ReplayOptions *replay)
{
    if (!replay->from_ns && !replay->to_ns)
        return string_copy("those threads made no calls");
    return string_format("no calls lie in that time range%s; times count from the start of the "
                         "trace, and a bare number is in seconds",
                         replay->threads ? " and those threads" : "");
}

char *filters_why_empty(const ExportRequest *request)
{
    const Profile *profile = request->profile;
    if (!profile->function_count)
        return profile->is_filtered ? why_no_calls(request->replay) : NULL;
    FunctionList matches =
        query_functions(profile, &(FunctionQuery){.filter = request->filter, .limit = 1});
    bool has_match = matches.count;
    ARRAY_FREE(&matches);
    return has_match ? NULL
                     : string_format("--filter matches none of the %zu functions",
                                     profile->function_count);
}
