#include "engine/trace/decode/waits.h"

#include "engine/base/files.h"
#include "engine/trace/decode/bytes.h"
#include "engine/trace/decode/clock.h"
#include "engine/trace/reader.h"
#include "engine/trace/side_files.h"

enum {
    WAITS_PER_READ = 4096
};

static void add_wait(Waits *waits, const WaitRecord *record, uint64_t origin_ns)
{
    OffCpuSpan wait = {time_since(origin_ns, record->from_ns), time_since(origin_ns, record->to_ns),
                       record->was_preempted != 0};
    if (record->tid == SWITCHES_BEGUN_TID || record->tid == SWITCHES_ENDED_TID) {
        waits->unfinished_files += record->tid == SWITCHES_BEGUN_TID ? 1 : -1;
        return;
    }
    if (record->tid == 0 || waits->count == MAX_TRACE_WAITS) {
        waits->cut_time = waits->are_cut ? MIN(waits->cut_time, wait.from) : wait.from;
        waits->are_cut = true;
        return;
    }
    bool is_announcement = record->to_ns == record->from_ns;
    if (wait.to <= wait.from && !is_announcement)
        return;
    uint32_t list = id_map_get(&waits->by_tid, record->tid);
    if (list == NO_ID) {
        list = (uint32_t)waits->lists.count;
        ARRAY_EXTEND(&waits->lists, (size_t)list + 1);
        id_map_put(&waits->by_tid, record->tid, list);
    }
    if (is_announcement) {
        waits->lists.items[list].announced = (OffCpuSpan){wait.from, INT64_MAX, wait.was_preempted};
        return;
    }
    ARRAY_PUSH(&waits->lists.items[list], wait);
    waits->count++;
}

static void load_file(Waits *waits, InputFolder *folder, TraceFile *file, uint64_t origin_ns)
{
    for (;;) {
        size_t size = WAITS_PER_READ * sizeof(WaitRecord);
        WaitRecord *records = input_load(folder, file, file->position, &size);
        size_t count = size / sizeof *records;
        if (count == 0)
            return;
        for (size_t i = 0; i < count; i++) {
            if (file->is_swapped)
                swap_fields(&records[i], sizeof *records, "88 44");
            add_wait(waits, &records[i], origin_ns);
        }
        file->position += count * sizeof *records;
    }
}

static int compare_waits(const void *left, const void *right)
{
    const OffCpuSpan *a = left, *b = right;
    return COMPARE(a->from, b->from);
}

static void sort_if_needed(WaitList *list)
{
    for (size_t i = 1; i < list->count; i++) {
        if (list->items[i].from < list->items[i - 1].from) {
            ARRAY_SORT(list, compare_waits);
            return;
        }
    }
}

/* False if it is gone, so that the file is final. */
static bool await_recorder(InputFolder *folder, TraceFile *file, uint64_t until_ns)
{
    char *path = path_join(folder->path, file->name);
    switch_file_await(path, until_ns);
    bool is_at_work = !switch_file_is_abandoned(path);
    free(path);
    /* If the file has been replaced, the next scan must be the one to notice. */
    TraceFile now = *file;
    if (input_update(folder, &now))
        file->size = now.size;
    return is_at_work;
}

size_t waits_load(Waits *waits, InputFolder *folder, uint64_t origin_ns, uint64_t until_ns)
{
    size_t known = waits->count;
    int recorders = 0;
    ARRAY_EACH(file, &folder->files) {
        if ((*file)->format != FORMAT_SWITCHES || (*file)->is_gone)
            continue;
        recorders += await_recorder(folder, *file, until_ns);
        load_file(waits, folder, *file, origin_ns);
    }
    waits->lost_recorder = waits->unfinished_files > recorders;
    if (waits->count > known)
        ARRAY_EACH(list, &waits->lists)
            sort_if_needed(list);
    return waits->count - known;
}

const WaitList *waits_of(const Waits *waits, uint32_t tid)
{
    uint32_t list = id_map_get(&waits->by_tid, tid);
    return list == NO_ID ? NULL : &waits->lists.items[list];
}

void waits_free(Waits *waits)
{
    ARRAY_EACH(list, &waits->lists)
        ARRAY_FREE(list);
    ARRAY_FREE(&waits->lists);
    id_map_free(&waits->by_tid);
}
