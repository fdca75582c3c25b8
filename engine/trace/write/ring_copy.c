/* A ring is a set of chunks in the process's file, which its threads write over in turn and without
 * a lock. Each chunk's header is therefore read before and after its payload, and the payload
 * counts only if the thread and the sequence number stayed the same. Of a thread's chunks, the
 * newest unbroken run is kept. A thread that lost more than half of them meanwhile is tried again
 * in a later round. */
#include "engine/trace/write/ring_copy.h"

#include "engine/base/files.h"
#include "engine/base/id_map.h"
#include "engine/base/units.h"
#include "engine/trace/chunked/layout.h"
#include "engine/trace/folder.h"
#include "engine/trace/legacy/format.h"
#include "engine/trace/write/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_ROUNDS = 8
};

typedef struct {
    struct trace_chunk header;
    int source;
    off_t offset;
} RingSlot;

typedef ARRAY(RingSlot) RingSlots;

typedef struct {
    ARRAY(int) sources; /* the process file, and any annex beside it */
    int target;
    bool is_swapped;
    struct trace_file_header file;
    struct trace_process process;
    uint64_t image;
    uint32_t number;
    IdMap copied_threads;
} RingCopy;

static bool read_header(const RingCopy *copy, const RingSlot *slot, struct trace_chunk *header)
{
    if (pread(slot->source, header, CHUNK_HEADER_SIZE, slot->offset) != CHUNK_HEADER_SIZE)
        return false;
    chunk_header_swap(header, copy->is_swapped);
    return TRACE_CHUNK_IS_VALID(header);
}

static RingSlot first_slot(const RingCopy *copy, int source)
{
    uint32_t size = 0;
    if (pread(source, &size, sizeof size, offsetof(struct trace_file_header, header_size)) < 0)
        size = 0;
    return (RingSlot){.source = source,
                      .offset = copy->is_swapped ? __builtin_bswap32(size) : size};
}

/* The runtime's first record is the process fact. An annex may have several of one pid, after an
 * exec, and the last is that of the running program. */
static bool read_process(RingCopy *copy, uint32_t pid)
{
    int source = copy->sources.items[0];
    if (pread(source, &copy->file, sizeof copy->file, 0) != sizeof copy->file)
        return false;
    copy->is_swapped = version_is_swapped(copy->file.version);
    for (RingSlot slot = first_slot(copy, source); read_header(copy, &slot, &slot.header);
         slot.offset += slot.header.size) {
        struct trace_process fact;
        if (slot.header.type != TRACE_CHUNK_FACTS || slot.header.used < sizeof fact ||
            pread(source, &fact, sizeof fact, slot.offset + CHUNK_HEADER_SIZE) != sizeof fact)
            continue;
        if (copy->is_swapped)
            swap_fields(&fact, sizeof fact, PROCESS_FACT_LAYOUT);
        if (fact.record.type == TRACE_FACT_PROCESS && fact.pid == pid) {
            copy->process = fact;
            copy->image = slot.header.process;
        }
    }
    return copy->image != 0;
}

static uint64_t own_cycles(void)
{
    uint64_t cycles = 0;
#if defined(__x86_64__)
    cycles = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
#endif
    return cycles;
}

/* The anchors give an estimate. Our own counter is exact, unless the process is emulated. */
static uint64_t ticks_now(const struct trace_process *process)
{
    struct trace_anchor start = process->start, latest = process->latest[process->latest_index & 1];
    double rate = share_of(latest.ticks - start.ticks, latest.ns - start.ns);
    uint64_t passed = (uint64_t)((double)subtract_or_zero(clock_now_ns(), latest.ns) * rate);
    uint64_t estimate = latest.ticks + passed, cycles = own_cycles();
    bool agrees = MAX(cycles, estimate) - MIN(cycles, estimate) < passed / 16;
    return process->clock == TRACE_CLOCK_CYCLES && agrees ? cycles : estimate;
}

