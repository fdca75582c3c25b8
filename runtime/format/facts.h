/* Everything about a process that is not an event. Text follows a record's struct as
 * NUL-terminated strings. Times are in the process's ticks unless their name says otherwise. */
#ifndef CALLSIGHT_FORMAT_FACTS_H
#define CALLSIGHT_FORMAT_FACTS_H

#include "chunks.h"

enum trace_fact_type {
    TRACE_FACT_PROCESS = 1,
    TRACE_FACT_COMMAND = 2,
    TRACE_FACT_MODULE = 3,
    TRACE_FACT_SITE = 4,
    TRACE_FACT_NAMED_SITE = 5,
    TRACE_FACT_THREAD = 6,
    TRACE_FACT_NOTICE = 7,
    TRACE_FACT_COUNTER = 8,
    TRACE_FACT_SERIES = 9,
    TRACE_FACT_APP_INFO = 10, /* a bare trace_record, then text */
    TRACE_FACT_SNAPSHOT = 11,
    TRACE_FACT_HOLDS = 16,
    TRACE_FACT_ADDRESS = 17,
    TRACE_FACT_POOL = 18,
    TRACE_FACT_HEAP_FRAME = 19,
    TRACE_FACT_HEAP_SUMS = 20,
    TRACE_FACT_COUNTED = 12,
    TRACE_FACT_COUNTS = 13,
    TRACE_FACT_HANDOVER = 14
};

enum trace_capture {
    TRACE_CAPTURE_EXACT = 0,
    TRACE_CAPTURE_SAMPLED = 1,    /* enters and exits only shape the stacks of samples */
    TRACE_CAPTURE_BRANCHES = 2,   /* rebuilt from a branch trace */
    TRACE_CAPTURE_TOTALS_ONLY = 3 /* paths and their times are true; order and counts are not */
};

enum trace_mode {
    TRACE_MODE_EVENTS = 0,
    TRACE_MODE_SUMMARY = 1,
    TRACE_MODE_TREE = 2,
    TRACE_MODE_RING = 3,
    TRACE_MODE_STREAM = 4
};

enum trace_hooks {
    TRACE_HOOKS_SOURCE = 1,
    TRACE_HOOKS_BINARY = 2,
    TRACE_HOOKS_PATCHED = 4
};

enum trace_clock {
    TRACE_CLOCK_MONOTONIC = 0,
    TRACE_CLOCK_RAW = 1,
    TRACE_CLOCK_CYCLES = 2
};

enum trace_ending {
    TRACE_ENDING_UNKNOWN = 0,  /* still running, or killed, crashed, an unseen _exit or exec */
    TRACE_ENDING_EXIT = 1,     /* exit, _exit or a return from main; `status` holds */
    TRACE_ENDING_SIGNAL = 2,   /* `status` is the signal; for writers other than the runtime */
    TRACE_ENDING_DETACHED = 3, /* the recording ended and the program ran on */
    TRACE_ENDING_GONE = 4,     /* a stream client saw that it had ended, but not how */
    TRACE_ENDING_EXEC = 5      /* it went on as another program */
};

/* One instant on both clocks. */
struct trace_anchor {
    uint64_t ticks;
    uint64_t ns; /* CLOCK_MONOTONIC */
};
TRACE_ASSERT_SIZE(trace_anchor, 16);

struct trace_process {
    struct trace_record record;
    uint32_t pid;
    uint32_t parent_pid;
    uint64_t forked_from; /* the trace_chunk.process of a fork child's parent, or 0 */
    uint32_t capture;
    uint32_t mode;
    uint32_t hooks; /* trace_hooks bits: the kinds seen so far */
    uint32_t clock;
    struct trace_anchor start;
    struct trace_anchor latest[2]; /* written in turn, so that one is always whole */
    uint32_t latest_index;
    uint32_t hook_ps;     /* the measured cost of one hook, in picoseconds */
    uint64_t realtime_ns; /* CLOCK_REALTIME at `start` */
    uint32_t ending;
    int32_t status;
    uint64_t end_time;  /* when it was last seen ending, or 0 */
    uint64_t stop_time; /* when a bound stopped the capture, or 0 */
};
TRACE_ASSERT_SIZE(trace_process, 128);

/* Then `count` arguments. A long command line is cut. */
struct trace_command {
    struct trace_record record;
    uint32_t count;
    uint32_t spare;
};
TRACE_ASSERT_SIZE(trace_command, 16);

enum trace_module_flag {
    TRACE_MODULE_PROGRAM = 1
};

