/* Small things that several panes draw. */
#ifndef TUI_WIDGETS_DRAW_H
#define TUI_WIDGETS_DRAW_H

#include "engine/base/units.h"
#include "tui/term/canvas.h"

/* "61.5%", "100%", "<0.1%": at most five columns. */
Figure format_share(double share);

/* Whether enough of a name would show in a block to know it by. */
bool name_is_legible_in(const char *name, int columns);

/* Fills `share` (0 to 1) of the row from the left, in eighths of a cell. */
void draw_bar(Canvas row, Style style, double share);
/* One column a value, scaled to the largest, standing on the bottom row. Only 0 is blank. */
void draw_columns(Canvas canvas, Style style, const double *values, int count);
/* A line across the row, with a title (or NULL) near its start. Returns the column after it. */
int draw_rule(Canvas row, const char *title);
/* Clears the canvas, frames it, and returns the inside. */
Canvas draw_box(Canvas canvas, const char *title);

/* The length in bytes of the first line of `text` when wrapped at words; `*rest` follows it. */
int wrap_line(const char *text, int width, const char **rest);
/* Wraps at words and at newlines. Returns the rows that it takes, drawn or not. */
int draw_paragraph(Canvas canvas, int y, Style style, const char *text);
/* In the middle of an empty pane: why it is empty, and what to do (or NULL). */
void draw_explanation(Canvas canvas, const char *cause, const char *next_step);

#endif
