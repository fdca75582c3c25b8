/* Draws the whole screen into the console's grid. */
#ifndef TUI_BROWSER_FRAME_H
#define TUI_BROWSER_FRAME_H

#include "tui/browser/browser.h"

void frame_draw(Browser *browser);

/* header.c */
void header_draw(Browser *browser, Canvas row);
/* A few words on the work in hand, or NULL; `*percent` is -1 where it is unknown. */
const char *header_work(Browser *browser, int *percent);

/* tabs.c */
void tabs_draw(Browser *browser, Canvas row);

#endif
