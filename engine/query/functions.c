#include "engine/query/functions.h"

#include "engine/base/nearest.h"
#include "engine/base/units.h"

uint64_t function_figure(const FunctionStats *stats, FunctionOrder order)
{
    switch (order) {
    case BY_SELF:
        return stats->self_ns;
    case BY_INCL:
        return stats->incl_ns;
    case BY_CALLS:
        return stats->calls;
    case BY_MEAN:
        return stats->incl_ns / MAX(stats->calls, 1);
    case BY_P50:
        return stats->p50_ns;
    case BY_P99:
        return stats->p99_ns;
    case BY_MAX:
        return stats->max_ns;
    case BY_CPU:
        return subtract_or_zero(stats->self_ns, waiting_total(stats->measures->self_waiting));
    case BY_BLOCKED:
        return stats->measures->self_waiting.blocked_ns;
    case BY_PREEMPTED:
        return stats->measures->self_waiting.preempted_ns;
    case BY_NAME:
        break;
    }
    return 0;
}

typedef struct {
    uint64_t figure;
    const Function *identity;
    FunctionId id;
} RankedFunction;

static int compare_ranked(const void *left, const void *right)
{
    const RankedFunction *a = left;
    const RankedFunction *b = right;
    if (a->figure != b->figure)
        return COMPARE(b->figure, a->figure);
    int by_name = strcmp(a->identity->name, b->identity->name);
    return by_name ? by_name : strcmp(a->identity->location, b->identity->location);
}

FunctionList query_functions(const Profile *profile, const FunctionQuery *query)
{
    ARRAY(RankedFunction) ranked = {0};
    for (FunctionId id = 0; id < profile->functions.count; id++) {
        const FunctionStats *stats = &profile->functions.items[id];
        if (function_is_listed(stats) && regex_matches(query->filter, stats->identity->name))
            ARRAY_PUSH(&ranked,
                       (RankedFunction){function_figure(stats, query->order), stats->identity, id});
    }
    ARRAY_SORT(&ranked, compare_ranked);
    FunctionList rows = {0};
    for (size_t i = 0; i < ranked.count && (!query->limit || i < query->limit); i++)
        ARRAY_PUSH(&rows, ranked.items[query->reversed ? ranked.count - 1 - i : i].id);
    ARRAY_FREE(&ranked);
    return rows;
}

typedef enum {
    AS_IT_IS,
    WITHOUT_PARAMETERS,
    WITHOUT_TEMPLATES,
    SPELLING_COUNT
} Spelling;

/* "ns::Box<int>::get(int) const" gives "ns::Box<int>::get", then "ns::Box::get". */
static void spell(Text *spelled, const char *name, Spelling spelling)
{
    size_t length = strlen(name);
    const char *close = spelling >= WITHOUT_PARAMETERS ? strrchr(name, ')') : NULL;
    for (int depth = 0; close && close > name && !strstr(close, "::"); close--) {
        depth += (*close == ')') - (*close == '(');
        if (depth == 0) {
            length = (size_t)(close - name);
            break;
        }
    }
    text_truncate(spelled, 0);
    int depth = 0;
    for (size_t i = 0; i < length; i++) {
        bool strips = spelling == WITHOUT_TEMPLATES && !strstr(text_string(spelled), "operator");
        depth += strips && name[i] == '<';
        if (depth == 0)
            text_add_char(spelled, name[i]);
        depth -= depth > 0 && name[i] == '>';
    }
}

/* Whole, or after a scope or a return type. */
static bool is_spelled(const Text *spelled, const char *name, bool may_follow_scope)
{
    if (!string_ends_with(text_string(spelled), name))
        return false;
    size_t start = spelled->length - strlen(name);
    return start == 0 || (may_follow_scope && strchr(": ", spelled->data[start - 1]));
}

bool query_functions_named(const Profile *profile, const char *name, FunctionList *found,
                           Error *error)
{
    Nearest nearest = {.word = name};
    Text spelled = {0};
    *found = (FunctionList){0};
    for (int attempt = 0; attempt < 2 * SPELLING_COUNT && !found->count; attempt++) {
        for (FunctionId id = 0; id < profile->functions.count; id++) {
            const FunctionStats *stats = &profile->functions.items[id];
            if (!function_is_listed(stats))
                continue;
            spell(&spelled, stats->identity->name, (Spelling)(attempt % SPELLING_COUNT));
            if (is_spelled(&spelled, name, attempt >= SPELLING_COUNT))
                ARRAY_PUSH(found, id);
            else if (attempt == 2 * SPELLING_COUNT - 1)
                nearest_offer(&nearest, stats->identity->name);
        }
    }
    text_free(&spelled);
    if (found->count)
        return true;
    error_set(error, ERROR_NOT_FOUND, "no function named '%s' was called", name);
    if (nearest.best)
        return error_hint(error, "did you mean %s?", nearest.best);
    return error_hint(error, "`callsight analyze --top 0` lists those that were");
}

static double hook_share(const Profile *profile, double hooks, uint64_t measured_ns)
{
    if (profile->overhead_subtracted || measured_ns == 0)
        return 0;
    return MIN(1, hooks * profile->info.hook_ns / (double)measured_ns);
}

double function_hook_share(const Profile *profile, const FunctionStats *stats)
{
    return hook_share(profile, (double)stats->calls + (double)stats->child_calls, stats->self_ns);
}

bool function_is_mostly_hooks(const Profile *profile, const FunctionStats *stats)
{
    return function_hook_share(profile, stats) > 0.5;
}

double profile_hook_share(const Profile *profile)
{
    uint64_t running_ns = profile->traced_ns;
    ARRAY_EACH(thread, &profile->threads)
        running_ns = subtract_or_zero(running_ns, waiting_total(thread->waiting));
    return hook_share(profile, 2 * (double)profile->calls, running_ns);
}
