/* The timeline and its queries, held against a plain list of the same calls. */
#include "engine/query/calls/detail.h"
#include "engine/timeline/view.h"
#include "tests/support/support.h"

#include <pthread.h>
#include <sys/resource.h>

SANDBOX_SUITE(timeline);

enum {
    FUNCTIONS = 300,
    RARE = FUNCTIONS - 1,
    THREADS = 3,
    DEPTHS = 6
};

typedef ARRAY(TimelineCall) Calls;

typedef struct {
    Catalog *catalog;
    Timeline *timeline;
    SiteId sites[FUNCTIONS];
    uint64_t seed, now[THREADS];
    uint32_t depth[THREADS];
    Calls lanes[THREADS][DEPTHS + 1];
} World;

static World *world_create(uint64_t seed)
{
    World *world = NEW(World);
    world->seed = seed;
    world->catalog = catalog_create(NULL);
    world->timeline = timeline_create(world->catalog);
    for (int i = 0; i < FUNCTIONS; i++)
        world->sites[i] =
            catalog_named_site(world->catalog, &(Function){.name = formatted("f%d", i)});
    return world;
}

static void world_free(World *world)
{
    for (int thread = 0; thread < THREADS; thread++)
        for (int depth = 0; depth < DEPTHS; depth++)
            ARRAY_FREE(&world->lanes[thread][depth]);
    timeline_free(world->timeline);
    catalog_free(world->catalog);
    free(world);
}

static FunctionId function_of(const World *world, int number)
{
    return catalog_site(world->catalog, world->sites[number])->function;
}

static void feed(World *world, const StepBatch *batch)
{
    CallSink sink = timeline_sink(world->timeline);
    sink.steps(sink.context, batch);
}

/* Mostly short pauses, but some of every size that the packing knows. */
static uint64_t random_pause(World *world, uint64_t least)
{
    unsigned bits = random_below(&world->seed, 3000) ? 6 : random_below(&world->seed, 45);
    return least + random_below(&world->seed, UINT64_C(1) << bits) / 8;
}

static CallStep random_step(World *world, ThreadId thread, uint64_t least_pause)
{
    uint32_t *depth = &world->depth[thread];
    uint64_t now = world->now[thread] += random_pause(world, least_pause);
    if (*depth == DEPTHS || (*depth && random_below(&world->seed, 5) < 2)) {
        --*depth;
        TimelineCall *call = ARRAY_LAST(&world->lanes[thread][*depth]);
        call->end_ns = now;
        call->flags = random_below(&world->seed, 50) ? 0 : STEP_UNFINISHED;
        return (CallStep){now, 0, STEP_END, (uint16_t)call->flags};
    }
    int number = *depth == DEPTHS - 1 ? 0 : (int)random_below(&world->seed, RARE);
    number = random_below(&world->seed, 20000) ? number : RARE;
    Calls *lane = &world->lanes[thread][*depth];
    TimelineCall call = {
        now, now, lane->count, 0, thread, (*depth)++, function_of(world, number), CALL_RUNNING};
    ARRAY_PUSH(lane, call);
    return (CallStep){now, world->sites[number], STEP_BEGIN};
}

static void grow(World *world, size_t batches, uint64_t least_pause)
{
    CallStep steps[600];
    while (batches--) {
        StepBatch batch = {(ThreadId)random_below(&world->seed, THREADS), steps,
                           1 + random_below(&world->seed, COUNT_OF(steps))};
        for (size_t i = 0; i < batch.count; i++)
            steps[i] = random_step(world, batch.thread, least_pause);
        for (uint32_t depth = 0; depth < world->depth[batch.thread]; depth++)
            ARRAY_LAST(&world->lanes[batch.thread][depth])->end_ns = world->now[batch.thread];
        feed(world, &batch);
    }
}

static const TimelineCall *random_call(World *world)
{
    ThreadId thread = (ThreadId)random_below(&world->seed, THREADS);
    const Calls *lane = &world->lanes[thread][random_below(&world->seed, DEPTHS)];
    return &lane->items[random_below(&world->seed, lane->count)];
}

static bool collect(void *calls, const TimelineCall *call)
{
    ARRAY_PUSH((Calls *)calls, *call);
    return true;
}

