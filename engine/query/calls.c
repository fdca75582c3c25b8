/* The sink behind `callsight calls`. */
#include "engine/query/calls.h"

#include "engine/base/units.h"
#include "engine/base/utf8.h"

enum {
    MAX_CALL_TEXT = 16384
};

typedef struct {
    uint64_t start_ns;
    SiteId site;
    bool is_wanted;
} OpenCall;

/* A call of a wanted function that has not ended. */
typedef struct {
    ListedCall call;
    uint64_t children_ns, ran_before_ns;
    Waiting waiting_before;
} WantedCall;

typedef struct {
    ARRAY(OpenCall) open;
    ARRAY(WantedCall) wanted;
    Waiting waiting;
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
    text_free(&call->notes.text);
    free(call->stack);
}

static int compare_slowest_first(const void *a, const void *b)
{
    const CallRef *x = &((const ListedCall *)a)->place, *y = &((const ListedCall *)b)->place;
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
    lister->has_bar = true;
}

static void copy_stack(const Lister *lister, const ThreadCalls *thread, ListedCall *call)
{
    call->stack_size = MIN(thread->open.count, MAX_LISTED_STACK);
    call->stack = memory_alloc(call->stack_size, sizeof *call->stack);
    const OpenCall *first = &thread->open.items[thread->open.count - call->stack_size];
    for (size_t i = 0; i < call->stack_size; i++)
        call->stack[i] = catalog_site(lister->catalog, first[i].site)->function;
}

/* Takes over the call's text. */
static void list_call(Lister *lister, const ThreadCalls *thread, ListedCall *call)
{
    const CallsQuery *query = lister->query;
    lister->matched++;
    if (lister->has_bar && compare_slowest_first(call, &lister->bar) > 0) {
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

static void begin_call(Lister *lister, ThreadCalls *thread, ThreadId id, const CallStep *step)
{
    OpenCall open = {step->time, step->id, is_wanted(lister, step->id)};
    if (open.is_wanted) {
        ListedCall call = {.place = {step->time, 0, id, (uint32_t)thread->open.count},
                           .function = catalog_site(lister->catalog, step->id)->function,
                           .flags = step->flags};
        ARRAY_PUSH(&thread->wanted, (WantedCall){call, .waiting_before = thread->waiting});
    }
    ARRAY_PUSH(&thread->open, open);
}

static void end_wanted_call(Lister *lister, ThreadCalls *thread, const CallStep *step)
{
    WantedCall *wanted = &thread->wanted.items[--thread->wanted.count];
    ListedCall *call = &wanted->call;
    uint64_t duration_ns = step->time - call->place.start_ns;
    call->flags |= step->flags;
    call->place.duration_ns = duration_ns + wanted->ran_before_ns;
    call->self_ns = subtract_or_zero(duration_ns, wanted->children_ns);
    call->waiting = (Waiting){thread->waiting.blocked_ns - wanted->waiting_before.blocked_ns,
                              thread->waiting.preempted_ns - wanted->waiting_before.preempted_ns};
    if (step->flags & STEP_SUSPENDED)
        listed_call_free(call);
    else
        list_call(lister, thread, call);
}

/* NULL unless the innermost call is a wanted one. */
static WantedCall *innermost_wanted(ThreadCalls *thread)
{
    return thread->open.count && ARRAY_LAST(&thread->open)->is_wanted ? ARRAY_LAST(&thread->wanted)
                                                                      : NULL;
}

static void end_call(Lister *lister, ThreadCalls *thread, const CallStep *step)
{
    OpenCall open = *ARRAY_LAST(&thread->open);
    if (open.is_wanted)
        end_wanted_call(lister, thread, step);
    thread->open.count--;
    WantedCall *caller = innermost_wanted(thread);
    if (caller)
        caller->children_ns += step->time - open.start_ns;
}

static void add_note(WantedCall *wanted, const Mark *mark)
{
    CallNotes *notes = &wanted->call.notes;
    if (mark->kind == MARK_RAN_BEFORE) {
        wanted->ran_before_ns += mark->amount;
    } else if (mark->kind == MARK_ZONE_VALUE) {
        notes->has_value = true;
        notes->value += mark->amount;
    } else if (mark->kind == MARK_COUNTERS) {
        notes->has_counters = true;
        memcpy(notes->counters, mark->counters, sizeof notes->counters);
    } else if (mark_captions_call(mark->kind) && notes->text.length < MAX_CALL_TEXT) {
        text_add(&notes->text, notes->text.length ? "; " : "");
        text_add_printable(&notes->text, mark->text, mark->text_length);
        if (notes->text.length >= MAX_CALL_TEXT)
            text_add(&notes->text, "…");
    }
}

static void add_mark(ThreadCalls *thread, const Mark *mark)
{
    WantedCall *wanted = innermost_wanted(thread);
    if (mark->kind == MARK_BLOCKED)
        thread->waiting.blocked_ns += mark->amount;
    else if (mark->kind == MARK_PREEMPTED)
        thread->waiting.preempted_ns += mark->amount;
    else if (wanted)
        add_note(wanted, mark);
}

static void take_steps(void *context, const StepBatch *batch)
{
    Lister *lister = context;
    ARRAY_EXTEND(&lister->threads, (size_t)batch->thread + 1);
    ThreadCalls *thread = &lister->threads.items[batch->thread];
    for (const CallStep *step = batch->steps; step < batch->steps + batch->count; step++) {
        if (step->kind == STEP_BEGIN)
            begin_call(lister, thread, batch->thread, step);
        else if (step->kind == STEP_END)
            end_call(lister, thread, step);
        else
            add_mark(thread, &batch->marks[step->id]);
    }
}

static void lister_free(Lister *lister)
{
    ARRAY_EACH(thread, &lister->threads) {
        ARRAY_EACH(wanted, &thread->wanted)
            listed_call_free(&wanted->call);
        ARRAY_FREE(&thread->wanted);
        ARRAY_FREE(&thread->open);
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
