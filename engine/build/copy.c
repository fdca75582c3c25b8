/* Keeps the copy of the project. A manifest holds the time of each original and of its copy, so
 * that edits and removals carry over, and what the build itself has rewritten stays. */
#include "engine/build/copy.h"

#include "engine/base/files.h"
#include "engine/base/private_files.h"
#include "engine/base/string_pool.h"
#include "engine/base/units.h"
#include "engine/build/stand_ins.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>
#include <unistd.h>

#define MANIFEST "manifest"

enum {
    MAX_COPIED_DATA_BYTES = 32 << 20 /* larger data is linked */
};

typedef struct {
    int64_t changed_ns; /* the original's ctime, which no `cp -p` or `tar` can set back */
    int64_t modified_ns, size;
    int64_t copy_ns;
    bool is_wanted;
} Entry;

typedef struct {
    StringPool paths;     /* below the origin */
    ARRAY(Entry) entries; /* by the path's id */
} Manifest;

static int64_t nanoseconds(struct timespec time)
{
    return time.tv_sec * (int64_t)NS_PER_S + time.tv_nsec;
}

/* 0 if it is missing. */
static int64_t time_of(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? nanoseconds(status.st_mtim) | (status.st_mtime == 0) : 0;
}

static Entry *entry_for(Manifest *manifest, const char *path)
{
    size_t id = string_pool_id(&manifest->paths, path, strlen(path));
    ARRAY_EXTEND(&manifest->entries, id + 1);
    return &manifest->entries.items[id];
}

static void manifest_read(const Workspace *space, Manifest *manifest)
{
    Text text = {0};
    workspace_recall(space, MANIFEST, &text);
    for (char *at = text.data; at && at < text.data + text.length; at += strlen(at) + 1) {
        Entry entry = {0};
        entry.changed_ns = strtoll(at, &at, 10);
        entry.modified_ns = strtoll(at, &at, 10);
        entry.size = strtoll(at, &at, 10);
        entry.copy_ns = strtoll(at, &at, 10);
        if (*at == ' ')
            *entry_for(manifest, at + 1) = entry;
    }
    text_free(&text);
}

static bool manifest_write(const Workspace *space, const Manifest *manifest, Error *error)
{
    char *path = path_join(space->state, MANIFEST);
    Text text = {0};
    for (size_t i = 0; i < manifest->entries.count; i++) {
        const Entry *entry = &manifest->entries.items[i];
        if (!entry->copy_ns)
            continue;
        text_addf(&text, "%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %s", entry->changed_ns,
                  entry->modified_ns, entry->size, entry->copy_ns,
                  manifest->paths.strings.items[i]);
        text_add_bytes(&text, "", 1);
    }
    bool ok = private_file_write(path, text_string(&text), text.length, error);
    text_free(&text);
    free(path);
    return ok;
}

static void manifest_free(Manifest *manifest)
{
    string_pool_free(&manifest->paths);
    ARRAY_FREE(&manifest->entries);
}

/* ELF, archives, LLVM bitcode and precompiled headers. */
static bool is_binary(const ProjectFile *file)
{
    static const char *const magics[] = {"\177ELF",    "!<arch>", "!<thin>",
                                         "BC\300\336", "gpch",    "CPCH"};
    char start[8] = {0};
    int fd = !file->link && S_ISREG(file->status.st_mode) && !is_code(file->path)
                 ? open(file->path, O_RDONLY | O_CLOEXEC)
                 : -1;
    bool is_read = fd >= 0 && read(fd, start, sizeof start - 1) > 0;
    if (fd >= 0)
        close(fd);
    for (size_t i = 0; is_read && i < COUNT_OF(magics); i++)
        if (string_starts_with(start, magics[i]))
            return true;
    return false;
}

/* A script that names the project by its whole path would try to build there, and be stopped. */
static bool adapt_script(const Workspace *space, Text *script, Error *error)
{
    Text moved = {0};
    const char *rest = text_string(script);
    size_t length = strlen(space->project);
    for (const char *at; (at = strstr(rest, space->project)); rest = at + length) {
        bool is_whole = strchr("/ \t\r\n\"')", at[length]) &&
                        (at == script->data || strchr(" \t\n\"'=(:,IL", at[-1]));
        text_add_bytes(&moved, rest, (size_t)(at - rest));
        text_add(&moved, is_whole ? space->project_copy : space->project);
    }
    text_add(&moved, rest);
    text_truncate(script, 0);
    bool ok = stand_ins_redirect(space, text_string(&moved), script, error);
    text_free(&moved);
    return ok;
}