static void assert_same(const TimelineCall *found, const TimelineCall *expected)
{
    cr_assert(call_equals(found, expected) && found->start_ns == expected->start_ns &&
                  found->end_ns == expected->end_ns && found->function == expected->function &&
                  found->flags == expected->flags,
              "call %zu of lane %u is not call %zu of lane %u", (size_t)found->index, found->depth,
              (size_t)expected->index, expected->depth);
}

static void check_lane(World *world, ThreadId thread, uint32_t depth, bool backward)
{
    const Calls *lane = &world->lanes[thread][depth];
    Calls found = {0};
    timeline_walk(world->timeline, thread, depth, ALL_TIME,
                  &(LaneVisitor){&found, NULL, collect, backward});
    cr_assert_eq(found.count, lane->count);
    for (size_t i = 0; i < found.count; i++)
        if (memcmp(&found.items[backward ? found.count - 1 - i : i], &lane->items[i],
                   sizeof *lane->items) != 0)
            cr_assert_fail("call %zu of lane %u differs", i, depth);
    ARRAY_FREE(&found);
}

Test(timeline, gives_back_every_call_while_it_grows)
{
    World *world = world_create(1);
    for (size_t batches = 1; batches < 3000; batches *= 7) {
        grow(world, batches, 0);
        for (uint32_t i = 0; i < THREADS * DEPTHS * 2; i++)
            check_lane(world, i % THREADS, i / THREADS % DEPTHS, i >= THREADS * DEPTHS);
    }
    world_free(world);
}

static void check_view(World *world, const TimelineCall *near, Viewport view)
{
    TimeSpan span = viewport_span(view);
    uint64_t count = 0, busy_ns = 0, longest_ns = 0, wide = 0;
    ARRAY_EACH(call, &world->lanes[near->thread][near->depth]) {
        if (call_duration(call) ? call->end_ns <= span.from_ns || call->start_ns >= span.to_ns
                                : call->end_ns < span.from_ns || call->start_ns > span.to_ns)
            continue;
        uint64_t shown_ns = MIN(call->end_ns, span.to_ns) - MAX(call->start_ns, span.from_ns);
        count++;
        busy_ns += shown_ns;
        longest_ns = MAX(longest_ns, call_duration(call));
        wide += shown_ns * view.columns >= view.length_ns * 5;
    }
    LaneView lane = {0};
    query_lane(world->timeline, near->thread, near->depth, view, &lane);
    uint64_t counted = 0, unfolded = 0;
    int x = 0;
    ARRAY_EACH(block, &lane.blocks) {
        cr_assert(block->x >= x && block->width > 0 && block->x + block->width <= view.columns);
        x = block->x + block->width;
        counted += block->group.count;
        unfolded += !block->is_folded;
    }
    lane_view_free(&lane);
    cr_assert_eq(counted, count);
    cr_assert_geq(unfolded, wide);
    cr_assert_eq(query_busy_time(world->timeline, near->thread, near->depth, span), busy_ns);
    TimelineCall longest = {0};
    cr_assert_eq(query_longest_call(world->timeline, near->thread, near->depth, span, &longest),
                 count > 0);
    cr_assert_eq(call_duration(&longest), longest_ns);
}

Test(timeline, counts_each_call_in_one_block_at_any_zoom)
{
    World *world = world_create(2);
    grow(world, 600, 0);
    for (int i = 0; i < 400; i++) {
        const TimelineCall *near = random_call(world);
        uint64_t length = 1 + random_below(&world->seed, UINT64_C(4) << (i % 48));
        check_view(world, near,
                   (Viewport){near->start_ns - MIN(near->start_ns, length / 2), length,
                              1 + (int)random_below(&world->seed, 160)});
    }
    world_free(world);
}

static int compare_beginnings(const void *a, const void *b)
{
    const TimelineCall *x = a, *y = b;
    uint64_t left[] = {x->thread, x->start_ns, x->depth, x->index};
    uint64_t right[] = {y->thread, y->start_ns, y->depth, y->index};
    for (size_t i = 0; i < COUNT_OF(left); i++)
        if (left[i] != right[i])
            return COMPARE(left[i], right[i]);
    return 0;
}

