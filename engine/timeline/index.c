/* How the index works. A thread has a track, and the track has a lane for each depth of its stack
 * and one for each kind of waiting. A BEGIN notes the open call in the lane of its depth, and the
 * END appends the finished call there. Calls in one lane never overlap, so each lane is in order of
 * time without any sorting. A lane packs its calls into leaves, and keeps above them a tree of
 * summaries: how many calls, from when to when, and which was the longest (lane.h). Finished nodes
 * go to a temporary file (store.h). A query descends that tree, and takes a summary whole where its
 * calls would be too small to see, so its cost follows the width of the screen and not the number
 * of calls. To find the calls of one function, eras.h tells which parts of the trace have any.
 *
 * The replay adds one batch of steps at a time under a lock, and queries take the same lock. */
#include "engine/timeline/index.h"

#include "engine/base/units.h"
#include "engine/timeline/eras.h"
#include "engine/timeline/lane.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

enum {
    MAX_LANES = 1 << 19, /* over all threads... */
    GRANTED_LANES = 16,  /* ...but each may have this many */
    MAX_LEAF_BYTES = 48 << 20,
};

typedef struct {
    ARRAY(Lane) lanes; /* by depth */
    Lane blocked, preempted;
    NoteStack notes;
    size_t depth; /* may be beyond the lanes, where those ran out */
    TimelineExtent extent;
} Track;

struct Timeline {
    const Catalog *catalog;
    atomic_uint owners;
    /* Whoever waits for `lock` holds `turnstile`, so a busy replay cannot starve a query. */
    pthread_mutex_t turnstile, lock, marks_lock;
    ARRAY(Track) tracks; /* by ThreadId */
    LaneSpace space;
    Eras eras;
    Marks marks;
    TimelineExtent extent;
    size_t lane_count;
    uint64_t too_deep;
};

/* A call's notes in the store. TimelineCall.notes is the offset of this, plus one. */
typedef struct {
    uint64_t counters[MAX_COUNTERS];
    uint64_t value;
    uint64_t name_offset, text_offset, arguments_offset;
    uint32_t name_length, text_length, arguments_length;
    uint32_t color;
    bool has_counters, has_value;
} StoredNotes;

static void lock(Timeline *timeline)
{
    pthread_mutex_lock(&timeline->turnstile);
    pthread_mutex_lock(&timeline->lock);
    pthread_mutex_unlock(&timeline->turnstile);
}

static void unlock(Timeline *timeline)
{
    pthread_mutex_unlock(&timeline->lock);
}

Timeline *timeline_create(const Catalog *catalog)
{
    Timeline *timeline = NEW(Timeline);
    timeline->catalog = catalog;
    atomic_init(&timeline->owners, 1);
    pthread_mutex_init(&timeline->turnstile, NULL);
    pthread_mutex_init(&timeline->lock, NULL);
    pthread_mutex_init(&timeline->marks_lock, NULL);
    return timeline;
}

Timeline *timeline_share(Timeline *timeline)
{
    atomic_fetch_add(&timeline->owners, 1);
    return timeline;
}

void timeline_free(Timeline *timeline)
{
    if (!timeline || atomic_fetch_sub(&timeline->owners, 1) > 1)
        return;
    ARRAY_EACH(track, &timeline->tracks) {
        ARRAY_EACH(lane, &track->lanes)
            lane_free(lane);
        ARRAY_FREE(&track->lanes);
        lane_free(&track->blocked);
        lane_free(&track->preempted);
        note_stack_free(&track->notes);
    }
    ARRAY_FREE(&timeline->tracks);
    store_free(&timeline->space.store);
    eras_free(&timeline->eras);
    marks_free(&timeline->marks);
    pthread_mutex_destroy(&timeline->turnstile);
    pthread_mutex_destroy(&timeline->lock);
    pthread_mutex_destroy(&timeline->marks_lock);
    free(timeline);
}

static void add_waiting(Timeline *timeline, Track *track, Lane *lane, uint64_t end_ns,
                        uint64_t duration_ns)
{
    lane->open_start_ns = MAX(subtract_or_zero(end_ns, duration_ns), lane_end_ns(lane));
    lane_end_call(lane, &timeline->space, end_ns, 0);
    track->extent.has_waiting = timeline->extent.has_waiting = true;
}

static bool is_worth_storing(const CallNotes *notes)
{
    return notes->has_counters || notes->has_value || notes->color || notes->name.length ||
           notes->text.length || notes->arguments.length;
}

static uint64_t store_text(Store *store, const Text *text)
{
    return text->length ? store_append(store, text->data, text->length) : 0;
}

