/* The Timeline, Frames and Messages panes, on a trace whose every time is known. */
#include "engine/trace/write/writer.h"
#include "tests/screens/screens_support.h"

SCREENS_SUITE(timeline_pane);

enum {
    FRAMES = 120,
    LATE_FRAME = 77,
    MS = 1000000,
    US = 1000
};

typedef struct {
    TraceWriter *writer;
    WriterThread *thread;
    uint64_t now;
} Script;

static void enter(Script *script, const char *name)
{
    Function function = {.name = name, .file = "src/game.c", .line = (uint32_t)strlen(name) * 10};
    trace_write_enter(script->thread, script->now += US,
                      trace_writer_function(script->writer, &function));
}

static void leave(Script *script, uint64_t after_ns)
{
    trace_write_exit(script->thread, script->now += after_ns);
}

static void call(Script *script, const char *name, uint64_t ns)
{
    enter(script, name);
    leave(script, ns);
}

static void mark(Script *script, Mark what)
{
    what.text_length = what.text ? strlen(what.text) : 0;
    trace_write_mark(script->thread, script->now, &what);
}

static void wait_off_cpu(Script *script, MarkKind kind, uint64_t ns)
{
    script->now += ns;
    mark(script, (Mark){kind, .amount = ns});
}

static void load_texture(Script *script)
{
    enter(script, "load_texture");
    mark(script, (Mark){MARK_ZONE_TEXT, .text = "castle.png"});
    mark(script, (Mark){MARK_ZONE_VALUE, .amount = 4096});
    script->now += MS;
    mark(script, (Mark){MARK_MESSAGE, .text = "cache miss: castle.png \033[2J", .color = 0xff5f5f});
    wait_off_cpu(script, MARK_BLOCKED, 18 * MS);
    call(script, "decode_png", 6 * MS);
    leave(script, US);
}

static void write_frame(Script *script, uint64_t frame)
{
    uint64_t bodies = 40 + frame * 7 % 50;
    enter(script, "tick");
    enter(script, "simulate");
    for (uint64_t i = 0; i < bodies; i++)
        call(script, "move_body", 50 * US);
    leave(script, US);
    enter(script, "render");
    call(script, "cull", MS);
    if (frame == LATE_FRAME)
        load_texture(script);
    for (int i = 0; i < 30; i++)
        call(script, i % 3 ? "draw_mesh" : "bind", 150 * US);
    leave(script, US);
    leave(script, US);
    mark(script, (Mark){MARK_PLOT_STYLE, .name = "bodies", .style.fill = true});
    mark(script, (Mark){MARK_PLOT, .name = "bodies", .number = (double)bodies});
    if (frame % 30 == 0)
        mark(script, (Mark){MARK_MESSAGE, .text = formatted("level %d loaded", (int)frame / 30)});
    mark(script, (Mark){MARK_FRAME, .name = ""});
}

/* A game whose frame 77 is late, as it waits for a texture; and a thread that mixes audio. */
static void write_game(void)
{
    TraceWriter *writer = trace_writer_open("traces", MODE_EVENTS, NULL);
    trace_writer_describe(writer, &(TraceOrigin){.command = "game"});
    Script game = {writer, trace_writer_thread(writer, 100, 100, "game")};
    Script audio = {writer, trace_writer_thread(writer, 100, 101, "audio")};
    enter(&game, "main");
    mark(&game, (Mark){MARK_FRAME, .name = ""});
    for (uint64_t frame = 1; frame <= FRAMES; frame++)
        write_frame(&game, frame);
    leave(&game, US);
    enter(&audio, "audio_loop");
    while (audio.now + 21 * MS < game.now) {
        mark(&audio, (Mark){MARK_FRAME_BEGIN, .name = "buffers"});
        enter(&audio, "mix");
        wait_off_cpu(&audio, MARK_PREEMPTED, 2 * MS);
        call(&audio, "resample", 3 * MS);
        leave(&audio, MS);
        mark(&audio, (Mark){MARK_FRAME_END, .name = "buffers"});
        wait_off_cpu(&audio, MARK_BLOCKED, 14 * MS);
    }
    leave(&audio, US);
    cr_assert(trace_writer_finish(writer, NULL));
}

static const char *timeline_after(const char *keys)
{
    return screen_after(keys, "--pane timeline");
}

/* The rule above the detail names the selected call, and the next line starts with its duration. */
static void assert_selected(const char *keys, const char *function, const char *duration)
{
    const char *screen = timeline_after(keys);
    const char *rule = strstr(screen, formatted("\n─ %s src/game.c", function));
    cr_assert_not_null(rule, "'%s' does not select %s:\n%s", keys, function, screen);
    cr_assert(string_starts_with(strchr(rule + 1, '\n') + 2, duration), "'%s' misses %s:\n%s", keys,
              duration, screen);
}

/* Frames and Messages have the last two tabs. */
#define FRAMES_PANE "1 shift-tab shift-tab "
#define MESSAGES_PANE "1 shift-tab "

