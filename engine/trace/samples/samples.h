/* The samples of a trace, as the reader holds them: 24 bytes each, and 40 for each frame.
 * They change only when the reader looks at its folder again, never while it reads. */
#ifndef ENGINE_TRACE_SAMPLES_SAMPLES_H
#define ENGINE_TRACE_SAMPLES_SAMPLES_H

#include "engine/base/units.h"
#include "engine/trace/info.h"
#include "engine/trace/samples/format.h"

/* The CPU time from which a process or thread that no hook told of is added to the trace. */
#define WORTH_ADDING_NS (20 * NS_PER_MS)

#define LOST_CALLERS_NAME "[unknown callers]"

typedef struct {
    uint64_t clock_ns; /* on the recording machine's clock: see TraceInfo.origin_ns */
    uint64_t weight_ns;
    uint32_t frame; /* the innermost */
} Sample;

/* Those of one thread. */
typedef struct {
    ARRAY(Sample) samples; /* in the order of time */
    uint64_t total_ns;
    uint64_t run_ns, queued_ns; /* on a CPU and waiting for one, over most of its life */
    ThreadId thread;            /* NO_ID while the trace has none for it */
    uint32_t process, tid;
    const char *name;
    bool made_thread; /* that no hook told of */
    size_t painted;
    uint64_t painted_until;
} SampleSeries;

typedef struct {
    const char *path;
    uint8_t build_id[64];
    size_t build_id_size;
    ModuleId id; /* in the catalog, once it was sought */
    bool is_sought, is_program;
} SampleModule;

/* What a frame means to a reader of the profile. Many are not shown: see naming.c. */
typedef struct {
    uint32_t shown;  /* the innermost frame that is shown, from this one outwards; or NO_ID */
    uint32_t caller; /* of one that is shown: the next such frame, or NO_ID */
    SiteId site;     /* likewise */
    bool is_named : 1;
    bool is_in_hooks : 1;      /* the time is ours, not the program's */
    bool has_lost_callers : 1; /* the outermost frame is not the thread's first */
    bool is_in_program : 1;    /* this frame or a caller is the program's own code */
} FrameMeaning;

typedef struct {
    uint64_t address; /* just after the start of its instruction */
    uint32_t caller;  /* or NO_ID */
    uint32_t module;  /* an index into modules, of which the first few are those of format.h */
    FrameMeaning meaning;
} SampleFrame;

typedef struct {
    uint64_t clock_ns, period_ns;
} SamplePeriod;

typedef struct {
    Catalog *catalog;
    ARRAY(SampleModule) modules;
    ARRAY(SampleFrame) frames;
    ARRAY(SampleSeries) series;
    IdMap series_of_thread;
    IdMap counted_by_name; /* sites, where a counted function may have been inlined */
    ARRAY(SamplePeriod) periods;
    uint64_t origin_ns; /* as in TraceInfo */
    uint64_t total_ns, lost_ns;
    unsigned flags;   /* SamplesFlag bits */
    bool cover_trace; /* every process was sampled, so one without samples did not run */
    bool are_trace;   /* there are no calls, and the samples were delivered as events */
    bool waits_are_cut, opens_no_binary;
} Samples;

/* Source hooks are placed before inlining, so a counted function may have no frame of its own. */
void samples_note_counted(Samples *samples, const TraceInfo *info);
/* The same for the timed calls that were inlined, where no timeline will supply them. */
void samples_note_inlined(Samples *samples);
/* It adds to the catalog, so it is for that thread. */
const FrameMeaning *samples_meaning(Samples *samples, uint32_t frame);
/* NO_ID for code of no file. */
ModuleId samples_module(Samples *samples, uint32_t index);
/* NULL if the thread has none. */
const SampleSeries *samples_of_thread(const Samples *samples, ThreadId thread);
/* The longest time between samples in a range of the machine's clock; 0 if none was taken. */
uint64_t samples_period(const Samples *samples, uint64_t from_ns, uint64_t to_ns);

#endif
