#include "engine/project/history.h"
#include "tests/support/support.h"

SANDBOX_SUITE(run_plan);

static const char *words_of(const char *line)
{
    RunPlan plan = {0};
    Error error;
    if (!run_plan_set_command_line(&plan, line, &error))
        return formatted("%s", error.message);
    char *joined = string_list_join(&plan.command, "|");
    const char *words = formatted("%s", joined);
    free(joined);
    run_plan_free(&plan);
    return words;
}

Test(run_plan, a_typed_line_is_split_as_a_shell_would)
{
    const char *cases[][2] = {{"  ./app\t-n=3  ", "./app|-n=3"},
                              {"./app 'a $b' \"c \\\" d\" e\\ f ''", "./app|a $b|c \" d|e f|"},
                              {"./app <in", "sh|-c|./app <in"},
                              {"./app \"$HOME\"", "sh|-c|./app \"$HOME\""},
                              {"N=1 ./app", "sh|-c|N=1 ./app"},
                              {"./app 'a", "a quote in the command is not closed"},
                              {" ", "the command is empty"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_assert(string_equal(words_of(cases[i][0]), cases[i][1]), "%s", words_of(cases[i][0]));
}

Test(run_plan, any_command_survives_being_shown_and_typed_again)
{
    uint64_t seed = 7;
    for (int round = 0; round < 500; round++) {
        RunPlan plan = {0}, again = {0};
        string_list_add(&plan.command, "./app");
        for (int i = 0; i < 3; i++) {
            char word[6] = {0};
            for (uint64_t at = 0, length = random_below(&seed, 6); at < length; at++)
                word[at] = "a '\"\\$*=~\n"[random_below(&seed, 10)];
            string_list_add(&plan.command, word);
        }
        char *line = run_plan_command_line(&plan);
        cr_assert(run_plan_set_command_line(&again, line, NULL) && again.command.count == 4);
        for (size_t i = 0; i < 4; i++)
            cr_assert(string_equal(again.command.items[i], plan.command.items[i]), "%s", line);
        free(line);
        run_plan_free(&plan);
        run_plan_free(&again);
    }
}

Test(run_plan, is_remembered_for_the_project)
{
    RunPlan plan = {.timeout_ns = 1500000001, .needs_terminal = true}, recalled = {0};
    Error error;
    cr_assert(!history_recall_plan(".", &recalled, &error) && error.kind == ERROR_NOT_FOUND);
    cr_assert(run_plan_set_command_line(&plan, "./app 'a \"b'", NULL));
    run_plan_set(&plan, "TRACE_MAX_MB", "1");
    run_plan_set(&plan, "TRACE_MODE", "summary");
    run_plan_set(&plan, "TRACE_MODE", "tree");
    run_plan_set(&plan, "TRACE_MAX_MB", NULL);
    run_plan_set(&plan, "LD_PRELOAD", "hidden.so");
    string_list_add(&plan.skip, "log");
    cr_assert(history_remember_plan(".", &plan, NULL) && history_recall_plan(".", &recalled, NULL));
    cr_assert(string_equal(recalled.command.items[1], "a \"b"));
    cr_assert(recalled.settings.count == 1 && string_list_has(&recalled.skip, "log"));
    cr_assert(string_equal(run_plan_get(&recalled, "TRACE_MODE"), "tree"));
    cr_assert(recalled.timeout_ns == plan.timeout_ns && recalled.needs_terminal);
    run_plan_free(&plan);
    run_plan_free(&recalled);

    write_file(".callsight/run.json", "{\"version\": 2, \"command\": [\"x\"]}");
    cr_assert(!history_recall_plan(".", &recalled, &error));
    assert_contains(error.message, "later callsight");
    write_file(".callsight/run.json", "{\"version\": 1, \"comm");
    cr_assert(!history_recall_plan(".", &recalled, &error));
    assert_contains(error.message, "damaged");
}
