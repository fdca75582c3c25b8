/* The writer's side of the annex (format/annex.h). A process that has dropped root, entered a jail,
 * used up its descriptors or forbidden itself files keeps its chunks there. A mapping outlasts all
 * of these, and mremap makes more of it without a descriptor. The parent only keeps real blocks
 * ahead of the writers, so what they store outlives it too. All functions need the lock. */
#ifndef CALLSIGHT_SINKS_ANNEX_H
#define CALLSIGHT_SINKS_ANNEX_H

#include "../format/annex.h"
#include "disk.h"

#define ANNEX_PATIENCE_NS 1000000000U
#define ANNEX_WHOLE_SIZE (WORD == 8 ? 4095 * MEGABYTE : 256 * MEGABYTE)

/* The program may have given the descriptor's number to a file of its own. */
INTERNAL bool annex_is_at(int fd)
{
    struct trace_annex head;
    return fd >= 0 && pread(fd, &head, sizeof head, 0) == sizeof head &&
           head.magic == TRACE_ANNEX_MAGIC;
}

INTERNAL void annex_map_head(int fd)
{
    struct annex *annex = &PROCESS->annex;
    void *head = mmap(NULL, getauxval(AT_PAGESZ), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (head == MAP_FAILED)
        return;
    annex->head = head;
    annex->latest = head;
    PROCESS->folder_inode = annex->head->folder_inode;
    /* A filter that came between the run and this program is one that nobody has seen. */
    PROCESS->sandbox.began_unfiltered = !annex->head->is_run_filtered;
}

/* `setting` may be NULL. A program that was given another TRACE_DIR has left the run. */
INTERNAL void annex_open(const char *setting)
{
    const char *path = setting ? strchr(setting, ':') : NULL;
    size_t length = strlen(SETTINGS->directory);
    uint64_t number;
    int fd;
    PROCESS->annex.fd = -1;
    if (!path++ || strncmp(path, SETTINGS->directory, length) != 0 ||
        strrchr(path, '/') != path + length)
        return;
    if (text_read_number(&setting, 10, &number) && annex_is_at((int)number)) {
        PROCESS->annex.fd = (int)number;
        annex_map_head((int)number);
    } else if ((fd = file_open_in_folder(path + length + 1, 0)) >= 0) {
        if (annex_is_at(fd))
            annex_map_head(fd);
        file_close(fd);
    }
}

/* Whether this process is in a pid namespace below that of the run. */
INTERNAL bool annex_is_in_other_namespace(void)
{
    const struct trace_annex *head = PROCESS->annex.head;
    if (!head || !LOAD(head->ready))
        return false;
    return IMAGE->pid == 1 ||
           (syscall(SYS_tgkill, head->run_pid, head->run_pid, 0) != 0 && errno == ESRCH);
}

/* A new mapping of `size` bytes, from where the one at `start` begins. */
INTERNAL char *annex_remap(char *start, size_t size)
{
    long copy = syscall(SYS_mremap, start, 0, size, MREMAP_MAYMOVE);
    if (copy == -1)
        return NULL;
    address_space_add(size);
    return (char *)copy;
}

/* Before a filter forbids mapping it piece by piece. */
INTERNAL __attribute__((unused)) void annex_map_whole(void)
{
    struct annex *annex = &PROCESS->annex;
    if (!annex->head || annex->whole)
        return;
    annex->whole_size = address_space_to_spare(ANNEX_WHOLE_SIZE, 2);
    annex->whole = annex_remap((char *)annex->head, annex->whole_size);
}

INTERNAL struct trace_chunk *annex_map(uint32_t at, size_t size)
{
    const struct annex *annex = &PROCESS->annex;
    uint64_t offset = (uint64_t)at * TRACE_ANNEX_UNIT;
    size_t skipped = (size_t)(at - annex->latest_at) * TRACE_ANNEX_UNIT;
    char *start;
    if (annex->whole)
        return offset + size <= annex->whole_size ? (void *)(annex->whole + offset) : NULL;
    if (!address_space_allows(size) || (start = annex_remap(annex->latest, skipped + size)) == NULL)
        return NULL;
    munmap(start, skipped);
    return (void *)(start + skipped);
}

/* Whether `size` more bytes are there to claim. A parent that is stopped or gone is waited for
 * once, by one process. */
INTERNAL bool annex_has_room(size_t size)
{
    struct trace_annex *head = PROCESS->annex.head;
    uint64_t deadline = 0;
    while (head) {
        uint32_t ready = LOAD(head->ready);
        uint32_t end = LOAD(head->claimed) + (uint32_t)(size / TRACE_ANNEX_UNIT);
        if (end <= ready)
            return true;
        PUBLISH(head->wanted, end);
        if (!ready || LOAD(head->stuck_at) == ready)
            break;
        if (!deadline)
            deadline = clock_ns(CLOCK_MONOTONIC) + ANNEX_PATIENCE_NS;
        if (clock_ns(CLOCK_MONOTONIC) > deadline)
            PUBLISH(head->stuck_at, ready);
        doze();
    }
    return false;
}

/* Whoever sets the size of the chunk at `at` owns it. Any other process may then finish the claim,
 * so one that is killed here leaves no hole. */
INTERNAL bool annex_try_claim(struct trace_chunk *chunk, uint32_t at, uint32_t size)
{
    struct trace_annex *head = PROCESS->annex.head;
    bool is_ours = false;
    __sync_fetch_and_add(&head->claimers, 1);
    if (at + size / TRACE_ANNEX_UNIT <= __atomic_load_n(&head->ready, __ATOMIC_SEQ_CST)) {
        is_ours = __sync_bool_compare_and_swap(&chunk->size, 0, size);
        size = LOAD(chunk->size);
        PUBLISH(chunk->magic, TRACE_CHUNK_MAGIC);
        __sync_bool_compare_and_swap(&head->claimed, at, at + size / TRACE_ANNEX_UNIT);
    }
    __sync_fetch_and_sub(&head->claimers, 1);
    return is_ours;
}

/* A padding chunk of `size` bytes, in whole pages. NULL, with errno, if there is none. */
INTERNAL char *annex_claim(size_t size)
{
    struct annex *annex = &PROCESS->annex;
    while (annex_has_room(size)) {
        uint32_t at = LOAD(annex->head->claimed);
        struct trace_chunk *chunk = annex_map(at, size);
        if (!chunk) {
            errno = ENOMEM;
            return NULL;
        }
        if (annex_try_claim(chunk, at, (uint32_t)size)) {
            annex->latest_at = at;
            return annex->latest = (char *)chunk;
        }
        if (!annex->whole)
            munmap(chunk, size);
    }
    errno = ENOSPC;
    return NULL;
}

#endif
