#include "tui/term/canvas.h"

#include "engine/base/utf8.h"

#include <wchar.h>

enum {
    ELLIPSIS = 0x2026
};

void grid_reset(Grid *grid, int width, int height)
{
    size_t count = (size_t)width * (size_t)height;
    if (!grid->cells || width != grid->width || height != grid->height)
        grid->cells = memory_resize(grid->cells, MAX(count, 1), sizeof(Cell));
    grid->width = width;
    grid->height = height;
    for (size_t i = 0; i < count; i++)
        grid->cells[i] = (Cell){.characters = {' '}};
}

void grid_free(Grid *grid)
{
    free(grid->cells);
    *grid = (Grid){0};
}

Canvas canvas_of(Grid *grid)
{
    return (Canvas){grid, 0, 0, grid->width, grid->height};
}

static int clamp(int64_t value, int low, int high)
{
    return value < low ? low : value > high ? high : (int)value;
}

Canvas canvas_part(Canvas canvas, int x, int y, int width, int height)
{
    int left = clamp(x, 0, canvas.width), right = clamp((int64_t)x + width, left, canvas.width);
    int top = clamp(y, 0, canvas.height), bottom = clamp((int64_t)y + height, top, canvas.height);
    return (Canvas){canvas.grid, canvas.left + left, canvas.top + top, right - left, bottom - top};
}

Canvas canvas_row(Canvas canvas, int y)
{
    return canvas_part(canvas, 0, y, canvas.width, 1);
}

Canvas canvas_take_top(Canvas *canvas, int rows)
{
    Canvas strip = canvas_part(*canvas, 0, 0, canvas->width, rows);
    *canvas = canvas_part(*canvas, 0, strip.height, canvas->width, canvas->height);
    return strip;
}

Canvas canvas_take_bottom(Canvas *canvas, int rows)
{
    Canvas strip = canvas_part(*canvas, 0, canvas->height - rows, canvas->width, rows);
    canvas->height -= strip.height;
    return strip;
}

Canvas canvas_take_left(Canvas *canvas, int columns)
{
    Canvas strip = canvas_part(*canvas, 0, 0, columns, canvas->height);
    *canvas = canvas_part(*canvas, strip.width, 0, canvas->width, canvas->height);
    return strip;
}

Canvas canvas_take_right(Canvas *canvas, int columns)
{
    Canvas strip = canvas_part(*canvas, canvas->width - columns, 0, columns, canvas->height);
    canvas->width -= strip.width;
    return strip;
}

Canvas canvas_inset(Canvas canvas, int columns)
{
    return canvas_part(canvas, columns, 0, canvas.width - 2 * columns, canvas.height);
}

typedef struct {
    uint32_t character;
    int width; /* 0 if it combines with the one before */
} Glyph;

/* Steps over one character of a string that has not ended. */
static Glyph next_glyph(const char **text)
{
    uint32_t character = (unsigned char)**text;
    if (character >= ' ' && character < 0x7f) {
        ++*text;
        return (Glyph){character, 1};
    }
    *text += utf8_decode(*text, strnlen(*text, 4), &character);
    if (character == '\t')
        return (Glyph){' ', 1};
    int width = utf8_is_control(character) ? -1 : wcwidth((wchar_t)character);
    if (width < 0 && MB_CUR_MAX == 1 && !utf8_is_control(character))
        width = 1; /* the locale knows no such character, so an ASCII stand-in will show */
    return width < 0 ? (Glyph){UTF8_REPLACEMENT, 1} : (Glyph){character, width};
}

int text_width(const char *text)
{
    int width = 0;
    while (*text)
        width += next_glyph(&text).width;
    return width;
}

static Cell *cell_at(Canvas canvas, int x, int y)
{
    return &canvas.grid->cells[(canvas.top + y) * canvas.grid->width + canvas.left + x];
}

/* Overwriting half of a wide character blanks its other half. */
static void release_cell(Canvas canvas, int x, int y)
{
    Cell *cell = cell_at(canvas, x, y);
    if (!cell->characters[0] && canvas.left + x > 0)
        cell[-1] = (Cell){{' '}, cell[-1].style};
    if (canvas.left + x + 1 < canvas.grid->width && !cell[1].characters[0])
        cell[1] = (Cell){{' '}, cell[1].style};
}

