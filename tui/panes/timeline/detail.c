/* The bottom of the Timeline pane: the selected call, and how it differs from a typical one. */
#include "tui/panes/timeline/timeline.h"

#include "engine/calls/arguments.h"
#include "engine/query/calls/calls.h"
#include "tui/widgets/draw.h"

#include <inttypes.h>

enum {
    WIDE_DETAIL = 130, /* from here on, the stack and the subtree get columns of their own */
    MAP_WIDTH = 16,
    TALLY_WIDTH = 16,
    UNUSUAL_FACTOR = 2,
    TELLING_WAIT = 100, /* one that took less than one part in so many explains nothing */
    CHILDREN_ROWS = 4,  /* which the stack does not take, where other threads have a row too */
};

const CallStudy *timeline_study(TimelinePane *pane)
{
    if (!pane->has_study) {
        const FunctionStats *stats =
            profile_function(pane->shared->view->whole, pane->call.function);
        pane->study = timeline_counts_calls(pane)
                          ? query_call_study(pane->timeline, &pane->call, stats)
                          : query_sample_study(pane->timeline, &pane->call);
        pane->wait_cause = query_wait_cause(pane->shared->view->whole, call_reference(&pane->call));
        pane->meanwhile = query_meanwhile(pane->timeline, pane->shared->view->whole, &pane->call);
        pane->has_study = true;
    }
    return &pane->study;
}

void timeline_forget_study(TimelinePane *pane)
{
    if (pane->has_study)
        call_study_free(&pane->study);
    meanwhile_free(&pane->meanwhile);
    pane->has_study = false;
}

/* The rule has the call's name, and at its end a map of where the view lies in the run. */
static void draw_title(const TimelinePane *pane, Canvas row)
{
    const Function *function = catalog_function(pane->shared->catalog, pane->call.function);
    Canvas map = canvas_take_right(&row, MAP_WIDTH + 3);
    int x = draw_rule(row, timeline_name(pane, pane->call.function));
    if (*function->location && row.width - x > 12) {
        x = canvas_text_squeezed(row, x, 0, row.width - x - 2, ROLE_LOCATION, function->location);
        canvas_text(row, x, 0, ROLE_TEXT, " ");
    }
    Viewport run = {pane->whole.from_ns, MAX(pane->whole.to_ns - pane->whole.from_ns, 1),
                    MAP_WIDTH};
    int first = MIN(viewport_column(run, pane->view.from_ns), MAP_WIDTH - 1);
    int last = MIN(viewport_column(run, viewport_span(pane->view).to_ns), MAP_WIDTH - 1);
    draw_rule(map, NULL);
    canvas_text(map, 0, 0, ROLE_BORDER, "┤");
    canvas_fill(canvas_part(map, 1, 0, MAP_WIDTH, 1), ROLE_BORDER, "·");
    canvas_fill(canvas_part(map, 1 + first, 0, last - first + 1, 1), ROLE_BAR, "━");
    canvas_text(map, MAP_WIDTH + 1, 0, ROLE_BORDER, "├");
}

/* Whole or not at all, since a number that is cut misleads. */
static int draw_figure(Canvas row, int x, Style style, const char *label, uint64_t ns)
{
    if (x + 3 + text_width(label) + text_width(format_duration(ns).text) > row.width)
        return x;
    x = canvas_textf(row, x + 2, 0, ROLE_DIM, "%s ", label);
    return canvas_text(row, x, 0, style, format_duration(ns).text);
}

uint64_t timeline_whole_duration(const TimelinePane *pane, const TimelineCall *call)
{
    CallRef recorded = {call->start_ns, call_duration(call), call->thread, call->depth};
    return call_whole_duration(&pane->shared->view->whole->info, recorded, call->flags);
}

static void draw_figures(const TimelinePane *pane, const CallStudy *study, Canvas row)
{
    uint64_t duration_ns = timeline_whole_duration(pane, &study->call);
    uint64_t typical_ns = call_duration(&study->typical);
    int x = canvas_text(row, 0, 0, ROLE_STRONG, format_duration(duration_ns).text);
    if (call_condition(study->call.flags))
        x = canvas_text(row, x + 2, 0, ROLE_WARNING, call_condition(study->call.flags));
    if (typical_ns && duration_ns / typical_ns >= UNUSUAL_FACTOR) {
        Figure factor = format_count(duration_ns / typical_ns);
        if (duration_ns / typical_ns < 10)
            snprintf(factor.text, sizeof factor.text, "%.1f", share_of(duration_ns, typical_ns));
        x = canvas_textf(row, x + 2, 0, ROLE_HOT, "%s× the typical %s", factor.text,
                         format_duration(typical_ns).text);
    } else if (study->has_typical) {
        x = draw_figure(row, x, ROLE_TEXT, "typical", typical_ns);
    }
    x = draw_figure(row, x, ROLE_TEXT, "self", study->self_ns);
    if (study->waiting.of[MEASURE_BLOCKED])
        x = draw_figure(row, x, ROLE_BLOCKED, "blocked", study->waiting.of[MEASURE_BLOCKED]);
    if (study->waiting.of[MEASURE_PREEMPTED])
        x = draw_figure(row, x, ROLE_PREEMPTED, "preempted", study->waiting.of[MEASURE_PREEMPTED]);
    draw_figure(row, x, ROLE_TEXT, "at", study->call.start_ns);
}

