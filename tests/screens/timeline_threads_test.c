/* The Timeline pane with more threads than rows, and its time ranges. */
#include "engine/trace/write/writer.h"
#include "tests/screens/screens_support.h"

SCREENS_SUITE(timeline_threads);

enum {
    THREADS = 16,
    HOLDER = 11,
    MS = 1000000
};

static void enter(TraceWriter *writer, WriterThread *thread, uint64_t ns, const char *name)
{
    trace_write_enter(thread, ns, trace_writer_function(writer, &(Function){.name = name}));
}

/* From 10 to 90 ms, thread 111 runs in `flush` and the other fifteen sleep in `take_lock`. */
static void write_convoy(void)
{
    TraceWriter *writer = trace_writer_open("traces", MODE_EVENTS, NULL);
    for (uint32_t i = 0; i < THREADS; i++) {
        WriterThread *thread = trace_writer_thread(writer, 100, 100 + i, "");
        static const char *const outer[] = {"worker", "loop", "dispatch", "handle"};
        for (size_t depth = 0; depth < COUNT_OF(outer); depth++)
            enter(writer, thread, 0, outer[depth]);
        enter(writer, thread, 10 * MS, i == HOLDER ? "flush" : "take_lock");
        if (i != HOLDER)
            trace_write_mark(thread, 90 * MS, &(Mark){MARK_BLOCKED, .amount = 80 * MS});
        trace_write_exit(thread, 90 * MS);
        enter(writer, thread, 93 * MS, "a_short_reply");
        trace_write_exit(thread, 100 * MS);
        for (size_t depth = 0; depth < COUNT_OF(outer); depth++)
            trace_write_exit(thread, 100 * MS);
    }
    cr_assert(trace_writer_finish(writer, NULL));
}

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static const char *at_the_holder(const char *keys, const char *options)
{
    return screen_after(formatted("f flush enter o %s", keys), options);
}

Test(timeline_threads, each_has_a_row_with_its_innermost_call_and_state)
{
    write_convoy();
    const char *tall = at_the_holder("", "--size 100x36");
    cr_assert_eq(count_of(tall, "· blocked in handle › take_lock ·"), THREADS - 1, "%s", tall);
    assert_contains(tall, "meanwhile 15 blocked in take_lock");
    assert_lacks(tall, "more threads");
    const char *from_a_waiter = at_the_holder("] i", "--size 100x36");
    assert_contains(from_a_waiter, "running in handle › flush");
    assert_contains(from_a_waiter, "14 threads");
}

Test(timeline_threads, those_without_a_row_are_counted)
{
    write_convoy();
    const char *screen = at_the_holder("", "");
    size_t shown = count_of(screen, "· blocked in handle › take_lock ·");
    cr_assert_geq(shown, 6, "%s", screen);
    assert_contains(screen, formatted("%zu more threads", THREADS - 1 - shown));
}

Test(timeline_threads, can_be_pinned_and_collapsed)
{
    write_convoy();
    const char *to_the_first = "[[[[[[[[[[[";
    assert_lacks(at_the_holder(to_the_first, ""), "111 ");
    assert_contains(at_the_holder(formatted("P %s", to_the_first), ""), "•111 ");
    assert_contains(at_the_holder("", ""), "handle 100 ms");
    assert_lacks(at_the_holder("_", ""), "handle 100 ms");
    assert_contains(at_the_holder("_", ""), "▸flush 80.0 ms");
    cr_assert_eq(count_of(at_the_holder("_ space", ""), "· blocked in "), THREADS - 1);
}

Test(timeline_threads, a_name_is_left_out_where_too_little_of_it_would_show)
{
    write_convoy();
    assert_lacks(at_the_holder("0", ""), "…");
    assert_contains(at_the_holder("0", "--size 240x24"), "▏a_short_reply");
}

