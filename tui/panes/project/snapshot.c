/* `callsight snapshot`, for the running processes of the trace on the screen. */
#include "tui/panes/project/project.h"

#include "engine/record/snapshot_request.h"

typedef struct {
    Browser *browser;
    ARRAY(pid_t) pids;
    size_t saved_count;
} Saving;

static bool save_rings(void *context, const Progress *progress, Error *error)
{
    (void)progress;
    Saving *saving = context;
    /* One that has ended since the trace was read is no reason to leave out the others. */
    ARRAY_EACH(pid, &saving->pids) {
        SavedSnapshots saved = {0};
        if (snapshot_request(*pid, &saved, error))
            saving->saved_count += saved.count;
        saved_snapshots_free(&saved);
    }
    return saving->saved_count;
}

static void show_saved(void *context, const Error *error)
{
    Saving *saving = context;
    if (error) {
        browser_say_error(saving->browser, error);
    } else {
        browser_load(saving->browser, NULL, 0);
        browser_say(saving->browser, "saved a snapshot; the program runs on");
    }
    ARRAY_FREE(&saving->pids);
    free(saving);
}

void project_take_snapshot(Project *project)
{
    Saving saving = {project->browser};
    const SessionView *view = project->shared->view;
    if (view && view->whole->info.mode == MODE_RING)
        ARRAY_EACH(process, &view->whole->info.processes)
            if (process->is_running)
                ARRAY_PUSH(&saving.pids, (pid_t)process->pid);
    if (!saving.pids.count) {
        browser_say(project->browser, "no program is recording into a ring; %s sets the mode",
                    browser_key(project->browser, ACTION_OPTIONS));
        return;
    }
    Saving *context = NEW(Saving);
    *context = saving;
    browser_start_task(project->browser, &(Task){"saving", context, save_rings, show_saved});
}
