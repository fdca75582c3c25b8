/* How the runtime sees calls of library functions, whoever makes them.
 *
 * A function is redirected in two steps. Its entry in the symbol table of the binary that defines
 * it is made to name our wrapper, so the loader binds to that from then on, by its own rules for
 * versions and scopes: lazily, in libraries that dlopen loads, and in dlsym. Then each word that
 * the loader has already filled with the function's address is given the wrapper's.
 *
 * No code changes, and no symbol is added, so a program that is not traced is as it was. Calls
 * inside the defining binary, and all those of a static program, do not pass the loader and are not
 * seen. Nothing is ever undone, so the wrappers must be in a binary that is never unloaded. */
#ifndef CALLSIGHT_OS_IMPORTS_H
#define CALLSIGHT_OS_IMPORTS_H

#include "loader.h"

#if defined(__LP64__) && (defined(__x86_64__) || defined(__aarch64__))
#define MACHINE_HAS_IMPORTS 1

struct import {
    const char *name;
    void (*wrapper)(void);
    uintptr_t real;   /* for the wrapper to call; 0 if it was not redirected */
    bool is_shadowed; /* another definition comes before the one that was redirected */
};

enum import_source {
    /* Only the C library's definition. A program's own function of that name stays as it is, and an
     * interposer stays in front of the wrapper. */
    IMPORT_FROM_C_LIBRARY,
    IMPORT_FROM_FIRST /* the definition that the program uses, whoever gives it */
};

struct redirection {
    struct import *imports;
    size_t count;
    enum import_source source;
    uintptr_t lowest, highest; /* of the real functions */
};

/* What a binary's dynamic section says. */
struct dynamic {
    ElfW(Sym) * symbols;
    const char *names;
    const uint16_t *versions;
    const uint32_t *gnu_hash, *old_hash;
    struct range relocations[2];
    size_t relative_count; /* the first so many relocations name no symbol */
};

enum {
    VERSION_IS_HIDDEN = 0x8000
};

INTERNAL const ElfW(Phdr) * segment_of_type(const struct loaded *loaded, uint32_t type)
{
    size_t i;
    for (i = 0; i < loaded->header_count; i++)
        if (loaded->headers[i].p_type == type)
            return &loaded->headers[i];
    return NULL;
}

INTERNAL const ElfW(Phdr) * segment_at(const struct loaded *loaded, uintptr_t address)
{
    const ElfW(Phdr) *header = loaded->headers;
    for (; header < loaded->headers + loaded->header_count; header++)
        if (header->p_type == PT_LOAD && address - loaded->bias - header->p_vaddr < header->p_memsz)
            return header;
    return NULL;
}