static void check_search(World *world, FunctionId function)
{
    Calls all = {0};
    for (int i = 0; i < THREADS * DEPTHS; i++)
        ARRAY_EACH(call, &world->lanes[i % THREADS][i / THREADS])
            if (call->function == function)
                ARRAY_PUSH(&all, *call);
    ARRAY_SORT(&all, compare_beginnings);
    cr_assert_gt(all.count, 1);
    for (size_t i = 0; i < all.count; i += 1 + all.count / 200) {
        const TimelineCall *before = &all.items[(i + all.count - 1) % all.count];
        TimelineCall found;
        cr_assert(query_next_call(world->timeline, before, &(CallSearch){&function, 1}, &found));
        assert_same(&found, &all.items[i]);
        cr_assert(query_next_call(world->timeline, &all.items[i], &(CallSearch){&function, 1, true},
                                  &found));
        assert_same(&found, before);
    }
    ARRAY_FREE(&all);
}

Test(timeline, steps_through_the_calls_of_a_function)
{
    World *world = world_create(3);
    grow(world, 4000, 0); /* enough for the eras to merge */
    check_search(world, function_of(world, 0));
    check_search(world, function_of(world, 7));
    check_search(world, function_of(world, RARE));
    world_free(world);
}

static void check_study(World *world, const TimelineCall *call)
{
    CallStudy study = query_call_study(world->timeline, call, NULL);
    cr_assert_eq(study.stack.count, call->depth + 1);
    ARRAY_EACH(caller, &study.stack)
        cr_assert(caller->start_ns <= call->start_ns && caller->end_ns >= call->end_ns);
    uint64_t children = 0, children_ns = 0, inner = 0;
    for (uint32_t depth = call->depth; depth < DEPTHS; depth++) {
        ARRAY_EACH(other, &world->lanes[call->thread][depth]) {
            bool is_inside = other->start_ns >= call->start_ns && other->end_ns <= call->end_ns;
            inner += is_inside;
            children += is_inside && depth == call->depth + 1;
            children_ns += is_inside && depth == call->depth + 1 ? call_duration(other) : 0;
        }
    }
    cr_assert_eq(study.self_ns, call_duration(call) - children_ns);
    ARRAY_EACH(row, &study.children)
        children -= row->own.calls;
    cr_assert_eq(children, 0);
    uint64_t self_ns = 0;
    ARRAY_EACH(node, &study.subtree) {
        inner -= node->calls;
        self_ns += node->self;
    }
    cr_assert_eq(self_ns, call_duration(call));
    cr_assert(study.subtree_is_cut ? inner > 0 : inner == 0);
    cr_assert(!study.has_typical ||
              (study.typical.function == call->function && !call_equals(&study.typical, call)));
    call_study_free(&study);
}

Test(timeline, finds_what_surrounds_a_call)
{
    World *world = world_create(4);
    grow(world, 200, 1);
    for (int i = 0; i < 300; i++) {
        const TimelineCall *call = random_call(world);
        TimelineCall found;
        cr_assert(query_referenced_call(world->timeline, call_reference(call), &found));
        assert_same(&found, call);
        cr_assert(query_innermost_call(world->timeline, call->thread, call->start_ns, &found));
        assert_same(&found, call);
        cr_assert_eq(query_adjacent_call(world->timeline, call, true, &found), call->index > 0);
        assert_same(&found, call->index ? call - 1 : call);
        check_study(world, call);
    }
    world_free(world);
}

static void *grow_in_background(void *world)
{
    grow(world, 2000, 0);
    return NULL;
}

Test(timeline, can_be_read_while_it_is_fed)
{
    World *world = world_create(5);
    pthread_t feeder;
    cr_assert_eq(pthread_create(&feeder, NULL, grow_in_background, world), 0);
    for (uint64_t busy_ns = 0; pthread_tryjoin_np(feeder, NULL) != 0;) {
        uint64_t now_ns = query_busy_time(world->timeline, 0, 2, ALL_TIME);
        cr_assert_geq(now_ns, busy_ns);
        busy_ns = now_ns;
    }
    check_lane(world, 0, 2, false);
    world_free(world);
}

