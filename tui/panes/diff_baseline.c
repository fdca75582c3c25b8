#include "tui/panes/diff_baseline.h"

#include "engine/base/files.h"
#include "tui/dialogs/dialogs.h"

#include <time.h>

static void forget_report(Baseline *baseline)
{
    diff_report_free(baseline->report);
    free(baseline->path);
    free(baseline->title);
    baseline->report = NULL;
    baseline->path = baseline->title = NULL;
}

void baseline_free(Baseline *baseline)
{
    forget_report(baseline);
    history_free(&baseline->offered);
}

/* Keeps the report that it has if this one cannot be read. */
static bool load(Baseline *baseline, const char *path, const char *title, Error *error)
{
    DiffReport *report = diff_report_load(path, DIFF_KEY, error);
    if (!report)
        return false;
    forget_report(baseline);
    baseline->report = report;
    baseline->path = string_copy(path);
    baseline->title = string_copy(title);
    return true;
}

static bool load_run(Baseline *baseline, const HistoryEntry *run, Error *error)
{
    char *title = string_format("run %u", run->number);
    bool ok = string_equal(run->report_path, baseline->path) ||
              load(baseline, run->report_path, title, error);
    free(title);
    return ok;
}

static bool is_on_screen(const Baseline *baseline, const HistoryEntry *run)
{
    return run->origin_ns == browser_shared(baseline->browser)->profile->info.origin_ns;
}

void baseline_refresh(Baseline *baseline)
{
    if (baseline->was_chosen)
        return;
    History history = history_list(".");
    size_t before = 0;
    for (size_t i = 0; i < history.count; i++)
        if (is_on_screen(baseline, &history.items[i]))
            before = i + 1;
    if (before == history.count) {
        error_set(&baseline->problem, ERROR_NOT_FOUND, "there is no earlier run to compare with");
        error_hint(&baseline->problem,
                   "change something and press %s to run again, or press %s to open a JSON report",
                   browser_key(baseline->browser, ACTION_RUN),
                   browser_key(baseline->browser, ACTION_BASELINE));
    }
    if (before == history.count || !load_run(baseline, &history.items[before], &baseline->problem))
        forget_report(baseline);
    history_free(&history);
}

static bool accept_path(void *context, const char *path, Error *error)
{
    Baseline *baseline = context;
    if (!load(baseline, path, path_base_name(path), error))
        return false;
    baseline->was_chosen = true;
    baseline->changed(baseline->context);
    return true;
}

static void ask_for_path(Baseline *baseline)
{
    browser_prompt(baseline->browser,
                   &(Prompt){.label = "Report",
                             .example = "a file from `callsight analyze --format json --top 0`",
                             .context = baseline,
                             .accept = accept_path});
}

/* The choices are "the run before", each run, and a file. */
static void accept_choice(void *context, const Choice *choice)
{
    size_t index = choice->value;
    Baseline *baseline = context;
    Error error;
    if (index > baseline->offered.count) {
        ask_for_path(baseline);
    } else if (index && !load_run(baseline, &baseline->offered.items[index - 1], &error)) {
        browser_say_error(baseline->browser, &error);
    } else {
        baseline->was_chosen = index > 0;
        baseline->changed(baseline->context);
    }
}

static void offer_run(const Baseline *baseline, const HistoryEntry *run, Picker *picker)
{
    char when[32] = "";
    struct tm local;
    if (localtime_r(&(time_t){(time_t)run->time}, &local))
        strftime(when, sizeof when, "%b %d %H:%M", &local);
    char *label = string_format("run %u  %s", run->number,
                                is_on_screen(baseline, run) ? "(on screen)" : run->command);
    char *note = string_format("%s  %7s", when, format_duration(run->wall_ns).text);
    picker_add(picker, label, note);
    free(label);
    free(note);
}

void baseline_choose(Baseline *baseline)
{
    history_free(&baseline->offered);
    baseline->offered = history_list(".");
    if (!baseline->offered.count) {
        ask_for_path(baseline);
        return;
    }
    Picker picker = {"Compare with", baseline, accept_choice};
    picker_add(&picker, "always the run before", NULL);
    ARRAY_EACH(run, &baseline->offered)
        offer_run(baseline, run, &picker);
    picker_add(&picker, "a JSON report…", NULL);
    browser_pick(baseline->browser, &picker);
}
