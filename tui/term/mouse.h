/* A terminal's reports of the mouse. ncurses is not asked to read them, since it joins the reports
 * that arrive together and hands them out in an order that differs between its versions. */
#ifndef TUI_TERM_MOUSE_H
#define TUI_TERM_MOUSE_H

#include "engine/base/text.h"
#include "tui/panes/pane.h"

/* All zeros is ready. */
typedef struct {
    bool is_dragging;
    Mouse last_click;
    uint64_t last_click_ns;
} MouseReader;

/* `report` is what followed ESC [ <, or in the old form ESC [ M. */
bool mouse_report_is_whole(const Text *report, bool is_old_form);
/* False if it means nothing to the browser. */
bool mouse_take_report(MouseReader *reader, const Text *report, bool is_old_form, Mouse *mouse);

#endif
