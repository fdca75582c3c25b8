#include "engine/trace/legacy/program.h"

#include "engine/trace/catalog_modules.h"
#include "engine/trace/legacy/legacy.h"
#include "engine/trace/samples/sample_reader.h"

enum {
    MAX_BUILD_ID = 64,
    MAX_ANCESTORS = 8
};

bool legacy_program_write(const char *folder, uint32_t pid, const Binary *program, Error *error)
{
    StoredNames names = {0};
    stored_names_add_program(&names,
                             (StoredProgram){pid, binary_path(program), binary_build_id(program)});
    bool ok = stored_names_write(&names, folder, pid, error);
    stored_names_free(&names);
    return ok;
}

/* Of several runs in one folder, a process belongs to the last that started before it. */
static const StoredProgram *program_of(const StoredNames *names, uint32_t pid)
{
    const StoredProgram *nearest = NULL;
    ARRAY_EACH(program, &names->programs)
        if (!nearest || pid - program->pid < pid - nearest->pid)
            nearest = program;
    return nearest;
}

/* What the process was seen to run when its runtime started. A forked one has its parent's start.
 */
static const SampleModule *sampled_program(const SampleReader *seen, uint32_t pid,
                                           uint64_t start_ns)
{
    for (int ancestors = 0; pid && ancestors < MAX_ANCESTORS; ancestors++) {
        uint32_t parent_pid = 0;
        ARRAY_EACH(process, &seen->processes) {
            if (process->pid != pid || process->last_ns < start_ns ||
                process->module < FIRST_RECORDED_MODULE)
                continue;
            if (process->start_ns <= start_ns)
                return &seen->samples.modules.items[process->module];
            parent_pid = process->parent_pid;
        }
        pid = parent_pid;
    }
    return NULL;
}

ModuleId legacy_program_add_module(TraceReader *reader, uint32_t pid, uint64_t start_ns)
{
    const SampleModule *seen = sampled_program(reader->sampled, pid, start_ns);
    if (seen)
        return reader_add_module(reader,
                                 &(ModuleIdentity){seen->path, seen->build_id, seen->build_id_size,
                                                   .is_main_program = true});
    const StoredProgram *program = program_of(&catalog_modules(reader->catalog)->names, pid);
    uint8_t id[MAX_BUILD_ID];
    ModuleIdentity identity = {
        .path = program ? program->path : NULL, .build_id = id, .is_main_program = true};
    for (const char *hex = program ? program->build_id : "";
         hex[0] && hex[1] && identity.build_id_size < sizeof id; hex += 2)
        id[identity.build_id_size++] = (uint8_t)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
    return reader_add_module(reader, &identity);
}

static void drop_events(void *context, const EventBatch *batch)
{
    (void)context, (void)batch;
}

static void drop_totals(void *context, const ThreadTotals *totals)
{
    (void)context, (void)totals;
}

void legacy_resolve_sites(TraceReader *reader)
{
    static const TraceConsumer nobody = {.events = drop_events, .totals = drop_totals};
    if (legacy_bytes_due(reader))
        trace_reader_read(reader, &nobody, NULL, NULL);
}
