/* The Memory pane: a heap over time, and the call paths of what was live at its peak or at exit. */
#include "engine/query/heaps.h"
#include "tui/browser/browser.h"
#include "tui/dialogs/dialogs.h"
#include "tui/widgets/draw.h"
#include "tui/widgets/function_facts.h"
#include "tui/widgets/list.h"

enum {
    BAR_WIDTH = 5,
    BYTES_END = 15,
    BLOCKS_END = 22,
    PATH_X = 24,
    AXIS_WIDTH = 9,
    FOOTER_ROWS = 3,
    TALLEST_PLOT = 8
};

typedef struct {
    PANE_START;
    size_t heap;
    HeapView view;
    HeapPathList paths;
    List list;
    int list_y;
} MemoryPane;

static void destroy(void *context)
{
    ARRAY_FREE(&((MemoryPane *)context)->paths);
}

/* A time range has no memory figures of its own. */
static const Profile *shown_profile(const MemoryPane *pane)
{
    const Profile *profile = pane->shared->profile;
    return profile->memory.heaps.count ? profile : pane->shared->view->whole;
}

static void list_paths(MemoryPane *pane)
{
    const Profile *profile = shown_profile(pane);
    ARRAY_FREE(&pane->paths);
    if (pane->heap >= profile->memory.heaps.count)
        pane->heap = 0;
    if (profile->memory.heaps.count)
        pane->paths = query_heap_paths(profile, &profile->memory.heaps.items[pane->heap],
                                       pane->view, pane->shared->filter);
    list_set_count(&pane->list, pane->paths.count);
}

static void update(void *context, unsigned changes)
{
    if (changes & (CHANGED_PROFILE | CHANGED_FILTER))
        list_paths(context);
}

static void draw_plot(const Profile *profile, const HeapStats *heap, Canvas canvas)
{
    Canvas times = canvas_take_bottom(&canvas, 1);
    canvas_text(times, AXIS_WIDTH, 0, ROLE_DIM, "0");
    canvas_text_right(times, times.width, 0, ROLE_DIM,
                      format_duration(heap_end_ns(profile, heap)).text);
    canvas_text_right(canvas, AXIS_WIDTH - 1, 0, ROLE_DIM,
                      format_bytes(heap->amounts.at_peak.bytes).text);
    int width = canvas.width - AXIS_WIDTH;
    if (width <= 0)
        return;
    double *columns = memory_alloc((size_t)width, sizeof *columns);
    heap_plot_columns(profile, heap, columns, (size_t)width);
    draw_columns(canvas_part(canvas, AXIS_WIDTH, 0, width, canvas.height), ROLE_BAR, columns,
                 width);
    free(columns);
}

static void describe_path(const MemoryPane *pane, const HeapPath *path, Text *words)
{
    describe_heap_path(words, shown_profile(pane), pane->shared->names, path, SIZE_MAX);
}

/* A path that does not fit leaves out the inner calls that the row above shows, since most
 * allocations go through the same few wrappers. */
static void draw_path(const MemoryPane *pane, Canvas canvas, size_t index)
{
    const Profile *profile = shown_profile(pane);
    const HeapPath *path = pane->paths.items[index];
    uint32_t parting = index > pane->list.top
                           ? heap_path_parting(profile, path, pane->paths.items[index - 1])
                           : path->call;
    Text words = {0};
    describe_path(pane, path, &words);
    if (parting != path->call && text_width(words.data) > canvas.width) {
        text_truncate(&words, 0);
        text_add(&words, "…");
        describe_heap_calls(&words, profile, pane->shared->names, parting, SIZE_MAX);
    }
    canvas_text(canvas, 0, 0, ROLE_TEXT, words.data);
    text_free(&words);
}

static void draw_row(const MemoryPane *pane, const HeapStats *heap, Canvas row, size_t index)
{
    const HeapAmounts *amounts = &pane->paths.items[index]->amounts;
    Blocks blocks = heap_blocks(amounts, pane->view);
    draw_bar(canvas_part(row, 1, 0, BAR_WIDTH, 1), ROLE_BAR,
             share_of(heap_rank(amounts, pane->view), heap_rank(&heap->amounts, pane->view)));
    canvas_text_right(row, BYTES_END, 0, ROLE_TEXT, format_bytes(blocks.bytes).text);
    canvas_text_right(row, BLOCKS_END, 0, ROLE_TEXT, format_count(blocks.blocks).text);
    draw_path(pane, canvas_part(row, PATH_X, 0, row.width - PATH_X - 1, 1), index);
}

