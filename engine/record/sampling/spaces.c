#include "engine/record/sampling/spaces.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/base/units.h"
#include "engine/process/live_process.h"
#include "engine/symbols/sorted.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define LOOK_AGAIN_NS (20 * NS_PER_MS)
#define VDSO "[vdso]"
#define STUBS_MARK "CSSTUBS"

enum {
    MAX_MAPS_SIZE = 64 << 20,
    STUBS_PAGE = 4096,
    LARGEST_STUBS_MAPPING = 1 << 20 /* all there is to go by, once a process has ended */
};

void spaces_free(Spaces *spaces)
{
    ARRAY_EACH(file, &spaces->files) {
        unwind_table_close((*file)->table);
        plan_file_close((*file)->plan);
        free((*file)->path);
        free(*file);
    }
    ARRAY_EACH(space, &spaces->spaces) {
        ARRAY_FREE(&(*space)->mappings);
        free(*space);
    }
    ARRAY_EACH(thread, &spaces->threads) {
        ARRAY_FREE(&(*thread)->last_stack);
        free(*thread);
    }
    ARRAY_FREE(&spaces->files);
    ARRAY_FREE(&spaces->spaces);
    ARRAY_FREE(&spaces->threads);
    id_map_free(&spaces->file_by_hash);
    id_map_free(&spaces->space_by_pid);
    id_map_free(&spaces->thread_by_tid);
}

Space *spaces_process(Spaces *spaces, uint32_t pid)
{
    uint32_t index = id_map_get(&spaces->space_by_pid, pid);
    if (index != NO_ID)
        return spaces->spaces.items[index];
    Space *space = NEW(Space);
    *space = (Space){.pid = pid, .number = NO_ID};
    id_map_put(&spaces->space_by_pid, pid, (uint32_t)spaces->spaces.count);
    ARRAY_PUSH(&spaces->spaces, space);
    return space;
}

SampledThread *spaces_thread(Spaces *spaces, uint32_t tid)
{
    uint32_t index = id_map_get(&spaces->thread_by_tid, tid);
    if (index != NO_ID)
        return spaces->threads.items[index];
    SampledThread *thread = NEW(SampledThread);
    *thread = (SampledThread){
        .tid = tid, .number = NO_ID, .process_number = NO_ID, .turn = (uint32_t)hash_number(tid)};
    id_map_put(&spaces->thread_by_tid, tid, (uint32_t)spaces->threads.count);
    ARRAY_PUSH(&spaces->threads, thread);
    return thread;
}

void spaces_exec(Spaces *spaces, uint32_t pid, uint64_t time_ns)
{
    Space *space = spaces_process(spaces, pid);
    ARRAY_FREE(&space->mappings);
    *space =
        (Space){.pid = pid, .parent_pid = space->parent_pid, .number = NO_ID, .start_ns = time_ns};
}

void spaces_fork(Spaces *spaces, uint32_t pid, uint32_t parent_pid, uint64_t time_ns)
{
    spaces_exec(spaces, pid, time_ns);
    const Space *parent = spaces_process(spaces, parent_pid);
    Space *child = spaces_process(spaces, pid);
    child->parent_pid = parent_pid;
    child->program = parent->program;
    ARRAY_EACH(mapping, &parent->mappings)
        ARRAY_PUSH(&child->mappings, *mapping);
}

/* Threads that outlive the first make us read their maps again. */
void spaces_exit(Spaces *spaces, uint32_t pid, uint32_t tid)
{
    ARRAY_FREE(&spaces_thread(spaces, tid)->last_stack);
    if (pid == tid)
        ARRAY_FREE(&spaces_process(spaces, pid)->mappings);
}

void thread_rename(SampledThread *thread, const char *name)
{
    if (strncmp(thread->name, name, sizeof thread->name - 1) == 0)
        return;
    snprintf(thread->name, sizeof thread->name, "%.*s", THREAD_NAME_BYTES - 1, name);
    thread->is_name_written = false;
}

