/* The table of functions. */
#ifndef ENGINE_QUERY_FUNCTIONS_H
#define ENGINE_QUERY_FUNCTIONS_H

#include "engine/base/regex.h"
#include "engine/profile/profile.h"

/* Names ascend; figures descend. Each measure has two orders: see by_self and by_incl. */
typedef enum {
    BY_SELF,
    BY_CPU = BY_SELF + MEASURE_CPU,
    BY_BLOCKED = BY_SELF + MEASURE_BLOCKED,
    BY_PREEMPTED = BY_SELF + MEASURE_PREEMPTED,
    BY_INCL = MEASURE_COUNT,
    BY_CALLS = 2 * MEASURE_COUNT,
    BY_MEAN,
    BY_P50,
    BY_P99,
    BY_MAX,
    BY_NAME,
} FunctionOrder;

static inline FunctionOrder by_self(Measure measure)
{
    return (FunctionOrder)(BY_SELF + (int)measure);
}

static inline FunctionOrder by_incl(Measure measure)
{
    return (FunctionOrder)(BY_INCL + (int)measure);
}

/* Wall time, for an order that is not by a measure. */
static inline Measure order_measure(FunctionOrder order)
{
    return order < BY_CALLS ? (Measure)(order % MEASURE_COUNT) : MEASURE_WALL;
}

typedef struct {
    FunctionOrder order;
    bool reversed;
    Regex *filter; /* on the name; NULL is all */
    size_t limit;  /* 0 is all */
} FunctionQuery;

typedef ARRAY(FunctionId) FunctionList;

/* Free the result with ARRAY_FREE. */
FunctionList query_functions(const Profile *profile, const FunctionQuery *query);
/* The figure that `order` sorts by. */
uint64_t function_figure(const FunctionStats *stats, FunctionOrder order);
/* The words that --sort takes, such as "self"; NULL past the last. */
const char *function_order_name(size_t index);
/* BY_SELF for any other word. */
FunctionOrder function_order_named(const char *name);
/* "self time" */
Figure function_order_title(const TraceInfo *info, FunctionOrder order);

/* The Capability bits that ranking by it takes. */
unsigned function_order_needs(FunctionOrder order);

/* "function", "zone", "synthetic" or "library", for scripts. */
const char *function_kind_name(FunctionKind kind);

double counter_per_call(const FunctionStats *stats, size_t counter);
/* Of a zone: the time of the calls that had a value, over the sum of those values. */
double function_ns_per_unit(const FunctionStats *stats);
/* Whether enough time was spent off the CPU to be worth showing. */
bool profile_has_waited(const Profile *profile);

/* The functions called `name`: exactly, else without their parameters, template arguments or
 * scope. Fails with the nearest name if there is none. */
bool query_functions_named(const Profile *profile, const char *name, FunctionList *found,
                           Error *error);

/* The share of its self time, from 0 to 1, that the hooks are estimated to have taken. */
double function_hook_share(const Profile *profile, const FunctionStats *stats);
bool function_is_mostly_hooks(const Profile *profile, const FunctionStats *stats);
/* The same for the whole traced time. */
double profile_hook_share(const Profile *profile);

#endif
