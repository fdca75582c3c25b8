/* What is written reads back, and folders lose only their traces. */
#include "engine/base/files.h"
#include "engine/trace/folder.h"
#include "engine/trace/write/writer.h"
#include "tests/unit/trace_support.h"

#include <signal.h>
#include <sys/resource.h>

SANDBOX_SUITE(writer);

static TraceWriter *open_writer(CaptureMode mode)
{
    Error error = {0};
    TraceWriter *writer = trace_writer_open("traces", mode, &error);
    cr_assert(writer, "%s", error.message);
    return writer;
}

static WriterSite site_named(TraceWriter *writer, const char *name)
{
    return trace_writer_function(writer, &(Function){.name = name});
}

static void write_one_call(const char *name)
{
    TraceWriter *writer = open_writer(MODE_EVENTS);
    trace_write_enter(trace_writer_thread(writer, 1, 1, NULL), 0, site_named(writer, name));
    cr_assert(trace_writer_finish(writer, NULL));
}

Test(writer, keeps_calls_marks_and_facts)
{
    TraceWriter *writer = open_writer(MODE_SAMPLED);
    WriterThread *late = trace_writer_thread(writer, 5, 6, "late");
    WriterThread *early = trace_writer_thread(writer, 8, 8, NULL);
    trace_writer_notice(writer, "%d lines were skipped", 3);
    trace_writer_describe(writer, &(TraceOrigin){"perf script -i x", .counters = {"cycles"}});
    cr_assert_eq(site_named(writer, "f"), site_named(writer, "f"));
    trace_write_event(late, 700, EVENT_INHERIT, site_named(writer, "[untraced]"));
    trace_write_enter(late, 710, site_named(writer, "f"));
    trace_write_mark(late, 750, &(Mark){MARK_BLOCKED, .amount = 30});
    trace_write_mark(late, 760, &(Mark){MARK_SAMPLE, .amount = 2, .weight_ns = 9});
    trace_write_mark(late, 760, &(Mark){MARK_PLOT_STYLE, .name = "p", .style = {.step = true}});
    trace_write_mark(late, 760, &(Mark){MARK_PLOT, .name = "p", .number = -1.5});
    trace_write_mark(late, 760, &(Mark){MARK_FRAME_END, .name = "p"});
    trace_write_mark(late, 5, &(Mark){MARK_MESSAGE, .text = "hello", .text_length = 5});
    trace_write_mark(late, 770, &(Mark){MARK_COUNTERS, .counters = {4}});
    trace_write_exit(late, UINT64_C(1) << 50);
    trace_write_event(early, 500, EVENT_SWITCH, 2);
    trace_write_enter(early, 100500, site_named(writer, "f"));
    trace_write_event(early, 100501, EVENT_ABANDON, 1);
    trace_write_end(early, 200500);
    cr_assert(trace_writer_finish(writer, NULL));

    Reading reading = reading_open(0);
    const char *delivered = reading_next(&reading);
    assert_contains(delivered, "[6] ^[untraced]@200 +f@210 blocked=30@250 sample=2/9@260 "
                               "style'p'=010@260 plot'p'=-1.5@260 end'p'@260 message'hello'@260 "
                               "counters=4@270 -@1125899906842124");
    assert_contains(delivered, "[8] >2@0 +f@100000 !1@100001");
    cr_assert_eq(reading.info->mode, MODE_SAMPLED);
    cr_assert_eq(reading.info->threads.items[1].end_ns, 200000);
    cr_assert_str_eq(reading.info->threads.items[0].name, "late");
    cr_assert_str_eq(reading.info->processes.items[0].command, "perf script -i x");
    cr_assert_str_eq(lines_of(&reading.info->notices), "3 lines were skipped");
    reading_close(&reading);
}

enum {
    THREADS = 2000,
    LONG_TEXT = 3000
};

typedef struct {
    const Catalog *catalog;
    const TraceInfo *info;
    uint64_t sums[THREADS];
} Checksums;

static void add_to(uint64_t *sum, uint64_t time, uint64_t what)
{
    *sum = (*sum * 31 + time) * 31 + what;
}