/* Then the absolute path. */
struct trace_module {
    struct trace_record record;
    uint32_t id; /* from 1 */
    uint32_t flags;
    uint64_t load_bias;
    uint64_t start; /* run-time addresses */
    uint64_t end;
    uint32_t machine; /* ELF e_machine */
    uint32_t build_id_size;
    uint8_t build_id[32];
};
TRACE_ASSERT_SIZE(trace_module, 80);

enum trace_site_flag {
    TRACE_SITE_INLINED = 1,     /* call_address follows the hook call inside the inlined body */
    TRACE_SITE_ZONE = 2,        /* a named site that is a zone, not an imported function */
    TRACE_SITE_LIBRARY = 8,     /* a call that may wait; the function's name follows the record */
    TRACE_SITE_ALWAYS_TIMED = 4 /* the user has named its function */
};

/* A function and one place that calls it. In module 0, an address is a run-time address. */
struct trace_site {
    struct trace_record record;
    uint32_t id; /* from 1, dense, shared with named sites */
    uint32_t flags;
    uint32_t module;
    uint32_t call_module;
    uint64_t address;      /* link address of the function's entry */
    uint64_t call_address; /* link address that the call returns to, or 0 */
};
TRACE_ASSERT_SIZE(trace_site, 40);

/* Then name, function, file and module name; each may be empty. */
struct trace_named_site {
    struct trace_record record;
    uint32_t id;
    uint32_t flags;
    uint32_t line;
    uint32_t color; /* 0xRRGGBB, or 0 */
};
TRACE_ASSERT_SIZE(trace_named_site, 24);

struct trace_thread {
    struct trace_record record;
    uint32_t id; /* from 1, never reused within a process image */
    uint32_t tid;
    uint64_t start_time;
    uint64_t end_time;        /* 0 unless the thread ended before its process */
    uint64_t dropped;         /* events made and not stored, in all */
    uint64_t unbalanced_ends; /* zone ends that had no zone to end */
    uint32_t totals_thread;   /* the thread whose totals hold this one's calls; usually `id` */
    uint32_t dropped_until;   /* streams: one more than the sequence of the last chunk dropped */
    char name[40];
};
TRACE_ASSERT_SIZE(trace_thread, 96);

/* A thread's events end here, and its totals go on. */
struct trace_handover {
    struct trace_record record;
    uint32_t thread;
    uint32_t sequence; /* of its last chunk, and what that holds */
    uint32_t used;
    uint32_t spare;
    uint64_t time;
};
TRACE_ASSERT_SIZE(trace_handover, 32);

/* The codes below 12 are version 2's markers. */
enum trace_notice_code {
    TRACE_NOTICE_TEXT = 0,             /* the text says it all */
    TRACE_NOTICE_BUDGET = 1,           /* value: the budget in bytes */
    TRACE_NOTICE_LOW_SPACE = 2,        /* value: the floor in bytes */
    TRACE_NOTICE_WRITE_FAILED = 3,     /* value: errno */
    TRACE_NOTICE_MAX_EVENTS = 4,       /* value: TRACE_MAX */
    TRACE_NOTICE_WRAPPED = 5,          /* value: events lost */
    TRACE_NOTICE_COUNTER_SKIPPED = 10, /* subject: a site; value: its mean in ns */
    TRACE_NOTICE_COUNTER_SHARED = 11,  /* value: reads made while the PMU was shared */
    TRACE_NOTICE_COUNTER_FAILED = 12,  /* subject: the slot; value: errno of the open */
    TRACE_NOTICE_COUNTER_STUCK = 13,   /* subject: the slot of an event that never moved */
    TRACE_NOTICE_COUNTER_MAP = 14,     /* the map is from another build */
    TRACE_NOTICE_BAD_SETTING = 15,     /* the text names the variable */
    TRACE_NOTICE_WAITS_UNSEEN = 30,    /* text: why library calls could not be watched */
    TRACE_NOTICE_MEMORY_UNSEEN = 31,   /* text: why allocations could not be followed */
    TRACE_NOTICE_OWN_ALLOCATOR = 32,   /* text: one in the program that could not be diverted */
    TRACE_NOTICE_WAITS_OMITTED = 35,   /* brief waits were too many for the overhead budget */
    TRACE_NOTICE_TREE_FULL = 16,       /* value: the bound on paths */
    TRACE_NOTICE_CLOCK_FORBIDDEN = 24, /* a stop; value: 0 strict seccomp, 1 PR_SET_TSC */
    TRACE_NOTICE_LOST_CHILD = 25,      /* value: errno of a fork child that could open no trace */
    TRACE_NOTICE_ESCAPED = 26,         /* text: a program; value: trace_escape */
    TRACE_NOTICE_TIMELINE_ENDED = 27,  /* totals went on; value: the budget, or 0 for no room */
    TRACE_NOTICE_OTHER_PIDS = 28,      /* its ids are not those that the run sees */
    TRACE_NOTICE_MEMORY_LIMIT = 29,    /* value: the lower of RLIMIT_AS and RLIMIT_DATA */
    TRACE_NOTICE_CHILD_CRASHED = 36,   /* subject: its pid, or 0 if unknown; value: the signal */
    TRACE_NOTICE_SHELL_CRASH = 37,     /* subject: N, where a shell gave 128 + N for a fault */
    TRACE_NOTICE_NOT_PATCHED = 40,     /* text: a binary; value: errno */
    TRACE_NOTICE_LEFT_ALONE = 41 /* text: a binary; value: its functions that were not patched */
};

