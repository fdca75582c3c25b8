#include "engine/record/run/run.h"

char *run_join_words(const StringList *words)
{
    Text line = {0};
    text_add(&line, "");
    ARRAY_EACH(word, words) {
        if (line.length)
            text_add_char(&line, ' ');
        text_add_shell_word(&line, *word);
    }
    return text_take(&line);
}

const char *run_plan_shell_line(const RunPlan *plan)
{
    char *const *words = plan->command.items;
    bool is_for_shell =
        plan->command.count == 3 && string_equal(words[0], "sh") && string_equal(words[1], "-c");
    return is_for_shell ? words[2] : NULL;
}

char *run_plan_command_line(const RunPlan *plan)
{
    const char *line = run_plan_shell_line(plan);
    RunPlan retyped = {0};
    bool is_as_typed = line && run_plan_set_command_line(&retyped, line, NULL) &&
                       string_equal(run_plan_shell_line(&retyped), line);
    run_plan_free(&retyped);
    return is_as_typed ? string_copy(line) : run_join_words(&plan->command);
}

typedef struct {
    const char *at;
    bool needs_shell;
} Splitter;

/* False at a quote that is never closed. */
static bool read_word(Splitter *splitter, Text *word)
{
    char quote = 0;
    for (char c; (c = *splitter->at) && (quote || !strchr(" \t", c)); splitter->at++) {
        char next = splitter->at[1];
        if (quote ? c == quote : c == '\'' || c == '"') {
            quote = (char)(quote ? 0 : c);
        } else if (c == '\\' && next && (!quote || (quote == '"' && strchr("\"\\$`", next)))) {
            text_add_char(word, *++splitter->at);
        } else {
            if (quote != '\'' && strchr(quote ? "$`" : "$`|&;<>()*?[~\n", c))
                splitter->needs_shell = true;
            text_add_char(word, c);
        }
    }
    return !quote;
}

static bool is_assignment(const char *word)
{
    return word[strcspn(word, "=/")] == '=';
}

static bool split(Splitter *splitter, StringList *words, Error *error)
{
    bool is_whole = true;
    while (is_whole && *(splitter->at += strspn(splitter->at, " \t"))) {
        Text word = {0};
        text_add(&word, "");
        is_whole = read_word(splitter, &word);
        string_list_take(words, text_take(&word));
    }
    if (!is_whole)
        string_list_free(words);
    return is_whole || error_set(error, ERROR_USAGE, "a quote in the command is not closed");
}

bool run_split_words(const char *line, StringList *words, Error *error)
{
    return split(&(Splitter){.at = line}, words, error);
}

bool run_plan_set_environment(RunPlan *plan, const char *line, Error *error)
{
    StringList words = {0};
    bool ok = run_split_words(line, &words, error);
    ARRAY_EACH(word, &words)
        if (ok && (**word == '=' || !is_assignment(*word)))
            ok = error_set(error, ERROR_USAGE, "'%s' is not NAME=VALUE", *word);
    string_list_free(ok ? &plan->environment : &words);
    if (ok)
        plan->environment = words;
    return ok;
}

bool run_plan_set_command_line(RunPlan *plan, const char *line, Error *error)
{
    Splitter splitter = {.at = line};
    StringList words = {0};
    if (!split(&splitter, &words, error))
        return false;
    if (!words.count)
        return error_set(error, ERROR_USAGE, "the command is empty");
    if (splitter.needs_shell || is_assignment(words.items[0])) {
        string_list_free(&words);
        string_list_split(&words, "sh -c", " ");
        string_list_add(&words, line);
    }
    string_list_free(&plan->command);
    plan->command = words;
    return true;
}

void run_plan_copy(RunPlan *copy, const RunPlan *plan)
{
    *copy = *plan;
    copy->command = string_list_copy(&plan->command);
    copy->environment = string_list_copy(&plan->environment);
    copy->exe = string_copy(plan->exe);
    copy->capture = capture_copy(&plan->capture);
}

void run_plan_free(RunPlan *plan)
{
    string_list_free(&plan->command);
    string_list_free(&plan->environment);
    free(plan->exe);
    capture_free(&plan->capture);
    *plan = (RunPlan){0};
}
