/* A flame graph as a picture. It has tooltips but no script, so it shows wherever images do. */
#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/base/units.h"
#include "engine/base/utf8.h"
#include "engine/export/export.h"
#include "engine/query/estimates.h"
#include "engine/query/findings.h"
#include "engine/query/names.h"
#include "engine/query/tree.h"

#include <inttypes.h>

enum {
    IMAGE_WIDTH = 1200,
    MARGIN = 12,
    GRAPH_WIDTH = IMAGE_WIDTH - 2 * MARGIN,
    ROW_HEIGHT = 18,
    HEADER_HEIGHT = 54,
    MAX_ROWS = 256
};

static const double MIN_BOX_WIDTH = 0.2;
static const double CHARACTER_WIDTH = 7.3; /* of a monospace font of 12 pixels */

typedef struct {
    const TreeNode *node;
    double x, width;
} Box;

typedef struct {
    ARRAY(Box) boxes;
    uint32_t rows;
    bool is_too_deep;
} Layout;

/* East Asian scripts and emoji take about two columns. */
static size_t columns_of(uint32_t character)
{
    return character >= 0x2e80 || (character >= 0x1100 && character < 0x1160) ? 2 : 1;
}

/* Writes the characters that fit, and returns whether that was all of them. */
static bool write_escaped(FILE *out, const char *text, size_t columns)
{
    for (size_t left = strlen(text); left;) {
        uint32_t character;
        size_t size = utf8_decode(text, left, &character);
        if (columns_of(character) > columns)
            return false;
        columns -= columns_of(character);
        if (utf8_is_control(character) || (character >= UTF8_REPLACEMENT && character <= 0xffff))
            fputs("&#xfffd;", out); /* XML forbids these even as references */
        else if (character < 0x80 && strchr("<>&\"'", (int)character))
            fprintf(out, "&#%" PRIu32 ";", character);
        else
            fwrite(text, 1, size, out);
        text += size;
        left -= size;
    }
    return true;
}

static void write_fitted(FILE *out, const char *text, double width)
{
    if (!write_escaped(out, text, (size_t)(width / CHARACTER_WIDTH) - 1))
        fputs("&#x2026;", out);
}

/* A long name loses its template arguments and parameters, and then its start. */
static void write_label(FILE *out, const char *name, double width)
{
    size_t columns = (size_t)(width / CHARACTER_WIDTH);
    char *label = strlen(name) <= columns ? string_copy(name) : name_shortened(name);
    const char *end = label;
    if (strlen(label) > columns) {
        fputs("&#x2026;", out);
        end += strlen(label) - (columns - 1);
        while (((unsigned char)*end & 0xc0) == 0x80)
            end++;
    }
    write_escaped(out, end, columns);
    free(label);
}

static Layout lay_out(const CallTree *tree)
{
    Layout layout = {0};
    double next_x[MAX_ROWS + 1] = {MARGIN}; /* by depth */
    bool descend = true;
    for (uint32_t at = 0; at != NO_ID; at = tree_next(tree, at, 0, descend)) {
        const TreeNode *node = &tree->items[at];
        double width = at ? GRAPH_WIDTH * share_of(node->total, tree->items[0].total) : GRAPH_WIDTH;
        descend = width >= MIN_BOX_WIDTH && node->depth < MAX_ROWS;
        layout.is_too_deep |= width >= MIN_BOX_WIDTH && !descend;
        if (!descend)
            continue;
        ARRAY_PUSH(&layout.boxes, (Box){node, next_x[node->depth], width});
        layout.rows = MAX(layout.rows, node->depth + 1);
        next_x[node->depth + 1] = next_x[node->depth];
        next_x[node->depth] += width;
    }
    return layout;
}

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

static void write_tooltip(FILE *out, const ExportRequest *request, Box box)
{
    const Profile *profile = request->profile;
    const FunctionStats *stats = profile_function(profile, box.node->function);
    const Function *function = stats ? stats->identity : NULL;
    Measure measure = export_measure(request);
    fputs("<title>", out);
    write_escaped(out, function ? function->name : "all", SIZE_MAX);
    fprintf(out, " (%s", marked_figure(stats, format_measure(measure, box.node->total)).text);
    if (!measure_is_time(measure)) {
        fputc(' ', out);
        write_escaped(out, measure_name(&profile->info, measure), SIZE_MAX);
    }
    fprintf(out, ", %.2f%%", 100 * box.width / GRAPH_WIDTH);
    if (function && function_has_calls(profile, stats))
        fprintf(out, ", %s call%s", marked_path_calls(stats, format_whole(box.node->calls)).text,
                box.node->calls == 1 ? "" : "s");
    if (profile->samples && measure != MEASURE_SAMPLES)
        fprintf(out, ", %" PRIu64 " samples", box.node->total_samples);
    fputs(")\n", out);
    write_escaped(out, function ? function->location : "", SIZE_MAX);
    fputs("</title>", out);
}