static void sum_events(void *context, const EventBatch *batch)
{
    Checksums *read = context;
    for (const TraceEvent *event = batch->events; event < batch->events + batch->count; event++) {
        uint64_t what = 0;
        if (event->kind == EVENT_MARK)
            what = batch->marks[event->id].text_length;
        else if (event->kind == EVENT_ENTER)
            what = catalog_function(read->catalog, catalog_site(read->catalog, event->id)->function)
                       ->line;
        add_to(&read->sums[read->info->threads.items[batch->thread].tid], event->time, what);
    }
}

Test(writer, random_events_of_many_threads_read_back_with_few_descriptors)
{
    static const char text[LONG_TEXT];
    static Checksums written, read;
    TraceWriter *writer = open_writer(MODE_EVENTS);
    uint64_t seed = 1, now = 0;
    for (size_t i = 0; i < 1000000; i++) {
        uint32_t tid = random_below(&seed, 2) ? 0 : (uint32_t)random_below(&seed, THREADS);
        WriterThread *thread = trace_writer_thread(writer, tid % 3, tid, NULL);
        uint32_t what = (uint32_t)random_below(&seed, 200);
        if (what == 199) {
            size_t length = random_below(&seed, LONG_TEXT);
            trace_write_mark(thread, now, &(Mark){MARK_MESSAGE, .text = text, length});
            what = (uint32_t)MIN(length, (size_t)TRACE_TEXT_MAX);
        } else if (what > 100) {
            Function function = {.name = "f", .file = "f.c", .line = what};
            trace_write_enter(thread, now, trace_writer_function(writer, &function));
        } else {
            trace_write_exit(thread, now);
            what = 0;
        }
        add_to(&written.sums[tid], now, what);
        now += random_below(&seed, UINT64_C(1) << random_below(&seed, 18));
    }
    cr_assert(trace_writer_finish(writer, NULL));

    cr_assert_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}), 0);
    Reading reading = reading_open(0);
    read = (Checksums){reading.catalog, reading.info};
    TraceConsumer consumer = {&read, .events = sum_events};
    cr_assert(trace_reader_read(reading.reader, &consumer, NULL, NULL));
    cr_assert_arr_eq(read.sums, written.sums, sizeof read.sums);
    cr_assert_str_eq(lines_of(&reading.info->warnings), "");
    reading_close(&reading);
}

Test(writer, replaces_a_trace_only_when_the_new_one_is_whole)
{
    write_one_call("old");
    Reading reading = reading_open(0);
    trace_writer_discard(open_writer(MODE_EVENTS));

    signal(SIGXFSZ, SIG_IGN);
    struct rlimit unlimited;
    getrlimit(RLIMIT_FSIZE, &unlimited);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, unlimited.rlim_max});
    Error error = {0};
    bool finished = trace_writer_finish(open_writer(MODE_EVENTS), &error);
    setrlimit(RLIMIT_FSIZE, &unlimited);
    cr_assert_not(finished);
    assert_contains(error.message, "File too large");
    cr_assert_str_eq(must("ls -A traces"), "trace.0.0.0.bin\n");
    cr_assert_eq(trace_reader_refresh(reading.reader), TRACE_UNCHANGED);
    assert_contains(reading_next(&reading), "+old@0");

    write_one_call("new");
    cr_assert_eq(trace_reader_refresh(reading.reader), TRACE_REPLACED);
    reading_close(&reading);
}

Test(writer, clearing_a_folder_removes_only_trace_files)
{
    must("mkdir traces && cd traces && touch trace.1.2.3.bin trace.1.2.bin trace.stream.a-1.0.bin "
         "trace.stream.4.bin trace.summary.1.2.bin trace.snapshot.1.2.bin trace.1.ending "
         "trace.1.switches callsight.counters trace.1.2.3.bin.bak trace.1.bin trace.bin "
         "trace.config trace.mine.1.2.bin");
    cr_assert(trace_folder_has_trace("traces"));
    cr_assert(trace_folder_clear("traces", NULL));
    cr_assert_not(trace_folder_has_trace("traces"));
    cr_assert_str_eq(must("LC_ALL=C ls traces | xargs"),
                     "callsight.counters trace.1.2.3.bin.bak trace.1.bin trace.bin trace.config "
                     "trace.mine.1.2.bin\n");
    cr_assert(trace_folder_clear("absent", NULL));
}
