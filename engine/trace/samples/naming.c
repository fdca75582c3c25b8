/* Decides which frames of a sampled stack are shown, and under what names.
 *
 * The program's own functions are. Of a system library, only the entry is, since that is what the
 * program can choose not to call. What runs before `main` or a thread's function is not. Our hooks,
 * and all that they call, are marked as ours. */
#include "engine/trace/samples/samples.h"

#include "engine/base/files.h"
#include "engine/trace/call_lines.h"

ModuleId samples_module(Samples *samples, uint32_t index)
{
    SampleModule *module = &samples->modules.items[index];
    if (index >= FIRST_RECORDED_MODULE && !module->is_sought && !samples->opens_no_binary) {
        ModuleIdentity identity = {module->path, module->build_id, module->build_id_size,
                                   .is_sampled = true};
        catalog_add_module(samples->catalog, &identity, &module->id, NULL);
    }
    module->is_sought = true;
    return module->id;
}

const SampleSeries *samples_of_thread(const Samples *samples, ThreadId thread)
{
    uint32_t index = id_map_get(&samples->series_of_thread, thread);
    return index == NO_ID ? NULL : &samples->series.items[index];
}

uint64_t samples_period(const Samples *samples, uint64_t from_ns, uint64_t to_ns)
{
    uint64_t longest_ns = 0;
    ARRAY_EACH(period, &samples->periods) {
        if (period->clock_ns <= from_ns || !longest_ns)
            longest_ns = period->period_ns;
        else if (period->clock_ns <= to_ns)
            longest_ns = MAX(longest_ns, period->period_ns);
    }
    return longest_ns;
}

static const Function *function_of(const Samples *samples, SiteId site)
{
    return catalog_function(samples->catalog, catalog_site(samples->catalog, site)->function);
}

/* A static program holds these itself. */
static bool starts_threads(const Function *function)
{
    static const char *const names[] = {"_start",
                                        "__libc_start_main",
                                        "__libc_start_main_impl",
                                        "__libc_start_call_main",
                                        "clone",
                                        "clone3",
                                        "__clone",
                                        "__clone3",
                                        "start_thread"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(function->name, names[i]) == 0)
            return true;
    return false;
}

static bool is_c_library(const SampleModule *module)
{
    const char *name = path_base_name(module->path);
    return string_starts_with(name, "libc.so") || string_starts_with(name, "libm.so") ||
           string_starts_with(name, "libpthread") || string_starts_with(name, "ld-") ||
           *name == '[';
}

static void show(SampleFrame *frame, uint32_t index, uint32_t caller, SiteId site)
{
    frame->meaning.shown = index;
    frame->meaning.caller = caller;
    frame->meaning.site = site;
}

static void name_program_frame(Samples *samples, SampleFrame *frame, uint32_t index,
                               const SampledCode *code)
{
    FrameMeaning *meaning = &frame->meaning;
    SiteId site = catalog_sampled_site(samples->catalog, code);
    if (site == NO_ID)
        return;
    show(frame, index, meaning->is_in_program ? meaning->shown : NO_ID, site);
    meaning->is_in_hooks = false;
    const Function *function = function_of(samples, site);
    bool is_unnamed_start = frame->caller == NO_ID && function->name == function->location;
    meaning->is_in_program |= !is_unnamed_start && !starts_threads(function);
}

/* Without hooks, a program may be no more than a library's front, so that library is opened up. */
static void name_library_frame(Samples *samples, SampleFrame *frame, uint32_t index,
                               const SampledCode *code)
{
    const FrameMeaning *meaning = &frame->meaning;
    const SampleFrame *above =
        meaning->shown == NO_ID ? NULL : &samples->frames.items[meaning->shown];
    const SampleModule *module = &samples->modules.items[frame->module];
    const SampleModule *module_above = above ? &samples->modules.items[above->module] : NULL;
    bool is_inside = above && function_of(samples, above->meaning.site)->kind == FUNCTION_LIBRARY;
    bool is_first = !meaning->is_in_program &&
                    (!is_inside || (is_c_library(module_above) && !meaning->has_lost_callers));
    if (is_first && is_c_library(module) && !meaning->has_lost_callers) {
        show(frame, index, NO_ID,
             catalog_library_site(samples->catalog, &(SampledCode){code->module, 0, NO_ID}));
    } else if (is_first || !is_inside) {
        show(frame, index, is_first ? NO_ID : meaning->shown,
             catalog_library_site(samples->catalog, code));
    } else if (samples->are_trace && !is_c_library(module_above)) {
        SiteId site = catalog_library_site(samples->catalog, code);
        if (*function_of(samples, site)->name != '[')
            show(frame, index, meaning->shown, site);
    }
}

