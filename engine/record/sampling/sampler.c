#include "engine/record/sampling/sampler.h"

#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/record/recording_thread.h"
#include "engine/record/sampling/perf_source.h"
#include "engine/record/sampling/timer_source.h"

#include <poll.h>

#define FLUSH_NS (100 * NS_PER_MS)

enum {
    LARGEST_BUDGET_MB = 512,
    SHARE_OF_BUDGET = 16, /* one part in so many */
    KERNEL_DRAIN_MS = 100,
    TIMER_DRAIN_MS = 10,
};

struct Sampler {
    SamplerOptions options;
    PerfAccess access;
    PerfSource *perf;
    TimerSource *timer;
    Collector collector;
    RecordingThread thread;
    Error failure;
};

uint64_t sampler_share_of_budget(uint64_t megabytes)
{
    return (MIN(megabytes ? megabytes : UINT64_MAX, LARGEST_BUDGET_MB) << 20) / SHARE_OF_BUDGET;
}

SamplerOptions sampler_options_of_backend(const PerfOptions *backend, const char *folder)
{
    return (SamplerOptions){.folder = folder,
                            .byte_limit =
                                backend->budget_mb ? backend->budget_mb << 20 : UINT64_MAX,
                            .frequency = backend->frequency,
                            .stack_bytes = backend->stack_kb << 10,
                            .is_trace = true,
                            .needs_a_sample = true};
}

Sampler *sampler_create(const SamplerOptions *options, Error *error)
{
    Error refusal = {0}, no_timer = {0};
    PerfAccess access = perf_source_access(&refusal);
    TimerSource *timer = access != PERF_SEES_ALL && options->has_runtime
                             ? timer_source_open(access == PERF_SEES_USER_CODE, &no_timer)
                             : NULL;
    if (access == PERF_REFUSED && !timer) {
        error_set(error, ERROR_UNSUPPORTED, "%s%s%s", refusal.message,
                  no_timer.kind ? ", and " : "", no_timer.message);
        error_hint(error, "%s", refusal.hint);
        return NULL;
    }
    Sampler *sampler = NEW(Sampler);
    *sampler = (Sampler){.options = *options, .access = access, .timer = timer};
    sampler->collector.byte_limit = options->byte_limit;
    sampler->collector.came_late = options->is_running;
    return sampler;
}

int sampler_segment(const Sampler *sampler)
{
    return sampler && sampler->timer ? timer_source_id(sampler->timer) : -1;
}

void sampler_add_variable(const Sampler *sampler, StringList *environment)
{
    if (sampler_segment(sampler) >= 0)
        string_list_addf(environment, "TRACE_SAMPLES=%d", sampler_segment(sampler));
    else
        string_list_add(environment, "TRACE_SAMPLES");
}

static void *collect(void *context)
{
    Sampler *sampler = context;
    struct pollfd sources[] = {
        {sampler->thread.stop_request, POLLIN},
        {sampler->perf ? perf_source_descriptor(sampler->perf) : -1, POLLIN}};
    for (uint64_t flushed_ns = 0; !sources[0].revents;) {
        poll(sources, COUNT_OF(sources), sampler->timer ? TIMER_DRAIN_MS : KERNEL_DRAIN_MS);
        if (sampler->perf)
            perf_source_drain(sampler->perf, &sampler->collector);
        if (sampler->timer)
            timer_source_drain(sampler->timer, &sampler->collector);
        if (sources[0].revents || clock_now_ns() - flushed_ns >= FLUSH_NS) {
            sample_writer_flush(sampler->collector.spaces.writer, &sampler->failure);
            flushed_ns = clock_now_ns();
        }
    }
    return NULL;
}

static bool start(Sampler *sampler, pid_t pid, Error *error)
{
    const SamplerOptions *options = &sampler->options;
    Spaces *spaces = &sampler->collector.spaces;
    if (sampler->access != PERF_REFUSED &&
        !(sampler->perf = perf_source_open(options, pid, sampler->access, error)))
        return false;
    bool sees_kernel = sampler->access == PERF_SEES_ALL || sampler->timer;
    unsigned flags = (sees_kernel ? 0 : SAMPLES_WITHOUT_KERNEL) |
                     (options->is_only_in_calls ? SAMPLES_ONLY_IN_CALLS : 0);
    spaces->writer =
        sample_writer_create(options->folder, (uint32_t)pid, options->is_trace, flags, error);
    for (size_t i = 0; spaces->writer && options->missing && i < options->missing->count; i++)
        sample_write_missing(spaces->writer, options->missing->items[i]);
    if (spaces->writer && options->is_running)
        spaces_add_running(spaces, (uint32_t)pid);
    return spaces->writer && recording_thread_start(&sampler->thread, collect, sampler, error);
}

bool sampler_start(Sampler *sampler, pid_t pid)
{
    Error error = {0};
    bool ok = start(sampler, pid, &error);
    if (!ok)
        sampler->failure = error;
    return ok;
}

bool sampler_finish(Sampler *sampler, Error *error)
{
    if (!sampler)
        return true;
    recording_thread_stop(&sampler->thread);
    if (sampler->options.needs_a_sample && !sampler->collector.stored_samples &&
        sampler->failure.kind == ERROR_NONE) {
        error_set(&sampler->failure, ERROR_BAD_INPUT,
                  "the program used too little CPU time for one sample");
        error_hint(&sampler->failure, "give it more work or time, or raise --frequency");
    }
    bool ok = sampler->failure.kind == ERROR_NONE;
    if (!ok && error)
        *error = sampler->failure;
    perf_source_close(sampler->perf);
    timer_source_close(sampler->timer);
    sample_writer_close(sampler->collector.spaces.writer);
    spaces_free(&sampler->collector.spaces);
    free(sampler);
    return ok;
}
