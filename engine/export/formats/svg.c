/* A flame graph as a picture. */
#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/export/export.h"
#include "engine/export/flame_picture.h"
#include "engine/query/estimates.h"
#include "engine/query/findings.h"

#include <inttypes.h>

/* Warm for code and cool for zones, and the same for one name in every graph. */
static uint32_t color_of(const Function *function)
{
    if (!function || function->kind == FUNCTION_SYNTHETIC)
        return 0xd0d4da;
    uint64_t hash = hash_string(HASH_SEED, function->name);
    uint32_t strong = 235 + hash % 21, middle = 135 + (hash >> 16) % 85;
    uint32_t weak = 85 + (hash >> 32) % 35;
    return function->kind == FUNCTION_ZONE ? (weak + 30) << 16 | (middle + 25) << 8 | strong
                                           : strong << 16 | middle << 8 | weak;
}

static void write_box(const FlamePicture *picture, const ExportRequest *request, FlameBox box)
{
    const Profile *profile = request->profile;
    const FunctionStats *stats = profile_function(profile, box.node->function);
    const Function *function = stats ? stats->identity : NULL;
    const char *name = function ? function->name : "all";
    Measure measure = export_measure(request);
    Text tooltip = {0};
    text_addf(&tooltip, "%s (%s", name,
              marked_figure(stats, format_measure(measure, box.node->total)).text);
    if (!measure_is_time(measure))
        text_addf(&tooltip, " %s", measure_name(&profile->info, measure));
    text_addf(&tooltip, ", %.2f%%", 100 * box.width / FLAME_GRAPH_WIDTH);
    if (function && function_has_calls(profile, stats))
        text_addf(&tooltip, ", %s call%s",
                  marked_path_calls(stats, format_whole(box.node->calls)).text,
                  box.node->calls == 1 ? "" : "s");
    if (profile->samples && measure != MEASURE_SAMPLES)
        text_addf(&tooltip, ", %" PRIu64 " samples", box.node->total_samples);
    text_add_char(&tooltip, ')');
    flame_picture_box(picture, box, function_is_estimated(stats) ? "~ " : "", name, tooltip.data,
                      function ? function->location : "", color_of(function));
    text_free(&tooltip);
}

static char *caption_of(const ExportRequest *request, uint64_t total)
{
    const TraceInfo *info = &request->profile->info;
    Measure measure = export_measure(request);
    const char *wall = info->mode == MODE_SAMPLED ? "sampled time" : "traced time";
    return string_format(
        "%s %s%s%s%s. A box is as wide as its share, and stands on its caller.%s",
        format_measure(measure, total).text, measure_is_time(measure) ? "of " : "",
        measure == MEASURE_WALL ? wall : measure_title(info, measure),
        measure == MEASURE_SAMPLES && info->mode == MODE_SAMPLED ? " of a sampled profile" : "",
        request->filter || request->profile->is_filtered ? ", filtered" : "",
        measure == MEASURE_CPU && !request->has_measure
            ? " With --measure wall, waiting counts too."
            : "");
}

static bool write_svg(const ExportRequest *request, FILE *out, Error *error)
{
    (void)error;
    const Profile *profile = request->profile;
    CallTree tree = query_tree(
        profile, &(TreeQuery){.filter = request->filter, .measure = export_measure(request)});
    FlamePicture picture = flame_picture_lay_out(&tree, out);
    StringList notices = {0};
    query_notices(profile, &notices);
    char *legend = profile_estimate_legend(profile);
    if (legend)
        ARRAY_PUSH(&notices, legend);
    const char *program =
        profile->info.processes.count ? profile->info.processes.items[0].program : "";
    char *caption = caption_of(request, tree.items[0].total);
    flame_picture_begin(&picture, *program ? path_base_name(program) : "Flame graph", caption,
                        &notices);
    free(caption);
    string_list_free(&notices);
    ARRAY_EACH(box, &picture.boxes)
        write_box(&picture, request, *box);
    flame_picture_end(&picture);
    ARRAY_FREE(&tree);
    return true;
}

const Exporter exporter_svg = {
    .name = "svg",
    .summary = "A flame graph, as a picture",
    .needs = CAN_SHOW_PATHS,
    .measure_use = MEASURE_WEIGHS_PATHS,
    .write = write_svg,
};
