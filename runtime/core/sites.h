/* The table that gives each site a small id. A site is a function together with the place that
 * called it. The table is a hash of chains, keyed by the addresses of the hook and of the call.
 * Sites are only ever added, under the lock, so threads read it without one. All that the settings
 * say of a function is worked out once, when its site is made; a site whose `word` is 0 takes the
 * slow path. */
#ifndef CALLSIGHT_CORE_SITES_H
#define CALLSIGHT_CORE_SITES_H

#include "../features/arguments/plan.h"
#include "../features/counters/map.h"
#include "../features/governor/room.h"
#include "../features/patch/patches.h"
#include "../features/recorder/trigger_settings.h"
#include "filter.h"
#include "modules.h"

/* Clang's hooks have the same names before and after inlining, so only the build can tell. */
#if defined(CALLSIGHT_BINARY_HOOKS) && defined(__clang__)
#define PROFILE_HOOKS_KIND TRACE_HOOKS_BINARY
#else
#define PROFILE_HOOKS_KIND TRACE_HOOKS_SOURCE
#endif

/* A function's own hook is called within this many bytes of its entry. */
enum {
    PROLOGUE_REACH = 1024
};

HOT struct site **site_bucket(uintptr_t hook, uintptr_t call)
{
    uint32_t hash = (uint32_t)(hook * 9 + call) * 0x9E3779B1U;
    return &callsight_copy.unforked->sites[hash >> (32 - SITE_BUCKET_BITS)];
}

HOT struct site *site_find(uintptr_t function, uintptr_t hook, uintptr_t call)
{
    struct site *site = __atomic_load_n(site_bucket(hook, call), __ATOMIC_CONSUME);
    while (LIKELY(site) &&
           UNLIKELY(site->match != hook || site->call != call || site->function != function))
        site = site->next;
    return site;
}

/* Like site_find, but also finds the sites of closed modules. */
INTERNAL struct site *site_find_same(const struct site *like)
{
    struct site *site = *site_bucket(like->hook ? like->hook : like->function, like->call);
    while (site && (site->hook != like->hook || site->call != like->call ||
                    site->function != like->function || site->module != like->module ||
                    site->call_module != like->call_module))
        site = site->next;
    return site;
}

INTERNAL void site_insert(struct site *site)
{
    struct site **bucket = site_bucket(site->hook ? site->hook : site->function, site->call);
    site->next = *bucket;
    PUBLISH(*bucket, site);
}

/* A function is kept in the table as a site without hook or call, with its first site's id. */
INTERNAL uint32_t site_function_id(const struct site *site)
{
    struct site like, *function;
    memset(&like, 0, sizeof like);
    like.function = site->function;
    like.module = site->module;
    like.id = site->id;
    function = site_find_same(&like);
    if (function)
        return function->id;
    function = memory_need(NULL, 0, sizeof *function);
    if (function) {
        IMAGE->function_count++;
        *function = like;
        site_insert(function);
    }
    return like.id;
}

INTERNAL uintptr_t link_address(const struct module *module, uintptr_t address)
{
    return module ? address - module->bias : address;
}

INTERNAL void site_store(const struct site *site)
{
    struct trace_site fact;
    fact.id = site->id;
    fact.flags = (site->host ? TRACE_SITE_INLINED : 0) |
                 (site->flags & SITE_ALWAYS_TIMED ? TRACE_SITE_ALWAYS_TIMED : 0);
    fact.module = module_id(site->module);
    fact.address = link_address(site->module, site->entry);
    fact.call_module = module_id(site->call_module);
    fact.call_address = link_address(site->call_module, site->host ? site->hook : site->call);
    if (site->library_name) {
        fact.flags = TRACE_SITE_LIBRARY;
        fact.address = 0;
        fact_add(TRACE_FACT_SITE, &fact, sizeof fact, site->library_name,
                 strlen(site->library_name) + 1);
        return;
    }
    fact_add(TRACE_FACT_SITE, &fact, sizeof fact, NULL, 0);
    IMAGE->fact->hooks |= site->flags & SITE_PATCHED  ? TRACE_HOOKS_PATCHED
                          : site->flags & SITE_BINARY ? TRACE_HOOKS_BINARY
                                                      : PROFILE_HOOKS_KIND;
}

INTERNAL uint32_t site_word(const struct site *site)
{
    const uint32_t slow = SITE_SKIPPED | SITE_HAS_NO_EXITS | SITE_STARTS_STACK | SITE_OBSERVED;
    return site->id < TRACE_SHORT_SITES && !(site->flags & slow) ? site->id << TRACE_DELTA_BITS : 0;
}

