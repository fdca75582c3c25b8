#include "tui/widgets/source.h"

#include "engine/base/files.h"
#include "engine/base/units.h"

#include <sys/stat.h>

enum {
    MAX_SOURCE_BYTES = 32 << 20,
    TAB_WIDTH = 4
};

void source_view_free(SourceView *view)
{
    free(view->path);
    text_free(&view->text);
    ARRAY_FREE(&view->line_starts);
    *view = (SourceView){0};
}

static bool load(SourceView *view, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    if (string_equal(path, view->path) && status.st_mtim.tv_sec == view->modified.tv_sec &&
        status.st_mtim.tv_nsec == view->modified.tv_nsec)
        return true;
    source_view_free(view);
    if (!file_read(path, MAX_SOURCE_BYTES, &view->text, NULL))
        return false;
    view->path = string_copy(path);
    view->modified = status.st_mtim;
    for (size_t at = 0; at < view->text.length;) {
        ARRAY_PUSH(&view->line_starts, at);
        const char *end = memchr(view->text.data + at, '\n', view->text.length - at);
        at = end ? (size_t)(end - view->text.data) + 1 : view->text.length;
    }
    return true;
}

static void draw_line(const SourceView *view, Canvas row, size_t index, bool is_marked)
{
    Text text = {0};
    const char *at = view->text.data + view->line_starts.items[index];
    for (; *at && *at != '\n' && *at != '\r' && text.length < 4 * (size_t)row.width; at++) {
        do
            text_add_char(&text, (char)(*at == '\t' ? ' ' : *at));
        while (*at == '\t' && text.length % TAB_WIDTH);
    }
    int x = canvas_textf(row, 0, 0, ROLE_DIM, "%6zu %s ", index + 1, is_marked ? "›" : " ");
    canvas_text(row, x, 0, is_marked ? ROLE_STRONG : ROLE_TEXT, text_string(&text));
    if (is_marked)
        canvas_highlight(canvas_inset(row, 1), ROLE_MARKED);
    text_free(&text);
}

void source_view_draw(SourceView *view, Canvas canvas, const char *path, uint32_t line)
{
    if (!*path || !line) {
        canvas_text(canvas, 1, 0, ROLE_DIM, "No source line is known for this.");
        return;
    }
    if (!load(view, path) || line > view->line_starts.count) {
        canvas_textf(canvas, 1, 0, ROLE_DIM, "%s has changed, or is not on this machine.",
                     path_base_name(path));
        return;
    }
    size_t first = subtract_or_zero(line - 1, (uint64_t)MAX(canvas.height - 1, 0) / 2);
    for (int y = 0; y < canvas.height && first + y < view->line_starts.count; y++)
        draw_line(view, canvas_row(canvas, y), first + y, first + y + 1 == line);
}
