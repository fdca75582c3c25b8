/* Records when the threads of a process and of its descendants were off the CPU, into the trace
 * folder's switch file. It needs no privilege up to kernel.perf_event_paranoid 2, and nothing runs
 * in the program: a thread of ours empties the kernel's buffers. */
#ifndef ENGINE_RECORD_SWITCHES_H
#define ENGINE_RECORD_SWITCHES_H

#include "engine/base/error.h"

#include <stdint.h>
#include <sys/types.h>

typedef struct SwitchRecorder SwitchRecorder;

/* `pid` is our child and has one thread. NULL, with the reason, where the kernel refuses. */
SwitchRecorder *switch_recorder_start(pid_t pid, const char *folder, uint64_t byte_limit,
                                      Error *error);
/* Writes what is left, and frees the recorder. */
void switch_recorder_stop(SwitchRecorder *recorder);

#endif
