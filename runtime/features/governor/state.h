/* The governor keeps the cost of timing within a budget. A function that is called too often for
 * that changes over: from then on its calls are only counted.
 *
 * policy.h decides which functions change over, and change.h does it. Their hooks then come to
 * calls.h, which counts in the memory of counts.h. A hook call that goes on being run is rewritten
 * by rewrite.h: an entry to a stub of stubs.h that counts, and an exit to nothing. Rewriting only
 * saves time, so wherever it cannot be done the results are the same. */
#ifndef CALLSIGHT_FEATURES_GOVERNOR_STATE_H
#define CALLSIGHT_FEATURES_GOVERNOR_STATE_H

#include "../../os/system.h"

enum {
    GOVERNED_BUCKET_BITS = 12,
    MOST_COUNTED_FUNCTIONS = 1 << 14,
    /* The runs of a hook call before it is rewritten. That takes as long as a thousand, and few
     * that get this far stop there. */
    FIRST_PATIENCE = 100
};

enum governed_state {
    GOVERNED_TIMED,
    GOVERNED_CHANGING, /* new calls are counted, but timed ones may still be open */
    GOVERNED_SETTLED
};

/* A function with hooks. */
struct governed {
    struct governed *next, *older_counted;
    uintptr_t function; /* as in its sites */
    struct module *module;
    const struct site *site; /* any of them, perhaps of an earlier image */
    struct site **sites;     /* all of them, in room for a power of two */
    uint32_t site_count;
    uint32_t state;
    uint32_t index;      /* of its counter, once it is counted */
    uint32_t image;      /* the process image whose trace says that it is counted */
    uint32_t calls_seen; /* while some thread was over its budget */
    bool is_always_timed;
    bool has_paused; /* one of its calls took far longer than a hook is worth */
    bool is_open;    /* a mark of functions_settle */
};

/* The bytes of one instruction. */
struct code_edit {
    uintptr_t address;
    uint8_t size;
    uint8_t bytes[6];
};

/* An instruction that calls a hook for a counted function. */
struct hook_call {
    struct hook_call *next, *older;
    uintptr_t hook;            /* the address after it; 0 for all the function's jumps to a hook */
    uintptr_t function;        /* as the hook is told */
    struct governed *governed; /* NULL for a binary exit whose function is not known yet */
    struct module *module;
    uint32_t patience; /* counts its runs down to 1, when it is looked at; 0 is never again */
    uint32_t attempts;
    bool is_exit, binary;
    bool is_removed;                      /* rewritten to nothing, not to a stub */
    struct code_edit original, rewritten; /* of size 0 until it is rewritten */
};

/* Executable memory for stubs, within a branch's reach of some code. */
struct stub_area {
    struct stub_area *next;
    uintptr_t start, used;
};

struct governor_settings {
    bool is_on;
    uint32_t budget;                         /* in hundredths of a percent */
    uint64_t seed;                           /* not 0: functions change over at random, for tests */
    const char *always_timed, *viewer_timed; /* lists like that of TRACE_ONLY */
};

/* What describes the code, and so holds for a fork child too. */
struct governor {
    uint32_t counted_count;
    struct governor_settings own_settings; /* the program's, whatever a viewer has asked for */
    struct governed *newest_counted;
    struct hook_call *newest_call;
    struct stub_area *stub_areas;
    uint64_t *discarded; /* takes the counts that are not wanted */
    uint64_t next_settling;
    bool has_seen_inlining, cannot_write;
    struct governed *functions[1 << GOVERNED_BUCKET_BITS];
    struct hook_call *calls[1 << GOVERNED_BUCKET_BITS];
};

struct governor_image {
    uint64_t hook_ticks; /* that all threads have spent, until the first ones are used up */
    char *next_cell, *end_of_cells;
    struct spare *spare_cells, *spare_counts;
    uint32_t counts_made;
};

struct governor_thread {
    /* Stubs count where this points, and call the hook if it holds NULL. The kernel wipes it in a
     * fork child. Under the lock, any thread may clear it, and the thread itself may set it. */
    uint64_t **cell;
    uint64_t *aim; /* what the cell holds outside a guard, unless it was cleared */
    struct trace_counts *counts;
    uint32_t changes_seen;   /* it has been outside a hook since this many functions were counted */
    bool has_deferred_hooks; /* its pending events are more than the enter of a wait */
    bool counts_outside_calls; /* so it may be in the program's code with no timed call open */
    uint64_t review_time, reviewed_events, credit, debt, debt_allowed;
    long preemptions, sleeps; /* these and cpu_time, as of usage_time */
    uint64_t cpu_time, usage_time;
    uint64_t held_up; /* how long it has waited for a CPU since the last review */
    uint64_t random;
    struct watch *watch;
};

#endif
