/* Summary and tree modes: a thread's figures, kept up to date in the process file. The open stack
 * is there too, so that a reader can finish the calls that a killed process could not. */
#ifndef CALLSIGHT_PARTS_TOTALS_H
#define CALLSIGHT_PARTS_TOTALS_H

#include "store.h"

/* Paths that are not a node's id: that of a function's own entry in the table, and that of a frame
 * for which the tree had no room. */
#define PATH_OF_FUNCTION 0xFFFFFFFFU
#define PATH_UNRECORDED 0xFFFFFFFEU

enum {
    TOTALS_FIRST_TALLIES = 16,
    TOTALS_FIRST_FRAMES = 16,
    TOTALS_KEPT_APART = 256
};

/* Where the calls of a function under one path are counted. */
struct tally {
    uint64_t key;
    struct trace_function_totals *function;
    struct trace_node_totals *node;
    uint32_t path; /* the node's id; always 0 in summary mode */
};

/* trace_open_frame, with the words that are the writer's own spelled out. */
struct open_frame {
    uint32_t site, node_id;
    uint64_t start, calls, earlier;
    uint32_t flags, path;
    struct trace_function_totals *function __attribute__((aligned(8)));
    struct trace_node_totals *node __attribute__((aligned(8)));
    uint64_t unused;
};
_Static_assert(sizeof(struct open_frame) == sizeof(struct trace_open_frame), "open_frame");

struct totals {
    struct trace_open_stack *open;
    struct tally *tallies;
    uint32_t mask, tally_count, frame_capacity, node_count;
    uint32_t thread;
    struct trace_chunk *records, *open_chunk;
    struct totals *next_spare;
    /* These take what belongs to no frame or node, which saves the hooks a test. */
    struct open_frame no_frame;
    struct trace_node_totals no_node;
    struct trace_function_totals no_function;
};

HOT struct open_frame *totals_frames(const struct totals *totals)
{
    return (struct open_frame *)(totals->open + 1);
}

HOT struct open_frame *totals_top(struct totals *totals)
{
    uint32_t depth = totals->open->depth;
    return LIKELY(depth) ? totals_frames(totals) + depth - 1 : &totals->no_frame;
}

/* The tally of a function under a path, or the empty slot for it. */
HOT struct tally *tally_slot(const struct totals *totals, uint32_t path, uint32_t function_id)
{
    uint64_t key = (uint64_t)path << 32 | function_id;
    uint32_t index = (uint32_t)(key * 0x9E3779B97F4A7C15U >> 32) & totals->mask;
    while (UNLIKELY(totals->tallies[index].key != key) && totals->tallies[index].key)
        index = (index + 1) & totals->mask;
    return &totals->tallies[index];
}

HOT unsigned histogram_bucket(uint64_t duration)
{
    unsigned shift = 61 - (unsigned)__builtin_clzll(duration | 4);
    unsigned bucket = 4 * shift + (unsigned)(duration >> shift);
    return bucket < TRACE_HISTOGRAM_BUCKETS ? bucket : TRACE_HISTOGRAM_BUCKETS - 1;
}

/* Gives the time since the last event to the innermost frame. `time` is not before that event. */
HOT void totals_charge(struct totals *totals, const struct open_frame *top, uint64_t time)
{
    uint64_t elapsed = time - totals->open->time;
    totals->open->time = time;
    top->function->self += elapsed;
    top->node->self += elapsed;
}

HOT struct open_frame *totals_push(struct totals *totals, const struct tally *tally, uint32_t site,
                                   uint64_t time)
{
    struct trace_open_stack *open = totals->open;
    uint32_t depth = open->depth;
    struct open_frame *frame = totals_frames(totals) + depth;
    frame->site = site;
    frame->node_id = tally->node->id;
    frame->start = time;
    frame->calls = open->calls;
    frame->earlier = 0;
    frame->flags = 0;
    frame->path = tally->path;
    frame->function = tally->function;
    frame->node = tally->node;
    tally->function->active++;
    PUBLISH(open->depth, depth + 1);
    return frame;
}

HOT void totals_enter(struct totals *totals, const struct open_frame *parent,
                      const struct tally *tally, uint32_t site, uint64_t time)
{
    struct trace_function_totals *function = tally->function;
    totals_charge(totals, parent, time);
    parent->function->child_calls++;
    function->calls++;
    function->outer_calls += function->active == 0;
    if (tally->path != PATH_UNRECORDED)
        tally->node->calls++;
    totals->open->calls++;
    totals_push(totals, tally, site, time);
}

