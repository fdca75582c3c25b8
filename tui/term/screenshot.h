/* A drawn screen as a file. */
#ifndef TUI_TERM_SCREENSHOT_H
#define TUI_TERM_SCREENSHOT_H

#include "engine/base/text.h"
#include "tui/term/canvas.h"
#include "tui/term/theme.h"

/* One line a row, without trailing spaces. With a theme, in its colours by escape sequences. */
void screenshot_text(const Grid *grid, const Theme *theme, bool is_utf8, Text *out);
/* A picture of a terminal window. */
void screenshot_svg(const Grid *grid, const Theme *theme, Text *out);

#endif
