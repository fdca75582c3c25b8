#include "tui/panes/project/log.h"

#define NOTE_PREFIX "callsight: "

enum {
    LINES_KEPT = 10000,
    LONGEST_LINE = 2000,
    TAB_WIDTH = 8
};

void log_init(Log *log)
{
    *log = (Log){0};
    pthread_mutex_init(&log->lock, NULL);
}

void log_clear(Log *log)
{
    pthread_mutex_lock(&log->lock);
    string_list_free(&log->lines);
    text_free(&log->open_line);
    log->dropped = 0;
    log->state = LOG_PLAIN;
    pthread_mutex_unlock(&log->lock);
}

void log_destroy(Log *log)
{
    log_clear(log);
    pthread_mutex_destroy(&log->lock);
}

static void end_line(Log *log)
{
    StringList *lines = &log->lines;
    if (lines->count == 2 * (size_t)LINES_KEPT) {
        for (size_t i = 0; i < LINES_KEPT; i++)
            free(lines->items[i]);
        memmove(lines->items, lines->items + LINES_KEPT, LINES_KEPT * sizeof *lines->items);
        lines->count = LINES_KEPT;
        log->dropped += LINES_KEPT;
    }
    string_list_add(lines, text_string(&log->open_line));
    text_truncate(&log->open_line, 0);
}

static void add_visible(Log *log, char c)
{
    Text *line = &log->open_line;
    if (log->state == LOG_AFTER_RETURN)
        text_truncate(line, 0);
    if (line->length >= LONGEST_LINE)
        return;
    if (c == '\t')
        text_addf(line, "%*s", TAB_WIDTH - (int)(line->length % TAB_WIDTH), "");
    else if (c)
        text_add_char(line, c);
}

static LogState take_byte(Log *log, char c)
{
    if (c == '\n') {
        end_line(log);
        return LOG_PLAIN;
    }
    if (c == '\033') {
        add_visible(log, '\0');
        return LOG_AFTER_ESCAPE;
    }
    switch (log->state) {
    case LOG_AFTER_ESCAPE:
        return c == '[' || c == '(' ? LOG_IN_SEQUENCE : c == ']' ? LOG_IN_STRING : LOG_PLAIN;
    case LOG_IN_SEQUENCE:
        return c >= '@' && c <= '~' ? LOG_PLAIN : LOG_IN_SEQUENCE;
    case LOG_IN_STRING:
        return c == '\a' ? LOG_PLAIN : LOG_IN_STRING;
    default:
        if (c == '\r')
            return LOG_AFTER_RETURN;
        add_visible(log, c);
        return LOG_PLAIN;
    }
}

void log_write(Log *log, const char *bytes, size_t length)
{
    pthread_mutex_lock(&log->lock);
    for (size_t i = 0; i < length; i++)
        log->state = take_byte(log, bytes[i]);
    pthread_mutex_unlock(&log->lock);
}

void log_note(Log *log, const char *format, ...)
{
    pthread_mutex_lock(&log->lock);
    if (log->open_line.length)
        end_line(log);
    text_add(&log->open_line, NOTE_PREFIX);
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(&log->open_line, format, arguments);
    va_end(arguments);
    end_line(log);
    pthread_mutex_unlock(&log->lock);
}

bool log_line_is_note(const char *line)
{
    return string_starts_with(line, NOTE_PREFIX);
}

size_t log_count(Log *log)
{
    pthread_mutex_lock(&log->lock);
    size_t count = log->lines.count + (log->open_line.length > 0);
    pthread_mutex_unlock(&log->lock);
    return count;
}

char *log_line(Log *log, size_t row)
{
    pthread_mutex_lock(&log->lock);
    const char *last = row == log->lines.count ? text_string(&log->open_line) : "";
    char *line = string_copy(row < log->lines.count ? log->lines.items[row] : last);
    pthread_mutex_unlock(&log->lock);
    return line;
}

size_t log_row_of(Log *log, size_t lines_before)
{
    pthread_mutex_lock(&log->lock);
    size_t row = lines_before > log->dropped ? lines_before - log->dropped : 0;
    pthread_mutex_unlock(&log->lock);
    return row;
}
