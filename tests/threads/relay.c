/* The relay feeds the model and the timeline on their threads, while another queries the timeline
 * and the catalog grows. */
#include "engine/profile/model.h"
#include "engine/trace/write/writer.h"
#include "tests/threads/common.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    THREADS = 3,
    CALLS = 300000,
    FUNCTIONS = 3000,
    CALLS_A_MESSAGE = 500
};

typedef struct {
    Timeline *timeline;
    Catalog *catalog;
    atomic_bool is_over;
} Explorer;

static void write_trace(void)
{
    TraceWriter *writer = trace_writer_open("many-calls", MODE_EVENTS, NULL);
    CHECK(writer);
    for (uint64_t call = 0; call < CALLS; call++) {
        WriterThread *thread = trace_writer_thread(writer, 1, 1 + call % THREADS, NULL);
        char *name = string_format("f%d", (int)(call * FUNCTIONS / CALLS));
        trace_write_enter(thread, 10 * call, trace_writer_function(writer, &(Function){name}));
        if (call % CALLS_A_MESSAGE == 0)
            trace_write_mark(thread, 10 * call,
                             &(Mark){.kind = MARK_MESSAGE, .text = name, .text_length = 1});
        trace_write_exit(thread, 10 * call + 5);
        free(name);
    }
    CHECK(trace_writer_finish(writer, NULL));
}

static void *explore(void *context)
{
    Explorer *explorer = context;
    for (; !explorer->is_over; pause_briefly())
        CHECK(explore_timeline(explorer->timeline, explorer->catalog) <= CALLS);
    return NULL;
}

static bool until_half_way(void *context, uint64_t done, uint64_t total)
{
    (void)context;
    return done <= total / 2;
}

static void replay_while_exploring(bool cancels)
{
    Catalog *catalog = catalog_create(NULL);
    Replay *replay = replay_open(&(ReplayOptions){.source = {"many-calls"}}, catalog, NULL);
    CHECK(replay);
    Model *model = model_create(replay, catalog, (ModelOptions){.for_browsing = true});
    Explorer explorer = {timeline_create(catalog), catalog};
    replay_add_sink(replay, timeline_sink(explorer.timeline));
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, explore, &explorer) == 0);

    Progress cancelling = {.report = until_half_way};
    CHECK(replay_advance(replay, cancels ? &cancelling : NULL, NULL) == !cancels);
    if (!cancels) {
        replay_finish(replay);
        Profile *profile = model_profile(model);
        CHECK(profile->calls == CALLS && profile->function_count == FUNCTIONS);
        CHECK(explore_timeline(explorer.timeline, catalog) == CALLS);
        profile_free(profile);
    }
    explorer.is_over = true;
    pthread_join(thread, NULL);
    model_free(model);
    replay_close(replay);
    timeline_free(explorer.timeline);
    catalog_free(catalog);
}

int main(void)
{
    write_trace();
    replay_while_exploring(false);
    replay_while_exploring(true);
    return 0;
}
