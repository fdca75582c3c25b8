#include "engine/export/flame_picture.h"

#include "engine/base/units.h"
#include "engine/base/utf8.h"
#include "engine/query/names.h"

#include <inttypes.h>

enum {
    MARGIN = 12,
    IMAGE_WIDTH = FLAME_GRAPH_WIDTH + 2 * MARGIN,
    ROW_HEIGHT = 18,
    HEADER_HEIGHT = 54
};

static const double MIN_BOX_WIDTH = 0.2;
static const double CHARACTER_WIDTH = 7.3; /* of a monospace font of 12 pixels */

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

FlamePicture flame_picture_lay_out(const CallTree *tree, FILE *out)
{
    FlamePicture layout = {out};
    double next_x[FLAME_MAX_ROWS + 1] = {MARGIN}; /* by depth */
    bool descend = true;
    for (uint32_t at = 0; at != NO_ID; at = tree_next(tree, at, 0, descend)) {
        const TreeNode *node = &tree->items[at];
        double width = at ? FLAME_GRAPH_WIDTH * share_of(node->total, tree->items[0].total)
                          : FLAME_GRAPH_WIDTH;
        descend = width >= MIN_BOX_WIDTH && node->depth < FLAME_MAX_ROWS;
        layout.is_too_deep |= width >= MIN_BOX_WIDTH && !descend;
        if (!descend)
            continue;
        ARRAY_PUSH(&layout.boxes, (FlameBox){node, next_x[node->depth], width});
        layout.rows = MAX(layout.rows, node->depth + 1);
        next_x[node->depth + 1] = next_x[node->depth];
        next_x[node->depth] += width;
    }
    return layout;
}

static void write_notices(FILE *out, const StringList *notices)
{
    for (size_t i = 0; i < notices->count; i++) {
        fprintf(out, "<text x=\"%d\" y=\"%zu\" fill=\"#9a4a00\"><title>", MARGIN,
                HEADER_HEIGHT + 8 + i * ROW_HEIGHT);
        write_escaped(out, notices->items[i], SIZE_MAX);
        fputs("</title>! ", out);
        write_fitted(out, notices->items[i], FLAME_GRAPH_WIDTH - 2 * CHARACTER_WIDTH);
        fputs("</text>\n", out);
    }
}

void flame_picture_begin(FlamePicture *picture, const char *title, const char *caption,
                         const StringList *notices)
{
    FILE *out = picture->out;
    size_t bottom = picture->bottom = HEADER_HEIGHT + (notices->count + picture->rows) * ROW_HEIGHT;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
            "viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"12\" fill=\"#1f2328\">\n"
            "<style>g:hover rect { stroke: #1f2328 }</style>\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n",
            IMAGE_WIDTH, bottom + MARGIN, IMAGE_WIDTH, bottom + MARGIN);
    fprintf(out, "<text x=\"%d\" y=\"24\" font-size=\"16\" font-weight=\"bold\">", MARGIN);
    write_fitted(out, title, FLAME_GRAPH_WIDTH * 0.7);
    fprintf(out, "</text>\n<text x=\"%d\" y=\"43\" fill=\"#59636e\">", MARGIN);
    write_escaped(out, caption, SIZE_MAX);
    if (picture->is_too_deep)
        fprintf(out, " Only the outer %d levels are drawn.", FLAME_MAX_ROWS);
    fputs("</text>\n", out);
    write_notices(out, notices);
}

void flame_picture_box(const FlamePicture *picture, FlameBox box, const char *mark,
                       const char *name, const char *tooltip, const char *second_line,
                       uint32_t color)
{
    FILE *out = picture->out;
    size_t y = picture->bottom - (box.node->depth + 1) * (size_t)ROW_HEIGHT;
    fputs("<g><title>", out);
    write_escaped(out, tooltip, SIZE_MAX);
    fputc('\n', out);
    write_escaped(out, second_line, SIZE_MAX);
    fprintf(out,
            "</title><rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" fill=\"#%06" PRIx32
            "\"/>",
            box.x, y, box.width > 2 ? box.width - 0.5 : box.width, ROW_HEIGHT - 1, color);
    double mark_width = (double)strlen(mark) * CHARACTER_WIDTH;
    if (box.width > 4 * CHARACTER_WIDTH + mark_width) {
        fprintf(out, "<text x=\"%.2f\" y=\"%zu\">%s", box.x + 3, y + ROW_HEIGHT - 5, mark);
        write_label(out, name, box.width - 5 - mark_width);
        fputs("</text>", out);
    }
    fputs("</g>\n", out);
}

void flame_picture_end(FlamePicture *picture)
{
    fputs("</svg>\n", picture->out);
    ARRAY_FREE(&picture->boxes);
}
