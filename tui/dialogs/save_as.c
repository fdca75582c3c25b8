#include "tui/dialogs/save_as.h"

#include "engine/base/files.h"
#include "tui/dialogs/dialogs.h"

#include <sys/stat.h>
#include <unistd.h>

static void replace(void *context)
{
    SaveAs *state = context;
    state->save(state->context, state->path);
}

static bool check_folder(const char *path, Error *error)
{
    char *folder = path_folder(path);
    bool ok =
        access(folder, W_OK | X_OK) == 0 || error_from_errno(error, "cannot write in %s", folder);
    free(folder);
    return ok;
}

static bool accept_path(void *context, const char *text, Error *error)
{
    SaveAs *state = context;
    free(state->path);
    state->path = typed_path(text);
    struct stat status;
    bool exists = stat(state->path, &status) == 0;
    if (!*text || (exists && !S_ISREG(status.st_mode)))
        return error_set(error, ERROR_USAGE, "give the name of a file");
    if (!check_folder(state->path, error))
        return false;
    char *question = string_format("Replace %s?", state->path);
    if (exists)
        browser_confirm(state->browser, question, replace, state);
    else
        replace(state);
    free(question);
    return true;
}

void save_as_ask(SaveAs *state, Browser *browser, const char *stem, const char *ending,
                 void (*save)(void *context, const char *path), void *context)
{
    *state = (SaveAs){browser, save, context, state->path};
    char *name = string_format("%s.%s", stem, ending);
    for (int copy = 2; path_exists(name); copy++) {
        free(name);
        name = string_format("%s-%d.%s", stem, copy, ending);
    }
    browser_prompt(browser, &(Prompt){"write to", name, NULL, state, accept_path,
                                      .completes = COMPLETES_PATH});
    free(name);
}

void save_as_free(SaveAs *state)
{
    free(state->path);
}
