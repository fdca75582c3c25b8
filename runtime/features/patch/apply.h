/* Applies a plan to a binary that the loader has mapped, and in which nothing has run yet. The plan
 * is mapped within 2 GB of it, and is told the distance. Then the jumps are written. All functions
 * need a guard. */
#ifndef CALLSIGHT_FEATURES_PATCH_APPLY_H
#define CALLSIGHT_FEATURES_PATCH_APPLY_H

#include "hooks.h"

#define PLAN_REACH ((uintptr_t)INT32_MAX - MEGABYTE)
#define ALL_ACCESS (PROT_READ | PROT_WRITE | PROT_EXEC)

INTERNAL bool plan_reaches(uintptr_t plan, size_t size, struct range binary)
{
    return plan < binary.start ? binary.start + binary.size - plan < PLAN_REACH
                               : plan + size - binary.start < PLAN_REACH;
}

/* The kernel takes an address as a wish, and otherwise chooses one of its own. */
INTERNAL void *plan_map_at(uintptr_t wish, int fd, size_t size, struct range binary)
{
    void *plan = mmap((void *)wish, size, ALL_ACCESS, MAP_PRIVATE, fd, 0);
    if (plan != MAP_FAILED && !plan_reaches((uintptr_t)plan, size, binary)) {
        munmap(plan, size);
        return NULL;
    }
    return plan;
}

/* Below the binary if there is room, and else as far above as can be, where the heap grows. */
INTERNAL struct plan_header *plan_map_near(int fd, size_t size, struct range binary)
{
    const uintptr_t step = 16 * MEGABYTE, room = ROUND_UP(size, PLAN_PAGE) + PLAN_PAGE;
    const uintptr_t start = binary.start / PLAN_PAGE * PLAN_PAGE;
    uintptr_t distance;
    void *plan = NULL;
    for (distance = room; !plan && distance < PLAN_REACH && distance + MEGABYTE < start;
         distance += step)
        plan = plan_map_at(start - distance, fd, size, binary);
    for (distance = PLAN_REACH / PLAN_PAGE * PLAN_PAGE - room;
         !plan && distance > binary.size + step; distance -= step)
        plan = plan_map_at(start + distance, fd, size, binary);
    if (!plan)
        errno = ENOMEM;
    return plan == MAP_FAILED ? NULL : plan;
}

INTERNAL void plan_relocate(struct plan_header *plan, uintptr_t bias)
{
    const uint32_t *offsets = plan_records(plan, plan->displacements);
    char *bytes = (char *)plan;
    uint32_t i, displacement;
    for (i = 0; i < plan->displacements.count; i++) {
        memcpy(&displacement, bytes + offsets[i], sizeof displacement);
        displacement += (uint32_t)(bias - (uintptr_t)plan);
        memcpy(bytes + offsets[i], &displacement, sizeof displacement);
    }
    offsets = plan_records(plan, plan->addresses);
    for (i = 0; i < plan->addresses.count; i++)
        *(uintptr_t *)(bytes + offsets[i]) += bias;
    for (i = 0; i < PLAN_HOOKS; i++)
        ((uintptr_t *)(bytes + plan->hook_addresses))[i] = (uintptr_t)patched_hooks[i];
}

INTERNAL bool is_in_code(const struct loaded *loaded, uintptr_t address, size_t size)
{
    const ElfW(Phdr) *header = loaded->headers;
    for (; header < loaded->headers + loaded->header_count; header++)
        if (header->p_type == PT_LOAD && (header->p_flags & PF_X) && address >= header->p_vaddr &&
            address + size <= header->p_vaddr + header->p_memsz)
            return true;
    return false;
}

/* The file may have been replaced since it was planned, and a debugger may have set a breakpoint.
 */
INTERNAL bool plan_fits(const struct plan_header *plan, const struct loaded *loaded)
{
    const struct plan_write *write = plan_records(plan, plan->writes);
    const struct plan_write *end = write + plan->writes.count;
    for (; write < end; write++)
        if (!is_in_code(loaded, write->address, write->size) ||
            memcmp((void *)(loaded->bias + write->address), write->original, write->size) != 0)
            return false;
    return true;
}

