/* What waits were for, and who held locks. The trace has run-time addresses, which are named here
 * through the modules that it lists. */
#include "engine/trace/chunked/image.h"

#include "engine/base/hash.h"

#include <inttypes.h>
#include <stdio.h>

/* The link address, and the module; NO_ID for an address in none, such as one on the heap. */
static ModuleId locate(TraceReader *reader, Image *image, uint64_t *address)
{
    for (size_t i = image->modules.all.count; i-- > 0;) {
        const struct trace_module *fact = &image->modules.all.items[i].fact;
        if (*address >= fact->start && *address < fact->end) {
            *address -= fact->load_bias;
            return image_resolve_module(reader, image, fact->id);
        }
    }
    return NO_ID;
}

static const char *name_of_variable(TraceReader *reader, Image *image, uint64_t address)
{
    uint32_t index = id_map_get(&image->lock_names.by_id, address);
    if (index != NO_ID)
        return image->lock_names.all.items[index];
    uint64_t link_address = address;
    ModuleId module = locate(reader, image, &link_address);
    if (module == NO_ID)
        return "";
    id_map_put(&image->lock_names.by_id, address, (uint32_t)image->lock_names.all.count);
    ARRAY_PUSH(&image->lock_names.all,
               catalog_variable_name(reader->catalog, module, link_address));
    return *ARRAY_LAST(&image->lock_names.all);
}

static FunctionId function_returned_to(TraceReader *reader, Image *image, uint64_t address)
{
    ModuleId module = locate(reader, image, &address);
    return catalog_function_returned_to(reader->catalog, module, address);
}

static LockId lock_id(const Image *image, uint64_t address)
{
    return hash_number(hash_number(image->id) ^ address) | 1;
}

Mark locks_awaited(TraceReader *reader, Image *image, uint64_t address, bool is_lock)
{
    return (Mark){.kind = MARK_AWAITED,
                  .name = address ? name_of_variable(reader, image, address) : "",
                  .lock = is_lock ? lock_id(image, address) : 0};
}

Mark locks_release(TraceReader *reader, Image *image, uint64_t address, uint64_t taken_at,
                   uint64_t ticks)
{
    return (Mark){.kind = MARK_RELEASE,
                  .lock = lock_id(image, address),
                  .waited_ns = tick_clock_duration(&image->base.clock, ticks),
                  .taken_in = function_returned_to(reader, image, taken_at)};
}

void locks_take_holds(Image *image, Records *records)
{
    struct trace_holds fact;
    if (!records_unpack(records, &fact, sizeof fact, "4444 8"))
        return;
    ImageThread *thread = image_thread(image, fact.thread);
    free(thread->holds);
    thread->holds = fact.count || fact.awaited_kind ? memory_copy(&fact, sizeof fact) : NULL;
}

void locks_take_address(Image *image, Records *records)
{
    struct trace_address fact;
    if (records_unpack(records, &fact, sizeof fact, "44 8"))
        ARRAY_PUSH(&image->addresses, fact);
}

void locks_resolve_addresses(TraceReader *reader, Image *image)
{
    ARRAY_EACH(fact, &image->addresses) {
        if (fact->is_code)
            function_returned_to(reader, image, fact->address);
        else
            name_of_variable(reader, image, fact->address);
    }
}

/* A thread that ended has no wait, so a handle that was used again leads to the living thread. */
static IdMap waiting_threads_by_handle(const Image *image)
{
    IdMap threads = {0};
    ARRAY_EACH(each, &image->threads.all)
        if ((*each)->holds && (*each)->holds->awaited_kind && (*each)->thread != NO_ID)
            id_map_put(&threads, (*each)->holds->self, (*each)->thread);
    return threads;
}

static const char *numbered(TraceReader *reader, const char *noun, uint32_t number)
{
    char words[32];
    int length = snprintf(words, sizeof words, "%s %" PRIu32, noun, number);
    return catalog_intern(reader->catalog, words, (size_t)length);
}

static LastLock last_awaited(TraceReader *reader, Image *image, const ImageThread *thread,
                             const IdMap *by_handle)
{
    uint64_t kind = thread->holds->awaited_kind, awaited = thread->holds->awaited;
    LastLock last = {
        0,    thread->thread, function_returned_to(reader, image, thread->holds->awaiting_call), "",
        true, NO_ID,          tick_clock_time(&image->base.clock, thread->holds->awaited_since)};
    if (kind == TRACE_AWAITS_LOCK)
        last.lock = lock_id(image, awaited);
    if (kind == TRACE_AWAITS_LOCK || kind == TRACE_AWAITS_VARIABLE)
        last.name = name_of_variable(reader, image, awaited);
    if (kind == TRACE_AWAITS_DESCRIPTOR)
        last.name = numbered(reader, "descriptor", (uint32_t)awaited);
    if (kind == TRACE_AWAITS_THREAD)
        last.joined = id_map_get(by_handle, awaited);
    if (last.joined < reader->info.threads.count)
        last.name = numbered(reader, "thread", reader->info.threads.items[last.joined].tid);
    return last;
}

void locks_show(TraceReader *reader, Image *image)
{
    IdMap by_handle = waiting_threads_by_handle(image);
    ARRAY_EACH(each, &image->threads.all) {
        const struct trace_holds *holds = (*each)->holds;
        ThreadId thread = (*each)->thread;
        if (!holds || thread == NO_ID || image->base.is_running)
            continue;
        if (holds->awaited_kind)
            ARRAY_PUSH(&reader->info.last_locks, last_awaited(reader, image, *each, &by_handle));
        for (size_t i = 0; i < MIN(holds->count, COUNT_OF(holds->held)); i++)
            ARRAY_PUSH(&reader->info.last_locks,
                       (LastLock){lock_id(image, holds->held[i].lock), thread,
                                  function_returned_to(reader, image, holds->held[i].call), ""});
    }
    id_map_free(&by_handle);
}
