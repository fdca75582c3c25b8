/* Sorts a replay's steps into lanes, and lets another thread read them meanwhile. */
#include "engine/timeline/index.h"

#include "engine/base/units.h"
#include "engine/base/utf8.h"
#include "engine/timeline/eras.h"
#include "engine/timeline/lane.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

enum {
    MAX_LANES = 1 << 19, /* over all threads... */
    GRANTED_LANES = 16,  /* ...but each may have this many */
    MAX_LEAF_BYTES = 48 << 20,
    MAX_NOTE_TEXT = 4096,
    MAX_NOTES_READ = 64,
};

typedef struct {
    ARRAY(Lane) lanes; /* by depth */
    Lane blocked, preempted;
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

/* One mark on a call, in the store. */
typedef struct {
    uint64_t earlier; /* the call's previous note, as in TimelineCall.notes: an offset plus one */
    uint64_t text_offset;
    uint64_t numbers[MAX_COUNTERS];
    uint32_t text_length;
    MarkKind kind;
} Note;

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

static void add_note(Store *store, Lane *lane, const Mark *mark)
{
    Note note = {.earlier = lane->open_notes, .kind = mark->kind};
    if (!mark_captions_call(mark->kind)) {
        memcpy(note.numbers, mark->counters, sizeof note.numbers);
    } else if (mark->text_length) {
        note.text_length = (uint32_t)MIN(mark->text_length, MAX_NOTE_TEXT);
        note.text_offset = store_append(store, mark->text, note.text_length);
    }
    lane->open_notes = store_append(store, &note, sizeof note) + 1;
}

static void add_mark(Timeline *timeline, Track *track, size_t depth, uint64_t time,
                     const Mark *mark)
{
    switch (mark->kind) {
    case MARK_BLOCKED:
        add_waiting(timeline, track, &track->blocked, time, mark->amount);
        break;
    case MARK_PREEMPTED:
        add_waiting(timeline, track, &track->preempted, time, mark->amount);
        break;
    case MARK_COUNTERS:
    case MARK_ZONE_VALUE:
    case MARK_ZONE_NAME:
    case MARK_ZONE_TEXT:
        if (depth && depth <= track->lanes.count)
            add_note(&timeline->space.store, &track->lanes.items[depth - 1], mark);
        break;
    default:
        break;
    }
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

size_t timeline_thread_count(Timeline *timeline)
{
    lock(timeline);
    size_t count = timeline->tracks.count;
    unlock(timeline);
    return count;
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
                         .notes = lane->open_notes,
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

static void apply_note(const Store *store, const Note *note, CallNotes *notes)
{
    char text[MAX_NOTE_TEXT];
    if (note->kind == MARK_ZONE_VALUE) {
        notes->has_value = true;
        notes->value += note->numbers[0];
    } else if (note->kind == MARK_COUNTERS) {
        notes->has_counters = true;
        memcpy(notes->counters, note->numbers, sizeof notes->counters);
    } else if (note->text_length && store_read(store, note->text_offset, text, note->text_length)) {
        text_add(&notes->text, notes->text.length ? "; " : "");
        text_add_printable(&notes->text, text, note->text_length);
    }
}

CallNotes timeline_notes(Timeline *timeline, const TimelineCall *call)
{
    const Store *store = &timeline->space.store;
    Note latest_first[MAX_NOTES_READ];
    size_t count = 0;
    uint64_t next = call->notes;
    lock(timeline);
    while (next && count < MAX_NOTES_READ &&
           store_read(store, next - 1, &latest_first[count], sizeof(Note)))
        next = latest_first[count++].earlier;
    CallNotes notes = {0};
    if (next)
        text_add(&notes.text, "(earlier marks left out)");
    while (count)
        apply_note(store, &latest_first[--count], &notes);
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
