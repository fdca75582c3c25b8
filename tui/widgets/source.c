#include "tui/widgets/source.h"

#include "engine/base/files.h"
#include "engine/base/units.h"
#include "tui/widgets/function_facts.h"

#include <sys/stat.h>

enum {
    MAX_SOURCE_BYTES = 32 << 20,
    MAX_LINES = 1 << 22,
    TAB_WIDTH = 4,
    SHARE_WIDTH = 9,
    AMOUNT_WIDTH = 8,
    WIDTH_FOR_AMOUNTS = 72,
};

void source_view_free(SourceView *view)
{
    free(view->path);
    free(view->read_path);
    text_free(&view->text);
    ARRAY_FREE(&view->line_starts);
    *view = (SourceView){0};
}

/* Of `#line NUMBER "FILE"`: sets the number of the next line, and whether that is of `path`. */
static bool read_directive(const char *at, const char *path, size_t *number, bool *is_wanted)
{
    char *end;
    size_t given = string_starts_with(at, "#line ") ? strtoul(at + strlen("#line "), &end, 10) : 0;
    if (!given)
        return false;
    *number = given;
    end += strspn(end, " ");
    if (*end == '"') {
        char *name = string_copy_bytes(end + 1, strcspn(end + 1, "\"\n"));
        *is_wanted = string_equal(path_base_name(name), path_base_name(path));
        free(name);
    }
    return true;
}

static void find_lines(SourceView *view)
{
    bool is_amalgamation = !string_equal(view->path, view->read_path), is_wanted = !is_amalgamation;
    size_t number = 1;
    view->line_starts.count = 0;
    for (size_t at = 0; at < view->text.length;) {
        const char *line = view->text.data + at, *end = memchr(line, '\n', view->text.length - at);
        if (!is_amalgamation || !read_directive(line, view->path, &number, &is_wanted)) {
            while (is_wanted && number <= MAX_LINES && view->line_starts.count < number)
                ARRAY_PUSH(&view->line_starts, view->text.length);
            if (is_wanted && number <= MAX_LINES)
                view->line_starts.items[number - 1] = at;
            number++;
        }
        at = end ? (size_t)(end - view->text.data) + 1 : view->text.length;
    }
}

static bool is_file(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode);
}

bool source_view_load(SourceView *view, const char *path, const char *unit)
{
    struct stat status;
    const char *found = is_file(path, &status) ? path : is_file(unit, &status) ? unit : NULL;
    if (!found || !string_equal(found, view->read_path) ||
        status.st_mtim.tv_sec != view->modified.tv_sec ||
        status.st_mtim.tv_nsec != view->modified.tv_nsec) {
        source_view_free(view);
        if (!found || !file_read(found, MAX_SOURCE_BYTES, &view->text, NULL))
            return false;
        view->read_path = string_copy(found);
        view->modified = status.st_mtim;
    }
    if (!string_equal(path, view->path)) {
        free(view->path);
        view->path = string_copy(path);
        find_lines(view);
    }
    return view->line_starts.count > 0;
}

SourceLine source_view_place(const SourceView *view, uint32_t line)
{
    SourceLine place = {"", view->read_path, 1};
    size_t start = view->line_starts.items[MIN(MAX(line, 1), view->line_starts.count) - 1];
    for (size_t at = 0; at < start; at++)
        place.line += view->text.data[at] == '\n';
    return place;
}

/* Those that there is no room for are empty. */
typedef struct {
    Canvas share, total, self;
} Gutter;

/* In a function that calls nothing, a second column would repeat the first. */
static bool self_differs(const FunctionLines *costs)
{
    ARRAY_EACH(cost, &costs->lines)
        if (cost->self != cost->total)
            return costs->has_self;
    return false;
}

static Gutter take_gutter(Canvas *row, const FunctionLines *costs)
{
    int amount_width = costs && row->width >= WIDTH_FOR_AMOUNTS ? AMOUNT_WIDTH : 0;
    Gutter gutter;
    canvas_take_left(row, 1);
    gutter.share = canvas_take_left(row, costs ? SHARE_WIDTH : 0);
    gutter.total = canvas_take_left(row, amount_width);
    gutter.self = canvas_take_left(row, costs && self_differs(costs) ? amount_width : 0);
    return gutter;
}

