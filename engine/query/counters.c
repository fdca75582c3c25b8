#include "engine/query/counters.h"

#include "engine/base/units.h"

/* MAX_COUNTERS if it was not counted. */
static size_t counter_named(const Profile *profile, const char *name, const char *other_name)
{
    for (size_t i = 0; i < profile->info.counter_count; i++)
        if (string_equal(profile->info.counter_names[i], name) ||
            string_equal(profile->info.counter_names[i], other_name))
            return i;
    return MAX_COUNTERS;
}

static size_t cycles_of(const Profile *profile)
{
    return counter_named(profile, "cycles", "cpu-cycles");
}

static size_t instructions_of(const Profile *profile)
{
    return counter_named(profile, "instructions", "instructions");
}

bool profile_has_ipc(const Profile *profile)
{
    return cycles_of(profile) < MAX_COUNTERS && instructions_of(profile) < MAX_COUNTERS;
}

double counter_figure(const Profile *profile, const FunctionStats *stats, size_t counter,
                      CounterFigure figure)
{
    switch (figure) {
    case COUNTER_TOTAL:
        return (double)function_incl(stats, counter_measure(counter));
    case COUNTER_SELF:
        return (double)function_self(stats, counter_measure(counter));
    case COUNTER_PER_CALL:
        return counter_per_call(stats, counter);
    case COUNTER_IPC:
        if (!profile_has_ipc(profile))
            return 0;
        return share_of(function_incl(stats, counter_measure(instructions_of(profile))),
                        function_incl(stats, counter_measure(cycles_of(profile))));
    case COUNTER_CALLS:
        return (double)stats->marked->counter_calls;
    default:
        return 0;
    }
}

typedef struct {
    double figure;
    size_t place_by_name;
    FunctionId id;
} Counted;

static int compare_counted(const void *left, const void *right)
{
    const Counted *a = left, *b = right;
    return a->figure != b->figure ? COMPARE(b->figure, a->figure)
                                  : COMPARE(a->place_by_name, b->place_by_name);
}

FunctionList query_counted_functions(const Profile *profile, const CounterQuery *query)
{
    FunctionList rows =
        query_functions(profile, &(FunctionQuery){BY_NAME, .filter = query->filter});
    ARRAY(Counted) counted = {0};
    for (size_t i = 0; i < rows.count; i++) {
        const FunctionStats *stats = profile_function(profile, rows.items[i]);
        if (stats->marked->counter_calls)
            ARRAY_PUSH(&counted,
                       (Counted){counter_figure(profile, stats, query->counter, query->order), i,
                                 rows.items[i]});
    }
    ARRAY_SORT(&counted, compare_counted);
    rows.count = counted.count;
    for (size_t i = 0; i < counted.count; i++)
        rows.items[query->reversed ? counted.count - 1 - i : i] = counted.items[i].id;
    ARRAY_FREE(&counted);
    return rows;
}