/* The copy may have another group than the original, and has no access list. Whoever those would
 * have let in or kept out is kept out. A file system without modes is used as it is. */
static void copy_access(const ProjectFile *file, const char *copy, mode_t own)
{
    mode_t mode = (file->status.st_mode & 0755) | own;
    if (getxattr(file->path, "system.posix_acl_access", NULL, 0) > 0 ||
        ((mode >> 3 & 7) != (mode & 7) && chown(copy, (uid_t)-1, file->status.st_gid) != 0))
        mode &= S_IRWXU;
    chmod(copy, mode);
}

static bool write_script(const Workspace *space, const char *path, int fd, Error *error)
{
    Text contents = {0};
    bool ok = file_read(path, SIZE_MAX / 2, &contents, error) &&
              (strlen(contents.data) != contents.length || adapt_script(space, &contents, error)) &&
              (write(fd, contents.data, contents.length) == (ssize_t)contents.length ||
               error_from_errno(error, "cannot copy %s", path));
    text_free(&contents);
    return ok;
}

static bool write_bytes(const char *path, int fd, Error *error)
{
    int original = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t sent = original < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(fd, original, NULL, 1 << 30);
    bool ok = sent == 0 || error_from_errno(error, "cannot copy %s", path);
    if (original >= 0)
        close(original);
    return ok;
}

static bool write_copy(const Workspace *space, const ProjectFile *file, const char *copy,
                       Error *error)
{
    int fd = open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return error_from_errno(error, "cannot write %s", copy);
    bool ok = is_build_script(file->path) ? write_script(space, file->path, fd, error)
                                          : write_bytes(file->path, fd, error);
    close(fd);
    if (ok)
        copy_access(file, copy, S_IRUSR | S_IWUSR);
    else
        unlink(copy);
    return ok;
}

static bool is_large_data(const ProjectFile *file)
{
    return !file->link && file->status.st_size > MAX_COPIED_DATA_BYTES && !is_code(file->path) &&
           !is_binary(file);
}

static bool is_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

static bool copy_contents(const Copy *whole, const ProjectFile *file, const char *copy,
                          Error *error)
{
    const char *link = whole->links_large_data && is_large_data(file) ? file->path : file->link;
    if (!path_remove_tree(copy, error))
        return false;
    if (link)
        return symlink(link, copy) == 0 || error_from_errno(error, "cannot create %s", copy);
    return write_copy(whole->space, file, copy, error);
}

/* `time_ns` 0 leaves it the present time. */
static bool copy_file(const Copy *whole, const ProjectFile *file, const char *copy, int64_t time_ns,
                      Entry *entry, Error *error)
{
    if (!copy_contents(whole, file, copy, error))
        return false;
    struct timespec time = {time_ns / (int64_t)NS_PER_S, time_ns % (int64_t)NS_PER_S};
    if (time_ns > 0)
        utimensat(AT_FDCWD, copy, (struct timespec[]){time, time}, AT_SYMLINK_NOFOLLOW);
    *entry = (Entry){nanoseconds(file->status.st_ctim), nanoseconds(file->status.st_mtim),
                     file->status.st_size, time_of(copy), true};
    return true;
}

static bool is_unchanged(const Entry *entry, const ProjectFile *file)
{
    return entry->copy_ns && entry->changed_ns == nanoseconds(file->status.st_ctim) &&
           entry->modified_ns == nanoseconds(file->status.st_mtim) &&
           entry->size == file->status.st_size;
}

/* A binary is backdated, so that a build that can make it does; that one is then never replaced. */
static bool update_binary(const Copy *whole, const ProjectFile *file, const char *copy,
                          CopyScope scope, Entry *entry, bool *copied, Error *error)
{
    int64_t copy_ns = time_of(copy);
    bool is_ours = copy_ns && copy_ns == entry->copy_ns;
    if (!is_ours && (copy_ns || scope == COPY_SOURCES)) {
        *entry = (Entry){0};
        return true;
    }
    entry->is_wanted = true;
    if (is_ours && is_unchanged(entry, file))
        return true;
    *copied = true;
    return copy_file(whole, file, copy, BACKDATED_SECONDS * (int64_t)NS_PER_S, entry, error);
}

