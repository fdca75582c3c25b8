#include "engine/process/tool.h"

#include "engine/process/child.h"

#include <sys/mman.h>
#include <unistd.h>

static void read_back(int fd, Text *text)
{
    char block[16384];
    ssize_t size;
    text_add(text, "");
    while ((size = pread(fd, block, sizeof block, (off_t)text->length)) > 0)
        text_add_bytes(text, block, (size_t)size);
}

/* The three streams are files in memory: unlike pipes they cannot fill up and deadlock. */
bool tool_run(const ToolCall *call, ToolResult *result, Error *error)
{
    *result = (ToolResult){.status = 127};
    int streams[3];
    bool ok = true;
    for (int i = 0; i < 3; i++) {
        streams[i] = memfd_create("callsight-tool", MFD_CLOEXEC);
        ok = ok && streams[i] >= 0;
    }
    if (ok && call->input)
        ok = pwrite(streams[0], text_string(call->input), call->input->length, 0) ==
             (ssize_t)call->input->length;
    if (ok)
        ok =
            child_run(&(ChildOptions){call->argv, call->folder, streams[0], streams[1], streams[2]},
                      &result->status, error);
    else
        error_from_errno(error, "cannot run %s", call->argv[0]);
    read_back(streams[1], &result->output);
    read_back(streams[2], &result->errors);
    for (int i = 0; i < 3; i++)
        if (streams[i] >= 0)
            close(streams[i]);
    return ok;
}

void tool_result_free(ToolResult *result)
{
    text_free(&result->output);
    text_free(&result->errors);
}
