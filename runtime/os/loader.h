/* What the dynamic loader has mapped at an address, read from the ELF headers in memory. */
#ifndef CALLSIGHT_OS_LOADER_H
#define CALLSIGHT_OS_LOADER_H

#include "sandbox.h"

struct loaded {
    uintptr_t bias;
    const char *name;
    const ElfW(Phdr) * headers;
    size_t header_count;
};

struct note {
    const void *bytes;
    size_t size;
};

/* Calls no function, so that it works before relocation. */
INTERNAL void loaded_from_header(struct loaded *loaded, const ElfW(Ehdr) * header)
{
    size_t i;
    loaded->name = "";
    loaded->bias = 0;
    loaded->headers = header ? (const void *)((const char *)header + header->e_phoff) : NULL;
    loaded->header_count = header ? header->e_phnum : 0;
    for (i = 0; i < loaded->header_count; i++)
        if (loaded->headers[i].p_type == PT_LOAD && loaded->headers[i].p_offset == 0)
            loaded->bias = (uintptr_t)header - loaded->headers[i].p_vaddr;
}

INTERNAL struct range loaded_range(const struct loaded *loaded)
{
    uintptr_t start = UINTPTR_MAX, end = 0;
    struct range range = {0, 0};
    size_t i;
    for (i = 0; i < loaded->header_count; i++) {
        const ElfW(Phdr) *header = &loaded->headers[i];
        if (header->p_type != PT_LOAD)
            continue;
        start = header->p_vaddr < start ? header->p_vaddr : start;
        end = header->p_vaddr + header->p_memsz > end ? header->p_vaddr + header->p_memsz : end;
        range.start = loaded->bias + start;
        range.size = end - start;
    }
    return range;
}

HOT bool range_holds(struct range range, uintptr_t address)
{
    return address - range.start < range.size;
}

/* Whether the bytes are in a readable segment of the binary. */
INTERNAL __attribute__((unused)) bool loaded_holds(const struct loaded *loaded, uintptr_t address,
                                                   size_t size)
{
    size_t i;
    for (i = 0; i < loaded->header_count; i++) {
        const ElfW(Phdr) *header = &loaded->headers[i];
        uintptr_t offset = address - loaded->bias - header->p_vaddr;
        if (header->p_type == PT_LOAD && (header->p_flags & PF_R) && offset < header->p_memsz)
            return size <= header->p_memsz - offset;
    }
    return false;
}

INTERNAL bool loaded_is_program(const struct loaded *loaded)
{
    return (uintptr_t)loaded->headers == getauxval(AT_PHDR);
}

INTERNAL struct note loaded_note(const struct loaded *loaded, const char *owner, uint32_t type)
{
    struct note found = {NULL, 0};
    size_t i;
    for (i = 0; i < loaded->header_count; i++) {
        const ElfW(Phdr) *header = &loaded->headers[i];
        size_t unit = header->p_align == 8 ? 8 : 4, offset = 0;
        while (header->p_type == PT_NOTE && offset + sizeof(ElfW(Nhdr)) <= header->p_memsz) {
            const ElfW(Nhdr) *note = (const void *)(loaded->bias + header->p_vaddr + offset);
            size_t head = ROUND_UP(sizeof *note + note->n_namesz, unit);
            offset += head + ROUND_UP(note->n_descsz, unit);
            if (offset <= header->p_memsz && note->n_type == type &&
                note->n_namesz == strlen(owner) + 1 && !memcmp(note + 1, owner, note->n_namesz)) {
                found.bytes = (const char *)note + head;
                found.size = note->n_descsz;
                return found;
            }
        }
    }
    return found;
}

INTERNAL struct loaded loaded_from_info(const struct dl_phdr_info *info)
{
    struct loaded loaded;
    loaded.bias = info->dlpi_addr;
    loaded.name = info->dlpi_name ? info->dlpi_name : "";
    loaded.headers = info->dlpi_phdr;
    loaded.header_count = info->dlpi_phnum;
    return loaded;
}

struct loader_search {
    uintptr_t address;
    struct loaded *loaded;
};

INTERNAL int loader_compare(struct dl_phdr_info *info, size_t size, void *context)
{
    struct loader_search *search = context;
    (void)size;
    *search->loaded = loaded_from_info(info);
    return !search->address || range_holds(loaded_range(search->loaded), search->address);
}

/* Address 0 finds the program. Takes the loader's lock. */
INTERNAL bool loader_search(uintptr_t address, struct loaded *loaded)
{
    struct loader_search search;
    search.address = address;
    search.loaded = loaded;
    return dl_iterate_phdr(loader_compare, &search) != 0;
}

/* Finds a library, if it can without the loader's lock: a fork child may have inherited it held. */
INTERNAL bool loader_find(uintptr_t address, struct loaded *loaded)
{
#ifdef DLFO_STRUCT_HAS_EH_DBASE
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    if (memcmp(found.dlfo_map_start, ELFMAG, SELFMAG) == 0) {
        loaded_from_header(loaded, found.dlfo_map_start);
        loaded->name = found.dlfo_link_map->l_name;
        return true;
    }
#endif
    return address && loader_search(address, loaded);
}

INTERNAL int loader_read_count(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = info->dlpi_adds;
    return 1;
}

INTERNAL uint64_t loader_load_count(void)
{
    uint64_t count = 0;
    dl_iterate_phdr(loader_read_count, &count);
    return count;
}

#endif
