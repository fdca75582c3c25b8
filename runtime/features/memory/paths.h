/* Finds the sums that an allocation belongs to. The stack is walked by cached rules, and its return
 * addresses are hashed to 64 bits, which stand for the path. That takes no lock, no guard and no
 * buffer. Whatever is not known yet is made under a guard, where the stack is walked again. */
#ifndef CALLSIGHT_FEATURES_MEMORY_PATHS_H
#define CALLSIGHT_FEATURES_MEMORY_PATHS_H

#include "../../core/acquire.h"
#include "pools.h"
#include "trails.h"

#define OTHER_POOLS "(other pools)"
#define HEAP_FACTS_MOST (32 * MEGABYTE)

enum {
    RETURN_BUCKET_BITS = 14,
    PATH_BUCKET_BITS = 17,
    PATH_DEPTH_MOST = 1024,
    SHORT_PATH_DEPTH = 6,
    BLIND_DEPTH = 3, /* the frames of linked_in.h, and the caller's */
    POOLS_MOST = 256,
    TRAIL_SET_BITS = 11,
    TRAIL_WAYS = 4,
    TRAILS_MOST = 8192,
    WALKS_BEFORE_TRAIL = 100
};

/* As the facts use up their room, new ones say less. */
enum path_detail {
    DETAIL_ALL,
    DETAIL_WITHOUT_THREAD,
    DETAIL_SHORT_PATH,
    DETAIL_NONE
};

/* A return address. */
struct return_point {
    uintptr_t pc;
    struct return_point *next;
    struct frame_rule rule;
    uint64_t hash;
    int32_t code;     /* see code_before */
    uint32_t unloads; /* the heap's count when its module was last seen there */
    bool is_in_wrapper;
    struct module *module;
};

/* The fact of a frame, or of sums. */
struct path_entry {
    uint64_t hash;
    struct path_entry *next;
    void *fact;
    /* Of one thread's sums, and so only for that thread: */
    const struct trail *trail;
    uint32_t walks;
};

/* It goes with the image, so a fork child starts with an empty one. Threads read it without a lock.
 */
struct heap {
    struct pool *own, *marked;
    uint32_t pool_count, frame_count, sums_count, trail_count;
    uint32_t unloads;
    enum path_detail detail;
    bool has_blind_frames; /* code without an unwind table has allocated */
    struct return_point *returns[1 << RETURN_BUCKET_BITS];
    struct path_entry *entries[1 << PATH_BUCKET_BITS];
    const struct trail *recent_trails[1 << TRAIL_SET_BITS][TRAIL_WAYS];
};

struct allocation {
    struct registers from;
    const char *pool_name; /* NULL for the heap's own */
    uint32_t flags;        /* of its sums */
    struct pool *pool;
    struct block block;
};

/* For the function that the program has called. Not every compiler for AArch64 can tell the
 * caller's stack pointer, so there the walk starts in our own frame, which readers do not show. */
#if defined(__aarch64__) && defined(__LP64__)
#define OWN_FRAMES 1
#define REGISTERS_OF_CALLER(at)                                                                    \
    __asm__ volatile("mov %1, sp\nmov %2, x29\n1: adr %0, 1b"                                      \
                     : "=&r"((at).pc), "=&r"((at).sp), "=&r"((at).fp)                              \
                     :                                                                             \
                     : "x30", "memory")
#else
#define OWN_FRAMES 0
#if defined(__x86_64__)
#define SAVED_FP() (*(uintptr_t *)__builtin_frame_address(0))
#else
#define SAVED_FP() 0
#endif
#define REGISTERS_OF_CALLER(at)                                                                    \
    ((at).pc = (uintptr_t)__builtin_extract_return_addr(__builtin_return_address(0)),              \
     (at).sp = CALLER_SP(), (at).fp = SAVED_FP())
#endif

enum walk_end {
    WALK_WHOLE,
    WALK_CUT,
    WALK_NEEDS_GUARD,
    WALK_IN_WRAPPER /* an allocator has made the call, for an allocation that is counted anyway */
};

struct walk {
    const struct return_point **points; /* to fill, under a guard; else NULL */
    size_t depth;
    uint64_t hash;
    enum walk_end end;
};

HOT uint64_t hash_mix(uint64_t hash, uint64_t more)
{
    hash = (hash ^ more) * SPREADING_FACTOR;
    return hash ^ hash >> 32;
}

HOT struct return_point **return_bucket(struct heap *heap, uintptr_t pc)
{
    return &heap->returns[(uint64_t)pc * SPREADING_FACTOR >> (64 - RETURN_BUCKET_BITS)];
}

