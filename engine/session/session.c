#include "engine/session/session.h"

#include "engine/base/units.h"
#include "engine/session/pass.h"
#include "engine/session/watch.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    FOLLOW_INTERVAL_MS = 200,
    LONGEST_FOLLOW_INTERVAL_MS = 2000,
    PROGRESS_INTERVAL_MS = 100
};

/* Owns its strings. */
typedef struct {
    ReplayOptions options;
    uint64_t followed_ns;
    uint64_t load_number, filter_number; /* go up with each request for one */
} Request;

struct Session {
    pthread_t worker;
    int interrupt; /* an eventfd */
    void (*wake)(void *context);
    void *wake_context;
    SymbolOptions symbols;

    pthread_mutex_t lock; /* for these four */
    Request asked;
    bool is_closing;
    SessionStatus status;
    const SessionView *fresh;

    /* The rest is the worker's. */
    Request serving;
    Pass whole, filtered;
    uint64_t trace_number, next_wake_ns;
    uint64_t filtered_from_ns;
    bool has_grown; /* the folder is being filled, perhaps by no process that we can see */
    bool is_filtering;
};

static void free_request(Request *request)
{
    free((char *)request->options.source.folder);
    free((char *)request->options.threads);
}

static void set_options(Request *request, const ReplayOptions *options)
{
    ReplayOptions copy = *options;
    copy.source.folder = string_copy(options->source.folder);
    copy.threads = string_copy(options->threads);
    free_request(request);
    request->options = copy;
}

static bool report_progress(void *context, uint64_t done, uint64_t total)
{
    Session *session = context;
    pthread_mutex_lock(&session->lock);
    bool is_wanted =
        !session->is_closing && session->asked.load_number == session->serving.load_number &&
        (!session->is_filtering || session->asked.filter_number == session->serving.filter_number);
    bool is_shown = session->status.is_working;
    session->status.done = done;
    session->status.total = total;
    pthread_mutex_unlock(&session->lock);
    if (is_shown && clock_now_ns() >= session->next_wake_ns) {
        session->next_wake_ns = clock_now_ns() + PROGRESS_INTERVAL_MS * NS_PER_MS;
        session->wake(session->wake_context);
    }
    return is_wanted;
}

static bool is_live(const Session *session)
{
    if (!session->whole.model)
        return false;
    ARRAY_EACH(process, &replay_info(session->whole.replay)->processes)
        if (process->is_running)
            return true;
    return false;
}

/* Whether to end the open calls, after which new events would need a new pass. */
static bool is_complete(const Session *session)
{
    if (!session->whole.model)
        return true;
    ARRAY_EACH(process, &replay_info(session->whole.replay)->processes)
        if (process->is_running || (session->has_grown && !*process->ending))
            return false;
    return true;
}

/* Closes the pass if it fails. */
static bool advance(Session *session, Pass *pass, Error *error)
{
    session->is_filtering = !pass->is_whole;
    if (!replay_advance(pass->replay, &(Progress){report_progress, session}, error)) {
        pass_close(pass);
        return false;
    }
    pass_take_figures(pass, is_complete(session));
    return true;
}

static bool apply_filters(Session *session, Error *error)
{
    ReplayOptions options = session->serving.options;
    Pass *pass = &session->filtered;
    if (session->serving.followed_ns)
        options.from_ns =
            session_followed_start(pass_profile(&session->whole), session->serving.followed_ns);
    if (options.from_ns != session->filtered_from_ns)
        pass_close(pass);
    session->filtered_from_ns = options.from_ns;
    if (!options.from_ns && !options.to_ns && !options.threads)
        return true;
    if (pass->model && replay_refresh(pass->replay) != TRACE_REPLACED)
        return advance(session, pass, error);
    pass_close(pass);
    return pass_open_filtered(pass, &session->whole, &options, error) &&
           advance(session, pass, error);
}

static bool load(Session *session, Error *error)
{
    pass_close(&session->filtered);
    pass_close(&session->whole);
    session->trace_number++;
    return pass_open_whole(&session->whole, &session->serving.options, &session->symbols, error) &&
           advance(session, &session->whole, error);
}

/* Reads what is new in the folder, and says whether there was anything. */
static bool follow(Session *session, Error *error)
{
    Pass *whole = &session->whole;
    TraceChange change = whole->replay ? replay_refresh(whole->replay) : TRACE_REPLACED;
    if (change == TRACE_UNCHANGED && (!whole->model || !is_complete(session)))
        return false;
    session->has_grown = change != TRACE_REPLACED;
    if (change == TRACE_REPLACED || !whole->model)
        load(session, error);
    else
        advance(session, whole, error);
    return true;
}

static void publish(Session *session, const Error *error)
{
    const SessionView *view = NULL;
    if (session->whole.figures && error->kind != ERROR_CANCELLED)
        view = pass_view(&session->whole, &session->filtered, session->trace_number);
    pthread_mutex_lock(&session->lock);
    const SessionView *untaken = view ? session->fresh : NULL;
    if (view)
        session->fresh = view;
    session->status = (SessionStatus){
        .is_working = session->asked.filter_number != session->serving.filter_number,
        .is_live = is_live(session),
        .error = error->kind == ERROR_CANCELLED ? (Error){0} : *error,
    };
    pthread_mutex_unlock(&session->lock);
    session_view_release(untaken);
    session->wake(session->wake_context);
}

