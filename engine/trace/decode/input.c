#include "engine/trace/decode/input.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/base/units.h"
#include "engine/trace/decode/identify.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

void file_problem(TraceFile *file, const char *format, ...)
{
    if (file->problem)
        return;
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(&text, format, arguments);
    va_end(arguments);
    file->problem = text_take(&text);
}

static int compare_files(const void *left, const void *right)
{
    const TraceFile *a = *(TraceFile *const *)left, *b = *(TraceFile *const *)right;
    int order = trace_name_compare(&a->parsed, &b->parsed);
    return order ? order : COMPARE(a->id, b->id);
}

static void add_if_new(InputFolder *folder, const char *name)
{
    uint32_t name_id = string_pool_id(&folder->names, name, strlen(name));
    ARRAY_EXTEND(&folder->latest_by_name, (size_t)name_id + 1);
    TraceFile **latest = &folder->latest_by_name.items[name_id];
    if (*latest && !(*latest)->is_gone)
        return;
    TraceFile *file = NEW(TraceFile);
    file->name = folder->names.strings.items[name_id];
    file->id = (uint32_t)folder->files.count;
    trace_name_parse(name, &file->parsed);
    ARRAY_PUSH(&folder->files, file);
    *latest = file;
}

bool input_discover(InputFolder *folder, Error *error)
{
    StringList names = {0};
    size_t known = folder->files.count;
    bool listed = trace_folder_list(folder->path, &names, error);
    ARRAY_EACH(name, &names)
        add_if_new(folder, *name);
    string_list_free(&names);
    if (folder->files.count > known)
        ARRAY_SORT(&folder->files, compare_files);
    return listed;
}

static int64_t timestamp_ns(struct statx_timestamp time)
{
    return (int64_t)((uint64_t)time.tv_sec * NS_PER_S + time.tv_nsec);
}

/* A new file often gets the inode of the one just removed, so the time of birth counts too. */
static uint64_t identity_of(const struct statx *status)
{
    uint64_t birth = status->stx_mask & STATX_BTIME ? (uint64_t)timestamp_ns(status->stx_btime) : 0;
    return (hash_number(birth) + status->stx_ino * 2) | 1;
}

bool input_update(InputFolder *folder, TraceFile *file)
{
    char *path = path_join(folder->path, file->name);
    struct statx status;
    int failure = statx(AT_FDCWD, path, 0, STATX_BASIC_STATS | STATX_BTIME, &status) ? errno : 0;
    free(path);
    if (!file->identity && (failure || !S_ISREG(status.stx_mode))) {
        file_problem(file, "was skipped: %s", failure ? strerror(failure) : "it is not a file");
        return true;
    }
    if (failure || (file->identity && file->identity != identity_of(&status)) ||
        status.stx_size < file->size) {
        file->is_gone = true;
        return false;
    }
    file->identity = identity_of(&status);
    file->size = status.stx_size;
    file->modified_ns = timestamp_ns(status.stx_mtime);
    if (file->format == FORMAT_UNKNOWN && !file->problem)
        identify_file(folder, file);
    return true;
}

static bool open_file(InputFolder *folder, TraceFile *file)
{
    if (folder->open_file == file)
        return true;
    input_rest(folder);
    char *path = path_join(folder->path, file->name);
    folder->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (folder->descriptor >= 0)
        folder->open_file = file;
    else if (errno != ENOENT)
        file_problem(file, "was skipped: %s", strerror(errno));
    free(path);
    return folder->open_file;
}

size_t input_read(InputFolder *folder, TraceFile *file, uint64_t offset, void *bytes, size_t size)
{
    if (file->is_gone || !open_file(folder, file))
        return 0;
    size_t done = 0;
    while (done < size) {
        ssize_t got =
            pread(folder->descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            file_problem(file, "could not be read to its end: %s", strerror(errno));
        if (got <= 0)
            break;
        done += (size_t)got;
    }
    return done;
}

void *input_load(InputFolder *folder, TraceFile *file, uint64_t offset, size_t *size)
{
    size_t wanted = MIN(*size, subtract_or_zero(file->size, offset));
    ARRAY_RESERVE(&folder->buffer, wanted / sizeof(uint64_t) + 1);
    *size = input_read(folder, file, offset, folder->buffer.items, wanted);
    return folder->buffer.items;
}

bool input_has_writer(const InputFolder *folder, const char *name)
{
    char *path = path_join(folder->path, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (fd >= 0)
        close(fd);
    free(path);
    return is_locked;
}

void input_rest(InputFolder *folder)
{
    if (folder->open_file)
        close(folder->descriptor);
    folder->open_file = NULL;
}

void input_free(InputFolder *folder)
{
    input_rest(folder);
    ARRAY_EACH(file, &folder->files) {
        free((*file)->problem);
        free(*file);
    }
    ARRAY_FREE(&folder->files);
    ARRAY_FREE(&folder->latest_by_name);
    ARRAY_FREE(&folder->buffer);
    string_pool_free(&folder->names);
    free(folder->path);
}
