/* An event that children inherit can be mapped only if it is bound to a CPU, so there is a ring for
 * each, and their records are merged by time: a sample must meet the mappings of its moment.
 *
 * A short run needs many samples a second to be accurate, and a long one few to be cheap. The rate
 * of an inherited event cannot be changed, so a second event adds to the first for a while. */
#include "engine/record/sampling/perf_source.h"

#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/record/perf_ring.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum {
    /* Primes, so as not to keep step with the program or with each other. */
    STEADY_HZ = 997,
    EXTRA_HZ = 2003,
    SAMPLES_WITH_EXTRA = 4000,

    USUAL_STACK_BYTES = 16 << 10,
    LEAST_SAMPLES_IN_RING = 32,
    LARGEST_RING_BYTES = 2 << 20,
    ALL_RINGS_BYTES = 32 << 20,
    SMALLEST_RING_BYTES = 128 << 10,
};

/* The kernel's registers, in the order in which it stores them, by DWARF's numbers. */
#if defined(__x86_64__)
#define SAMPLED_REGISTERS UINT64_C(0xff01ff)
#define DWARF_NUMBER(index)                                                                        \
    ((const uint8_t[]){0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15}[index])
#elif defined(__aarch64__)
#define SAMPLED_REGISTERS ((UINT64_C(1) << REGISTER_COUNT) - 1)
#define DWARF_NUMBER(index) (index)
#else
#define SAMPLED_REGISTERS UINT64_C(0)
#define DWARF_NUMBER(index) (index)
#endif

typedef struct {
    struct perf_event_header header;
    uint64_t pc;
    PerfRecordTail who;
    uint64_t rest[]; /* the ABI, registers, the stack's room, the stack, and its size */
} SampleRecord;

typedef struct {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, size, file_offset, device, inode, generation, protection;
    char path[];
} MapRecord;

typedef struct {
    struct perf_event_header header;
    uint32_t pid, tid;
    char name[];
} NameRecord;

typedef struct {
    struct perf_event_header header;
    uint32_t pid, parent_pid, tid, parent_tid;
} TaskRecord;

typedef struct {
    struct perf_event_header header;
    uint64_t id, count;
} LossRecord;

typedef struct {
    PerfRing ring;
    int cpu;
    const struct perf_event_header *next; /* NULL if there is none */
    uint64_t next_ns;
} CpuRing;

typedef ARRAY(int) Descriptors;

struct PerfSource {
    struct perf_event_attr event;
    ARRAY(CpuRing) rings;
    Descriptors others, extra;
    int readiness;
    uint64_t steady_hz;
    uint64_t extra_until_ns;
};

static struct perf_event_attr clock_event(bool with_kernel)
{
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof(struct perf_event_attr),
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .disabled = 1,
                                    .exclude_kernel = !with_kernel,
                                    .exclude_hv = 1};
}

PerfAccess perf_source_access(Error *error)
{
    for (PerfAccess access = PERF_SEES_ALL; access != PERF_REFUSED; access--) {
        struct perf_event_attr event = clock_event(access == PERF_SEES_ALL);
        int fd = perf_event_open(&event, 0, -1);
        if (fd >= 0) {
            close(fd);
            return access;
        }
    }
    perf_explain_refusal(error);
    return PERF_REFUSED;
}

static void describe_event(PerfSource *source, const SamplerOptions *options, PerfAccess access,
                           size_t ring_bytes)
{
    struct perf_event_attr *event = &source->event;
    *event = clock_event(access == PERF_SEES_ALL);
    event->sample_period = NS_PER_S / source->steady_hz;
    event->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    if (SAMPLED_REGISTERS)
        event->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    event->sample_regs_user = SAMPLED_REGISTERS;
    event->sample_stack_user =
        (uint32_t)(options->stack_bytes
                       ? options->stack_bytes
                       : MIN(USUAL_STACK_BYTES, ring_bytes / LEAST_SAMPLES_IN_RING));
    event->disabled = event->enable_on_exec = !options->is_running;
    event->inherit = event->sample_id_all = event->use_clockid = event->watermark = 1;
    event->mmap = event->mmap2 = event->comm = event->comm_exec = event->task = 1;
    event->wakeup_watermark = (uint32_t)(ring_bytes / 4);
    event->clockid = CLOCK_MONOTONIC;
}

