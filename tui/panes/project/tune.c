/* `callsight tune`, as a checklist of the functions that it would exclude. */
#include "tui/panes/project/project.h"

enum {
    BUDGET_PERCENT = 10
};

static Project *project_of(void *tuning)
{
    return (Project *)((char *)tuning - offsetof(Project, tuning));
}

static bool plan(void *context, const Progress *progress, Error *error)
{
    Tuning *tuning = context;
    Reading *reading = &tuning->reading;
    return config_load_if_present(&tuning->config, CONFIG_FILE_NAME, error) &&
           reading_load(reading, (ModelOptions){0}, progress, error) &&
           tune_plan(&(TuneRequest){reading->profile, reading->catalog, &tuning->config,
                                    BUDGET_PERCENT, true},
                     &tuning->plan, error);
}

static void write_ticked(void *context, const Choice *choices, size_t count)
{
    Tuning *tuning = context;
    Project *project = project_of(tuning);
    size_t ticked = 0;
    for (size_t i = 0; i < count; i++)
        if (choices[i].is_ticked)
            tuning->plan.excluded.items[ticked++] = tuning->plan.excluded.items[i];
    tuning->plan.excluded.count = ticked;
    Error error;
    if (tune_write(&tuning->plan, &tuning->config, CONFIG_FILE_NAME, &error))
        project_say_for_next_run(project, CONFIG_FILE_NAME " now excludes %zu function%s", ticked,
                                 ticked == 1 ? "" : "s");
    else
        browser_say_error(project->browser, &error);
    browser_note_config(project->browser);
    tuning_free(tuning);
}

static void offer_plan(void *context, const Error *error)
{
    Tuning *tuning = context;
    Browser *browser = project_of(tuning)->browser;
    tuning->reading.is_in_use = false;
    if (error || !tuning->plan.excluded.count) {
        if (error)
            browser_say_error(browser, error);
        else
            browser_say(browser, "nothing is too costly to time");
        tuning_free(tuning);
        return;
    }
    Picker picker = {"Exclude what is too costly to time", tuning, .pick_many = write_ticked};
    ARRAY_EACH(choice, &tuning->plan.excluded) {
        char *note = string_format("%6s calls", format_count(choice->calls).text);
        picker_add(&picker, choice->name, note)->is_ticked = true;
        free(note);
    }
    browser_pick(browser, &picker);
}

void project_tune(Project *project)
{
    Tuning *tuning = &project->tuning;
    if (!tuning->reading.is_in_use)
        tuning_free(tuning);
    if (reading_begin(&tuning->reading, project->browser, false))
        browser_start_task(project->browser, &(Task){"tuning", tuning, plan, offer_plan});
}

void tuning_free(Tuning *tuning)
{
    tune_plan_free(&tuning->plan);
    config_free(&tuning->config);
    reading_end(&tuning->reading);
    *tuning = (Tuning){0};
}
