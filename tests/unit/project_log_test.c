#include "tests/support/support.h"
#include "tui/panes/project/log.h"

static void assert_line(Log *log, size_t row, const char *expected)
{
    char *line = log_line(log, row);
    cr_assert_str_eq(line, expected, "row %zu is '%s'", row, line);
    free(line);
}

Test(project_log, is_the_same_however_the_output_is_cut)
{
    const char *output =
        "\033[1;31mred\033(B\033[m\r\n10%\r\033[K99%\na\tb\033]0;title\033\\c\nopen";
    for (size_t cut = 0; cut <= strlen(output); cut++) {
        Log log;
        log_init(&log);
        log_write(&log, output, cut);
        log_write(&log, output + cut, strlen(output) - cut);
        cr_assert_eq(log_count(&log), 4);
        assert_line(&log, 0, "red");
        assert_line(&log, 1, "99%");
        assert_line(&log, 2, "a       bc");
        assert_line(&log, 3, "open");
        log_destroy(&log);
    }
}

Test(project_log, keeps_the_latest_lines_of_endless_output)
{
    Log log;
    log_init(&log);
    for (int i = 0; i < 50000; i++)
        log_note(&log, "%d", i);
    cr_assert(log_count(&log) >= 10000 && log_count(&log) <= 20000);
    assert_line(&log, log_row_of(&log, 45000), "callsight: 45000");
    log_destroy(&log);
}
