#include "engine/base/private_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool make_folder(const char *path, Error *error)
{
    char *parent = path_folder(path);
    bool ok = folder_create(parent, error);
    free(parent);
    return ok && (mkdir(path, S_IRWXU) == 0 || errno == EEXIST ||
                  error_from_errno(error, "cannot create the folder %s", path));
}

bool private_folder_create(const char *path, Error *error)
{
    struct stat status;
    if (lstat(path, &status) != 0) {
        if (!make_folder(path, error))
            return false;
        if (lstat(path, &status) != 0)
            return error_from_errno(error, "cannot use the folder %s", path);
    }
    if (!S_ISDIR(status.st_mode)) {
        error_set(error, ERROR_BAD_INPUT, "%s is %s", path,
                  S_ISLNK(status.st_mode) ? "a link, which callsight does not follow"
                                          : "not a folder");
        return error_hint(error, "remove it");
    }
    /* A file system without modes refuses this, and is used as it is. */
    if (status.st_mode & (S_IRWXG | S_IRWXO))
        chmod(path, status.st_mode & S_IRWXU);
    return true;
}

bool private_file_open(OutputFile *file, const char *path, Error *error)
{
    return output_file_create(file, path, S_IRUSR | S_IWUSR, error);
}

bool private_file_write(const char *path, const void *bytes, size_t size, Error *error)
{
    OutputFile file;
    if (!private_file_open(&file, path, error))
        return false;
    if (size)
        fwrite(bytes, 1, size, file.stream);
    return output_file_commit(&file, error);
}

const char *temporary_folder(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

int unnamed_file_create(const char *folder, Error *error)
{
    const char *place = folder ? folder : temporary_folder();
    char *path = path_join(place, ".callsight-XXXXXX");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    else
        error_from_errno(error, "cannot make a temporary file in %s", place);
    if (fd < 0 && !folder)
        error_hint(error, "set TMPDIR to a folder that can be written");
    free(path);
    return fd;
}

static bool is_of_another_user(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && status.st_uid != geteuid();
}

char *private_home_folder(const char *name, Error *error)
{
    char *home = path_callsight_home(), *folder = path_join(home, name);
    if (is_of_another_user(folder) || (geteuid() == 0 && is_of_another_user(home))) {
        free(folder);
        folder = string_format("%s/%s-%u", home, name, (unsigned)geteuid());
    }
    free(home);
    if (is_of_another_user(folder))
        error_set(error, ERROR_BAD_INPUT, "%s belongs to another user", folder);
    else if (private_folder_create(folder, error))
        return folder;
    error_hint(error, "set CALLSIGHT_HOME to a folder that you can write");
    free(folder);
    return NULL;
}
