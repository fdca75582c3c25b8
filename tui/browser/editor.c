/* Lends the terminal to another program, such as the user's editor. */
#include "engine/base/files.h"
#include "engine/process/child.h"
#include "tui/browser/browser.h"
#include "tui/browser/parts.h"
#include "tui/dialogs/dialogs.h"

bool browser_lend_terminal(Browser *browser, void (*use)(void *context), void *context, bool pause)
{
    if (browser->console.terminal)
        terminal_lend(browser->console.terminal, use, context, pause);
    else
        browser_say(browser, "that needs a terminal");
    return browser->console.terminal;
}

typedef struct {
    Text command;
    int status;
} Editing;

static const char *chosen_editor(void)
{
    const char *visual = getenv("VISUAL"), *editor = getenv("EDITOR");
    return visual && *visual ? visual : editor && *editor ? editor : "vi";
}

/* Nearly all take +LINE FILE; these want FILE:LINE. */
static void add_position(Text *command, const char *editor, const char *file, uint32_t line)
{
    char *program = string_copy_bytes(editor, strcspn(editor, " "));
    const char *name = path_base_name(program);
    bool needs_goto = string_equal(name, "code") || string_equal(name, "codium");
    if (needs_goto || string_equal(name, "subl") || string_equal(name, "zed")) {
        text_add(command, needs_goto ? " --goto " : " ");
        text_add_shell_word(command, file);
        text_addf(command, ":%u", line);
    } else {
        text_addf(command, " +%u ", line);
        text_add_shell_word(command, file);
    }
    free(program);
}

static void run_editor(void *context)
{
    Editing *editing = context;
    char *argv[] = {"/bin/sh", "-c", editing->command.data, NULL};
    child_run(&(ChildOptions){argv}, &editing->status, NULL);
}

void browser_edit(Browser *browser, const char *file, uint32_t line)
{
    Error error;
    if (!path_exists(file) && !string_equal(file, CONFIG_FILE_NAME)) {
        if (*file)
            error_set(&error, ERROR_NOT_FOUND, "%s is not on this machine", file);
        else
            error_set(&error, ERROR_NOT_FOUND, "no source line is known for this");
        browser_say_error(browser, &error);
        return;
    }
    const char *editor = chosen_editor();
    char *path = path_absolute(file); /* so that it cannot look like an option */
    Editing editing = {.status = 127};
    text_add(&editing.command, editor);
    add_position(&editing.command, editor, path, MAX(line, 1));
    if (browser_lend_terminal(browser, run_editor, &editing, false) && editing.status) {
        error_set(&error, ERROR_SYSTEM, "%s ended with status %d", editor, editing.status);
        error_hint(&error, "set EDITOR to an editor that is installed");
        browser_say_error(browser, &error);
    }
    browser_note_config(browser);
    text_free(&editing.command);
    free(path);
}
