#include "engine/record/run/run.h"

static char **find_setting(const RunPlan *plan, const char *variable)
{
    ARRAY_EACH(setting, &plan->settings)
        if (string_starts_with(*setting, variable) && (*setting)[strlen(variable)] == '=')
            return setting;
    return NULL;
}

void run_plan_set(RunPlan *plan, const char *variable, const char *value)
{
    char *setting = value ? string_format("%s=%s", variable, value) : NULL;
    char **old = find_setting(plan, variable);
    if (old) {
        free(*old);
        *old = *ARRAY_LAST(&plan->settings);
        plan->settings.items[--plan->settings.count] = NULL;
    }
    if (setting)
        string_list_take(&plan->settings, setting);
}

const char *run_plan_get(const RunPlan *plan, const char *variable)
{
    char **setting = find_setting(plan, variable);
    return setting ? *setting + strlen(variable) + 1 : getenv(variable);
}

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
    copy->settings = string_list_copy(&plan->settings);
    copy->only = string_list_copy(&plan->only);
    copy->skip = string_list_copy(&plan->skip);
    copy->triggers = string_list_copy(&plan->triggers);
    copy->slower_than = string_list_copy(&plan->slower_than);
}

void run_plan_free(RunPlan *plan)
{
    string_list_free(&plan->command);
    string_list_free(&plan->settings);
    string_list_free(&plan->only);
    string_list_free(&plan->skip);
    string_list_free(&plan->triggers);
    string_list_free(&plan->slower_than);
    *plan = (RunPlan){0};
}
