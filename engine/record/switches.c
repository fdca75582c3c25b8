/* An event that children inherit can be mapped only if it is bound to a CPU, so there is one event
 * and one ring for each. */
#include "engine/record/switches.h"

#include "engine/base/units.h"
#include "engine/record/perf_ring.h"
#include "engine/record/recording_thread.h"
#include "engine/record/switches_pairing.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum {
    /* Half of what one user may lock by default, so that two runs fit. */
    RING_BYTES = 256 * 1024,
    SMALLEST_RING_BYTES = 4096,
    DRAIN_MS = 100,
    MAX_WAITS = 2000000 - 1, /* with the closing mark, as many as a reader takes */
};

struct SwitchRecorder {
    ARRAY(PerfRing) rings;
    SwitchPairing pairing;
    SwitchFile *file;
    uint64_t room;   /* in records */
    uint64_t cut_ns; /* when recording had to stop; 0 if it did not */
    RecordingThread thread;
};

static int open_event(pid_t pid, int cpu)
{
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
                                    .inherit = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .sample_id_all = 1,
                                    .context_switch = 1,
                                    .watermark = 1,
                                    .wakeup_watermark = RING_BYTES / 8,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC};
    return perf_event_open(&event, pid, cpu);
}

static bool map_ring(PerfRing *ring, Error *error)
{
    for (size_t size = RING_BYTES; size >= SMALLEST_RING_BYTES; size /= 2)
        if (perf_ring_map(ring, size, size == SMALLEST_RING_BYTES ? error : NULL))
            return true;
    return false;
}

static bool open_rings(SwitchRecorder *recorder, pid_t pid, Error *error)
{
    long cpu_count = sysconf(_SC_NPROCESSORS_CONF);
    for (int cpu = 0; cpu < cpu_count; cpu++) {
        int fd = open_event(pid, cpu);
        if (fd < 0 && errno == ENODEV && recorder->rings.count)
            continue; /* offline */
        if (fd < 0)
            return perf_explain_refusal(error);
        ARRAY_PUSH(&recorder->rings, (PerfRing){.fd = fd});
        if (!map_ring(ARRAY_LAST(&recorder->rings), error))
            return false;
    }
    return true;
}

static SwitchKind kind_of(const struct perf_event_header *header)
{
    if (header->type == PERF_RECORD_LOST)
        return SWITCH_LOST;
    if (!(header->misc & PERF_RECORD_MISC_SWITCH_OUT))
        return SWITCH_IN;
    return header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? SWITCH_PREEMPTED : SWITCH_BLOCKED;
}

/* It stops at the horizon, since a busy program refills the ring as fast as it is read. */
static void empty_ring(PerfRing *ring, SwitchPairing *pairing, uint64_t horizon_ns)
{
    for (const struct perf_event_header *record; (record = perf_ring_peek(ring));) {
        PerfRecordTail tail = perf_record_tail(record);
        if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_LOST)
            ARRAY_PUSH(&pairing->switches, (Switch){tail.time_ns, tail.tid, kind_of(record)});
        perf_ring_skip(ring, record);
        if (tail.time_ns > horizon_ns)
            return;
    }
}

static void store_waits(SwitchRecorder *recorder)
{
    const WaitRecord *waits = recorder->pairing.waits.items;
    size_t count = recorder->pairing.waits.count, fitting = MIN(count, recorder->room);
    if (fitting && !switch_file_append(recorder->file, waits, fitting, NULL))
        fitting = 0;
    if (fitting < count)
        recorder->cut_ns = waits[fitting].to_ns;
    recorder->room -= fitting;
    recorder->pairing.waits.count = 0;
}

static void drain(SwitchRecorder *recorder, bool is_last)
{
    uint64_t horizon_ns = clock_now_ns();
    ARRAY_EACH(ring, &recorder->rings)
        empty_ring(ring, &recorder->pairing, horizon_ns);
    if (is_last)
        switch_pairing_finish(&recorder->pairing, horizon_ns);
    else
        switch_pairing_advance(&recorder->pairing, horizon_ns);
    store_waits(recorder);
    switch_file_set_stored_until(recorder->file, horizon_ns);
}

static void add_mark(SwitchRecorder *recorder, uint32_t tid, uint64_t time_ns)
{
    switch_file_append(recorder->file, &(WaitRecord){time_ns, time_ns, .tid = tid}, 1, NULL);
}

static void mark_where_incomplete(SwitchRecorder *recorder)
{
    uint64_t loss_ns = recorder->pairing.first_loss_ns;
    uint64_t from_ns = loss_ns ? loss_ns : recorder->cut_ns;
    if (from_ns)
        add_mark(recorder, 0, from_ns);
}

static void *record(void *context)
{
    SwitchRecorder *recorder = context;
    size_t count = recorder->rings.count;
    struct pollfd *sources = memory_alloc(count + 1, sizeof *sources);
    for (size_t i = 0; i < count; i++)
        sources[i] = (struct pollfd){recorder->rings.items[i].fd, POLLIN};
    sources[count] = (struct pollfd){recorder->thread.stop_request, POLLIN};
    while (!sources[count].revents && !recorder->cut_ns) {
        poll(sources, count + 1, DRAIN_MS);
        for (size_t i = 0; i < count; i++)
            if (sources[i].revents & (POLLHUP | POLLERR))
                sources[i].fd = -1;
        drain(recorder, sources[count].revents != 0);
    }
    ARRAY_EACH(ring, &recorder->rings)
        ioctl(ring->fd, PERF_EVENT_IOC_DISABLE, 0);
    mark_where_incomplete(recorder);
    add_mark(recorder, SWITCHES_ENDED_TID, clock_now_ns());
    switch_file_set_stored_until(recorder->file, SWITCHES_ALL_STORED);
    free(sources);
    return NULL;
}

static void recorder_free(SwitchRecorder *recorder)
{
    ARRAY_EACH(ring, &recorder->rings)
        perf_ring_close(ring);
    ARRAY_FREE(&recorder->rings);
    if (recorder->file)
        switch_file_close(recorder->file);
    switch_pairing_free(&recorder->pairing);
    free(recorder);
}

SwitchRecorder *switch_recorder_start(pid_t pid, const char *folder, uint64_t byte_limit,
                                      Error *error)
{
    SwitchRecorder *recorder = NEW(SwitchRecorder);
    recorder->room = MIN(byte_limit / sizeof(WaitRecord), (uint64_t)MAX_WAITS);
    if (open_rings(recorder, pid, error))
        recorder->file = switch_file_create(folder, (uint32_t)pid, error);
    if (recorder->file) {
        switch_file_set_stored_until(recorder->file, clock_now_ns());
        add_mark(recorder, SWITCHES_BEGUN_TID, clock_now_ns());
    }
    if (recorder->file && recording_thread_start(&recorder->thread, record, recorder, error))
        return recorder;
    recorder_free(recorder);
    return NULL;
}

void switch_recorder_stop(SwitchRecorder *recorder)
{
    recording_thread_stop(&recorder->thread);
    recorder_free(recorder);
}
