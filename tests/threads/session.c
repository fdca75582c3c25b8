/* As in the browser: one thread records ./subject, while this one takes the views of a session that
 * follows it, queries them, and changes the filters. A second run replaces the first. */
#include "engine/session/session.h"
#include "engine/base/units.h"
#include "engine/query/findings.h"
#include "engine/record/run/run.h"
#include "tests/threads/common.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    LIVE_VIEWS = 6
};

typedef struct {
    Session *session;
    const SessionView *view;
    atomic_bool should_stop;
} Watcher;

static bool until_stopped(void *context, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    return !((Watcher *)context)->should_stop;
}

static void *record(void *watcher)
{
    RunPlan plan = {0};
    RunOutcome outcome;
    string_list_add(&plan.command, "./subject");
    Progress progress = {.report = until_stopped, .context = watcher};
    CHECK(run_record(&(RunOptions){&plan, "live"}, &progress, &outcome, NULL));
    run_outcome_close(&outcome);
    run_plan_free(&plan);
    return NULL;
}

static void ignore_wake(void *context)
{
    (void)context;
}

/* Reads the old view for as long as there is no new one. */
static void wait_for_view(Watcher *watcher)
{
    const SessionView *newest;
    while (!(newest = session_take_view(watcher->session))) {
        const SessionView *view = watcher->view;
        session_status(watcher->session);
        if (view && view->timeline)
            explore_timeline(view->timeline, view->catalog);
        pause_briefly();
    }
    if (watcher->view)
        session_view_release(watcher->view);
    watcher->view = newest;
    FindingList findings = query_findings(newest->profile, NULL);
    findings_free(&findings);
}

static void watch_a_run(Watcher *watcher)
{
    pthread_t recorder;
    watcher->should_stop = false;
    CHECK(pthread_create(&recorder, NULL, record, watcher) == 0);
    for (int views = 0; views < LIVE_VIEWS;) {
        wait_for_view(watcher);
        if (!watcher->view->whole->calls || !session_status(watcher->session).is_live)
            continue;
        ReplayOptions filters = {.source = {"live"}, .from_ns = ++views % 2 * NS_PER_MS};
        session_request(watcher->session, &filters, views == LIVE_VIEWS / 2);
    }
    watcher->should_stop = true;
    pthread_join(recorder, NULL);
}

int main(void)
{
    Watcher watcher = {
        session_open(&(ReplayOptions){.source = {"live"}}, &(SymbolOptions){0}, ignore_wake, NULL)};
    watch_a_run(&watcher);
    watch_a_run(&watcher);

    /* A view outlives its session, even one that is closed in the middle of a load. */
    session_request(watcher.session, &(ReplayOptions){.source = {"live"}}, true);
    session_close(watcher.session);
    const SessionView *view = watcher.view;
    CHECK(explore_timeline(view->timeline, view->catalog) > 0);
    session_view_release(view);
    return 0;
}
