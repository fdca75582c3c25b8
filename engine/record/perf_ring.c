#include "engine/record/perf_ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int perf_event_open(struct perf_event_attr *event, pid_t pid, int cpu)
{
    return (int)syscall(SYS_perf_event_open, event, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool perf_explain_refusal(Error *error)
{
    bool is_forbidden = errno == EACCES || errno == EPERM;
    error_from_errno(error, "the kernel refuses perf_event_open");
    return is_forbidden &&
           error_hint(error, "it needs kernel.perf_event_paranoid at 2 or less, and in a "
                             "container a seccomp profile that allows it");
}

bool perf_ring_map(PerfRing *ring, size_t size, Error *error)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), mapped = page + MAX(size, page);
    void *memory = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    if (memory == MAP_FAILED) {
        error_from_errno(error, "cannot map the kernel's buffer");
        return error_hint(error, "raise kernel.perf_event_mlock_kb");
    }
    ring->control = memory;
    ring->mapped = mapped;
    return true;
}

void perf_ring_close(PerfRing *ring)
{
    if (ring->control)
        munmap(ring->control, ring->mapped);
    close(ring->fd);
    ARRAY_FREE(&ring->joined);
}

const struct perf_event_header *perf_ring_peek(PerfRing *ring)
{
    const struct perf_event_mmap_page *control = ring->control;
    if (control->data_tail >= __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE))
        return NULL;
    const char *data = (const char *)control + control->data_offset;
    size_t offset = control->data_tail % control->data_size, to_end = control->data_size - offset;
    const struct perf_event_header *record = (const void *)(data + offset);
    if (record->size <= to_end)
        return record;
    char *joined = (char *)ARRAY_RESERVE(&ring->joined, record->size / sizeof(uint64_t) + 1);
    memcpy(joined, record, to_end);
    memcpy(joined + to_end, data, record->size - to_end);
    return (const void *)joined;
}

void perf_ring_skip(PerfRing *ring, const struct perf_event_header *record)
{
    __atomic_store_n(&ring->control->data_tail, ring->control->data_tail + record->size,
                     __ATOMIC_RELEASE);
}
