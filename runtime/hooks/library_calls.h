/* Starts the features that watch calls of library functions: see os/imports.h. Of all the copies in
 * a process, the first one that will never be unloaded does it. */
#ifndef CALLSIGHT_HOOKS_LIBRARY_CALLS_H
#define CALLSIGHT_HOOKS_LIBRARY_CALLS_H

#include "../core/lifetime.h"
#include "../features/memory/linked_in.h"
#include "../features/waits/wrappers.h"

#ifdef CALLSIGHT_PRELOAD /* see loading_follow_memory */
#define library_allocators_begin(obstacle) ((void)(obstacle))
#else
#define library_allocators_begin allocators_begin
#endif

/* Each feature reads its setting, and then redirects its functions or says why it cannot.
 * `obstacle` is NULL, or words such as "the program is static". */
INTERNAL void library_watchers_begin(const char *obstacle)
{
    waits_begin(obstacle);
    library_allocators_begin(obstacle);
}

#ifdef MACHINE_HAS_IMPORTS
INTERNAL int loader_stop_at_own_or_loader(struct dl_phdr_info *info, size_t size, void *is_own)
{
    struct loaded loaded = loaded_from_info(info);
    (void)size;
    *(bool *)is_own = range_holds(loaded_range(&loaded), (uintptr_t)&__ehdr_start);
    return *(bool *)is_own || (loaded.bias && loaded.bias == getauxval(AT_BASE));
}

/* The loader lists itself before all that dlopen has loaded. */
INTERNAL bool copy_was_loaded_at_start(void)
{
    bool is_own = false;
    dl_iterate_phdr(loader_stop_at_own_or_loader, &is_own);
    return is_own;
}
#endif

INTERNAL const char *library_calls_obstacle(const struct loaded *program)
{
#ifdef MACHINE_HAS_IMPORTS
    if (!segment_of_type(program, PT_INTERP))
        return "the program is linked statically";
    if (!COPY_IS_NEVER_UNLOADED && !copy_is_in_program() && !copy_was_loaded_at_start())
        return "only a plugin of the program has hooks";
    return NULL;
#else
    (void)program;
    return "that needs x86-64 or AArch64";
#endif
}

/* A library leaves it to the program's copy, which reaches its thread's state faster. Allocations
 * cannot wait for that, since the library's own constructors come first. */
INTERNAL void library_calls_begin(void)
{
    struct loaded program;
    struct guard guard;
    if (LOAD(callsight_copy.state) != COPY_ON || SETTINGS->on_demand ||
        PROCESS->watches_library_calls)
        return;
    guard_enter(&guard);
    if (loader_search(0, &program)) {
        const char *obstacle = library_calls_obstacle(&program);
        PROCESS->watches_library_calls =
            copy_is_in_program() || !loaded_note(&program, TRACE_NOTE_OWNER, TRACE_NOTE_TYPE).bytes;
        if (PROCESS->watches_library_calls)
            library_watchers_begin(obstacle);
        else if (!obstacle)
            library_allocators_begin(NULL);
    }
    guard_leave(&guard);
}

#ifndef CALLSIGHT_PRELOAD
static void (*const library_calls_constructor)(void)
    __attribute__((used, section(".init_array.00001"))) = library_calls_begin;
#endif

#endif
