/* The stretches that threads spent off the CPU, from the switch files. */
#ifndef ENGINE_TRACE_DECODE_WAITS_H
#define ENGINE_TRACE_DECODE_WAITS_H

#include "engine/trace/decode/input.h"

/* In times of the trace. */
typedef struct {
    uint64_t from;
    uint64_t to : 63, was_preempted : 1;
} OffCpuSpan;

typedef struct {
    OffCpuSpan *items;
    size_t count, capacity;
    OffCpuSpan announced; /* the latest that was still going on; its `to` is 0 if there is none */
} WaitList;

/* All zeros is empty. */
typedef struct {
    ARRAY(WaitList) lists;
    IdMap by_tid;
    size_t count;
    bool were_recorded;
    bool are_cut; /* by their recorder, or at MAX_TRACE_WAITS */
    uint64_t cut_time;
    int unfinished_files;
    bool lost_recorder; /* it was killed, and the last waits of each thread with it */
} Waits;

/* Reads what is new in the folder's switch files, once a recorder that is at work has stored the
 * waits up to `until_ns` on CLOCK_MONOTONIC. Returns how many waits that was. */
size_t waits_load(Waits *waits, InputFolder *folder, uint64_t origin_ns, uint64_t until_ns);
/* In order. NULL if there are none. */
const WaitList *waits_of(const Waits *waits, uint32_t tid);
void waits_free(Waits *waits);

#endif
