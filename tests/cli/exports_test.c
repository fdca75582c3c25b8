/* The exports of a trace with known figures. tests/interop gives them to other people's readers. */
#include "engine/base/text.h"
#include "engine/trace/write/writer.h"
#include "tests/cli/export_fixture.h"
#include "tests/support/support.h"

static void enter_with_fixture(void)
{
    sandbox_enter();
    Error error = {0};
    cr_assert(export_fixture_write("traces", &error), "%s", error.message);
}

TestSuite(exports, .init = enter_with_fixture, .fini = sandbox_leave, .timeout = 300);

static const cJSON *chrome_events(const char *arguments)
{
    return json_member(parse_json(must("callsight analyze --format chrome %s", arguments)),
                       "traceEvents");
}

static bool is_event(const cJSON *event, const char *phase, const char *name)
{
    return string_equal(string_in(event, "ph"), phase) &&
           (!name || string_equal(string_in(event, "name"), name));
}

static int count_events(const cJSON *events, const char *phase, const char *name)
{
    int count = 0;
    for (const cJSON *event = events->child; event; event = event->next)
        count += is_event(event, phase, name);
    return count;
}

static const cJSON *first_event(const cJSON *events, const char *phase, const char *name)
{
    const cJSON *event = events->child;
    while (event && !is_event(event, phase, name))
        event = event->next;
    cr_assert_not_null(event, "no %s event for %s", phase, name);
    return event;
}

static const cJSON *arguments_of(const cJSON *events, const char *phase, const char *name)
{
    return json_member(first_event(events, phase, name), "args");
}

Test(exports, chrome_has_every_call)
{
    const cJSON *events = chrome_events("");
    cr_assert_eq(count_events(events, "B", NULL), 25);
    cr_assert_eq(count_events(events, "E", NULL), 25);
    cr_assert_eq(count_events(events, "E", "parse"), 10);
    cr_assert_eq(count_events(events, "B", HOSTILE_NAME), 1);
    cr_assert_eq(number_in(first_event(events, "B", "main"), "ts"), 0);
    cr_assert_eq(number_in(first_event(events, "E", "main"), "ts"), 1000);
    cr_assert_eq(number_in(arguments_of(events, "E", "main"), "unfinished"), 1);
    cr_assert_eq(count_events(events, "M", "thread_name"), 2);
}

Test(exports, chrome_names_perfetto_past_what_viewers_open)
{
    Error error;
    TraceWriter *writer = trace_writer_open("long", MODE_EVENTS, &error);
    WriterThread *thread = trace_writer_thread(writer, 1, 1, "main");
    WriterSite site = trace_writer_function(writer, &(Function){.name = formatted("%01000d", 7)});
    for (uint64_t us = 0; us < 130000; us++) {
        trace_write_enter(thread, us * 1000, site);
        trace_write_exit(thread, us * 1000 + 500);
    }
    cr_assert(trace_writer_finish(writer, &error));
    Outcome whole = shell("callsight analyze long --format chrome | wc -c");
    cr_assert_float_eq(strtod(whole.out, NULL) / (1 << 20), 263, 4);
    assert_contains(whole.err, "about 263 MB");
    assert_contains(whole.err, "--format perfetto");
    cr_assert_str_eq(shell("callsight analyze long --format chrome --to 1ms").err, "");
}

Test(exports, a_file_named_for_another_format_gets_a_note)
{
    assert_contains(shell("callsight analyze --out a.html").err, "add --format html");
    assert_contains(shell("callsight analyze --out a.pftrace").err, "add --format perfetto");
    assert_lacks(shell("callsight analyze --out a.txt").err, "--format");
    assert_lacks(shell("callsight analyze --format chrome --out a.json").err, "--format");
}

Test(exports, chrome_carries_the_marks)
{
    const cJSON *events = chrome_events("--thread main");
    cr_assert_eq(number_in(arguments_of(events, "E", "leaf"), "page-faults"), 7);
    cr_assert_eq(number_in(arguments_of(events, "E", "decode"), "value"), 500);
    cr_assert_str_eq(string_in(arguments_of(events, "E", "decode"), "text"), "id \"7\"\\x1b\\xff");
    cr_assert_eq(number_in(arguments_of(events, "C", "heap"), "value"), 1.5);
    cr_assert_eq(count_events(events, "i", "done\\x0a\\x01"), 1);
}

Test(exports, frames_are_put_in_order_across_threads)
{
    const cJSON *events = chrome_events("");
    cr_assert_eq(count_events(events, "b", "Frame"), 2);
    cr_assert_eq(number_in(first_event(events, "e", "Frame"), "ts"), 350);
    cr_assert_eq(count_events(events, "e", "audio"), 1);
}

