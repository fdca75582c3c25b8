/* The viewer's side of runtime/format/control.h. */
#include "engine/record/attach.h"

#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/process/live_process.h"
#include "engine/record/run/folder.h"
#include "engine/record/sampling/sampler.h"
#include "engine/record/timing.h"
#include "engine/trace/keep_names.h"
#include "engine/trace/probe.h"
#include "runtime/format.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/shm.h>
#include <unistd.h>

#define POLL_NS (10 * NS_PER_MS)
/* A program that makes no call cannot close its trace, which is whole all the same. */
#define FAREWELL_NS (250 * NS_PER_MS)

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)

_Static_assert(offsetof(pthread_mutex_t, __data.__lock) == 0 &&
                   sizeof(pthread_mutex_t) <= sizeof((struct trace_control){0}.presence),
               "the runtime reads the mutex's futex");

typedef struct {
    ControlSegment segment;
    struct trace_control *control;
    uint32_t request;
} Link;

static bool refuse_second_viewer(pid_t pid, Error *error)
{
    error_set(error, ERROR_SYSTEM, "another callsight is attached to process %d", (int)pid);
    return error_hint(error, "leave that one first, or open its folder with `callsight browse`");
}

static bool link_open(Link *link, pid_t pid, Error *error)
{
    *link = (Link){0};
    if (!live_process_check(pid, error))
        return false;
    ControlSegments segments = control_segments_list();
    ARRAY_EACH(segment, &segments)
        if (segment->pid == pid && !link->control)
            *link = (Link){*segment, control_map(*segment, 0)};
    ARRAY_FREE(&segments);
    if (!link->control) {
        error_set(error, ERROR_UNSUPPORTED, "process %d is not waiting to be attached to",
                  (int)pid);
        error_hint(error, "start an instrumented build with TRACE_ENABLE=demand, or sample "
                          "this one with --backend sample");
        return false;
    }
    if (link->control->mode == TRACE_MODE_STREAM) {
        error_set(error, ERROR_UNSUPPORTED, "process %d writes to TRACE_SHM", (int)pid);
        return error_hint(error, "start it without that variable");
    }
    return !control_has_viewer(link->control) || refuse_second_viewer(pid, error);
}

static void link_close(Link *link)
{
    if (link->control)
        shmdt(link->control);
}

bool attach_check(pid_t pid, Error *error)
{
    Link link;
    bool ok = link_open(&link, pid, error);
    link_close(&link);
    return ok;
}

static pthread_mutex_t *presence(const Link *link)
{
    return (pthread_mutex_t *)(void *)&link->control->presence;
}

/* The mutex starts as zeros. Setting only the words that say its kind is safe at any moment. */
static bool take_presence(const Link *link)
{
    union {
        pthread_mutex_t mutex;
        uint32_t words[sizeof(pthread_mutex_t) / sizeof(uint32_t)];
    } model = {0};
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&model.mutex, &kind);
    pthread_mutexattr_destroy(&kind);
    for (size_t i = 0; i < COUNT_OF(model.words); i++)
        if (model.words[i])
            STORE(((uint32_t *)(void *)presence(link))[i], model.words[i]);
    int result = pthread_mutex_trylock(presence(link));
    return result == 0 || (result == EOWNERDEAD && pthread_mutex_consistent(presence(link)) == 0);
}

static bool program_has_ended(const Link *link)
{
    struct shmid_ds status;
    return shmctl(link->segment.id, IPC_STAT, &status) != 0 || status.shm_nattch <= 1 ||
           kill(link->segment.pid, 0) != 0;
}

static bool was_answered(const Link *link)
{
    return LOAD(link->control->answer) == link->request;
}

static void pause_briefly(uint64_t ns)
{
    nanosleep(&(struct timespec){.tv_nsec = (long)ns}, NULL);
}

/* What the viewer puts in the control segment. */
typedef struct {
    char *folder; /* absolute */
    uint32_t overhead;
    Text timed;
} Request;

static bool list_timed_functions(const AttachOptions *options, const Capture *capture, Text *list,
                                 Error *error)
{
    char *link = string_format("/proc/%d/exe", (int)options->pid), *program = realpath(link, NULL);
    StringList command = {0};
    string_list_add(&command, program ? program : link);
    RunBinaries binaries;
    run_binaries_find(&binaries, &command, NULL);
    bool ok = timing_list_functions(&binaries, capture_list(capture, CAPTURE_TIME), options->config,
                                    list, error);
    run_binaries_free(&binaries);
    string_list_free(&command);
    free(program);
    free(link);
    return ok;
}

