/* The path functions of files.h. */
#include "engine/base/files.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

char *path_join(const char *folder, const char *name)
{
    if (name[0] == '/' || folder[0] == '\0')
        return string_copy(name);
    return string_format("%s%s%s", folder, string_ends_with(folder, "/") ? "" : "/", name);
}

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return string_copy(".");
    return string_copy_bytes(path, slash == path ? 1 : (size_t)(slash - path));
}

char *path_absolute(const char *path)
{
    char *here = path[0] == '/' ? NULL : getcwd(NULL, 0);
    StringList parts = {0};
    string_list_split(&parts, here ? here : "", "/");
    string_list_split(&parts, path, "/");
    free(here);

    Text result = {0};
    ARRAY_EACH(part, &parts) {
        if (strcmp(*part, "..") == 0) {
            const char *slash = strrchr(text_string(&result), '/');
            text_truncate(&result, slash ? (size_t)(slash - result.data) : 0);
        } else if (strcmp(*part, ".") != 0) {
            text_addf(&result, "/%s", *part);
        }
    }
    string_list_free(&parts);
    text_add(&result, result.length ? "" : "/");
    return text_take(&result);
}

bool path_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool is_program(const char *path)
{
    return access(path, X_OK) == 0 && !path_is_folder(path);
}

char *path_find_program(const char *name)
{
    if (strchr(name, '/'))
        return is_program(name) ? string_copy(name) : NULL;
    const char *search = getenv("PATH");
    StringList folders = {0};
    string_list_split(&folders, search ? search : "/usr/local/bin:/usr/bin:/bin", ":");
    char *found = NULL;
    for (size_t i = 0; i < folders.count && !found; i++) {
        char *candidate = path_join(folders.items[i], name);
        if (is_program(candidate))
            found = candidate;
        else
            free(candidate);
    }
    string_list_free(&folders);
    return found;
}

char *path_of_self(void)
{
    char path[PATH_MAX] = {0};
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        return NULL;
    /* An upgrade may have replaced the file while a browser was open. */
    if (!path_exists(path) && string_ends_with(path, " (deleted)"))
        path[strlen(path) - strlen(" (deleted)")] = '\0';
    return realpath(path, NULL);
}

char *path_callsight_home(void)
{
    const char *chosen = getenv("CALLSIGHT_HOME");
    if (chosen && chosen[0])
        return path_absolute(chosen);
    const char *home = getenv("HOME");
    return home && home[0] ? path_join(home, ".callsight") : path_absolute(".callsight");
}

const char *path_within(const char *path, const char *folder)
{
    size_t length = strlen(folder) - string_ends_with(folder, "/");
    if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length + (path[length] == '/');
}
