/* The browser without a terminal: its canvas, its names, and seeded random use. */
#include "tests/support/fixed_trace.h"
#include "tests/unit/profile_support.h"
#include "tui/browser/browser.h"
#include "tui/browser/parts.h"
#include "tui/term/glyphs.h"
#include "tui/term/screenshot.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static void enter(void)
{
    sandbox_enter();
    glyphs_use_utf8();
}

TestSuite(browser, .init = enter, .fini = sandbox_leave, .timeout = 300);

static const char *text_of(const Grid *grid)
{
    Text text = {0};
    screenshot_text(grid, NULL, true, &text);
    const char *kept = formatted("%s", text_string(&text));
    text_free(&text);
    return kept;
}

Test(browser, draws_any_bytes_as_text_in_true_columns)
{
    static const char *const cases[][2] = {
        {"a\033[2Jb\a", "a�[2Jb� |\n"},  {"\xff\xc2\x9b\xe2\x80\xae", "���     |\n"},
        {"日本", "日本    |\n"},         {"e\u0301e\u0301", "e\u0301e\u0301      |\n"},
        {"日本語の名前", "日本語… |\n"}, {"123456789", "1234567…|\n"},
    };
    Grid grid = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        grid_reset(&grid, 9, 1);
        canvas_text(canvas_part(canvas_of(&grid), 0, 0, 8, 1), 0, 0, ROLE_TEXT, cases[i][0]);
        canvas_text(canvas_of(&grid), 8, 0, ROLE_TEXT, "|");
        cr_assert_str_eq(text_of(&grid), cases[i][1]);
    }
    canvas_text(canvas_of(&grid), 0, 0, ROLE_TEXT, "日本語の");
    canvas_text(canvas_of(&grid), 1, 0, ROLE_TEXT, "xy");
    cr_assert_str_eq(text_of(&grid), " xy 語の|\n");
    grid_free(&grid);
}

