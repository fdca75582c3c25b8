#include "engine/query/diff/flame.h"

#include <math.h>

static const double WHOLE_WIDTH = 1e12;

typedef struct {
    DiffFlame *flame;
    IdMap nodes;           /* by parent and name */
    ARRAY(uint32_t) names; /* of each node */
} Merging;

static uint32_t name_id(DiffFlame *flame, const char *name)
{
    return string_pool_id(&flame->names, name, strlen(name));
}

static uint32_t node_for(Merging *merging, uint32_t parent, const char *function)
{
    DiffFlame *flame = merging->flame;
    uint32_t name = name_id(flame, function);
    uint32_t node = id_map_get(&merging->nodes, id_pair(parent, name));
    if (node != NO_ID)
        return node;
    node = (uint32_t)flame->tree.count;
    uint32_t depth = flame->tree.items[parent].depth + 1;
    id_map_put(&merging->nodes, id_pair(parent, name), node);
    ARRAY_PUSH(&flame->tree, (TreeNode){parent, NO_ID, NO_ID, depth, NO_ID, NO_ID});
    ARRAY_PUSH(&flame->changes, (PathChange){flame->names.strings.items[name]});
    ARRAY_PUSH(&merging->names, name);
    return node;
}

static void add_side(Merging *merging, const ReportPaths *paths, bool is_base)
{
    DiffFlame *flame = merging->flame;
    uint32_t node = 0;
    ARRAY_EACH(path, &paths->list) {
        while (flame->tree.items[node].depth >= path->depth)
            node = flame->tree.items[node].parent;
        node = node_for(merging, node, paths->names.strings.items[path->name]);
        PathChange *change = &flame->changes.items[node], *root = flame->changes.items;
        *(is_base ? &change->base_total : &change->total) += path->total;
        *(is_base ? &change->base_self : &change->self) += path->self;
        *(is_base ? &root->base_total : &root->total) += path->depth == 1 ? path->total : 0;
    }
}

static void set_widths(DiffFlame *flame)
{
    double *widths = memory_alloc(flame->tree.count, sizeof *widths);
    for (size_t node = flame->tree.count; node-- > 0;) {
        const PathChange *change = &flame->changes.items[node];
        widths[node] = fmax(widths[node] + fmax(change->base_self, change->self),
                            fmax(change->base_total, change->total));
        if (node)
            widths[flame->tree.items[node].parent] += widths[node];
    }
    for (size_t node = 0; widths[0] > 0 && node < flame->tree.count; node++)
        flame->tree.items[node].total = (uint64_t)(widths[node] / widths[0] * WHOLE_WIDTH);
    free(widths);
}

/* Paths know only names, so of namesakes the row that changed most speaks for all. */
static void set_heat(const Merging *merging, const Diff *diff)
{
    DiffFlame *flame = merging->flame;
    IdMap rows = {0};
    for (size_t i = diff->rows.count; i-- > 0;)
        id_map_put(&rows, name_id(flame, diff->rows.items[i].function), (uint32_t)i);
    double largest = 0;
    for (size_t node = 1; node < flame->tree.count; node++) {
        uint32_t index = id_map_get(&rows, merging->names.items[node]);
        if (index == NO_ID)
            continue;
        const DiffRow *row = &diff->rows.items[index];
        PathChange *change = &flame->changes.items[node];
        flame->tree.items[node].function = row->id;
        if (!diff_row_is_noise(row) && (change->self - change->base_self) * row->delta > 0)
            change->heat = change->self - change->base_self;
        largest = fmax(largest, fabs(change->heat));
    }
    ARRAY_EACH(change, &flame->changes)
        change->heat /= largest > 0 ? largest : 1;
    id_map_free(&rows);
}

static bool require_paths(const DiffReport *report, Error *error)
{
    if (report->paths.list.count)
        return true;
    error_set(error, ERROR_UNSUPPORTED, "%s has no call paths by %s", report->name, report->key);
    return error_hint(error, "compare by a measure such as self_ms or cpu_ms; summaries and the "
                             "reports of earlier versions have no paths");
}

bool diff_flame_create(const Diff *diff, DiffFlame *flame, Error *error)
{
    *flame = (DiffFlame){0};
    if (!require_paths(diff->base, error) || !require_paths(diff->current, error))
        return false;
    Merging merging = {flame};
    ARRAY_PUSH(&flame->tree, (TreeNode){NO_ID, NO_ID, NO_ID, 0, NO_ID, NO_ID});
    ARRAY_PUSH(&flame->changes, (PathChange){"all"});
    ARRAY_PUSH(&merging.names, NO_ID);
    add_side(&merging, &diff->current->paths, false);
    add_side(&merging, &diff->base->paths, true);
    set_widths(flame);
    set_heat(&merging, diff);
    tree_link_children(&flame->tree);
    id_map_free(&merging.nodes);
    ARRAY_FREE(&merging.names);
    return true;
}

void diff_flame_free(DiffFlame *flame)
{
    ARRAY_FREE(&flame->tree);
    ARRAY_FREE(&flame->changes);
    string_pool_free(&flame->names);
    *flame = (DiffFlame){0};
}
