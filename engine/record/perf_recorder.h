/* A `perf record` that traces the branches of another process. It is a job of its own, not the
 * program's parent, so the program's signals, terminal and exit status are as they would be without
 * it. */
#ifndef ENGINE_RECORD_PERF_RECORDER_H
#define ENGINE_RECORD_PERF_RECORDER_H

#include "engine/base/progress.h"
#include "engine/import/perf_backend.h"

#include <sys/types.h>

typedef struct PerfRecorder PerfRecorder;

/* Returns once perf records. Its file lies in `folder`, which must exist, and has no name. */
PerfRecorder *perf_recorder_start(pid_t pid, const char *folder, Error *error);
/* Until the process ends, the timeout passes (unless that is 0), or `progress` cancels. */
void perf_recorder_wait(PerfRecorder *recorder, uint64_t timeout_ns, const Progress *progress);
/* Saves the latest branches. */
void perf_recorder_snapshot(PerfRecorder *recorder);
/* Stops perf, and replaces the folder's trace by what it recorded of `command`. */
bool perf_recorder_finish(PerfRecorder *recorder, const char *command, const Progress *progress,
                          Error *error);
void perf_recorder_free(PerfRecorder *recorder);

#endif