Test(browser, shortens_cxx_names)
{
    static const char *const cases[][2] = {
        {"main", "main"},
        {"[untraced]", "[untraced]"},
        {"std::vector<int, std::allocator<int> >::push_back(int const&)",
         "std::vector<…>::push_back"},
        {"std::pair<int, long> ns::make<int, long>(int, long)", "ns::make<…>"},
        {"(anonymous namespace)::Parser::name[abi:cxx11]() const", "Parser::name"},
        {"std::ostream& operator<< <char>(std::ostream&, char)", "operator<<<…>"},
        {"Ptr<A>::operator->() const", "Ptr<…>::operator->"},
        {"A::operator>(A const&)", "A::operator>"},
        {"A::operator bool() const", "A::operator bool"},
        {"operator new[](unsigned long)", "operator new[]"},
        {"run(int)::{lambda(int, char)#2}::operator()(int, char) const",
         "run::{lambda#2}::operator()"},
        {"decltype ((f)()) call<void (*)(int)>(void (*)(int))", "call<…>"},
        {"broken<(", "broken<…>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = name_shortened(cases[i][0]);
        cr_assert_str_eq(name, cases[i][1]);
        free(name);
    }
}

static Browser *open_browser(void)
{
    Error error;
    Browser *browser = browser_create(
        &(BrowserOptions){
            .replay.source.folder = "traces", .colors = 256, .width = 80, .height = 24},
        &error);
    cr_assert_not_null(browser, "%s", error.message);
    browser_play(browser, &(InputList){0});
    return browser;
}

static void write_functions(const Function *functions, size_t count)
{
    Error error;
    TraceWriter *writer = trace_writer_open("traces", MODE_EVENTS, &error);
    WriterThread *thread = trace_writer_thread(writer, 1, 1, "main");
    for (size_t i = 0; i < count; i++) {
        trace_write_enter(thread, 10 * i, trace_writer_function(writer, &functions[i]));
        trace_write_exit(thread, 10 * i + 5);
    }
    cr_assert(trace_writer_finish(writer, &error), "%s", error.message);
}

Test(browser, never_shows_two_functions_alike)
{
    static const Function functions[] = {
        {"A::get(int)"},
        {"A::get(std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> > "
         "const&) const"},
        {"Queue<int>::pop()"},
        {"Queue<ns::Job>::pop()"},
        {"helper", .file = "a.c", .line = 1},
        {"helper", .file = "b.c", .line = 1},
        {"Box<one::Id>::open()"},
        {"Box<two::Id>::open()"},
        {"a_very_long_name_that_differs_only_by_1_in_the_middle_of_it_all"},
        {"a_very_long_name_that_differs_only_by_2_in_the_middle_of_it_all"},
        {"first::deeply::nested::scope::Widget::draw()"},
        {"second::deeply::nested::scope::Widget::draw()"},
    };
    static const char *const expected[] = {"A::get(int)",     "A::get(string const&) const",
                                           "Queue<int>::pop", "Queue<Job>::pop",
                                           "helper (a.c)",    "helper (b.c)"};
    write_functions(functions, COUNT_OF(functions));
    Browser *browser = open_browser();
    Grid grid = {0};
    for (int width = 13; width < 70; width++) {
        StringList shown = {0};
        for (FunctionId id = 0; id < browser_shared(browser)->profile->functions.count; id++) {
            if (!profile_function(browser_shared(browser)->profile, id))
                continue;
            grid_reset(&grid, width, 1);
            browser_draw_name(browser, canvas_of(&grid), 0, ROLE_TEXT, id);
            cr_assert_not(string_list_has(&shown, text_of(&grid)), "twice in %d columns: %s", width,
                          text_of(&grid));
            string_list_add(&shown, text_of(&grid));
        }
        cr_assert_eq(shown.count, COUNT_OF(functions));
        for (size_t i = 0; width > 30 && i < COUNT_OF(expected); i++)
            cr_assert(string_list_has(&shown, formatted("%s\n", expected[i])), "no %s",
                      expected[i]);
        string_list_free(&shown);
    }
    grid_free(&grid);
    browser_destroy(browser);
}

static void play(Browser *browser, const char *keys)
{
    InputList inputs = {0};
    cr_assert(parse_inputs(keys, &inputs, NULL));
    browser_play(browser, &inputs);
    ARRAY_FREE(&inputs);
}

static void wait_for_screen(Browser *browser, const char *text)
{
    for (int i = 0; i < 6000 && !strstr(text_of(browser_grid(browser)), text); i++)
        browser_pause(browser, 10 * NS_PER_MS);
    assert_contains(text_of(browser_grid(browser)), text);
}

Test(browser, notices_a_new_run_and_keeps_the_place)
{
    write_script("+main +a +b 50 - +c 20 - - -", 0);
    Browser *browser = open_browser();
    play(browser, "3 G");
    cr_assert_str_eq(browser_name(browser, browser_shared(browser)->function), "c");
    write_script("+main +newcomer 500 - +a +c 90 - +b 5 - - -", 0);
    wait_for_screen(browser, "newcomer");
    cr_assert_str_eq(browser_name(browser, browser_shared(browser)->function), "c");
    write_script("+main +successor 500 - +a +b 5 - - -", 0);
    wait_for_screen(browser, "successor");
    cr_assert_str_eq(browser_name(browser, browser_shared(browser)->function), "a");
    browser_destroy(browser);
}

Test(browser, leads_the_hot_path_past_idle_threads)
{
    write_script("+main +busy 300 - - t2 +worker +idle ~9000 - -", 0);
    Browser *browser = open_browser();
    play(browser, "H");
    cr_assert_str_eq(browser_name(browser, browser_shared(browser)->function), "busy");
    browser_destroy(browser);
}

static Input random_input(Browser *browser, uint64_t *seed)
{
    const Grid *grid = browser_grid(browser);
    static const Key typed[] = {INPUT_ENTER, INPUT_ENTER, INPUT_ESCAPE, INPUT_ESCAPE,   'e', '(',
                                '1',         0x65e5,      0x301,        INPUT_ALT | 'j'};
    uint64_t kind = random_below(seed, 100);
    if (kind < 3) {
        bool is_tiny = random_below(seed, 6) == 0;
        return (Input){INPUT_IS_RESIZE, .width = (is_tiny ? 1 : 60) + (int)random_below(seed, 110),
                       .height = (is_tiny ? 1 : 16) + (int)random_below(seed, 30)};
    }
    if (kind < 15)
        return (Input){INPUT_IS_MOUSE, .mouse = {(MouseKind)random_below(seed, 4),
                                                 (int)random_below(seed, grid->width),
                                                 (int)random_below(seed, grid->height)}};
    if (kind < 35)
        return (Input){.key = typed[random_below(seed, COUNT_OF(typed))]};
    Action action = (Action)(1 + random_below(seed, ACTION_COUNT - 1));
    return (Input){
        .key =
            browser->console.keymap.bindings[action == ACTION_QUIT ? ACTION_DOWN : action].keys[0]};
}

static void assert_is_plain_text(const Grid *grid)
{
    for (int i = 0; i < grid->width * grid->height; i++) {
        uint32_t character = grid->cells[i].characters[0];
        bool is_right_half =
            !character && i % grid->width && grid->cells[i - 1].characters[0] >= 0x1100;
        if (!key_is_text(character) && character != 0xfffd && !is_right_half)
            cr_assert_fail("cell %d holds %#x", i, character);
    }
}

/* Else a key would attach to any of the user's programs that waits for a viewer, until it ends. */
static void hide_waiting_programs(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_shmctl, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {COUNT_OF(rules), rules};
    cr_assert(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
              prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

Test(browser, survives_random_keys_clicks_resizes_and_new_runs)
{
    /* So that no key can start a program. */
    setenv("PATH", "/nonexistent", 1);
    hide_waiting_programs();
    const char *steps = getenv("CALLSIGHT_TEST_RANDOM_STEPS");
    write_fixed_trace("traces", false);
    Browser *browser = open_browser();
    uint64_t seed = 5, panes_seen = 0;
    for (long step = 1; step <= (steps ? strtol(steps, NULL, 10) : 6000); step++) {
        if (step % 2000 == 1000)
            write_script("+main +a +a 5 - ~20 - t2 ^outer +\033[2Jb 7", 1);
        else if (step % 2000 == 1300)
            write_fixed_trace("traces", true);
        if (step % 2000 == 1000 || step % 2000 == 1300)
            browser_load(browser, NULL, 0);
        Input input = random_input(browser, &seed);
        if (step % 4)
            browser_press(browser, input);
        else
            browser_play(browser, &(InputList){&input, 1, 1});
        assert_is_plain_text(browser_grid(browser));
        panes_seen |= UINT64_C(1) << pane_index(browser_pane(browser));
    }
    cr_assert_eq(panes_seen & 0x1ff, 0x1ff);
    browser_destroy(browser);
}
