/* The sink behind `callsight calls`. */
#include "engine/query/calls/calls.h"

#include "engine/base/units.h"

enum {
    LONGEST_CHAIN = 256
};

typedef struct {
    uint64_t start_ns, children_ns;
    SiteId site;
    uint16_t flags;
    bool is_wanted, is_in_wanted; /* the second holds for a wanted call too */
    size_t first_callee, first_of_chain;
} BegunCall;

typedef struct {
    ARRAY(BegunCall) open;
    ARRAY(CalleeTime) callees; /* of the open calls that are wanted, outermost first */
    /* For each open call in a wanted one, its longest finished callee, after the calls inside that
     * which took most of it, innermost first. */
    ARRAY(CalleeTime) chains;
    NoteStack notes;
} ThreadCalls;

typedef enum {
    SITE_UNSEEN,
    SITE_WANTED,
    SITE_UNWANTED
} SiteChoice;

typedef struct {
    const CallsQuery *query;
    const Catalog *catalog;
    ARRAY(uint8_t) sites; /* SiteChoice */
    ARRAY(ThreadCalls) threads;
    ARRAY(ListedCall) kept;
    uint64_t matched;
    bool has_bar;
    ListedCall bar; /* the fastest of a full set of slowest calls: a call must beat it */
} Lister;

const char *call_condition(uint32_t flags)
{
    if (flags & CALL_RUNNING)
        return "still running";
    if (flags & STEP_STILL_OPEN)
        return "open when the record ended";
    if (flags & STEP_UNFINISHED)
        return "never returned";
    if (flags & STEP_CLIPPED)
        return "cut by the time range or a gap";
    if (flags & STEP_INHERITED)
        return "began before the record";
    if (flags & STEP_SUSPENDED)
        return "suspended";
    return flags & STEP_RESUMED ? "resumed" : NULL;
}

uint64_t call_whole_duration(const TraceInfo *info, CallRef recorded, uint32_t flags)
{
    if (!info || flags != STEP_INHERITED)
        return recorded.duration_ns;
    ARRAY_EACH(snapshot, &info->snapshots)
        if (snapshot->thread == recorded.thread &&
            snapshot->trigger_ns == recorded.start_ns + recorded.duration_ns)
            return MAX(snapshot->duration_ns, recorded.duration_ns);
    return recorded.duration_ns;
}

static bool is_wanted(Lister *lister, SiteId site)
{
    ARRAY_EXTEND(&lister->sites, (size_t)site + 1);
    uint8_t *choice = &lister->sites.items[site];
    if (*choice == SITE_UNSEEN) {
        FunctionId function = catalog_site(lister->catalog, site)->function;
        *choice = SITE_UNWANTED;
        for (size_t i = 0; i < lister->query->function_count; i++)
            if (lister->query->functions[i] == function)
                *choice = SITE_WANTED;
    }
    return *choice == SITE_WANTED;
}

static void listed_call_free(ListedCall *call)
{
    call_notes_free(&call->notes);
    free(call->stack);
}

static int compare_slowest_first(const void *a, const void *b)
{
    const CallRef *x = &((const ListedCall *)a)->place, *y = &((const ListedCall *)b)->place;
    uint64_t x_weight = ((const ListedCall *)a)->weight, y_weight = ((const ListedCall *)b)->weight;
    if (x_weight != y_weight)
        return COMPARE(y_weight, x_weight);
    if (x->duration_ns != y->duration_ns)
        return COMPARE(y->duration_ns, x->duration_ns);
    if (x->start_ns != y->start_ns)
        return COMPARE(x->start_ns, y->start_ns);
    return COMPARE(id_pair(x->thread, x->depth), id_pair(y->thread, y->depth));
}

static void keep_slowest(Lister *lister)
{
    ARRAY_SORT(&lister->kept, compare_slowest_first);
    if (lister->kept.count <= lister->query->slowest)
        return;
    while (lister->kept.count > lister->query->slowest)
        listed_call_free(&lister->kept.items[--lister->kept.count]);
    lister->bar.place = ARRAY_LAST(&lister->kept)->place;
    lister->bar.weight = ARRAY_LAST(&lister->kept)->weight;
    lister->has_bar = true;
}

