/* An edge's amount comes from the call paths, which have every measure and all that samples added,
 * so it agrees with the tree. The call sites then divide it among the lines. */
#include "engine/query/call_edges.h"

#include "engine/query/call_sites.h"

static uint32_t edge_for(CallEdges *edges, IdMap *known, FunctionId caller, FunctionId callee)
{
    uint32_t index = id_map_get(known, id_pair(caller, callee));
    if (index >= edges->count) {
        id_map_put(known, id_pair(caller, callee), index = (uint32_t)edges->count);
        ARRAY_PUSH(edges, (CallEdge){caller, callee});
    }
    return index;
}

typedef struct {
    uint64_t total;
    NodeId first_child, next_sibling;
    uint32_t edge;
} PathFacts;

static PathFacts *gather_path_facts(EdgeCosts *graph)
{
    const Profile *profile = graph->profile;
    PathFacts *facts = memory_alloc(profile->nodes.count, sizeof *facts);
    IdMap known = {0};
    for (NodeId id = (NodeId)profile->nodes.count; id-- > ROOT_NODE + 1;) {
        const PathNode *node = &profile->nodes.items[id];
        facts[id].total += path_self(profile, id, graph->measure);
        if (!facts[id].total)
            continue;
        facts[node->parent].total += facts[id].total;
        facts[id].next_sibling = facts[node->parent].first_child;
        facts[node->parent].first_child = id;
        facts[id].edge = edge_for(&graph->edges, &known,
                                  profile->nodes.items[node->parent].function, node->function);
    }
    id_map_free(&known);
    return facts;
}

/* Depth-first, so that a recursion counts once. */
EdgeCosts query_edge_costs(const Profile *profile, Measure measure)
{
    EdgeCosts graph = {profile, measure};
    if (!profile->nodes.count)
        return graph;
    PathFacts *facts = gather_path_facts(&graph);
    uint32_t *open = memory_alloc(graph.edges.count + 1, sizeof *open);
    graph.totals = memory_alloc(profile->functions.count + 1, sizeof *graph.totals);
    uint32_t *open_calls = memory_alloc(profile->functions.count + 1, sizeof *open_calls);
    for (NodeId at = ROOT_NODE; at != ROOT_NODE || facts[at].first_child;) {
        NodeId child = facts[at].first_child, node = child ? child : at;
        size_t function = MIN(profile->nodes.items[node].function, profile->functions.count);
        if (child) {
            facts[at].first_child = facts[child].next_sibling;
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each child has an edge */
            graph.edges.items[facts[node].edge].amount +=
                open[facts[node].edge]++ ? 0 : facts[node].total;
            graph.totals[function] += open_calls[function]++ ? 0 : facts[node].total;
        } else {
            open[facts[node].edge]--;
            open_calls[function]--;
        }
        at = child ? child : profile->nodes.items[at].parent;
    }
    free(open_calls);
    free(open);
    free(facts);
    return graph;
}

void edge_costs_free(EdgeCosts *graph)
{
    ARRAY_FREE(&graph->edges);
    free(graph->totals);
    *graph = (EdgeCosts){0};
}

uint64_t edge_costs_total(const EdgeCosts *graph, FunctionId function)
{
    uint64_t incl = function_incl(profile_function(graph->profile, function), graph->measure);
    return graph->measure >= MEASURE_COUNTER && graph->totals ? graph->totals[function] : incl;
}

static uint64_t site_weight(const EdgeCosts *graph, const CallSiteStats *site)
{
    if (graph->measure == MEASURE_CPU)
        return call_site_cpu_ns(graph->profile, site);
    return graph->measure == MEASURE_SAMPLES
               ? site->incl_ns
               : amount_of(&site->incl, site->incl_ns, graph->measure);
}

/* A line may have several sites, as when it was inlined or unrolled. */
static void add_site(const EdgeCosts *graph, CallEdge *edge, const CallSiteStats *site)
{
    CallLine *same = NULL;
    ARRAY_EACH(line, &edge->lines)
        if (string_equal(line->line.location, site->line.location))
            same = line;
    if (!same) {
        ARRAY_PUSH(&edge->lines, (CallLine){site->line, site->is_in_caller});
        same = ARRAY_LAST(&edge->lines);
    }
    same->calls += site->calls;
    same->amount += site_weight(graph, site);
    edge->calls += site->calls;
}

static int compare_call_lines(const void *left, const void *right)
{
    const CallLine *a = left, *b = right;
    if (a->amount != b->amount)
        return COMPARE(b->amount, a->amount);
    return a->calls != b->calls ? COMPARE(b->calls, a->calls) : COMPARE(a->line.line, b->line.line);
}

static void divide_among_lines(CallEdge *edge)
{
    uint64_t weight = 0;
    ARRAY_EACH(line, &edge->lines)
        weight += line->amount;
    ARRAY_EACH(line, &edge->lines)
        line->amount = edge->lines.count == 1
                           ? edge->amount
                           : (uint64_t)((double)edge->amount * share_of(line->amount, weight));
    ARRAY_SORT(&edge->lines, compare_call_lines);
}

static int compare_edges(const void *left, const void *right)
{
    const CallEdge *a = left, *b = right;
    if (a->amount != b->amount)
        return COMPARE(b->amount, a->amount);
    return a->calls != b->calls
               ? COMPARE(b->calls, a->calls)
               : COMPARE(id_pair(a->caller, a->callee), id_pair(b->caller, b->callee));
}

static CallEdges query_edges(const EdgeCosts *graph, FunctionId function, bool as_callee)
{
    CallEdges edges = {0};
    IdMap known = {0};
    ARRAY_EACH(edge, &graph->edges) {
        if ((as_callee ? edge->callee : edge->caller) != function)
            continue;
        uint32_t index = edge_for(&edges, &known, edge->caller, edge->callee);
        edges.items[index].amount = edge->amount;
    }
    CallSiteList sites = (as_callee ? query_callers : query_callees)(graph->profile, function);
    ARRAY_EACH(site, &sites) {
        uint32_t index = edge_for(&edges, &known, (*site)->caller, (*site)->callee);
        add_site(graph, &edges.items[index], *site);
    }
    ARRAY_FREE(&sites);
    id_map_free(&known);
    ARRAY_EACH(edge, &edges)
        divide_among_lines(edge);
    ARRAY_SORT(&edges, compare_edges);
    return edges;
}

CallEdges query_caller_edges(const EdgeCosts *graph, FunctionId callee)
{
    return query_edges(graph, callee, true);
}

CallEdges query_callee_edges(const EdgeCosts *graph, FunctionId caller)
{
    return query_edges(graph, caller, false);
}

void call_edges_free(CallEdges *edges)
{
    ARRAY_EACH(edge, edges)
        ARRAY_FREE(&edge->lines);
    ARRAY_FREE(edges);
}
