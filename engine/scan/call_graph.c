#include "engine/scan/call_graph.h"

#include "engine/scan/function_name.h"

typedef ARRAY(uint32_t) NodeList;

/* The index's functions, then its macros, then the functions that only a trace knows. */
typedef struct {
    const char *name;
    const SourceFunction *source;
    bool is_macro;
    uint32_t next_namesake; /* with the same last part */
    uint32_t visit;
    NodeList seen_callees;
} Node;

struct CallGraph {
    const SourceIndex *index;
    ARRAY(Node) nodes;
    StringPool names;
    IdMap first_namesake; /* by the id of a last part */
    uint32_t visit;
};

/* A destructor is filed with its constructors: naming a class may run either. */
static const char *key_of(const char *name)
{
    const char *last = plain_name_last_part(name);
    return last + (last[0] == '~');
}

static uint32_t add_node(CallGraph *graph, Node node)
{
    const char *key = key_of(node.name);
    uint32_t key_id = string_pool_id(&graph->names, key, strlen(key));
    uint32_t id = (uint32_t)graph->nodes.count;
    node.next_namesake = id_map_get(&graph->first_namesake, key_id);
    id_map_put(&graph->first_namesake, key_id, id);
    ARRAY_PUSH(&graph->nodes, node);
    return id;
}

static uint32_t first_namesake(const CallGraph *graph, const char *name)
{
    const char *key = key_of(name);
    uint32_t key_id = string_pool_find(&graph->names, key, strlen(key));
    return key_id == NO_ID ? NO_ID : id_map_get(&graph->first_namesake, key_id);
}

CallGraph *call_graph_create(const SourceIndex *index)
{
    CallGraph *graph = NEW(CallGraph);
    graph->index = index;
    ARRAY_EACH(function, &index->functions)
        add_node(graph, (Node){function->name, function});
    ARRAY_EACH(macro, &index->macros)
        add_node(graph, (Node){macro->name, macro, .is_macro = true});
    return graph;
}

void call_graph_free(CallGraph *graph)
{
    if (!graph)
        return;
    ARRAY_EACH(node, &graph->nodes)
        ARRAY_FREE(&node->seen_callees);
    ARRAY_FREE(&graph->nodes);
    string_pool_free(&graph->names);
    id_map_free(&graph->first_namesake);
    free(graph);
}

static uint32_t node_for_seen(CallGraph *graph, SeenFunction seen)
{
    char *name = function_plain_name(seen.name);
    uint32_t best = NO_ID;
    for (uint32_t id = first_namesake(graph, name); id != NO_ID;) {
        const Node *node = &graph->nodes.items[id];
        const char *file =
            node->source ? graph->index->files.items[node->source->file].shown : NULL;
        bool is_in_file = file && seen.file && string_ends_with(seen.file, file);
        if (!node->is_macro && (is_in_file ? plain_name_ends_with(name, node->name)
                                           : best == NO_ID && strcmp(name, node->name) == 0))
            best = id;
        id = node->next_namesake;
    }
    if (best == NO_ID)
        best = add_node(graph, (Node){.name = string_pool_add(&graph->names, name)});
    free(name);
    return best;
}

void call_graph_add_seen(CallGraph *graph, SeenFunction caller, SeenFunction callee)
{
    uint32_t from = node_for_seen(graph, caller), to = node_for_seen(graph, callee);
    ARRAY_PUSH(&graph->nodes.items[from].seen_callees, to);
}

/* "ns::Queue" for "ns::Queue::pop". */
static size_t scope_length(const char *name)
{
    size_t length = (size_t)(plain_name_last_part(name) - name);
    return length ? length - strlen("::") : 0;
}

static bool is_constructor_of(const char *name, const char *class_name)
{
    char *scope = string_copy_bytes(name, scope_length(name));
    bool is_so = plain_name_ends_with(scope, class_name);
    free(scope);
    return is_so;
}

/* How well a node fits a use; 0 is not at all. Only the best are followed. */
static int fit_of(const CallGraph *graph, const Node *node, const SourceFunction *caller,
                  const char *name, UseKind kind)
{
    if (!node->source || node->is_macro)
        return 0;
    size_t scope = scope_length(node->name);
    if (kind == USE_MEMBER_CALL)
        return scope > 0 && plain_name_ends_with(node->name, name);
    if (scope && is_constructor_of(node->name, name))
        return 3;
    if (kind == USE_MENTION || !(plain_name_ends_with(node->name, name) ||
                                 (scope && plain_name_ends_with(name, node->name))))
        return 0;
    bool is_near = node->source->file == caller->file;
    if (node->source->is_static)
        return is_near ? 4 : graph->index->files.items[node->source->file].is_header ? 2 : 1;
    /* Any method may be inherited or overridden, and any free function may be an overload. */
    return 2;
}