static void draw_paths(MemoryPane *pane, const HeapStats *heap, Canvas canvas)
{
    Canvas heading = canvas_take_top(&canvas, 1);
    canvas_text_right(heading, BYTES_END, 0, ROLE_HEADING, "bytes");
    canvas_text_right(heading, BLOCKS_END, 0, ROLE_HEADING, "blocks");
    canvas_text(heading, PATH_X, 0, ROLE_HEADING, "call path, innermost first");
    Canvas footer = canvas_take_bottom(&canvas, FOOTER_ROWS);
    Text words = {0};
    describe_path(pane, pane->paths.items[pane->list.cursor], &words);
    draw_rule(canvas_take_top(&footer, 1), "Path");
    draw_paragraph(canvas_inset(footer, 1), 0, ROLE_TEXT, text_string(&words));
    text_free(&words);
    list_layout(&pane->list, canvas);
    for (size_t row = pane->list.top; row < list_end(&pane->list); row++)
        draw_row(pane, heap, canvas_row(canvas, (int)(row - pane->list.top)), row);
    list_draw_cursor(&pane->list, canvas, browser_has_focus(pane->browser));
}

static void draw(void *context, Canvas canvas)
{
    MemoryPane *pane = context;
    const Profile *profile = shown_profile(pane);
    if (!profile->memory.heaps.count) {
        draw_problem(pane->browser, canvas, "this run did not follow allocations",
                     "record with `callsight run --memory`");
        return;
    }
    const HeapStats *heap = &profile->memory.heaps.items[pane->heap];
    int height = canvas.height;
    char *summary = heap_summary(profile, heap, format_count);
    char *line = string_format("%s: %s", heap->plot.name, summary);
    canvas_take_top(&canvas, draw_paragraph(canvas_inset(canvas, 1), 0, ROLE_STRONG, line));
    draw_plot(profile, heap,
              canvas_inset(canvas_take_top(&canvas, MIN(height / 4, TALLEST_PLOT) + 1), 1));
    draw_rule(canvas_take_top(&canvas, 1), heap_view_title(profile, heap, pane->view));
    pane->list_y = height - canvas.height + 1;
    if (pane->paths.count)
        draw_paths(pane, heap, canvas);
    else
        draw_explanation(
            canvas, pane->shared->filter ? "no call path matches the filter" : "no block", NULL);
    free(summary);
    free(line);
}

static bool choose(MemoryPane *pane, size_t heap, HeapView view)
{
    pane->heap = heap;
    pane->view = view % HEAP_VIEW_COUNT;
    list_paths(pane);
    list_move_to(&pane->list, 0);
    return true;
}

static void open_source(MemoryPane *pane)
{
    static const Measure measures[HEAP_VIEW_COUNT] = {[HEAP_AT_PEAK] = MEASURE_PEAK_BYTES,
                                                      [HEAP_AT_EXIT] = MEASURE_EXIT_BYTES,
                                                      [HEAP_ALLOCATED] = MEASURE_ALLOCS};
    browser_set_measure(pane->browser, measures[pane->view]);
    browser_show_pane(pane->browser, "source");
}

static bool handle(void *context, Action action)
{
    MemoryPane *pane = context;
    const MemoryStats *memory = &shown_profile(pane)->memory;
    if (action == ACTION_RIGHT || action == ACTION_LEFT)
        return choose(pane, pane->heap,
                      pane->view + (action == ACTION_RIGHT ? 1 : HEAP_VIEW_COUNT - 1));
    if (action == ACTION_NEXT_HEAP)
        return choose(pane, pane->heap + 1, pane->view);
    if (pane->paths.count && (action == ACTION_OPEN || action_uses_selection(action)))
        browser_select_function(
            pane->browser,
            memory->calls.items[pane->paths.items[pane->list.cursor]->call].function);
    if (pane->paths.count && action == ACTION_OPEN)
        open_source(pane);
    return action == ACTION_OPEN || list_handle(&pane->list, action);
}

static bool mouse(void *context, Mouse event)
{
    MemoryPane *pane = context;
    return event.kind == MOUSE_CLICK && list_click(&pane->list, event.y - pane->list_y);
}

static const Hint *hints(void *context)
{
    static const Hint list[] = {
        {ACTION_NEXT_HEAP, "next heap"}, {ACTION_RIGHT, "peak, exit or all"},
        {ACTION_OPEN, "source"},         {ACTION_FILTER, "filter"},
        {ACTION_EDIT, "edit"},           {0}};
    return list + (shown_profile(context)->memory.heaps.count < 2);
}

static bool has_heaps(const Profile *profile)
{
    return profile->memory.heaps.count > 0;
}

const Pane pane_memory = {
    .name = "memory",
    .title = "Memory",
    .size = sizeof(MemoryPane),
    .destroy = destroy,
    .update = update,
    .draw = draw,
    .handle = handle,
    .mouse = mouse,
    .hints = hints,
    .needs_figures = has_heaps,
};