HOT const struct return_point *return_point_find(struct heap *heap, uintptr_t pc)
{
    const struct return_point *point = LOAD(*return_bucket(heap, pc));
    for (; point; point = point->next)
        if (point->pc == pc && point->unloads == heap->unloads &&
            (!point->module || point->code == code_before(pc)))
            break;
    return point;
}

/* NULL without memory. Takes the lock. */
INTERNAL const struct return_point *return_point_learn(struct heap *heap, uintptr_t pc)
{
    struct return_point fresh, *point;
    struct loaded loaded;
    memset(&fresh, 0, sizeof fresh);
    fresh.pc = pc;
    fresh.unloads = heap->unloads;
    if (loader_find(pc, &loaded) && code_is_before(&loaded, pc)) {
        uintptr_t function = frame_rule_find(&loaded, pc, &fresh.rule);
        fresh.is_in_wrapper = function && function == PROCESS->allocation_wrapper;
        fresh.module = module_at(pc, false);
        fresh.code = code_before(pc);
    }
    fresh.hash = hash_mix(fresh.module ? fresh.module->identity : 0, pc);
    lock();
    for (point = *return_bucket(heap, pc); point && point->hash != fresh.hash;)
        point = point->next;
    if (point) {
        point->code = fresh.code;
        point->unloads = fresh.unloads;
    } else if ((point = memory_need(NULL, 0, sizeof *point)) != NULL) {
        *point = fresh;
        point->next = *return_bucket(heap, pc);
        PUBLISH(*return_bucket(heap, pc), point);
    }
    unlock();
    return point;
}

HOT size_t detail_depth(enum path_detail detail)
{
    return detail < DETAIL_SHORT_PATH ? PATH_DEPTH_MOST
           : detail < DETAIL_NONE     ? SHORT_PATH_DEPTH
                                      : 0;
}

/* A mark inside an allocator has a path like any other, and gets a flag. */
HOT void walk_stack(struct heap *heap, struct allocation *allocation, enum path_detail detail,
                    struct walk *walk)
{
    struct registers at = allocation->from;
    walk->hash = walk->depth = 0;
    walk->end = WALK_CUT;
    while (walk->depth < detail_depth(detail)) {
        const struct return_point *point = return_point_find(heap, at.pc);
        if (UNLIKELY(!point) && (!walk->points || !(point = return_point_learn(heap, at.pc)))) {
            walk->end = WALK_NEEDS_GUARD;
            return;
        }
        if (point->is_in_wrapper && allocation->pool_name) {
            allocation->flags = TRACE_SUMS_REPEATED;
        } else if (point->is_in_wrapper && walk->depth + 1 > OWN_FRAMES) {
            walk->end = WALK_IN_WRAPPER;
            return;
        }
        if (walk->points)
            walk->points[walk->depth] = point;
        walk->depth++;
        walk->hash = hash_mix(walk->hash, point->hash);
        if (point->rule.base == BASE_NONE)
            walk->end = WALK_WHOLE;
        if (!frame_rule_apply(&point->rule, &at))
            return;
    }
}

HOT struct path_entry *path_entry_find(struct heap *heap, uint64_t hash)
{
    struct path_entry *entry = LOAD(heap->entries[hash >> (64 - PATH_BUCKET_BITS)]);
    while (entry && entry->hash != hash)
        entry = entry->next;
    return entry;
}

INTERNAL void *path_fact(struct heap *heap, uint64_t hash)
{
    const struct path_entry *entry = path_entry_find(heap, hash);
    return entry ? entry->fact : NULL;
}

/* NULL once the capture has stopped. Needs the lock. */
INTERNAL void *path_fact_add(struct heap *heap, uint64_t hash, uint32_t type, const void *fact,
                             size_t size)
{
    struct path_entry **bucket = &heap->entries[hash >> (64 - PATH_BUCKET_BITS)];
    struct path_entry *entry = memory_need(NULL, 0, sizeof *entry);
    if (!entry || (entry->fact = fact_add(type, fact, size, NULL, 0)) == NULL)
        return NULL;
    entry->hash = hash;
    entry->next = *bucket;
    PUBLISH(*bucket, entry);
    return entry->fact;
}

/* The id of the innermost frame. Needs the lock. */
INTERNAL uint32_t frames_store(struct heap *heap, const struct walk *walk)
{
    struct trace_heap_frame fact = {{0, 0}, 0, 0, 0, 0, 0};
    size_t depth = walk->depth;
    fact.caller = walk->end == WALK_WHOLE ? 0 : TRACE_CALLERS_UNKNOWN;
    while (depth-- > 0) {
        const struct return_point *point = walk->points[depth];
        uint64_t hash = hash_mix(hash_mix(TRACE_FACT_HEAP_FRAME, point->hash), fact.caller);
        const struct trace_heap_frame *frame = path_fact(heap, hash);
        if (!frame) {
            fact.id = ++heap->frame_count;
            fact.module = module_id(point->module);
            fact.address = point->pc - (point->module ? point->module->bias : 0);
            frame = path_fact_add(heap, hash, TRACE_FACT_HEAP_FRAME, &fact, sizeof fact);
        }
        fact.caller = frame ? frame->id : TRACE_CALLERS_UNKNOWN;
    }
    return fact.caller;
}

