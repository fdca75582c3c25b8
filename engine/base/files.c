#include "engine/base/files.h"

#include "engine/base/units.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read(const char *path, size_t limit, Text *contents, Error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_from_errno(error, "cannot read %s", path);
    char block[16384];
    struct stat status;
    bool is_regular = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode);
    size_t total = is_regular && (uint64_t)status.st_size > limit ? (size_t)status.st_size : 0;
    size_t size;
    text_add(contents, "");
    while (total <= limit && (size = fread(block, 1, sizeof block, file)) > 0) {
        text_add_bytes(contents, block, size);
        total += size;
    }
    bool ok = !ferror(file) || error_from_errno(error, "cannot read %s", path);
    fclose(file);
    if (ok && total > limit)
        return error_set(error, ERROR_BAD_INPUT, "%s is larger than the limit of %s", path,
                         format_bytes(limit).text);
    return ok;
}

bool file_write(const char *path, const void *bytes, size_t size, Error *error)
{
    OutputFile file;
    if (!output_file_open(&file, path, error))
        return false;
    if (size)
        fwrite(bytes, 1, size, file.stream);
    return output_file_commit(&file, error);
}

bool file_write_if_changed(const char *path, const void *bytes, size_t size, Error *error)
{
    Text old = {0};
    bool same = file_read(path, size, &old, NULL) && old.length == size &&
                (size == 0 || memcmp(text_string(&old), bytes, size) == 0);
    text_free(&old);
    return same || file_write(path, bytes, size, error);
}

bool folder_create(const char *path, Error *error)
{
    if (mkdir(path, 0777) == 0 || path_is_folder(path))
        return true;
    if (errno != ENOENT || !strchr(path, '/') || path_exists(path))
        return error_from_errno(error, "cannot create the folder %s", path);
    char *parent = path_folder(path);
    bool ok = folder_create(parent, error);
    free(parent);
    if (ok && mkdir(path, 0777) != 0 && !path_is_folder(path))
        return error_from_errno(error, "cannot create the folder %s", path);
    return ok;
}

bool folder_list(const char *path, StringList *names, Error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return error_from_errno(error, "cannot open the folder %s", path);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            string_list_add(names, entry->d_name);
    closedir(folder);
    string_list_sort(names);
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

bool path_remove_tree(const char *path, Error *error)
{
    if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
        return error_from_errno(error, "cannot remove %s", path);
    return true;
}

static bool check_opened(OutputFile *file, Error *error)
{
    if (file->stream)
        return true;
    error_from_errno(error, "cannot write %s", file->path);
    output_file_discard(file);
    return false;
}

bool output_file_create(OutputFile *file, const char *path, unsigned mode, Error *error)
{
    char *folder = path_folder(path);
    char *temporary =
        string_format("%s/.callsight-%d-%" PRIx64 ".tmp", folder, gettid(), clock_now_ns());
    int fd = open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
    free(folder);
    *file = (OutputFile){NULL, string_copy(path), temporary, .is_unnamed = fd >= 0};
    if (fd < 0) /* NFS has no files without a name */
        fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    file->stream = fd < 0 ? NULL : fdopen(fd, "wb");
    return check_opened(file, error);
}

bool output_file_open(OutputFile *file, const char *path, Error *error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        *file = (OutputFile){fopen(path, "wbe"), string_copy(path)};
        return check_opened(file, error);
    }
    /* Saving through a link changes its target, as an editor does. */
    char *resolved = realpath(path, NULL);
    bool ok = output_file_create(file, resolved ? resolved : path, 0666, error);
    if (ok && exists)
        fchmod(fileno(file->stream), status.st_mode & 0777);
    free(resolved);
    return ok;
}

static bool give_temporary_name(const OutputFile *file)
{
    char *unnamed = string_format("/proc/self/fd/%d", fileno(file->stream));
    bool ok = linkat(AT_FDCWD, unnamed, AT_FDCWD, file->temporary_path, AT_SYMLINK_FOLLOW) == 0;
    free(unnamed);
    return ok;
}

bool output_file_commit(OutputFile *file, Error *error)
{
    bool ok = fflush(file->stream) == 0 && !ferror(file->stream) &&
              (!file->is_unnamed || give_temporary_name(file));
    ok = fclose(file->stream) == 0 && ok;
    file->stream = NULL;
    if (ok && file->temporary_path)
        ok = rename(file->temporary_path, file->path) == 0;
    if (!ok)
        error_from_errno(error, "cannot write %s", file->path);
    output_file_discard(file);
    return ok;
}

void output_file_discard(OutputFile *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->temporary_path)
        unlink(file->temporary_path);
    free(file->temporary_path);
    free(file->path);
    *file = (OutputFile){0};
}
