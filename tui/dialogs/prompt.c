/* A line editor on the bottom line. */
#include "tui/dialogs/dialog.h"
#include "tui/widgets/line_editor.h"

typedef struct {
    Dialog dialog;
    Prompt prompt; /* owns its strings */
    LineEditor editor;
    Error refusal;
} OpenPrompt;

static void draw(Dialog *dialog, Canvas screen)
{
    const OpenPrompt *open = (OpenPrompt *)dialog;
    Canvas row = canvas_take_bottom(&screen, 1);
    canvas_fill(row, ROLE_TEXT, " ");
    const char *label = open->prompt.label;
    const char *colon = string_ends_with(label, ":") || string_ends_with(label, " ") ? "" : ":";
    canvas_take_left(&row, canvas_textf(row, 1, 0, ROLE_TITLE, "%s%s ", label, colon));
    line_editor_draw(&open->editor, row, open->prompt.example);
    if (open->refusal.kind) {
        Canvas above = canvas_take_bottom(&screen, 1);
        canvas_fill(above, ROLE_TEXT, " ");
        canvas_textf(above, 1, 0, ROLE_BAD, "%s", error_line(&open->refusal).text);
    }
}

static void destroy(Dialog *dialog)
{
    OpenPrompt *open = (OpenPrompt *)dialog;
    free((char *)open->prompt.label);
    free((char *)open->prompt.text);
    free((char *)open->prompt.example);
    text_free(&open->editor.text);
    free(open);
}

static void take_key(Dialog *dialog, Key key)
{
    OpenPrompt *open = (OpenPrompt *)dialog;
    const Prompt *prompt = &open->prompt;
    open->refusal.kind = ERROR_NONE;
    if (key == INPUT_ENTER) {
        dialog_detach(dialog);
        if (prompt->accept(prompt->context, text_string(&open->editor.text), &open->refusal))
            destroy(dialog);
        else
            dialog_open(dialog->browser, dialog);
    } else if (key == INPUT_ESCAPE || key == CONTROL('g')) {
        if (prompt->preview)
            prompt->preview(prompt->context, prompt->text);
        dialog_detach(dialog);
        if (prompt->cancel)
            prompt->cancel(prompt->context);
        destroy(dialog);
    } else if (line_editor_key(&open->editor, key) && prompt->preview) {
        prompt->preview(prompt->context, text_string(&open->editor.text));
    }
}

void browser_prompt(Browser *browser, const Prompt *prompt)
{
    OpenPrompt *open = NEW(OpenPrompt);
    open->dialog = (Dialog){draw, take_key, NULL, destroy};
    open->prompt = *prompt;
    open->prompt.label = string_copy(prompt->label);
    open->prompt.text = string_copy(prompt->text ? prompt->text : "");
    open->prompt.example = string_copy(prompt->example);
    line_editor_set(&open->editor, open->prompt.text);
    dialog_open(browser, &open->dialog);
}
