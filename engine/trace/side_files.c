#include "engine/trace/side_files.h"

#include "engine/base/text.h"
#include "engine/trace/write/output.h"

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

void switch_file_close(SwitchFile *file)
{
    if (file)
        trace_output_close(&file->output);
    free(file);
}