enum trace_escape {
    TRACE_ESCAPE_ENVIRONMENT = 0, /* it lacked TRACE_ENABLE */
    TRACE_ESCAPE_FOLDER = 1,      /* it could not reach the trace folder */
    TRACE_ESCAPE_FILTER = 2       /* patching it might have broken a seccomp filter */
};

/* Then text, which may be empty unless the code says otherwise. */
struct trace_notice {
    struct trace_record record;
    uint32_t code;
    uint32_t subject;
    uint64_t time;
    uint64_t value;
};
TRACE_ASSERT_SIZE(trace_notice, 32);

/* Version 2's markers 7 to 9. Then the event's name. */
struct trace_counter {
    struct trace_record record;
    uint32_t slot;
    uint32_t type; /* type and config are perf's */
    uint64_t config;
    uint64_t own_count; /* what the hooks add to a call; already deducted */
    uint64_t read_ns;   /* the cost of one read of the group */
};
TRACE_ASSERT_SIZE(trace_counter, 40);

enum trace_series_kind {
    TRACE_SERIES_PLOT = 0,
    TRACE_SERIES_FRAMES = 1
};

enum trace_plot_format {
    TRACE_PLOT_NUMBER = 0,
    TRACE_PLOT_MEMORY = 1,
    TRACE_PLOT_PERCENTAGE = 2,
    TRACE_PLOT_WATT = 3
};

enum trace_plot_flag {
    TRACE_PLOT_STEP = 1,
    TRACE_PLOT_FILL = 2
};

/* A plot or a named set of frames. Then its name. */
struct trace_series {
    struct trace_record record;
    uint32_t id; /* from 1 */
    uint32_t kind;
    uint32_t format;
    uint32_t flags;
    uint32_t color;
    uint32_t spare;
};
TRACE_ASSERT_SIZE(trace_series, 32);

enum trace_trigger {
    TRACE_TRIGGER_END = 0,       /* the program ended or crashed */
    TRACE_TRIGGER_INTERRUPT = 1, /* Ctrl-C */
    TRACE_TRIGGER_FUNCTION = 2,  /* --trigger */
    TRACE_TRIGGER_CALL = 3,      /* callsight_snapshot() */
    TRACE_TRIGGER_SLOW = 4,      /* --slower-than */
    TRACE_TRIGGER_REQUEST = 5    /* callsight snapshot PID */
};

/* Added to a number whose writer could not see which are taken. */
enum {
    TRACE_SNAPSHOT_UNNAMED = 1 << 30
};

struct trace_snapshot {
    struct trace_record record;
    uint32_t number; /* from 1 */
    uint32_t trigger;
    uint32_t thread; /* the thread and site that fired it, or 0 */
    uint32_t site;
    uint64_t time;
    uint64_t duration; /* of the slow call, which ended at `time` */
};
TRACE_ASSERT_SIZE(trace_snapshot, 40);

/* A function whose calls from `time` on were counted, and not timed. */
struct trace_counted {
    struct trace_record record;
    uint32_t index; /* of its counter in each trace_counts */
    uint32_t site;  /* any site of the function */
    uint64_t time;
};
TRACE_ASSERT_SIZE(trace_counted, 24);

/* Then `count` 64-bit counters, which change in place. The records of a thread add up. */
struct trace_counts {
    struct trace_record record;
    uint32_t id; /* from 1 */
    uint32_t count;
    uint32_t thread;
    uint32_t last_thread; /* not `thread`, if later threads have carried its counters on */
};
TRACE_ASSERT_SIZE(trace_counts, 24);

#endif