static uint64_t store_notes(Store *store, const CallNotes *notes)
{
    StoredNotes stored = {.value = notes->value,
                          .name_offset = store_text(store, &notes->name),
                          .text_offset = store_text(store, &notes->text),
                          .arguments_offset = store_text(store, &notes->arguments),
                          .name_length = (uint32_t)notes->name.length,
                          .text_length = (uint32_t)notes->text.length,
                          .arguments_length = (uint32_t)notes->arguments.length,
                          .color = notes->color,
                          .has_counters = notes->has_counters,
                          .has_value = notes->has_value};
    memcpy(stored.counters, &notes->incl.of[MEASURE_COUNTER], sizeof stored.counters);
    return store_append(store, &stored, sizeof stored) + 1;
}

static void end_notes(Timeline *timeline, Track *track, size_t depth)
{
    CallNotes notes = note_stack_end(&track->notes, depth);
    if (depth <= track->lanes.count && is_worth_storing(&notes))
        track->lanes.items[depth - 1].open_notes = store_notes(&timeline->space.store, &notes);
    call_notes_free(&notes);
}

static void add_mark(Timeline *timeline, Track *track, size_t depth, uint64_t time,
                     const Mark *mark)
{
    if (mark->kind == MARK_BLOCKED)
        add_waiting(timeline, track, &track->blocked, time, mark->amount);
    else if (mark->kind == MARK_PREEMPTED)
        add_waiting(timeline, track, &track->preempted, time, mark->amount);
    else
        note_stack_add(&track->notes, depth, mark);
}

static bool add_lane(Timeline *timeline, Track *track)
{
    if (timeline->lane_count >= MAX_LANES && track->lanes.count >= GRANTED_LANES) {
        timeline->too_deep++;
        return false;
    }
    ARRAY_PUSH(&track->lanes, (Lane){0});
    timeline->lane_count++;
    return true;
}

static void add_steps(Timeline *timeline, Track *track, const StepBatch *batch)
{
    size_t depth = track->depth;
    for (const CallStep *step = batch->steps, *end = step + batch->count; step < end; step++) {
        if (step->kind == STEP_BEGIN) {
            if (depth++ >= track->lanes.count && !add_lane(timeline, track))
                continue;
            Lane *lane = &track->lanes.items[depth - 1];
            lane->open_function = eras_add_call(&timeline->eras, timeline->catalog, step->id);
            lane->open_start_ns = step->time;
            lane->open_flags = step->flags;
            lane->open_notes = 0;
        } else if (step->kind == STEP_END) {
            if (note_stack_has(&track->notes, depth))
                end_notes(timeline, track, depth);
            if (--depth < track->lanes.count)
                lane_end_call(&track->lanes.items[depth], &timeline->space, step->time,
                              step->flags);
        } else {
            add_mark(timeline, track, depth, step->time, &batch->marks[step->id]);
        }
    }
    track->depth = depth;
}

static void extend(TimelineExtent *extent, const StepBatch *batch, size_t lane_count)
{
    uint64_t first_ns = batch->steps[0].time;
    extent->first_ns = extent->steps ? MIN(extent->first_ns, first_ns) : first_ns;
    extent->last_ns = MAX(extent->last_ns, batch->steps[batch->count - 1].time);
    extent->lane_count = MAX(extent->lane_count, (uint32_t)lane_count);
    extent->steps += batch->count;
}

static void shed_leaves(Timeline *timeline)
{
    ARRAY_EACH(track, &timeline->tracks) {
        ARRAY_EACH(lane, &track->lanes)
            lane_shed_leaf(lane, &timeline->space);
        lane_shed_leaf(&track->blocked, &timeline->space);
        lane_shed_leaf(&track->preempted, &timeline->space);
    }
}

static void take_steps(void *context, const StepBatch *batch)
{
    Timeline *timeline = context;
    if (!batch->count)
        return;
    if (batch->mark_count) {
        pthread_mutex_lock(&timeline->marks_lock);
        marks_add(&timeline->marks, batch);
        pthread_mutex_unlock(&timeline->marks_lock);
    }
    lock(timeline);
    ARRAY_EXTEND(&timeline->tracks, (size_t)batch->thread + 1);
    Track *track = &timeline->tracks.items[batch->thread];
    eras_add_batch(&timeline->eras, batch);
    add_steps(timeline, track, batch);
    extend(&track->extent, batch, track->lanes.count);
    extend(&timeline->extent, batch, track->lanes.count);
    if (timeline->space.leaf_bytes > MAX_LEAF_BYTES)
        shed_leaves(timeline);
    unlock(timeline);
}

CallSink timeline_sink(Timeline *timeline)
{
    return (CallSink){.context = timeline, .steps = take_steps};
}

TimelineExtent timeline_extent(Timeline *timeline)
{
    lock(timeline);
    TimelineExtent extent = timeline->extent;
    unlock(timeline);
    return extent;
}

TimelineExtent timeline_thread_extent(Timeline *timeline, ThreadId thread)
{
    TimelineExtent extent = {0};
    lock(timeline);
    if (thread < timeline->tracks.count)
        extent = timeline->tracks.items[thread].extent;
    unlock(timeline);
    return extent;
}

