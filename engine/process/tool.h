/* Runs a short-lived tool (a compiler, ctags) to its end, with no shell in between.
 * Long or cancellable work is a job: see job.h. */
#ifndef ENGINE_PROCESS_TOOL_H
#define ENGINE_PROCESS_TOOL_H

#include "engine/base/text.h"

typedef struct {
    char *const *argv;  /* argv[0] is searched on PATH */
    const char *folder; /* NULL: the current one */
    const Text *input;  /* NULL: nothing */
} ToolCall;

typedef struct {
    int status; /* the exit code, or 128 + signal */
    Text output, errors;
} ToolResult;

/* Fails only if the tool cannot be started. Free the result either way. */
bool tool_run(const ToolCall *call, ToolResult *result, Error *error);
void tool_result_free(ToolResult *result);

#endif