Test(exports, chrome_honours_the_filters)
{
    const cJSON *named = chrome_events("--filter '^parse$'");
    cr_assert(count_events(named, "B", NULL) == 10 && count_events(named, "E", "parse") == 10);
    const cJSON *worker = chrome_events("--thread 101");
    cr_assert(count_events(worker, "B", NULL) == 2 && count_events(worker, "B", "worker") == 1);
    const cJSON *range = chrome_events("--from 750us --to 850us");
    cr_assert_eq(count_events(range, "B", "parse"), 0);
    cr_assert_eq(number_in(first_event(range, "B", "decode"), "ts"), 750);
    cr_assert_eq(number_in(first_event(range, "E", HOSTILE_NAME), "ts"), 850);
    cr_assert_eq(number_in(arguments_of(range, "E", "decode"), "clipped"), 1);
}

Test(exports, chrome_counts_the_calls_of_a_recorded_trace)
{
    const cJSON *events = chrome_events(formatted(
        "%s --exe %s", shared_path("recorded/events2-x86_64"), shared_path("recorded/bin/x86_64")));
    cr_assert_eq(count_events(events, "B", "mix"), 240);
    cr_assert_eq(count_events(events, "E", NULL), 523);
}

Test(exports, perfetto_stores_each_name_once)
{
    must("callsight analyze --format perfetto --out all.pftrace");
    cr_assert_str_eq(must("grep -ao parse all.pftrace"), "parse\n");
    must("callsight analyze --format perfetto --filter worker --out some.pftrace");
    must("grep -aq worker some.pftrace && ! grep -aq parse some.pftrace");
}

Test(exports, csv_has_the_figures_and_no_formula)
{
    const char *csv = must("callsight analyze --format csv");
    assert_contains(csv, "function,location,calls,unfinished,incl_ms,self_ms,min_ns,p50_ns,p90_ns,"
                         "p99_ns,max_ns,value_count,value_sum,ns_per_unit,\"page-faults\",");
    assert_contains(csv, "\r\n\"parse\",\"app.c:20\",10,0,0.400000,0.300000,40000,40000,40000,"
                         "40000,40000,,,,,,,exact,function,10\r\n");
    assert_contains(csv, ",1,500,200.000,,,,exact,zone,1\r\n");
    assert_contains(csv, ",70,70,7.000,exact,function,10\r\n");
    assert_contains(csv, "\r\n\"'=1+1,\"\"</script>");
    assert_contains(csv, ",\"'@<b>");
    cr_assert_str_eq(must("callsight analyze --format csv --filter leaf | wc -l"), "3\n");
}

Test(exports, svg_boxes_are_as_wide_as_their_time)
{
    const char *svg = must("callsight analyze --format svg --thread main");
    assert_contains(svg, "<title>parse (400 us, 40.00%, 10 calls)\napp.c:20</title>"
                         "<rect x=\"12.00\"");
    assert_contains(svg, "width=\"469.90\"");
    assert_contains(svg, "&#60;/script&#62;&#60;img");
    assert_contains(svg, "A notice with &#60;b&#62;");
    assert_lacks(svg, "\xef\xbf\xbf");
    assert_lacks(must("callsight analyze --format svg --filter worker"), "parse");
    assert_contains(must("callsight analyze --format svg --filter nothing"), "</svg>");
}

Test(exports, svg_labels_keep_the_end_of_a_name)
{
    write_file("stacks", "wide 8500\nvoid a::long_namespace::Queue<int>::pop(bool) 1500\n");
    must("callsight import stacks");
    assert_contains(must("callsight analyze --format svg"), "Queue&#60;…&#62;::pop</text>");
}

Test(exports, html_holds_its_figures_as_inert_text)
{
    const char *html = must("callsight analyze --format html");
    assert_lacks(html, "<img src=x");
    assert_lacks(html, "://");
    const cJSON *report = parse_json(must("callsight analyze --format html | "
                                          "sed -n 's/^<script id=\"report\"[^>]*>//p'"));
    cr_assert_eq(number_in(report, "traced"), 1300000);
    cr_assert_eq(cJSON_GetArraySize(json_member(report, "functions")), 7);
    cr_assert_eq(cJSON_GetArraySize(json_member(report, "paths")), 8);
    assert_lacks(must("callsight analyze --format html --filter worker"), "app.c:20");
}

Test(exports, a_summary_fills_only_the_tables)
{
    const char *analyze =
        formatted("callsight analyze %s --exe %s", shared_path("recorded/summary2-x86_64"),
                  shared_path("recorded/bin/x86_64"));
    assert_contains(must("%s --format csv", analyze), "\"mix\",\"sample.c:8\",240,");
    assert_contains(must("%s --format html", analyze), "\"whyNoPaths\":");
    write_file("kept", "before");
    const char *refused[] = {"chrome", "perfetto", "svg"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        cr_assert_neq(shell("%s --format %s --out kept", analyze, refused[i]).status, 0);
    cr_assert_str_eq(read_file("kept"), "before");
}