/* A first copy keeps the original's time, or autotools would regenerate everything. A later one is
 * new even if the original went back in time. */
static bool update_file(const Copy *whole, const ProjectFile *file, const char *copy, bool is_first,
                        Entry *entry, Error *error)
{
    entry->is_wanted = true;
    if (is_unchanged(entry, file)) {
        /* Where a link should lead can change while the link itself does not. */
        bool is_redone = time_of(copy) == entry->copy_ns &&
                         (file->link || (!whole->links_large_data && is_link(copy)));
        return (time_of(copy) && !is_redone) ||
               copy_file(whole, file, copy, entry->copy_ns, entry, error);
    }
    return copy_file(whole, file, copy, is_first ? nanoseconds(file->status.st_mtim) : 0, entry,
                     error);
}

/* With those above it, and in place of any link, through which the copying would leave the copy. */
static bool create_folder(const Workspace *space, const char *path, Error *error)
{
    struct stat status;
    char *parent = path_folder(path);
    bool ok = !path_within(parent, space->copy) || workspace_owns(space, path) ||
              create_folder(space, parent, error);
    free(parent);
    if (ok && lstat(path, &status) == 0 && !S_ISDIR(status.st_mode))
        unlink(path);
    return ok && folder_create(path, error);
}

static void remove_copy(const Workspace *space, const Manifest *manifest, size_t index)
{
    char *copy = path_join(space->copy, manifest->paths.strings.items[index]);
    if (time_of(copy) == manifest->entries.items[index].copy_ns && workspace_owns(space, copy))
        unlink(copy);
    free(copy);
}

bool copy_update(const Copy *whole, CopyScope scope, bool *copied_binaries, Error *error)
{
    const Workspace *space = whole->space;
    Manifest manifest = {0};
    manifest_read(space, &manifest);
    bool is_first = manifest.entries.count == 0, ok = folder_create(space->copy, error);
    *copied_binaries = false;
    for (size_t i = 0; ok && i < whole->files.list.count; i++) {
        const ProjectFile *file = &whole->files.list.items[i];
        const char *relative = path_within(file->path, space->origin);
        char *copy = path_join(space->copy, relative), *parent = path_folder(copy);
        if (!file->link && S_ISDIR(file->status.st_mode)) {
            if ((ok = create_folder(space, copy, error)))
                copy_access(file, copy, S_IRWXU);
        } else if (!path_is_folder(parent) && !create_folder(space, parent, error)) {
            ok = false;
        } else if (is_binary(file)) {
            ok = update_binary(whole, file, copy, scope, entry_for(&manifest, relative),
                               copied_binaries, error);
        } else if (file->link || (S_ISREG(file->status.st_mode) && access(file->path, R_OK) == 0)) {
            ok = update_file(whole, file, copy, is_first, entry_for(&manifest, relative), error);
        }
        ok = ok && progress_report(whole->progress, 0, 0, error);
        free(parent);
        free(copy);
    }
    for (size_t i = 0; ok && i < manifest.entries.count; i++) {
        if (manifest.entries.items[i].copy_ns && !manifest.entries.items[i].is_wanted) {
            remove_copy(space, &manifest, i);
            manifest.entries.items[i].copy_ns = 0;
        }
    }
    ok = manifest_write(space, &manifest, ok ? error : NULL) && ok;
    manifest_free(&manifest);
    return ok;
}

bool copy_large_files_named(const Copy *whole, const char *text, bool *copied, Error *error)
{
    Copy without_links = *whole;
    without_links.links_large_data = false;
    bool ok = true;
    *copied = false;
    ARRAY_EACH(file, &whole->files.list) {
        char *copy = path_join(whole->space->copy, path_within(file->path, whole->space->origin));
        if (ok && is_large_data(file) && strstr(text, path_base_name(copy)) && is_link(copy) &&
            workspace_owns(whole->space, copy)) {
            ok = copy_file(&without_links, file, copy, time_of(copy), &(Entry){0}, error);
            *copied = true;
        }
        free(copy);
    }
    return ok;
}

void copy_put_away(const Workspace *space)
{
    Manifest manifest = {0};
    manifest_read(space, &manifest);
    for (size_t i = 0; i < manifest.entries.count; i++)
        if (is_code(manifest.paths.strings.items[i]))
            remove_copy(space, &manifest, i);
    manifest_free(&manifest);
}
