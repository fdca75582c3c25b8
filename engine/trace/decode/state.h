/* What the parts of the reader share, whatever the format. */
#ifndef ENGINE_TRACE_DECODE_STATE_H
#define ENGINE_TRACE_DECODE_STATE_H

#include "engine/trace/decode/batch.h"
#include "engine/trace/decode/clock.h"
#include "engine/trace/decode/input.h"
#include "engine/trace/decode/notices.h"
#include "engine/trace/side_files.h"

/* One process image. Each format's own struct begins with this. */
typedef struct Process {
    bool is_described; /* its pid, mode and clock are known */
    uint32_t index;    /* into the info's processes; NO_ID until it is admitted there */
    bool is_left_out;
    bool is_only_sampled; /* no hook told of it */
    uint32_t pid, parent_pid;
    bool is_forked; /* from a traced process, which may have ended before it was seen */
    CaptureMode mode;
    TickClock clock;
    uint64_t boot_ns; /* when its clock was at 0, on the calendar; 0 if unknown */
    unsigned hooks;
    double hook_ns;
    int64_t modified_ns; /* of its first file */
    const char *program, *command;
    ModuleId program_module;
    uint32_t counter_slots[MAX_COUNTERS]; /* the info's slot for each of its own, or NO_ID */
    NoticeList notices;
    uint64_t dropped_events;

    bool is_running, has_timed_out;
    uint32_t ending; /* trace_ending, as its own files say */
    int32_t status;
    uint64_t end_ticks, latest_ticks; /* the latter is the last sign of life */
    uint64_t end_time;                /* 0 if unknown */
    uint64_t last_event_time;
} Process;

struct TraceReader {
    InputFolder folder;
    uint32_t snapshot;
    bool is_a_glance;
    uint64_t scanned_ns; /* when the folder was last looked over, on CLOCK_MONOTONIC */
    Catalog *catalog;
    TraceInfo info;
    ARRAY(Process *) processes;
    ARRAY(EndingRecord) endings;
    Waits waits;
    Batch batch;
    struct LegacyReader *legacy;
    struct ChunkedReader *chunked;
    struct SampleReader *sampled;

    bool has_read, has_late_waits;
    TraceChange change; /* since the last refresh */
    Error failure;      /* once set, nothing more is read */
    const Progress *progress;
    uint64_t bytes_done, bytes_due;
};

/* Takes a zeroed process, which its format frees. */
void reader_add_process(TraceReader *reader, Process *process, const TraceFile *file);
/* Of an admitted process. NO_ID beyond MAX_TRACE_THREADS. */
ThreadId reader_add_thread(TraceReader *reader, Process *process, uint32_t tid);
/* NO_ID if it cannot be used; for a main program, that fails the reader. */
ModuleId reader_add_module(TraceReader *reader, const ModuleIdentity *identity);
void reader_add_counter(TraceReader *reader, Process *process, uint64_t slot, const char *name);
/* From a process's slots to the info's. */
void process_map_counters(const Process *process, const uint64_t *values, uint64_t *mapped);
void reader_note_change(TraceReader *reader, TraceChange change);
/* Counts bytes as done. False if the reading should stop. */
bool reader_advance(TraceReader *reader, uint64_t bytes, Error *error);

/* Whether its ids are those of another namespace than the ones in the side files. */
static inline bool process_has_other_pids(const Process *process)
{
    return notice_list_find(&process->notices, TRACE_NOTICE_OTHER_PIDS);
}

static inline bool process_is_admitted(const Process *process)
{
    return process->index != NO_ID;
}

#endif