HOT uint64_t sums_hash(const struct allocation *allocation, const struct walk *walk,
                       enum path_detail detail, const struct thread *thread)
{
    uint64_t tid = detail == DETAIL_ALL && thread ? thread->tid : 0;
    return hash_mix(walk->hash, tid << 32 | allocation->pool->fact->id << 8 | allocation->flags);
}

/* The facts may take an eighth of the disk budget. Needs the lock. */
INTERNAL void heap_choose_detail(struct heap *heap)
{
    uint64_t used = (uint64_t)heap->frame_count * sizeof(struct trace_heap_frame) +
                    (uint64_t)heap->sums_count * sizeof(struct trace_heap_sums);
    uint64_t room = store_allowance() / 8;
    if (room > HEAP_FACTS_MOST)
        room = HEAP_FACTS_MOST;
    if (used >= room / 4)
        heap->detail = used >= room           ? DETAIL_NONE
                       : used >= room / 4 * 3 ? DETAIL_SHORT_PATH
                                              : DETAIL_WITHOUT_THREAD;
}

HOT const struct trail **trails_from(struct heap *heap, const struct registers *from)
{
    return heap->recent_trails[(uint64_t)(from->pc ^ from->sp << 8) * SPREADING_FACTOR >>
                               (64 - TRAIL_SET_BITS)];
}

/* NULL unless the path is among those that were walked of late. */
HOT struct trace_heap_sums *sums_by_trail(struct heap *heap, const struct registers *from,
                                          uint32_t tid)
{
    const struct trail **trails = trails_from(heap, from);
    size_t way;
    for (way = 0; way < TRAIL_WAYS; way++) {
        const struct trail *trail = LOAD(trails[way]);
        if (trail && trail->tid == tid && trail->unloads == heap->unloads &&
            trail_matches(trail, from))
            return trail->sums;
    }
    return NULL;
}

/* Notes that the path had to be walked. True if it is now worth a trail. */
HOT bool path_was_walked(struct heap *heap, struct path_entry *entry)
{
    if (entry->trail && entry->trail->unloads != heap->unloads) {
        entry->trail = NULL;
        entry->walks = 0;
    }
    if (entry->trail)
        PUBLISH(trails_from(heap, &entry->trail->from)[entry->walks % TRAIL_WAYS], entry->trail);
    return ++entry->walks == WALKS_BEFORE_TRAIL && heap->trail_count < TRAILS_MOST;
}

/* Needs the lock. */
INTERNAL const struct trail *trail_of_walk(struct heap *heap, const struct allocation *allocation,
                                           const struct walk *walk, uint32_t tid)
{
    struct trail_maker maker;
    size_t depth;
    memset(&maker, 0, sizeof maker);
    maker.trail.from = maker.at = allocation->from;
    maker.trail.tid = tid;
    maker.trail.unloads = heap->unloads;
    maker.trail.sums = allocation->block.sums;
    for (depth = 0; depth < walk->depth; depth++)
        if (!trail_add_frame(&maker, &walk->points[depth]->rule))
            return NULL;
    heap->trail_count++;
    return trail_keep(&maker.trail);
}

/* Takes the lock. */
INTERNAL void sums_learn(struct heap *heap, struct allocation *allocation,
                         const struct thread *thread)
{
    const struct return_point *points[PATH_DEPTH_MOST];
    enum path_detail detail = heap->detail;
    struct path_entry *own;
    struct trace_heap_sums fact;
    struct walk walk;
    uint64_t hash;
    walk.points = points;
    /* However little is kept, the walk must show whether an allocator has made the call. */
    walk_stack(heap, allocation, DETAIL_ALL, &walk);
    if (walk.end > WALK_CUT)
        return;
    if (walk.end == WALK_CUT && walk.depth <= OWN_FRAMES + BLIND_DEPTH)
        heap->has_blind_frames = true;
    if ((own = path_entry_find(heap, sums_hash(allocation, &walk, DETAIL_ALL, thread))) != NULL) {
        allocation->block.sums = own->fact;
        lock();
        if (own->walks == WALKS_BEFORE_TRAIL)
            own->trail = trail_of_walk(heap, allocation, &walk, thread->tid);
        unlock();
        return;
    }
    walk_stack(heap, allocation, detail, &walk);
    hash = sums_hash(allocation, &walk, detail, thread);
    lock();
    if ((allocation->block.sums = path_fact(heap, hash)) == NULL) {
        memset(&fact, 0, sizeof fact);
        fact.id = ++heap->sums_count;
        fact.flags = allocation->flags;
        fact.pool = allocation->pool->fact->id;
        fact.frame = frames_store(heap, &walk);
        fact.thread = detail == DETAIL_ALL && thread->fact ? thread->fact->id : 0;
        allocation->block.sums =
            path_fact_add(heap, hash, TRACE_FACT_HEAP_SUMS, &fact, sizeof fact);
        heap_choose_detail(heap);
        if (detail >= DETAIL_SHORT_PATH)
            allocation->pool->fact->flags |= TRACE_POOL_SHORT_PATHS;
    }
    unlock();
}

