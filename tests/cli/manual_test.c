/* The manual says what the program does. */
#include "tests/support/support.h"

SANDBOX_SUITE(manual);

Test(manual, the_guide_finds_the_slow_request)
{
    must("cp %s %s .", repository_path("tests/demo/Makefile"),
         repository_path("tests/demo/server.c"));
    must("awk '/^```/ { runs = /sh$/; next } runs' %s >steps.sh", repository_path("docs/guide.md"));
    const char *output = must("sh -e steps.sh");
    assert_contains(output, "answer_batch > handle_request");
    assert_contains(output, "\"/latest\"");
    assert_contains(output, "snapshot 1 at");
    /* The rows of a report are cut to the top ones, and those of its runs are not. */
    const cJSON *before = json_member(parse_json(read_file("before.json")), "runs")->child;
    const cJSON *after = json_member(parse_json(read_file("after.json")), "runs")->child;
    cr_assert_eq(row_number(before, "read_from_disk", "calls"), 1);
    cr_assert_null(find_row(after, "read_from_disk"));
}

Test(manual, every_link_leads_somewhere_and_every_page_is_listed)
{
    const char *problems = must(
        "cd %s && for page in README.md docs/*.md; do"
        "  grep -oE '\\]\\([^)#:]+[)#]' $page | sed 's/^..//; s/.$//' | while read -r target; do"
        "    [ -e \"$(dirname $page)/$target\" ] || echo \"$page: no $target\"; done;"
        "  grep -oE '\\]\\([^):]*#[^)]+' $page | sed 's/^..//' | while IFS='#' read -r file part; "
        "do"
        "    sed -n 's/^##* //p' \"$(dirname $page)/${file:-$(basename $page)}\" | tr 'A-Z ' a-z- |"
        "    tr -d '.?,' | grep -qx \"$part\" || echo \"$page: no $file#$part\"; done;"
        "  [ $page = README.md ] || grep -q \"($page)\" README.md || echo \"$page is not listed\";"
        "done",
        repository_path(""));
    cr_assert_str_empty(problems, "%s", problems);
}

Test(manual, each_shell_completes_commands_options_and_choices)
{
    must("for shell in bash zsh fish; do callsight reference --format $shell >$shell.txt; done");
    write_file("complete.bash", ". ./bash.txt; COMP_WORDS=(\"$@\"); COMP_CWORD=$(($# - 1))\n"
                                "_callsight; echo \"${COMPREPLY[*]}\"");
    cr_assert_str_eq(must("bash complete.bash callsight ana"), "analyze\n");
    cr_assert_str_eq(must("bash complete.bash callsight analyze --subt"), "--subtract-overhead\n");
    cr_assert_str_eq(must("bash complete.bash callsight analyze --format fo"), "folded\n");
    assert_contains(
        must("HOME=$PWD fish -c 'source fish.txt; complete -C \"callsight run --full w\"'"),
        "wrap");
    assert_contains(must("zsh -c '_arguments() { print -l -- \"$@\" }; words=(callsight run --);"
                         "CURRENT=3; . ./zsh.txt'"),
                    ":value:(totals stop wrap)");
}

Test(manual, the_man_page_formats_without_warnings)
{
    Outcome page = shell("callsight reference --format man | groff -man -ww -Tascii -P-cbou");
    cr_assert_str_empty(page.err, "%s", page.err);
    assert_contains(page.out, "callsight analyze [options] [DIR|FILE]");
}
