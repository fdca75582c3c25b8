/* In the file, a rule is "w" or "r", the path, and NUL. */
#include "engine/compile/write_rules.h"

#include "engine/base/private_files.h"

#include <limits.h>
#include <stdint.h>
#include <unistd.h>

#define RULES_FILE "write-rules"

enum {
    MAX_LINKS = 40 /* the kernel's own bound */
};

/* As realpath, but the file need not exist, and a link may lead to one that does not. */
static char *destination_of(const char *path, int links_left)
{
    char *real = realpath(path, NULL), target[PATH_MAX] = {0};
    if (real || string_equal(path, "."))
        return real ? real : string_copy("/");
    char *folder = path_folder(path), *real_folder = destination_of(folder, links_left);
    bool is_link = links_left > 0 && readlink(path, target, sizeof target - 1) > 0;
    char *joined = path_join(real_folder, is_link ? target : path_base_name(path));
    real = is_link ? destination_of(joined, links_left - 1) : path_absolute(joined);
    free(joined);
    free(real_folder);
    free(folder);
    return real;
}

bool write_rules_allow(const WriteRules *rules, const char *path)
{
    char *real = destination_of(path, MAX_LINKS);
    const WriteRule *deepest = NULL;
    ARRAY_EACH(rule, rules)
        if (path_within(real, rule->path) && (!deepest || path_within(rule->path, deepest->path)))
            deepest = rule;
    free(real);
    return deepest && deepest->is_writable;
}

const WriteRule *write_rules_find(const WriteRules *rules, const char *path)
{
    ARRAY_EACH(rule, rules)
        if (string_equal(rule->path, path))
            return rule;
    return NULL;
}

bool write_rules_save(const WriteRules *rules, const char *state_folder, Error *error)
{
    char *path = path_join(state_folder, RULES_FILE);
    Text text = {0};
    ARRAY_EACH(rule, rules) {
        text_add_char(&text, rule->is_writable ? 'w' : 'r');
        text_add_bytes(&text, rule->path, strlen(rule->path) + 1);
    }
    bool ok = private_file_write(path, text_string(&text), text.length, error);
    text_free(&text);
    free(path);
    return ok;
}

void write_rules_read(const char *state_folder, WriteRules *rules)
{
    char *path = path_join(state_folder, RULES_FILE);
    Text text = {0};
    file_read(path, SIZE_MAX / 2, &text, NULL);
    for (size_t at = 0; at < text.length; at += strlen(text.data + at) + 1)
        ARRAY_PUSH(rules, (WriteRule){string_copy(text.data + at + 1), text.data[at] == 'w'});
    text_free(&text);
    free(path);
}

void write_rules_free(WriteRules *rules)
{
    ARRAY_EACH(rule, rules)
        free(rule->path);
    ARRAY_FREE(rules);
}