static MappedFile *file_named(Spaces *spaces, const char *path, uint64_t inode)
{
    if ((*path != '/' || path[1] == '/') && strcmp(path, VDSO) != 0)
        return NULL;
    uint64_t key = hash_string(hash_number(inode), path);
    uint32_t index = id_map_get(&spaces->file_by_hash, key);
    if (index != NO_ID)
        return spaces->files.items[index];
    MappedFile *file = NEW(MappedFile);
    file->path = string_copy(path);
    file->plan = string_ends_with(path, PLAN_SUFFIX) ? plan_file_open(path) : NULL;
    file->number = NO_ID;
    id_map_put(&spaces->file_by_hash, key, (uint32_t)spaces->files.count);
    ARRAY_PUSH(&spaces->files, file);
    return file;
}

void spaces_map(Spaces *spaces, Space *space, Mapping mapping, const char *path, uint64_t inode)
{
    mapping.file = file_named(spaces, path, inode);
    if (!space->program && *path == '/' && !path_is_loader(path))
        space->program = mapping.file;
    Mapping rest = {0};
    size_t kept = 0;
    ARRAY_EACH(old, &space->mappings) {
        if (old->start < mapping.end && old->end > mapping.end)
            rest = (Mapping){mapping.end, old->end, old->file_offset + (mapping.end - old->start),
                             old->file};
        if (old->start < mapping.end)
            old->end = MIN(old->end, mapping.start);
        if (old->start < old->end)
            space->mappings.items[kept++] = *old;
    }
    space->mappings.count = kept;
    ARRAY_PUSH(&space->mappings, mapping);
    if (rest.end)
        ARRAY_PUSH(&space->mappings, rest);
    ARRAY_SORT(&space->mappings, compare_addresses);
}

void spaces_map_all(Spaces *spaces, Space *space, const char *maps)
{
    StringList lines = {0};
    string_list_split(&lines, maps, "\n");
    ARRAY_EACH(line, &lines) {
        Mapping mapping = {0};
        char access[5];
        uint64_t inode;
        int path = 0;
        // NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers
        if (sscanf(*line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
                   &mapping.start, &mapping.end, access, &mapping.file_offset, &inode,
                   &path) == 5 &&
            strchr(access, 'x'))
            spaces_map(spaces, space, mapping, *line + path, inode);
    }
    string_list_free(&lines);
}

bool spaces_look_again(Spaces *spaces, Space *space, uint32_t tid)
{
    uint64_t start_ns = clock_now_ns();
    if (start_ns < space->next_look_ns)
        return false;
    uint64_t cpu_ns = thread_cpu_ns();
    char *path = string_format("/proc/%u/maps", tid);
    Text maps = {0};
    if (file_read(path, MAX_MAPS_SIZE, &maps, NULL))
        spaces_map_all(spaces, space, text_string(&maps));
    text_free(&maps);
    free(path);
    /* Reading holds up the program's own mmap calls, so it takes 1% of the time at most. */
    space->next_look_ns = start_ns + MAX(LOOK_AGAIN_NS, 100 * (thread_cpu_ns() - cpu_ns));
    return true;
}

void spaces_add_running(Spaces *spaces, uint32_t pid)
{
    char *tasks = string_format("/proc/%u/task", pid);
    StringList names = {0};
    folder_list(tasks, &names, NULL);
    ARRAY_EACH(name, &names) {
        char *path = string_format("%s/%s/comm", tasks, *name);
        Text line = {0};
        uint64_t tid;
        if (parse_count(*name, &tid) && file_read(path, MAX_MAPS_SIZE, &line, NULL)) {
            text_truncate(&line, strcspn(text_string(&line), "\n"));
            thread_rename(spaces_thread(spaces, (uint32_t)tid), text_string(&line));
        }
        text_free(&line);
        free(path);
    }
    string_list_free(&names);
    free(tasks);
    spaces_look_again(spaces, spaces_process(spaces, pid), pid);
}

