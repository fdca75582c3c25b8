/* The profile, `calls`, the timeline and the exports say the same of every call of a random trace,
 * and that is what the trace was made to hold. */
#include "engine/export/tracks.h"
#include "engine/query/calls/calls.h"
#include "engine/query/calls/detail.h"
#include "engine/query/tree.h"
#include "tests/unit/profile_support.h"

TestSuite(agreement, .init = sandbox_enter, .fini = sandbox_leave, .timeout = 60);

enum {
    FUNCTIONS = 5,
    DEEPEST = 6,
    OUTERMOST_CALLS = 60
};

typedef struct {
    uint64_t start_ns, duration_ns, self_ns;
    uint64_t blocked_ns, preempted_ns, cycles, value;
    char text[64];
} Facts;

typedef ARRAY(Facts) FactList;

typedef struct {
    uint64_t seed, now;
    WriterThread *thread;
    uint32_t functions[FUNCTIONS];
    FactList calls; /* in the order of their ends */
    uint64_t cycles;
} Author;

static void wait_in(Author *author, Facts *call, MarkKind kind)
{
    uint64_t ns = 1 + random_below(&author->seed, 5000);
    *(kind == MARK_BLOCKED ? &call->blocked_ns : &call->preempted_ns) += ns;
    trace_write_mark(author->thread, author->now += ns, &(Mark){.kind = kind, .amount = ns});
}

static void add_values(Author *author, Facts *call)
{
    for (uint64_t left = random_below(&author->seed, 200); left; left--) {
        call->value += left;
        trace_write_mark(author->thread, author->now,
                         &(Mark){.kind = MARK_ZONE_VALUE, .amount = left});
    }
}

static void add_text(Author *author, Facts *call)
{
    const char *text = formatted("t%d", (int)random_below(&author->seed, 100));
    size_t length = strlen(call->text);
    snprintf(call->text + length, sizeof call->text - length, "%s%s", length ? "; " : "", text);
    trace_write_mark(author->thread, author->now,
                     &(Mark){.kind = MARK_ZONE_TEXT, .text = text, .text_length = strlen(text)});
}

static Facts write_call(Author *author, unsigned depth)
{
    Facts call = {.start_ns = ++author->now};
    uint64_t cycles_before = author->cycles, children_ns = 0;
    uint64_t function = random_below(&author->seed, FUNCTIONS);
    trace_write_enter(author->thread, author->now, author->functions[function]);
    for (uint64_t left = random_below(&author->seed, 6); left; left--) {
        author->now += 1 + random_below(&author->seed, 300);
        uint64_t choice = random_below(&author->seed, 8);
        if (choice < 2) {
            wait_in(author, &call, choice ? MARK_BLOCKED : MARK_PREEMPTED);
        } else if (choice < 4) {
            (choice == 2 ? add_values : add_text)(author, &call);
        } else if (depth < DEEPEST) {
            Facts child = write_call(author, depth + 1);
            children_ns += child.duration_ns;
            call.blocked_ns += child.blocked_ns;
            call.preempted_ns += child.preempted_ns;
        }
    }
    author->now += 2;
    author->cycles += 1 + random_below(&author->seed, 100);
    if (function % 2) {
        call.cycles = author->cycles - cycles_before;
        trace_write_mark(author->thread, author->now,
                         &(Mark){.kind = MARK_COUNTERS, .counters = {call.cycles}});
    }
    trace_write_exit(author->thread, author->now);
    call.duration_ns = author->now - call.start_ns;
    call.self_ns = call.duration_ns - children_ns;
    ARRAY_PUSH(&author->calls, call);
    return call;
}

/* `sum` gets the waits of the outermost calls. */
static FactList write_trace(uint64_t seed, Facts *sum)
{
    Error error;
    TraceWriter *writer = trace_writer_open("traces", MODE_EVENTS, &error);
    cr_assert_not_null(writer, "%s", error.message);
    trace_writer_describe(writer, &(TraceOrigin){.counters = {"cycles"}});
    Author author = {seed, .thread = trace_writer_thread(writer, 1, 1, "only")};
    for (int i = 0; i < FUNCTIONS; i++)
        author.functions[i] =
            trace_writer_function(writer, &(Function){.name = formatted("f%d", i)});
    for (int i = 0; i < OUTERMOST_CALLS; i++) {
        Facts call = write_call(&author, 1);
        sum->duration_ns += call.duration_ns;
        sum->blocked_ns += call.blocked_ns;
        sum->preempted_ns += call.preempted_ns;
    }
    trace_write_end(author.thread, author.now);
    cr_assert(trace_writer_finish(writer, &error), "%s", error.message);
    return author.calls;
}

static Facts facts_of(const CallNotes *notes, const Amounts *waiting)
{
    Facts facts = {.blocked_ns = waiting->of[MEASURE_BLOCKED],
                   .preempted_ns = waiting->of[MEASURE_PREEMPTED],
                   .cycles = notes->has_counters ? notes->incl.of[MEASURE_COUNTER] : 0,
                   .value = notes->value};
    snprintf(facts.text, sizeof facts.text, "%s", text_string(&notes->text));
    return facts;
}

