/* Everything about the selected call of the Timeline pane, as the text of a dialog. */
#include "tui/panes/timeline/timeline.h"

#include "engine/calls/arguments.h"
#include "engine/query/calls/calls.h"
#include "engine/query/marks.h"
#include "tui/dialogs/dialogs.h"

#include <inttypes.h>
#include <math.h>

enum {
    MAX_SHEET_ROWS = 200, /* of one list */
    MAX_INDENT = 24,
};

static void add_time(Text *text, const char *label, uint64_t ns)
{
    text_addf(text, "%s\t%s\n", label, format_duration(ns).text);
}

static void add_figures(Text *text, const TimelinePane *pane, const CallStudy *study)
{
    const TimelineCall *call = &study->call;
    const Function *function = catalog_function(pane->shared->catalog, call->function);
    const ThreadStats *thread = pane->threads.items[pane->thread];
    text_addf(text, "%s\n%s\n\n", function->name, function->location);
    text_addf(text, "thread\t%" PRIu32 " %s\n", thread->tid, thread->name);
    text_addf(text, "start\t%" PRIu64 ".%09" PRIu64 " s\n", call->start_ns / NS_PER_S,
              call->start_ns % NS_PER_S);
    add_time(text, "duration", timeline_whole_duration(pane, call));
    if (timeline_whole_duration(pane, call) != call_duration(call))
        add_time(text, "recorded", call_duration(call));
    if (call_condition(call->flags))
        text_addf(text, "state\t%s\n", call_condition(call->flags));
    add_time(text, "self", study->self_ns);
    if (timeline_extent(pane->timeline).has_waiting) {
        add_time(text, "running", amount_of(&study->waiting, call_duration(call), MEASURE_CPU));
        add_time(text, "blocked", study->waiting.of[MEASURE_BLOCKED]);
        add_time(text, "preempted", study->waiting.of[MEASURE_PREEMPTED]);
    }
    if (study->has_typical)
        text_addf(text, "typical\t%s, self %s (the call at %s)\n",
                  format_duration(call_duration(&study->typical)).text,
                  format_duration(study->typical_self_ns).text,
                  format_duration(study->typical.start_ns).text);
}

static void add_arguments(Text *text, const CallNotes *notes)
{
    CallValues arguments = call_arguments(notes);
    ARRAY_EACH(argument, &arguments) {
        text_addf(text, "%s\t", argument->name);
        argument_show(argument, text);
        text_add_char(text, '\n');
    }
    call_values_free(&arguments);
}

static void add_notes(Text *text, const TimelinePane *pane, const CallNotes *notes)
{
    const TraceInfo *info = &pane->shared->view->whole->info;
    if (notes->has_value)
        text_addf(text, "value\t%" PRIu64 "\n", notes->value);
    Text caption = call_caption(notes);
    if (caption.length)
        text_addf(text, "text\t%s\n", caption.data);
    text_free(&caption);
    for (size_t i = 0; notes->has_counters && i < info->counter_count; i++)
        text_addf(text, "%s\t%" PRIu64 "\n", info->counter_names[i],
                  notes->incl.of[counter_measure(i)]);
}

static void add_plots(Text *text, const TimelinePane *pane)
{
    const Marks *marks = timeline_hold_marks(pane->timeline);
    const char *heading = "\n# Plots, at its end\n";
    const Plot *plot;
    for (size_t i = 0; (plot = timeline_plot_at(pane, marks, i)); i++) {
        double value = query_plot_value(plot, pane->call.end_ns);
        if (isnan(value))
            continue;
        text_addf(text, "%s%s\t%s\n", heading, format_plot_value(plot->style.format, value).text,
                  plot->name);
        heading = "";
    }
    timeline_release_marks(pane->timeline);
}

static void add_stack(Text *text, const TimelinePane *pane, const CallStudy *study)
{
    text_add(text, "\n# Stack, innermost first\n");
    for (size_t i = study->stack.count; i--;) {
        const TimelineCall *call = &study->stack.items[i];
        text_addf(text, "%s\t%s\n", format_duration(call_duration(call)).text,
                  timeline_name(pane, call->function));
    }
    if (study->stack.items[0].depth)
        text_addf(text, "and %" PRIu32 " more\n", study->stack.items[0].depth);
}

static void add_children(Text *text, const TimelinePane *pane, const CallStudy *study)
{
    if (study->children.count)
        text_add(text, "\n# Children\n");
    for (size_t i = 0; i < MIN(study->children.count, MAX_SHEET_ROWS); i++) {
        const ChildRow *child = &study->children.items[i];
        text_addf(text, "%s\t%s %s", format_duration(child->own.total_ns).text,
                  timeline_times(pane, child->own.calls).text, timeline_child_name(pane, child));
        if (study->has_typical && child->typical.calls)
            text_addf(text, "  (typical: %s×, %s)", format_count(child->typical.calls).text,
                      format_duration(child->typical.total_ns).text);
        else if (study->has_typical)
            text_add(text, "  (not in the typical call)");
        text_add_char(text, '\n');
    }
    if (study->children.count > MAX_SHEET_ROWS)
        text_addf(text, "and %zu more\n", study->children.count - MAX_SHEET_ROWS);
}

static void add_subtree(Text *text, const TimelinePane *pane, const CallStudy *study)
{
    const CallTree *tree = &study->subtree;
    if (tree->count > 1)
        text_add(text, "\n# Subtree\n");
    uint32_t node = tree_next(tree, 0, 0, true);
    for (int rows = 0; node != NO_ID && rows < MAX_SHEET_ROWS; rows++) {
        const TreeNode *at = &tree->items[node];
        text_addf(text, "%s\t", format_duration(at->total).text);
        for (uint32_t level = 1; level < MIN(at->depth, MAX_INDENT); level++)
            text_add(text, "· ");
        text_addf(text, "%s  %s\n", timeline_name(pane, at->function),
                  timeline_times(pane, at->calls).text);
        node = tree_next(tree, node, 0, true);
    }
    if (node != NO_ID || study->subtree_is_cut)
        text_addf(
            text,
            "\nIts subtree is too large to list here. For all of it, fit the call (%s), limit "
            "the panes to the view (%s) and open the Tree.\n",
            browser_key(pane->browser, ACTION_OPEN),
            browser_key(pane->browser, ACTION_RANGE_FROM_VIEW));
}

void timeline_show_sheet(TimelinePane *pane)
{
    const CallStudy *study = timeline_study(pane);
    Text text = {0};
    add_figures(&text, pane, study);
    add_arguments(&text, &study->notes);
    add_notes(&text, pane, &study->notes);
    timeline_describe_meanwhile(pane, &text);
    add_children(&text, pane, study);
    add_stack(&text, pane, study);
    add_plots(&text, pane);
    add_subtree(&text, pane, study);
    browser_show_text(pane->browser, timeline_counts_calls(pane) ? "One call" : "A run of samples",
                      text_string(&text));
    text_free(&text);
}