/* Code stays executable throughout, since a system may refuse to make it so again. */
INTERNAL bool binary_set_writable(const struct loaded *loaded, bool is_writable)
{
    const ElfW(Phdr) *header = loaded->headers;
    bool ok = true;
    for (; header < loaded->headers + loaded->header_count; header++) {
        uintptr_t start = loaded->bias + header->p_vaddr, page = start / PLAN_PAGE * PLAN_PAGE;
        if (header->p_type == PT_LOAD && (header->p_flags & (PF_X | PF_W)) == PF_X)
            ok = mprotect((void *)page, start + header->p_memsz - page,
                          is_writable ? ALL_ACCESS : PROT_READ | PROT_EXEC) == 0 &&
                 ok;
    }
    return ok;
}

INTERNAL void branch_write(uintptr_t at, uint8_t opcode, size_t size, uintptr_t target)
{
    uint32_t distance = (uint32_t)(target - (at + size));
    *(unsigned char *)at = opcode;
    memcpy((char *)at + 1, &distance, size - 1);
}

INTERNAL bool plan_write_jumps(const struct plan_header *plan, const struct loaded *loaded)
{
    const struct plan_write *write = plan_records(plan, plan->writes);
    const struct plan_write *end = write + plan->writes.count;
    bool ok = binary_set_writable(loaded, true);
    int saved_errno = errno;
    for (; ok && write < end; write++)
        branch_write(loaded->bias + write->address, write->opcode, write->size,
                     write->target +
                         (write->size == PLAN_SHORT_JUMP ? loaded->bias : (uintptr_t)plan));
    binary_set_writable(loaded, false);
    errno = saved_errno;
    return ok;
}

/* A library that comes back to the same address takes up its old stubs, and their sites. */
INTERNAL struct patch *patch_find_unloaded(uint64_t inode, uintptr_t bias)
{
    struct patch *patch = patches;
    while (patch && (patch->is_loaded || patch->inode != inode || patch->bias != bias))
        patch = patch->next;
    return patch;
}

INTERNAL struct patch *patch_create(int fd, const struct stat *file, const struct loaded *loaded)
{
    struct plan_header *plan = plan_map_near(fd, (size_t)file->st_size, loaded_range(loaded));
    struct patch *patch;
    if (!plan)
        return NULL;
    plan_relocate(plan, loaded->bias);
    mprotect(plan, (size_t)file->st_size, PROT_READ | PROT_EXEC);
    lock();
    patch = memory_need(NULL, 0, sizeof *patch);
    if (patch) {
        patch->plan = plan;
        patch->bias = loaded->bias;
        patch->binary = loaded_range(loaded);
        patch->inode = file->st_ino;
        patch->next = patches;
        PUBLISH(patches, patch);
    }
    unlock();
    return patch;
}

INTERNAL struct patch *patch_open(const char *path, const struct loaded *loaded)
{
    struct patch *patch = NULL;
    struct stat file;
    int fd = file_open_at(AT_FDCWD, path, O_RDONLY), saved_errno;
    if (fd < 0)
        return NULL;
    if (fstat(fd, &file) == 0 && (patch = patch_find_unloaded(file.st_ino, loaded->bias)) == NULL)
        patch = patch_create(fd, &file, loaded);
    saved_errno = errno;
    file_close(fd);
    errno = saved_errno;
    return patch;
}

/* Returns the patch, or NULL. Either way the trace says what is left without hooks. */
INTERNAL struct patch *patch_apply(const char *path, const struct loaded *loaded)
{
    const char *name = *loaded->name ? loaded->name : (const char *)getauxval(AT_EXECFN);
    struct patch *patch = patch_open(path, loaded);
    uint32_t left_alone = 0;
    int verdict, failure = patch ? 0 : errno;
    if (patch && !plan_fits(patch->plan, loaded))
        failure = ESTALE;
    else if (patch && !plan_write_jumps(patch->plan, loaded))
        failure = errno;
    for (verdict = PLAN_TOO_SHORT; !failure && verdict < PLAN_START_UP; verdict++)
        left_alone += patch->plan->verdict_counts[verdict];
    lock();
    if (patch)
        PUBLISH(patch->is_loaded, !failure);
    if (IMAGE->fact && is_recording() && (failure || left_alone))
        notice_add(failure ? TRACE_NOTICE_NOT_PATCHED : TRACE_NOTICE_LEFT_ALONE,
                   failure ? (uint64_t)failure : left_alone, name);
    unlock();
    return failure ? NULL : patch;
}

#endif