/* NULL if there is none yet. */
HOT struct pool *pool_named(struct heap *heap, const char *name)
{
    struct pool *pool;
    if (!heap || !name)
        return heap ? LOAD(heap->own) : NULL;
    for (pool = LOAD(heap->marked); pool; pool = pool->next)
        if (strncmp(pool->fact->name, name, TRACE_POOL_NAME_SIZE - 1) == 0)
            return pool;
    return heap->pool_count > POOLS_MOST ? LOAD(heap->marked) : NULL;
}

/* NULL without room. Takes the lock. */
INTERNAL struct pool *pool_open(const char *name)
{
    struct heap *heap;
    struct pool *pool;
    lock();
    if (!IMAGE->heap)
        PUBLISH(IMAGE->heap, (struct heap *)memory_need(NULL, 0, sizeof *heap));
    heap = IMAGE->heap;
    pool = pool_named(heap, name);
    if (heap && !pool) {
        name = name && heap->pool_count == POOLS_MOST ? OTHER_POOLS : name;
        pool = pool_create(heap->pool_count + 1, name);
        if (pool) {
            pool->next = name ? heap->marked : NULL;
            PUBLISH(*(name ? &heap->marked : &heap->own), pool);
            PUBLISH(heap->pool_count, heap->pool_count + 1);
        }
    }
    unlock();
    return pool;
}

INTERNAL void allocation_learn(void *argument)
{
    struct allocation *allocation = argument;
    struct thread *thread = thread_acquire();
    if (!thread)
        return;
    if (!thread_is_open(thread) && !thread->busy && !thread->muted)
        record_open(thread, clock_now());
    if ((allocation->pool = pool_open(allocation->pool_name)) != NULL)
        sums_learn(IMAGE->heap, allocation, thread);
    thread_release(thread);
}

/* False if that needs a guard. An allocation that is not to be counted gets no sums. */
HOT bool allocation_is_known(struct heap *heap, struct allocation *allocation)
{
    const struct thread *thread = this_thread;
    enum path_detail detail;
    struct walk walk = {NULL, 0, 0, WALK_CUT};
    if (!thread || (thread->detour & DETOUR_FORKED) ||
        (allocation->pool = pool_named(heap, allocation->pool_name)) == NULL)
        return false;
    if (!allocation->pool_name)
        allocation->block.sums = sums_by_trail(heap, &allocation->from, thread->tid);
    for (detail = DETAIL_ALL; detail <= heap->detail && !allocation->block.sums; detail++) {
        struct path_entry *entry;
        if (detail != DETAIL_WITHOUT_THREAD)
            walk_stack(heap, allocation, detail, &walk);
        if (walk.end > WALK_CUT)
            return walk.end == WALK_IN_WRAPPER;
        if ((entry = path_entry_find(heap, sums_hash(allocation, &walk, detail, thread))) == NULL)
            continue;
        allocation->block.sums = entry->fact;
        if (detail == DETAIL_ALL && !allocation->pool_name && path_was_walked(heap, entry))
            return false;
    }
    return allocation->block.sums != NULL;
}

/* NULL unless frees are followed now, as they are during a pause too. */
HOT struct heap *heap_if_open(void)
{
    uint32_t gate = LOAD(callsight_copy.unforked->gate);
    return gate == GATE_RECORDING || gate == GATE_PAUSED ? LOAD(IMAGE->heap) : NULL;
}

/* Gives it its pool and its sums. False if it is not recorded. */
INTERNAL bool allocation_place(struct allocation *allocation)
{
    allocation->block.sums = NULL;
    if (LOAD(callsight_copy.unforked->gate) > GATE_RECORDING)
        return false;
    if (!allocation_is_known(heap_if_open(), allocation))
        guard_run(allocation_learn, allocation);
    return allocation->block.sums != NULL;
}

#endif