static void close_rings(PerfSource *source)
{
    ARRAY_EACH(each, &source->rings)
        perf_ring_close(&each->ring);
    ARRAY_FREE(&source->rings);
}

static bool open_rings(PerfSource *source, pid_t pid, size_t ring_bytes, Error *error)
{
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
        int fd = perf_event_open(&source->event, pid, cpu);
        if (fd < 0 && errno == ENODEV)
            continue; /* offline */
        if (fd < 0)
            return perf_explain_refusal(error);
        ARRAY_PUSH(&source->rings, (CpuRing){.ring.fd = fd, .cpu = cpu});
        if (!perf_ring_map(&ARRAY_LAST(&source->rings)->ring, ring_bytes, error))
            return false;
        epoll_ctl(source->readiness, EPOLL_CTL_ADD, fd,
                  &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    }
    return true;
}

/* False if any CPU is left without. */
static bool add_to_rings(PerfSource *source, struct perf_event_attr *event, pid_t tid,
                         Descriptors *descriptors)
{
    ARRAY_EACH(each, &source->rings) {
        int fd = perf_event_open(event, tid, each->cpu);
        if (fd < 0)
            return false;
        ARRAY_PUSH(descriptors, fd);
        ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, each->ring.fd);
    }
    return true;
}

static void close_all(Descriptors *descriptors)
{
    ARRAY_EACH(fd, descriptors)
        close(*fd);
    ARRAY_FREE(descriptors);
}

static void add_extra_rate(PerfSource *source, pid_t pid)
{
    struct perf_event_attr event = source->event;
    event.sample_period = NS_PER_S / EXTRA_HZ;
    event.mmap = event.mmap2 = event.comm = event.comm_exec = event.task = 0;
    if (add_to_rings(source, &event, pid, &source->extra))
        source->extra_until_ns = UINT64_MAX;
    else
        close_all(&source->extra);
}

/* `tids` were listed before any event was opened, so none of them has inherited one. */
static bool add_other_threads(PerfSource *source, pid_t pid, const StringList *tids, Error *error)
{
    ARRAY_EACH(name, tids) {
        uint64_t tid;
        if (parse_count(*name, &tid) && (pid_t)tid != pid &&
            !add_to_rings(source, &source->event, (pid_t)tid, &source->others) && errno != ESRCH) {
            error_from_errno(error, "cannot sample all %zu threads", tids->count);
            return error_hint(error, "raise the limit on open files with `ulimit -n`");
        }
    }
    return true;
}

PerfSource *perf_source_open(const SamplerOptions *options, pid_t pid, PerfAccess access,
                             Error *error)
{
    PerfSource *source = NEW(PerfSource);
    source->readiness = epoll_create1(EPOLL_CLOEXEC);
    source->steady_hz = options->frequency ? options->frequency : STEADY_HZ;
    char *tasks = string_format("/proc/%d/task", (int)pid);
    StringList tids = {0};
    folder_list(tasks, &tids, NULL);
    free(tasks);

    size_t ring_bytes = LARGEST_RING_BYTES;
    while (ring_bytes > SMALLEST_RING_BYTES &&
           ring_bytes * (size_t)sysconf(_SC_NPROCESSORS_CONF) > ALL_RINGS_BYTES)
        ring_bytes /= 2;
    bool ok = false;
    /* How much memory the user may lock shows only by trying. */
    for (; !ok && ring_bytes >= SMALLEST_RING_BYTES; ring_bytes /= 2) {
        close_rings(source);
        describe_event(source, options, access, ring_bytes);
        ok = open_rings(source, pid, ring_bytes, error);
    }
    ok = ok && add_other_threads(source, pid, &tids, error);
    if (ok && !options->frequency && tids.count <= 1)
        add_extra_rate(source, pid);
    string_list_free(&tids);
    if (ok)
        return source;
    perf_source_close(source);
    return NULL;
}

void perf_source_close(PerfSource *source)
{
    if (!source)
        return;
    close_all(&source->extra);
    close_all(&source->others);
    close_rings(source);
    close(source->readiness);
    free(source);
}

int perf_source_descriptor(const PerfSource *source)
{
    return source->readiness;
}

