#include "engine/session/pass.h"

#include <stdatomic.h>

struct SharedCatalog {
    atomic_int users;
    Catalog *catalog;
};

struct Figures {
    atomic_int users;
    SharedCatalog *catalog;
    Profile *profile;
    ShortNames *names;
    Timeline *timeline;
};

typedef struct {
    SessionView public;
    Figures *whole, *filtered;
} View;

static SharedCatalog *retain_catalog(SharedCatalog *shared)
{
    shared->users++;
    return shared;
}

static void release_catalog(SharedCatalog *shared)
{
    if (!shared || --shared->users)
        return;
    catalog_free(shared->catalog);
    free(shared);
}

static Figures *retain_figures(Figures *figures)
{
    figures->users++;
    return figures;
}

static void release_figures(Figures *figures)
{
    if (!figures || --figures->users)
        return;
    if (figures->timeline)
        timeline_free(figures->timeline);
    short_names_free(figures->names);
    profile_free(figures->profile);
    release_catalog(figures->catalog);
    free(figures);
}

static bool open_pass(Pass *pass, SharedCatalog *shared, const ReplayOptions *options, Error *error)
{
    pass->catalog = retain_catalog(shared);
    pass->replay = replay_open(options, shared->catalog, error);
    if (!pass->replay) {
        pass_close(pass);
        return false;
    }
    pass->model = model_create(pass->replay, shared->catalog, (ModelOptions){.for_browsing = true});
    if (pass->is_whole && (replay_info(pass->replay)->capabilities & CAN_SHOW_TIMELINE)) {
        pass->timeline = timeline_create(shared->catalog);
        replay_add_sink(pass->replay, timeline_sink(pass->timeline));
    }
    return true;
}

bool pass_open_whole(Pass *pass, const ReplayOptions *options, const SymbolOptions *symbols,
                     Error *error)
{
    SharedCatalog *shared = NEW(SharedCatalog);
    shared->catalog = catalog_create(symbols);
    *pass = (Pass){.is_whole = true};
    ReplayOptions all = {.source = options->source,
                         .subtract_overhead = options->subtract_overhead};
    return open_pass(pass, shared, &all, error);
}

bool pass_open_filtered(Pass *pass, const Pass *whole, const ReplayOptions *options, Error *error)
{
    *pass = (Pass){0};
    return open_pass(pass, whole->catalog, options, error);
}

static void free_sinks(Pass *pass)
{
    if (pass->timeline)
        timeline_free(pass->timeline);
    pass->timeline = NULL;
    if (pass->model)
        model_free(pass->model);
    pass->model = NULL;
}

void pass_take_figures(Pass *pass, bool finish)
{
    if (finish)
        replay_finish(pass->replay);
    Figures *figures = retain_figures(NEW(Figures));
    figures->catalog = retain_catalog(pass->catalog);
    figures->profile = model_profile(pass->model);
    if (pass->is_whole)
        figures->names = short_names_create(figures->profile);
    if (pass->timeline)
        figures->timeline = timeline_share(pass->timeline);
    release_figures(pass->figures);
    pass->figures = figures;
    if (finish)
        free_sinks(pass);
}

const Profile *pass_profile(const Pass *pass)
{
    return pass->figures->profile;
}

void pass_close(Pass *pass)
{
    free_sinks(pass);
    if (pass->replay)
        replay_close(pass->replay);
    release_figures(pass->figures);
    release_catalog(pass->catalog);
    *pass = (Pass){0};
}

const SessionView *pass_view(const Pass *whole, const Pass *filtered, uint64_t trace_number)
{
    View *view = NEW(View);
    view->whole = retain_figures(whole->figures);
    view->filtered = retain_figures(filtered->figures ? filtered->figures : whole->figures);
    view->public = (SessionView){
        .trace_number = trace_number,
        .whole = view->whole->profile,
        .profile = view->filtered->profile,
        .catalog = whole->catalog->catalog,
        .names = view->whole->names,
        .timeline = view->whole->timeline,
    };
    return &view->public;
}

const SessionView *session_view_copy(const SessionView *view)
{
    const View *own = (const View *)view;
    View *copy = NEW(View);
    *copy = (View){*view, retain_figures(own->whole), retain_figures(own->filtered)};
    return &copy->public;
}

void session_view_release(const SessionView *view)
{
    View *own = (View *)view;
    if (!own)
        return;
    release_figures(own->whole);
    release_figures(own->filtered);
    free(own);
}

/* Two passes over a growing folder can meet its threads in different orders. */
ThreadId session_whole_thread(const SessionView *view, ThreadId thread)
{
    if (view->profile == view->whole)
        return thread;
    const ThreadStats *own = profile_thread(view->profile, thread);
    ThreadId found = thread;
    ARRAY_EACH(other, &view->whole->threads) {
        if (own && other->pid == own->pid && other->tid == own->tid) {
            if (other->id == thread)
                return thread;
            found = other->id;
        }
    }
    return found;
}
