#include "engine/import/chrome/slices.h"

enum {
    MAX_WAITING = 4096
};

typedef struct {
    Importer *importer;
    WriterThread *track;
    uint64_t now;
    ARRAY(uint64_t) ends; /* of the open slices */
    size_t begun;         /* of those, how many wait for a SLICE_END */
    size_t too_deep;      /* such slices that were left out */
    /* Whole slices with one start. The longest is the outermost, wherever it stood in the file. */
    ARRAY(Slice) waiting;
    Slice next;
    Text text;
    uint64_t stray_ends, left_out;
} Nesting;

void slice_add_text(Slice *slice, const Spooled *text)
{
    if (text->id)
        slice->texts[slice->texts[0].id != 0] = *text;
}

bool slice_gather(Slice *next, const Spooled *event, Slice *slice)
{
    if (event->kind == SLICE_CONTINUED)
        next->is_continued = true;
    else if (event->kind == SLICE_TEXT)
        slice_add_text(next, event);
    else if (event->kind == SLICE_SAMPLES)
        next->samples = event->value;
    if (event->kind >= SLICE_CONTINUED)
        return false;
    *slice = *next;
    slice->event = *event;
    *next = (Slice){0};
    return true;
}

static void spool_note(const Slice *slice, Spooled note, Spool *spool)
{
    note.thread = slice->event.thread;
    note.time = slice->event.time;
    note.order = slice->event.order;
    spool_add(spool, &note);
}

/* Notes have negative ranks, so that they sort before their event. */
void slice_spool(const Slice *slice, Spool *spool)
{
    for (int i = 0; i < 2 && slice->texts[i].id; i++) {
        Spooled text = slice->texts[i];
        text.rank = i - 2;
        spool_note(slice, text, spool);
    }
    if (slice->samples)
        spool_note(slice, (Spooled){.rank = -1, .kind = SLICE_SAMPLES, .value = slice->samples},
                   spool);
    if (slice->is_continued)
        spool_note(slice, (Spooled){.rank = -1, .kind = SLICE_CONTINUED}, spool);
    spool_add(spool, &slice->event);
}

static void write_text(Nesting *nesting, MarkKind kind, const Spooled *text)
{
    if (!text->id)
        return;
    spool_read_text(nesting->importer->spool, text->value, text->id, &nesting->text);
    trace_write_mark(
        nesting->track, nesting->now,
        &(Mark){kind, .text = text_string(&nesting->text), .text_length = nesting->text.length});
}

static void write_notes(Nesting *nesting, const Slice *slice)
{
    for (size_t i = 0; i < COUNT_OF(slice->texts); i++)
        write_text(nesting, MARK_ZONE_TEXT, &slice->texts[i]);
    if (slice->samples)
        trace_write_mark(nesting->track, nesting->now,
                         &(Mark){MARK_SAMPLE, .amount = slice->samples});
}

static void close_ended(Nesting *nesting, uint64_t ns)
{
    for (; nesting->ends.count && *ARRAY_LAST(&nesting->ends) <= ns; nesting->ends.count--)
        trace_write_exit(nesting->track, *ARRAY_LAST(&nesting->ends));
}

static void begin(Nesting *nesting, const Slice *slice)
{
    bool is_whole = slice->event.kind == SLICE_WHOLE;
    close_ended(nesting, nesting->now);
    if (nesting->ends.count == IMPORT_MAX_DEPTH) {
        nesting->left_out++;
        nesting->too_deep += !is_whole;
        return;
    }
    uint64_t end =
        is_whole && slice->event.value != ENDLESS ? nesting->now + slice->event.value : ENDLESS;
    if (nesting->ends.count)
        end = MIN(end, *ARRAY_LAST(&nesting->ends));
    ARRAY_PUSH(&nesting->ends, end);
    nesting->begun += !is_whole;
    WriterSite site = importer_site(nesting->importer, slice->event.id);
    if (slice->is_continued)
        trace_write_event(nesting->track, nesting->now, EVENT_INHERIT, site);
    else
        trace_write_enter(nesting->track, nesting->now, site);
    write_notes(nesting, slice);
}