static void write_box(FILE *out, const ExportRequest *request, Box box, size_t bottom)
{
    const FunctionStats *stats = profile_function(request->profile, box.node->function);
    const Function *function = stats ? stats->identity : NULL;
    size_t y = bottom - (box.node->depth + 1) * (size_t)ROW_HEIGHT;
    fputs("<g>", out);
    write_tooltip(out, request, box);
    fprintf(
        out, "<rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" fill=\"#%06" PRIx32 "\"/>",
        box.x, y, box.width > 2 ? box.width - 0.5 : box.width, ROW_HEIGHT - 1, color_of(function));
    if (box.width > (function_is_estimated(stats) ? 6 : 4) * CHARACTER_WIDTH) {
        fprintf(out, "<text x=\"%.2f\" y=\"%zu\">", box.x + 3, y + ROW_HEIGHT - 5);
        bool is_marked = function_is_estimated(stats);
        fputs(is_marked ? "~ " : "", out);
        write_label(out, function ? function->name : "all",
                    box.width - 5 - 2 * is_marked * CHARACTER_WIDTH);
        fputs("</text>", out);
    }
    fputs("</g>\n", out);
}

static void write_header(FILE *out, const ExportRequest *request, const Layout *layout,
                         uint64_t total)
{
    const TraceInfo *info = &request->profile->info;
    const char *program = info->processes.count ? info->processes.items[0].program : "";
    fprintf(out, "<text x=\"%d\" y=\"24\" font-size=\"16\" font-weight=\"bold\">", MARGIN);
    write_fitted(out, program[0] ? path_base_name(program) : "Flame graph", GRAPH_WIDTH * 0.7);
    Measure measure = export_measure(request);
    const char *wall = info->mode == MODE_SAMPLED ? "sampled time" : "traced time";
    fprintf(out, "</text>\n<text x=\"%d\" y=\"43\" fill=\"#59636e\">%s %s", MARGIN,
            format_measure(measure, total).text, measure_is_time(measure) ? "of " : "");
    write_escaped(out, measure == MEASURE_WALL ? wall : measure_title(info, measure), SIZE_MAX);
    fputs(measure == MEASURE_SAMPLES && info->mode == MODE_SAMPLED ? " of a sampled profile" : "",
          out);
    fputs(request->filter || request->profile->is_filtered ? ", filtered" : "", out);
    fputs(". A box is as wide as its share, and stands on its caller.", out);
    if (measure == MEASURE_CPU && !request->has_measure)
        fputs(" With --measure wall, waiting counts too.", out);
    if (layout->is_too_deep)
        fprintf(out, " Only the outer %d levels are drawn.", MAX_ROWS);
    fputs("</text>\n", out);
}

static void write_notices(FILE *out, const StringList *notices)
{
    for (size_t i = 0; i < notices->count; i++) {
        fprintf(out, "<text x=\"%d\" y=\"%zu\" fill=\"#9a4a00\"><title>", MARGIN,
                HEADER_HEIGHT + 8 + i * ROW_HEIGHT);
        write_escaped(out, notices->items[i], SIZE_MAX);
        fputs("</title>! ", out);
        write_fitted(out, notices->items[i], GRAPH_WIDTH - 2 * CHARACTER_WIDTH);
        fputs("</text>\n", out);
    }
}

static bool write_svg(const ExportRequest *request, FILE *out, Error *error)
{
    (void)error;
    const Profile *profile = request->profile;
    CallTree tree = query_tree(
        profile, &(TreeQuery){.filter = request->filter, .measure = export_measure(request)});
    Layout layout = lay_out(&tree);
    StringList notices = {0};
    query_notices(profile, &notices);
    char *legend = profile_estimate_legend(profile);
    if (legend)
        ARRAY_PUSH(&notices, legend);
    size_t bottom = HEADER_HEIGHT + (notices.count + layout.rows) * ROW_HEIGHT;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
            "viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"12\" fill=\"#1f2328\">\n"
            "<style>g:hover rect { stroke: #1f2328 }</style>\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n",
            IMAGE_WIDTH, bottom + MARGIN, IMAGE_WIDTH, bottom + MARGIN);
    write_header(out, request, &layout, tree.items[0].total);
    write_notices(out, &notices);
    string_list_free(&notices);
    ARRAY_EACH(box, &layout.boxes)
        write_box(out, request, *box, bottom);
    fputs("</svg>\n", out);
    ARRAY_FREE(&layout.boxes);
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
