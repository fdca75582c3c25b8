/* What the kinds of dialog share, and how the browser shows them. Panes use dialogs.h. */
#ifndef TUI_DIALOGS_DIALOG_H
#define TUI_DIALOGS_DIALOG_H

#include "tui/dialogs/dialogs.h"
#include "tui/term/input.h"

/* The first member of each kind of dialog. */
typedef struct Dialog Dialog;
struct Dialog {
    void (*draw)(Dialog *dialog, Canvas screen);
    void (*key)(Dialog *dialog, Key key);
    void (*mouse)(Dialog *dialog, Mouse mouse); /* may be NULL */
    void (*destroy)(Dialog *dialog);
    void (*paste)(Dialog *dialog, const char *text); /* may be NULL */
    Browser *browser;
};

/* The overlay is all that lies over the panes: the message, and the open dialog. */
void overlay_open(Browser *browser);
void overlay_close(Browser *browser);
void overlay_draw(Browser *browser, Canvas screen);
void overlay_clear_message(Browser *browser);
/* NULL if none is open. */
Dialog *overlay_dialog(const Browser *browser);
/* What was typed at prompts, oldest first, each as "LABEL\tTEXT". */
StringList *overlay_answers(Browser *browser);

void dialog_open(Browser *browser, Dialog *dialog);
void dialog_close(Browser *browser);
/* Closes it without destroying it, so that it can still give its answer. */
void dialog_detach(Dialog *dialog);
/* The action that a key has everywhere. Esc is always BACK, and Enter OPEN. */
Action dialog_action(const Dialog *dialog, Key key);
/* A box in the middle of the screen, no larger than fits; returns its inside. */
Canvas dialog_frame(Canvas screen, int width, int height, const char *title);

#endif
