#include "tests/threads/common.h"

#include "engine/timeline/view.h"

#include <stdio.h>
#include <unistd.h>

enum {
    MOST_THREADS = 256,
    COLUMNS = 40,
    PAUSE_US = 2000
};

_Noreturn void check_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    _exit(1);
}

void pause_briefly(void)
{
    usleep(PAUSE_US);
}

static void inspect_a_call(Timeline *timeline, const Catalog *catalog, ThreadId thread, uint64_t ns)
{
    TimelineCall call, next;
    if (!query_innermost_call(timeline, thread, ns, &call))
        return;
    CHECK(*catalog_function(catalog, call.function)->name);
    CallNotes notes = timeline_notes(timeline, &call);
    call_notes_free(&notes);
    query_next_call(timeline, &call, &(CallSearch){&call.function, 1}, &next);
}

uint64_t explore_timeline(Timeline *timeline, const Catalog *catalog)
{
    TimelineExtent whole = timeline_extent(timeline);
    Viewport view = {whole.first_ns, whole.last_ns - whole.first_ns + 1, COLUMNS};
    LaneView lane = {0};
    uint64_t calls = 0;
    for (ThreadId thread = 0; whole.steps && thread < MOST_THREADS; thread++) {
        if (!timeline_thread_extent(timeline, thread).steps)
            continue;
        for (uint32_t depth = 0; depth < whole.lane_count; depth++) {
            query_lane(timeline, thread, depth, view, &lane);
            ARRAY_EACH(block, &lane.blocks)
                calls += block->group.count;
        }
        query_waiting(timeline, thread, ALL_TIME);
        inspect_a_call(timeline, catalog, thread, viewport_time(view, COLUMNS / 2));
    }
    lane_view_free(&lane);

    const Marks *marks = timeline_hold_marks(timeline);
    ARRAY_EACH(message, &marks->messages)
        CHECK(*message_text(marks, message));
    timeline_release_marks(timeline);
    StringList notices = {0};
    timeline_notices(timeline, &notices);
    string_list_free(&notices);
    return calls;
}