/* False when the session closes. */
static bool take_request(Session *session, bool *needs_load, bool *needs_filtering)
{
    eventfd_t ignored;
    eventfd_read(session->interrupt, &ignored);
    pthread_mutex_lock(&session->lock);
    *needs_load = session->asked.load_number != session->serving.load_number;
    *needs_filtering = session->asked.filter_number != session->serving.filter_number;
    session->serving.load_number = session->asked.load_number;
    session->serving.filter_number = session->asked.filter_number;
    session->serving.followed_ns = session->asked.followed_ns;
    set_options(&session->serving, &session->asked.options);
    bool is_open = !session->is_closing;
    pthread_mutex_unlock(&session->lock);
    return is_open;
}

static void serve(Session *session, bool needs_load, bool needs_filtering)
{
    Error error = {0};
    bool was_live = is_live(session);
    if (needs_filtering)
        pass_close(&session->filtered);
    if (needs_load) {
        session->has_grown = false;
        load(session, &error);
    } else if (!follow(session, &error) && !needs_filtering && was_live == is_live(session)) {
        return;
    }
    if (session->whole.figures)
        apply_filters(session, &error);
    publish(session, &error);
}

static void *work(void *context)
{
    Session *session = context;
    FolderWatch watch;
    folder_watch_open(&watch);
    for (bool needs_load, needs_filtering; take_request(session, &needs_load, &needs_filtering);) {
        uint64_t start = clock_now_ns();
        folder_watch_arm(&watch, session->serving.options.source.folder);
        serve(session, needs_load, needs_filtering);
        /* Following takes at most half a CPU. Writes to mapped buffers give no event, so a live
         * program is looked at again without one. */
        uint64_t rest_ms = MAX((clock_now_ns() - start) / NS_PER_MS, FOLLOW_INTERVAL_MS);
        if (!is_live(session))
            folder_watch_wait(&watch, session->interrupt);
        poll(&(struct pollfd){session->interrupt, POLLIN}, 1,
             (int)MIN(rest_ms, LONGEST_FOLLOW_INTERVAL_MS));
    }
    folder_watch_close(&watch);
    pass_close(&session->filtered);
    pass_close(&session->whole);
    return NULL;
}

Session *session_open(const ReplayOptions *options, const SymbolOptions *symbols,
                      void (*wake)(void *context), void *context)
{
    Session *session = NEW(Session);
    session->wake = wake;
    session->wake_context = context;
    if (symbols)
        session->symbols = (SymbolOptions){string_copy(symbols->exe), string_copy(symbols->sysroot),
                                           string_copy(symbols->addr2line)};
    pthread_mutex_init(&session->lock, NULL);
    session->interrupt = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    session_request(session, options, true);
    if (session->interrupt < 0 || pthread_create(&session->worker, NULL, work, session) != 0)
        memory_exhausted();
    return session;
}

void session_close(Session *session)
{
    pthread_mutex_lock(&session->lock);
    session->is_closing = true;
    pthread_mutex_unlock(&session->lock);
    eventfd_write(session->interrupt, 1);
    pthread_join(session->worker, NULL);
    pthread_mutex_destroy(&session->lock);
    close(session->interrupt);
    session_view_release(session->fresh);
    free_request(&session->asked);
    free_request(&session->serving);
    free((char *)session->symbols.exe);
    free((char *)session->symbols.sysroot);
    free((char *)session->symbols.addr2line);
    free(session);
}

void session_request(Session *session, const ReplayOptions *options, bool reload)
{
    pthread_mutex_lock(&session->lock);
    const ReplayOptions *former = &session->asked.options;
    session->asked.load_number += reload ||
                                  !string_equal(former->source.folder, options->source.folder) ||
                                  former->source.snapshot != options->source.snapshot ||
                                  former->subtract_overhead != options->subtract_overhead;
    session->asked.filter_number++;
    set_options(&session->asked, options);
    session->status = (SessionStatus){.is_working = true, .is_live = session->status.is_live};
    pthread_mutex_unlock(&session->lock);
    eventfd_write(session->interrupt, 1);
}

void session_follow_end(Session *session, uint64_t length_ns)
{
    pthread_mutex_lock(&session->lock);
    session->asked.followed_ns = length_ns;
    pthread_mutex_unlock(&session->lock);
}

uint64_t session_followed_start(const Profile *whole, uint64_t length_ns)
{
    return subtract_or_zero(whole->last_ns, length_ns);
}

SessionStatus session_status(Session *session)
{
    pthread_mutex_lock(&session->lock);
    SessionStatus status = session->status;
    pthread_mutex_unlock(&session->lock);
    return status;
}

const SessionView *session_take_view(Session *session)
{
    pthread_mutex_lock(&session->lock);
    const SessionView *view = session->fresh;
    session->fresh = NULL;
    pthread_mutex_unlock(&session->lock);
    return view;
}
