/* What summary and tree modes keep for each thread, updated in place. Times are in ticks. */
#ifndef CALLSIGHT_FORMAT_TOTALS_H
#define CALLSIGHT_FORMAT_TOTALS_H

#include "chunks.h"

enum trace_totals_type {
    TRACE_TOTALS_FUNCTION = 32,
    TRACE_TOTALS_NODE = 33,
    TRACE_TOTALS_COUNTERS = 34,
    TRACE_TOTALS_VALUES = 35,
    TRACE_TOTALS_SERIES = 36
};

enum {
    TRACE_HISTOGRAM_BUCKETS = 160
};

/* In tree mode, `calls`, `self` and `child_calls` have only what no node has. */
struct trace_function_totals {
    struct trace_record record;
    uint32_t site;      /* any site of the function */
    uint32_t active;    /* its frames on the open stack */
    uint64_t calls;     /* entries; inherited frames are left out */
    uint64_t left;      /* calls that were abandoned, or are suspended */
    uint64_t inclusive; /* of outermost frames only */
    uint64_t self;
    uint64_t child_calls;  /* calls that it made itself */
    uint64_t inner_calls;  /* calls at any depth inside its outermost frames */
    uint64_t nested_calls; /* calls that were not outermost */
    uint64_t min;          /* min, max and histogram cover the calls that have returned */
    uint64_t max;
    uint64_t histogram[TRACE_HISTOGRAM_BUCKETS];
};
TRACE_ASSERT_SIZE(trace_function_totals, 1368);

/* One call path. Its inclusive time is the self and lent time of its subtree. */
struct trace_node_totals {
    struct trace_record record;
    uint32_t id;     /* from 1 within the thread; a parent comes before its children */
    uint32_t parent; /* 0 for a root */
    uint32_t site;   /* the first site that took this path */
    uint32_t spare;
    uint64_t calls;
    uint64_t lent; /* the self time of calls under it for which the tree had no room */
    uint64_t self;
};
TRACE_ASSERT_SIZE(trace_node_totals, 48);

struct trace_counter_totals {
    struct trace_record record;
    uint32_t site;
    uint32_t spare;
    uint64_t counter_calls;
    uint64_t inclusive[TRACE_COUNTER_SLOTS];
    uint64_t self[TRACE_COUNTER_SLOTS];
};
TRACE_ASSERT_SIZE(trace_counter_totals, 72);

/* The calls of a zone that were given a value. */
struct trace_value_totals {
    struct trace_record record;
    uint32_t site;
    uint32_t spare;
    uint64_t calls;
    uint64_t sum;
    uint64_t time;
};
TRACE_ASSERT_SIZE(trace_value_totals, 40);

/* A plot's values, or the lengths in ticks of a set's frames. The figures are the bits of f64. */
struct trace_series_totals {
    struct trace_record record;
    uint32_t series;
    uint32_t spare;
    uint64_t count;
    uint64_t sum;
    uint64_t min;
    uint64_t max;
    uint64_t last;
};
TRACE_ASSERT_SIZE(trace_series_totals, 56);

/* The frames that are open now, outermost first: the thread's own, then the current coroutine's. */
struct trace_open_stack {
    uint32_t depth;
    uint32_t spare;
    uint64_t time;       /* of the last event; self times are charged up to here */
    uint64_t calls;      /* enters so far */
    uint64_t writer[15]; /* the runtime's own */
};
TRACE_ASSERT_SIZE(trace_open_stack, 144);

enum trace_open_flag {
    TRACE_OPEN_INHERITED = 1
};

struct trace_open_frame {
    uint32_t site;
    uint32_t node;    /* the node that takes its self time; 0 in summary mode */
    uint64_t start;   /* when it was entered or last resumed */
    uint64_t calls;   /* trace_open_stack.calls at `start`, with this call */
    uint64_t earlier; /* its time before it was last suspended */
    uint32_t flags;
    uint32_t spare;
    uint64_t writer[3]; /* the runtime's own */
};
TRACE_ASSERT_SIZE(trace_open_frame, 64);

#endif
