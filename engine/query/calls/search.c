#include "engine/query/calls/search.h"

/* `where` is NULL if the pattern is no condition. */
static bool notes_match(const Where *where, Regex *regex, const CallNotes *notes)
{
    CallValues values = call_values(notes);
    bool is_condition = where && call_values_find(&values, where->name);
    bool matches = is_condition && where_holds(where, &values);
    ARRAY_EACH(value, &values)
        if (!is_condition && (value->kind == ARGUMENT_TEXT || value->kind == ARGUMENT_WORD))
            matches = matches || regex_matches(regex, value->text);
    call_values_free(&values);
    return matches;
}

bool call_values_match(const char *pattern, Regex *regex, const CallNotes *notes)
{
    Where where;
    bool matches = notes_match(where_parse(&where, pattern, NULL) ? &where : NULL, regex, notes);
    where_free(&where);
    return matches;
}

static bool wants_call(void *context, FunctionId function, const CallNotes *notes)
{
    CallMatcher *matcher = context;
    return matcher->matches_by_name.items[function] ||
           notes_match(matcher->is_condition ? &matcher->where : NULL, matcher->regex, notes);
}

static void find_candidates(CallMatcher *matcher, const Profile *profile)
{
    FunctionList with_values = {0};
    query_functions_with_value(profile, NULL, &with_values);
    ARRAY_EXTEND(&matcher->matches_by_name, profile->functions.count);
    size_t next = 0;
    for (FunctionId function = 0; function < profile->functions.count; function++) {
        const FunctionStats *stats = profile_function(profile, function);
        bool has_values = next < with_values.count && with_values.items[next] == function;
        next += has_values;
        matcher->matches_by_name.items[function] =
            stats && regex_matches(matcher->regex, stats->identity->name);
        if (has_values || matcher->matches_by_name.items[function])
            ARRAY_PUSH(&matcher->functions, function);
    }
    ARRAY_FREE(&with_values);
}

CallSearch call_matcher_begin(CallMatcher *matcher, const Profile *profile, const char *pattern,
                              Regex *regex)
{
    *matcher = (CallMatcher){.regex = regex};
    matcher->is_condition = where_parse(&matcher->where, pattern, NULL);
    find_candidates(matcher, profile);
    return (CallSearch){matcher->functions.items, matcher->functions.count,
                        .wants_call = wants_call, .call_context = matcher};
}

void call_matcher_free(CallMatcher *matcher)
{
    ARRAY_FREE(&matcher->functions);
    ARRAY_FREE(&matcher->matches_by_name);
    where_free(&matcher->where);
}
