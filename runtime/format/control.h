/* How a viewer reaches a program that records on demand: one System V shared memory segment, which
 * only its user can map. It is marked for removal at once, so it has no name and ends with the
 * process. docs/runtime.md describes the exchange. */
#ifndef CALLSIGHT_FORMAT_CONTROL_H
#define CALLSIGHT_FORMAT_CONTROL_H

#include "chunks.h"

enum {
    TRACE_CONTROL_MAGIC = 0x31544343,
    TRACE_CONTROL_RING = 0,                /* in `bell`: the next hook looks at the request */
    TRACE_CONTROL_HOLDER_MASK = 0x3FFFFFFF /* of a robust futex: its holder's thread id */
};

#define TRACE_USUAL_OVERHEAD 10 /* percent */
/* Hooks among real work miss caches and branch predictions, and their events are stored. They cost
 * about this many times what they do in the loop that times them. */
#define TRACE_HOOK_COST_IN_PLACE 3
#define TRACE_CONTROL_OVERHEAD_OFF 0xFFFFFFFFU

struct trace_control {
    uint32_t bell; /* the word that every hook tests first */
    uint32_t magic;
    uint32_t pid;
    uint32_t mode;

    uint32_t request;   /* counts the viewers */
    uint32_t requester; /* the thread id that holds `presence`; the request is void otherwise */
    uint32_t answer;    /* the latest request that the program has taken up */
    uint32_t failure;   /* errno, if that gave no trace */
    uint32_t is_tracing;
    uint32_t overhead;       /* 1 + hundredths of a percent, or OFF; 0 leaves it to the program */
    uint32_t has_timed_list; /* a list like that of TRACE_TIME follows the NUL of `directory` */
    uint32_t sample_box;     /* 1 + the id of the segment of sample_box.h; 0 for none */
    uint32_t spare[4];

    /* The viewer's robust mutex. The kernel clears the holder in its first word at death. */
    union {
        uint32_t futex;
        uint64_t room[8];
    } presence;
    char directory[3896];
};
TRACE_ASSERT_SIZE(trace_control, 4024);

#endif
