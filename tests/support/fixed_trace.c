#include "tests/support/fixed_trace.h"

#include "engine/base/units.h"
#include "engine/trace/write/writer.h"
#include "tests/support/support.h"

enum {
    REQUESTS = 200,
    SLOW_REQUEST = 137,
    REQUESTS_A_FRAME = 10
};

static const char SOURCE[] =
    "int main(void)\n{\n\tload_config();\n\treturn supervise();\n}\n\n"
    "void serve(Queue *queue)\n{\n\twhile (has_work(queue))\n"
    "\t\thandle_request(next(queue));\n}\n\n"
    "void handle_request(Request *request)\n{\n\tparse_headers(request);\n"
    "\trouter.match(request->path);\n\trender(request);\n}\n\n"
    "void parse_headers(Request *request)\n{\n\twhile (next_line(request))\n"
    "\t\tadd_header(request);\n}\n";

typedef struct {
    TraceWriter *writer;
    WriterThread *thread;
    uint64_t now, seed;
    bool is_earlier;
} Recording;

static void enter_at(Recording *run, const char *name, uint32_t line, FunctionKind kind)
{
    Function function = {.name = name, .file = "server.c", .line = line, .kind = kind};
    trace_write_enter(run->thread, run->now, trace_writer_function(run->writer, &function));
}

static void enter(Recording *run, const char *name, uint32_t line)
{
    enter_at(run, name, line, FUNCTION_CODE);
}

static void mark(Recording *run, Mark what)
{
    trace_write_mark(run->thread, run->now, &what);
}

/* From `ns` to half as much again. */
static uint64_t work(Recording *run, uint64_t ns)
{
    ns += random_below(&run->seed, ns / 2);
    run->now += ns;
    return ns;
}

static void leave(Recording *run)
{
    trace_write_exit(run->thread, run->now);
}

static void call(Recording *run, const char *name, uint32_t line, uint64_t ns)
{
    enter(run, name, line);
    work(run, ns);
    leave(run);
}

static void call_counted(Recording *run, const char *name, uint32_t line, uint64_t ns,
                         uint64_t instructions)
{
    enter(run, name, line);
    mark(run, (Mark){MARK_COUNTERS, .counters = {3 * work(run, ns), instructions}});
    leave(run);
}

static void block(Recording *run, const char *name, uint32_t line, uint64_t ns)
{
    enter(run, name, line);
    run->now += ns;
    mark(run, (Mark){MARK_BLOCKED, .amount = ns});
    work(run, 2000);
    leave(run);
}

static void walk(Recording *run, int depth)
{
    enter(run, "walk_template", 17);
    work(run, 6000);
    if (depth)
        walk(run, depth - 1);
    leave(run);
}

static void render(Recording *run, int request)
{
    enter_at(run, "render", 17, FUNCTION_ZONE);
    mark(run, (Mark){MARK_ZONE_VALUE, .amount = 100 + request % 7});
    walk(run, 3);
    for (int i = 0; i < (run->is_earlier ? 2 : 4); i++)
        call(run, "escape", 17, 3000);
    call(run, "翻訳する", 17, 4000);
    leave(run);
}

static void handle_request(Recording *run, int request)
{
    enter(run, "handle_request", 13);
    work(run, 5000);
    call_counted(run, "parse_headers", 20, run->is_earlier ? 90000 : 180000, 900000);
    call_counted(run,
                 request % 2 ? "bool http::Router::match<http::Get>(std::basic_string_view<char, "
                               "std::char_traits<char> >) const"
                             : "bool http::Router::match<http::Post>(std::basic_string_view<char, "
                               "std::char_traits<char> >) const",
                 16, 60000, 120000);
    if (request == SLOW_REQUEST) {
        mark(run, (Mark){MARK_MESSAGE, .text = "cache miss", .text_length = 10});
        block(run, "read_from_disk", 15, 20 * NS_PER_MS);
    }
    if (run->is_earlier)
        call(run, "old_cache", 15, 15000);
    render(run, request);
    leave(run);
}

static void start_thread(Recording *run, uint32_t tid, const char *name, uint64_t ns)
{
    run->thread = trace_writer_thread(run->writer, 100, tid, name);
    run->now = ns;
}

static void serve(Recording *run, int worker)
{
    start_thread(run, 100 + worker, formatted("worker-%d", worker), NS_PER_MS);
    enter(run, "serve", 7);
    for (int request = worker - 1; request < REQUESTS; request += 2) {
        handle_request(run, request);
        if (request % REQUESTS_A_FRAME == 1) {
            mark(run, (Mark){MARK_FRAME, .name = ""});
            mark(run, (Mark){MARK_PLOT, .name = "queue length", .number = request * 7 % 23});
        }
    }
    leave(run);
}

void write_fixed_trace(const char *folder, bool is_earlier)
{
    Error error;
    Recording run = {trace_writer_open(folder, MODE_EVENTS, &error), .seed = 1,
                     .is_earlier = is_earlier};
    cr_assert_not_null(run.writer, "%s", error.message);
    write_file("server.c", SOURCE);
    trace_writer_describe(
        run.writer,
        &(TraceOrigin){"./server --port 80", HOOKS_SOURCE, 12, {"cycles", "instructions"}});
    start_thread(&run, 100, "main", 0);
    enter(&run, "main", 1);
    call(&run, "load_config", 3, 600000);
    mark(&run, (Mark){MARK_MESSAGE, .text = "listening on port 80", .text_length = 20});
    block(&run, "supervise", 4, 60 * NS_PER_MS);
    leave(&run);
    serve(&run, 1);
    serve(&run, 2);
    cr_assert(trace_writer_finish(run.writer, &error), "%s", error.message);
}
