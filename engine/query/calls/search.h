/* Which calls a pattern that was typed in the browser means. */
#ifndef ENGINE_QUERY_CALLS_SEARCH_H
#define ENGINE_QUERY_CALLS_SEARCH_H

#include "engine/query/values.h"
#include "engine/timeline/find.h"

typedef struct {
    FunctionList functions;
    ARRAY(bool) matches_by_name; /* by FunctionId */
    Regex *regex;
    Where where;
    bool is_condition;
} CallMatcher;

/* A pattern such as "size>100" is a condition, for a call that has that value. Otherwise `regex`,
 * which is the same pattern, is tried on the texts that the call carries. */
bool call_values_match(const char *pattern, Regex *regex, const CallNotes *notes);

/* For the calls that match so, or by the name of their function. The search lasts as long as the
 * matcher, which must be freed. */
CallSearch call_matcher_begin(CallMatcher *matcher, const Profile *profile, const char *pattern,
                              Regex *regex);
void call_matcher_free(CallMatcher *matcher);

#endif
