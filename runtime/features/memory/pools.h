/* The live blocks of a pool, and what their coming and going does to its facts.
 *
 * A peak is a moment of the whole process, so one lock orders all of a pool's changes. Nothing is
 * copied when the peak rises. Each path's sums note what they held at the latest peak just before
 * they next change, which keeps the facts true at every moment, and so after SIGKILL. */
#ifndef CALLSIGHT_FEATURES_MEMORY_POOLS_H
#define CALLSIGHT_FEATURES_MEMORY_POOLS_H

#include "../../core/acquire.h"
#include "../../sinks/store.h"

#define SPREADING_FACTOR 0x9e3779b97f4a7c15U

enum {
    FIRST_TABLE_BITS = 10,
    FIRST_POINT_SHIFT = 10,
    POOL_SPINS = 200,
    POOL_DOZE_NS = 50000,
    DOZES_A_NAP = 20,
    POOL_NAPS = 5000
};

struct block {
    uintptr_t address; /* 0 in a free place of the table */
    size_t size;
    struct trace_heap_sums *sums;
};

struct pool {
    pthread_t owner; /* of its lock */
    bool is_stuck;
    struct trace_pool *fact;
    struct block *table; /* by a hash of the address, or in the next free place */
    unsigned table_bits;
    size_t count;
    struct pool *next;
};

/* Under a guard and with the thread, so that it is recorded as a stall of ours and not as a wait of
 * the program. Signals get their turn between naps. */
INTERNAL void pool_nap(void *argument)
{
    const struct pool *pool = argument;
    const long doze[2] = {0, POOL_DOZE_NS};
    struct thread *thread = thread_acquire();
    uint32_t never_woken = 0, dozes;
    for (dozes = 0; dozes < DOZES_A_NAP && LOAD(pool->owner); dozes++)
        syscall(SYS_futex, &never_woken, (long)FUTEX_WAIT_IN_PROCESS, 0L, doze);
    if (thread)
        thread_release(thread);
}

/* The holder may have been left by a jump out of a signal handler, so the wait is bounded. */
OUT_OF_LINE bool pool_await(struct pool *pool, pthread_t self)
{
    int tries;
    for (tries = 0; LOAD(pool->owner) != self && !LOAD(pool->is_stuck); tries++) {
        if (!LOAD(pool->owner) && __sync_bool_compare_and_swap(&pool->owner, 0, self))
            return true;
        if (tries > POOL_SPINS + POOL_NAPS)
            PUBLISH(pool->is_stuck, true);
        if (tries > POOL_SPINS)
            guard_run(pool_nap, pool);
    }
    pool->fact->missed++;
    return false;
}

/* False in a signal handler that has interrupted the holder. Not for under a guard. */
HOT bool pool_lock(struct pool *pool)
{
    pthread_t self = pthread_self();
    return LIKELY(__sync_bool_compare_and_swap(&pool->owner, 0, self)) || pool_await(pool, self);
}

HOT void pool_unlock(struct pool *pool)
{
    PUBLISH(pool->owner, 0);
}

HOT size_t pool_capacity(const struct pool *pool)
{
    return (size_t)1 << pool->table_bits;
}

HOT size_t block_home(const struct pool *pool, uintptr_t address)
{
    return (size_t)((uint64_t)address * SPREADING_FACTOR >> (64 - pool->table_bits));
}

/* Where the block is, or else would be. This and all that follows needs the pool's lock. */
HOT struct block *block_place(const struct pool *pool, uintptr_t address)
{
    size_t at = block_home(pool, address);
    while (pool->table[at].address && pool->table[at].address != address)
        at = (at + 1) & (pool_capacity(pool) - 1);
    return &pool->table[at];
}

/* Moves later blocks up, so that no search ends early at the gap. */
INTERNAL void block_remove(struct pool *pool, const struct block *block)
{
    size_t mask = pool_capacity(pool) - 1, gap = (size_t)(block - pool->table), at;
    for (at = (gap + 1) & mask; pool->table[at].address; at = (at + 1) & mask)
        if (((at - block_home(pool, pool->table[at].address)) & mask) >= ((at - gap) & mask)) {
            pool->table[gap] = pool->table[at];
            gap = at;
        }
    pool->table[gap].address = 0;
    pool->count--;
}

/* Needs a guard. */
INTERNAL void pool_grow(void *argument)
{
    struct pool *pool = argument;
    size_t capacity = pool_capacity(pool), i;
    struct block *old = pool->table, *larger = memory_map(2 * capacity * sizeof *old);
    if (!larger)
        return;
    pool->table = larger;
    pool->table_bits++;
    for (i = 0; i < capacity; i++)
        if (old[i].address)
            *block_place(pool, old[i].address) = old[i];
    memory_unmap(old, capacity * sizeof *old);
}

HOT bool pool_is_full(const struct pool *pool)
{
    return pool->count >= pool_capacity(pool) / 4 * 3;
}

/* Makes the last point that of `time`. When the points run out, each comes to cover twice as much.
 */
OUT_OF_LINE void plot_advance(struct trace_pool *fact, uint64_t time)
{
    uint64_t *points = fact->points;
    size_t i;
    while (fact->point_count <= (time - fact->start_time) >> fact->point_shift) {
        if (fact->point_count == TRACE_POOL_POINTS) {
            for (i = 0; i < TRACE_POOL_POINTS; i += 2)
                points[i / 2] = points[i] > points[i + 1] ? points[i] : points[i + 1];
            fact->point_count /= 2;
            fact->point_shift++;
        } else {
            points[fact->point_count] = fact->live_bytes;
            PUBLISH(fact->point_count, fact->point_count + 1);
        }
    }
}

