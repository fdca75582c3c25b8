/* The program and its libraries. dlclose frees addresses for reuse, so a library is closed when it
 * is unloaded: its sites then match nothing, and each call in it has to prove its module anew. */
#ifndef CALLSIGHT_CORE_MODULES_H
#define CALLSIGHT_CORE_MODULES_H

#include "../features/governor/functions.h"
#include "../os/loader.h"
#include "../os/maps.h"
#include "settings.h"

extern int __cxa_atexit(void (*function)(void *), void *argument, void *library);

INTERNAL uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    const unsigned char *byte = bytes;
    while (size--)
        hash = (hash ^ *byte++) * 0x100000001b3U;
    return hash;
}

INTERNAL uint64_t module_identity(const struct loaded *loaded)
{
    struct note build_id = loaded_note(loaded, "GNU", NT_GNU_BUILD_ID);
    uint64_t hash = hash_bytes(0xcbf29ce484222325U, &loaded->bias, sizeof loaded->bias);
    hash = hash_bytes(hash, loaded->name, strlen(loaded->name));
    return hash_bytes(hash, build_id.bytes, build_id.size);
}

/* The loader's name may be relative to a folder that the program has since left. For a static
 * program, musl's is /proc/self/exe. */
INTERNAL char *module_path(const struct loaded *loaded, uintptr_t start)
{
    const size_t size = sizeof SETTINGS->directory;
    bool is_named = *loaded->name && !loaded_is_program(loaded);
    const char *name = is_named ? loaded->name : (const char *)getauxval(AT_EXECFN);
    struct maps maps;
    char *path = NULL;
    if (is_named && *name == '/')
        return memory_copy_string(loaded->name);
    maps_open(&maps);
    if (maps_seek(&maps, start) && *maps.path == '/')
        path = memory_copy_string(maps.path);
    maps_close(&maps);
    if (path) {
        char *suffix = strrchr(path, ' ');
        if (suffix && strcmp(suffix, " (deleted)") == 0)
            *suffix = '\0';
    } else if ((path = memory_take(size)) != NULL) {
        path_make_absolute(path, size, name ? name : "");
    }
    return path;
}

INTERNAL bool site_is_in_open_modules(const struct site *site)
{
    return !(site->module && site->module->closed) &&
           !(site->call_module && site->call_module->closed);
}

/* Needs the lock. */
INTERNAL void module_set_closed(struct module *module, bool closed)
{
    struct site *site;
    if (module->closed == closed)
        return;
    module->closed = closed;
    governor_forget_code(module);
    for (site = IMAGE->newest_site; site; site = site->older)
        if (site->module == module || site->call_module == module)
            PUBLISH(site->match, site_is_in_open_modules(site) ? site->hook : 0);
}

/* Needs the lock. */
INTERNAL void module_open(struct module *module)
{
    struct module *other;
    for (other = PROCESS->modules; other; other = other->next)
        if (other != module && other->start < module->end && module->start < other->end)
            module_set_closed(other, true);
    module_set_closed(module, false);
}

INTERNAL void module_describe(struct module *module, const struct loaded *loaded)
{
    struct note build_id = loaded_note(loaded, "GNU", NT_GNU_BUILD_ID);
    struct trace_module *fact = &module->fact;
    fact->flags = PROCESS->modules ? 0 : TRACE_MODULE_PROGRAM;
    fact->load_bias = module->bias;
    fact->start = module->start;
    fact->end = module->end;
    fact->machine = &__ehdr_start ? __ehdr_start.e_machine : EM_NONE;
    if (build_id.size > 0 && build_id.size <= sizeof fact->build_id) {
        fact->build_id_size = (uint32_t)build_id.size;
        memcpy(fact->build_id, build_id.bytes, build_id.size);
    }
}

/* Needs the lock. */
INTERNAL struct module *module_find(const struct loaded *loaded)
{
    uint64_t identity = module_identity(loaded);
    struct module *module = PROCESS->modules;
    while (module && module->identity != identity)
        module = module->next;
    return module;
}

/* The first module is the program, and stays first. Needs the lock. */
INTERNAL struct module *module_create(const struct loaded *loaded)
{
    struct range range = loaded_range(loaded);
    struct module **link = PROCESS->modules ? &PROCESS->modules->next : &PROCESS->modules;
    struct module *module = memory_need(NULL, 0, sizeof *module);
    if (!module || (module->path = module_path(loaded, range.start)) == NULL)
        return NULL;
    module->start = range.start;
    module->end = range.start + range.size;
    module->bias = loaded->bias;
    module->identity = module_identity(loaded);
    module->has_runtime = loaded_note(loaded, TRACE_NOTE_OWNER, TRACE_NOTE_TYPE).bytes != NULL;
    module_describe(module, loaded);
    module->next = *link;
    PUBLISH(*link, module);
    module_open(module);
    return module;
}

/* The module's id in the trace, where its fact is put on first use. Needs the lock. */
INTERNAL uint32_t module_id(struct module *module)
{
    if (!module)
        return 0;
    if (module->image != PROCESS->image_number) {
        module->image = PROCESS->image_number;
        module->fact.id = ++IMAGE->module_count;
        fact_add(TRACE_FACT_MODULE, &module->fact, sizeof module->fact, module->path,
                 strlen(module->path) + 1);
    }
    return module->fact.id;
}

INTERNAL void module_is_unloading(void *argument)
{
    struct module *module = argument;
    struct guard guard;
    uint64_t loads;
    guard_enter(&guard);
    loads = loader_load_count();
    lock();
    module->watched = false;
    module->loads_at_close = loads;
    if (is_recording())
        module_set_closed(module, true);
    else
        module->closed = true;
    unlock();
    guard_leave(&guard);
}

/* A library without the runtime still runs the exit functions that were registered under its
 * __dso_handle, a word of its data that points to itself. Wrapping dlclose would not be as safe. */
INTERNAL void module_watch(struct module *module, const struct loaded *loaded)
{
    enum {
        MOST_CANDIDATES = 4
    };
    int candidates = 0;
    size_t i;
    for (i = 0; i < loaded->header_count; i++) {
        const ElfW(Phdr) *header = &loaded->headers[i];
        uintptr_t start = loaded->bias + header->p_vaddr;
        uintptr_t *word = (uintptr_t *)ROUND_UP(start, WORD);
        if (header->p_type != PT_LOAD || !(header->p_flags & PF_W))
            continue;
        for (; (uintptr_t)(word + 1) <= start + header->p_filesz; word++)
            if (*word == (uintptr_t)word && candidates++ < MOST_CANDIDATES)
                __cxa_atexit(module_is_unloading, module, word);
    }
}

/* The module that is at `address` now, or NULL. `has_hooks` says that it is instrumented. Takes
 * the lock. */
INTERNAL struct module *module_at(uintptr_t address, bool has_hooks)
{
    struct module *module = PROCESS->modules;
    struct loaded loaded;
    bool reloaded, watch;
    if (address >= module->start && address < module->end)
        return module;
    if (!loader_find(address, &loaded))
        return NULL;
    lock();
    module = module_find(&loaded);
    if (!module)
        module = module_create(&loaded);
    unlock();
    if (!module)
        return NULL;
    reloaded =
        module->closed && !module->has_runtime && loader_load_count() != module->loads_at_close;
    lock();
    if (reloaded)
        module_open(module);
    watch = has_hooks && !module->has_runtime && !module->closed && !module->watched;
    module->watched = module->watched || watch;
    unlock();
    if (watch)
        module_watch(module, &loaded);
    return module;
}

#endif
