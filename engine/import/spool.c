/* An external merge sort: sorted runs in one file, merged through a heap. */
#include "engine/import/spool.h"

#include "engine/base/private_files.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    RUN_EVENTS = 128 << 10,
    READ_AHEAD_EVENTS = 128
};

typedef struct {
    uint64_t next, end; /* in the file, counted in events */
    Spooled *ahead;     /* in the room of `events`, which is free by then */
    size_t taken, count;
} SortedRun;

struct Spool {
    Error *failure;
    ARRAY(Spooled) events; /* not yet in a run */
    size_t taken;
    ARRAY(SortedRun) runs; /* a heap while they are merged */
    FILE *file, *texts;
    uint64_t text_size;
    bool is_reading;
};

static bool has_failed(const Spool *spool)
{
    return spool->failure->kind != ERROR_NONE;
}

static bool check_disk(Spool *spool, bool ok)
{
    if (!ok && !has_failed(spool)) {
        error_from_errno(spool->failure, "cannot keep the events in a temporary file");
        error_hint(spool->failure, "set TMPDIR to a folder with more room");
    }
    return ok;
}

static void append(Spool *spool, FILE **file, const void *bytes, size_t size)
{
    if (!*file && !has_failed(spool)) {
        int fd = unnamed_file_create(NULL, spool->failure);
        if (fd >= 0 && !(*file = fdopen(fd, "w+")))
            memory_exhausted();
    }
    if (*file && size)
        check_disk(spool, fwrite(bytes, size, 1, *file) == 1);
}

static bool read_back(Spool *spool, FILE *file, void *bytes, size_t size, uint64_t position)
{
    return check_disk(spool,
                      file && fflush(file) == 0 &&
                          pread(fileno(file), bytes, size, (off_t)position) == (ssize_t)size);
}

static int compare_events(const void *left, const void *right)
{
    const Spooled *a = left, *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return a->order != b->order ? COMPARE(a->order, b->order) : COMPARE(a->rank, b->rank);
}

static void sort_events(Spool *spool)
{
    for (size_t i = 1; i < spool->events.count; i++) {
        if (compare_events(&spool->events.items[i - 1], &spool->events.items[i]) > 0) {
            ARRAY_SORT(&spool->events, compare_events);
            return;
        }
    }
}

static void write_run(Spool *spool)
{
    sort_events(spool);
    append(spool, &spool->file, spool->events.items, spool->events.count * sizeof(Spooled));
    uint64_t start = spool->runs.count ? ARRAY_LAST(&spool->runs)->end : 0;
    ARRAY_PUSH(&spool->runs, (SortedRun){start, start + spool->events.count});
    spool->events.count = 0;
}

Spool *spool_create(Error *failure)
{
    Spool *spool = NEW(Spool);
    spool->failure = failure;
    return spool;
}

void spool_add(Spool *spool, const Spooled *event)
{
    if (spool->events.count == RUN_EVENTS)
        write_run(spool);
    ARRAY_PUSH(&spool->events, *event);
}

static bool read_ahead(Spool *spool, SortedRun *run)
{
    run->taken = 0;
    run->count = (size_t)MIN(run->end - run->next, (uint64_t)READ_AHEAD_EVENTS);
    uint64_t position = run->next * sizeof(Spooled);
    run->next += run->count;
    return run->count &&
           read_back(spool, spool->file, run->ahead, run->count * sizeof(Spooled), position);
}

static bool comes_first(const SortedRun *a, const SortedRun *b)
{
    return compare_events(&a->ahead[a->taken], &b->ahead[b->taken]) < 0;
}

static void sift_down(Spool *spool, size_t parent)
{
    SortedRun *runs = spool->runs.items;
    for (size_t child; (child = 2 * parent + 1) < spool->runs.count; parent = child) {
        child += child + 1 < spool->runs.count && comes_first(&runs[child + 1], &runs[child]);
        if (!comes_first(&runs[child], &runs[parent]))
            return;
        SortedRun moved = runs[parent];
        runs[parent] = runs[child];
        runs[child] = moved;
    }
}

static void begin_reading(Spool *spool)
{
    spool->is_reading = true;
    if (!spool->runs.count) {
        sort_events(spool);
        return;
    }
    write_run(spool);
    ARRAY_RESERVE(&spool->events, spool->runs.count * READ_AHEAD_EVENTS);
    ARRAY_EACH(run, &spool->runs) {
        run->ahead = spool->events.items + (run - spool->runs.items) * READ_AHEAD_EVENTS;
        read_ahead(spool, run);
    }
    for (size_t i = spool->runs.count / 2; i-- > 0;)
        sift_down(spool, i);
}

bool spool_next(Spool *spool, Spooled *event)
{
    if (!spool->is_reading)
        begin_reading(spool);
    if (has_failed(spool))
        return false;
    if (spool->taken < spool->events.count) {
        *event = spool->events.items[spool->taken++];
        return true;
    }
    if (!spool->runs.count)
        return false;
    SortedRun *first = spool->runs.items;
    *event = first->ahead[first->taken++];
    if (first->taken == first->count && !read_ahead(spool, first)) {
        *first = spool->runs.items[--spool->runs.count];
    }
    sift_down(spool, 0);
    return true;
}

uint64_t spool_add_text(Spool *spool, Span text)
{
    uint64_t position = spool->text_size;
    append(spool, &spool->texts, text.at, span_length(text));
    spool->text_size += span_length(text);
    return position;
}

void spool_read_text(Spool *spool, uint64_t position, size_t length, Text *text)
{
    char *bytes = memory_alloc(length + 1, 1);
    text_truncate(text, 0);
    if (read_back(spool, spool->texts, bytes, length, position))
        text_add_bytes(text, bytes, length);
    free(bytes);
}

void spool_hand_over_texts(Spool *from, Spool *to)
{
    to->texts = from->texts;
    to->text_size = from->text_size;
    from->texts = NULL;
}

void spool_free(Spool *spool)
{
    if (spool->file)
        fclose(spool->file);
    if (spool->texts)
        fclose(spool->texts);
    ARRAY_FREE(&spool->runs);
    ARRAY_FREE(&spool->events);
    free(spool);
}