static void draw_notes(const TimelinePane *pane, const CallNotes *notes, Canvas row)
{
    const TraceInfo *info = &pane->shared->view->whole->info;
    int x = 0;
    if (notes->has_value) {
        x = canvas_text(row, x, 0, ROLE_DIM, "value ");
        x = canvas_textf(row, x, 0, ROLE_TEXT, "%" PRIu64 "  ", notes->value);
    }
    for (size_t i = 0; notes->has_counters && i < info->counter_count; i++) {
        x = canvas_textf(row, x, 0, ROLE_DIM, "%s ", info->counter_names[i]);
        x = canvas_textf(row, x, 0, ROLE_TEXT, "%s  ",
                         format_count(notes->incl.of[counter_measure(i)]).text);
    }
    Text caption = call_label(notes);
    canvas_text(row, x, 0, ROLE_ZONE, text_string(&caption));
    text_free(&caption);
}

static void draw_wait_cause(const TimelinePane *pane, Canvas row)
{
    const WaitCause *cause = &pane->wait_cause;
    Namer namer = browser_namer(pane->browser);
    Text words = {0};
    if (cause->hold) {
        char *hint = string_format("  %s holder", browser_key(pane->browser, ACTION_HOLDER));
        canvas_text(canvas_take_right(&row, text_width(hint)), 0, 0, ROLE_KEY, hint);
        free(hint);
    }
    describe_wait_cause(&words, pane->shared->view->whole, &namer, cause);
    /* Who held a lock matters more than the call that waited for it. */
    if (cause->hold && text_width(words.data) > row.width) {
        text_truncate(&words, 0);
        text_addf(&words, "%s for %s, ", format_duration(cause->group.ns).text,
                  cause->group.longest.object);
        describe_hold(&words, pane->shared->view->whole, &namer, cause->hold);
    }
    canvas_text(row, 0, 0, ROLE_BLOCKED, words.data);
    text_free(&words);
}

/* As many of the innermost callers as fit on one line. */
static void draw_stack_line(const TimelinePane *pane, const CallStudy *study, Canvas row)
{
    size_t callers = study->stack.count - 1, first = callers;
    int width = text_width("in … › ");
    while (first &&
           (first == callers ||
            width + text_width(timeline_name(pane, study->stack.items[first - 1].function)) <=
                row.width))
        width += text_width(timeline_name(pane, study->stack.items[--first].function)) + 3;
    if (!callers) {
        canvas_text(row, 0, 0, ROLE_DIM, "outermost in its thread");
        return;
    }
    int x = canvas_text(row, 0, 0, ROLE_DIM, study->stack.items[first].depth ? "in … › " : "in ");
    for (size_t i = first; i < callers; i++) {
        x = canvas_text(row, x, 0, ROLE_DIM, i > first ? " › " : "");
        x = canvas_text(row, x, 0, ROLE_TEXT, timeline_name(pane, study->stack.items[i].function));
    }
}

static void draw_stack(const TimelinePane *pane, const CallStudy *study, Canvas canvas)
{
    size_t first = subtract_or_zero(study->stack.count, (uint64_t)MAX(canvas.height - 1, 1));
    uint32_t hidden = study->stack.items[first].depth;
    if (hidden)
        canvas_textf(canvas, 0, 0, ROLE_HEADING, "stack (%" PRIu32 " more above)", hidden);
    else
        canvas_text(canvas, 0, 0, ROLE_HEADING, "stack");
    for (size_t i = first; i < study->stack.count; i++) {
        const TimelineCall *call = &study->stack.items[i];
        int y = 1 + (int)(i - first);
        canvas_text_right(canvas, 8, y, ROLE_TEXT, format_duration(call_duration(call)).text);
        timeline_draw_name(pane, canvas_row(canvas, y), 10,
                           i + 1 == study->stack.count ? ROLE_STRONG : ROLE_TEXT, call->function);
    }
}

static void draw_tally(const TimelinePane *pane, Canvas row, int x, Style style, CallTally tally)
{
    if (!tally.calls) {
        canvas_text_right(row, x + TALLY_WIDTH, 0, ROLE_DIM, "-");
        return;
    }
    canvas_text_right(row, x + 7, 0, ROLE_DIM, timeline_times(pane, tally.calls).text);
    canvas_text_right(row, x + TALLY_WIDTH, 0, style, format_duration(tally.total_ns).text);
}