Test(timeline_threads, a_drag_selects_a_range)
{
    write_convoy();
    tmux_start(110, 24);
    /* The chart has a column a millisecond, from column 11. Terminals report in one of two ways. */
    static const struct {
        const char *type, *press_and_move, *move_and_release;
    } terminals[] = {
        {"xterm-256color", "\\033[<0;31;3M\\033[<32;42;3M", "\\033[<32;60;3M\\033[<0;60;3m"},
        {"screen", "\\033[M ?#\\033[M@J#", "\\033[M@\\134#\\033[M#\\134#"}};
    for (size_t i = 0; i < COUNT_OF(terminals); i++) {
        tmux_type(formatted("clear; TERM=%s callsight browse --pane timeline", terminals[i].type));
        tmux_wait_for("meanwhile");
        tmux("send-keys -l \"$(printf '%s')\"", terminals[i].press_and_move);
        tmux_wait_for("12.0 ms");
        tmux("send-keys -l \"$(printf '%s')\"", terminals[i].move_and_release);
        tmux_wait_for("20.0 ms to 50.0 ms");
        tmux_keys("BSpace");
        tmux_wait_until_gone("20.0 ms to 50.0 ms");
        tmux_keys("q");
        tmux_wait_for("ready$");
    }
    assert_lacks(screen_after("5 <click:30,2> <drag:31,2> <drop:31,2>", ""), " to ");
    cr_assert_str_eq(screen_after("2 <drag:31,6> <drop:31,8>", ""), screen_after("2", ""));
}

Test(timeline_threads, a_range_follows_the_end_of_a_running_program)
{
    write_file("app.c", "#include <unistd.h>\n"
                        "__attribute__((noinline)) void early(void) { usleep(5000); }\n"
                        "__attribute__((noinline)) void late(void) { usleep(5000); }\n"
                        "int main(void) {\n"
                        "    while (access(\"go\", F_OK)) early();\n"
                        "    for (int i = 0; i < 12000 && access(\"stop\", F_OK); i++) late();\n"
                        "}\n");
    must("callsight cc gcc -O1 -g -o app app.c");
    tmux_start(80, 24);
    tmux_type("callsight run -- ./app >/dev/null 2>&1 & callsight browse --pane functions");
    tmux_wait_for("early");
    tmux_keys("T last Space 200ms Enter");
    tmux_wait_for("last 200 ms");
    must("touch go");
    tmux_wait_for("late");
    tmux_keys("4 Escape");
    tmux_wait_until_gone("early");
    tmux_keys("C");
    tmux_wait_for("early");
    must("touch stop");
    tmux_wait_until_gone("live");
}

Test(timeline_threads, the_last_row_has_the_innermost_calls_of_a_deep_stack)
{
    write_file("app.c", "#include <time.h>\n#include <unistd.h>\n"
                        "void down(int n) {\n"
                        "    if (n) { down(n - 1); return; }\n"
                        "    usleep(300000);\n"
                        "    nanosleep(&(struct timespec){0, 300000000}, 0);\n"
                        "}\n"
                        "int main(void) { usleep(50000); down(60); }\n");
    must("callsight cc gcc -g -o app app.c && callsight run -- ./app");
    const char *row = strstr(screen_after("5 <size:160x24>", ""), "↓");
    cr_assert(row);
    row = formatted("%.*s", (int)strcspn(row, "\n"), row);
    assert_contains(row, "nanosleep");
    cr_assert(strstr(row, "usleep") && strstr(row, "usleep") < strstr(row, "nanosleep"), "%s", row);
}

Test(timeline_threads, says_what_the_others_did_during_a_slow_call_in_three_keys)
{
    must("callsight cc gcc -O2 -g -pthread -o convoy '%s' && callsight run -- ./convoy",
         repository_path("tests/cli/waits_programs/convoy.c"));
    tmux_start(80, 24);
    tmux_type("callsight");
    tmux_wait_for("Hot path");
    tmux_keys("f flush_log Enter o");
    tmux_wait_for("meanwhile 15 blocked in update › pthread_mutex_lock");
    tmux_wait_for("update › pthread_mutex_lock ·");
}
