/* Shows the images' threads and snapshots in the info, and reads them one thread after another. */
#include "engine/trace/chunked/image.h"

static const char *function_name(TraceReader *reader, Image *image, uint32_t site_id)
{
    SiteId site = image_resolve_site(reader, image, site_id);
    if (site == NO_ID)
        return "a function";
    return catalog_function(reader->catalog, catalog_site(reader->catalog, site)->function)->name;
}

static char *describe_trigger(TraceReader *reader, Image *image, const struct trace_snapshot *fact)
{
    switch (fact->trigger) {
    case TRACE_TRIGGER_END:
        return string_copy(image->base.ending == TRACE_ENDING_DETACHED ? "the viewer left"
                                                                       : "the program ended");
    case TRACE_TRIGGER_INTERRUPT:
        return string_copy("Ctrl-C was pressed");
    case TRACE_TRIGGER_FUNCTION:
        return string_format("%s was called", function_name(reader, image, fact->site));
    case TRACE_TRIGGER_CALL:
        return string_copy("callsight_snapshot() was called");
    case TRACE_TRIGGER_SLOW:
        return string_format(
            "%s took %s", function_name(reader, image, fact->site),
            format_duration(tick_clock_duration(&image->base.clock, fact->duration)).text);
    default:
        return string_copy("it was asked for");
    }
}

/* Each process counts its own snapshots, so one whose number is taken gets the next. That depends
 * on the order in which they are found, which for a follower is not that of a new reader. */
static uint32_t number_to_show(TraceReader *reader, uint32_t own)
{
    uint32_t highest = 0;
    bool is_free = own < TRACE_SNAPSHOT_UNNAMED;
    ARRAY_EACH(shown, &reader->info.snapshots) {
        highest = MAX(highest, shown->number);
        is_free &= shown->number != own;
    }
    if (!is_free && reader->has_read)
        reader_note_change(reader, TRACE_REPLACED);
    return is_free ? own : highest + 1;
}

static void show_snapshot(TraceReader *reader, Image *image, ImageSnapshot *snapshot)
{
    const struct trace_snapshot *fact = &snapshot->fact;
    const Process *process = &image->base;
    if (snapshot->index == NO_ID) {
        snapshot->index = (uint32_t)reader->info.snapshots.count;
        uint32_t number = number_to_show(reader, fact->number ? fact->number : image->ring_number);
        ARRAY_PUSH(&reader->info.snapshots, (TraceSnapshot){number});
    }
    uint64_t end = tick_clock_time(&process->clock, MAX(fact->time, snapshot->last_ticks));
    if (fact->number == 0)
        end = MAX(end, MAX(process->end_time, process->last_event_time));
    const ImageThread *thread = image_find_thread(image, fact->thread);
    char *reason = describe_trigger(reader, image, fact);
    reader->info.snapshots.items[snapshot->index] = (TraceSnapshot){
        .number = reader->info.snapshots.items[snapshot->index].number,
        .thread = thread ? thread->thread : NO_ID,
        .reason = catalog_intern(reader->catalog, reason, strlen(reason)),
        .from_ns = tick_clock_time(&process->clock, snapshot->first_ticks),
        .to_ns = end,
        .trigger_ns = fact->time ? tick_clock_time(&process->clock, fact->time) : end,
        .duration_ns = tick_clock_duration(&process->clock, fact->duration),
        .is_of_end = fact->trigger == TRACE_TRIGGER_END};
    free(reason);
    if (fact->duration && subtract_or_zero(fact->time, fact->duration) < snapshot->first_ticks)
        notice_list_put(&image->base.notices, &(Notice){.code = NOTICE_SLOW_CALL_CUT});
}

