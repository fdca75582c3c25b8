/* Looks for the word `naked` in all that a source could include, at a small part of the cost of
 * preprocessing it. No condition is evaluated, and every file of a wanted name is read, in
 * whichever folder. So it reads too much, but never too little: what it cannot follow counts as a
 * find. */
#include "engine/compile/launch.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/base/string_pool.h"
#include "engine/base/utf8.h"

#include <sys/stat.h>

/* Other ways to reach a header or to define a macro. */
static const char unfollowed_options[] =
    "-Xpreprocessor -Xclang -iprefix* -iwithprefix* -iwithsysroot* -include-pch -ivfsoverlay* "
    "-imultilib* -cxx-isystem* -isystem-after* -stdlib++-isystem* --include* --imacros* -F* "
    "-iframework* -specs* --specs* --config* -remap -trigraphs";
static const char plain_preprocessor_options[] = "-Wp,-D* -Wp,-U* -Wp,-MD,* -Wp,-MMD,*";

typedef struct {
    StringList folders;
    StringPool searched; /* the names that were looked for in those */
    IdMap seen;
    StringList files; /* to be read */
    bool is_found;
} Search;

/* What a file includes depends on the folder through which it was reached. */
static void add_file(Search *search, const char *folder, const char *name)
{
    char *path = path_join(folder, name), *own_folder = NULL;
    struct stat file, place;
    if (stat(path, &file) == 0 && !S_ISDIR(file.st_mode) &&
        stat(own_folder = path_folder(path), &place) == 0) {
        uint64_t facts[] = {file.st_dev, file.st_ino, place.st_dev, place.st_ino};
        uint64_t key = hash_bytes(HASH_SEED, facts, sizeof facts);
        if (S_ISREG(file.st_mode) && id_map_get(&search->seen, key) == NO_ID)
            string_list_add(&search->files, path);
        id_map_put(&search->seen, key, 0);
    }
    free(own_folder);
    free(path);
}

/* `near` is the includer's folder for a name in quotes, and else NULL. */
static void add_header(Search *search, const char *near, const char *name)
{
    if (near)
        add_file(search, near, name);
    if (string_pool_find(&search->searched, name, strlen(name)) != NO_ID)
        return;
    string_pool_add(&search->searched, name);
    ARRAY_EACH(folder, &search->folders)
        add_file(search, *folder, name);
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        const char *end = string_starts_with(at, "/*") ? strstr(at + 2, "*/") : NULL;
        size_t length = end ? (size_t)(end + 2 - at) : strspn(at, " \t\f\v");
        if (!length && *at == '\\')
            length = 1 + strspn(at + 1, "\r\n");
        if (!length)
            return at;
        at += length;
    }
}

/* Only blanks, comments or a byte order mark come before a directive. */
static bool may_begin_directive(const char *text, const char *hash)
{
    while (hash > text && (hash[-1] == ' ' || hash[-1] == '\t'))
        hash--;
    return hash == text || strchr("\n\r\f\v\xbf", hash[-1]) ||
           (hash - text >= 2 && string_starts_with(hash - 2, "*/"));
}

static void follow_directive(Search *search, const char *folder, const char *at)
{
    size_t length = strspn(at, "abcdefghijklmnopqrstuvwxyz_");
    char *word = string_copy_bytes(at, length);
    bool includes = word_is_among(word, "include include_next import");
    free(word);
    at = skip_blanks(at + length);
    search->is_found |= includes && is_identifier_byte(*at); /* a macro names the file */
    if (!includes || (*at != '"' && *at != '<'))
        return;
    char *name = string_copy_bytes(at + 1, strcspn(at + 1, *at == '"' ? "\"\n" : ">\n"));
    add_header(search, *at == '"' ? folder : NULL, name);
    free(name);
}

/* Alone, or between underscores. */
static bool has_word(const char *text)
{
    for (const char *at = text; (at = strstr(at, "naked")); at++) {
        const char *start = at, *end = at + strlen("naked");
        while (start > text && start[-1] == '_')
            start--;
        if ((start == text || !is_identifier_byte(start[-1])) &&
            !is_identifier_byte(end[strspn(end, "_")]))
            return true;
    }
    return false;
}

static void read_file(Search *search, const char *path)
{
    Text contents = {0};
    char *folder = path_folder(path);
    file_read(path, SIZE_MAX / 2, &contents, NULL);
    const char *text = text_string(&contents);
    search->is_found |= strlen(text) != contents.length || has_word(text);
    for (const char *at = text; !search->is_found && (at = strchr(at, '#')); at++)
        if (may_begin_directive(text, at))
            follow_directive(search, folder, skip_blanks(at + 1));
    free(folder);
    text_free(&contents);
}

/* The values of each of `options`, whether joined to it or apart. */
static void add_values(const Invocation *invocation, const char *options, StringList *values)
{
    StringList names = {0};
    string_list_split(&names, options, " ");
    ARRAY_EACH(word, &invocation->words) {
        ARRAY_EACH(name, &names) {
            if (word->role != WORD_OPTION || !string_starts_with(word->text, *name))
                continue;
            const char *joined = word->text + strlen(*name);
            if (*joined || word != ARRAY_LAST(&invocation->words))
                string_list_add(values, *joined ? joined : word[1].text);
        }
    }
    string_list_free(&names);
}

static void list_folders(const Launch *launch, Search *search)
{
    static const char *const variables[] = {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
                                            "OBJC_INCLUDE_PATH"};
    add_values(&launch->invocation, "-I -iquote -isystem -idirafter", &search->folders);
    ARRAY_EACH(folder, &search->folders)
        search->is_found |= **folder == '=' || **folder == '$'; /* under the sysroot */
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *path = getenv(variables[i]);
        if (!path)
            continue;
        string_list_split(&search->folders, path, ":");
        string_list_add(&search->folders, "."); /* for an empty entry */
    }
    string_list_add_all(&search->folders, &launch->compiler.system_folders);
}

static bool is_unfollowed(const char *option)
{
    if (string_starts_with(option, "-Wp,"))
        return !word_is_among(option, plain_preprocessor_options) || strstr(option, ",-I") ||
               strstr(option, ",-i");
    return word_is_among(option, unfollowed_options);
}

bool launch_may_have_naked(const Launch *launch)
{
    Search search = {0};
    StringList forced = {0};
    list_folders(launch, &search);
    ARRAY_EACH(word, &launch->invocation.words) {
        if (word->role == WORD_SOURCE)
            add_file(&search, ".", word->text);
        else if (word->role == WORD_OPTION)
            search.is_found |= strstr(word->text, "naked") || is_unfollowed(word->text);
    }
    add_values(&launch->invocation, "-include -imacros", &forced);
    ARRAY_EACH(name, &forced)
        add_header(&search, ".", *name);
    for (size_t i = 0; i < search.files.count && !search.is_found; i++)
        read_file(&search, search.files.items[i]);
    string_list_free(&forced);
    string_list_free(&search.files);
    string_list_free(&search.folders);
    string_pool_free(&search.searched);
    id_map_free(&search.seen);
    return search.is_found;
}
