/* The lines of a source file, beside what they cost. It keeps the file that it showed last. */
#ifndef TUI_WIDGETS_SOURCE_H
#define TUI_WIDGETS_SOURCE_H

#include "engine/base/text.h"
#include "engine/query/lines.h"
#include "tui/term/canvas.h"

#include <time.h>

/* All zeros is ready. */
typedef struct {
    char *path, *read_path; /* they differ where the file is part of an amalgamation */
    struct timespec modified;
    Text text;
    ARRAY(size_t) line_starts;
    size_t hidden_indent;
    size_t hidden_columns; /* scrolled off to the left */
} SourceView;

/* A file that is not there is looked for in `unit`, the file that was compiled, by its #line
 * directives. False, and then it has no lines, if that fails too. */
bool source_view_load(SourceView *view, const char *path, const char *unit);
/* Where that line is on the disk, for an editor. The view must have lines. */
SourceLine source_view_place(const SourceView *view, uint32_t line);
void source_view_free(SourceView *view);

/* Leaves out the indentation that these lines share. */
void source_view_unindent(SourceView *view, uint32_t first_line, int count);
/* Lines count from 1. `costs` is NULL for no gutter. */
void source_view_draw_line(const SourceView *view, Canvas row, uint32_t line,
                           const FunctionLines *costs, bool is_marked);
void source_view_draw_heading(Canvas row, const FunctionLines *costs, const char *title);
/* The lines around one. Says so if the file cannot be read. */
void source_view_draw(SourceView *view, Canvas canvas, SourceLine place, const char *unit,
                      const FunctionLines *costs);

#endif
