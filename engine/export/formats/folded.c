/* One line a call path, `a;b;c SELF_NS`, for flame graph tools. A sampled profile gives samples. */
#include "engine/base/units.h"
#include "engine/export/export.h"
#include "engine/query/tree.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    uint64_t ns, samples;
} WeighedSamples;

/* Samples of the mean weight. What rounding leaves goes to the next path, so their sum holds. */
static uint64_t weigh_in_samples(const Profile *profile, uint64_t ns, WeighedSamples *so_far)
{
    uint64_t before = so_far->samples;
    so_far->ns += ns;
    so_far->samples =
        (uint64_t)round((double)profile->samples * share_of(so_far->ns, profile->traced_ns));
    return so_far->samples - before;
}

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
    Measure measure = request->has_measure ? request->measure : MEASURE_WALL;
    bool is_in_samples = !request->has_measure && profile->info.mode == MODE_SAMPLED;
    WeighedSamples weighed = {0};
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
        uint64_t weight =
            is_in_samples ? weigh_in_samples(profile, node->self, &weighed) : node->self;
        /* A call too short for the clock is still a path, if nothing below it shows that. */
        if (weight || (measure == MEASURE_WALL && !is_in_samples && node->first_child == NO_ID &&
                       node->calls))
            fprintf(out, "%s %" PRIu64 "\n", path.data, weight);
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