static void feed_nest(World *world, ThreadId thread, uint64_t start_ns, uint32_t depth)
{
    CallStep *steps = memory_alloc(2 * (size_t)depth, sizeof *steps);
    for (uint32_t i = 0; i < 2 * depth; i++)
        steps[i] = (CallStep){start_ns + i, world->sites[1], i < depth ? STEP_BEGIN : STEP_END};
    feed(world, &(StepBatch){thread, steps, 2 * (size_t)depth});
    free(steps);
}

static const char *notices_of(World *world)
{
    StringList notices = {0};
    timeline_notices(world->timeline, &notices);
    const char *first = formatted("%s", notices.count ? notices.items[0] : "");
    string_list_free(&notices);
    return first;
}

Test(timeline, holds_deep_stacks_and_many_threads_up_to_a_stated_bound)
{
    World *world = world_create(6);
    feed_nest(world, 0, 0, 100000);
    for (ThreadId thread = 1; thread < 2000; thread++)
        feed_nest(world, thread, thread, 20);
    TimelineCall call;
    cr_assert(query_innermost_call(world->timeline, 0, 99999, &call));
    cr_assert_eq(call.depth, 99999);
    cr_assert_eq(query_depth_in(world->timeline, 1999, ALL_TIME), 20);
    cr_assert_str_empty(notices_of(world));

    feed_nest(world, 2000, 0, 500000);
    assert_contains(notices_of(world), "115692 deep calls are missing");
    cr_assert_eq(query_busy_time(world->timeline, 2000, 0, ALL_TIME), 999999);
    world_free(world);
}

Test(timeline, keeps_every_call_when_it_must_give_memory_back)
{
    World *world = world_create(7);
    for (uint64_t round = 0; round < 24; round++)
        feed_nest(world, 0, round * 1000000, 350000);
    cr_assert_eq(query_busy_time(world->timeline, 0, 349999, ALL_TIME), 24);
    cr_assert_eq(query_busy_time(world->timeline, 0, 0, (TimeSpan){1, 23000001}), 23 * 699999);
    world_free(world);
}

Test(timeline, says_so_when_its_file_cannot_be_made)
{
    setenv("TMPDIR", "absent", 1);
    World *world = world_create(8);
    grow(world, 1000, 0);
    assert_contains(notices_of(world), "cannot make a temporary file in absent");
    TimelineCall last;
    cr_assert(query_call_from(world->timeline, 0, 3, UINT64_MAX, true, &last));
    assert_same(&last, ARRAY_LAST(&world->lanes[0][3]));
    world_free(world);
}

Test(timeline, survives_a_limit_on_file_size)
{
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){300000, 300000}), 0);
    World *world = world_create(9);
    grow(world, 1500, 0);
    assert_contains(notices_of(world), "limit on file size");
    world_free(world);
}

Test(timeline, keeps_waiting_time_values_and_text)
{
    World *world = world_create(10);
    Mark marks[] = {{MARK_ZONE_TEXT, .text = "GET\n", .text_length = 4},
                    {MARK_BLOCKED, .amount = 300},
                    {MARK_PREEMPTED, .amount = 50},
                    {MARK_ZONE_VALUE, .amount = 42},
                    {MARK_ZONE_TEXT, .text = "/a", .text_length = 2}};
    CallStep steps[] = {{100, world->sites[1], STEP_BEGIN},
                        {110, 0, STEP_MARK},
                        {500, 1, STEP_MARK},
                        {600, 2, STEP_MARK},
                        {610, 3, STEP_MARK},
                        {620, 4, STEP_MARK},
                        {700, world->sites[1], STEP_END}};
    feed(world, &(StepBatch){0, steps, COUNT_OF(steps), marks, COUNT_OF(marks)});
    TimelineCall call;
    cr_assert(query_innermost_call(world->timeline, 0, 400, &call));
    CallStudy study = query_call_study(world->timeline, &call, NULL);
    cr_assert(study.waiting.of[MEASURE_BLOCKED] == 300 &&
              study.waiting.of[MEASURE_PREEMPTED] == 50);
    cr_assert(study.notes.has_value && study.notes.value == 42);
    cr_assert_str_eq(text_string(&study.notes.text), "GET\\x0a; /a");
    cr_assert_not(study.has_typical);
    cr_assert_eq(query_waiting(world->timeline, 0, (TimeSpan){0, 250}).of[MEASURE_BLOCKED], 50);
    call_study_free(&study);
    world_free(world);
}