static void name_unknown_frame(Samples *samples, SampleFrame *frame, uint32_t index)
{
    static const Function unknown = {.name = "[generated code]", .kind = FUNCTION_SYNTHETIC};
    uint32_t above = frame->meaning.shown;
    if (above == NO_ID || samples->frames.items[above].module != MODULE_UNKNOWN_CODE)
        show(frame, index, frame->meaning.is_in_program ? above : NO_ID,
             catalog_named_site(samples->catalog, &unknown));
}

/* Whether `caller` is one of the runtime's wrappers, passing on a call of the program. Only those
 * reach a library from our outermost frame, and through a pointer. */
static bool passes_call_on(Samples *samples, const SampleFrame *caller)
{
    return caller && caller->meaning.is_in_hooks && caller->caller != NO_ID &&
           caller->module != MODULE_OUR_STUBS &&
           !samples->frames.items[caller->caller].meaning.is_in_hooks &&
           !catalog_calls_import(samples->catalog, samples_module(samples, caller->module),
                                 caller->address);
}

/* Names are interned, so they compare as pointers. */
void samples_note_counted(Samples *samples, const TraceInfo *info)
{
    for (size_t i = 0; (info->hooks & HOOKS_SOURCE) && i < info->counted.count; i++) {
        SiteId site = info->counted.items[i].site;
        id_map_put(&samples->counted_by_name, (uintptr_t)function_of(samples, site)->name, site);
    }
}

void samples_note_inlined(Samples *samples)
{
    for (SiteId site = 0; site < catalog_site_count(samples->catalog); site++)
        if (catalog_site(samples->catalog, site)->is_inlined)
            id_map_put(&samples->counted_by_name, (uintptr_t)function_of(samples, site)->name,
                       site);
}

/* A counted function that was inlined has a row, so it gets a frame, which no sample names. */
static void add_inlined_frames(Samples *samples, uint32_t index)
{
    SampleFrame frame = samples->frames.items[index];
    NameList names = catalog_inlined_names(samples->catalog, samples_module(samples, frame.module),
                                           frame.address);
    ARRAY_EACH(name, &names) {
        SiteId counted = id_map_get(&samples->counted_by_name, (uintptr_t)*name);
        if (counted == NO_ID)
            continue;
        const Site *site = catalog_site(samples->catalog, counted);
        show(&frame, (uint32_t)samples->frames.count, frame.meaning.shown,
             catalog_code_site(samples->catalog, site->module, site->address, NO_ID, 0));
        ARRAY_PUSH(&samples->frames, frame);
    }
    samples->frames.items[index].meaning.shown = frame.meaning.shown;
    ARRAY_FREE(&names);
}

static void name_frame(Samples *samples, uint32_t index)
{
    SampleFrame *frame = &samples->frames.items[index];
    const SampleFrame *caller =
        frame->caller == NO_ID ? NULL : &samples->frames.items[frame->caller];
    if (catalog_is_system_library(samples->catalog, samples_module(samples, frame->module)) &&
        passes_call_on(samples, caller))
        caller = &samples->frames.items[caller->caller];
    frame->meaning = caller ? caller->meaning : (FrameMeaning){.shown = NO_ID, .is_named = true};
    SampledCode code = {samples_module(samples, frame->module), frame->address - 1,
                        caller ? samples_module(samples, caller->module) : NO_ID,
                        caller ? caller->address : 0};
    if (frame->module == MODULE_LOST_CALLERS)
        frame->meaning.has_lost_callers = true;
    else if (frame->module == MODULE_OUR_STUBS || catalog_is_our_code(samples->catalog, &code))
        frame->meaning.is_in_hooks = true;
    else if (code.module == NO_ID)
        name_unknown_frame(samples, frame, index);
    else if (samples->modules.items[frame->module].is_program ||
             !catalog_is_system_library(samples->catalog, code.module))
        name_program_frame(samples, frame, index, &code);
    else if (!frame->meaning.is_in_hooks)
        name_library_frame(samples, frame, index, &code);
    if (samples->counted_by_name.count && frame->meaning.shown == index &&
        function_of(samples, frame->meaning.site)->kind == FUNCTION_CODE)
        add_inlined_frames(samples, index);
}

const FrameMeaning *samples_meaning(Samples *samples, uint32_t frame)
{
    ARRAY(uint32_t) unnamed = {0};
    for (uint32_t at = frame; at != NO_ID && !samples->frames.items[at].meaning.is_named;
         at = samples->frames.items[at].caller)
        ARRAY_PUSH(&unnamed, at);
    while (unnamed.count)
        name_frame(samples, unnamed.items[--unnamed.count]);
    ARRAY_FREE(&unnamed);
    return &samples->frames.items[frame].meaning;
}
