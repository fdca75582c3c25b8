/* What is known of the sampled processes: their threads, and the code that each has mapped.
 * Each is written to the samples file when a sample first needs it. Private to the sampler. */
#ifndef ENGINE_RECORD_SAMPLING_SPACES_H
#define ENGINE_RECORD_SAMPLING_SPACES_H

#include "engine/base/array.h"
#include "engine/base/id_map.h"
#include "engine/symbols/patch/plan_file.h"
#include "engine/symbols/unwind_table.h"
#include "engine/trace/samples/writer.h"

enum {
    THREAD_NAME_BYTES = 16
};

typedef struct {
    char *path;
    UnwindTable *table; /* NULL until it is needed, or if it cannot be read */
    PlanFile *plan;     /* if it holds the stubs of a patched binary */
    uint32_t number;    /* in the file, or NO_ID */
    bool was_opened;
} MappedFile;

typedef struct {
    uint64_t start, end, file_offset;
    MappedFile *file;           /* NULL for memory that is no file's */
    bool was_read, holds_stubs; /* of such memory */
} Mapping;

/* One program image in one process. */
typedef struct {
    uint32_t pid, parent_pid;
    uint32_t number; /* in the file, or NO_ID */
    uint64_t start_ns;
    uint64_t next_look_ns; /* before which its maps are not read again */
    MappedFile *program;
    ARRAY(Mapping) mappings; /* of code, sorted */
} Space;

/* A frame of a thread's latest whole stack. */
typedef struct {
    uint64_t sp, pc;
    uint32_t number; /* in the file */
} SeenFrame;

typedef struct {
    uint32_t tid;
    uint32_t number, process_number;      /* in the file, or NO_ID */
    uint32_t turn;                        /* counts its samples, of which not all may be kept */
    uint64_t run_ns, queued_ns, asked_ns; /* the scheduler's sums for it, and when they were read */
    char name[THREAD_NAME_BYTES];
    bool is_name_written;
    ARRAY(SeenFrame) last_stack; /* outermost first */
} SampledThread;

/* All zeros but the writer is a new one. */
typedef struct {
    SampleWriter *writer;
    ARRAY(MappedFile *) files;
    ARRAY(Space *) spaces;
    ARRAY(SampledThread *) threads;
    IdMap file_by_hash, space_by_pid, thread_by_tid;
} Spaces;

void spaces_free(Spaces *spaces);

/* Each adds one that is not known yet. */
Space *spaces_process(Spaces *spaces, uint32_t pid);
SampledThread *spaces_thread(Spaces *spaces, uint32_t tid);

void spaces_exec(Spaces *spaces, uint32_t pid, uint64_t time_ns);
void spaces_fork(Spaces *spaces, uint32_t pid, uint32_t parent_pid, uint64_t time_ns);
void spaces_exit(Spaces *spaces, uint32_t pid, uint32_t tid);
/* Learns of a process that began before we watched. */
void spaces_add_running(Spaces *spaces, uint32_t pid);
void thread_rename(SampledThread *thread, const char *name);
/* `mapping` lacks its file, which the path and inode give. It replaces what it overlaps. */
void spaces_map(Spaces *spaces, Space *space, Mapping mapping, const char *path, uint64_t inode);
/* From the text of /proc/PID/maps. */
void spaces_map_all(Spaces *spaces, Space *space, const char *maps);
/* Asks the kernel, by way of a thread that is alive. False if that was done only just now. */
bool spaces_look_again(Spaces *spaces, Space *space, uint32_t tid);

/* Where a run-time address lies. */
typedef struct {
    uint32_t module;  /* its number in the file */
    uint64_t address; /* as linked */
    UnwindTable *table;
} CodePlace;

/* False if no code is mapped there. */
bool spaces_locate(Spaces *spaces, const Space *space, uint64_t address, CodePlace *place);
/* The thread's number in the file. */
uint32_t spaces_write_thread(Spaces *spaces, Space *space, SampledThread *thread);

#endif
