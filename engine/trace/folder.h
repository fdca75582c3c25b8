/* Which files of a folder belong to a trace. Only names are looked at. */
#ifndef ENGINE_TRACE_FOLDER_H
#define ENGINE_TRACE_FOLDER_H

#include "engine/base/text.h"

#include <stdint.h>

typedef enum {
    TRACE_NAME_SEGMENT,  /* trace.PID.TID.SEQ.bin; version 1 has no SEQ */
    TRACE_NAME_STREAM,   /* trace.stream.ID.SEQ.bin; likewise */
    TRACE_NAME_SUMMARY,  /* trace.summary.PID.N.bin */
    TRACE_NAME_ANNEX,    /* trace.PID.annex.SEQ.bin; it goes on where the files above end */
    TRACE_NAME_SNAPSHOT, /* trace.snapshot.PID.N.bin */
    TRACE_NAME_ENDING,   /* trace.PID.ending */
    TRACE_NAME_SWITCHES, /* trace.PID.switches */
    TRACE_NAME_NAMES,    /* trace.PID.names */
    TRACE_NAME_SAMPLES,  /* trace.PID.samples */
    TRACE_NAME_SAMPLED,  /* trace.sampled.PID.bin: the same, as a trace by itself */
} TraceNameKind;

typedef struct {
    TraceNameKind kind;
    uint64_t owner; /* PID or ID; an ID that is not a number is hashed */
    uint64_t tid;   /* of a segment */
    uint64_t sequence;
    bool is_open_annex; /* trace.PID.annex, as it is called until its run has ended */
} TraceName;

/* False if `name` is not that of a trace file. */
bool trace_name_parse(const char *name, TraceName *parsed);
/* By kind, then as numbers. */
int trace_name_compare(const TraceName *a, const TraceName *b);
/* The files of side_files.h, which hold no calls, and an open annex, which mostly holds none. */
bool trace_name_is_side_file(const TraceName *name);

/* Adds the names of the trace files, side files too. A missing folder has none. */
bool trace_folder_list(const char *folder, StringList *names, Error *error);
/* Whether any file there may hold calls. */
bool trace_folder_has_trace(const char *folder);
/* Removes the trace files, and nothing else. */
bool trace_folder_clear(const char *folder, Error *error);

#endif