static void copy_stack(const Lister *lister, const ThreadCalls *thread, ListedCall *call)
{
    call->stack_size = MIN(thread->open.count, MAX_LISTED_STACK);
    call->stack = memory_alloc(call->stack_size, sizeof *call->stack);
    const BegunCall *first = &thread->open.items[thread->open.count - call->stack_size];
    for (size_t i = 0; i < call->stack_size; i++)
        call->stack[i] = catalog_site(lister->catalog, first[i].site)->function;
}

/* Takes over the call's notes. */
static void list_call(Lister *lister, const ThreadCalls *thread, ListedCall *call)
{
    const CallsQuery *query = lister->query;
    bool is_match = wheres_hold(query->wheres, &call->notes);
    lister->matched += is_match;
    if (!is_match || (lister->has_bar && compare_slowest_first(call, &lister->bar) > 0)) {
        listed_call_free(call);
        return;
    }
    copy_stack(lister, thread, call);
    if (!query->slowest) {
        query->take(query->context, call);
        listed_call_free(call);
        return;
    }
    ARRAY_PUSH(&lister->kept, *call);
    if (lister->kept.count > query->slowest + query->slowest / 2)
        keep_slowest(lister);
}

static void add_callee(ThreadCalls *thread, const BegunCall *caller, CalleeTime callee)
{
    size_t at = caller->first_callee;
    while (at < thread->callees.count && thread->callees.items[at].function != callee.function)
        at++;
    if (at == thread->callees.count)
        ARRAY_PUSH(&thread->callees, (CalleeTime){callee.function, callee.depth});
    thread->callees.items[at].calls++;
    thread->callees.items[at].ns += callee.ns;
}

/* The chain of a call that has ended replaces that of its caller, if the call was the longer. */
static void pass_chain_up(ThreadCalls *thread, const BegunCall *ended, CalleeTime callee)
{
    CalleeTime *chain = thread->chains.items;
    size_t to = ended[-1].first_of_chain, from = ended->first_of_chain, end = thread->chains.count;
    thread->chains.count = from;
    if (from > to && chain[from - 1].ns >= callee.ns)
        return;
    for (thread->chains.count = to; from < end; from++)
        if (end - from < LONGEST_CHAIN && is_most_of(chain[from].ns, callee.ns))
            chain[thread->chains.count++] = chain[from];
    ARRAY_PUSH(&thread->chains, callee);
}

static CalleeTime main_callee_of(const Lister *lister, const ThreadCalls *thread,
                                 const ListedCall *call)
{
    const BegunCall *begun = ARRAY_LAST(&thread->open);
    MainCallee callee = {call->function, call->place.duration_ns};
    for (size_t i = begun->first_of_chain; i < thread->chains.count; i++) {
        CalleeTime one = thread->chains.items[i];
        main_callee_offer(&callee, catalog_function(lister->catalog, one.function), one);
    }
    for (size_t i = begun->first_callee; i < thread->callees.count; i++) {
        CalleeTime sum = thread->callees.items[i];
        main_callee_offer(&callee, catalog_function(lister->catalog, sum.function), sum);
    }
    return callee.chosen;
}

