/* The lines of a source file around one of them. It keeps the file that it showed last. */
#ifndef TUI_WIDGETS_SOURCE_H
#define TUI_WIDGETS_SOURCE_H

#include "engine/base/text.h"
#include "tui/term/canvas.h"

#include <time.h>

/* All zeros is ready. */
typedef struct {
    char *path;
    struct timespec modified;
    Text text;
    ARRAY(size_t) line_starts;
} SourceView;

/* Says so if the file cannot be read. */
void source_view_draw(SourceView *view, Canvas canvas, const char *path, uint32_t line);
void source_view_free(SourceView *view);

#endif
