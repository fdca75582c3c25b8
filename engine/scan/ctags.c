#include "engine/scan/ctags.h"

#include "engine/base/private_files.h"
#include "engine/base/string_pool.h"
#include "engine/process/tool.h"

#include <ctype.h>
#include <unistd.h>

/* --options=NONE keeps the user's own settings from changing the output. */
static bool run_ctags(const char *program, const Text *paths, ToolResult *result, Error *error)
{
    char *const argv[] = {(char *)program,
                          "--quiet",
                          "--options=NONE",
                          "--languages=C,C++",
                          "--map-C++=+.ipp",
                          "--map-C++=+.tcc",
                          "--map-C++=+.tpp",
                          "--kinds-C=f",
                          "--kinds-C++=f",
                          "--fields=nes",
                          "--fields-C=+{properties}",
                          "--fields-C++=+{properties}",
                          "--excmd=number",
                          "--sort=no",
                          "-f",
                          "-",
                          "-L",
                          "-",
                          NULL};
    if (!tool_run(&(ToolCall){.argv = argv, .input = paths}, result, error))
        return false;
    const char *reason = text_string(&result->errors);
    return result->status == 0 ||
           error_set(error, ERROR_SYSTEM, "%s exited with status %d%s%.*s", program, result->status,
                     reason[0] ? ": " : "", (int)strcspn(reason, "\n"), reason);
}

/* Spelled as the compiler does: no unnamed scopes, and "operator==" for "operator ==". */
static char *qualified_name(const char *scope, const char *name)
{
    StringList parts = {0};
    string_list_split(&parts, scope, ":");
    Text text = {0};
    ARRAY_EACH(part, &parts)
        if (!string_starts_with(*part, "__anon"))
            text_addf(&text, "%s::", *part);
    string_list_free(&parts);
    for (const char *at = name; *at; at++)
        if (*at != ' ' || isalpha((unsigned char)at[1]))
            text_add_char(&text, *at);
    return text_take(&text);
}

static const char *field_value(const StringList *fields, const char *key)
{
    for (size_t i = 3; i < fields->count; i++)
        if (string_starts_with(fields->items[i], key))
            return fields->items[i] + strlen(key);
    return NULL;
}

static void add_tag(const StringList *fields, const StringPool *files, TagList *tags)
{
    static const char *const scopes[] = {"class:", "struct:", "union:", "namespace:"};
    const char *line = field_value(fields, "line:"), *end = field_value(fields, "end:");
    if (!line || !end || string_starts_with(fields->items[0], "__anon") ||
        field_value(fields, "function:"))
        return;
    uint32_t file = string_pool_find(files, fields->items[1], strlen(fields->items[1]));
    if (file == NO_ID)
        return;
    const char *scope = NULL, *properties = field_value(fields, "properties:");
    for (size_t i = 0; i < COUNT_OF(scopes) && !scope; i++)
        scope = field_value(fields, scopes[i]);
    ARRAY_PUSH(tags, (Tag){qualified_name(scope ? scope : "", fields->items[0]), file,
                           (uint32_t)strtoul(line, NULL, 10), (uint32_t)strtoul(end, NULL, 10),
                           !scope && properties && strstr(properties, "static")});
}

static int compare_tags(const void *left, const void *right)
{
    const Tag *a = left, *b = right;
    if (a->file != b->file)
        return COMPARE(a->file, b->file);
    return a->line != b->line ? COMPARE(a->line, b->line) : strcmp(a->name, b->name);
}

bool ctags_list(const char *program, const StringList *paths, TagList *tags, Error *error)
{
    StringPool files = {0};
    Text input = {0};
    ARRAY_EACH(path, paths) {
        string_pool_add(&files, *path);
        if (!strpbrk(*path, "\r\n")) /* what followed a line end would be read as an option */
            text_addf(&input, "%s\n", *path);
    }
    ToolResult result;
    bool ok = run_ctags(program, &input, &result, error);
    char *rest = ok ? result.output.data : NULL;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        StringList fields = {0};
        string_list_split(&fields, line, "\t");
        add_tag(&fields, &files, tags);
        string_list_free(&fields);
    }
    ARRAY_SORT(tags, compare_tags);
    tool_result_free(&result);
    text_free(&input);
    string_pool_free(&files);
    return ok;
}

void tags_free(TagList *tags)
{
    ARRAY_EACH(tag, tags)
        free(tag->name);
    ARRAY_FREE(tags);
}

bool ctags_works(const char *program, Error *error)
{
    static const char sample[] = "int sample(void)\n{\n}\n";
    char *folder = path_absolute(temporary_folder());
    StringList paths = {0};
    string_list_addf(&paths, "%s/callsight-XXXXXX.c", folder);
    free(folder);
    int fd = mkstemps(paths.items[0], strlen(".c"));
    TagList tags = {0};
    bool ok = (fd >= 0 && write(fd, sample, strlen(sample)) > 0) ||
              error_from_errno(error, "cannot write %s", paths.items[0]);
    ok = ok && ctags_list(program, &paths, &tags, error);
    if (ok && !(tags.count == 1 && strcmp(tags.items[0].name, "sample") == 0))
        ok = error_set(error, ERROR_BAD_INPUT, "%s does not list functions as Universal Ctags does",
                       program);
    if (fd >= 0) {
        close(fd);
        unlink(paths.items[0]);
    }
    tags_free(&tags);
    string_list_free(&paths);
    return ok;
}

static char *working_program(const char *name)
{
    char *path = path_find_program(name);
    if (path && ctags_works(path, NULL))
        return path;
    free(path);
    return NULL;
}

static char *ctags_find_on_path(void)
{
    static const char *const names[] = {"ctags", "ctags-universal", "universal-ctags"};
    char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !found; i++)
        found = working_program(names[i]);
    return found;
}

char *ctags_provisioned_path(void)
{
    char *home = path_callsight_home(), *path = path_join(home, "bin/ctags");
    free(home);
    return path;
}

char *ctags_find(void)
{
    char *provisioned = ctags_provisioned_path(), *found = working_program(provisioned);
    free(provisioned);
    return found ? found : ctags_find_on_path();
}
