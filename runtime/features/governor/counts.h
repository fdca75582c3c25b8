/* A thread's counters: a fact in the process file, so that they outlive the process like all else.
 * When more functions are counted than it has room for, the thread starts a larger one, and readers
 * add them up. */
#ifndef CALLSIGHT_FEATURES_GOVERNOR_COUNTS_H
#define CALLSIGHT_FEATURES_GOVERNOR_COUNTS_H

#include "../../core/record.h"
#include "../../core/sites.h"

enum {
    FEWEST_COUNTERS = 64,
    CELL_SIZE = 64,
    CELLS_MAPPED = 64 * KILOBYTE
};

/* Like totals, ended threads keep their own counters until the process file has this size. */
#define COUNTS_KEPT_APART (16 * MEGABYTE)

/* One step as far as a signal handler can tell. Only its own thread writes a counter. */
HOT void counter_add_one(uint64_t *counter)
{
#if defined(__x86_64__)
    __asm__ volatile("incq %0" : "+m"(*counter) : : "cc");
#elif UINTPTR_MAX > UINT32_MAX
    __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
#else
    const bool low = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    uint32_t *halves = (uint32_t *)counter;
    if (__atomic_add_fetch(&halves[low], 1, __ATOMIC_RELAXED) == 0)
        __atomic_add_fetch(&halves[!low], 1, __ATOMIC_RELAXED);
#endif
}

HOT uint64_t *counts_values(struct trace_counts *counts)
{
    return (uint64_t *)(counts + 1);
}

INTERNAL uint32_t counters_needed(uint32_t functions)
{
    uint32_t count = FEWEST_COUNTERS;
    while (count < functions)
        count *= 2;
    return count;
}

/* Needs the lock. */
INTERNAL void spare_put(struct spare **list, void *item)
{
    struct spare *spare = memory_take(sizeof *spare);
    if (!spare)
        return;
    spare->item = item;
    spare->next = *list;
    *list = spare;
}

/* NULL if there is none. Needs the lock. */
INTERNAL void *spare_take(struct spare **list)
{
    struct spare *spare = *list;
    void *item = spare ? spare->item : NULL;
    if (spare)
        *list = spare->next;
    memory_give(spare, sizeof *spare);
    return item;
}

/* Needs the lock. */
INTERNAL uint64_t **cell_take(void)
{
    struct governor_image *image = &IMAGE->governor;
    uint64_t **cell = spare_take(&image->spare_cells);
    if (cell)
        return cell;
    if (image->next_cell == image->end_of_cells) {
        char *cells = memory_map(CELLS_MAPPED);
        if (!cells) {
            capture_fail(ENOMEM);
            return NULL;
        }
        madvise(cells, CELLS_MAPPED, MADV_WIPEONFORK);
        image->next_cell = cells;
        image->end_of_cells = cells + CELLS_MAPPED;
    }
    image->next_cell += CELL_SIZE;
    return (void *)(image->next_cell - CELL_SIZE);
}

/* Puts in the trace which functions are counted. A fork child does so for its parent's. Needs the
 * lock. */
INTERNAL void counts_store_functions(void)
{
    struct governed *governed = GOVERNOR->newest_counted;
    for (; governed && governed->image != PROCESS->image_number;
         governed = governed->older_counted) {
        struct trace_counted fact = {{0, 0}, 0, 0, 0};
        const struct site *site = site_intern(governed->site);
        governed->image = PROCESS->image_number;
        fact.index = governed->index;
        fact.site = site ? site->id : 0;
        fact.time = clock_now();
        fact_add(TRACE_FACT_COUNTED, &fact, sizeof fact, NULL, 0);
    }
}

/* Counters of an ended thread, or new ones in a chunk of their own. Needs the lock. */
INTERNAL struct trace_counts *counts_take(uint32_t thread, uint32_t count)
{
    size_t size = sizeof(struct trace_counts) + count * sizeof(uint64_t);
    struct trace_counts *counts;
    struct trace_chunk *chunk;
    while ((counts = spare_take(&IMAGE->governor.spare_counts)) != NULL)
        if (counts->count >= count) {
            counts->last_thread = thread;
            return counts;
        }
    chunk = store_chunk(TRACE_CHUNK_FACTS, sizeof *chunk + size, 0);
    if (!chunk)
        return NULL;
    counts = record_begin(&chunk, TRACE_FACT_COUNTS, size);
    counts->id = ++IMAGE->governor.counts_made;
    counts->thread = counts->last_thread = thread;
    counts->count = count;
    record_commit(chunk, &counts->record);
    return counts;
}

/* TRACE_ONLY and TRACE_SKIP hold for counted calls too. */
INTERNAL void counts_follow_top(struct thread *thread)
{
    struct governor_thread *own = &thread->governor;
    uint32_t flags = thread->top->flags;
    bool is_wanted = !(flags & FRAME_SKIPPED) && (!SETTINGS->only || (flags & FRAME_WANTED));
    if (!own->counts)
        return;
    own->aim = is_wanted ? counts_values(own->counts) : GOVERNOR->discarded;
    if (thread->muted || (thread->detour & DETOUR_CLONED))
        cell_clear(thread); /* the slow path looks out for a new name, or for the clone's calls */
    else if (!local_get(LOCAL_IS_GUARDED))
        cell_point(thread, own->aim);
}

HOT bool counts_are_ready(const struct thread *thread, const struct governed *governed)
{
    const struct trace_counts *counts = thread->governor.counts;
    if (thread->detour & DETOUR_CLONED)
        return counts && governed->index < counts->count;
    return cell_counters() != NULL;
}

/* Gives the calling thread a counter for each counted function. Needs a guard; takes the lock. */
INTERNAL bool counts_open(struct thread *thread)
{
    struct governor_thread *own = &thread->governor;
    bool is_open;
    if (!thread_is_open(thread) && !record_open(thread, clock_now()))
        return false;
    lock();
    counts_store_functions();
    if (!own->counts || own->counts->count < GOVERNOR->counted_count)
        own->counts = counts_take(thread->fact->id, counters_needed(GOVERNOR->counted_count));
    if (!own->cell)
        own->cell = cell_take();
    is_open = own->counts && own->cell;
    if (is_open && is_recording())
        PUBLISH(*own->cell, GOVERNOR->discarded); /* until the guard ends */
    unlock();
    counts_follow_top(thread);
    return is_open;
}

/* Needs the lock. */
INTERNAL void counts_free(struct thread *thread)
{
    struct governor_thread *own = &thread->governor;
    uint64_t size = IMAGE->store.size;
    cell_clear(thread);
    if (own->cell)
        spare_put(&IMAGE->governor.spare_cells, own->cell);
    if (own->counts && (size >= COUNTS_KEPT_APART || size >= store_allowance() / 4))
        spare_put(&IMAGE->governor.spare_counts, own->counts);
}

#endif
