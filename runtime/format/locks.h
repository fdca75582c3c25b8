/* What a thread holds and waits for. Addresses are run-time addresses. */
#ifndef CALLSIGHT_FORMAT_LOCKS_H
#define CALLSIGHT_FORMAT_LOCKS_H

#include "chunks.h"

#define TRACE_WAITS_VARIABLE "TRACE_WAITS"

enum {
    TRACE_HOLDS_MOST = 12
};

enum trace_awaited {
    TRACE_AWAITS_OTHER = 0,
    TRACE_AWAITS_LOCK = 1,      /* an address; with no time limit */
    TRACE_AWAITS_THREAD = 2,    /* the `self` of a thread that is joined; with no time limit */
    TRACE_AWAITS_VARIABLE = 3,  /* an address */
    TRACE_AWAITS_DESCRIPTOR = 4 /* its number */
};

struct trace_hold {
    uint64_t lock;
    uint64_t call; /* what the call that took it returns to */
};

/* It changes in place, so it tells of the moment at which the process ended. */
struct trace_holds {
    struct trace_record record;
    uint32_t thread;
    uint32_t count;
    uint64_t self;                            /* its pthread_t */
    uint64_t awaited_kind, awaited;           /* of the wait that it is in */
    uint64_t awaited_since, awaiting_call;    /* its time, and what it returns to */
    struct trace_hold held[TRACE_HOLDS_MOST]; /* the latest, oldest first */
};
TRACE_ASSERT_SIZE(trace_holds, 248);

/* A variable or a return address that events mention. It may come more than once. */
struct trace_address {
    struct trace_record record;
    uint64_t address;
    uint64_t is_code;
};
TRACE_ASSERT_SIZE(trace_address, 24);

#endif
