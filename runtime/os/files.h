/* Files in the trace folder, and the one line on stderr. No descriptor outlives the call that
 * opened it, because the program may close and reuse any number. The calls go straight to the
 * kernel, because libc's are cancellation points. */
#ifndef CALLSIGHT_OS_FILES_H
#define CALLSIGHT_OS_FILES_H

#include "guard.h"
#include "text.h"

enum {
    FILE_NAME_SIZE = 64
};

INTERNAL int file_open_at(int directory, const char *path, int flags)
{
    if (!may_use_files())
        return call_is_refused();
    return (int)syscall(SYS_openat, directory, path, flags | O_CLOEXEC | O_LARGEFILE, 0600);
}

INTERNAL void file_close(int fd)
{
    int saved = errno;
    syscall(SYS_close, fd);
    errno = saved;
}

INTERNAL uint64_t file_inode(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? (uint64_t)status.st_ino : 0;
}

/* In a jail or another mount namespace, the path may lead somewhere else. */
INTERNAL int file_open_folder(void)
{
    int folder = file_open_at(AT_FDCWD, SETTINGS->directory, O_PATH | O_DIRECTORY);
    if (folder < 0 || !PROCESS->folder_inode || file_inode(folder) == PROCESS->folder_inode)
        return folder;
    file_close(folder);
    errno = ESTALE;
    return -1;
}

INTERNAL int file_open_in_folder(const char *name, int flags)
{
    int folder = file_open_folder();
    int fd;
    if (folder < 0)
        return -1;
    fd = file_open_at(folder, name, flags | O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK);
    file_close(folder);
    return fd;
}

/* `folder` is from file_open_folder. This tries, since the effective user, a read-only mount or the
 * limit on descriptors may each refuse. */
INTERNAL bool file_may_create_in(int folder)
{
    int fd = folder < 0 ? -1 : file_open_at(folder, ".", O_TMPFILE | O_WRONLY);
    if (fd >= 0)
        file_close(fd);
    return fd >= 0 || (folder >= 0 && errno == EOPNOTSUPP);
}

/* Opens a file of ours to append to it, unless another has taken its name. */
INTERNAL int file_reopen(const char *name, uint64_t inode)
{
    int fd = file_open_in_folder(name, 0);
    if (fd < 0 || file_inode(fd) == inode)
        return fd;
    file_close(fd);
    errno = ESTALE;
    return -1;
}

INTERNAL void file_remove(const char *name)
{
    int folder = file_open_folder();
    if (folder < 0)
        return;
    syscall(SYS_unlinkat, folder, name, 0);
    file_close(folder);
}

/* A failed write raises a signal that would kill the program once the guard lets it through. */
INTERNAL void file_discard_signal(int number)
{
    static const uint64_t no_wait[2] = {0, 0};
    struct kernel_sigset set = {{0}};
    int saved = errno;
    set.words[0] = signal_bit(number);
    syscall(SYS_rt_sigtimedwait, &set, NULL, no_wait, KERNEL_SIGSET_SIZE);
    errno = saved;
}

INTERNAL bool file_write(int fd, const void *bytes, size_t size)
{
    const char *next = bytes;
    while (size > 0) {
        long written = syscall(SYS_write, fd, next, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0) {
            if (errno == EFBIG || errno == EPIPE)
                file_discard_signal(errno == EFBIG ? SIGXFSZ : SIGPIPE);
            return false;
        }
        next += written;
        size -= (size_t)written;
    }
    return true;
}

/* Reads at most `size` bytes of a small file. */
INTERNAL size_t file_read_start(const char *path, char *buffer, size_t size)
{
    int fd = file_open_at(AT_FDCWD, path, O_RDONLY);
    long length;
    if (fd < 0)
        return 0;
    length = syscall(SYS_read, fd, buffer, size);
    file_close(fd);
    return length > 0 ? (size_t)length : 0;
}

INTERNAL void file_make_folder(void)
{
    char *path = SETTINGS->directory;
    char *slash;
    if (!may_use_files() || mkdir(path, 0700) == 0 || errno != ENOENT)
        return;
    for (slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    mkdir(path, 0700);
}

INTERNAL bool keeps_totals(void)
{
    return SETTINGS->mode == TRACE_MODE_SUMMARY || SETTINGS->mode == TRACE_MODE_TREE;
}

INTERNAL void file_name(char name[FILE_NAME_SIZE], uint32_t tid, uint32_t sequence)
{
    struct text text = text_in(name, FILE_NAME_SIZE);
    text_add(&text, keeps_totals() ? "trace.summary." : "trace.");
    text_add_number(&text, IMAGE->pid);
    if (!keeps_totals()) {
        text_add(&text, ".");
        text_add_number(&text, tid);
    }
    text_add(&text, ".");
    text_add_number(&text, sequence);
    text_add(&text, ".bin");
}

INTERNAL void file_fill_header(struct trace_file_header *header, uint32_t tid, uint32_t sequence)
{
    memset(header, 0, sizeof *header);
    memcpy(header->magic, keeps_totals() ? TRACE_MAGIC_SUMMARY : TRACE_MAGIC_EVENTS, 8);
    header->version = TRACE_VERSION;
    header->event_size = sizeof(uint32_t);
    header->header_size = sizeof *header;
    header->flags = (SETTINGS->clock == TRACE_CLOCK_CYCLES ? TRACE_FILE_TICKS : 0) |
                    (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? TRACE_FILE_BIG_ENDIAN : 0);
    header->pid = IMAGE->pid;
    header->tid = tid;
    header->sequence = sequence;
}

/* Creates the first file from `*sequence` on whose name is free, and writes its header. */
INTERNAL int file_create(char name[FILE_NAME_SIZE], uint32_t tid, uint32_t *sequence,
                         uint32_t flags)
{
    struct trace_file_header header;
    int fd, error;
    for (;; ++*sequence) {
        file_name(name, tid, *sequence);
        fd = file_open_in_folder(name, O_CREAT | O_EXCL);
        if (fd >= 0)
            break;
        if (errno != EEXIST)
            return -1;
    }
    file_fill_header(&header, tid, *sequence);
    header.flags |= flags;
    if (file_write(fd, &header, sizeof header))
        return fd;
    error = errno;
    file_close(fd);
    file_remove(name);
    errno = error;
    return -1;
}

INTERNAL void stderr_remember(void)
{
    struct stat status;
    if (fstat(STDERR_FILENO, &status) != 0)
        return;
    PROCESS->stderr_device = (uint64_t)status.st_dev;
    PROCESS->stderr_inode = (uint64_t)status.st_ino;
}

/* Says nothing if descriptor 2 has become one of the program's files. */
INTERNAL void stderr_say(const char *message)
{
    char line[400];
    struct text text = text_in(line, sizeof line - 1);
    struct stat status;
    if (!may_use_files() || fstat(STDERR_FILENO, &status) != 0 ||
        (uint64_t)status.st_dev != PROCESS->stderr_device ||
        (uint64_t)status.st_ino != PROCESS->stderr_inode)
        return;
    text_add(&text, "callsight: ");
    text_add(&text, message);
    *text.next++ = '\n';
    file_write(STDERR_FILENO, line, (size_t)(text.next - line));
}

#endif