static void draw_cost(Gutter gutter, const FunctionLines *costs, const LineCost *cost)
{
    draw_share_beside(gutter.share, share_of(cost->total, costs->whole),
                      share_of(costs->largest, costs->whole));
    Figure total = format_measure(costs->measure, cost->total);
    if (cost->total)
        canvas_text_right(gutter.total, gutter.total.width, 0, ROLE_TEXT,
                          (cost->is_estimated ? estimated_figure(total) : total).text);
    if (cost->self)
        canvas_text_right(gutter.self, gutter.self.width, 0, ROLE_TEXT,
                          format_own_line_cost(costs, cost->self).text);
}

void source_view_unindent(SourceView *view, uint32_t first_line, int count)
{
    size_t least = SIZE_MAX, end = MIN(first_line - 1 + (size_t)count, view->line_starts.count);
    for (size_t i = first_line - 1; i < end; i++) {
        const char *at = view->text.data + view->line_starts.items[i];
        size_t indent = 0;
        for (; *at == ' ' || *at == '\t'; at++)
            indent += *at == ' ' ? 1 : TAB_WIDTH - indent % TAB_WIDTH;
        if (!strchr("#\r\n", *at))
            least = MIN(least, indent);
    }
    view->hidden_indent = least == SIZE_MAX ? 0 : least;
}

static void draw_text(const SourceView *view, Canvas row, uint32_t line, Style style)
{
    Text text = {0};
    const char *at = view->text.data + view->line_starts.items[line - 1];
    if (line == 1 && string_starts_with(at, "\xef\xbb\xbf"))
        at += strlen("\xef\xbb\xbf");
    size_t most = 4 * ((size_t)row.width + view->hidden_indent + view->hidden_columns);
    for (; *at && *at != '\n' && *at != '\r' && text.length < most; at++) {
        do
            text_add_char(&text, (char)(*at == '\t' ? ' ' : *at));
        while (*at == '\t' && text.length % TAB_WIDTH);
    }
    size_t indent = MIN(view->hidden_indent, strspn(text_string(&text), " "));
    const char *shown = text_string(&text) + MIN(indent + view->hidden_columns, text.length);
    while (((unsigned char)*shown & 0xc0) == 0x80)
        shown++;
    canvas_text(row, 0, 0, style, shown);
    text_free(&text);
}

void source_view_draw_line(const SourceView *view, Canvas row, uint32_t line,
                           const FunctionLines *costs, bool is_marked)
{
    Gutter gutter = take_gutter(&row, costs);
    const LineCost *cost = costs ? function_line_cost(costs, line) : NULL;
    if (cost)
        draw_cost(gutter, costs, cost);
    canvas_take_right(&row, 1);
    canvas_take_left(&row,
                     canvas_textf(row, 0, 0, ROLE_DIM, "%5u %s", line, is_marked ? "›" : "│"));
    if (line <= view->line_starts.count)
        draw_text(view, row, line, is_marked ? ROLE_STRONG : ROLE_TEXT);
}

void source_view_draw_heading(Canvas row, const FunctionLines *costs, const char *title)
{
    Gutter gutter = take_gutter(&row, costs);
    canvas_text(gutter.share, 0, 0, ROLE_HEADING, measure_heading(costs->measure));
    canvas_text_right(gutter.total, gutter.total.width, 0, ROLE_HEADING, "total");
    canvas_text_right(gutter.self, gutter.self.width, 0, ROLE_HEADING, "self");
    canvas_textf(row, 0, 0, ROLE_HEADING, " line  %s", title);
}

void source_view_draw(SourceView *view, Canvas canvas, SourceLine place, const char *unit,
                      const FunctionLines *costs)
{
    const char *path = place.file;
    uint32_t line = place.line;
    if (!*path || !line) {
        canvas_text(canvas, 1, 0, ROLE_DIM, "No source line is known for this.");
        return;
    }
    if (!source_view_load(view, path, unit) || line > view->line_starts.count) {
        canvas_textf(canvas, 1, 0, ROLE_DIM, "%s has changed, or is not on this machine.",
                     path_base_name(path));
        return;
    }
    uint32_t at = 1 + (uint32_t)subtract_or_zero(line - 1, (uint64_t)MAX(canvas.height - 1, 0) / 2);
    source_view_unindent(view, at, canvas.height);
    for (int y = 0; y < canvas.height && at <= view->line_starts.count; y++, at++) {
        source_view_draw_line(view, canvas_row(canvas, y), at, costs, at == line);
        if (at == line)
            canvas_highlight(canvas_inset(canvas_row(canvas, y), 1), ROLE_MARKED);
    }
}