static bool prepare_request(Request *request, const AttachOptions *options, Error *error)
{
    static const Capture usual;
    const Capture *capture = options->capture ? options->capture : &usual;
    const size_t room = sizeof((struct trace_control *)NULL)->directory;
    if (capture_has(capture, CAPTURE_OVERHEAD))
        request->overhead =
            capture_number(capture, CAPTURE_OVERHEAD)
                ? TRACE_CONTROL_OVERHEAD_OFF
                : 1 + (uint32_t)(100 * capture_decimal(capture, CAPTURE_OVERHEAD) + 0.5);
    if (strlen(request->folder) + 2 > room)
        return error_set(error, ERROR_USAGE, "the path of the trace folder is too long");
    if (!list_timed_functions(options, capture, &request->timed, error))
        return false;
    if (strlen(request->folder) + request->timed.length + 2 <= room)
        return true;
    error_set(error, ERROR_USAGE, "too many functions are to be timed");
    return error_hint(error, "name fewer, or time every call with --overhead off");
}

static void ask(Link *link, const Request *request)
{
    struct trace_control *control = link->control;
    STORE(control->requester, 0);
    snprintf(control->directory, sizeof control->directory, "%s%c%s", request->folder, '\0',
             text_string(&request->timed));
    control->overhead = request->overhead;
    control->has_timed_list = request->timed.length > 0;
    link->request = control->request % UINT32_MAX + 1;
    STORE(control->request, link->request);
    STORE(control->requester, LOAD(control->presence.futex) & TRACE_CONTROL_HOLDER_MASK);
    STORE(control->bell, TRACE_CONTROL_RING);
}

static void leave(const Link *link)
{
    STORE(link->control->requester, 0);
    STORE(link->control->bell, TRACE_CONTROL_RING);
    uint64_t deadline = clock_now_ns() + FAREWELL_NS;
    do
        pause_briefly(NS_PER_MS);
    while (LOAD(link->control->is_tracing) && !program_has_ended(link) &&
           clock_now_ns() < deadline);
}

static void watch(const Link *link, uint64_t timeout_ns, RunFolder *folder,
                  const Progress *progress)
{
    uint64_t start = clock_now_ns();
    for (uint64_t passed = 0; !timeout_ns || passed < timeout_ns; passed = clock_now_ns() - start) {
        if (!progress_report(progress, passed, timeout_ns, NULL) || program_has_ended(link) ||
            (was_answered(link) && (link->control->failure || !run_folder_has_new_trace(folder))))
            return;
        run_folder_tick(folder);
        pause_briefly(timeout_ns ? MIN(POLL_NS, timeout_ns - passed) : POLL_NS);
    }
}

static bool check_trace(const Link *link, RunFolder *folder, Error *error)
{
    int pid = (int)link->segment.pid;
    bool has_trace = run_folder_has_new_trace(folder);
    Error obstacle = {0};
    if (has_trace && trace_has_content(folder->claim.folder, &obstacle))
        return true;
    if (obstacle.kind)
        return error_set(error, obstacle.kind, "nothing was recorded: %s", obstacle.message);
    if (!has_trace && was_answered(link)) {
        errno = link->control->failure ? (int)link->control->failure : ENOENT;
        error_from_errno(error, "process %d cannot write in %s", pid, folder->claim.folder);
        return error_hint(error, "choose a folder that both can reach with --dir");
    }
    if (program_has_ended(link))
        return error_set(error, ERROR_NOT_FOUND, "process %d ended before it made a call", pid);
    error_set(error, ERROR_NOT_FOUND, "process %d made no call with hooks meanwhile", pid);
    return error_hint(error, "give it some work, or stay attached for longer");
}

/* NULL where nothing can take samples: the calls are recorded all the same. */
static Sampler *start_sampling(pid_t pid, const char *folder)
{
    SamplerOptions options = {.folder = folder,
                              .byte_limit = sampler_share_of_budget(0),
                              .is_running = true,
                              .has_runtime = true};
    Sampler *sampler = sampler_create(&options, NULL);
    if (sampler)
        sampler_start(sampler, pid);
    return sampler;
}

static bool record(Link *link, const AttachOptions *options, const Request *request,
                   const Progress *progress, Error *error)
{
    RunFolder folder;
    bool ok = run_folder_open(&folder, options->folder, options->keep ? CLAIM_ADD : CLAIM_RECORD,
                              error) &&
              run_folder_make_room(&folder, error);
    if (ok) {
        Sampler *sampler = start_sampling(options->pid, request->folder);
        STORE(link->control->sample_box, (uint32_t)(sampler_segment(sampler) + 1));
        ask(link, request);
        watch(link, options->timeout_ns, &folder, progress);
        leave(link);
        sampler_finish(sampler, NULL);
        ok = check_trace(link, &folder, error);
    }
    if (ok)
        trace_keep_names(request->folder, (uint32_t)options->pid, NULL, NULL);
    run_folder_close(&folder);
    return ok;
}

bool attach_record(const AttachOptions *options, const Progress *progress, bool *program_ended,
                   Error *error)
{
    Link link;
    Request request = {path_absolute(options->folder)};
    bool ok = link_open(&link, options->pid, error) && prepare_request(&request, options, error) &&
              (take_presence(&link) || refuse_second_viewer(options->pid, error));
    if (ok) {
        ok = record(&link, options, &request, progress, error);
        pthread_mutex_unlock(presence(&link));
    }
    *program_ended = link.control && program_has_ended(&link);
    link_close(&link);
    free(request.folder);
    text_free(&request.timed);
    return ok;
}
