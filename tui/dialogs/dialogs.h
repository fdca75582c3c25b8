/* Telling and asking. One dialog is open at a time and takes all keys; Esc closes it. Strings are
 * copied. A dialog has closed by the time its answer is given, so an answer may open the next. */
#ifndef TUI_DIALOGS_DIALOGS_H
#define TUI_DIALOGS_DIALOGS_H

#include "engine/base/text.h"
#include "tui/panes/pane.h"

/* On the bottom line, until the next key. */
void browser_say(Browser *browser, const char *format, ...) PRINTF_LIKE(2);
void browser_say_error(Browser *browser, const Error *error);

typedef enum {
    COMPLETES_NOTHING,
    COMPLETES_PATH,  /* the whole line is one */
    COMPLETES_WORDS, /* each word may be a path, quoted as in a shell */
} Completion;

/* The path that a user means by it, who may write ~/ for the home folder. The caller frees it. */
char *typed_path(const char *text);

/* A line editor on the bottom line. Up and Down bring back earlier answers to the same label. */
typedef struct {
    const char *label;
    const char *text;    /* to start with, or NULL */
    const char *example; /* shown while it is empty, or NULL */
    void *context;
    /* On Enter. False, with the reason, keeps the prompt open. */
    bool (*accept)(void *context, const char *text, Error *error);
    /* May be NULL. After each edit, and with the first text again on Esc. */
    void (*preview)(void *context, const char *text);
    void (*cancel)(void *context); /* may be NULL; on Esc */
    Completion completes;          /* on Tab */
} Prompt;

void browser_prompt(Browser *browser, const Prompt *prompt);

typedef struct {
    char *label;
    char *note;     /* on the right */
    uint64_t value; /* what it stands for: its position, unless the caller sets another */
    bool is_ticked;
} Choice;

/* A list that typing narrows, by fuzzy match. */
typedef struct {
    const char *title;
    void *context;
    void (*pick)(void *context, const Choice *choice);
    /* In place of `pick`, for a checklist: Space ticks, and Enter gives all the choices. */
    void (*pick_many)(void *context, const Choice *choices, size_t count);
    size_t initial;
    ARRAY(Choice) choices;
} Picker;

/* `note` may be NULL. The result holds until the next is added. */
Choice *picker_add(Picker *picker, const char *label, const char *note);
/* Takes over the choices. */
void browser_pick(Browser *browser, const Picker *picker);

/* `yes` is called on y or Enter. */
void browser_confirm(Browser *browser, const char *question, void (*yes)(void *context),
                     void *context);

/* A box that wraps and scrolls. A line that starts with "# " is a heading, and a tab sets off a
 * first column. */
void browser_show_text(Browser *browser, const char *title, const char *text);

#endif
