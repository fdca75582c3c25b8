/* Summary and tree modes: a thread's figures, kept up to date in the process file. The open stack
 * is there too, so that a reader can finish the calls that a killed process could not. */
#ifndef CALLSIGHT_SINKS_TOTALS_H
#define CALLSIGHT_SINKS_TOTALS_H

#include "store.h"

/* Paths that are not a node's id: that of a function's own entry in the table, and that of a frame
 * for which the tree had no room. */
#define PATH_OF_FUNCTION 0xFFFFFFFFU
#define PATH_UNRECORDED 0xFFFFFFFEU
#define ADDRESS_SPACE_PER_PATH 1024 /* well over what one takes */

/* Ended threads keep their own figures until the process file has this size. */
#define TOTALS_KEPT_APART (16 * MEGABYTE)

enum {
    TOTALS_FIRST_TALLIES = 16,
    TOTALS_FIRST_FRAMES = 16,

    HISTOGRAM_EXACT_CALLS = 4096,
    SHORT_DURATIONS = 1024
};

struct frame_ids {
    uint32_t site, node;
};

/* Where the calls of a function under one path are counted. */
struct tally {
    uint64_t key;
    struct frame_ids ids;
    struct trace_function_totals *function;
    struct trace_node_totals *node;
    uint32_t path; /* the node's id; always 0 in summary mode */
};

/* trace_open_frame, with the words that are the writer's own spelled out. */
struct open_frame {
    struct frame_ids ids;
    uint64_t start, calls, earlier;
    uint32_t flags, path;
    struct trace_function_totals *function __attribute__((aligned(8)));
    struct trace_node_totals *node __attribute__((aligned(8)));
    uint64_t unused;
};
_Static_assert(sizeof(struct open_frame) == sizeof(struct trace_open_frame), "open_frame");

struct totals {
    struct trace_open_stack *open;
    struct open_frame *top; /* if the stack is empty, a base frame at the end of open->writer */
    uint64_t *late_bucket;  /* see totals_add_duration */
    struct tally *tallies;
    uint32_t mask, tally_count, frame_capacity, node_count;
    uint32_t thread;
    struct trace_chunk *records, *open_chunk;
    struct totals *next_spare;
    /* These take what belongs to no frame or node, which saves the hooks a test. */
    struct trace_node_totals no_node;
    struct trace_function_totals no_function;
};

HOT struct open_frame *totals_frames(const struct totals *totals)
{
    return (struct open_frame *)(totals->open + 1);
}

HOT void totals_find_top(struct totals *totals)
{
    totals->top = totals_frames(totals) + totals->open->depth - 1;
}

HOT uint64_t tally_key(uint32_t path, uint32_t function_id)
{
    return (uint64_t)path << 32 | function_id;
}

/* Where the search for a tally begins. */
HOT uint32_t tally_hash(uint32_t path, uint32_t function_id)
{
    return (uint32_t)(tally_key(path, function_id) * 0x9E3779B97F4A7C15U >> 32);
}

HOT struct tally *tally_probe(const struct totals *totals, uint32_t path, uint32_t function_id)
{
    uint32_t hash = tally_hash(path, function_id);
    struct tally *tally = &totals->tallies[hash & totals->mask];
    while (UNLIKELY(tally->key != tally_key(path, function_id)) && tally->key)
        tally = &totals->tallies[++hash & totals->mask];
    return tally;
}

/* The tally of a function under a path, or the empty slot for it. */
HOT struct tally *tally_slot(const struct totals *totals, uint32_t path, const struct site *site)
{
    return tally_probe(totals, path, site->function_id);
}

HOT unsigned histogram_bucket(uint64_t duration)
{
    unsigned shift = 61 - (unsigned)__builtin_clzll(duration | 4);
    unsigned bucket = 4 * shift + (unsigned)(duration >> shift);
    return bucket < TRACE_HISTOGRAM_BUCKETS ? bucket : TRACE_HISTOGRAM_BUCKETS - 1;
}

/* Finding a bucket takes as long as a fifth of a hook, which matters for short calls. */
static uint8_t short_buckets[SHORT_DURATIONS];

INTERNAL void histogram_prepare(void)
{
    unsigned duration;
    for (duration = 0; duration < SHORT_DURATIONS; duration++)
        short_buckets[duration] = (uint8_t)histogram_bucket(duration);
}

