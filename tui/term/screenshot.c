#include "tui/term/screenshot.h"

#include "tui/term/glyphs.h"

enum {
    CELL_WIDTH = 9,
    CELL_HEIGHT = 19,
    MARGIN = 12
};

static void add_cell(Text *out, const Cell *cell, bool is_utf8)
{
    char bytes[4];
    if (!is_utf8)
        text_add_char(out, glyph_in_ascii(cell->characters[0]));
    for (int i = 0; is_utf8 && i < CELL_CHARACTERS && cell->characters[i]; i++)
        text_add_bytes(out, bytes, utf8_encode(cell->characters[i], bytes));
}

static void add_escape(Text *out, Look look)
{
    static const int codes[] = {1, 2, 3, 4, 7};
    text_add(out, "\033[0");
    for (size_t bit = 0; bit < COUNT_OF(codes); bit++)
        if (look.attributes >> bit & 1)
            text_addf(out, ";%d", codes[bit]);
    if (look.foreground != DEFAULT_COLOR)
        text_addf(out, ";38;5;%d", look.foreground);
    if (look.background != DEFAULT_COLOR)
        text_addf(out, ";48;5;%d", look.background);
    text_add_char(out, 'm');
}

void screenshot_text(const Grid *grid, const Theme *theme, bool is_utf8, Text *out)
{
    for (int y = 0; y < grid->height; y++) {
        const Cell *row = &grid->cells[y * grid->width];
        for (int x = 0; x < grid->width; x++) {
            if (theme && (x == 0 || row[x].style != row[x - 1].style))
                add_escape(out, theme_look(theme, row[x].style));
            add_cell(out, &row[x], is_utf8);
        }
        while (!theme && out->length && out->data[out->length - 1] == ' ')
            text_truncate(out, out->length - 1);
        text_add(out, theme ? "\033[0m\n" : "\n");
    }
}

typedef struct {
    uint32_t ink, paper;
    unsigned attributes;
} Paint;

/* The terminal's own colours are unknown: a light header bar stands for a light terminal. */
static Paint paint_of(const Theme *theme, Style style)
{
    int bar = theme->looks[ROLE_HEADER].background;
    bool is_light = bar != DEFAULT_COLOR && (palette_rgb(bar) >> 8 & 0xff) > 0xa0;
    Paint paint = is_light ? (Paint){0x1c1c1c, 0xffffff} : (Paint){0xd8d8d8, 0x16181d};
    Look look = theme_look(theme, style);
    if (look.foreground != DEFAULT_COLOR)
        paint.ink = palette_rgb(look.foreground);
    if (look.background != DEFAULT_COLOR)
        paint.paper = palette_rgb(look.background);
    if (look.attributes & LOOK_REVERSE)
        return (Paint){paint.paper, paint.ink, look.attributes};
    return (Paint){paint.ink, paint.paper, look.attributes};
}

static void add_rectangle(Text *out, double x, double y, double width, double height, uint32_t rgb)
{
    text_addf(out, "<path d=\"M%g %gh%gv%gh-%gz\" fill=\"#%06x\"/>", MARGIN + x * CELL_WIDTH,
              MARGIN + y * CELL_HEIGHT, width * CELL_WIDTH, height * CELL_HEIGHT,
              width * CELL_WIDTH, rgb);
}

/* Blocks and lines are drawn as shapes, since fonts leave gaps between them. */
static bool add_shape(Text *out, uint32_t character, int x, int y, int count, uint32_t rgb)
{
    if (character >= L'▁' && character <= L'█') {
        double height = (character - L'▁' + 1) / 8.0;
        add_rectangle(out, x, y + 1 - height, count, height, rgb);
    } else if (character >= L'▉' && character <= L'▏') {
        for (int i = 0; i < count; i++)
            add_rectangle(out, x + i, y, (L'▏' - character + 1) / 8.0, 1, rgb);
    } else if (character == L'─') {
        add_rectangle(out, x, y + 9.0 / CELL_HEIGHT, count, 1.0 / CELL_HEIGHT, rgb);
    } else if (character == L'│' && count == 1) {
        add_rectangle(out, x + 4.0 / CELL_WIDTH, y, 1.0 / CELL_WIDTH, 1, rgb);
    } else if (character == L'▐' && count == 1) {
        add_rectangle(out, x + 0.5, y, 0.5, 1, rgb);
    } else {
        return false;
    }
    return true;
}

static void add_letters(Text *out, const Cell *cells, int count, int x, int y, Paint paint)
{
    text_addf(out, "<text x=\"%d\" y=\"%d\" textLength=\"%d\" fill=\"#%06x\"%s%s%s%s>",
              MARGIN + x * CELL_WIDTH, MARGIN + y * CELL_HEIGHT + 14, count * CELL_WIDTH, paint.ink,
              paint.attributes & LOOK_BOLD ? " font-weight=\"bold\"" : "",
              paint.attributes & LOOK_DIM ? " opacity=\".6\"" : "",
              paint.attributes & LOOK_ITALIC ? " font-style=\"italic\"" : "",
              paint.attributes & LOOK_UNDERLINE ? " text-decoration=\"underline\"" : "");
    for (int i = 0; i < count; i++) {
        uint32_t character = cells[i].characters[0];
        if (character == '<' || character == '>' || character == '&')
            text_addf(out, "&#%u;", character);
        else
            add_cell(out, &cells[i], true);
    }
    text_add(out, "</text>");
}

static bool is_letter(const Cell *cell)
{
    return cell->characters[0] > ' ' && cell->characters[0] < 0x7f;
}

/* Cells of one style, in pieces: a word, or a run of one other character. */
static void add_run(Text *out, const Cell *row, int from, int to, int y, Paint paint)
{
    for (int x = from, end; x < to; x = end) {
        uint32_t character = row[x].characters[0];
        for (end = x + 1; end < to; end++)
            if (row[end].characters[0] && row[end].characters[0] != character &&
                !(is_letter(&row[x]) && is_letter(&row[end])))
                break;
        if (character != ' ' && !add_shape(out, character, x, y, end - x, paint.ink))
            add_letters(out, &row[x], end - x, x, y, paint);
    }
}

void screenshot_svg(const Grid *grid, const Theme *theme, Text *out)
{
    int width = grid->width * CELL_WIDTH + 2 * MARGIN;
    int height = grid->height * CELL_HEIGHT + 2 * MARGIN;
    uint32_t paper = paint_of(theme, ROLE_TEXT).paper;
    text_addf(out,
              "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
              "viewBox=\"0 0 %d %d\" font-size=\"15\" "
              "font-family=\"'DejaVu Sans Mono',Menlo,Consolas,monospace\">\n"
              "<rect width=\"%d\" height=\"%d\" rx=\"8\" fill=\"#%06x\"/>\n",
              width, height, width, height, width, height, paper);
    for (int y = 0; y < grid->height; y++) {
        const Cell *row = &grid->cells[y * grid->width];
        for (int x = 0, end; x < grid->width; x = end) {
            for (end = x + 1; end < grid->width && row[end].style == row[x].style;)
                end++;
            Paint paint = paint_of(theme, row[x].style);
            if (paint.paper != paper)
                add_rectangle(out, x, y, end - x, 1, paint.paper);
            add_run(out, row, x, end, y, paint);
        }
        text_add_char(out, '\n');
    }
    text_add(out, "</svg>\n");
}
