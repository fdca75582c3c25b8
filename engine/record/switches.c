/* An event that children inherit can be mapped only if it is bound to a CPU, so there is one event
 * and one ring for each. */
#include "engine/record/switches.h"

#include "engine/base/units.h"
#include "engine/record/switches_pairing.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    /* Half of what one user may lock by default, so that two runs fit. */
    RING_BYTES = 256 * 1024,
    DRAIN_MS = 100,
    MAX_WAITS = 2000000 - 1, /* with the closing mark, as many as a reader takes */
};

typedef struct {
    int fd;
    struct perf_event_mmap_page *control; /* the data follows its page */
    size_t mapped;
} Ring;

/* What ends every record. */
typedef struct {
    uint32_t pid, tid;
    uint64_t time_ns;
} RecordTail;

struct SwitchRecorder {
    ARRAY(Ring) rings;
    SwitchPairing pairing;
    SwitchFile *file;
    uint64_t room;   /* in records */
    uint64_t cut_ns; /* when recording had to stop; 0 if it did not */
    int stop_request;
    pthread_t thread;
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
    return (int)syscall(SYS_perf_event_open, &event, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool map_ring(Ring *ring)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (size_t size = MAX((size_t)RING_BYTES, page); size >= page; size /= 2) {
        void *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
        if (memory != MAP_FAILED) {
            ring->control = memory;
            ring->mapped = page + size;
            return true;
        }
    }
    return false;
}

static bool open_rings(SwitchRecorder *recorder, pid_t pid, Error *error)
{
    long cpu_count = sysconf(_SC_NPROCESSORS_CONF);
    for (int cpu = 0; cpu < cpu_count; cpu++) {
        int fd = open_event(pid, cpu);
        if (fd < 0 && errno == ENODEV && recorder->rings.count)
            continue; /* offline */
        if (fd < 0) {
            bool is_forbidden = errno == EACCES || errno == EPERM;
            error_from_errno(error, "the kernel refuses perf_event_open");
            return is_forbidden &&
                   error_hint(error, "it needs kernel.perf_event_paranoid at 2 or less, and in a "
                                     "container a seccomp profile that allows it");
        }
        ARRAY_PUSH(&recorder->rings, (Ring){.fd = fd});
        if (!map_ring(ARRAY_LAST(&recorder->rings))) {
            error_from_errno(error, "cannot map the kernel's buffer");
            return error_hint(error, "raise kernel.perf_event_mlock_kb");
        }
    }
    return true;
}

static void copy_out(const Ring *ring, uint64_t position, void *to, size_t size)
{
    const char *data = (const char *)ring->control + ring->control->data_offset;
    size_t offset = position % ring->control->data_size;
    size_t first = MIN(size, ring->control->data_size - offset);
    memcpy(to, data + offset, first);
    memcpy((char *)to + first, data, size - first);
}

static SwitchKind kind_of(const struct perf_event_header *header)
{
    if (header->type == PERF_RECORD_LOST)
        return SWITCH_LOST;
    if (!(header->misc & PERF_RECORD_MISC_SWITCH_OUT))
        return SWITCH_IN;
    return header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? SWITCH_PREEMPTED : SWITCH_BLOCKED;
}

static void empty_ring(Ring *ring, SwitchPairing *pairing)
{
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    struct perf_event_header header;
    RecordTail tail;
    for (uint64_t at = ring->control->data_tail; at < head; at += header.size) {
        copy_out(ring, at, &header, sizeof header);
        if (header.size < sizeof header + sizeof tail)
            break;
        copy_out(ring, at + header.size - sizeof tail, &tail, sizeof tail);
        if (header.type == PERF_RECORD_SWITCH || header.type == PERF_RECORD_LOST)
            ARRAY_PUSH(&pairing->switches, (Switch){tail.time_ns, tail.tid, kind_of(&header)});
    }
    __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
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
        empty_ring(ring, &recorder->pairing);
    if (is_last)
        switch_pairing_finish(&recorder->pairing, horizon_ns);
    else
        switch_pairing_advance(&recorder->pairing, horizon_ns);
    store_waits(recorder);
    switch_file_set_stored_until(recorder->file,
                                 recorder->cut_ns ? SWITCHES_ALL_STORED : horizon_ns);
}

static void mark_where_incomplete(SwitchRecorder *recorder)
{
    uint64_t loss_ns = recorder->pairing.first_loss_ns;
    uint64_t from_ns = loss_ns ? loss_ns : recorder->cut_ns;
    if (from_ns)
        switch_file_append(recorder->file, &(WaitRecord){from_ns, from_ns, .tid = 0}, 1, NULL);
}

static void *record(void *context)
{
    SwitchRecorder *recorder = context;
    size_t count = recorder->rings.count;
    struct pollfd *sources = memory_alloc(count + 1, sizeof *sources);
    for (size_t i = 0; i < count; i++)
        sources[i] = (struct pollfd){recorder->rings.items[i].fd, POLLIN};
    sources[count] = (struct pollfd){recorder->stop_request, POLLIN};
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
    free(sources);
    return NULL;
}

/* The thread takes no signal: those are for the job. */
static bool start_thread(SwitchRecorder *recorder, Error *error)
{
    recorder->stop_request = eventfd(0, EFD_CLOEXEC);
    if (recorder->stop_request < 0)
        return error_from_errno(error, "cannot start a thread");
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int problem = pthread_create(&recorder->thread, NULL, record, recorder);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = problem;
    return !problem || error_from_errno(error, "cannot start a thread");
}

static void recorder_free(SwitchRecorder *recorder)
{
    ARRAY_EACH(ring, &recorder->rings) {
        if (ring->control)
            munmap(ring->control, ring->mapped);
        close(ring->fd);
    }
    ARRAY_FREE(&recorder->rings);
    if (recorder->stop_request >= 0)
        close(recorder->stop_request);
    if (recorder->file)
        switch_file_close(recorder->file);
    switch_pairing_free(&recorder->pairing);
    free(recorder);
}

SwitchRecorder *switch_recorder_start(pid_t pid, const char *folder, uint64_t byte_limit,
                                      Error *error)
{
    SwitchRecorder *recorder = NEW(SwitchRecorder);
    recorder->stop_request = -1;
    recorder->room = MIN(byte_limit / sizeof(WaitRecord), (uint64_t)MAX_WAITS);
    if (open_rings(recorder, pid, error))
        recorder->file = switch_file_create(folder, (uint32_t)pid, error);
    if (recorder->file)
        switch_file_set_stored_until(recorder->file, clock_now_ns());
    if (recorder->file && start_thread(recorder, error))
        return recorder;
    recorder_free(recorder);
    return NULL;
}

void switch_recorder_stop(SwitchRecorder *recorder)
{
    eventfd_write(recorder->stop_request, 1);
    pthread_join(recorder->thread, NULL);
    recorder_free(recorder);
}