HOT void pool_prepare_change(struct trace_pool *fact, struct trace_heap_sums *sums)
{
    uint64_t time = clock_now();
    if (time > fact->last_time)
        fact->last_time = time;
    if ((fact->last_time - fact->start_time) >> fact->point_shift >= fact->point_count)
        plot_advance(fact, fact->last_time);
    if (sums->peak_number == fact->peak_number)
        return;
    sums->peak_blocks = sums->blocks - sums->freed_blocks;
    sums->peak_bytes = sums->bytes - sums->freed_bytes;
    SIGNAL_FENCE();
    sums->peak_number = fact->peak_number;
    SIGNAL_FENCE();
}

INTERNAL void pool_count_freed(struct pool *pool, const struct block *block)
{
    pool_prepare_change(pool->fact, block->sums);
    block->sums->freed_blocks++;
    block->sums->freed_bytes += block->size;
    pool->fact->live_bytes -= block->size;
}

HOT void pool_count_allocated(struct pool *pool, const struct block *block)
{
    struct trace_pool *fact = pool->fact;
    pool_prepare_change(fact, block->sums);
    block->sums->blocks++;
    block->sums->bytes += block->size;
    fact->live_bytes += block->size;
    if (fact->live_bytes > fact->points[fact->point_count - 1])
        fact->points[fact->point_count - 1] = fact->live_bytes;
    if (fact->live_bytes > fact->peak_bytes) {
        fact->peak_bytes = fact->live_bytes;
        fact->peak_time = fact->last_time;
        fact->peak_number++;
    }
}

/* A block that was at that address has been freed unseen. False without memory. */
INTERNAL bool pool_put(struct pool *pool, const struct block *block)
{
    struct block *place;
    if (UNLIKELY(pool_is_full(pool)))
        guard_run(pool_grow, pool);
    if (UNLIKELY(pool_is_full(pool))) {
        pool->fact->missed++;
        return false;
    }
    place = block_place(pool, block->address);
    if (place->address)
        pool_count_freed(pool, place);
    else
        pool->count++;
    *place = *block;
    return true;
}

/* The rest take the pool's lock. */
INTERNAL void pool_add(struct pool *pool, const struct block *block)
{
    if (!pool_lock(pool))
        return;
    if (pool_put(pool, block))
        pool_count_allocated(pool, block);
    pool_unlock(pool);
}

enum block_use {
    BLOCK_LOOK,
    BLOCK_FREE,
    BLOCK_SET_ASIDE /* for pool_settle, while realloc may give its address to another thread */
};

/* The block at an address. Its own address is 0 if there is none. */
INTERNAL struct block pool_find(struct pool *pool, uintptr_t address, enum block_use use)
{
    struct block found = {0, 0, NULL}, *place;
    if (!pool || !address || !pool_lock(pool))
        return found;
    place = block_place(pool, address);
    found = *place;
    if (found.address && use == BLOCK_FREE)
        pool_count_freed(pool, place);
    if (found.address && use != BLOCK_LOOK)
        block_remove(pool, place);
    pool_unlock(pool);
    return found;
}

INTERNAL __attribute__((unused)) void pool_settle(struct pool *pool, const struct block *block,
                                                  bool is_freed)
{
    if (!pool_lock(pool))
        return;
    if (is_freed)
        pool_count_freed(pool, block);
    else
        pool_put(pool, block);
    pool_unlock(pool);
}

INTERNAL void pool_free_all(struct pool *pool)
{
    size_t i;
    if (!pool || !pool_lock(pool))
        return;
    for (i = 0; pool->count > 0; i++)
        if (pool->table[i].address) {
            pool_count_freed(pool, &pool->table[i]);
            pool->table[i].address = 0;
            pool->count--;
        }
    pool_unlock(pool);
}

/* NULL without room. A NULL name makes the heap's pool. Needs a guard and the lock. */
INTERNAL struct pool *pool_create(uint32_t id, const char *name)
{
    struct pool *pool = memory_need(NULL, 0, sizeof *pool);
    size_t size = sizeof(struct trace_chunk) + sizeof *pool->fact;
    struct trace_chunk *chunk = pool ? store_chunk(TRACE_CHUNK_FACTS, size, 0) : NULL;
    if (!chunk)
        return NULL;
    pool->table_bits = FIRST_TABLE_BITS;
    if ((pool->table = memory_map(pool_capacity(pool) * sizeof *pool->table)) == NULL) {
        capture_fail(ENOMEM);
        return NULL;
    }
    pool->fact = record_begin(&chunk, TRACE_FACT_POOL, sizeof *pool->fact);
    pool->fact->id = id;
    pool->fact->flags = name ? TRACE_POOL_MARKED : 0;
    pool->fact->start_time = pool->fact->last_time = clock_now();
    pool->fact->point_shift = FIRST_POINT_SHIFT;
    if (name)
        memcpy(pool->fact->name, name, strnlen(name, TRACE_POOL_NAME_SIZE - 1));
    record_commit(chunk, &pool->fact->record);
    return pool;
}

#endif
