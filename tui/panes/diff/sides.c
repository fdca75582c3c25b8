#include "tui/panes/diff/sides.h"

#include "engine/base/files.h"
#include "tui/dialogs/dialogs.h"
#include "tui/widgets/run_facts.h"

static void side_free(Side *side)
{
    diff_report_free(side->report);
    free(side->path);
    *side = (Side){0};
}

void sides_free(Sides *sides)
{
    side_free(&sides->base);
    side_free(&sides->current);
    free(sides->chosen_path);
}

static bool load(Side *side, const char *path, const char *title, const char *key, Error *error)
{
    if (!side->report || !string_equal(side->path, path) || !string_equal(side->report->key, key)) {
        side_free(side);
        *side = (Side){diff_report_load(path, key, error), string_copy(path)};
    }
    if (side->report)
        diff_report_rename(side->report, title);
    return side->report;
}

static bool load_run(Side *side, const HistoryEntry *run, const char *key, Error *error)
{
    char *title = history_run_title(run);
    bool ok = load(side, run->report_path, title, key, error);
    free(title);
    return ok;
}

/* The one that was chosen, else the one before that on the screen. */
static const HistoryEntry *base_run(const History *history, const Shared *shared)
{
    ARRAY_EACH(run, history)
        if (run->number == shared->base_run && run->number != shared->run_number)
            return run;
    ARRAY_EACH(run, history)
        if (!shared->run_number || run->number < shared->run_number)
            return run;
    return NULL;
}

static bool load_base(Sides *sides, const History *history, const char *key, Error *problem)
{
    Browser *browser = sides->browser;
    const Shared *shared = browser_shared(browser);
    const HistoryEntry *run = base_run(history, shared);
    bool is_file = sides->chosen_path && !shared->base_run;
    if (!is_file && !run) {
        error_set(problem, ERROR_NOT_FOUND, "there is no earlier run to compare with");
        return error_hint(
            problem,
            "change something and press %s to run again, or press %s to open a JSON report",
            browser_key(browser, ACTION_RUN), browser_key(browser, ACTION_BASELINE));
    }
    const char *path = sides->chosen_path;
    if (is_file ? load(&sides->base, path, path_base_name(path), key, problem)
                : load_run(&sides->base, run, key, problem))
        return true;
    if (problem->kind == ERROR_USAGE)
        error_set(problem, ERROR_NOT_FOUND, "the other run did not measure %s",
                  measure_title(&shared->view->whole->info, sides->measure));
    return error_hint(problem, "%s chooses another run, and %s another measure",
                      browser_key(browser, ACTION_BASELINE), browser_key(browser, ACTION_MEASURE));
}

/* Only the stored report has the repeats, and it is of whole runs as they were measured. */
static bool load_current(Sides *sides, const History *history, const char *key, Error *problem)
{
    const Shared *shared = browser_shared(sides->browser);
    const Profile *whole = shared->view->whole;
    const HistoryEntry *run = history_find(history, whole);
    if (run && run->repeats > 1 && !whole->overhead_subtracted && !shared->snapshot &&
        load_run(&sides->current, run, key, NULL)) {
        diff_report_link(sides->current.report, whole);
        return true;
    }
    side_free(&sides->current);
    sides->current.report = diff_report_of_profile(whole, key, problem);
    if (sides->current.report && shared->run_number) {
        char *title = run ? history_run_title(run) : string_copy("this run");
        diff_report_rename(sides->current.report, title);
        free(title);
    }
    return sides->current.report;
}

bool sides_refresh(Sides *sides, Error *problem)
{
    const Shared *shared = browser_shared(sides->browser);
    /* The rate of sampling suits each run's length, so only the times that samples give compare. */
    sides->measure = shared->measure == MEASURE_SAMPLES ? MEASURE_WALL : shared->measure;
    char *key = report_self_key(&shared->view->whole->info, sides->measure);
    History history = history_list(".");
    bool ok =
        load_base(sides, &history, key, problem) && load_current(sides, &history, key, problem);
    history_free(&history);
    free(key);
    return ok;
}

static void choose(Sides *sides, uint32_t run_number, char *path)
{
    free(sides->chosen_path);
    sides->chosen_path = path;
    side_free(&sides->base);
    browser_compare_with(sides->browser, run_number);
    sides->changed(sides->context);
}

static bool accept_path(void *sides, const char *text, Error *error)
{
    char *path = typed_path(text);
    DiffReport *trial = diff_report_load(path, measure_spec(MEASURE_WALL)->self_key, error);
    bool is_report = trial;
    diff_report_free(trial);
    if (is_report)
        choose(sides, 0, path);
    else
        free(path);
    return is_report;
}

static void ask_for_path(Sides *sides)
{
    browser_prompt(sides->browser, &(Prompt){.label = "Report",
                                             .example = "a file that was exported as json",
                                             .context = sides,
                                             .accept = accept_path,
                                             .completes = COMPLETES_PATH});
}

static void accept_choice(void *sides, const Choice *choice)
{
    if (choice->value == NO_ID)
        ask_for_path(sides);
    else
        choose(sides, (uint32_t)choice->value, NULL);
}

static void offer_run(const HistoryEntry *run, Picker *picker)
{
    char *title = history_run_title(run), *remarks = run_remarks(run);
    char *label = string_format("%s  %.24s", title, run_short_command(run));
    char *note = string_format("%s  %7s  %s", format_run_time(run).text,
                               format_duration(run->wall_ns).text, remarks);
    picker_add(picker, label, note)->value = run->number;
    free(note);
    free(label);
    free(remarks);
    free(title);
}

void sides_choose_base(Sides *sides)
{
    History history = history_list(".");
    if (history.count) {
        Picker picker = {"Compare with", sides, accept_choice};
        picker_add(&picker, "always the run before", NULL)->value = 0;
        ARRAY_EACH(run, &history)
            if (run->number != browser_shared(sides->browser)->run_number)
                offer_run(run, &picker);
        picker_add(&picker, "a JSON report…", NULL)->value = NO_ID;
        browser_pick(sides->browser, &picker);
    } else {
        ask_for_path(sides);
    }
    history_free(&history);
}
