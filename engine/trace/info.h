/* What is known of a trace apart from its events. */
#ifndef ENGINE_TRACE_INFO_H
#define ENGINE_TRACE_INFO_H

#include "engine/trace/event.h"

/* What a capture can show. */
typedef enum {
    CAN_COUNT_CALLS = 1 << 0, /* calls, and so latencies; a sampled profile has neither */
    CAN_SHOW_PATHS = 1 << 1,
    CAN_SHOW_TIMELINE = 1 << 2,
    CAN_SHOW_COUNTERS = 1 << 3,
    CAN_SHOW_WAITING = 1 << 4,
} Capability;

typedef enum {
    MODE_EVENTS,
    MODE_SUMMARY,
    MODE_TREE,
    MODE_RING,     /* snapshots */
    MODE_SAMPLED,  /* stacks sampled by perf, or imported as such */
    MODE_BRANCHES, /* rebuilt from a branch trace */
    MODE_STACKS,   /* imported times by call path, with no calls and no order */
} CaptureMode;

/* Bits, since one program can mix them. */
typedef enum {
    HOOKS_SOURCE = 1,
    HOOKS_BINARY = 2,
    HOOKS_PATCHED = 4,
    ALL_HOOK_KINDS = 7
} HookKinds;

typedef struct {
    uint32_t pid;
    const char *program; /* its path, or "" */
    const char *command; /* its command line, or "" */
    const char *ending;  /* "exited with status 7", "was killed by SIGSEGV"; "" if unknown */
    bool ended_badly;    /* by a signal or with a status other than 0 */
    bool is_running;
    bool is_only_sampled;    /* no hook told of it, so it is listed only if it ran long enough */
    ModuleId program_module; /* NO_ID if the trace has no binary */
} TraceProcess;

/* A bound that cut the events of a capture. The notices say the same in words. */
typedef struct {
    uint32_t process; /* an index into processes */
    uint32_t code;    /* trace_notice_code, from BUDGET to WRAPPED */
    uint64_t value;
} TraceBound;

typedef struct {
    uint32_t process; /* an index into processes */
    uint32_t tid;
    const char *name; /* the latest, or "" */
    uint64_t end_ns;  /* until when its open calls ran, if that is known; else 0 */
} TraceThread;

typedef struct {
    uint32_t number;    /* from 1 */
    ThreadId thread;    /* that triggered it, or NO_ID */
    const char *reason; /* "request took 20.1 ms", "the program ended" */
    uint64_t from_ns, to_ns;
    uint64_t trigger_ns, duration_ns; /* a slow call ran for duration_ns up to trigger_ns */
    bool is_of_end;                   /* the recording went no further */
} TraceSnapshot;

/* Calls of one function that a thread counted and did not time. Several for the same two add up. */
typedef struct {
    SiteId site;
    ThreadId thread;
    uint64_t calls;
    uint64_t from_ns; /* when the function changed over */
    bool is_shared;   /* it has the calls of later threads too */
} CountedCalls;

/* A lock that a thread held, or whatever it waited for, when its process ended. */
typedef struct {
    LockId lock; /* 0 if it is no lock */
    ThreadId thread;
    FunctionId taken_in; /* or asked for; or NO_ID */
    const char *name;    /* of one that is awaited, or "" */
    bool is_awaited;
    ThreadId joined;   /* of one that is awaited, or NO_ID */
    uint64_t since_ns; /* of one that is awaited */
} LastLock;

/* Strings come from catalog_intern or are constants. Arrays only grow while a folder is followed.
 */
typedef struct {
    CaptureMode mode;
    unsigned capabilities; /* Capability bits */
    unsigned hooks;        /* HookKinds bits; 0 if unknown */
    double hook_ns;        /* the measured cost of one hook; 0 if unknown */
    uint64_t origin_ns;    /* the recording machine's clock at time 0 */
    uint64_t bytes;        /* of the files */
    size_t counter_count;
    const char *counter_names[MAX_COUNTERS];
    uint64_t counter_read_ns;
    uint64_t dropped_events;  /* made but not stored, where they were counted */
    uint64_t timeline_end_ns; /* from here on some calls are only in totals; else 0 */
    bool is_cut;              /* a bound or damage left calls out */
    ARRAY(TraceProcess) processes;
    ARRAY(TraceThread) threads;
    ARRAY(TraceSnapshot) snapshots; /* all of the folder */
    uint32_t only_snapshot;         /* the number of the one that is read; 0 if all are */
    ARRAY(TraceBound) bounds;
    ARRAY(CountedCalls) counted;
    ARRAY(LastLock) last_locks;
    ARRAY(SiteId) always_timed; /* of the functions that the user named for this run */
    StringList notices;         /* bounds reached and events lost: one sentence each */
    StringList warnings;        /* files that were skipped or damaged */
    StringList app_info;
    /* What traced parents saw of children that are not among the processes: one sentence each. */
    StringList child_crashes;
    StringList shell_crashes;   /* statuses that a healthy command could also have chosen */
    const char *wrapper_ending; /* of a command without hooks that started the program, or NULL */
    /* What was chosen to be recorded. Only a Profile has the config, which its binaries tell. */
    StringList narrowing;    /* "--only parse", "--skip log", "--threads worker-*" */
    bool has_only, has_skip; /* so some calls of a recorded function may be missing */
    StringList config_rules;
    bool knows_config;
} TraceInfo;

void trace_info_copy(TraceInfo *copy, const TraceInfo *info);
void trace_info_free(TraceInfo *info);

const char *capture_mode_name(CaptureMode mode);
/* "source", "binary", "patched", several of them as in "source+binary", or "". */
const char *hook_kinds_name(unsigned hooks);

/* False if a capability is missing, with the one explanation of why and of what to do. */
bool trace_info_require(const TraceInfo *info, unsigned capabilities, Error *error);

#endif
