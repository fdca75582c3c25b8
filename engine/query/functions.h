/* The table of functions. */
#ifndef ENGINE_QUERY_FUNCTIONS_H
#define ENGINE_QUERY_FUNCTIONS_H

#include "engine/base/regex.h"
#include "engine/profile/profile.h"

/* Names ascend; figures descend. */
typedef enum {
    BY_SELF,
    BY_INCL,
    BY_CALLS,
    BY_MEAN,
    BY_P50,
    BY_P99,
    BY_MAX,
    BY_CPU, /* self time on the CPU */
    BY_BLOCKED,
    BY_PREEMPTED,
    BY_NAME,
} FunctionOrder;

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
/* "self", as in --sort; NULL past the last. */
const char *function_order_name(size_t order);
/* "self time" */
const char *function_order_title(FunctionOrder order);

/* The Capability bits that ranking by it takes. */
unsigned function_order_needs(FunctionOrder order);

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