/* The ring of a dead process is its last snapshot, unless it ended well with others saved. */
static uint32_t choose_ring_number(const TraceReader *reader, const Image *image)
{
    uint32_t highest = 0;
    bool end_is_saved = false;
    ARRAY_EACH(snapshot, &image->snapshots.all) {
        const struct trace_snapshot *fact = &snapshot->fact;
        highest = MAX(highest, fact->number);
        end_is_saved |= fact->number && (fact->trigger == TRACE_TRIGGER_END ||
                                         fact->trigger == TRACE_TRIGGER_INTERRUPT);
    }
    bool exited =
        image->base.has_timed_out || (image->base.ending == TRACE_ENDING_EXIT &&
                                      !reader->info.processes.items[image->base.index].ended_badly);
    if (image->base.mode != MODE_RING || image->base.is_running || end_is_saved ||
        (highest && exited))
        return 0;
    return highest + 1;
}

/* Returns when the last of the snapshots being read ends, or 0. */
static uint64_t update_snapshots(TraceReader *reader, Image *image)
{
    if (!image->ring_number)
        image->ring_number = choose_ring_number(reader, image);
    ARRAY_EACH(snapshot, &image->snapshots.all)
        if (snapshot->has_chunks && snapshot->fact.number)
            show_snapshot(reader, image, snapshot);
    if (image->ring_number && image_snapshot(image, 0)->has_chunks)
        show_snapshot(reader, image, image_snapshot(image, 0));

    uint64_t end = 0;
    ARRAY_EACH(snapshot, &image->snapshots.all) {
        if (snapshot->index == NO_ID)
            continue;
        const TraceSnapshot *shown = &reader->info.snapshots.items[snapshot->index];
        if (!reader->snapshot || reader->snapshot == shown->number)
            end = MAX(end, shown->to_ns);
    }
    return end;
}

static void add_threads(TraceReader *reader, Image *image)
{
    uint64_t dropped = 0, unbalanced = 0;
    ARRAY_EACH(each, &image->threads.all) {
        ImageThread *thread = *each;
        if (thread->thread == NO_ID)
            thread->thread = reader_add_thread(reader, &image->base, thread->fact.tid);
        dropped += thread_dropped_events(thread);
        unbalanced += thread->fact.unbalanced_ends;
    }
    NoticeList *notices = &image->base.notices;
    image->base.dropped_events = dropped;
    if (dropped)
        notice_list_put(notices, &(Notice){.code = NOTICE_DROPPED, .value = dropped});
    if (unbalanced)
        notice_list_put(notices, &(Notice){.code = NOTICE_UNBALANCED_ZONES, .value = unbalanced});
}

/* Follows "The end" in docs/formats.md. */
static void update_image(TraceReader *reader, Image *image)
{
    const Process *process = &image->base;
    add_threads(reader, image);
    if (image->timeline_end.time)
        notice_list_put(&image->base.notices,
                        &(Notice){TRACE_NOTICE_TIMELINE_ENDED, image->timeline_end.value != 0,
                                  tick_clock_time(&process->clock, image->timeline_end.time)});
    uint64_t end = update_snapshots(reader, image);
    if (!end && image->stop_ticks)
        end = tick_clock_time(&process->clock, image->stop_ticks);
    bool was_stopped = end != 0;
    if (!end)
        end = process->end_time ? process->end_time : process->last_event_time;

    ARRAY_EACH(each, &image->threads.all) {
        const ImageThread *thread = *each;
        if (thread->thread == NO_ID)
            continue;
        TraceThread *shown = &reader->info.threads.items[thread->thread];
        uint64_t own_end = tick_clock_time(&process->clock, thread->fact.end_time);
        shown->tid = thread->fact.tid;
        shown->name = thread->name;
        shown->end_ns = !thread->fact.end_time || (was_stopped && end < own_end) ? end : own_end;
    }
}

/* The last chunks of ended threads share the segments of tid 0. */
static bool is_stored_to(const TraceReader *reader, const TraceName *segment)
{
    ARRAY_EACH(image, &reader->chunked->images.all)
        if ((*image)->base.pid == segment->owner)
            ARRAY_EACH(thread, &(*image)->threads.all)
                if ((*thread)->is_storing && (!segment->tid || segment->tid == (*thread)->fact.tid))
                    return true;
    return false;
}