static bool visit(CallGraph *graph, uint32_t id)
{
    bool is_new = graph->nodes.items[id].visit != graph->visit;
    graph->nodes.items[id].visit = graph->visit;
    return is_new;
}

/* Adds the functions that `use` may mean, and the macros still to be expanded. */
static void resolve_use(const CallGraph *graph, const SourceFunction *caller, NameUse use,
                        NodeList *callees, NodeList *macros)
{
    const char *name = graph->index->names.strings.items[use.name];
    size_t first = callees->count;
    int best = 1;
    for (uint32_t id = first_namesake(graph, name); id != NO_ID;) {
        const Node *node = &graph->nodes.items[id];
        bool is_listed = false;
        for (size_t i = 0; node->is_macro && i < macros->count; i++)
            is_listed = is_listed || macros->items[i] == id;
        if (node->is_macro && !is_listed)
            ARRAY_PUSH(macros, id);
        int fit = fit_of(graph, node, caller, name, use.kind);
        if (fit > best)
            callees->count = first;
        if (fit >= best)
            ARRAY_PUSH(callees, id);
        best = MAX(best, fit);
        id = node->next_namesake;
    }
}

static void find_callees(const CallGraph *graph, const SourceFunction *caller, NodeList *callees)
{
    const NameUse *uses = graph->index->uses.items;
    NodeList macros = {0};
    for (uint32_t i = 0; i < caller->use_count; i++)
        resolve_use(graph, caller, uses[caller->first_use + i], callees, &macros);
    for (size_t next = 0; next < macros.count; next++) {
        const SourceFunction *macro = graph->nodes.items[macros.items[next]].source;
        for (uint32_t i = 0; i < macro->use_count; i++) {
            NameUse use = uses[macro->first_use + i];
            if (macro->use_count == 1)
                use.kind = USE_CALL; /* #define short_name real_name */
            resolve_use(graph, caller, use, callees, &macros);
        }
    }
    ARRAY_FREE(&macros);
}

bool pattern_names_function(const Pattern *pattern, const char *plain_name)
{
    if (pattern->regex)
        return regex_matches(pattern->regex, plain_name);
    if (!strpbrk(pattern->text, "(<") && !string_starts_with(pattern->text, "_Z"))
        return plain_name_ends_with(plain_name, pattern->text);
    char *full = function_full_name(pattern->text), *plain = function_plain_name(full);
    bool is_named = plain_name_ends_with(plain_name, plain);
    free(plain);
    free(full);
    return is_named;
}

typedef struct {
    CallGraph *graph;
    ReachedList *reached;
    NodeList nodes; /* of each entry of `reached` */
} Search;

static void reach_node(Search *search, uint32_t id, uint32_t caller, bool needs_trace)
{
    if (!visit(search->graph, id))
        return;
    const Node *node = &search->graph->nodes.items[id];
    uint32_t depth = caller == NO_ID ? 0 : search->reached->items[caller].depth + 1;
    ARRAY_PUSH(search->reached, (Reached){node->name, node->source, depth, caller, needs_trace});
    ARRAY_PUSH(&search->nodes, id);
}

void call_graph_reach(CallGraph *graph, const Pattern *root, uint32_t depth, ReachedList *reached)
{
    Search search = {graph, reached};
    reached->count = 0;
    graph->visit++;
    for (uint32_t id = 0; id < graph->nodes.count; id++)
        if (!graph->nodes.items[id].is_macro &&
            pattern_names_function(root, graph->nodes.items[id].name))
            reach_node(&search, id, NO_ID, false);
    NodeList callees = {0};
    for (uint32_t next = 0; next < search.nodes.count && reached->items[next].depth < depth;
         next++) {
        const Node *node = &graph->nodes.items[search.nodes.items[next]];
        callees.count = 0;
        if (node->source)
            find_callees(graph, node->source, &callees);
        ARRAY_EACH(callee, &callees)
            reach_node(&search, *callee, next, false);
        ARRAY_EACH(callee, &node->seen_callees)
            reach_node(&search, *callee, next, true);
    }
    ARRAY_FREE(&callees);
    ARRAY_FREE(&search.nodes);
}
