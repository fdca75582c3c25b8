/* The files of a folder that may grow, shrink or vanish at any moment. They are read, never mapped,
 * and one at a time is open. */
#ifndef ENGINE_TRACE_DECODE_INPUT_H
#define ENGINE_TRACE_DECODE_INPUT_H

#include "engine/base/string_pool.h"
#include "engine/trace/folder.h"

typedef enum {
    FORMAT_UNKNOWN, /* its header is not there yet, or was refused */
    FORMAT_LEGACY_EVENTS,
    FORMAT_LEGACY_SUMMARY,
    FORMAT_CHUNKED,
    FORMAT_ENDING,
    FORMAT_SWITCHES,
    FORMAT_SAMPLES,
    FORMAT_NAMES,
} FileFormat;

typedef struct {
    const char *name;
    TraceName parsed;
    uint32_t id; /* no other file has it, not even an earlier one of this name */
    uint64_t size, identity;
    int64_t modified_ns;
    bool is_gone;

    FileFormat format;
    uint32_t version, header_size, flags;
    bool is_swapped;

    struct Process *process; /* the first that it tells of */
    uint64_t position;       /* all before it has been dealt with */
    uint64_t examined_size;  /* its size when it was last looked into */
    bool is_essential;       /* without it, what was delivered no longer holds */
    bool is_settled;         /* it can no longer change in place */
    bool is_cut_off;         /* it ends inside a record or chunk, for now */
    bool was_being_written;  /* when its writer ended, whose buffer still holds what it lacks */
    char *problem;           /* the first damage found, as a predicate: "is not a trace file" */
} TraceFile;

typedef struct {
    char *path;
    ARRAY(TraceFile *) files; /* in the order of trace_name_compare */
    ARRAY(TraceFile *) latest_by_name;
    StringPool names;
    const TraceFile *open_file;
    int descriptor;
    ARRAY(uint64_t) buffer;
} InputFolder;

/* Adds the files that have appeared. */
bool input_discover(InputFolder *folder, Error *error);
/* Brings the file's size up to date, and identifies it by its header if that is still to do.
 * False if it is gone: removed, replaced or shortened. */
bool input_update(InputFolder *folder, TraceFile *file);
/* Returns how many bytes there were. */
size_t input_read(InputFolder *folder, TraceFile *file, uint64_t offset, void *bytes, size_t size);
/* Reads into an aligned buffer, which lasts until the next call. `size` becomes what there was. */
void *input_load(InputFolder *folder, TraceFile *file, uint64_t offset, size_t *size);
/* A writer holds a lock on its file for as long as it lives. */
bool input_has_writer(const InputFolder *folder, const char *name);
/* Closes the open file, so that its space is freed if it is removed. */
void input_rest(InputFolder *folder);
void input_free(InputFolder *folder);

/* Keeps only a file's first problem. */
void file_problem(TraceFile *file, const char *format, ...) PRINTF_LIKE(2);

#endif
