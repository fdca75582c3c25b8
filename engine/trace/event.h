/* The one kind of event that files of every version are decoded into.
 * Times are nanoseconds since the start of the trace, and never decrease within a thread. */
#ifndef ENGINE_TRACE_EVENT_H
#define ENGINE_TRACE_EVENT_H

#include "engine/trace/catalog.h"

enum {
    MAX_COUNTERS = 3,
    MAX_BATCH_EVENTS = 4096
};

/* An index into TraceInfo.threads. */
typedef uint32_t ThreadId;
/* Tells the locks of a trace apart, and is never 0. */
typedef uint64_t LockId;

typedef enum {
    EVENT_ENTER = 0, /* id: the site */
    EVENT_EXIT = 1,  /* of the innermost call */
    /* id: a site of the function that returns. For formats whose writer kept no stack: calls
     * inside that function's innermost call were abandoned. */
    EVENT_EXIT_FUNCTION,
    EVENT_ABANDON, /* id: how many of the innermost calls will never return */
    EVENT_INHERIT, /* id: the site of a call that began before the record did; not counted */
    /* id: the stack that runs from now on. Stack 0 is the thread's own, and stays open under any
     * other; the calls on any other are suspended while it does not run. */
    EVENT_SWITCH,
    /* Events were lost: the open calls of every stack end here, and stack 0 runs. They do not
     * count as unfinished. INHERIT events then give the stack after the gap. */
    EVENT_GAP,
    EVENT_MARK, /* id: an index into the batch's marks */
} EventKind;

typedef struct {
    uint64_t time;
    uint32_t id;
    uint32_t kind; /* EventKind */
} TraceEvent;

/* Anything that is not a call. Those up to MARK_ZONE_TEXT belong to the innermost open call. */
typedef enum {
    MARK_COUNTERS,   /* counters: the whole call's values; comes just before its exit */
    MARK_SAMPLE,     /* amount: samples taken on this stack; weight_ns: their time, or 0 */
    MARK_BLOCKED,    /* amount: ns that the thread was off the CPU, up to the mark's time */
    MARK_PREEMPTED,  /* likewise, while it could have run */
    MARK_RAN_BEFORE, /* amount: ns that a resumed call ran earlier; made by the call matcher */
    MARK_ARGUMENT,   /* text: an argument or the result, for argument_decode */
    MARK_ZONE_VALUE, /* amount */
    MARK_ZONE_COLOR, /* color: of this one call */
    MARK_ZONE_NAME,  /* text: a name for this one call */
    MARK_ZONE_TEXT,  /* text */
    MARK_FRAME, /* name: the frame set, "" for the main one; ends a frame and begins the next */
    MARK_FRAME_BEGIN, /* name; with MARK_FRAME_END, for sets that have pauses between frames */
    MARK_FRAME_END,
    MARK_PLOT,       /* name, number */
    MARK_PLOT_STYLE, /* name, style, color */
    MARK_MESSAGE,    /* text, color */
    /* name, lock or 0: of the innermost call, which is a wait about to end; or with waited_ns, of a
     * stretch in that call */
    MARK_AWAITED,
    MARK_RELEASE, /* lock, taken_in, waited_ns: others have waited that long for it */
} MarkKind;

typedef enum {
    PLOT_NUMBER,
    PLOT_MEMORY,
    PLOT_PERCENTAGE,
    PLOT_WATT
} PlotFormat;

typedef struct {
    PlotFormat format;
    bool step, fill;
} PlotStyle;

typedef struct {
    MarkKind kind;
    uint32_t color;
    const char *name; /* from catalog_intern, so equal names are equal pointers */
    const char *text; /* any bytes, with no NUL after them; valid only as long as the batch */
    size_t text_length;
    union {
        struct {
            uint64_t amount, weight_ns;
        };
        struct {
            LockId lock;
            uint64_t waited_ns;
            FunctionId taken_in;
        };
        double number;
        uint64_t counters[MAX_COUNTERS];
        PlotStyle style;
    };
} Mark;

/* The next events of one thread: at most MAX_BATCH_EVENTS. */
typedef struct {
    ThreadId thread;
    const TraceEvent *events;
    size_t count;
    const Mark *marks;
} EventBatch;

#endif
