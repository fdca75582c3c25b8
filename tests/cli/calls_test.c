/* callsight calls, on a trace whose every time is known. */
#include "engine/trace/write/writer.h"
#include "tests/support/support.h"

SANDBOX_SUITE(calls);

static WriterSite site_of(TraceWriter *writer, const char *name)
{
    return trace_writer_function(writer, &(Function){.name = name, .file = "app.c", .line = 3});
}

/* Request i starts at i * 10 us and takes 1000 + i ns; request 7 of the worker takes 9 us. */
static void write_requests(TraceWriter *writer, WriterThread *thread, uint64_t slow)
{
    for (uint64_t i = 0; i < 50; i++) {
        uint64_t ns = i * 10000, end_ns = ns + (i == slow ? 9000 : 1000 + i);
        trace_write_enter(thread, ns, site_of(writer, "request"));
        trace_write_mark(thread, ns, &(Mark){MARK_ZONE_VALUE, .amount = i});
        trace_write_enter(thread, ns + 100, site_of(writer, "parse"));
        trace_write_exit(thread, ns + 400);
        if (i == slow) {
            trace_write_mark(thread, end_ns, &(Mark){MARK_BLOCKED, .amount = 7000});
            trace_write_mark(thread, end_ns,
                             &(Mark){MARK_ZONE_TEXT, .text = "GET \033[2J", .text_length = 8});
        }
        trace_write_exit(thread, end_ns);
    }
}

static void write_trace(void)
{
    TraceWriter *writer = trace_writer_open("traces", MODE_EVENTS, NULL);
    WriterThread *main = trace_writer_thread(writer, 100, 100, "main");
    WriterThread *worker = trace_writer_thread(writer, 100, 101, "worker");
    write_requests(writer, main, UINT64_MAX);
    trace_write_enter(worker, 0, site_of(writer, "serve"));
    write_requests(writer, worker, 7);
    for (uint64_t depth = 0; depth < 1500; depth++)
        trace_write_enter(main, 500000 + depth, site_of(writer, "descend"));
    trace_write_enter(main, 502000, site_of(writer, "bottom"));
    trace_write_exit(main, 503000);
    cr_assert(trace_writer_finish(writer, NULL));
}

static const cJSON *calls_of(const char *arguments)
{
    return json_member(parse_json(must("callsight calls %s --format json", arguments)), "calls");
}

Test(calls, gives_the_slowest_with_thread_time_stack_and_notes)
{
    write_trace();
    const cJSON *calls = calls_of("--function request --slowest 4"), *slowest = calls->child;
    cr_assert_eq(cJSON_GetArraySize(calls), 4);
    cr_assert_str_eq(string_in(slowest, "thread"), "worker");
    cr_assert_eq(number_in(slowest, "tid"), 101);
    cr_assert_eq(number_in(slowest, "start_ns"), 70000);
    cr_assert_eq(number_in(slowest, "duration_ns"), 9000);
    cr_assert_eq(number_in(slowest, "self_ns"), 8700);
    cr_assert_eq(number_in(slowest, "blocked_ns"), 7000);
    cr_assert_eq(number_in(slowest, "value"), 7);
    cr_assert_str_eq(json_member(slowest, "stack")->child->valuestring, "serve");
    cr_assert_eq(number_in(slowest->next->next, "duration_ns"), 1049);
    cr_assert_eq(number_in(slowest->next->next->next, "duration_ns"), 1048);

    const char *text = must("callsight calls -f request --slowest 1");
    assert_contains(text, "0.000070000");
    assert_contains(text, "serve > request  value=7  text=\"GET \\x1b[2J\"");
    assert_contains(text, "The slowest 1 of 100 calls.");
}

Test(calls, names_the_callee_that_took_most_of_a_call)
{
    TraceWriter *writer = trace_writer_open("traces", MODE_EVENTS, NULL);
    WriterThread *thread = trace_writer_thread(writer, 100, 100, "main");
    const char *const callees[] = {"price", "tax", "price"};
    trace_write_enter(thread, 0, site_of(writer, "checkout"));
    for (uint64_t i = 0; i < 3; i++) {
        trace_write_enter(thread, i * 1000, site_of(writer, callees[i]));
        trace_write_exit(thread, i * 1000 + (i == 1 ? 950 : 900));
    }
    trace_write_exit(thread, 3000);
    trace_write_enter(thread, 4000, site_of(writer, "checkout"));
    trace_write_enter(thread, 4000, site_of(writer, "price"));
    trace_write_exit(thread, 4400);
    trace_write_exit(thread, 5000);
    cr_assert(trace_writer_finish(writer, NULL));
    const char *text = must("callsight calls -f checkout");
    assert_contains(text, "checkout  (1.80 us in 2 calls of price)\n");
    assert_contains(text, " checkout\n");
    cr_assert_eq(number_in(json_member(calls_of("-f checkout")->child, "main_callee"), "ns"), 1800);
}

Test(calls, names_the_same_callee_as_the_finding)
{
    TraceWriter *writer = trace_writer_open("traces", MODE_EVENTS, NULL);
    WriterThread *thread = trace_writer_thread(writer, 100, 100, "main");
    for (uint64_t i = 0; i < 30; i++) {
        trace_write_enter(thread, i * 100, site_of(writer, "request"));
        trace_write_exit(thread, i * 100 + 50);
    }
    /* `compare` takes most of `rank`, and less than half of `request`. */
    static const struct {
        const char *name;
        uint64_t us;
    } events[] = {{"request", 10}, {"check", 10},   {NULL, 20},  {"route", 20}, {"std::sort", 20},
                  {"rank", 30},    {"compare", 30}, {NULL, 430}, {NULL, 630},   {NULL, 800},
                  {NULL, 900},     {"check", 900},  {NULL, 910}, {NULL, 1010}};
    for (size_t i = 0; i < sizeof events / sizeof *events; i++) {
        if (events[i].name)
            trace_write_enter(thread, events[i].us * 1000, site_of(writer, events[i].name));
        else
            trace_write_exit(thread, events[i].us * 1000);
    }
    cr_assert(trace_writer_finish(writer, NULL));
    assert_contains(must("callsight calls -f request --slowest 1"), "(600 us in rank)");
    assert_contains(must("callsight analyze --format json"), "once, 600 us in rank;");
}

Test(calls, lists_every_call_within_the_filters)
{
    write_trace();
    cr_assert_eq(cJSON_GetArraySize(calls_of("-f parse")), 100);
    const cJSON *calls = calls_of("traces -f parse --thread worker --from 95us --to 125us");
    cr_assert_eq(cJSON_GetArraySize(calls), 3);
    cr_assert_eq(number_in(calls->child, "start_ns"), 100100);
    cr_assert_str_eq(string_in(calls->child, "thread"), "worker");
}

Test(calls, says_what_is_cut_or_unfinished)
{
    write_trace();
    assert_contains(must("callsight calls -f bottom"), "(501 more) > descend (x999) > bottom\n");
    assert_contains(must("callsight calls -f serve"), "(open when the record ended)");
}

static void assert_refused(const char *arguments, int status, const char *reason)
{
    Outcome outcome = shell("callsight calls %s", arguments);
    cr_assert_eq(outcome.status, status, "%s", outcome.err);
    cr_assert_str_empty(outcome.out);
    assert_contains(outcome.err, reason);
}

Test(calls, refuses_what_it_cannot_list)
{
    write_trace();
    assert_refused("", 2, "--function NAME");
    assert_refused("-f parse --slowest 0", 2, "--slowest takes");
    assert_refused("-f requets --format json", 1, "request");
    assert_refused("absent -f parse", 1, "absent");
}