static void assert_same(const char *who, Facts told, const Facts *truth)
{
    cr_assert(told.duration_ns == truth->duration_ns && told.self_ns == truth->self_ns &&
                  told.blocked_ns == truth->blocked_ns &&
                  told.preempted_ns == truth->preempted_ns && told.cycles == truth->cycles &&
                  told.value == truth->value && string_equal(told.text, truth->text),
              "%s is wrong about the call at %lu", who, (unsigned long)truth->start_ns);
}

typedef struct {
    const FactList *truth;
    size_t next;
    Timeline *timeline;
    ARRAY(Facts) open; /* slices */
} Checker;

static void check_listed_call(void *context, const ListedCall *call)
{
    Checker *checker = context;
    const Facts *truth = &checker->truth->items[checker->next++];
    Facts told = facts_of(&call->notes, &call->notes.incl);
    told.duration_ns = call->place.duration_ns;
    told.self_ns = call->self_ns;
    assert_same("calls", told, truth);

    TimelineCall found;
    cr_assert(query_referenced_call(checker->timeline, call->place, &found));
    CallStudy study = query_sample_study(checker->timeline, &found);
    told = facts_of(&study.notes, &study.waiting);
    told.duration_ns = call_duration(&found);
    told.self_ns = study.self_ns;
    assert_same("the timeline", told, truth);
    call_study_free(&study);
}

static void pass_thread(void *context, const ThreadTrack *thread)
{
    (void)context, (void)thread;
}

static void begin_slice(void *context, const ThreadTrack *thread, uint64_t ns,
                        const SliceName *name)
{
    (void)thread, (void)name;
    ARRAY_PUSH(&((Checker *)context)->open, (Facts){.start_ns = ns});
}

static void check_slice(void *context, const ThreadTrack *thread, uint64_t ns,
                        const SliceName *name, const SliceArgument *arguments, size_t count)
{
    (void)thread, (void)name;
    Checker *checker = context;
    Facts told = checker->open.items[--checker->open.count];
    told.duration_ns = ns - told.start_ns;
    told.self_ns += told.duration_ns;
    if (checker->open.count)
        ARRAY_LAST(&checker->open)->self_ns -= told.duration_ns;
    for (const SliceArgument *argument = arguments; argument < arguments + count; argument++) {
        told.blocked_ns += string_equal(argument->name, "blocked_ns") ? argument->number : 0;
        told.preempted_ns += string_equal(argument->name, "preempted_ns") ? argument->number : 0;
        told.cycles += string_equal(argument->name, "cycles") ? argument->number : 0;
        told.value += string_equal(argument->name, "value") ? argument->number : 0;
        if (string_equal(argument->name, "text"))
            snprintf(told.text, sizeof told.text, "%s", argument->text);
    }
    assert_same("the export", told, &checker->truth->items[checker->next++]);
}

static void check_sums(const Profile *profile, Measure measure, uint64_t expected)
{
    uint64_t of_functions = 0;
    ARRAY_EACH(stats, &profile->functions)
        of_functions += function_self(stats, measure);
    CallTree tree = query_tree(profile, &(TreeQuery){.measure = measure});
    cr_assert_eq(of_functions, expected);
    cr_assert_eq(tree.items[0].total, expected);
    cr_assert_eq(thread_total(profile->threads.items, measure), expected);
    cr_assert_eq(profile_total(profile, measure), expected);
    ARRAY_FREE(&tree);
}

static void check_trace(uint64_t seed)
{
    Facts sum = {0};
    FactList truth = write_trace(seed, &sum);
    Error error;
    ReplayOptions options = {.source.folder = "traces"};
    Catalog *catalog = catalog_create(NULL);
    Profile *profile = profile_load(&options, catalog, (ModelOptions){0}, NULL, &error);
    check_sums(profile, MEASURE_WALL, sum.duration_ns);
    check_sums(profile, MEASURE_BLOCKED, sum.blocked_ns);
    check_sums(profile, MEASURE_CPU, sum.duration_ns - sum.blocked_ns - sum.preempted_ns);

    Checker checker = {&truth, .timeline = timeline_create(catalog)};
    cr_assert(replay_into(&options, catalog, timeline_sink(checker.timeline), NULL, &error));
    FunctionList all = query_functions(profile, &(FunctionQuery){0});
    uint64_t matched;
    cr_assert(query_calls(&options, catalog,
                          &(CallsQuery){all.items, all.count, 0, &checker, check_listed_call}, NULL,
                          &matched, &error));
    cr_assert_eq(checker.next, truth.count);

    checker.next = 0;
    TrackWriter writer = {&checker, pass_thread, .begin = begin_slice, .end = check_slice};
    cr_assert(tracks_write(&(ExportRequest){profile, .replay = &options, .catalog = catalog},
                           &writer, &error));
    cr_assert_eq(checker.next, truth.count);
    ARRAY_FREE(&checker.open);
    ARRAY_FREE(&all);
    ARRAY_FREE(&truth);
    timeline_free(checker.timeline);
    profile_free(profile);
    catalog_free(catalog);
}

Test(agreement, every_view_says_the_same_of_every_call)
{
    for (uint64_t seed = 1; seed <= 8; seed++)
        check_trace(seed);
}
