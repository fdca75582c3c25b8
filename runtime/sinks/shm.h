/* The shared memory of TRACE_SHM: one ring for all processes, and a process file for each beside
 * it. A mapping keeps the flock of the descriptor that made it, so the locks taken here tell the
 * client who is alive, however a process ends. All functions need the lock. */
#ifndef CALLSIGHT_SINKS_SHM_H
#define CALLSIGHT_SINKS_SHM_H

#include "../format/stream.h"
#include "disk.h"

#include <sys/file.h>

enum {
    SHM_OPEN_TRIES = 10000 /* over a second: a client may lose its CPU as it removes the ring */
};

/* Stops the capture, and returns false. */
INTERNAL bool shm_fail(const char *reason)
{
    char line[380];
    struct text text = text_in(line, sizeof line);
    text_add(&text, "tracing stopped: " TRACE_SHM_FOLDER "/");
    text_add(&text, SETTINGS->shm_name);
    text_add(&text, " ");
    text_add(&text, reason);
    if (capture_stop(TRACE_NOTICE_WRITE_FAILED, (uint64_t)errno))
        stderr_say(line);
    return false;
}

/* The client removes a file only under its lock, so one that is ours and has a name keeps it. */
INTERNAL bool shm_hold(int fd)
{
    struct stat status;
    return flock(fd, LOCK_SH | LOCK_NB) == 0 && fstat(fd, &status) == 0 && status.st_nlink > 0;
}

INTERNAL int shm_open_ring(void)
{
    char path[sizeof TRACE_SHM_FOLDER + TRACE_SHM_NAME_MAX + 1];
    struct text text = text_in(path, sizeof path);
    int tries;
    text_add(&text, TRACE_SHM_FOLDER "/");
    text_add(&text, SETTINGS->shm_name);
    for (tries = 0; tries < SHM_OPEN_TRIES; tries++) {
        int fd = file_open_at(AT_FDCWD, path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK);
        if (fd < 0 || shm_hold(fd))
            return fd;
        file_close(fd);
        doze();
    }
    return -1;
}

/* Real pages, not a hole: a full /dev/shm must fail here, and not as SIGBUS in a hook. */
INTERNAL bool shm_reserve(int fd, size_t size)
{
    int error;
    do
        error = posix_fallocate(fd, 0, (off_t)size);
    while (error == EINTR);
    if (error == EFBIG)
        file_discard_signal(SIGXFSZ);
    return error == 0;
}

INTERNAL struct trace_shm_ring *shm_map(int fd, uint32_t slot_count)
{
    void *ring = mmap(NULL, TRACE_SHM_BYTES(slot_count), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return ring == MAP_FAILED ? NULL : ring;
}

/* Several processes may do this at once, and any may die on the way: each step can be repeated. */
INTERNAL bool shm_set_up(int fd)
{
    static const char no_room[] = "has no room; lower TRACE_SHM_SIZE";
    const uint32_t magic = TRACE_SHM_MAGIC;
    struct trace_shm_ring seen, *ring;
    struct stat status;
    memset(&seen, 0, sizeof seen);
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
        (status.st_mode & 077))
        return shm_fail("is not private to this user; remove it, or set another TRACE_SHM");
    if (status.st_size == 0 && !file_write(fd, &magic, sizeof magic)) /* at offset 0 */
        return shm_fail(no_room);
    if (pread(fd, &seen, sizeof seen, 0) < 0 || seen.magic != magic || fstat(fd, &status) != 0 ||
        (seen.slot_count && TRACE_SHM_BYTES((uint64_t)seen.slot_count) > (uint64_t)status.st_size))
        return shm_fail("is not a ring of this version; remove it, or set another TRACE_SHM");
    if (seen.slot_count == 0) {
        if (!shm_reserve(fd, TRACE_SHM_BYTES(SETTINGS->shm_slots)) || !(ring = shm_map(fd, 0)))
            return shm_fail(no_room);
        __sync_bool_compare_and_swap(&ring->slot_count, 0, SETTINGS->shm_slots);
        seen.slot_count = LOAD(ring->slot_count);
        munmap(ring, sizeof *ring);
    }
    PROCESS->shm_slots = seen.slot_count;
    PROCESS->shm_ring = shm_map(fd, seen.slot_count);
    return PROCESS->shm_ring || shm_fail(no_room);
}

/* A fork child has the ring already. */
INTERNAL bool shm_attach(void)
{
    bool attached;
    int fd;
    if (PROCESS->shm_ring)
        return true;
    if (!*SETTINGS->shm_name || strchr(SETTINGS->shm_name, '/') ||
        strlen(SETTINGS->shm_name) > TRACE_SHM_NAME_MAX)
        return shm_fail("is not a valid name; set TRACE_SHM to a short word, such as /app");
    fd = shm_open_ring();
    if (fd < 0)
        return shm_fail("cannot be opened; check its owner, or set another TRACE_SHM");
    attached = shm_set_up(fd);
    file_close(fd);
    if (attached && PROCESS->shm_slots != SETTINGS->shm_slots && secure_getenv("TRACE_SHM_SIZE"))
        stderr_say("TRACE_SHM_SIZE is ignored: the ring exists already, with another size");
    return attached;
}

/* If this fails, the client finds the file unlocked and removes it. */
INTERNAL int shm_announce_process_file(int fd)
{
    struct trace_file_header header;
    file_fill_header(&header, 0, 0);
    header.flags |= TRACE_FILE_IN_PLACE;
    if (!file_write(fd, &header, sizeof header)) {
        file_close(fd);
        return -1;
    }
    __sync_fetch_and_add(&PROCESS->shm_ring->processes, 1);
    return fd;
}

/* Like file_create. The number in the name bounds what piles up while no client runs. */
INTERNAL int shm_create_process_file(char *name, size_t size)
{
    struct trace_shm_ring *ring;
    int tries;
    /* Only now: the counter map is read from the real folder, not from one that all can write. */
    memcpy(SETTINGS->directory, TRACE_SHM_FOLDER, sizeof TRACE_SHM_FOLDER);
    if (!shm_attach())
        return -1;
    ring = PROCESS->shm_ring;
    for (tries = 0; tries < TRACE_SHM_PROCESSES; tries++) {
        struct text text = text_in(name, size);
        int fd;
        IMAGE->shm_number = __sync_fetch_and_add(&ring->next_process, 1) % TRACE_SHM_PROCESSES;
        text_add(&text, SETTINGS->shm_name);
        text_add(&text, TRACE_SHM_PROCESS_INFIX);
        text_add_number(&text, IMAGE->shm_number);
        fd = file_open_in_folder(name, O_CREAT | O_EXCL);
        if (fd >= 0 && shm_hold(fd))
            return shm_announce_process_file(fd);
        if (fd >= 0)
            file_close(fd);
        else if (errno != EEXIST)
            return -1;
    }
    __sync_fetch_and_add(&ring->refused, 1);
    shm_fail("holds too many processes; start trace_stream to empty it");
    return -1;
}

#endif
