#include "engine/trace/write/output.h"

#include "engine/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool open_output(TraceOutput *output, char *path, int flags, Error *error)
{
    int descriptor = open(path, flags | O_WRONLY | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (descriptor < 0) {
        error_from_errno(error, "cannot write %s", path);
        free(path);
        return false;
    }
    *output = (TraceOutput){path, descriptor};
    return true;
}

bool trace_output_create(TraceOutput *output, const char *folder, const char *name, Error *error)
{
    char *path = path_join(folder, name);
    unlink(path);
    return open_output(output, path, O_CREAT | O_EXCL, error);
}

bool trace_output_reopen(TraceOutput *output, const char *folder, const char *name, Error *error)
{
    return open_output(output, path_join(folder, name), O_APPEND, error);
}

bool write_all(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written =
            TEMP_FAILURE_RETRY(write(descriptor, (const char *)bytes + done, size - done));
        if (written <= 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

bool trace_output_append(TraceOutput *output, const void *bytes, size_t size, Error *error)
{
    return write_all(output->descriptor, bytes, size) ||
           error_from_errno(error, "cannot write %s", output->path);
}

void trace_output_close(TraceOutput *output)
{
    if (output->path)
        close(output->descriptor);
    free(output->path);
    output->path = NULL;
}

void trace_output_remove(TraceOutput *output)
{
    if (output->path)
        unlink(output->path);
    trace_output_close(output);
}