void timeline_notices(Timeline *timeline, StringList *notices)
{
    lock(timeline);
    if (timeline->space.store.failure.kind)
        string_list_addf(notices,
                         "calls are missing from the timeline (%s); set TMPDIR to a folder with "
                         "room",
                         timeline->space.store.failure.message);
    if (timeline->too_deep)
        string_list_addf(notices,
                         "%" PRIu64 " deep calls are missing from the timeline, which holds %d "
                         "rows; --thread picks fewer threads",
                         timeline->too_deep, MAX_LANES);
    unlock(timeline);
    pthread_mutex_lock(&timeline->marks_lock);
    marks_notices(&timeline->marks, notices);
    pthread_mutex_unlock(&timeline->marks_lock);
}

static bool visit_open_call(const Track *track, const Lane *lane, const LaneWalk *walk)
{
    if (walk->depth >= track->depth || lane->open_start_ns > walk->span.to_ns ||
        track->extent.last_ns < walk->span.from_ns)
        return true;
    TimelineCall call = {.start_ns = lane->open_start_ns,
                         .end_ns = track->extent.last_ns,
                         .index = lane_call_count(lane),
                         .thread = walk->thread,
                         .depth = walk->depth,
                         .function = lane->open_function,
                         .flags = lane->open_flags | CALL_RUNNING};
    return walk->visitor->take_call(walk->visitor->context, &call);
}

static bool walk_track(const Track *track, const LaneWalk *walk)
{
    if (walk->depth == LANE_BLOCKED || walk->depth == LANE_PREEMPTED)
        return lane_walk(walk->depth == LANE_BLOCKED ? &track->blocked : &track->preempted, walk);
    if (walk->depth >= track->lanes.count)
        return true;
    const Lane *lane = &track->lanes.items[walk->depth];
    if (walk->visitor->backward)
        return visit_open_call(track, lane, walk) && lane_walk(lane, walk);
    return lane_walk(lane, walk) && visit_open_call(track, lane, walk);
}

bool timeline_walk(Timeline *timeline, ThreadId thread, uint32_t depth, TimeSpan span,
                   const LaneVisitor *visitor)
{
    LaneWalk walk = {&timeline->space.store, visitor, span, thread, depth};
    lock(timeline);
    bool went_through =
        thread >= timeline->tracks.count || walk_track(&timeline->tracks.items[thread], &walk);
    unlock(timeline);
    return went_through;
}

StretchList timeline_stretches_with(Timeline *timeline, const FunctionId *functions, size_t count)
{
    lock(timeline);
    StretchList stretches = eras_stretches_with(&timeline->eras, functions, count);
    unlock(timeline);
    return stretches;
}

static Text read_text(const Store *store, uint64_t offset, size_t length)
{
    Text text = {0};
    char *bytes = length ? memory_alloc(length, 1) : NULL;
    if (bytes && store_read(store, offset, bytes, length))
        text_add_bytes(&text, bytes, length);
    free(bytes);
    return text;
}

static CallNotes read_notes(const Store *store, uint64_t offset)
{
    StoredNotes stored;
    if (!store_read(store, offset, &stored, sizeof stored))
        return (CallNotes){0};
    CallNotes notes = {.value = stored.value,
                       .color = stored.color,
                       .has_counters = stored.has_counters,
                       .has_value = stored.has_value,
                       .name = read_text(store, stored.name_offset, stored.name_length),
                       .text = read_text(store, stored.text_offset, stored.text_length),
                       .arguments =
                           read_text(store, stored.arguments_offset, stored.arguments_length)};
    memcpy(&notes.incl.of[MEASURE_COUNTER], stored.counters, sizeof stored.counters);
    return notes;
}

/* Nothing, if the call has ended since it was found. */
static CallNotes notes_so_far(const Track *track, const TimelineCall *call)
{
    ARRAY_EACH(open, &track->notes.calls)
        if (open->depth == (size_t)call->depth + 1 &&
            lane_call_count(&track->lanes.items[call->depth]) == call->index)
            return call_notes_copy(&open->notes);
    return (CallNotes){0};
}

CallNotes timeline_visited_notes(const Timeline *timeline, const TimelineCall *call)
{
    if (call->notes)
        return read_notes(&timeline->space.store, call->notes - 1);
    if (call->flags & CALL_RUNNING)
        return notes_so_far(&timeline->tracks.items[call->thread], call);
    return (CallNotes){0};
}

CallNotes timeline_notes(Timeline *timeline, const TimelineCall *call)
{
    lock(timeline);
    CallNotes notes = timeline_visited_notes(timeline, call);
    unlock(timeline);
    return notes;
}

const Marks *timeline_hold_marks(Timeline *timeline)
{
    pthread_mutex_lock(&timeline->marks_lock);
    marks_settle(&timeline->marks);
    return &timeline->marks;
}

void timeline_release_marks(Timeline *timeline)
{
    pthread_mutex_unlock(&timeline->marks_lock);
}
