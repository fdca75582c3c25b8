/* Questions about the values that calls carry: who has them, and what the calls with each cost. */
#ifndef ENGINE_QUERY_VALUES_H
#define ENGINE_QUERY_VALUES_H

#include "engine/query/calls/calls.h"
#include "engine/query/functions.h"

/* Adds, in ascending order, those whose calls may carry a value that `word` means. With NULL, any
 * value will do. */
void query_functions_with_value(const Profile *profile, const char *word, FunctionList *functions);
/* Leaves those of `functions` that have it. Fails, with the nearest name, if none has. */
bool query_keep_functions_with_value(const Profile *profile, const char *word,
                                     FunctionList *functions, Error *error);

/* Which argument explains a slow call: one of its own, or one of a call that takes most of its time
 * or that it takes most of. NULL if none does. The caller frees it. */
char *query_explanation(const Profile *profile, FunctionId function, CallRef call);

enum {
    MAX_CALL_GROUPS = 100000
};

typedef struct {
    Argument value; /* without a name; ARGUMENT_MISSING also stands for none, and for the rest */
    uint64_t count, total_ns, p50_ns, p99_ns, max_ns;
} ValueGroup;

typedef ARRAY(ValueGroup) ValueGroups;

/* The calls of a query, whose `take` and `slowest` are not used, by one value; most time first. */
bool query_value_groups(const ReplayOptions *options, Catalog *catalog, CallsQuery query,
                        const char *word, const Progress *progress, ValueGroups *groups,
                        Error *error);
void value_groups_free(ValueGroups *groups);

#endif
