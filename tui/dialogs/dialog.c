/* What all dialogs share, messages, and the yes-or-no question. */
#include "tui/dialogs/dialog.h"

#include "engine/project/history.h"
#include "tui/browser/browser.h"
#include "tui/browser/parts.h"
#include "tui/widgets/draw.h"

enum {
    MIN_COLUMNS_BESIDE = 8,
    MAX_MESSAGE_ROWS = 4,
};

struct Overlay {
    Dialog *dialog;
    Text message;
    bool message_is_error;
    StringList answers;
};

void overlay_open(Browser *browser)
{
    browser->overlay = NEW(struct Overlay);
}

void overlay_close(Browser *browser)
{
    dialog_close(browser);
    text_free(&browser->overlay->message);
    string_list_free(&browser->overlay->answers);
    free(browser->overlay);
}

/* A long one covers the bottom of the pane, so that its next step is not cut off. */
static void draw_message(const Browser *browser, Canvas screen)
{
    const char *text = text_string(&browser->overlay->message);
    Role role = browser->overlay->message_is_error ? ROLE_BAD : ROLE_STRONG;
    int rows = draw_paragraph(canvas_part(screen, 0, 0, screen.width - 2, 0), 0, role, text);
    Canvas area = canvas_take_bottom(&screen, MIN(rows, MAX_MESSAGE_ROWS));
    canvas_fill(area, ROLE_TEXT, " ");
    draw_paragraph(canvas_inset(area, 1), 0, role, text);
}

void overlay_draw(Browser *browser, Canvas screen)
{
    if (browser->overlay->message.length)
        draw_message(browser, screen);
    if (browser->overlay->dialog)
        browser->overlay->dialog->draw(browser->overlay->dialog, screen);
}

void overlay_clear_message(Browser *browser)
{
    text_truncate(&browser->overlay->message, 0);
}

Dialog *overlay_dialog(const Browser *browser)
{
    return browser->overlay->dialog;
}

StringList *overlay_answers(Browser *browser)
{
    if (!browser->overlay->answers.count)
        history_recall_answers(".", &browser->overlay->answers);
    return &browser->overlay->answers;
}

void browser_say(Browser *browser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_truncate(&browser->overlay->message, 0);
    text_vaddf(&browser->overlay->message, format, arguments);
    va_end(arguments);
    browser->overlay->message_is_error = false;
}

void browser_say_error(Browser *browser, const Error *error)
{
    char *line = browser_advice(browser, error_line(error).text);
    browser_say(browser, "%s", line);
    free(line);
    browser->overlay->message_is_error = true;
}

void dialog_open(Browser *browser, Dialog *dialog)
{
    dialog_close(browser);
    dialog->browser = browser;
    browser->overlay->dialog = dialog;
}

void dialog_detach(Dialog *dialog)
{
    dialog->browser->overlay->dialog = NULL;
}

void dialog_close(Browser *browser)
{
    Dialog *dialog = browser->overlay->dialog;
    browser->overlay->dialog = NULL;
    if (dialog)
        dialog->destroy(dialog);
}

Action dialog_action(const Dialog *dialog, Key key)
{
    if (key == INPUT_ESCAPE || key == INPUT_ENTER)
        return key == INPUT_ESCAPE ? ACTION_BACK : ACTION_OPEN;
    return keymap_action(&dialog->browser->console.keymap, key, NULL);
}

Canvas dialog_frame(Canvas screen, int width, int height, const char *title)
{
    width = MIN(width + 2, screen.width - 2);
    height = MIN(height + 2, screen.height - 2);
    int top = 1 + (screen.height - 2 - height) / 3;
    canvas_fill(canvas_take_bottom(&screen, 1), ROLE_TEXT, " ");
    Canvas halo = canvas_part(screen, (screen.width - width) / 2 - 1, top, width + 2, height);
    /* A sliver of the pane on either side would read as stray digits. */
    bool leaves_slivers = screen.width - halo.width < 2 * MIN_COLUMNS_BESIDE;
    canvas_fill(leaves_slivers ? canvas_part(screen, 0, top, screen.width, height) : halo,
                ROLE_TEXT, " ");
    return draw_box(canvas_inset(halo, 1), title);
}

typedef struct {
    Dialog dialog;
    char *question;
    void (*yes)(void *context);
    void *context;
} YesOrNo;

static void draw_question(Dialog *dialog, Canvas screen)
{
    const YesOrNo *question = (YesOrNo *)dialog;
    int width = MIN(MAX(text_width(question->question), 20), MIN(screen.width - 8, 64));
    int rows =
        draw_paragraph(canvas_part(screen, 0, 0, width, 0), 0, ROLE_TEXT, question->question);
    Canvas inside = canvas_inset(dialog_frame(screen, width + 2, rows + 2, NULL), 1);
    draw_paragraph(inside, 0, ROLE_STRONG, question->question);
    canvas_text(inside, 0, rows + 1, ROLE_KEY, "y      n");
    canvas_text(inside, 2, rows + 1, ROLE_DIM, "yes");
    canvas_text(inside, 9, rows + 1, ROLE_DIM, "no");
}

static void answer_question(Dialog *dialog, Key key)
{
    YesOrNo question = *(YesOrNo *)dialog;
    bool is_yes = key == 'y' || key == 'Y' || key == INPUT_ENTER;
    if (is_yes || key == 'n' || key == 'N' || dialog_action(dialog, key) == ACTION_BACK)
        dialog_close(dialog->browser);
    if (is_yes)
        question.yes(question.context);
}

static void destroy_question(Dialog *dialog)
{
    free(((YesOrNo *)dialog)->question);
    free(dialog);
}

void browser_confirm(Browser *browser, const char *question, void (*yes)(void *context),
                     void *context)
{
    YesOrNo *open = NEW(YesOrNo);
    *open = (YesOrNo){{draw_question, answer_question, NULL, destroy_question},
                      string_copy(question),
                      yes,
                      context};
    dialog_open(browser, &open->dialog);
}
