/* Binaries that got their hooks from a plan. A jump at each entry and exit leads to a stub, which
 * calls GCC's binary hooks just as compiled code would, so the rest of the runtime needs to know
 * little: that a hook's return address is then in a stub, and which function that stands for.
 *
 * Only the preloaded copy has patches. apply.h makes them, loading.h says when, hooks.h has the
 * hooks that compiled code lacks, and counting.h changes a function over for the governor. */
#ifndef CALLSIGHT_FEATURES_PATCH_PATCHES_H
#define CALLSIGHT_FEATURES_PATCH_PATCHES_H

#include "../../os/loader.h"

#ifdef CALLSIGHT_PRELOAD

#include "../../format/plan.h"

/* It is never unmapped, since sites and interrupted threads may still point into it. */
struct patch {
    struct patch *next;
    const struct plan_header *plan;
    struct range binary;
    uintptr_t bias;
    uint64_t inode; /* of the plan */
    bool is_loaded;
};

static struct patch *patches;

HOT const void *plan_records(const struct plan_header *plan, struct plan_table table)
{
    return (const char *)plan + table.offset;
}

HOT uintptr_t patch_offset(const struct patch *patch, uintptr_t address)
{
    return address - (uintptr_t)patch->plan;
}

HOT bool patch_has_stub_at(const struct patch *patch, uintptr_t address)
{
    return patch_offset(patch, address) - patch->plan->stubs.offset < patch->plan->stubs.count;
}

INTERNAL const struct patch *patch_of_stub(uintptr_t address)
{
    const struct patch *patch = LOAD(patches);
    while (patch && !patch_has_stub_at(patch, address))
        patch = patch->next;
    return patch;
}

INTERNAL const struct patch *patch_of_code(uintptr_t address)
{
    const struct patch *patch = LOAD(patches);
    while (patch && !(LOAD(patch->is_loaded) && range_holds(patch->binary, address)))
        patch = patch->next;
    return patch;
}

/* `hook` is the address in a stub to which a hook returns. */
INTERNAL const struct plan_hook_call *patch_hook_call(const struct patch *patch, uintptr_t hook)
{
    return plan_last_up_to(patch->plan, patch->plan->hook_calls, sizeof(struct plan_hook_call),
                           patch_offset(patch, hook));
}

INTERNAL const struct plan_function *patch_function(const struct patch *patch, uintptr_t hook)
{
    const struct plan_function *functions = plan_records(patch->plan, patch->plan->functions);
    return &functions[patch_hook_call(patch, hook)->function];
}

/* The address in the binary that an address in a stub stands for, or 0. */
INTERNAL uintptr_t patch_origin(uintptr_t address)
{
    const struct patch *patch = patch_of_stub(address);
    const struct plan_origin *origin =
        patch ? plan_last_up_to(patch->plan, patch->plan->origins, sizeof *origin,
                                patch_offset(patch, address))
              : NULL;
    return origin ? patch->bias + origin->address : 0;
}

/* Gives a site its entry and flags, if its hook is in a stub. */
INTERNAL bool patch_describe_site(struct site *site)
{
    const struct patch *patch = patch_of_stub(site->hook);
    const struct plan_function *function = patch ? patch_function(patch, site->hook) : NULL;
    if (!function)
        return false;
    site->entry = patch->bias + function->address;
    site->flags |= SITE_PATCHED | (function->verdict == PLAN_TIMED ? 0 : SITE_HAS_NO_EXITS);
    return true;
}

/* Direct calls of a patched function go to its stub. */
INTERNAL uintptr_t patch_call_target(const struct site *site)
{
    const struct patch *patch = patch_of_stub(site->hook);
    return patch ? (uintptr_t)patch->plan + patch_function(patch, site->hook)->slot : site->entry;
}

/* Whether a stub pushes this return address, so that no call instruction comes before it. */
INTERNAL bool patch_has_moved_call(uintptr_t returns_to)
{
    const struct patch *patch = patch_of_code(returns_to);
    const uint32_t *offsets = patch ? plan_records(patch->plan, patch->plan->addresses) : NULL;
    uint32_t i;
    for (i = 0; patch && i < patch->plan->addresses.count; i++)
        if (*(const uintptr_t *)((const char *)patch->plan + offsets[i]) == returns_to)
            return true;
    return false;
}

#else

#define patch_describe_site(site) false
#define patch_call_target(site) ((site)->entry)
#define patch_has_moved_call(returns_to) false

#endif

#endif