static uint64_t period_at(const PerfSource *source, uint64_t time_ns)
{
    return NS_PER_S / (source->steady_hz + (time_ns < source->extra_until_ns ? EXTRA_HZ : 0));
}

static void take_sample(const PerfSource *source, const SampleRecord *record, Collector *collector)
{
    RawSample sample = {record->who.pid, record->who.tid, record->who.time_ns,
                        period_at(source, record->who.time_ns)};
    sample.registers[REGISTER_PC] = record->pc;
    const uint64_t *at = record->rest;
    uint64_t abi = SAMPLED_REGISTERS ? *at++ : PERF_SAMPLE_REGS_ABI_32;
    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    for (int i = 0; i < __builtin_popcountll(SAMPLED_REGISTERS); i++)
        sample.registers[DWARF_NUMBER(i)] = *at++;
    if (abi == PERF_SAMPLE_REGS_ABI_64 && *at) {
        sample.stack = (const uint8_t *)(at + 1);
        sample.stack_size = at[1 + *at / sizeof *at];
    }
    if (sample.weight_ns != collector->period_ns)
        collector_set_period(collector, sample.time_ns, sample.weight_ns);
    collector_take(collector, &sample);
}

static void take_task(Spaces *spaces, const TaskRecord *task, uint64_t time_ns)
{
    if (task->header.type == PERF_RECORD_EXIT) {
        spaces_exit(spaces, task->pid, task->tid);
        return;
    }
    if (task->pid != task->parent_pid)
        spaces_fork(spaces, task->pid, task->parent_pid, time_ns);
    thread_rename(spaces_thread(spaces, task->tid), spaces_thread(spaces, task->parent_tid)->name);
}

static void take_record(const PerfSource *source, const CpuRing *ring, Collector *collector)
{
    const void *record = ring->next;
    Spaces *spaces = &collector->spaces;
    uint32_t type = ring->next->type;
    if (type == PERF_RECORD_SAMPLE) {
        take_sample(source, record, collector);
    } else if (type == PERF_RECORD_MMAP2) {
        const MapRecord *map = record;
        spaces_map(spaces, spaces_process(spaces, map->pid),
                   (Mapping){map->start, map->start + map->size, map->file_offset}, map->path,
                   map->inode);
    } else if (type == PERF_RECORD_COMM) {
        const NameRecord *named = record;
        if (named->header.misc & PERF_RECORD_MISC_COMM_EXEC)
            spaces_exec(spaces, named->pid, ring->next_ns);
        thread_rename(spaces_thread(spaces, named->tid), named->name);
    } else if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) {
        take_task(spaces, record, ring->next_ns);
    } else if (type == PERF_RECORD_LOST) {
        const LossRecord *loss = record;
        sample_write_loss(spaces->writer, loss->count * period_at(source, ring->next_ns));
    }
}

static void peek(CpuRing *ring)
{
    const struct perf_event_header *next = ring->next = perf_ring_peek(&ring->ring);
    if (next && next->type == PERF_RECORD_SAMPLE)
        ring->next_ns = ((const SampleRecord *)next)->who.time_ns;
    else if (next)
        ring->next_ns = perf_record_tail(next).time_ns;
}

/* A record after the horizon waits, as an earlier one may have come to a ring that was empty. */
void perf_source_drain(PerfSource *source, Collector *collector)
{
    struct epoll_event ready[16];
    while (epoll_wait(source->readiness, ready, COUNT_OF(ready), 0) == COUNT_OF(ready))
        continue;
    uint64_t horizon_ns = clock_now_ns();
    if (!collector->period_ns)
        collector_set_period(collector, 0, period_at(source, 0));
    ARRAY_EACH(ring, &source->rings)
        peek(ring);
    for (;;) {
        CpuRing *first = NULL;
        ARRAY_EACH(ring, &source->rings)
            if (ring->next && ring->next_ns < (first ? first->next_ns : horizon_ns))
                first = ring;
        if (!first)
            break;
        take_record(source, first, collector);
        perf_ring_skip(&first->ring, first->next);
        peek(first);
    }
    if (source->extra.count && collector->stored_samples >= SAMPLES_WITH_EXTRA) {
        close_all(&source->extra);
        source->extra_until_ns = clock_now_ns();
    }
}
