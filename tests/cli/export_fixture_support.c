#include "tests/cli/export_fixture.h"

#include "engine/base/units.h"
#include "engine/trace/write/writer.h"

static uint64_t us(uint64_t microseconds)
{
    return microseconds * NS_PER_US;
}

static WriterSite code(TraceWriter *writer, const char *name, const char *file, uint32_t line)
{
    return trace_writer_function(writer, &(Function){.name = name, .file = file, .line = line});
}

static Mark with_text(MarkKind kind, const char *text)
{
    return (Mark){.kind = kind, .text = text, .text_length = strlen(text)};
}

static void mark(WriterThread *thread, uint64_t microseconds, Mark what)
{
    trace_write_mark(thread, us(microseconds), &what);
}

static void write_parsing(TraceWriter *writer, WriterThread *thread)
{
    for (uint64_t start = 100; start < 600; start += 50) {
        trace_write_enter(thread, us(start), code(writer, "parse", "app.c", 20));
        trace_write_enter(thread, us(start + 5), code(writer, "leaf", "app.c", 10));
        mark(thread, start + 15, (Mark){.kind = MARK_COUNTERS, .counters = {7}});
        trace_write_exit(thread, us(start + 15));
        trace_write_exit(thread, us(start + 40));
    }
}

static void write_main_thread(TraceWriter *writer)
{
    WriterThread *thread = trace_writer_thread(writer, 100, 100, "main");
    trace_write_enter(thread, 0, code(writer, "main", "app.c", 30));
    mark(thread, 50, (Mark){.kind = MARK_FRAME, .name = ""});
    mark(thread, 60, (Mark){.kind = MARK_PLOT_STYLE, .name = "heap", .style = {PLOT_MEMORY}});
    mark(thread, 60, (Mark){.kind = MARK_PLOT, .name = "heap", .number = 1.5});
    write_parsing(writer, thread);
    mark(thread, 700, (Mark){.kind = MARK_FRAME, .name = ""});
    Function zone = {.name = "decode", .file = "app.c", .line = 40, .kind = FUNCTION_ZONE};
    trace_write_enter(thread, us(700), trace_writer_function(writer, &zone));
    mark(thread, 710, (Mark){.kind = MARK_ZONE_VALUE, .amount = 500});
    mark(thread, 720, with_text(MARK_ZONE_TEXT, "id \"7\"\033\xff"));
    trace_write_exit(thread, us(800));
    trace_write_enter(thread, us(800), code(writer, HOSTILE_NAME, "@<b>\xef\xbf\xbf.c", 1));
    trace_write_exit(thread, us(900));
    mark(thread, 910, with_text(MARK_MESSAGE, "done\n\001"));
    mark(thread, 920, (Mark){.kind = MARK_PLOT, .name = "heap", .number = 4096});
    trace_write_end(thread, us(1000));
}

static void write_worker(TraceWriter *writer)
{
    WriterThread *thread = trace_writer_thread(writer, 100, 101, "w\"<1>");
    trace_write_enter(thread, us(200), code(writer, "worker", "pool.c", 9));
    mark(thread, 210, (Mark){.kind = MARK_FRAME_BEGIN, .name = "audio"});
    mark(thread, 230, (Mark){.kind = MARK_FRAME_END, .name = "audio"});
    trace_write_enter(thread, us(300), code(writer, "leaf", "pool.c", 3));
    mark(thread, 350, (Mark){.kind = MARK_FRAME, .name = ""});
    trace_write_exit(thread, us(400));
    trace_write_exit(thread, us(500));
}

bool export_fixture_write(const char *folder, Error *error)
{
    TraceWriter *writer = trace_writer_open(folder, MODE_EVENTS, error);
    if (!writer)
        return false;
    trace_writer_describe(writer, &(TraceOrigin){.counters = {"page-faults"}});
    trace_writer_notice(writer, "A notice with <b>markup</b>.");
    write_main_thread(writer);
    write_worker(writer);
    return trace_writer_finish(writer, error);
}
