/* Finds, or makes, the sums that a call adds to. The tree is keyed by function and bounded. */
#include "engine/profile/sums.h"

#include "engine/base/hash.h"

FunctionSums *model_function(Model *model, FunctionId function)
{
    ARRAY_EXTEND(&model->functions, (size_t)function + 1);
    FunctionSums *sums = &model->functions.items[function];
    if (!sums->is_used)
        *sums = (FunctionSums){.is_used = true, .durations = HISTOGRAM_EMPTY};
    return sums;
}

RareSums *model_rare(Model *model, FunctionId function)
{
    FunctionSums *sums = model_function(model, function);
    if (!sums->rare)
        sums->rare = NEW(RareSums);
    return sums->rare;
}

NodeId model_add_node(Model *model, NodeId parent, FunctionId function)
{
    uint32_t depth = function == NO_ID ? 0 : model->shapes.items[parent].depth + 1;
    ARRAY_PUSH(&model->shapes, (NodeShape){parent, function, depth, NO_ID});
    ARRAY_EXTEND(&model->nodes, model->shapes.count);
    return (NodeId)model->shapes.count - 1;
}

ThreadSums *model_thread(Model *model, ThreadId id)
{
    ARRAY_EXTEND(&model->threads, (size_t)id + 1);
    ThreadSums *thread = &model->threads.items[id];
    if (!thread->is_used) {
        NodeId own = model->options.for_browsing ? model_add_node(model, ROOT_NODE, NO_ID) : NO_ID;
        thread->is_used = true;
        thread->stats = (ThreadStats){.id = id, .node = own, .first_ns = UINT64_MAX};
        NodeId top = own == NO_ID ? ROOT_NODE : own;
        ARRAY_PUSH(&thread->open, (OpenCall){.node = top});
        ARRAY_PUSH(&thread->placed, (PlacedCall){.target.ids = {top, NO_ID, NO_ID}});
    }
    return thread;
}

static NodeId enclosing_call_of(const Model *model, NodeId node, FunctionId function)
{
    for (int i = 0; i < LONGEST_FOLDED_CYCLE; i++, node = model->shapes.items[node].parent)
        if (model->shapes.items[node].function == function)
            return node;
    return NO_ID;
}

static NodeId find_node(Model *model, NodeId parent, const LinkSums *link)
{
    FunctionId function = link->callee;
    NodeId node = id_map_get(&model->node_of_call, id_pair(parent, link->node_key));
    if (node != NO_ID)
        return node;
    NodeShape above = model->shapes.items[parent];
    if (above.function == model->beyond_bounds)
        return parent;
    if (above.depth >= FOLD_RECURSION_DEPTH) {
        node = enclosing_call_of(model, parent, function);
        model->has_folded_recursion |= node != NO_ID;
        if (node != NO_ID)
            return node;
    }
    bool is_full = above.depth >= MAX_TREE_DEPTH || model->nodes.count >= MAX_TREE_NODES;
    if (is_full && function != model->beyond_bounds) {
        model->has_full_tree = true;
        model_function(model, model->beyond_bounds);
        return find_node(
            model, parent,
            &(LinkSums){.callee = model->beyond_bounds, .site = NO_ID, .node_key = NO_ID});
    }
    node = model_add_node(model, parent, function);
    model->shapes.items[node].site = link->site;
    id_map_put(&model->node_of_call, id_pair(parent, link->node_key), node);
    return node;
}

static uint32_t node_key_for(Model *model, const Site *site, uint32_t link)
{
    if (!model->will_join)
        return site->function;
    uint64_t key = hash_number(id_pair(site->function, site->caller_start ? site->call_module : 0));
    if (id_map_get(&model->link_of_holder, key + site->caller_start) == NO_ID)
        id_map_put(&model->link_of_holder, key + site->caller_start, link);
    return id_map_get(&model->link_of_holder, key + site->caller_start);
}

SumIds model_find_sums(Model *model, const SumIds *caller, SiteId site)
{
    uint64_t key = id_pair(caller->function, site);
    uint32_t link = id_map_get(&model->link_of_site, key);
    if (link == NO_ID) {
        FunctionId callee = catalog_site(model->catalog, site)->function;
        model_function(model, callee);
        link = (uint32_t)model->links.count;
        uint32_t pair = id_map_get(&model->link_of_pair, id_pair(caller->function, callee));
        if (pair == NO_ID) {
            pair = link;
            id_map_put(&model->link_of_pair, id_pair(caller->function, callee), pair);
        }
        uint32_t node_key = node_key_for(model, catalog_site(model->catalog, site), link);
        ARRAY_PUSH(&model->links, (LinkSums){.pair = pair,
                                             .callee = callee,
                                             .caller = caller->function,
                                             .site = site,
                                             .node_key = node_key});
        id_map_put(&model->link_of_site, key, link);
    }
    FunctionId function = model->links.items[link].callee;
    return (SumIds){find_node(model, caller->node, &model->links.items[link]), link, function};
}

void model_add_calls(Model *model, NodeId above, SumTarget target, uint64_t calls, uint64_t ns)
{
    FunctionSums *function = &model->functions.items[target.ids.function];
    LinkSums *link = &model->links.items[target.ids.link];
    NodeSums *node = &model->nodes.items[target.ids.node];
    function->calls += calls;
    function->self_ns += ns;
    function->incl_ns += target.is_outer_call ? ns : 0;
    link->calls += calls;
    link->incl_ns += target.is_outer_link ? ns : 0;
    node->calls += calls;
    node->self_ns += ns;
    if (link->caller != NO_ID) {
        model->functions.items[link->caller].self_ns -= ns;
        model->nodes.items[above].self_ns -= ns;
    }
}
