#include "engine/record/run/run.h"

char *run_plan_command_line(const RunPlan *plan)
{
    Text line = {0};
    text_add(&line, "");
    ARRAY_EACH(word, &plan->command) {
        if (line.length)
            text_add_char(&line, ' ');
        text_add_shell_word(&line, *word);
    }
    return text_take(&line);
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

bool run_plan_set_command_line(RunPlan *plan, const char *line, Error *error)
{
    Splitter splitter = {.at = line};
    StringList words = {0};
    bool is_whole = true;
    while (is_whole && *(splitter.at += strspn(splitter.at, " \t"))) {
        Text word = {0};
        text_add(&word, "");
        is_whole = read_word(&splitter, &word);
        string_list_take(&words, text_take(&word));
    }
    if (!is_whole || !words.count) {
        string_list_free(&words);
        return error_set(error, ERROR_USAGE, "%s",
                         is_whole ? "the command is empty"
                                  : "a quote in the command is not closed");
    }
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
    copy->capture = capture_copy(&plan->capture);
}

void run_plan_free(RunPlan *plan)
{
    string_list_free(&plan->command);
    capture_free(&plan->capture);
    *plan = (RunPlan){0};
}