const char *timeline_child_name(const TimelinePane *pane, const ChildRow *child)
{
    return child->function == NO_ID ? "(too many to tell apart)"
                                    : timeline_name(pane, child->function);
}

static void draw_children(const TimelinePane *pane, const CallStudy *study, Canvas canvas)
{
    if (!study->children.count) {
        canvas_text(canvas, 0, 0, ROLE_DIM,
                    timeline_counts_calls(pane) ? "It made no traced calls."
                                                : "All its samples are in its own code.");
        return;
    }
    int name_x = TALLY_WIDTH * (1 + study->has_typical) + 2;
    int left_out = (int)study->children.count - (canvas.height - 1);
    canvas_text_right(canvas, TALLY_WIDTH, 0, ROLE_HEADING,
                      timeline_counts_calls(pane) ? "this call" : "sampled");
    if (study->has_typical)
        canvas_text_right(canvas, 2 * TALLY_WIDTH, 0, ROLE_HEADING, "a typical call");
    int x = canvas_text(canvas, name_x, 0, ROLE_HEADING, "children");
    if (left_out > 0)
        canvas_textf(canvas, x, 0, ROLE_DIM, " (%d more)", left_out);
    for (int y = 1; y < canvas.height && (size_t)y <= study->children.count; y++) {
        const ChildRow *child = &study->children.items[y - 1];
        uint64_t excess_ns = subtract_or_zero(child->own.total_ns, child->typical.total_ns);
        bool explains = study->has_typical && excess_ns > call_duration(&study->call) / 4;
        Canvas row = canvas_row(canvas, y);
        draw_tally(pane, row, 0, explains ? ROLE_HOT : ROLE_TEXT, child->own);
        if (study->has_typical)
            draw_tally(pane, row, TALLY_WIDTH, ROLE_TEXT, child->typical);
        canvas_text_squeezed(row, name_x, 0, row.width, explains ? ROLE_HOT : ROLE_TEXT,
                             timeline_child_name(pane, child));
    }
}

static void draw_subtree(const TimelinePane *pane, const CallStudy *study, Canvas canvas)
{
    const CallTree *tree = &study->subtree;
    uint32_t node = tree_next(tree, 0, 0, true);
    canvas_text(canvas, TALLY_WIDTH + 2, 0, ROLE_HEADING,
                study->subtree_is_cut ? "subtree (upper levels)" : "subtree");
    for (int y = 1; y < canvas.height && node != NO_ID;
         y++, node = tree_next(tree, node, 0, true)) {
        const TreeNode *at = &tree->items[node];
        draw_tally(pane, canvas_row(canvas, y), 0, ROLE_TEXT, (CallTally){at->calls, at->total});
        timeline_draw_name(pane, canvas_row(canvas, y), TALLY_WIDTH + 1 + (int)at->depth, ROLE_TEXT,
                           at->function);
    }
}

static void draw_divider(Canvas *canvas)
{
    canvas_fill(canvas_inset(canvas_take_left(canvas, 3), 1), ROLE_BORDER, "│");
}

static int detail_rows(const TimelinePane *pane, int height)
{
    if (pane->hides_detail || height < 12)
        return 2;
    return height < 18 ? 3 : MAX(7, height / 4);
}

void timeline_draw_detail(TimelinePane *pane, Canvas *canvas)
{
    const CallStudy *study = timeline_study(pane);
    const CallNotes *notes = &study->notes;
    Canvas detail = canvas_take_bottom(canvas, detail_rows(pane, canvas->height));
    draw_title(pane, canvas_take_top(&detail, 1));
    detail = canvas_inset(detail, 1);
    draw_figures(pane, study, canvas_take_top(&detail, 1));
    bool is_wait = pane->wait_cause.group.longest.function == pane->call.function;
    if (pane->wait_cause.group.count &&
        pane->wait_cause.group.ns >= call_duration(&pane->call) / TELLING_WAIT)
        draw_wait_cause(pane, canvas_take_top(&detail, 1));
    if (!(is_wait && pane->wait_cause.group.count) &&
        (notes->has_counters || call_has_values(notes)))
        draw_notes(pane, notes, canvas_take_top(&detail, 1));
    if (pane->meanwhile.groups.count)
        timeline_draw_meanwhile(pane, canvas_take_top(&detail, 1));
    if (detail.width < WIDE_DETAIL || detail.height < 3) {
        if (detail.height > CHILDREN_ROWS || !pane->meanwhile.groups.count)
            draw_stack_line(pane, study, canvas_take_top(&detail, 1));
        draw_children(pane, study, detail);
        return;
    }
    int width = detail.width;
    draw_stack(pane, study, canvas_take_left(&detail, width / 4));
    draw_divider(&detail);
    draw_children(pane, study, canvas_take_left(&detail, width * 2 / 5));
    if (study->subtree.count > 1) {
        draw_divider(&detail);
        draw_subtree(pane, study, detail);
    }
}
