/* An event of perf_event_open, and the buffer through which the kernel hands over its records. */
#ifndef ENGINE_RECORD_PERF_RING_H
#define ENGINE_RECORD_PERF_RING_H

#include "engine/base/array.h"
#include "engine/base/error.h"

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    int fd;
    struct perf_event_mmap_page *control; /* the data follows its page; NULL until it is mapped */
    size_t mapped;
    ARRAY(uint64_t) joined; /* a record that the buffer's end cut in two */
} PerfRing;

/* With sample_id_all, the thread and the time end every record but a sample. */
typedef struct {
    uint32_t pid, tid;
    uint64_t time_ns;
} PerfRecordTail;

static inline PerfRecordTail perf_record_tail(const struct perf_event_header *record)
{
    return ((const PerfRecordTail *)((const char *)record + record->size))[-1];
}

/* The descriptor, or -1 with errno set. */
int perf_event_open(struct perf_event_attr *event, pid_t pid, int cpu);
/* Says why that failed, from errno. Returns false. */
bool perf_explain_refusal(Error *error);

/* `size` is a power of two. */
bool perf_ring_map(PerfRing *ring, size_t size, Error *error);
/* Closes the descriptor too. */
void perf_ring_close(PerfRing *ring);
/* The oldest record, or NULL. It stays, and stays valid, until it is skipped. */
const struct perf_event_header *perf_ring_peek(PerfRing *ring);
void perf_ring_skip(PerfRing *ring, const struct perf_event_header *record);

#endif
