/* Themes and keymaps, as users write them. */
#include "tests/screens/screens_support.h"

static void enter_with_trace(void)
{
    screens_enter();
    write_fixed_trace("traces", false);
}

TestSuite(settings, .init = enter_with_trace, .fini = screens_leave, .timeout = 300);

Test(settings, that_are_built_in_have_no_errors)
{
    cr_assert_str_eq(must("for file in '%s'/*; do callsight browse --screenshot --theme \"$file\" "
                          ">/dev/null; done 2>&1",
                          repository_path("themes")),
                     "");
    must("for file in '%s'/*; do callsight browse --list-keys --keymap \"$file\" || exit 1; done",
         repository_path("keymaps"));
    cr_assert_str_eq(screen_after("2 ctrl-n ctrl-n", "--keymap emacs | head -n 23"),
                     screen_after("2 jj", "| head -n 23"));
}

Test(settings, of_a_keymap_list_only_what_differs)
{
    const char *expected = screen_after("2 jj", "| head -n 23");
    write_file(".config/callsight/keymap",
               "\xef\xbb\xbf# mine\r\nDown = x  Ctrl+N # not j\r\n\r\nslowest_call=F2");
    cr_assert_str_eq(screen_after("2 x ctrl-n", "| head -n 23"), expected);
    assert_contains(screen_after("2 j", ""), "j does nothing here");
    assert_contains(screen_after("2", ""), "f2 slowest call");
    assert_contains(screen_after("?", ""), "x ctrl-n");
    assert_contains(must("callsight browse --list-keys"), "| | `exclude` |");
}

Test(settings, of_a_theme_list_only_what_differs)
{
    write_file(".config/callsight/theme",
               "base = \"Light\"\nselected = #ff0000 on 22 bold | reverse\n");
    const char *screen = screen_after("2", "--format ansi");
    assert_contains(screen, "\033[0;1;38;5;196;48;5;22m");
    assert_contains(screen, "48;5;253m");
    write_file(".config/callsight/themes/night", "header = on 17\n");
    assert_contains(screen_after("", "--format ansi --theme night"), "48;5;17m");
    assert_contains(screen_after(":theme enter night enter", "--format ansi"), "48;5;17m");
}

Test(settings, with_a_bad_line_give_its_place_and_the_defaults)
{
    static const char *const cases[][3] = {
        {"theme", "hot = red\nselcted = red",
         "bad:2: unknown role 'selcted'; did you mean selected?"},
        {"theme", "\n\nhot = 256", "bad:3: unknown colour '256'"},
        {"theme", "hot = red on", "bad:1: 'on' needs a colour"},
        {"theme", "hot = red blue", "bad:1: 'blue' follows a colour"},
        {"theme", "base = drak", "bad:1: unknown theme 'drak'; choose from dark,"},
        {"keymap", "down = x\nup k", "bad:2: expected NAME = VALUE"},
        {"keymap", "down = x\r\nup = x", "bad:2: the key x is already given to down"},
        {"keymap", "down = x\nup = k,p", "bad:2: unknown key 'k,p'"},
        {"keymap", "qiut = x", "bad:1: unknown action 'qiut'; did you mean quit?"},
    };
    const char *expected = screen_after("2 j", "--format ansi | tail -n +2");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_file("bad", cases[i][1]);
        Outcome outcome = shell(
            "callsight browse --screenshot --keys '2 j' --format ansi --%s ./bad | tail -n +2",
            cases[i][0]);
        assert_contains(outcome.err, cases[i][2]);
        cr_assert_str_eq(outcome.out, expected);
    }
    assert_contains(screen_after("", "--keymap ./bad"), "bad:1: unknown action");
}

Test(settings, on_the_command_line_are_checked)
{
    static const char *const cases[][2] = {{"--size 80", "not a screen size"},
                                           {"--size 0x0", "not a screen size"},
                                           {"--keys '<entr>'", "<entr> is not a key"},
                                           {"--pane tre", "tree"},
                                           {"--filter '('", "parenthesis"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Outcome outcome = shell("callsight browse --screenshot %s", cases[i][0]);
        cr_assert_neq(outcome.status, 0);
        assert_contains(outcome.err, cases[i][1]);
    }
}

Test(settings, are_those_of_the_key_reference)
{
    Outcome difference =
        shell("callsight browse --list-keys | diff -u '%s' -", repository_path("docs/keys.md"));
    cr_assert_eq(difference.status, 0, "run `make docs/keys.md`:\n%s", difference.out);
}
