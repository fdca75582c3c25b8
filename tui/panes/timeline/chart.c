/* Draws one thread of the Timeline pane: its name, its calls and its time off the CPU. */
#include "tui/panes/timeline/timeline.h"

#include "engine/query/calls/search.h"
#include "tui/widgets/draw.h"

enum {
    FAINT_BELOW = 8, /* one part in this many */
    SHADED_FROM = 4, /* likewise, for short waits */
};

static uint64_t column_ns(const TimelinePane *pane)
{
    return pane->view.length_ns / (uint64_t)pane->view.columns;
}

static bool has_matching_values(const TimelinePane *pane, const TimelineCall *call)
{
    if (!call->notes)
        return false;
    CallNotes notes = timeline_notes(pane->timeline, call);
    bool has = call_values_match(pane->shared->pattern, pane->shared->filter, &notes);
    call_notes_free(&notes);
    return has;
}

/* `call` is NULL for a block of several. */
static Style block_style(const TimelinePane *pane, FunctionId id, const TimelineCall *call,
                         Style above)
{
    const Function *function = catalog_function(pane->shared->catalog, id);
    if (!regex_matches(pane->shared->filter, function->name) &&
        !(call && has_matching_values(pane, call)))
        return ROLE_FOLDED;
    return style_tinted(role_of_block(function->name, style_role(above)), function->color);
}

/* A live run may have called a function that the profile does not know yet. */
const char *timeline_name(const TimelinePane *pane, FunctionId function)
{
    const char *name = browser_name(pane->browser, function);
    return *name ? name : catalog_function(pane->shared->catalog, function)->name;
}

int timeline_draw_name(const TimelinePane *pane, Canvas row, int x, Style style,
                       FunctionId function)
{
    if (*browser_name(pane->browser, function))
        return browser_draw_name(pane->browser, row, x, style, function);
    return canvas_text(row, x, 0, style, timeline_name(pane, function));
}

static bool is_selected(const TimelinePane *pane, const TimelineCall *call)
{
    return pane->has_call && call_equals(call, &pane->call);
}

static void label_call(const TimelinePane *pane, Canvas cell, Style style, const TimelineCall *call)
{
    if (!name_is_legible_in(timeline_name(pane, call->function), cell.width - 1))
        return;
    int x = timeline_draw_name(pane, cell, 1, style, call->function);
    Figure duration = format_duration(timeline_whole_duration(pane, call));
    if (x + 2 + text_width(duration.text) <= cell.width)
        x = canvas_text(cell, x + 1, 0, style, duration.text);
    if ((!call->notes && !(call->flags & CALL_RUNNING)) || cell.width - x < 8)
        return;
    CallNotes notes = timeline_notes(pane->timeline, call);
    Text caption = call_label(&notes);
    canvas_text(canvas_part(cell, 0, 0, cell.width - 1, 1), x + 2, 0, style, text_string(&caption));
    text_free(&caption);
    call_notes_free(&notes);
}

Style timeline_draw_call(const TimelinePane *pane, Canvas cell, const TimelineCall *call,
                         Style above)
{
    bool is_cursor = is_selected(pane, call);
    Style own = block_style(pane, call->function, call, above),
          style = is_cursor ? ROLE_BLOCK_SELECTED : own;
    canvas_fill(cell, style, " ");
    canvas_text(cell, 0, 0, style,
                is_cursor                             ? "▸"
                : call->start_ns < pane->view.from_ns ? "‹"
                                                      : "▏");
    label_call(pane, cell, style, call);
    return own;
}

bool timeline_counts_calls(const TimelinePane *pane)
{
    return pane->shared->view->whole->info.capabilities & CAN_COUNT_CALLS;
}

Figure timeline_times(const TimelinePane *pane, uint64_t calls)
{
    Figure times = {""};
    if (timeline_counts_calls(pane))
        snprintf(times.text, sizeof times.text, "%s×", format_count(calls).text);
    return times;
}

void timeline_label_pattern(Canvas cell, Style style, const char *const *wordings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int width = text_width(wordings[i]);
        if (width + 4 <= cell.width) {
            canvas_text(cell, (cell.width - width) / 2, 0, style, wordings[i]);
            return;
        }
    }
}

