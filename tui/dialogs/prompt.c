/* A line editor on the bottom line. */
#include "engine/project/history.h"
#include "tui/dialogs/completion.h"
#include "tui/dialogs/dialog.h"
#include "tui/widgets/draw.h"

enum {
    MAX_ANSWERS = 300,
    MAX_ROWS_ABOVE = 4
};

typedef struct {
    Dialog dialog;
    Prompt prompt; /* owns its strings */
    LineEditor editor;
    Error refusal;
    StringList fitting; /* the names that the last Tab found */
    StringList lines;   /* earlier answers, and last the line being written */
    size_t line;
} OpenPrompt;

static void draw_above(Canvas screen, Role role, const char *text)
{
    int rows = draw_paragraph(canvas_part(screen, 0, 0, screen.width - 2, 0), 0, role, text);
    Canvas above = canvas_take_bottom(&screen, MIN(rows, MAX_ROWS_ABOVE));
    canvas_fill(above, ROLE_TEXT, " ");
    draw_paragraph(canvas_inset(above, 1), 0, role, text);
}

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
        draw_above(screen, ROLE_BAD, error_line(&open->refusal).text);
    } else if (open->fitting.count > 1) {
        char *names = string_list_join(&open->fitting, "  ");
        draw_above(screen, ROLE_LOCATION, names);
        free(names);
    }
}

static void destroy(Dialog *dialog)
{
    OpenPrompt *open = (OpenPrompt *)dialog;
    free((char *)open->prompt.label);
    free((char *)open->prompt.text);
    free((char *)open->prompt.example);
    text_free(&open->editor.text);
    string_list_free(&open->fitting);
    string_list_free(&open->lines);
    free(open);
}

static void list_earlier_answers(OpenPrompt *open, Browser *browser)
{
    char *start = string_format("%s\t", open->prompt.label);
    ARRAY_EACH(answer, overlay_answers(browser))
        if (string_starts_with(*answer, start) &&
            !string_equal(*answer + strlen(start), open->prompt.text))
            string_list_add(&open->lines, *answer + strlen(start));
    open->line = open->lines.count;
    string_list_add(&open->lines, open->prompt.text);
    free(start);
}

static void keep_answer(OpenPrompt *open)
{
    if (!open->editor.text.length)
        return;
    StringList *answers = overlay_answers(open->dialog.browser), kept = {0};
    char *answer = string_format("%s\t%s", open->prompt.label, open->editor.text.data);
    for (size_t i = subtract_or_zero(answers->count, MAX_ANSWERS); i < answers->count; i++)
        if (!string_equal(answers->items[i], answer))
            string_list_add(&kept, answers->items[i]);
    string_list_take(&kept, answer);
    string_list_free(answers);
    *answers = kept;
    history_remember_answers(".", answers);
}

/* Edits stay with their line, so that nothing typed is lost by looking back. */
static bool move_to_line(OpenPrompt *open, size_t line)
{
    if (line >= open->lines.count)
        return false;
    free(open->lines.items[open->line]);
    open->lines.items[open->line] = string_copy(text_string(&open->editor.text));
    line_editor_set(&open->editor, open->lines.items[open->line = line]);
    return true;
}

/* True if the text may have changed. */
static bool edit(OpenPrompt *open, Key key)
{
    if (key == INPUT_UP || key == CONTROL('p'))
        return move_to_line(open, open->line - 1);
    if (key == INPUT_DOWN || key == CONTROL('n'))
        return move_to_line(open, open->line + 1);
    if (key != INPUT_TAB || !open->prompt.completes)
        return line_editor_key(&open->editor, key);
    complete_path(&open->editor, open->prompt.completes, &open->fitting);
    return true;
}

static void take_paste(Dialog *dialog, const char *text)
{
    OpenPrompt *open = (OpenPrompt *)dialog;
    open->refusal.kind = ERROR_NONE;
    line_editor_paste(&open->editor, text);
    if (open->prompt.preview)
        open->prompt.preview(open->prompt.context, text_string(&open->editor.text));
}

static void take_key(Dialog *dialog, Key key)
{
    OpenPrompt *open = (OpenPrompt *)dialog;
    const Prompt *prompt = &open->prompt;
    open->refusal.kind = ERROR_NONE;
    string_list_free(&open->fitting);
    if (key == INPUT_ENTER) {
        dialog_detach(dialog);
        if (prompt->accept(prompt->context, text_string(&open->editor.text), &open->refusal)) {
            keep_answer(open);
            destroy(dialog);
        } else {
            dialog_open(dialog->browser, dialog);
        }
    } else if (key == INPUT_ESCAPE || key == CONTROL('g')) {
        if (prompt->preview)
            prompt->preview(prompt->context, prompt->text);
        dialog_detach(dialog);
        if (prompt->cancel)
            prompt->cancel(prompt->context);
        destroy(dialog);
    } else if (edit(open, key) && prompt->preview) {
        prompt->preview(prompt->context, text_string(&open->editor.text));
    }
}

void browser_prompt(Browser *browser, const Prompt *prompt)
{
    OpenPrompt *open = NEW(OpenPrompt);
    open->dialog = (Dialog){draw, take_key, NULL, destroy, take_paste};
    open->prompt = *prompt;
    open->prompt.label = string_copy(prompt->label);
    open->prompt.text = string_copy(prompt->text ? prompt->text : "");
    open->prompt.example = string_copy(prompt->example);
    line_editor_set(&open->editor, open->prompt.text);
    list_earlier_answers(open, browser);
    dialog_open(browser, &open->dialog);
}
