#include "engine/trace/side_files.h"

#include "engine/base/text.h"
#include "engine/base/units.h"
#include "engine/trace/write/output.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#define AWAIT_NS (500 * NS_PER_MS)

enum {
    AWAIT_STEP_MS = 5
};

struct SwitchFile {
    TraceOutput output;
};

static bool create(TraceOutput *output, const char *folder, uint32_t pid, const char *suffix,
                   const SideFileHeader *header, Error *error)
{
    char *name = string_format("trace.%u.%s", pid, suffix);
    bool ok = trace_output_create(output, folder, name, error) &&
              trace_output_append(output, header, sizeof *header, error);
    free(name);
    if (!ok)
        trace_output_remove(output);
    return ok;
}

bool ending_file_write(const char *folder, const EndingRecord *ending, Error *error)
{
    static const SideFileHeader header = {SIDE_MAGIC_ENDING, SIDE_FILE_VERSION, sizeof *ending};
    TraceOutput output = {0};
    bool ok = create(&output, folder, ending->pid, "ending", &header, error) &&
              trace_output_append(&output, ending, sizeof *ending, error);
    trace_output_close(&output);
    return ok;
}

SwitchFile *switch_file_create(const char *folder, uint32_t pid, Error *error)
{
    static const SideFileHeader header = {SIDE_MAGIC_SWITCHES, SIDE_FILE_VERSION,
                                          sizeof(WaitRecord)};
    SwitchFile *file = NEW(SwitchFile);
    if (create(&file->output, folder, pid, "switches", &header, error))
        return file;
    free(file);
    return NULL;
}

bool switch_file_append(SwitchFile *file, const WaitRecord *records, size_t count, Error *error)
{
    return trace_output_append(&file->output, records, count * sizeof *records, error);
}

void switch_file_set_stored_until(SwitchFile *file, uint64_t time_ns)
{
    int fd = file->output.descriptor;
    bool is_all = time_ns == SWITCHES_ALL_STORED;
    if (!is_all)
        fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK, .l_start = (off_t)time_ns});
    fcntl(fd, F_OFD_SETLK,
          &(struct flock){.l_type = F_UNLCK, .l_len = is_all ? 0 : (off_t)time_ns});
}

void switch_file_await(const char *path, uint64_t time_ns)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    for (uint64_t start = clock_now_ns(); clock_now_ns() - start < AWAIT_NS;) {
        struct flock missing = {.l_type = F_RDLCK, .l_len = (off_t)time_ns};
        if (fcntl(fd, F_OFD_GETLK, &missing) != 0 || missing.l_type == F_UNLCK)
            break;
        poll(NULL, 0, AWAIT_STEP_MS);
    }
    close(fd);
}

bool switch_file_is_abandoned(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    struct flock missing = {.l_type = F_RDLCK};
    bool is_abandoned = fcntl(fd, F_OFD_GETLK, &missing) == 0 && missing.l_type == F_UNLCK;
    close(fd);
    return is_abandoned;
}

void switch_file_close(SwitchFile *file)
{
    if (file)
        trace_output_close(&file->output);
    free(file);
}