static UnwindTable *table_of(MappedFile *file)
{
    if (!file->was_opened)
        file->table = strcmp(file->path, VDSO) == 0 ? unwind_table_open_vdso()
                                                    : unwind_table_open(file->path, NULL);
    file->was_opened = true;
    return file->table;
}

static uint32_t write_file(Spaces *spaces, MappedFile *file)
{
    if (!file)
        return MODULE_UNKNOWN_CODE;
    if (file->number == NO_ID) {
        table_of(file);
        file->number = sample_write_module(spaces->writer, file->path,
                                           file->table ? unwind_table_build_id(file->table) : "");
    }
    return file->number;
}

/* The governor's stubs lie in memory of no file, as a JIT's code does, but each page is marked. */
static uint32_t module_of_memory(const Space *space, Mapping *mapping, uint64_t address)
{
    if (!mapping->was_read) {
        char *path = string_format("/proc/%u/mem", space->pid), mark[sizeof STUBS_MARK];
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        bool is_read = fd >= 0 && pread(fd, mark, sizeof mark,
                                        (off_t)(address - address % STUBS_PAGE)) == sizeof mark;
        mapping->holds_stubs = is_read ? memcmp(mark, STUBS_MARK, sizeof mark) == 0
                                       : mapping->end - mapping->start <= LARGEST_STUBS_MAPPING;
        mapping->was_read = true;
        if (fd >= 0)
            close(fd);
        free(path);
    }
    return mapping->holds_stubs ? MODULE_OUR_STUBS : MODULE_UNKNOWN_CODE;
}

static bool is_planned(MappedFile *file, const PlanFile *plan)
{
    const char *name = plan_file_binary(plan);
    return string_equal(name, file->path) ||
           (!file->plan && table_of(file) &&
            string_equal(name, unwind_table_build_id(file->table)));
}

/* A stub stands for an instruction of the binary that was patched, unless it is counting. */
static CodePlace locate_in_plan(Spaces *spaces, const Space *space, const PlanFile *plan,
                                uint64_t offset)
{
    const struct plan_origin *origin = plan_file_origin(plan, offset);
    ARRAY_EACH(mapping, &space->mappings) {
        MappedFile *file = mapping->file;
        if (origin && !origin->is_slot && file && is_planned(file, plan))
            return (CodePlace){write_file(spaces, file), origin->address, file->table};
    }
    return (CodePlace){.module = MODULE_OUR_STUBS};
}

bool spaces_locate(Spaces *spaces, const Space *space, uint64_t address, CodePlace *place)
{
    Mapping *mapping = (Mapping *)LAST_UP_TO(&space->mappings, address);
    if (!mapping || address >= mapping->end)
        return false;
    if (mapping->file && mapping->file->plan) {
        *place = locate_in_plan(spaces, space, mapping->file->plan,
                                address - mapping->start + mapping->file_offset);
        return true;
    }
    *place = (CodePlace){.module = mapping->file ? write_file(spaces, mapping->file)
                                                 : module_of_memory(space, mapping, address)};
    if (mapping->file && mapping->file->table) {
        place->table = mapping->file->table;
        place->address =
            unwind_table_address_of(place->table, address - mapping->start + mapping->file_offset);
    }
    return true;
}

uint32_t spaces_write_thread(Spaces *spaces, Space *space, SampledThread *thread)
{
    if (space->number == NO_ID) {
        char *command = live_process_command((pid_t)space->pid);
        space->number =
            sample_write_process(spaces->writer, space->pid, space->parent_pid, space->start_ns,
                                 write_file(spaces, space->program), command);
        free(command);
    }
    if (thread->process_number != space->number) {
        thread->process_number = space->number;
        thread->number = sample_write_thread(spaces->writer, space->number, thread->tid);
        thread->is_name_written = false;
        thread->last_stack.count = 0;
    }
    if (!thread->is_name_written)
        sample_write_name(spaces->writer, thread->number, thread->name);
    thread->is_name_written = true;
    return thread->number;
}
