/* The call tree as indented text, heaviest child first. */
#include "engine/query/tree.h"
#include "engine/base/units.h"
#include "engine/export/text_tables.h"
#include "engine/query/estimates.h"

#include <inttypes.h>

/* --top N keeps the paths that have at least 1/(10 N) of the time: 0.5% by default. */
enum {
    SHARES_PER_ROW = 10
};

static void write_node(const Profile *profile, Measure measure, const TreeNode *node, FILE *out)
{
    const FunctionStats *stats = profile_function(profile, node->function);
    write_share(!measure_spec(measure)->is_of_memory && function_is_estimated(stats),
                share_of(node->total, profile_total(profile, measure)), out);
    write_amount(profile, measure, 12, node->total, out);
    write_amount(profile, measure, 12, node->self, out);
    if (profile->info.capabilities & CAN_COUNT_CALLS)
        fprintf(out, " %10s", marked_path_calls(stats, format_whole(node->calls)).text);
    fprintf(out, "%*s%s%s\n", 2 * (int)node->depth, "", stats->identity->name,
            node->is_recursive ? " [recursive]" : "");
}

static bool write_tree(const ExportRequest *request, FILE *out, Error *error)
{
    (void)error;
    const Profile *profile = request->profile;
    Measure measure = export_measure(request);
    write_text_heading(profile, out);
    fprintf(out, "\n%7s %12s %12s%s  function\n", "total", measure_key(profile, measure, true).text,
            measure_key(profile, measure, false).text,
            profile->info.capabilities & CAN_COUNT_CALLS ? "      calls" : "");

    CallTree tree = query_tree(
        profile,
        &(TreeQuery){.fold_recursion = true, .filter = request->filter, .measure = measure});
    bool fits = !request->top || tree.count <= SHARES_PER_ROW * request->top;
    uint64_t lightest = fits ? 0 : tree.items[0].total / SHARES_PER_ROW / request->top;
    size_t omitted = tree.count - 1;
    bool is_shown = true;
    for (uint32_t id = 0; (id = tree_next(&tree, id, 0, is_shown)) != NO_ID;) {
        is_shown = tree.items[id].total >= lightest;
        if (is_shown)
            write_node(profile, measure, &tree.items[id], out);
        omitted -= is_shown;
    }
    if (omitted)
        fprintf(out, "and %zu paths under %s each; --top 0 lists all\n", omitted,
                format_measure(measure, lightest).text);
    ARRAY_FREE(&tree);
    return true;
}

const Exporter exporter_tree = {
    .name = "tree",
    .summary = "The call tree, with recursion folded",
    .needs = CAN_SHOW_PATHS,
    .shows_notices = true,
    .measure_use = MEASURE_WEIGHS_PATHS,
    .write = write_tree,
};