/* The entry's value, or 0. */
INTERNAL uintptr_t dynamic_value(const struct loaded *loaded, int64_t tag)
{
    const ElfW(Phdr) *header = segment_of_type(loaded, PT_DYNAMIC);
    const ElfW(Dyn) *entry = header ? (const void *)(loaded->bias + header->p_vaddr) : NULL;
    for (; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* Some loaders have added the bias already. */
INTERNAL uintptr_t dynamic_address(const struct loaded *loaded, int64_t tag)
{
    uintptr_t value = dynamic_value(loaded, tag);
    return !value || segment_at(loaded, value) ? value : value + loaded->bias;
}

INTERNAL bool dynamic_read(const struct loaded *loaded, struct dynamic *dynamic)
{
    dynamic->symbols = (void *)dynamic_address(loaded, DT_SYMTAB);
    dynamic->names = (const char *)dynamic_address(loaded, DT_STRTAB);
    dynamic->versions = (const void *)dynamic_address(loaded, DT_VERSYM);
    dynamic->gnu_hash = (const void *)dynamic_address(loaded, DT_GNU_HASH);
    dynamic->old_hash = (const void *)dynamic_address(loaded, DT_HASH);
    dynamic->relocations[0].start = dynamic_address(loaded, DT_RELA);
    dynamic->relocations[0].size = dynamic_value(loaded, DT_RELASZ);
    dynamic->relocations[1].start = dynamic_address(loaded, DT_JMPREL);
    dynamic->relocations[1].size = dynamic_value(loaded, DT_PLTRELSZ);
    dynamic->relative_count = dynamic_value(loaded, DT_RELACOUNT);
    return dynamic->symbols && dynamic->names;
}

/* The indices of the symbols that may have this name. */
INTERNAL struct range symbols_to_try(const struct dynamic *dynamic, const char *name)
{
    const uint32_t *table = dynamic->gnu_hash, *buckets, *chain;
    struct range indices = {0, 0};
    uint32_t hash = 5381;
    if (!table || !table[0]) {
        indices.size = dynamic->old_hash ? dynamic->old_hash[1] : 0;
        return indices;
    }
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    buckets = table + 4 + table[2] * (WORD / sizeof *table);
    indices.start = buckets[hash % table[0]];
    if (!indices.start)
        return indices;
    chain = buckets + table[0] + (indices.start - table[1]);
    while (!(chain[indices.size++] & 1))
        continue;
    return indices;
}

INTERNAL bool symbol_defines(const struct dynamic *dynamic, size_t index, const char *name)
{
    const ElfW(Sym) *symbol = &dynamic->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
           strcmp(dynamic->names + symbol->st_name, name) == 0;
}

/* The link address of the function's current version, or 0. */
INTERNAL uintptr_t definition_find(const struct dynamic *dynamic, const char *name)
{
    struct range indices = symbols_to_try(dynamic, name);
    size_t i;
    for (i = indices.start; range_holds(indices, i); i++)
        if (symbol_defines(dynamic, i, name) &&
            !(dynamic->versions && (dynamic->versions[i] & VERSION_IS_HIDDEN)))
            return dynamic->symbols[i].st_value;
    return 0;
}

/* An older version that is other code keeps its address. */
INTERNAL void definition_replace(const struct dynamic *dynamic, uintptr_t bias,
                                 const struct import *import)
{
    struct range indices = symbols_to_try(dynamic, import->name);
    size_t i;
    for (i = indices.start; range_holds(indices, i); i++)
        if (symbol_defines(dynamic, i, import->name) &&
            dynamic->symbols[i].st_value == import->real - bias)
            PUBLISH(dynamic->symbols[i].st_value, (uintptr_t)import->wrapper - bias);
}

/* The pages that were made writable, and what they go back to. */
struct opening {
    struct range pages;
    int access;
};

INTERNAL void opening_close(struct opening *opening)
{
    if (opening->pages.size)
        mprotect((void *)opening->pages.start, opening->pages.size, opening->access);
    opening->pages.size = 0;
}

/* Makes an address writable, with the rest of its segment or of the part that the loader has made
 * read-only after relocation. False if the system refuses. */
INTERNAL bool opening_reach(struct opening *opening, const struct loaded *loaded, uintptr_t address)
{
    const ElfW(Phdr) *segment = segment_at(loaded, address);
    const ElfW(Phdr) *part = segment;
    uintptr_t page = getauxval(AT_PAGESZ), end;
    struct range pages;
    if (!segment || range_holds(opening->pages, address))
        return segment != NULL;
    if ((segment->p_flags & PF_W) && (part = segment_of_type(loaded, PT_GNU_RELRO)) == NULL)
        return true;
    end = loaded->bias + part->p_vaddr + part->p_memsz;
    pages.start = (loaded->bias + part->p_vaddr) / page * page;
    pages.size = (part == segment ? ROUND_UP(end, page) : end / page * page) - pages.start;
    if (!range_holds(pages, address))
        return true;
    opening_close(opening);
    opening->access = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    if (mprotect((void *)pages.start, pages.size, opening->access | PROT_WRITE) != 0)
        return false;
    opening->pages = pages;
    return true;
}

INTERNAL bool loaded_is_c_library(const struct loaded *loaded)
{
    const char *slash = strrchr(loaded->name, '/'), *name = slash ? slash + 1 : loaded->name;
    return strncmp(name, "libc.so", 7) == 0 || strncmp(name, "libpthread.so", 13) == 0 ||
           strncmp(name, "ld-musl", 7) == 0;
}

INTERNAL int imports_redirect_definitions(struct dl_phdr_info *info, size_t size, void *context)
{
    struct redirection *redirection = context;
    struct loaded loaded = loaded_from_info(info);
    bool is_source = redirection->source == IMPORT_FROM_FIRST || loaded_is_c_library(&loaded);
    struct import *import = redirection->imports;
    struct opening opening = {{0, 0}, 0};
    struct dynamic dynamic;
    (void)size;
    if (!dynamic_read(&loaded, &dynamic))
        return 0;
    for (; import < redirection->imports + redirection->count; import++) {
        uintptr_t address = import->real ? 0 : definition_find(&dynamic, import->name);
        import->is_shadowed |= address && !is_source;
        if (!address || !is_source)
            continue;
        PUBLISH(import->real, loaded.bias + address);
        if (import->real < redirection->lowest)
            redirection->lowest = import->real;
        if (import->real > redirection->highest)
            redirection->highest = import->real;
        if (opening_reach(&opening, &loaded, (uintptr_t)dynamic.symbols))
            definition_replace(&dynamic, loaded.bias, import);
    }
    opening_close(&opening);
    return 0;
}

/* The import whose real function a relocation has put in `*word`, or NULL. */
INTERNAL const struct import *import_bound_at(const struct redirection *redirection,
                                              const uintptr_t *word, const char *name)
{
    const struct import *import = redirection->imports;
    if ((uintptr_t)word % WORD != 0 || *word < redirection->lowest || *word > redirection->highest)
        return NULL;
    for (; import < redirection->imports + redirection->count; import++)
        if (import->real == *word && strcmp(import->name, name) == 0)
            return import;
    return NULL;
}

INTERNAL int imports_redirect_uses(struct dl_phdr_info *info, size_t size, void *redirection)
{
    struct loaded loaded = loaded_from_info(info);
    struct opening opening = {{0, 0}, 0};
    struct dynamic dynamic;
    size_t table, i;
    (void)size;
    if (!dynamic_read(&loaded, &dynamic))
        return 0;
    for (table = 0; table < COUNT_OF(dynamic.relocations); table++) {
        const ElfW(Rela) *relocations = (const void *)dynamic.relocations[table].start;
        size_t count = dynamic.relocations[table].size / sizeof *relocations;
        for (i = table == 0 ? dynamic.relative_count : 0; i < count; i++) {
            const ElfW(Sym) *symbol = &dynamic.symbols[ELF64_R_SYM(relocations[i].r_info)];
            uintptr_t *word = (uintptr_t *)(loaded.bias + relocations[i].r_offset);
            const struct import *import =
                symbol == dynamic.symbols
                    ? NULL
                    : import_bound_at(redirection, word, dynamic.names + symbol->st_name);
            if (import && opening_reach(&opening, &loaded, (uintptr_t)word))
                PUBLISH(*word, (uintptr_t)import->wrapper);
        }
    }
    opening_close(&opening);
    return 0;
}

/* Sends all later calls of these functions to their wrappers. Needs a guard, and not the lock.
 * A wrapper is called for the runtime's own calls too, from here on: see is_own_call. */
INTERNAL __attribute__((unused)) void imports_redirect(struct import *imports, size_t count,
                                                       enum import_source source)
{
    struct redirection redirection;
    redirection.imports = imports;
    redirection.count = count;
    redirection.source = source;
    redirection.lowest = UINTPTR_MAX;
    redirection.highest = 0;
    dl_iterate_phdr(imports_redirect_definitions, &redirection);
    dl_iterate_phdr(imports_redirect_uses, &redirection);
}

INTERNAL int imports_redirect_table_words(struct dl_phdr_info *info, size_t size, void *context)
{
    const struct redirection *redirection = context;
    struct loaded loaded = loaded_from_info(info);
    const ElfW(Phdr) *tables = segment_of_type(&loaded, PT_GNU_RELRO);
    struct opening opening = {{0, 0}, 0};
    uintptr_t *word, *end;
    size_t i;
    (void)size;
    if (!tables || !segment_at(&loaded, redirection->imports->real))
        return 0;
    word = (uintptr_t *)ROUND_UP(loaded.bias + tables->p_vaddr, WORD);
    for (end = (uintptr_t *)(loaded.bias + tables->p_vaddr + tables->p_filesz); word < end; word++)
        for (i = 0; i < redirection->count; i++)
            if (*word && *word == redirection->imports[i].real &&
                opening_reach(&opening, &loaded, (uintptr_t)word))
                PUBLISH(*word, (uintptr_t)redirection->imports[i].wrapper);
    opening_close(&opening);
    return 1;
}

/* After imports_redirect, for functions of one binary: also the calls that it makes itself, through
 * its constant tables. */
INTERNAL __attribute__((unused)) void imports_redirect_in_tables(struct import *imports,
                                                                 size_t count)
{
    struct redirection redirection;
    redirection.imports = imports;
    redirection.count = count;
    dl_iterate_phdr(imports_redirect_table_words, &redirection);
}

#endif

#endif