/* Only one call is a filled block. Samples are no calls, and their colours tell what ran. */
Style timeline_folded_style(const TimelinePane *pane, FunctionId function)
{
    if (!timeline_counts_calls(pane))
        return block_style(pane, function, NULL, ROLE_TEXT);
    if (!pane->shared->filter)
        return ROLE_BAR;
    return block_style(pane, function, NULL, ROLE_TEXT) == ROLE_FOLDED ? ROLE_DIM : ROLE_MATCH;
}

/* Faint where its calls take little of the column's time. */
static Style folded_style(const TimelinePane *pane, int x)
{
    const FoldedColumn *column = &pane->lane.columns.items[x];
    if (column->function == NO_ID || column->busy_ns * FAINT_BELOW < column_ns(pane))
        return ROLE_DIM;
    return timeline_folded_style(pane, column->function);
}

static void label_with_count(const TimelinePane *pane, Canvas row, const Block *block)
{
    Figure count = format_count(block->group.count);
    char *named =
        string_format(" %s × %s ", count.text, timeline_name(pane, block->group.function));
    char *counted = string_format(" %s calls ", count.text);
    const char *wordings[] = {named, counted, count.text};
    size_t first = block->group.is_mixed;
    timeline_label_pattern(canvas_part(row, block->x, 0, block->width, 1),
                           folded_style(pane, block->x + block->width / 2), wordings + first,
                           COUNT_OF(wordings) - first);
    free(named);
    free(counted);
}

/* Samples have no count to show, so each stretch of columns gets the function that leads it. */
static void label_with_names(const TimelinePane *pane, Canvas row, const Block *block)
{
    const FoldedColumn *columns = pane->lane.columns.items;
    for (int x = block->x, end, limit = block->x + block->width; x < limit; x = end) {
        FunctionId function = columns[x].function;
        end = x + 1;
        if (function == NO_ID)
            continue;
        while (end < limit && (columns[end].function == function || columns[end].function == NO_ID))
            end++;
        char *name = string_format(" %s ", timeline_name(pane, function));
        timeline_label_pattern(canvas_part(row, x, 0, end - x, 1),
                               timeline_folded_style(pane, function), (const char *[]){name}, 1);
        free(name);
    }
}

static void draw_folded(const TimelinePane *pane, Canvas row, const Block *block)
{
    for (int x = block->x; x < block->x + block->width; x++)
        canvas_text(row, x, 0, folded_style(pane, x), "░");
    if (timeline_counts_calls(pane))
        label_with_count(pane, row, block);
    else
        label_with_names(pane, row, block);
}

/* Where the selected call is one of a folded block. */
static void mark_cursor(const TimelinePane *pane, Canvas row, const Block *block)
{
    const TimelineCall *call = &pane->call;
    if (call->start_ns < block->group.start_ns || call->end_ns > block->group.end_ns)
        return;
    int x = viewport_column(pane->view, call->start_ns + call_duration(call) / 2);
    canvas_text(row, MIN(MAX(x, block->x), block->x + block->width - 1), 0, ROLE_BLOCK_SELECTED,
                "▸");
}

/* `styles` has for each column the block above, and gets this lane's. */
static void draw_lane(TimelinePane *pane, Canvas row, ThreadId thread, uint32_t depth,
                      Style *styles)
{
    bool has_cursor = pane->has_call && pane->call.thread == thread && pane->call.depth == depth;
    query_lane(pane->timeline, thread, depth, pane->view, &pane->lane);
    ARRAY_EACH(block, &pane->lane.blocks) {
        if (block->group.count == 1) {
            Style style = timeline_draw_call(pane, canvas_part(row, block->x, 0, block->width, 1),
                                             &block->call, styles[block->x + block->width / 2]);
            for (int x = block->x; x < block->x + block->width; x++)
                styles[x] = style;
        } else {
            draw_folded(pane, row, block);
            if (has_cursor)
                mark_cursor(pane, row, block);
        }
    }
}

const StateLook *timeline_state_look(ThreadState state)
{
    static const StateLook looks[] = {
        [THREAD_RUNNING] = {0, ROLE_TEXT, "running", " "},
        [THREAD_BLOCKED] = {LANE_BLOCKED, ROLE_BLOCKED, "blocked", "·"},
        [THREAD_PREEMPTED] = {LANE_PREEMPTED, ROLE_PREEMPTED, "preempted", "~"}};
    return &looks[state];
}

