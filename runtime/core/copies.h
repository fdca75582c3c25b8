/* How the copies of the runtime in one process find each other. Symbols would not do, since a
 * library may hide them or be loaded locally. Each copy has an ELF note that points to it. */
#ifndef CALLSIGHT_CORE_COPIES_H
#define CALLSIGHT_CORE_COPIES_H

#include "../os/loader.h"
#include "../os/maps.h"

#define PROCESS_MAPPING_NAME "callsight-process"

__asm__(".pushsection " TRACE_NOTE_SECTION ", \"a\", %note\n"
        ".balign 4\n"
        ".long 10, 4, 1\n" /* the sizes of owner and description, and TRACE_NOTE_TYPE */
        ".asciz \"" TRACE_NOTE_OWNER "\"\n"
        ".balign 4\n"
        ".long callsight_copy - .\n"
        ".popsection");

INTERNAL bool copy_is_in_program(void)
{
    struct loaded own;
    loaded_from_header(&own, &__ehdr_start);
    return loaded_is_program(&own);
}

static bool copies_differ; /* one of another version is at work in this process */

INTERNAL int copies_look_in(struct dl_phdr_info *info, size_t size, void *found)
{
    struct loaded loaded = loaded_from_info(info);
    struct note note = loaded_note(&loaded, TRACE_NOTE_OWNER, TRACE_NOTE_TYPE);
    const struct copy *copy;
    (void)size;
    if (note.size != sizeof(int32_t))
        return 0;
    copy = (const void *)((const char *)note.bytes + *(const int32_t *)note.bytes);
    if (copy->process && copy->process->layout && copy->process->layout != PROCESS_LAYOUT)
        copies_differ = true;
    if (!copy->process || copy->process->layout != PROCESS_LAYOUT)
        return 0;
    *(struct process **)found = copy->process;
    return 1;
}

/* A program without the runtime may unload one plugin before it loads the next. */
INTERNAL struct process *copies_find_orphan(void)
{
    struct process *found = NULL;
    struct maps maps;
    maps_open(&maps);
    while (!found && maps_next(&maps))
        if (strcmp(maps.path, "/memfd:" PROCESS_MAPPING_NAME " (deleted)") == 0 &&
            ((struct process *)maps.start)->layout == PROCESS_LAYOUT)
            found = (struct process *)maps.start;
    maps_close(&maps);
    return found;
}

INTERNAL struct process *copies_find_process(void)
{
    struct process *found = NULL;
    dl_iterate_phdr(copies_look_in, &found);
    return found || copy_is_in_program() ? found : copies_find_orphan();
}

/* Zeroed, private memory. A library gives it the name that copies_find_orphan looks for. */
INTERNAL struct process *copies_map_process(void)
{
    const size_t size = sizeof(struct process);
    int fd = copy_is_in_program() ? -1 : (int)syscall(SYS_memfd_create, PROCESS_MAPPING_NAME, 1);
    void *zeros = memory_map(size), *named = MAP_FAILED;
    if (fd < 0)
        return zeros;
    if (zeros && file_write(fd, zeros, size))
        named = mmap(zeros, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, fd, 0);
    file_close(fd);
    return named == MAP_FAILED ? zeros : named;
}

#endif