static int compare_slots(const void *left, const void *right)
{
    const struct trace_chunk *a = &((const RingSlot *)left)->header,
                             *b = &((const RingSlot *)right)->header;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
                                  : COMPARE(a->sequence, b->sequence);
}

static RingSlots list_slots(const RingCopy *copy)
{
    RingSlots slots = {0};
    ARRAY_EACH(source, &copy->sources)
        for (RingSlot slot = first_slot(copy, *source); read_header(copy, &slot, &slot.header);
             slot.offset += slot.header.size)
            if (slot.header.type == TRACE_CHUNK_EVENTS && slot.header.used &&
                slot.header.process == copy->image && !slot.header.snapshot &&
                id_map_get(&copy->copied_threads, slot.header.thread) == NO_ID)
                ARRAY_PUSH(&slots, slot);
    ARRAY_SORT(&slots, compare_slots);
    return slots;
}

static bool is_unchanged(const RingCopy *copy, const RingSlot *slot, struct trace_chunk *now)
{
    return read_header(copy, slot, now) && now->thread == slot->header.thread &&
           now->sequence == slot->header.sequence && now->used >= slot->header.used;
}

/* False if the writer has come round to it. One that has a successor is whole by now. */
static bool add_chunk(const RingCopy *copy, RingSlot slot, bool is_last, Text *bytes)
{
    struct trace_chunk header;
    if (!is_unchanged(copy, &slot, &header))
        return false;
    header.used = is_last ? slot.header.used : header.used;
    slot.header = header;
    header = chunk_header_sealed(header);
    size_t size = header.size;
    char *chunk = memory_alloc(1, size);
    struct trace_chunk after;
    bool is_intact = pread(slot.source, chunk + CHUNK_HEADER_SIZE, header.used,
                           slot.offset + CHUNK_HEADER_SIZE) == (ssize_t)header.used &&
                     is_unchanged(copy, &slot, &after);
    header.snapshot = copy->number;
    chunk_header_swap(&header, copy->is_swapped);
    memcpy(chunk, &header, CHUNK_HEADER_SIZE);
    if (is_intact)
        text_add_bytes(bytes, chunk, size);
    free(chunk);
    return is_intact;
}

/* Oldest first, to stay ahead of the writer. Keeps the newest unbroken run, and counts it. */
static size_t gather_thread(const RingCopy *copy, const RingSlot *slots, size_t count, Text *bytes)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || slots[i].header.sequence != slots[i - 1].header.sequence + 1) {
            text_truncate(bytes, 0);
            kept = 0;
        }
        kept = add_chunk(copy, slots[i], i + 1 == count, bytes) ? kept + 1 : 0;
    }
    return kept;
}

/* A thread that wrote over much of its ring meanwhile is left for the next round. */
static bool copy_round(RingCopy *copy, bool is_last_round, bool *is_done)
{
    RingSlots slots = list_slots(copy);
    Text bytes = {0};
    bool ok = true;
    *is_done = true;
    for (size_t first = 0, end = 0; ok && first < slots.count; first = end) {
        uint32_t thread = slots.items[first].header.thread;
        while (end < slots.count && slots.items[end].header.thread == thread)
            end++;
        size_t kept = gather_thread(copy, &slots.items[first], end - first, &bytes);
        if (kept && (is_last_round || 2 * kept >= end - first)) {
            id_map_put(&copy->copied_threads, thread, 0);
            ok = write_all(copy->target, bytes.data, bytes.length);
        } else {
            *is_done = false;
        }
    }
    text_free(&bytes);
    ARRAY_FREE(&slots);
    return ok;
}