/* The site of this image that is like `like`, added if need be. Needs the lock. */
INTERNAL struct site *site_intern(const struct site *like)
{
    struct site *site = site_find_same(like);
    if (site || (site = memory_need(NULL, 0, sizeof *site)) == NULL)
        return site;
    *site = *like;
    site->id = ++IMAGE->site_count;
    if (!site->library_name)
        governed_add_site(site);
    site->word = governed_is_counted(site->governed) ? 0 : site_word(site);
    site->function_id = keeps_totals() || may_end_timeline() ? site_function_id(site) : 0;
    site->match = site_is_in_open_modules(site) ? site->hook : 0;
    site->older = IMAGE->newest_site;
    IMAGE->newest_site = site;
    site_store(site);
    site_insert(site);
    return site;
}

/* An inlined body passes its host's return address, from its host's machine frame. So does a
 * function that is called from the same place after a jump, but its hook follows its entry. */
INTERNAL bool event_is_inlined(const struct event *event, const struct frame *enclosing)
{
    const struct site *outer = enclosing->site;
    const uintptr_t *word;
    if (event->binary || (outer->flags & SITE_BINARY) || outer->call != event->call ||
        event->hook == outer->entry_hook)
        return false;
    if (event->hook - event->function < PROLOGUE_REACH &&
        !(event->function < outer->entry_hook && outer->entry_hook < event->hook))
        return false;
    if (event->sp >= enclosing->sp)
        return true;
    if (event->replayed || enclosing->sp - event->sp > MEGABYTE)
        return false;
    for (word = (const uintptr_t *)enclosing->sp; (uintptr_t)--word >= event->sp;)
        if (machine_slot_holds(word, event->call))
            return false;
    return true;
}

/* Whoever prepares a coroutine's stack gives its first function a return address of their choice.
 */
INTERNAL bool site_starts_stack(const struct site *site)
{
    if (site->host)
        return false;
    if (site->call == PROCESS->context_return || site->call < 4096)
        return true;
    return site->call_module && machine_return_is_made_up(site->call) &&
           !patch_has_moved_call(site->call);
}

INTERNAL uint32_t site_flags(const struct site *site)
{
    uintptr_t address = link_address(site->module, site->entry);
    uint32_t flags = 0;
    if (site_starts_stack(site))
        flags |= SITE_STARTS_STACK;
    if ((site->flags & SITE_BINARY) && site->call_module &&
        machine_calls_directly(site->call, patch_call_target(site)))
        flags |= SITE_DIRECT;
    if (function_is_listed(SETTINGS->skip, site->module, address))
        flags |= SITE_SKIPPED;
    if (function_is_listed(SETTINGS->only, site->module, address))
        flags |= SITE_WANTED;
    if (site->counted && !site->counted->is_too_short)
        flags |= SITE_COUNTED;
    if (site->probed)
        flags |= SITE_PROBED;
    return flags;
}

/* Whether the user has named its function, in any way that needs the times of its calls. */
INTERNAL bool site_is_always_timed(const struct site *site)
{
    uintptr_t address = link_address(site->module, site->entry);
    return site->counted || (site->flags & (SITE_OBSERVED | SITE_WANTED)) ||
           function_is_listed(SETTINGS->governor.always_timed, site->module, address) ||
           function_is_listed(SETTINGS->governor.viewer_timed, site->module, address);
}

/* The site of an enter that site_find does not know. `enclosing` is the innermost frame that may
 * be alive. Takes the lock. */
INTERNAL struct site *site_create(const struct event *event, const struct frame *enclosing)
{
    struct site like, *site;
    memset(&like, 0, sizeof like);
    like.function = event->function;
    like.call = event->call;
    like.entry_hook = like.hook = event->hook;
    like.flags = event->binary ? SITE_BINARY | SITE_EXACT_SLOT : 0;
    if (event_is_inlined(event, enclosing)) {
        like.host = enclosing->site->function;
        like.entry_hook = enclosing->site->entry_hook;
    }
    like.call_module = module_at(like.host ? like.hook : like.call, false);
    if (!patch_describe_site(&like))
        like.entry = event->binary
                         ? function_entry_before(like.hook, like.call_module ? like.call : 0)
                         : event->function;
    like.module = module_at(like.entry, true);
    like.counted = counted_function_at(like.module, link_address(like.module, like.entry));
    like.probed = probed_function_at(like.module, link_address(like.module, like.entry));
    like.flags |= site_flags(&like);
    like.flags |= trigger_site_flags(&like, link_address(like.module, like.entry));
    like.flags |= site_is_always_timed(&like) ? SITE_ALWAYS_TIMED : 0;
    lock();
    site = site_intern(&like);
    unlock();
    return site;
}

#endif
