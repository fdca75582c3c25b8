/* The table of counted functions. */
#ifndef ENGINE_QUERY_COUNTERS_H
#define ENGINE_QUERY_COUNTERS_H

#include "engine/query/functions.h"

typedef enum {
    COUNTER_TOTAL,
    COUNTER_SELF,
    COUNTER_PER_CALL,
    COUNTER_IPC,   /* instructions a cycle, whatever the counter */
    COUNTER_CALLS, /* those that were counted */
    COUNTER_NAME,  /* only as an order */
} CounterFigure;

typedef struct {
    size_t counter;
    CounterFigure order;
    bool reversed;
    Regex *filter;
} CounterQuery;

/* The functions that have a counted call. Free the result with ARRAY_FREE. */
FunctionList query_counted_functions(const Profile *profile, const CounterQuery *query);
double counter_figure(const Profile *profile, const FunctionStats *stats, size_t counter,
                      CounterFigure figure);
/* Whether both instructions and cycles were counted. */
bool profile_has_ipc(const Profile *profile);

#endif