/* As in the runtime, the file reads as empty until its first chunk gets its magic. */
static bool write_snapshot(RingCopy *copy, enum trace_trigger trigger)
{
    struct {
        struct trace_file_header file;
        struct trace_chunk chunk;
        struct trace_snapshot fact;
    } opening = {copy->file,
                 {.type = TRACE_CHUNK_FACTS,
                  .size = CHUNK_HEADER_SIZE + sizeof opening.fact,
                  .used = sizeof opening.fact,
                  .process = copy->image},
                 {{TRACE_FACT_SNAPSHOT, sizeof opening.fact},
                  copy->number,
                  trigger,
                  .time = ticks_now(&copy->process)}};
    struct trace_chunk padding = chunk_header_sealed((struct trace_chunk){0});
    if (copy->is_swapped)
        swap_fields(&opening.file, sizeof opening.file, OPENING_LAYOUT);
    opening.file.header_size = sizeof opening.file;
    opening.file.flags &= ~(uint32_t)(TRACE_FILE_IN_PLACE | TRACE_FILE_SHARED);
    opening.file.sequence = copy->number;
    if (copy->is_swapped)
        swap_fields(&opening.file, sizeof opening.file, OPENING_LAYOUT);
    chunk_header_swap(&opening.chunk, copy->is_swapped);
    chunk_header_swap(&padding, copy->is_swapped);
    if (copy->is_swapped)
        swap_fields(&opening.fact, sizeof opening.fact, SNAPSHOT_FACT_LAYOUT);

    bool ok = write_all(copy->target, &opening, sizeof opening), is_done = false;
    for (int round = 1; ok && !is_done && round <= MAX_ROUNDS; round++)
        ok = copy_round(copy, round == MAX_ROUNDS, &is_done);
    return ok &&
           pwrite(copy->target, &padding.magic, sizeof padding.magic, sizeof opening.file) > 0 &&
           write_all(copy->target, &padding, sizeof padding);
}

static bool save(RingCopy *copy, const char *folder, enum trace_trigger trigger, Error *error)
{
    char *path = NULL;
    do {
        free(path);
        path =
            string_format("%s/trace.snapshot.%u.%u.bin", folder, copy->process.pid, ++copy->number);
        copy->target = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    } while (copy->target < 0 && errno == EEXIST);
    bool ok = (copy->target >= 0 && write_snapshot(copy, trigger)) ||
              error_from_errno(error, "cannot write %s", path);
    if (copy->target >= 0) {
        close(copy->target);
        if (!ok)
            unlink(path);
    }
    free(path);
    return ok;
}

static bool add_source(RingCopy *copy, const char *path)
{
    int source = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (source >= 0)
        ARRAY_PUSH(&copy->sources, source);
    return source >= 0;
}

/* Finds the annex, and a number above those of all processes, which a reader will then keep. */
static void survey_folder(RingCopy *copy, const char *folder, const char *process_file)
{
    StringList names = {0};
    uint32_t snapshots = 0;
    trace_folder_list(folder, &names, NULL);
    ARRAY_EACH(name, &names) {
        TraceName parsed;
        char *path = path_join(folder, *name);
        trace_name_parse(*name, &parsed);
        if (parsed.is_open_annex && strcmp(*name, path_base_name(process_file)) != 0)
            add_source(copy, path);
        snapshots += parsed.kind == TRACE_NAME_SNAPSHOT;
        free(path);
    }
    copy->number = snapshots;
    string_list_free(&names);
}

bool ring_copy(const char *process_file, uint32_t pid, enum trace_trigger trigger, uint32_t *number,
               Error *error)
{
    RingCopy copy = {0};
    if (!add_source(&copy, process_file))
        return error_from_errno(error, "cannot read %s", process_file);
    char *folder = path_folder(process_file);
    survey_folder(&copy, folder, process_file);
    bool ok = read_process(&copy, pid) && copy.process.mode == TRACE_MODE_RING
                  ? save(&copy, folder, trigger, error)
                  : error_set(error, ERROR_UNSUPPORTED, "%s holds no ring", process_file);
    *number = copy.number;
    free(folder);
    id_map_free(&copy.copied_threads);
    ARRAY_EACH(source, &copy.sources)
        close(*source);
    ARRAY_FREE(&copy.sources);
    return ok;
}
