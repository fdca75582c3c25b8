#include "tui/term/settings.h"

#include "engine/base/embedded.h"
#include "engine/base/files.h"
#include "engine/base/text_file.h"

#include <ctype.h>

enum {
    MAX_FILE_BYTES = 1 << 20
};

typedef struct {
    const SettingsReader *reader;
    int files_begun;
} Reading;

typedef struct {
    uint32_t number;
    char *name;
    StringList words;
} Line;

typedef ARRAY(Line) LineList;

/* NULL without a home. */
static char *user_path(const char *relative)
{
    const char *folder = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (folder && *folder)
        return string_format("%s/callsight/%s", folder, relative);
    return home && *home ? string_format("%s/.config/callsight/%s", home, relative) : NULL;
}

static const EmbeddedFile *built_in(const char *kind, const char *name)
{
    char *path = string_format("%ss/%s", kind, name);
    const EmbeddedFile *file = embedded_find(path);
    free(path);
    return file;
}

static void add_built_in_names(const char *kind, StringList *names)
{
    char *folder = string_format("%ss/", kind);
    for (const EmbeddedFile *file = embedded_files; file->path; file++)
        if (string_starts_with(file->path, folder))
            string_list_add(names, file->path + strlen(folder));
    free(folder);
}

void settings_names(const char *kind, StringList *names)
{
    add_built_in_names(kind, names);
    char *relative = string_format("%ss", kind), *folder = user_path(relative);
    StringList own = {0};
    if (folder)
        folder_list(folder, &own, NULL);
    ARRAY_EACH(name, &own)
        string_list_add_once(names, *name);
    string_list_free(&own);
    free(relative);
    free(folder);
}

static char *choice_path(const char *kind)
{
    char *relative = string_format("chosen-%s", kind), *path = user_path(relative);
    free(relative);
    return path;
}

char *settings_recall_choice(const char *kind)
{
    char *path = choice_path(kind), *name = NULL;
    Text text = {0};
    if (path && text_file_read(path, MAX_FILE_BYTES, &text, NULL)) {
        TextLine line = text_lines(text_string(&text));
        if (text_next_line(&line) && line.length)
            name = string_copy_bytes(line.start, line.length);
    }
    text_free(&text);
    free(path);
    return name;
}

bool settings_keep_choice(const char *kind, const char *name, Error *error)
{
    char *path = choice_path(kind);
    if (!path)
        return error_set(error, ERROR_NOT_FOUND, "the %s is not kept, since HOME is not set", kind);
    char *folder = path_folder(path), *line = string_format("%s\n", name ? name : "");
    bool ok = name ? folder_create(folder, error) && file_write(path, line, strlen(line), error)
                   : path_remove_tree(path, error);
    free(line);
    free(folder);
    free(path);
    return ok;
}

bool settings_refuse_word(const char *what, const char *word, const char *nearest,
                          const char *fallback_hint, Error *error)
{
    error_set(error, ERROR_BAD_INPUT, "unknown %s '%.60s'", what, word);
    return nearest ? error_hint(error, "did you mean %s?", nearest)
                   : error_hint(error, "%s", fallback_hint);
}

/* Frees `names`. */
static bool refuse_name(const char *kind, const char *name, StringList *names, Error *error)
{
    char *known = string_list_join(names, ", "), *hint = string_format("choose from %s", known);
    settings_refuse_word(kind, name, NULL, hint, error);
    free(known);
    free(hint);
    string_list_free(names);
    return false;
}

/* A # starts a comment at the start of a word, unless that word is a colour. */
static void cut_comment(char *line)
{
    for (char *at = strchr(line, '#'); at; at = strchr(at + 1, '#')) {
        bool starts_line = at == line + strspn(line, " \t");
        bool is_color =
            strspn(at + 1, "0123456789abcdefABCDEF") == 6 && !isalnum((unsigned char)at[7]);
        if (starts_line || (isblank((unsigned char)at[-1]) && !is_color)) {
            *at = '\0';
            return;
        }
    }
}

/* Quotes around a whole value are a habit from other formats. A lone quote is a key. */
static void add_words(StringList *words, const char *value)
{
    value += strspn(value, " \t");
    size_t length = strlen(value);
    while (length && isblank((unsigned char)value[length - 1]))
        length--;
    size_t quotes = length > 2 && strchr("\"'", value[0]) && value[length - 1] == value[0];
    char *bare = string_copy_bytes(value + quotes, length - 2 * quotes);
    string_list_split(words, bare, " \t");
    free(bare);
}

