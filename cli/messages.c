#include "cli/messages.h"

#include "cli/command.h"
#include "engine/base/units.h"
#include "engine/base/utf8.h"

#include <unistd.h>

void say(const char *format, ...)
{
    Text raw = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(&raw, format, arguments);
    va_end(arguments);
    Text line = {0};
    text_add_printable(&line, raw.data, raw.length);
    fflush(stdout);
    fprintf(stderr, "callsight: %s\n", text_string(&line));
    text_free(&line);
    text_free(&raw);
}

void say_warnings(const StringList *warnings)
{
    ARRAY_EACH(warning, warnings)
        say("warning: %s", *warning);
}

int say_error(const Error *error)
{
    say("%s", error_line(error).text);
    return error->kind == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED;
}

static bool show_progress(void *context, uint64_t done, uint64_t total)
{
    ProgressLine *line = context;
    uint64_t now = clock_now_ns();
    if (now < line->next_update)
        return true;
    line->next_update = now + 100 * NS_PER_MS;
    if (total && done >= total) {
        progress_line_clear(line); /* the result may be printed next */
        return true;
    }
    if (total)
        fprintf(stderr, "\rcallsight: %s %3.0f%%\033[K", line->label, 100 * share_of(done, total));
    else
        fprintf(stderr, "\rcallsight: %s %s\033[K", line->label, format_bytes(done).text);
    line->is_shown = true;
    return true;
}

const Progress *progress_line_start(ProgressLine *line, const char *label)
{
    *line = (ProgressLine){.label = label, .next_update = clock_now_ns() + 400 * NS_PER_MS};
    if (isatty(STDERR_FILENO) && !string_equal(getenv("TERM"), "dumb"))
        line->progress = (Progress){show_progress, line};
    return &line->progress;
}

void progress_line_clear(ProgressLine *line)
{
    if (line->is_shown)
        fputs("\r\033[K", stderr);
    line->is_shown = false;
}
