/* One line a call path, `a;b;c SELF_NS`, for flame graph tools. A sampled profile gives samples. */
#include "engine/export/export.h"
#include "engine/query/shares.h"
#include "engine/query/tree.h"

#include <inttypes.h>

static void add_frame(Text *path, const char *name)
{
    text_add(path, path->length ? ";" : "");
    size_t start = path->length;
    text_add(path, name);
    for (char *at = path->data + start; (at = strchr(at, ';')); at++)
        *at = ':'; /* the format has no escape */
}

static bool write_folded(const ExportRequest *request, FILE *out, Error *error)
{
    (void)error;
    const Profile *profile = request->profile;
    /* The lines cannot say what they weigh, so the default does not follow the run. */
    Measure measure = request->has_measure ? request->measure : plain_measure(profile);
    CallTree tree =
        query_tree(profile, &(TreeQuery){.filter = request->filter, .measure = measure});
    ARRAY(size_t) length_at_depth = {0};
    Text path = {0};
    for (uint32_t id = 0; (id = tree_next(&tree, id, 0, true)) != NO_ID;) {
        const TreeNode *node = &tree.items[id];
        ARRAY_EXTEND(&length_at_depth, (size_t)node->depth + 1);
        text_truncate(&path, length_at_depth.items[node->depth - 1]);
        add_frame(&path, profile_function(profile, node->function)->identity->name);
        length_at_depth.items[node->depth] = path.length;
        /* A call too short for the clock is still a path, if nothing below it shows that. */
        if (node->self || (measure == MEASURE_WALL && node->first_child == NO_ID && node->calls))
            fprintf(out, "%s %" PRIu64 "\n", path.data, node->self);
    }
    text_free(&path);
    ARRAY_FREE(&length_at_depth);
    ARRAY_FREE(&tree);
    return true;
}

const Exporter exporter_folded = {
    .name = "folded",
    .summary = "One line a call path, for flame graph tools",
    .needs = CAN_SHOW_PATHS,
    .measure_use = MEASURE_WEIGHS_PATHS,
    .write = write_folded,
};