static void end(Nesting *nesting, const Slice *slice)
{
    if (nesting->too_deep) {
        nesting->too_deep--;
        return;
    }
    if (!nesting->begun) {
        nesting->stray_ends++;
        return;
    }
    nesting->ends.count--;
    nesting->begun--;
    write_notes(nesting, slice);
    if (slice->event.id % 2)
        trace_write_event(nesting->track, nesting->now, EVENT_ABANDON, 1);
    else
        trace_write_exit(nesting->track, nesting->now);
}

static int compare_longest_first(const void *left, const void *right)
{
    const Spooled *a = &((const Slice *)left)->event, *b = &((const Slice *)right)->event;
    return a->value != b->value ? COMPARE(b->value, a->value) : COMPARE(a->order, b->order);
}

static void begin_waiting(Nesting *nesting)
{
    ARRAY_SORT(&nesting->waiting, compare_longest_first);
    ARRAY_EACH(slice, &nesting->waiting)
        begin(nesting, slice);
    nesting->waiting.count = 0;
}

static void write_mark(Nesting *nesting, const Spooled *event)
{
    close_ended(nesting, nesting->now);
    if (event->kind == SLICE_MESSAGE) {
        write_text(nesting, MARK_MESSAGE, event);
        return;
    }
    Mark mark = {.kind = event->kind == SLICE_PLOT          ? MARK_PLOT
                         : event->kind == SLICE_FRAME_BEGIN ? MARK_FRAME_BEGIN
                                                            : MARK_FRAME_END,
                 .name = importer_name_text(nesting->importer, event->id)};
    memcpy(&mark.number, &event->value, sizeof mark.number);
    trace_write_mark(nesting->track, nesting->now, &mark);
}

static void take(Nesting *nesting, const Spooled *event)
{
    Slice slice;
    if (event->kind >= SLICE_MESSAGE)
        write_mark(nesting, event);
    if (!slice_gather(&nesting->next, event, &slice))
        return;
    if (nesting->waiting.count == MAX_WAITING)
        begin_waiting(nesting);
    if (event->kind == SLICE_WHOLE)
        ARRAY_PUSH(&nesting->waiting, slice);
    else if (event->kind == SLICE_BEGIN)
        begin(nesting, &slice);
    else
        end(nesting, &slice);
}

/* Slices that never end stay open, and so read as unfinished calls. */
static void end_thread(Nesting *nesting)
{
    begin_waiting(nesting);
    close_ended(nesting, ENDLESS - 1);
    nesting->ends.count = nesting->begun = nesting->too_deep = 0;
}

static void add_notices(const Nesting *nesting)
{
    Importer *importer = nesting->importer;
    if (nesting->stray_ends)
        importer_notice(importer, "%s had no beginning", counted(nesting->stray_ends, "end").text);
    if (nesting->left_out)
        importer_notice(importer, "left out %s nested more than %d deep",
                        counted(nesting->left_out, "slice").text, IMPORT_MAX_DEPTH);
}

void slices_write(Importer *importer, int64_t origin)
{
    Nesting nesting = {importer};
    uint32_t thread = NO_ID;
    for (Spooled event; importer_next_spooled(importer, &event); thread = event.thread) {
        uint64_t ns = (uint64_t)event.time - (uint64_t)origin;
        if (event.thread != thread) {
            end_thread(&nesting);
            nesting.track = importer_track(importer, event.thread);
        } else if (ns != nesting.now) {
            begin_waiting(&nesting);
        }
        nesting.now = ns;
        take(&nesting, &event);
    }
    end_thread(&nesting);
    add_notices(&nesting);
    ARRAY_FREE(&nesting.ends);
    ARRAY_FREE(&nesting.waiting);
    text_free(&nesting.text);
}
