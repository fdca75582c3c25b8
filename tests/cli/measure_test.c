/* What reports lead with, and what --measure weighs, on a trace with known waits and counters. */
#include "engine/trace/write/writer.h"
#include "tests/support/support.h"

SANDBOX_SUITE(measure);

typedef struct {
    const char *name;
    uint64_t running_ms, blocked_ms, cycles;
} Call;

/* One thread only sleeps. In the other, the longest `request` waits, and the second one works. */
static void write_trace(void)
{
    static const Call calls[] = {{"idle", 1, 900, 0},
                                 {"request", 2, 50, 300},
                                 {"request", 30, 0, 20},
                                 {"parse", 7, 0, 1000}};
    Error error;
    TraceWriter *writer = trace_writer_open("traces", MODE_EVENTS, &error);
    cr_assert_not_null(writer, "%s", error.message);
    trace_writer_describe(writer, &(TraceOrigin){.counters = {"cycles"}});
    WriterThread *threads[] = {trace_writer_thread(writer, 1, 1, "sleeper"),
                               trace_writer_thread(writer, 1, 2, "worker")};
    uint64_t now[] = {0, 0};
    for (const Call *call = calls; call < calls + COUNT_OF(calls); call++) {
        size_t at = call != calls;
        uint64_t blocked_ns = call->blocked_ms * 1000000;
        trace_write_enter(threads[at], now[at],
                          trace_writer_function(writer, &(Function){.name = call->name}));
        now[at] += call->running_ms * 1000000 + blocked_ns;
        if (blocked_ns)
            trace_write_mark(threads[at], now[at],
                             &(Mark){.kind = MARK_BLOCKED, .amount = blocked_ns});
        if (call->cycles)
            trace_write_mark(threads[at], now[at],
                             &(Mark){.kind = MARK_COUNTERS, .counters = {call->cycles}});
        trace_write_exit(threads[at], now[at]);
    }
    cr_assert(trace_writer_finish(writer, &error), "%s", error.message);
}

static const char *first_row(const char *options)
{
    return must("callsight analyze %s | grep -A1 -m1 '  function' | tail -1 | tr -s ' '", options);
}

Test(measure, a_sleeping_thread_heads_no_report_by_default)
{
    write_trace();
    cr_assert_str_eq(first_row(""), " 80.0% 32.000 80.0% 32.000 2 request\n");
    cr_assert_str_eq(first_row("--format tree"), " 80.0% 32.000 32.000 2 request\n");
    assert_contains(must("callsight analyze"), "* request has 80.0% of the CPU time");
    assert_contains(must("callsight analyze --format svg"), "request (32.0 ms, 80.00%");
    const char *sites = must("callsight analyze --format callers | grep -F '<- (' | tr -s ' '");
    cr_assert_str_eq(sites, " 2 82.000 request <- (thread start) [32.0 ms on the CPU]\n"
                            " 1 7.000 parse <- (thread start)\n"
                            " 1 901.000 idle <- (thread start) [1.00 ms on the CPU]\n");
    assert_contains(first_row("--sort self"), "idle");
    assert_contains(first_row("--measure blocked"), "900.000 1 901.000");
}

Test(measure, weighs_paths)
{
    write_trace();
    const char *const folded[][2] = {
        {"", "idle 901000000\nrequest 82000000\nparse 7000000\n"},
        {"--measure cpu", "request 32000000\nparse 7000000\nidle 1000000\n"},
        {"--measure blocked", "idle 900000000\nrequest 50000000\n"},
        {"--measure Cycles", "parse 1000\nrequest 320\n"}};
    for (size_t i = 0; i < COUNT_OF(folded); i++)
        cr_expect_str_eq(must("callsight analyze --format folded %s", folded[i][0]), folded[i][1]);
    cr_assert_str_eq(first_row("--format tree --measure cycles"), " 75.8% 1000 1000 1 parse\n");
    assert_contains(must("callsight analyze --format svg --measure wall"), "idle (901 ms, 91.01%");
    assert_contains(must("callsight analyze --format html --measure blocked | tr -d ' '"),
                    "\"title\":\"blockedtime\",\"isTime\":true,\"total\":950000000");
}

Test(measure, chooses_the_slowest_call)
{
    write_trace();
    const struct {
        const char *measure;
        double duration_ns;
    } slowest[] = {{"wall", 52e6}, {"cpu", 30e6}, {"blocked", 52e6}, {"cycles", 52e6}};
    for (size_t i = 0; i < COUNT_OF(slowest); i++) {
        const cJSON *list =
            parse_json(must("callsight calls -f request --slowest 1 --format json --measure %s",
                            slowest[i].measure));
        cr_expect_eq(number_in(json_member(list, "calls")->child, "duration_ns"),
                     slowest[i].duration_ns, "by %s", slowest[i].measure);
    }
}

Test(measure, that_cannot_be_shown_is_refused_with_the_next_step)
{
    write_trace();
    const char *const refusals[][2] = {
        {"analyze --measure bloked", "did you mean blocked?"},
        {"analyze --measure page-faults", "`counter page-faults`"},
        {"analyze --measure samples", "has no samples"},
        {"analyze --measure cpu --format chrome", "does not apply to the chrome format"},
        {"analyze --format lines", "no samples with source lines"},
        {"run --measure bloked -- touch ran", "did you mean blocked?"}};
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        Outcome outcome = shell("callsight %s", refusals[i][0]);
        cr_expect(outcome.status != 0 && !*outcome.out, "%s", refusals[i][0]);
        assert_contains(outcome.err, refusals[i][1]);
    }
    must("test ! -e ran");
}