/* The fast path knows its mode, and that its frames are ordinary ones. */
enum totals_scope {
    SCOPE_SUMMARY,
    SCOPE_TREE,
    SCOPE_ANY
};

/* A call that has a node is counted there alone, and the reader adds nodes to their functions. */
HOT bool counts_in_node(enum totals_scope scope, uint32_t path)
{
    return scope == SCOPE_TREE || (scope == SCOPE_ANY && path != 0 && path != PATH_UNRECORDED);
}

/* Gives the time since the last event to the innermost frame. `time` is not before that event. */
HOT void totals_charge(struct totals *totals, uint64_t time, enum totals_scope scope)
{
    const struct open_frame *top = totals->top;
    uint64_t elapsed = time - totals->open->time;
    totals->open->time = time;
    if (counts_in_node(scope, top->path))
        top->node->self += elapsed;
    else
        top->function->self += elapsed;
    if (scope == SCOPE_ANY && top->path == PATH_UNRECORDED)
        top->node->lent += elapsed;
}

/* Above the top, `earlier` and `flags` are kept at 0. */
HOT void totals_push(struct totals *totals, const struct tally *tally, uint64_t time,
                     enum totals_scope scope)
{
    struct trace_open_stack *open = totals->open;
    struct open_frame *frame = totals->top + 1;
    frame->ids = tally->ids;
    frame->start = time;
    frame->calls = open->calls;
    frame->function = tally->function;
    if (scope != SCOPE_SUMMARY) {
        frame->path = tally->path;
        frame->node = tally->node;
    }
    tally->function->active++;
    totals->top = frame;
    PUBLISH(open->depth, open->depth + 1);
}

HOT void totals_enter(struct totals *totals, const struct tally *tally, uint64_t time,
                      enum totals_scope scope)
{
    struct trace_function_totals *function = tally->function;
    totals_charge(totals, time, scope);
    if (counts_in_node(scope, tally->path)) {
        tally->node->calls++;
    } else {
        totals->top->function->child_calls++;
        function->calls++;
    }
    if (UNLIKELY(function->active))
        function->nested_calls++;
    totals->open->calls++;
    totals_push(totals, tally, time, scope);
}

/* Takes the innermost frame off the open stack, and returns its time so far. */
HOT uint64_t totals_pop(struct totals *totals, uint64_t time, enum totals_scope scope)
{
    struct open_frame *top = totals->top;
    struct trace_function_totals *function = top->function;
    uint64_t duration = time - top->start;
    totals_charge(totals, time, scope);
    totals->open->depth--;
    totals->top = top - 1;
    if (LIKELY(--function->active == 0)) {
        function->inclusive += duration;
        function->inner_calls += totals->open->calls - top->calls;
    }
    if (scope == SCOPE_ANY) {
        duration += top->earlier;
        top->earlier = top->flags = 0;
    }
    return duration;
}

HOT void totals_add_duration(struct totals *totals, struct trace_function_totals *function,
                             uint64_t duration, uint64_t calls)
{
    uint64_t *bucket =
        function->histogram +
        (LIKELY(duration < SHORT_DURATIONS) ? short_buckets[duration] : histogram_bucket(duration));
    if (UNLIKELY(duration < function->min))
        function->min = duration;
    if (UNLIKELY(duration > function->max))
        function->max = duration;
    if (UNLIKELY(calls < HISTOGRAM_EXACT_CALLS)) {
        ++*bucket;
        return;
    }
    /* A store whose address depends on the clock can hold up all later loads. So the histogram of
     * a busy function, where one call is no loss, is updated one exit late. */
    ++*totals->late_bucket;
    totals->late_bucket = bucket;
}

/* Whether the innermost frame is the only open one of its function. */
HOT bool totals_top_is_outermost(const struct totals *totals)
{
    return totals->top->function->active == 1;
}

HOT void totals_flush(struct totals *totals)
{
    ++*totals->late_bucket;
    totals->late_bucket = totals->no_function.histogram;
}

HOT void totals_end(struct totals *totals, uint64_t time, bool returned, enum totals_scope scope)
{
    const struct open_frame *top = totals->top;
    struct trace_function_totals *function = top->function;
    bool is_call = scope != SCOPE_ANY || !(top->flags & TRACE_OPEN_INHERITED);
    uint64_t duration = totals_pop(totals, time, scope);
    if (!is_call)
        return;
    if (!returned) {
        function->left++;
        return;
    }
    totals_add_duration(totals, function, duration,
                        counts_in_node(scope, top->path) ? top->node->calls : function->calls);
}