/* Takes the innermost frame off the open stack, and returns its time so far. */
HOT uint64_t totals_pop(struct totals *totals, const struct open_frame *top, uint64_t time)
{
    struct trace_function_totals *function = top->function;
    uint64_t stretch = time - top->start;
    totals_charge(totals, top, time);
    totals->open->depth--;
    if (--function->active == 0) {
        function->inclusive += stretch;
        function->inner_calls += totals->open->calls - top->calls;
    }
    return stretch + top->earlier;
}

HOT void totals_end(struct totals *totals, const struct open_frame *top, uint64_t time,
                    bool returned)
{
    struct trace_function_totals *function = top->function;
    uint64_t duration = totals_pop(totals, top, time);
    totals->open->exits += returned;
    if (UNLIKELY(top->flags & TRACE_OPEN_INHERITED))
        return;
    function->returns += returned;
    if (top->path != PATH_UNRECORDED)
        top->node->returns += returned;
    function->histogram[histogram_bucket(duration)]++;
    if (UNLIKELY(duration < function->min))
        function->min = duration;
    if (UNLIKELY(duration > function->max))
        function->max = duration;
}

/* Finds where a call of `site` would be counted now. False if that needs totals_prepare. */
INTERNAL bool totals_find(struct totals *totals, const struct site *site, struct tally *found)
{
    const struct open_frame *parent = totals_top(totals);
    const struct tally *tally = tally_slot(totals, parent->path, site->function_id);
    bool has_room = totals->open->depth < totals->frame_capacity;
    found->node = tally->node;
    found->path = tally->path;
    if (!tally->key && IMAGE->tree_is_full) {
        tally = tally_slot(totals, PATH_OF_FUNCTION, site->function_id);
        found->node = parent->node;
        found->path = PATH_UNRECORDED;
    }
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
            *tally_slot(totals, (uint32_t)(old[i].key >> 32), (uint32_t)old[i].key) = old[i];
    memory_give(old, count * sizeof *old);
    return true;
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
    totals->frame_capacity = capacity;
    return true;
}

INTERNAL struct tally *tally_add(struct totals *totals, uint32_t path, const struct site *site,
                                 struct trace_function_totals *function)
{
    struct tally *tally = tally_slot(totals, path, site->function_id);
    tally->key = (uint64_t)path << 32 | site->function_id;
    tally->function = function;
    tally->node = &totals->no_node;
    totals->tally_count++;
    return tally;
}

INTERNAL struct trace_function_totals *totals_function(struct totals *totals,
                                                       const struct site *site)
{
    struct trace_function_totals *function =
        tally_slot(totals, PATH_OF_FUNCTION, site->function_id)->function;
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
    if (IMAGE->path_count >= SETTINGS->max_paths) {
        if (!IMAGE->tree_is_full)
            notice_add(TRACE_NOTICE_TREE_FULL, SETTINGS->max_paths, "");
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
    tally->path = node->id;
    return true;
}

INTERNAL bool totals_prepare(struct totals *totals, const struct site *site)
{
    uint32_t path = totals_top(totals)->path;
    struct trace_function_totals *function;
    if (totals->open->depth == totals->frame_capacity && !totals_grow_frames(totals))
        return false;
    if (totals->tally_count + 2 > totals->mask / 2 && !totals_grow_tallies(totals))
        return false;
    function = totals_function(totals, site);
    if (!function || tally_slot(totals, path, site->function_id)->key)
        return function != NULL;
    if (SETTINGS->mode == TRACE_MODE_TREE)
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

/* New totals, or those of a thread that has ended. Needs the lock. */
INTERNAL struct totals *totals_open(uint32_t thread)
{
    struct totals *totals = IMAGE->spare_totals;
    if (totals) {
        IMAGE->spare_totals = totals->next_spare;
        return totals;
    }
    totals = memory_need(NULL, 0, sizeof *totals);
    if (!totals)
        return NULL;
    totals->thread = thread;
    totals->no_frame.function = &totals->no_function;
    totals->no_frame.node = &totals->no_node;
    totals->records = store_chunk(TRACE_CHUNK_TOTALS, 3 * KILOBYTE, thread);
    return totals->records && totals_grow_frames(totals) && totals_grow_tallies(totals) ? totals
                                                                                        : NULL;
}

/* The first threads to end keep their own figures, and the rest hand theirs on. Needs the lock. */
INTERNAL void totals_close(struct totals *totals)
{
    if (IMAGE->retired_totals < TOTALS_KEPT_APART) {
        IMAGE->retired_totals++;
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
    for (i = 0; i <= totals->mask; i++)
        if (totals->tallies[i].key)
            totals->tallies[i].function->active = 0;
    for (i = 0; i < totals->open->depth; i++)
        totals_frames(totals)[i].function->active++;
}

#endif
