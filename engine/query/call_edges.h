/* Who calls whom, function by function and in any measure, with the lines of the calls. */
#ifndef ENGINE_QUERY_CALL_EDGES_H
#define ENGINE_QUERY_CALL_EDGES_H

#include "engine/profile/profile.h"

/* The calls of one function from one line. */
typedef struct {
    SourceLine line;
    bool is_in_caller;
    uint64_t calls;
    uint64_t amount; /* zero also where the capture cannot tell the edge's lines apart */
} CallLine;

/* All calls of one function from another. Of a recursion, `amount` has the outermost only. */
typedef struct {
    FunctionId caller, callee; /* the caller is NO_ID for outermost calls */
    uint64_t calls, amount;
    ARRAY(CallLine) lines; /* heaviest first */
} CallEdge;

typedef ARRAY(CallEdge) CallEdges;

/* What each edge costs. It takes a walk over all paths, so keep it for as long as the profile. */
typedef struct {
    const Profile *profile;
    Measure measure;
    CallEdges edges;  /* without calls and lines */
    uint64_t *totals; /* see edge_costs_total */
} EdgeCosts;

EdgeCosts query_edge_costs(const Profile *profile, Measure measure);
void edge_costs_free(EdgeCosts *graph);

/* Heaviest first. */
CallEdges query_caller_edges(const EdgeCosts *graph, FunctionId callee);
CallEdges query_callee_edges(const EdgeCosts *graph, FunctionId caller);
void call_edges_free(CallEdges *edges);
/* With all that it calls; for a counter, also where only its callees were counted. */
uint64_t edge_costs_total(const EdgeCosts *graph, FunctionId function);

#endif