static void fold_name(char *name)
{
    for (; *name; name++)
        *name = (char)(*name == '_' ? '-' : tolower((unsigned char)*name));
}

static bool parse_line(char *text, uint32_t number, LineList *lines, Error *error)
{
    for (char *space; (space = strstr(text, "\u00a0"));)
        memset(space, ' ', strlen("\u00a0"));
    cut_comment(text);
    text += strspn(text, " \t");
    if (!*text)
        return true;
    size_t length = strcspn(text, "= \t");
    const char *equals = text + length + strspn(text + length, " \t");
    if (!length || *equals != '=') {
        error_set(error, ERROR_BAD_INPUT, "expected NAME = VALUE, not '%.60s'", text);
        return error_hint(error, "start a comment with #");
    }
    Line line = {number, string_copy_bytes(text, length)};
    fold_name(line.name);
    add_words(&line.words, equals + 1);
    if (strcmp(line.name, "base") == 0 && line.words.count)
        fold_name(line.words.items[0]);
    ARRAY_PUSH(lines, line);
    return true;
}

static bool parse_lines(const char *path, const char *text, LineList *lines, Error *error)
{
    for (TextLine line = text_lines(text); text_next_line(&line);) {
        char *copy = string_copy_bytes(line.start, line.length);
        bool ok = parse_line(copy, line.number, lines, error);
        free(copy);
        if (!ok)
            return error_at_line(error, path, line.number);
    }
    return true;
}

/* Sets `*base` if the lines name one. */
static bool find_base(const char *kind, const char *path, const LineList *lines,
                      const EmbeddedFile **base, Error *error)
{
    ARRAY_EACH(line, lines) {
        if (strcmp(line->name, "base") != 0)
            continue;
        const char *name = line->words.count == 1 ? line->words.items[0] : "";
        if (!(*base = built_in(kind, name))) {
            StringList names = {0};
            add_built_in_names(kind, &names);
            refuse_name(kind, name, &names, error);
            return error_at_line(error, path, line->number);
        }
    }
    return true;
}

/* Applies the base, which may be NULL, and then the text. */
static bool read_text(Reading *reading, const char *path, const char *text,
                      const EmbeddedFile *base, Error *error)
{
    const SettingsReader *reader = reading->reader;
    LineList lines = {0};
    bool ok = parse_lines(path, text, &lines, error) &&
              find_base(reader->kind, path, &lines, &base, error) &&
              (!base || read_text(reading, base->path, base->data, NULL, error));
    int file = reading->files_begun++;
    ARRAY_EACH(line, &lines) {
        if (ok && strcmp(line->name, "base") != 0 &&
            !reader->apply(reader->context, file, line->name, &line->words, error))
            ok = error_at_line(error, path, line->number);
        free(line->name);
        string_list_free(&line->words);
    }
    ARRAY_FREE(&lines);
    return ok;
}

static bool read_file(Reading *reading, const char *path, const EmbeddedFile *base, Error *error)
{
    Text text = {0};
    bool ok = text_file_read(path, MAX_FILE_BYTES, &text, error) &&
              read_text(reading, path, text_string(&text), base, error);
    text_free(&text);
    return ok;
}

bool settings_read(const SettingsReader *reader, const char *choice, Error *error)
{
    Reading reading = {reader};
    const EmbeddedFile *standard = built_in(reader->kind, reader->standard);
    const EmbeddedFile *named = choice ? built_in(reader->kind, choice) : standard;
    char *relative =
        choice ? string_format("%ss/%s", reader->kind, choice) : string_copy(reader->kind);
    char *own = choice && strchr(choice, '/') ? string_copy(choice) : user_path(relative);
    bool ok;
    if (own && (path_exists(own) || string_equal(own, choice))) {
        ok = read_file(&reading, own, named ? named : standard, error);
    } else if (named) {
        ok = read_text(&reading, named->path, named->data, NULL, error);
    } else if (choice && path_exists(choice)) {
        ok = read_file(&reading, choice, standard, error);
    } else {
        StringList names = {0};
        settings_names(reader->kind, &names);
        ok = refuse_name(reader->kind, choice, &names, error);
    }
    free(relative);
    free(own);
    return ok;
}

void settings_read_built_in(const SettingsReader *reader, const char *name)
{
    Error error;
    const EmbeddedFile *file = built_in(reader->kind, name);
    read_text(&(Reading){reader}, file->path, file->data, NULL, &error);
}
