#include "tests/screens/screens_support.h"

#include "engine/base/files.h"
#include "engine/base/units.h"

#include <unistd.h>

#define TMUX "tmux -u -f /dev/null -S tmux.socket"

/* Where the socket is, since a test may change folder. */
static const char *tmux_folder;

void screens_enter(void)
{
    sandbox_enter();
    unsetenv("VISUAL");
    unsetenv("EDITOR");
}

void screens_leave(void)
{
    if (tmux_folder)
        shell("cd '%s' && " TMUX " kill-server", tmux_folder);
    sandbox_leave();
}

const char *screen_after(const char *keys, const char *options)
{
    return must("callsight browse --screenshot --keys '%s' %s", keys, options);
}

const char *cursor_row(const char *screen)
{
    const char *start = strstr(screen, "▶");
    cr_assert_not_null(start, "no cursor on:\n%s", screen);
    return formatted("%.*s", (int)strcspn(start, "\n"), start);
}

void assert_saved_screens(const char *name, const char *keys)
{
    static const char *const sizes[] = {"80x24", "160x48"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const char *saved =
            repository_path(formatted("tests/screens/saved/%s-%s.txt", name, sizes[i]));
        const char *screen = screen_after(keys, formatted("--size %s", sizes[i]));
        write_file(getenv("CALLSIGHT_TEST_SAVE_SCREENS") ? saved : "screen.txt", screen);
        if (getenv("CALLSIGHT_TEST_SAVE_SCREENS"))
            continue;
        Outcome difference = shell("diff -u '%s' screen.txt", saved);
        cr_assert_eq(difference.status, 0,
                     "if this change is meant, run `make save-screens`:\n%s%s", difference.out,
                     difference.err);
    }
}

void tmux_start(int width, int height)
{
    char *folder = path_absolute(".");
    tmux_folder = formatted("%s", folder);
    free(folder);
    tmux("new-session -d -x %d -y %d \"env -u ENV PATH='$PATH' PS1='ready$ ' TERM=tmux-256color sh "
         "-i\" "
         "\\; set status off \\; set escape-time 0",
         width, height);
    tmux("resize-window -x %d -y %d", width, height);
    tmux_wait_for("ready$");
}

const char *tmux(const char *format, ...)
{
    Text arguments = {0};
    va_list list;
    va_start(list, format);
    text_vaddf(&arguments, format, list);
    va_end(list);
    const char *output = must("cd '%s' && " TMUX " %s", tmux_folder, text_string(&arguments));
    text_free(&arguments);
    return output;
}

void tmux_type(const char *line)
{
    tmux("send-keys -l -- '%s' \\; send-keys Enter", line);
}

void tmux_keys(const char *keys)
{
    tmux("send-keys %s", keys);
}

static bool shows(const char *screen, const char *text)
{
    return strstr(screen, text);
}

static bool lacks(const char *screen, const char *text)
{
    return !shows(screen, text);
}

static bool has_cursor_on(const char *screen, const char *text)
{
    return shows(screen, "▶") && shows(cursor_row(screen), text);
}

static const char *wait_for_screen(bool (*is_ready)(const char *screen, const char *text),
                                   const char *text, const char *failure)
{
    for (uint64_t deadline = clock_now_ns() + 60 * NS_PER_S;; usleep(20000)) {
        const char *screen = tmux("capture-pane -p");
        if (is_ready(screen, text))
            return screen;
        cr_assert_lt(clock_now_ns(), deadline, "'%s' %s:\n%s", text, failure, screen);
    }
}

const char *tmux_wait_for(const char *text)
{
    return wait_for_screen(shows, text, "never came");
}

const char *tmux_wait_for_cursor_on(const char *text)
{
    return wait_for_screen(has_cursor_on, text, "never had the cursor");
}

const char *tmux_wait_until_gone(const char *text)
{
    return wait_for_screen(lacks, text, "stayed");
}