/* The first row that is free under the middle columns of a block. */
static int row_below(const int *floors, const Block *block)
{
    int margin = block->width > 2, y = 0;
    for (int x = block->x + margin; x < block->x + block->width - margin; x++)
        y = MAX(y, floors[x]);
    return y;
}

static void draw_waiting(TimelinePane *pane, Canvas chart, ThreadId thread, const int *floors,
                         const StateLook *kind)
{
    query_lane(pane->timeline, thread, kind->lane, pane->view, &pane->lane);
    ARRAY_EACH(block, &pane->lane.blocks) {
        if (block->is_folded) { /* a column is shaded if a good part of it was spent waiting */
            for (int x = block->x; x < block->x + block->width; x++)
                if (pane->lane.columns.items[x].busy_ns * SHADED_FROM >= column_ns(pane))
                    canvas_text(chart, x, floors[x], kind->role, kind->glyph);
            continue;
        }
        Canvas cell = canvas_part(chart, block->x, row_below(floors, block), block->width, 1);
        char *timed =
            string_format(" %s %s ", kind->word, format_duration(block->group.busy_ns).text);
        const char *wordings[] = {timed, kind->word};
        canvas_fill(cell, kind->role, kind->glyph);
        timeline_label_pattern(cell, kind->role, wordings, COUNT_OF(wordings));
        free(timed);
    }
}

static void draw_gutter(const TimelinePane *pane, Canvas gutter, const Band *band)
{
    const ThreadStats *thread = pane->threads.items[band->thread];
    Canvas edge = canvas_take_right(&gutter, 1);
    canvas_fill(edge, ROLE_BORDER, "│");
    if (!band->has_rule)
        canvas_text(edge, 0, 0, ROLE_BORDER, band->rows > 1 ? "┬" : "┤");
    ThreadChoice choice = timeline_thread_choice(pane, band->thread);
    canvas_text(gutter, 0, 0, ROLE_KEY, choice.is_pinned ? "•" : choice.is_collapsed ? "▸" : "");
    char tid[16];
    const char *label = timeline_thread_label(thread, tid);
    /* Threads inherit their name, so on a single row only the id tells them apart. */
    if (band->rows == 1 && band->thread &&
        string_equal(label, pane->threads.items[band->thread - 1]->name))
        label = tid;
    canvas_text_squeezed(gutter, 1, 0, gutter.width - 1,
                         band->thread == pane->thread ? ROLE_TITLE : ROLE_TEXT, label);
    if (band->rows == 1)
        return;
    uint64_t below =
        subtract_or_zero(band->depth + band->has_strip, band->first_depth + (uint32_t)band->rows);
    int y = 1, notes = (band->first_depth > 0) + (below > 0);
    if (*thread->name && band->rows > 1 + notes)
        canvas_text(gutter, 1, y++, ROLE_DIM, tid);
    if (band->first_depth)
        canvas_textf(gutter, 1, y++, ROLE_DIM, "↑ %s", format_count(band->first_depth).text);
    if (below)
        canvas_textf(gutter, 1, MAX(y, band->rows - 1), ROLE_DIM, "↓ %s", format_count(below).text);
}

void timeline_draw_band(TimelinePane *pane, Canvas canvas, const Band *band)
{
    ThreadId thread = pane->threads.items[band->thread]->id;
    draw_gutter(pane, canvas_take_left(&canvas, pane->gutter), band);
    if (band->has_strip)
        timeline_draw_strip(pane, canvas_take_bottom(&canvas, 1), thread,
                            band->first_depth + (uint32_t)band->rows - 1);
    int *floors = memory_alloc((size_t)pane->view.columns, sizeof *floors);
    Style *styles = memory_alloc((size_t)pane->view.columns, sizeof *styles);
    for (int y = 0; y < canvas.height && band->first_depth + (uint32_t)y < band->depth; y++) {
        draw_lane(pane, canvas_row(canvas, y), thread, band->first_depth + (uint32_t)y, styles);
        ARRAY_EACH(block, &pane->lane.blocks)
            for (int x = block->x; x < block->x + block->width; x++)
                floors[x] = y + 1;
    }
    if (band->has_waiting && !band->has_strip) {
        draw_waiting(pane, canvas, thread, floors, timeline_state_look(THREAD_BLOCKED));
        draw_waiting(pane, canvas, thread, floors, timeline_state_look(THREAD_PREEMPTED));
    }
    free(styles);
    free(floors);
}