static void end_wanted_call(Lister *lister, ThreadCalls *thread, ThreadId id, const CallStep *step)
{
    const BegunCall *begun = ARRAY_LAST(&thread->open);
    uint64_t stretch_ns = step->time - begun->start_ns;
    ListedCall call = {.place = {begun->start_ns, stretch_ns, id, (uint32_t)thread->open.count - 1},
                       .function = catalog_site(lister->catalog, begun->site)->function,
                       .flags = begun->flags | step->flags,
                       .self_ns = subtract_or_zero(stretch_ns, begun->children_ns),
                       .notes = note_stack_end(&thread->notes, thread->open.count)};
    uint64_t whole_ns = call_whole_duration(lister->query->info, call.place, call.flags);
    call.recorded_ns = stretch_ns;
    call.place.start_ns = subtract_or_zero(step->time, whole_ns);
    call.place.duration_ns = whole_ns + call.notes.ran_before_ns;
    Measure measure = lister->query->measure;
    call.weight = amount_of(&call.notes.incl,
                            measure == MEASURE_WALL ? call.place.duration_ns : stretch_ns, measure);
    call.main_callee = main_callee_of(lister, thread, &call);
    list_call(lister, thread, &call);
}

static void end_call(Lister *lister, ThreadCalls *thread, ThreadId id, const CallStep *step)
{
    BegunCall *begun = ARRAY_LAST(&thread->open);
    if (begun->is_wanted && !(step->flags & STEP_SUSPENDED)) {
        end_wanted_call(lister, thread, id, step);
    } else if (note_stack_has(&thread->notes, thread->open.count)) {
        CallNotes notes = note_stack_end(&thread->notes, thread->open.count);
        call_notes_free(&notes);
    }
    thread->callees.count = begun->first_callee;
    uint64_t ns = step->time - begun->start_ns;
    if (--thread->open.count)
        begun[-1].children_ns += ns;
    if (!thread->open.count || !begun[-1].is_in_wanted) {
        thread->chains.count = begun->first_of_chain;
        return;
    }
    CalleeTime callee = {catalog_site(lister->catalog, begun->site)->function,
                         (uint32_t)thread->open.count, 1, ns};
    pass_chain_up(thread, begun, callee);
    if (begun[-1].is_wanted)
        add_callee(thread, &begun[-1], callee);
}

static void begin_call(Lister *lister, ThreadCalls *thread, const CallStep *step)
{
    BegunCall begun = {.start_ns = step->time,
                       .site = step->id,
                       .flags = step->flags,
                       .is_wanted = is_wanted(lister, step->id),
                       .first_callee = thread->callees.count,
                       .first_of_chain = thread->chains.count};
    begun.is_in_wanted =
        begun.is_wanted || (thread->open.count && ARRAY_LAST(&thread->open)->is_in_wanted);
    ARRAY_PUSH(&thread->open, begun);
}

static void take_steps(void *context, const StepBatch *batch)
{
    Lister *lister = context;
    ARRAY_EXTEND(&lister->threads, (size_t)batch->thread + 1);
    ThreadCalls *thread = &lister->threads.items[batch->thread];
    for (const CallStep *step = batch->steps; step < batch->steps + batch->count; step++) {
        if (step->kind == STEP_BEGIN)
            begin_call(lister, thread, step);
        else if (step->kind == STEP_END)
            end_call(lister, thread, batch->thread, step);
        else
            note_stack_add(&thread->notes, thread->open.count, &batch->marks[step->id]);
    }
}

static void lister_free(Lister *lister)
{
    ARRAY_EACH(thread, &lister->threads) {
        note_stack_free(&thread->notes);
        ARRAY_FREE(&thread->open);
        ARRAY_FREE(&thread->callees);
        ARRAY_FREE(&thread->chains);
    }
    ARRAY_EACH(call, &lister->kept)
        listed_call_free(call);
    ARRAY_FREE(&lister->kept);
    ARRAY_FREE(&lister->threads);
    ARRAY_FREE(&lister->sites);
}

bool query_calls(const ReplayOptions *options, Catalog *catalog, const CallsQuery *query,
                 const Progress *progress, uint64_t *matched, Error *error)
{
    Lister lister = {query, catalog};
    bool ok = replay_into(options, catalog, (CallSink){&lister, take_steps}, progress, error);
    if (ok) {
        keep_slowest(&lister);
        ARRAY_EACH(call, &lister.kept)
            query->take(query->context, call);
    }
    *matched = lister.matched;
    lister_free(&lister);
    return ok;
}
