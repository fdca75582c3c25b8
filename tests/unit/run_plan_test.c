#include "engine/base/files.h"
#include "engine/project/history.h"
#include "engine/project/loop.h"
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

Test(run_plan, is_aimed_at_the_right_one_of_several_namesakes)
{
    const char *typed[] = {"./test", "net/test", "./disk/test"};
    const char *aimed[] = {"copy/test", "copy/net/test", "copy/disk/test"};
    StringList programs = {0};
    for (size_t i = COUNT_OF(aimed); i-- > 0;)
        string_list_take(&programs, path_absolute(aimed[i]));
    for (size_t i = 0; i < COUNT_OF(typed); i++) {
        RunPlan plan = {0};
        string_list_add(&plan.command, typed[i]);
        cr_assert(loop_aim_at_build(&plan, &programs));
        cr_assert_str_eq(plan.command.items[0], aimed[i]);
        run_plan_free(&plan);
    }
    string_list_free(&programs);
}

Test(run_plan, a_shell_line_is_aimed_only_where_a_command_begins)
{
    const char *cases[][2] = {
        {"FOO=1 ./app < input | tail", "FOO=1 copy/app < input | tail"},
        {"cat ./app|'./app' ./app 2>&1 >./app;./app",
         "cat ./app|copy/app ./app 2>&1 >./app;copy/app"},
        {"A='x; ./app' ./other \"| ./app\" <in", "A='x; ./app' ./other \"| ./app\" <in"}};
    StringList programs = {0};
    string_list_take(&programs, path_absolute("copy/app"));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RunPlan plan = {0};
        cr_assert(run_plan_set_command_line(&plan, cases[i][0], NULL));
        cr_assert_eq(loop_aim_at_build(&plan, &programs), !string_equal(cases[i][0], cases[i][1]));
        char *line = run_plan_command_line(&plan);
        cr_assert_str_eq(line, cases[i][1]);
        free(line);
        run_plan_free(&plan);
    }
    string_list_free(&programs);
}

Test(run_plan, is_remembered_for_the_project)
{
    RunPlan plan = {.timeout_ns = 1500000001, .needs_terminal = true}, recalled = {0};
    Error error;
    cr_assert(!history_recall_plan(".", &recalled, &error) && error.kind == ERROR_NOT_FOUND);
    cr_assert(run_plan_set_command_line(&plan, "./app 'a \"b'", NULL));
    capture_set(&plan.capture, CAPTURE_BUDGET_MB, "1", NULL);
    capture_set(&plan.capture, CAPTURE_MODE, "summary", NULL);
    capture_set(&plan.capture, CAPTURE_MODE, "tree", NULL);
    capture_clear(&plan.capture, CAPTURE_BUDGET_MB);
    capture_set(&plan.capture, CAPTURE_SKIP, "log", NULL);
    capture_set(&plan.capture, CAPTURE_AFTER, "1.5ms", NULL);
    capture_set(&plan.capture, CAPTURE_WITHOUT_WAITS, NULL, NULL);
    cr_assert(history_remember_plan(".", &plan, NULL) && history_recall_plan(".", &recalled, NULL));
    cr_assert(string_equal(recalled.command.items[1], "a \"b"));
    Text options = {0};
    for (CaptureSetting setting = 0; setting < CAPTURE_SETTING_COUNT; setting++)
        capture_describe(&recalled.capture, setting, &options);
    cr_assert_str_eq(options.data, "--mode tree --skip log --after 1500000ns --no-waits ");
    text_free(&options);
    cr_assert(recalled.timeout_ns == plan.timeout_ns && recalled.needs_terminal);
    run_plan_free(&plan);
    run_plan_free(&recalled);

    write_file(".callsight/run.json",
               "{\"version\": 1, \"settings\": [\"LD_PRELOAD=hidden.so\", \"TRACE_MAX=7\"]}");
    StringList variables = {0};
    cr_assert(history_recall_plan(".", &recalled, NULL));
    capture_add_variables(&recalled.capture, &variables);
    cr_assert(variables.count == 1 && string_list_has(&variables, "TRACE_MAX=7"));
    string_list_free(&variables);
    run_plan_free(&recalled);

    write_file(".callsight/run.json", "{\"version\": 2, \"command\": [\"x\"]}");
    cr_assert(!history_recall_plan(".", &recalled, &error));
    assert_contains(error.message, "later callsight");
    write_file(".callsight/run.json", "{\"version\": 1, \"comm");
    cr_assert(!history_recall_plan(".", &recalled, &error));
    assert_contains(error.message, "damaged");
}
