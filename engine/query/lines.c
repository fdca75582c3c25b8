#include "engine/query/lines.h"

static int compare_lines(const void *left, const void *right)
{
    const LineStats *a = *(const LineStats *const *)left, *b = *(const LineStats *const *)right;
    if (a->cpu_ns != b->cpu_ns)
        return COMPARE(b->cpu_ns, a->cpu_ns);
    int by_location = strcmp(a->line.location, b->line.location);
    return by_location ? by_location : COMPARE(a, b);
}

LineList query_lines(const Profile *profile, Regex *filter)
{
    LineList lines = {0};
    ARRAY_EACH(line, &profile->lines) {
        const FunctionStats *stats = profile_function(profile, line->function);
        if (stats && regex_matches(filter, stats->identity->name))
            ARRAY_PUSH(&lines, line);
    }
    ARRAY_SORT(&lines, compare_lines);
    return lines;
}
