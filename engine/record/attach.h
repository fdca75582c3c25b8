/* Recording a program that was started with TRACE_ENABLE=demand. */
#ifndef ENGINE_RECORD_ATTACH_H
#define ENGINE_RECORD_ATTACH_H

#include "engine/base/progress.h"
#include "engine/record/attachables.h"
#include "engine/record/capture.h"

#include <sys/types.h>

/* Finds what would make attach_record fail at once, without touching the process. */
bool attach_check(pid_t pid, Error *error);

typedef struct {
    pid_t pid;
    const char *folder;
    uint64_t timeout_ns;    /* 0: none */
    bool keep;              /* leaves earlier trace files in the folder */
    const Capture *capture; /* its overhead and the functions to time; may be NULL */
    const char *config;     /* for its `time` lines; may be NULL or missing */
} AttachOptions;

/* Blocks until the timeout, the program's end, or a cancel through `progress`; each is a success if
 * there is a trace. Otherwise the earlier trace is still in the folder. The recording also stops if
 * the calling thread dies. */
bool attach_record(const AttachOptions *options, const Progress *progress, bool *program_ended,
                   Error *error);

#endif