/* The innermost frame leaves the open stack, or has come back to it, without ending. */
HOT void totals_note_suspended(struct totals *totals, bool is_suspended)
{
    if (!(totals->top->flags & TRACE_OPEN_INHERITED))
        totals->top->function->left += is_suspended ? 1 : UINT64_MAX;
}

/* Finds where a call of `site` would be counted now. False if that needs totals_prepare. */
INTERNAL bool totals_find(struct totals *totals, const struct site *site, struct tally *found)
{
    const struct open_frame *parent = totals->top;
    const struct tally *tally = tally_slot(totals, parent->path, site);
    bool has_room = totals->open->depth < totals->frame_capacity;
    found->node = tally->node;
    found->path = tally->path;
    if (!tally->key && IMAGE->tree_is_full) {
        tally = tally_slot(totals, PATH_OF_FUNCTION, site);
        found->node = parent->node;
        found->path = PATH_UNRECORDED;
    }
    found->ids.site = site->id;
    found->ids.node = found->node ? found->node->id : 0;
    found->function = tally->function;
    return tally->key && has_room;
}

/* The functions from here to totals_prepare need the lock, and fail once the capture has stopped.
 */
INTERNAL bool totals_grow_tallies(struct totals *totals)
{
    struct tally *old = totals->tallies;
    size_t count = old ? (size_t)totals->mask + 1 : 0, i;
    size_t larger = old ? 2 * count : TOTALS_FIRST_TALLIES;
    struct tally *tallies = memory_need(NULL, 0, larger * sizeof *tallies);
    if (!tallies)
        return false;
    totals->tallies = tallies;
    totals->mask = (uint32_t)larger - 1;
    for (i = 0; i < count; i++)
        if (old[i].key)
            *tally_probe(totals, (uint32_t)(old[i].key >> 32), (uint32_t)old[i].key) = old[i];
    memory_give(old, count * sizeof *old);
    return true;
}

/* For a function and a path. */
INTERNAL bool totals_make_room(struct totals *totals)
{
    return totals->tally_count + 2 <= totals->mask / 2 || totals_grow_tallies(totals);
}

INTERNAL bool totals_grow_frames(struct totals *totals)
{
    uint32_t capacity = totals->open ? 2 * totals->frame_capacity : TOTALS_FIRST_FRAMES;
    size_t size = sizeof *totals->open + capacity * sizeof(struct open_frame);
    struct trace_chunk *chunk;
    if (size + sizeof *chunk > TRACE_CHUNK_SIZE_MAX) {
        capture_fail(ENOMEM);
        return false;
    }
    chunk = store_chunk(TRACE_CHUNK_OPEN, sizeof *chunk + size, totals->thread);
    if (!chunk)
        return false;
    if (totals->open)
        memcpy(chunk_payload(chunk), totals->open, totals->open_chunk->used);
    PUBLISH(chunk->used, (uint32_t)size);
    PUBLISH(chunk->sequence, totals->open ? totals->open_chunk->sequence + 1 : 0);
    totals->open_chunk = chunk;
    totals->open = chunk_payload(chunk);
    totals_frames(totals)[-1].function = &totals->no_function;
    totals_frames(totals)[-1].node = &totals->no_node;
    totals->frame_capacity = capacity;
    totals_find_top(totals);
    return true;
}

INTERNAL struct tally *tally_add(struct totals *totals, uint32_t path, const struct site *site,
                                 struct trace_function_totals *function)
{
    struct tally *tally = tally_slot(totals, path, site);
    tally->key = tally_key(path, site->function_id);
    tally->ids.site = site->id;
    tally->function = function;
    tally->node = &totals->no_node;
    totals->tally_count++;
    return tally;
}

INTERNAL struct trace_function_totals *totals_function(struct totals *totals,
                                                       const struct site *site)
{
    struct trace_function_totals *function = tally_slot(totals, PATH_OF_FUNCTION, site)->function;
    if (function)
        return function;
    function = record_begin(&totals->records, TRACE_TOTALS_FUNCTION, sizeof *function);
    if (!function)
        return NULL;
    function->site = site->id;
    function->min = UINT64_MAX;
    record_commit(totals->records, &function->record);
    tally_add(totals, PATH_OF_FUNCTION, site, function);
    return function;
}