/* NULL if the glyph lies outside. */
static Cell *put_glyph(Canvas canvas, int x, int y, Style style, Glyph glyph)
{
    if (x < 0 || x + glyph.width > canvas.width || y < 0 || y >= canvas.height)
        return NULL;
    for (int i = 0; i < glyph.width; i++)
        release_cell(canvas, x + i, y);
    Cell *cell = cell_at(canvas, x, y);
    cell[0] = (Cell){{glyph.character}, style};
    if (glyph.width == 2)
        cell[1] = (Cell){{0}, style};
    return cell;
}

static void combine(Cell *cell, uint32_t character)
{
    for (int i = 1; cell && i < CELL_CHARACTERS; i++) {
        if (!cell->characters[i]) {
            cell->characters[i] = character;
            return;
        }
    }
}

/* Draws as much as fits before column `end`. */
static int put_text(Canvas canvas, int x, int y, int end, Style style, const char *text)
{
    Cell *last = NULL;
    while (*text) {
        Glyph glyph = next_glyph(&text);
        if (x + glyph.width > end)
            break;
        if (glyph.width)
            last = put_glyph(canvas, x, y, style, glyph);
        else
            combine(last, glyph.character);
        x += glyph.width;
    }
    return x;
}

int canvas_text(Canvas canvas, int x, int y, Style style, const char *text)
{
    if (x >= canvas.width)
        return x;
    if (x + text_width(text) <= canvas.width)
        return put_text(canvas, x, y, canvas.width, style, text);
    x = put_text(canvas, x, y, canvas.width - 1, style, text);
    put_glyph(canvas, x, y, style, (Glyph){ELLIPSIS, 1});
    return canvas.width;
}

int canvas_textf(Canvas canvas, int x, int y, Style style, const char *format, ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(&text, format, arguments);
    va_end(arguments);
    x = canvas_text(canvas, x, y, style, text_string(&text));
    text_free(&text);
    return x;
}

int canvas_text_right(Canvas canvas, int end, int y, Style style, const char *text)
{
    int x = MAX(0, end - text_width(text));
    canvas_text(canvas_part(canvas, 0, 0, end, canvas.height), x, y, style, text);
    return x;
}

void canvas_text_centered(Canvas canvas, int y, Style style, const char *text)
{
    canvas_text(canvas, MAX(0, (canvas.width - text_width(text)) / 2), y, style, text);
}

int canvas_text_squeezed(Canvas canvas, int x, int y, int width, Style style, const char *text)
{
    width = MIN(width, canvas.width - x);
    int rest = text_width(text), end = x + width;
    if (rest <= width || width < 8)
        return canvas_text(canvas_part(canvas, 0, 0, end, canvas.height), x, y, style, text);
    x = put_text(canvas, x, y, x + (width - 1) * 2 / 5, style, text);
    put_glyph(canvas, x++, y, style, (Glyph){ELLIPSIS, 1});
    while (rest > end - x)
        rest -= next_glyph(&text).width;
    return put_text(canvas, x, y, end, style, text);
}

void canvas_fill(Canvas canvas, Style style, const char *glyph)
{
    Glyph filler = *glyph ? next_glyph(&glyph) : (Glyph){0};
    if (filler.width != 1)
        filler = (Glyph){' ', 1};
    for (int y = 0; y < canvas.height; y++)
        for (int x = 0; x < canvas.width; x++)
            put_glyph(canvas, x, y, style, filler);
}

void canvas_highlight(Canvas canvas, Role overlay)
{
    for (int y = 0; y < canvas.height; y++) {
        for (int x = 0; x < canvas.width; x++) {
            Cell *cell = cell_at(canvas, x, y);
            cell->style = style_under(cell->style, overlay);
        }
    }
}

bool grid_fits(const Grid *grid, Canvas canvas)
{
    return grid->width == canvas.width && grid->height == canvas.height;
}

void canvas_paste(Canvas canvas, const Grid *grid)
{
    for (int y = 0; y < canvas.height; y++)
        memcpy(cell_at(canvas, 0, y), &grid->cells[y * grid->width], canvas.width * sizeof(Cell));
}
