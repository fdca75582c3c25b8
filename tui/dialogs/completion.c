#include "tui/dialogs/completion.h"

#include "engine/base/files.h"

#define WORD_BREAKS " =:<>|&;()"
#define SHELL_SPECIALS " \t'\"\\$`|&;<>()*?[#=:"

/* The shell word before the cursor, without its quoting. Returns the quote that is open, or 0. */
static char read_last_word(const LineEditor *editor, Text *word)
{
    const char *text = text_string(&editor->text);
    char quote = 0;
    for (size_t at = 0; at < editor->cursor; at++) {
        char c = text[at];
        if (quote ? c == quote : c == '\'' || c == '"')
            quote = (char)(quote ? 0 : c);
        else if (c == '\\' && !quote && at + 1 < editor->cursor)
            text_add_char(word, text[++at]);
        else if (!quote && strchr(WORD_BREAKS, c))
            text_truncate(word, 0);
        else
            text_add_char(word, c);
    }
    return quote;
}

/* A folder's name ends in a slash. */
static void list_fitting(const char *typed, const char *start, StringList *names)
{
    char *as_typed = string_format("%.*s.", (int)(start - typed), typed);
    char *folder = typed_path(as_typed);
    StringList all = {0};
    folder_list(folder, &all, NULL);
    ARRAY_EACH(name, &all) {
        if (!string_starts_with(*name, start) || (**name == '.' && *start != '.'))
            continue;
        char *path = path_join(folder, *name);
        string_list_addf(names, "%s%s", *name, path_is_folder(path) ? "/" : "");
        free(path);
    }
    string_list_free(&all);
    free(folder);
    free(as_typed);
}

/* In whole characters. */
static size_t common_length(const StringList *names)
{
    const char *first = names->items[0];
    size_t length = strlen(first);
    ARRAY_EACH(name, names)
        while (strncmp(first, *name, length) != 0 || (first[length] & 0xc0) == 0x80)
            if (!length--)
                return 0;
    return length;
}

void complete_path(LineEditor *editor, Completion kind, StringList *names)
{
    Text word = {0}, rest = {0};
    char quote = 0;
    if (kind == COMPLETES_WORDS)
        quote = read_last_word(editor, &word);
    else
        text_add_bytes(&word, text_string(&editor->text), editor->cursor);
    const char *typed = text_string(&word), *slash = strrchr(typed, '/');
    const char *start = slash ? slash + 1 : typed;
    list_fitting(typed, start, names);
    for (size_t at = strlen(start), end = names->count ? common_length(names) : 0; at < end; at++) {
        char c = names->items[0][at];
        if (quote == '\'' && c == quote)
            text_add(&rest, "'\\'");
        else if (kind == COMPLETES_WORDS && quote != '\'' &&
                 strchr(quote ? "\"\\$`" : SHELL_SPECIALS, c))
            text_add_char(&rest, '\\');
        text_add_char(&rest, c);
    }
    line_editor_insert(editor, text_string(&rest));
    text_free(&word);
    text_free(&rest);
}

char *typed_path(const char *text)
{
    const char *home = getenv("HOME");
    return home && string_starts_with(text, "~/") ? string_format("%s%s", home, text + 1)
                                                  : string_copy(text);
}