INTERNAL bool totals_add_node(struct totals *totals, uint32_t parent, const struct site *site,
                              struct trace_function_totals *function)
{
    struct trace_node_totals *node;
    struct tally *tally;
    if (IMAGE->tree_is_full || IMAGE->path_count >= SETTINGS->max_paths ||
        IMAGE->path_count >= address_space_share() / ADDRESS_SPACE_PER_PATH ||
        !disk_fits(disk_share_of_totals() / 2)) { /* the rest is for the figures of functions */
        if (!IMAGE->tree_is_full)
            notice_add(TRACE_NOTICE_TREE_FULL, IMAGE->path_count, "");
        IMAGE->tree_is_full = true;
        return true;
    }
    node = record_begin(&totals->records, TRACE_TOTALS_NODE, sizeof *node);
    if (!node)
        return false;
    node->id = ++totals->node_count;
    node->parent = parent;
    node->site = site->id;
    record_commit(totals->records, &node->record);
    IMAGE->path_count++;
    tally = tally_add(totals, parent, site, function);
    tally->node = node;
    tally->path = tally->ids.node = node->id;
    return true;
}

INTERNAL bool totals_prepare(struct totals *totals, const struct site *site)
{
    uint32_t path = totals->top->path;
    struct trace_function_totals *function;
    if (totals->open->depth == totals->frame_capacity && !totals_grow_frames(totals))
        return false;
    if (!totals_make_room(totals))
        return false;
    function = totals_function(totals, site);
    if (!function || tally_slot(totals, path, site)->key)
        return function != NULL;
    if (SETTINGS->mode != TRACE_MODE_SUMMARY)
        return totals_add_node(totals, path, site, function);
    tally_add(totals, path, site, function);
    return true;
}

/* Like totals_find, but adds what is missing, for which it needs a guard. */
INTERNAL bool totals_need(struct totals *totals, const struct site *site, struct tally *found)
{
    bool prepared;
    if (totals_find(totals, site, found))
        return true;
    lock();
    prepared = totals_prepare(totals, site);
    unlock();
    return prepared && totals_find(totals, site, found);
}

/* Needs the lock. */
INTERNAL struct totals *totals_create(uint32_t thread)
{
    struct totals *totals = memory_need(NULL, 0, sizeof *totals);
    if (!totals)
        return NULL;
    totals->thread = thread;
    totals->late_bucket = totals->no_function.histogram;
    totals->records = store_chunk(TRACE_CHUNK_TOTALS, 3 * KILOBYTE, thread);
    return totals->records && totals_grow_frames(totals) && totals_grow_tallies(totals) ? totals
                                                                                        : NULL;
}

/* New totals, or those of a thread that has ended. Needs the lock. */
INTERNAL struct totals *totals_open(uint32_t thread)
{
    struct totals *totals = IMAGE->spare_totals;
    if (!totals)
        return totals_create(thread);
    if (!IMAGE->totals_are_shared)
        notice_add(TRACE_NOTICE_TEXT, 0,
                   "to save space, some threads' calls are shown as those of threads that had "
                   "ended; the figures of functions and paths are exact");
    IMAGE->totals_are_shared = true;
    IMAGE->spare_totals = totals->next_spare;
    return totals;
}

/* The first threads to end keep their own figures, and the rest hand theirs on. Needs the lock. */
INTERNAL void totals_close(struct totals *totals)
{
    uint64_t size = IMAGE->store.size;
    if (size < TOTALS_KEPT_APART && size < store_allowance() / 4 &&
        disk_fits(disk_share_of_totals() / 4 * 3)) {
        memory_give(totals->tallies, ((size_t)totals->mask + 1) * sizeof *totals->tallies);
        memory_give(totals, sizeof *totals);
        return;
    }
    totals->next_spare = IMAGE->spare_totals;
    IMAGE->spare_totals = totals;
}

/* Recounts the active frames after a signal handler has jumped out of a hook. */
INTERNAL void totals_recount(struct totals *totals)
{
    uint32_t i;
    totals_find_top(totals);
    for (i = 0; i <= totals->mask; i++)
        if (totals->tallies[i].key)
            totals->tallies[i].function->active = 0;
    for (i = 0; i < totals->open->depth; i++)
        totals_frames(totals)[i].function->active++;
}

#endif
