/* Who calls whom, as far as names can tell: a call reaches every function that it may mean,
 * through macros too. Calls through pointers are known only if a trace adds them. */
#ifndef ENGINE_SCAN_CALL_GRAPH_H
#define ENGINE_SCAN_CALL_GRAPH_H

#include "engine/base/pattern.h"
#include "engine/scan/source_index.h"

typedef struct CallGraph CallGraph;

/* The index must outlive it. */
CallGraph *call_graph_create(const SourceIndex *index);
void call_graph_free(CallGraph *graph);

/* A function as a trace names it. Its file may be NULL, and may be missing from the sources. */
typedef struct {
    const char *name, *file;
} SeenFunction;

void call_graph_add_seen(CallGraph *graph, SeenFunction caller, SeenFunction callee);

typedef struct {
    const char *name;
    const SourceFunction *source; /* NULL if only a trace knows it */
    uint32_t depth;               /* the fewest calls from a root */
    uint32_t caller;              /* its place in the list; NO_ID for a root */
    bool needs_trace;             /* the sources alone do not show that call */
} Reached;

typedef ARRAY(Reached) ReachedList;

/* Replaces `reached` by the functions that `root` names and all that they call, nearest first.
 * It is empty if nothing has that name. The list lives no longer than the graph. */
void call_graph_reach(CallGraph *graph, const Pattern *root, uint32_t depth, ReachedList *reached);

/* Whether the value of `include-func` or `counter-func` names this function. */
bool pattern_names_function(const Pattern *pattern, const char *plain_name);

#endif
