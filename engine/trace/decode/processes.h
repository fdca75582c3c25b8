/* Brings the processes that the files describe into the info: on one clock, with how they ended. */
#ifndef ENGINE_TRACE_DECODE_PROCESSES_H
#define ENGINE_TRACE_DECODE_PROCESSES_H

#include "engine/trace/decode/state.h"

/* Reads a trace.PID.ending. */
void processes_read_ending(TraceReader *reader, TraceFile *file);
/* Admits the new ones, and brings the rest up to date. Samples cannot be added to calls, so of
 * such a mix only the kind that was written last is admitted. */
void processes_update(TraceReader *reader);
/* The largest number of runs of one program, one after the other, and that program. */
size_t processes_count_runs(const TraceReader *reader, const char **program);
/* Whether a live process of that id has the file mapped. Unlike the id alone, this is not fooled
 * by a trace from another machine or an earlier boot, nor by exec. */
bool process_maps_file(uint32_t pid, const char *name);
/* Whether the server still has the connection that a stream file came from. */
bool stream_is_connected(const TraceReader *reader, const TraceFile *file);

#endif
