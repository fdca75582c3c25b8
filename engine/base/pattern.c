#include "engine/base/pattern.h"

#include "engine/base/files.h"

#include <fnmatch.h>

const char *path_below(const char *root, const char *path)
{
    const char *inside = path_within(path, root);
    return inside && inside[0] ? inside : path;
}

char *path_pattern_tidy(const char *typed)
{
    StringList parts = {0};
    string_list_split(&parts, typed, "/\\");
    Text tidy = {0};
    bool is_absolute = typed[0] == '/';
    ARRAY_EACH(part, &parts)
        if (strcmp(*part, ".") != 0)
            text_addf(&tidy, "%s%s", tidy.length || is_absolute ? "/" : "", *part);
    string_list_free(&parts);
    text_add(&tidy, tidy.length ? "" : "**");
    return text_take(&tidy);
}

/* From the start of `path`, or with `floats` from that of any folder in it. */
static bool piece_matches(const char *piece, bool floats, const char *path, int flags)
{
    for (; fnmatch(piece, path, flags) != 0; path++)
        if (!floats || !(path = strchr(path, '/')))
            return false;
    return true;
}

/* What follows the fewest folders of `path` that the first `length` bytes of `glob` match, or NULL.
 */
static const char *after_piece(const char *glob, size_t length, bool floats, const char *path)
{
    char *piece = string_copy_bytes(glob, length);
    const char *rest = length ? NULL : path;
    for (const char *slash = path; !rest && (slash = strchr(slash, '/')); slash++) {
        char *folders = string_copy_bytes(path, (size_t)(slash + 1 - path));
        rest = piece_matches(piece, floats, folders, 0) ? slash + 1 : NULL;
        free(folders);
    }
    free(piece);
    return rest;
}

/* A double star between slashes also stands for no folder at all, which fnmatch does not know. It
 * can take up any folders that the piece before it leaves, so no choice has to be tried again. */
static bool glob_matches(const char *glob, const char *path)
{
    const char *piece = glob;
    for (const char *at = glob; (at = strstr(at, "**/")); at += 3) {
        if (at != glob && at[-1] != '/')
            continue;
        if (!(path = after_piece(piece, (size_t)(at - piece), piece != glob, path)))
            return false;
        piece = at + 3;
    }
    return piece_matches(piece, piece != glob, path, FNM_LEADING_DIR);
}

static bool matches_from_start(const char *pattern, const char *path)
{
    size_t length = strlen(pattern);
    if (strncmp(pattern, path, length) == 0 && (path[length] == '\0' || path[length] == '/'))
        return true;
    return strpbrk(pattern, "*?[") && glob_matches(pattern, path);
}

static bool matches_a_tail(const char *pattern, const char *path)
{
    for (const char *tail = path; !matches_from_start(pattern, tail); tail++)
        if (!(tail = strchr(tail, '/')))
            return false;
    return true;
}

/* "project/src/a.c": the pattern spells out the last folders of the root, then goes on inside. */
static bool matches_through_root(const char *pattern, const char *root, const char *inside)
{
    for (const char *slash = root; slash; slash = strchr(slash + 1, '/')) {
        size_t length = strlen(slash + 1);
        if (!string_starts_with(pattern, slash + 1) || pattern[length] != '/')
            continue;
        const char *rest = pattern + length + 1;
        if (rest[0] != '*' && matches_from_start(rest, inside))
            return true;
    }
    return false;
}

/* "../lib/a.c" is a place relative to the root. */
static bool matches_above_root(const char *pattern, const char *root, const char *path)
{
    size_t length = strlen(root);
    for (; string_starts_with(pattern, "../"); pattern += 3)
        while (length > 0 && root[--length] != '/')
            continue;
    return strncmp(path, root, length) == 0 && path[length] == '/' &&
           matches_from_start(pattern, path + length + 1);
}

bool pattern_matches_path(const Pattern *pattern, const char *root, const char *path)
{
    const char *inside = path_below(root, path);
    const char *from_slash = inside == path ? path : inside - 1;
    if (pattern->regex)
        return regex_matches(pattern->regex, inside);
    const char *text = pattern->text;
    if (text[0] == '/')
        return matches_from_start(text, path) || matches_from_start(text, from_slash);
    if (string_starts_with(text, "../"))
        return matches_above_root(text, root, path);
    return matches_a_tail(text, from_slash) ||
           (inside != path && matches_through_root(text, root, inside));
}