static bool is_incomplete_segment(const TraceFile *file)
{
    return file->parsed.kind == TRACE_NAME_SEGMENT && !(file->flags & TRACE_FILE_IN_PLACE) &&
           (file->is_cut_off || file->format == FORMAT_UNKNOWN);
}

void chunked_update_info(TraceReader *reader)
{
    ARRAY_EACH(file, &reader->folder.files)
        (*file)->was_being_written =
            is_incomplete_segment(*file) && is_stored_to(reader, &(*file)->parsed);
    /* Snapshots that have files come first, so that they keep the numbers in their names. */
    ARRAY_EACH(image, &reader->chunked->images.all)
        ARRAY_EACH(snapshot, &(*image)->snapshots.all)
            if (process_is_admitted(&(*image)->base) && snapshot->has_chunks &&
                snapshot->fact.number && snapshot->fact.number < TRACE_SNAPSHOT_UNNAMED)
                show_snapshot(reader, *image, snapshot);
    reader->info.counted.count = reader->info.always_timed.count = 0;
    reader->info.last_locks.count = 0;
    ARRAY_EACH(image, &reader->chunked->images.all) {
        if (!process_is_admitted(&(*image)->base))
            continue;
        update_image(reader, *image);
        counts_show(reader, *image);
        locks_show(reader, *image);
    }
}

uint64_t chunked_bytes_due(const TraceReader *reader)
{
    uint64_t bytes = 0;
    ARRAY_EACH(image, &reader->chunked->images.all)
        ARRAY_EACH(thread, &(*image)->threads.all)
            if (batch_wants_thread(&reader->batch, (*thread)->thread))
                ARRAY_EACH(place, &(*thread)->events)
                    bytes += place->used;
    return bytes;
}

static bool read_totals(TraceReader *reader, Image *image, Error *error)
{
    Process *process = &image->base;
    ARRAY_EACH(thread, &image->threads.all) {
        uint64_t last = tick_clock_time(&process->clock, totals_last_ticks(reader, *thread));
        process->last_event_time = MAX(process->last_event_time, last);
    }
    update_image(reader, image);
    ARRAY_EACH(each, &image->threads.all) {
        ImageThread *thread = *each;
        if (!thread_has_totals(thread) || thread->has_delivered_totals ||
            (thread->handover.thread && !thread->has_delivered_handover) ||
            !batch_wants_thread(&reader->batch, thread->thread))
            continue;
        totals_read(reader, image, thread);
        if (!image->totals_read_ns)
            image->totals_read_ns = clock_now_ns();
        if (!reader_advance(reader, 0, error))
            return false;
    }
    return true;
}

static bool read_events(TraceReader *reader, Image *image, Error *error)
{
    ARRAY_EACH(each, &image->threads.all) {
        ImageThread *thread = *each;
        if (!batch_wants_thread(&reader->batch, thread->thread))
            ARRAY_FREE(&thread->events);
        else if ((thread->events.count || thread->others.count) &&
                 !sequence_read(reader, image, thread, error))
            return false;
    }
    return true;
}

bool chunked_read(TraceReader *reader, Error *error)
{
    ARRAY_EACH(each, &reader->chunked->images.all) {
        Image *image = *each;
        bool has_totals = image->base.mode == MODE_SUMMARY || image->base.mode == MODE_TREE;
        if (!process_is_admitted(&image->base))
            continue;
        if (!has_totals && !read_events(reader, image, error))
            return false;
        if ((has_totals || image->timeline_end.time) && !read_totals(reader, image, error))
            return false;
    }
    return true;
}

void chunked_resolve_sites(TraceReader *reader)
{
    ARRAY_EACH(image, &reader->chunked->images.all) {
        ARRAY_EACH(site, &(*image)->sites.all)
            image_resolve_site(reader, *image, site->fact.id);
        locks_resolve_addresses(reader, *image);
    }
}