Test(timeline_pane, looks_as_saved)
{
    write_game();
    assert_saved_screens("timeline-whole", "5 k k k");
    assert_saved_screens("timeline-late-frame", FRAMES_PANE "enter j");
    assert_saved_screens("frames", FRAMES_PANE);
    assert_saved_screens("messages", MESSAGES_PANE "j j");
}

Test(timeline_pane, arrows_walk_the_calls)
{
    write_game();
    assert_selected("j", "tick", "34.6 ms");
    assert_selected("j j j", "load_texture", "25.0 ms");
    assert_selected("j enter j h", "simulate", "4.03 ms");
    assert_selected("j enter j h k j", "simulate", "4.03 ms");
    assert_selected("j enter l", "tick", "9.92 ms");
    assert_selected("j g", "tick", "7.93 ms");
    assert_selected("H", "load_texture", "25.0 ms");
    assert_selected("]", "audio_loop", "1.08 s");
    assert_selected("] k", "main", "1.09 s");
}

Test(timeline_pane, steps_to_the_same_function_and_to_matches)
{
    write_game();
    assert_selected("j .", "tick", "9.92 ms");
    assert_selected("j ,", "tick", "9.21 ms");
    assert_selected("/ decode enter n", "decode_png", "6.00 ms");
    assert_contains(timeline_after("H ."), "the only such call");
    assert_contains(timeline_after("j G ."), "Went round to the first call");
}

Test(timeline_pane, zooms_from_the_run_to_one_call_and_back)
{
    write_game();
    assert_contains(timeline_after(""), "120 × tick");
    assert_contains(timeline_after("j wwwww"), "load_texture 25.0 ms");
    assert_contains(timeline_after("j j j enter"), "blocked 18.0 ms ··");
    assert_contains(timeline_after("j enter esc"), "120 × tick");
    assert_contains(timeline_after("j enter f5"), "▸tick 34.6 ms");
    assert_contains(timeline_after("j wwww dd ssss"), "120 × tick");
}

Test(timeline_pane, the_mouse_selects_and_zooms)
{
    write_game();
    const char *screen = timeline_after("j enter");
    int row = 0;
    for (const char *at = screen; at < strstr(screen, "▏load_texture"); at++)
        row += *at == '\n';
    assert_selected(formatted("j enter <click:45,%d>", row), "load_texture", "25.0 ms");
    assert_contains(timeline_after("<wheel-up:45,9>"), "\n 543 ms ");
}

Test(timeline_pane, limits_the_other_panes)
{
    write_game();
    const char *screen = timeline_after("j j j j enter m 2");
    assert_contains(screen, "decode_png");
    assert_lacks(screen, "move_body");
    screen = timeline_after("] M 2");
    assert_contains(screen, "resample");
    assert_lacks(screen, "decode_png");
}

Test(timeline_pane, frames_and_messages_lead_to_their_moment)
{
    write_game();
    assert_selected(FRAMES_PANE "j o", "tick", "34.6 ms");
    assert_selected(FRAMES_PANE "space j enter", "tick", "9.92 ms");
    assert_selected(FRAMES_PANE "l enter", "mix", "6.00 ms");
    assert_selected(MESSAGES_PANE "/ miss enter enter", "load_texture", "25.0 ms");
    assert_lacks(timeline_after(MESSAGES_PANE "/ miss enter"), "level");
    assert_contains(timeline_after(MESSAGES_PANE "j enter esc"), "2 of 5");
}

Test(timeline_pane, survives_random_keys_and_sizes)
{
    static const char *const keys[] = {"w",
                                       "w",
                                       "w",
                                       "s",
                                       "a",
                                       "d",
                                       "h",
                                       "j",
                                       "j",
                                       "k",
                                       "l",
                                       "g",
                                       "G",
                                       "H",
                                       "o",
                                       ".",
                                       ",",
                                       "[",
                                       "]",
                                       "0",
                                       "n",
                                       "5",
                                       "5",
                                       "C",
                                       "enter",
                                       "esc",
                                       "space",
                                       "pgup",
                                       "pgdn",
                                       "i esc",
                                       "p space enter",
                                       FRAMES_PANE,
                                       MESSAGES_PANE};
    write_game();
    Text script = {0};
    uint64_t seed = 5;
    for (int i = 0; i < 1500; i++) {
        int x = (int)random_below(&seed, 150), y = (int)random_below(&seed, 50);
        const char *key = keys[random_below(&seed, COUNT_OF(keys))];
        if (i % 40 == 0)
            text_addf(&script, "<size:%dx%d> %s ", 60 + x, 16 + y, i % 200 ? "" : "5 m M");
        else if (i % 7 == 0)
            text_addf(&script, "<%s:%d,%d> ", i % 2 ? "click" : "wheel-up", x, 2 + y / 3);
        else
            text_addf(&script, "%s ", key);
    }
    text_add(&script, "esc 5 C <size:80x24> 0");
    assert_contains(timeline_after(text_string(&script)), "120 × tick");
    text_free(&script);
}
