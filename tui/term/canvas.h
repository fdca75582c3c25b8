/* What panes draw on: a rectangle of a grid of cells. Every frame is drawn afresh on a blank grid,
 * and the terminal sends only what differs.
 *
 * Text may hold any bytes: controls and bad UTF-8 are shown as stand-ins, and wide and combining
 * characters take their true columns. Drawing outside the canvas is clipped, so no size is too
 * small. Always draw Unicode: outside UTF-8 locales glyphs.c turns it into ASCII. */
#ifndef TUI_TERM_CANVAS_H
#define TUI_TERM_CANVAS_H

#include "engine/base/error.h"
#include "tui/term/style.h"

enum {
    CELL_CHARACTERS = 3
};

/* characters[0] is 0 in the right half of a wide character; combining ones follow it. */
typedef struct {
    uint32_t characters[CELL_CHARACTERS];
    Style style;
} Cell;

typedef struct {
    int width, height;
    Cell *cells; /* row by row */
} Grid;

/* Makes it blank. All zeros is an empty grid. */
void grid_reset(Grid *grid, int width, int height);
void grid_free(Grid *grid);

/* Passed by value. Coordinates count from its own top left corner. */
typedef struct {
    Grid *grid;
    int left, top, width, height;
} Canvas;

Canvas canvas_of(Grid *grid);
/* The part of that rectangle that lies within `canvas`. */
Canvas canvas_part(Canvas canvas, int x, int y, int width, int height);
Canvas canvas_row(Canvas canvas, int y);
/* Each cuts a strip off `canvas` and returns the strip. */
Canvas canvas_take_top(Canvas *canvas, int rows);
Canvas canvas_take_bottom(Canvas *canvas, int rows);
Canvas canvas_take_left(Canvas *canvas, int columns);
Canvas canvas_take_right(Canvas *canvas, int columns);
/* Without `columns` on the left and on the right. */
Canvas canvas_inset(Canvas canvas, int columns);

/* These return the column after the text. What passes the right edge ends in an ellipsis. */
int canvas_text(Canvas canvas, int x, int y, Style style, const char *text);
int canvas_textf(Canvas canvas, int x, int y, Style style, const char *format, ...) PRINTF_LIKE(5);
/* The text ends just before column `end`. Returns the column where it starts. */
int canvas_text_right(Canvas canvas, int end, int y, Style style, const char *text);
void canvas_text_centered(Canvas canvas, int y, Style style, const char *text);
/* Loses its middle, not its end, if it is wider than `width`: for names and paths. */
int canvas_text_squeezed(Canvas canvas, int x, int y, int width, Style style, const char *text);

/* `glyph` is one character, such as "─" or " ". */
void canvas_fill(Canvas canvas, Style style, const char *glyph);
/* Puts `overlay` on what is drawn already: canvas_highlight(canvas_row(...), ROLE_SELECTED). */
void canvas_highlight(Canvas canvas, Role overlay);

/* Whether they have one size, as canvas_paste needs. */
bool grid_fits(const Grid *grid, Canvas canvas);
void canvas_paste(Canvas canvas, const Grid *grid);

/* The columns that canvas_text would take. */
int text_width(const char *text);

#endif
