/* Two sets of calls are kept: the slowest, and an even share of all. The time that a call waited
 * for a CPU is left out, since it tells of the machine. A call counts as slow if it is
 * nearer to the slowest than to the median, by ratio. An argument explains the slowest call if its
 * value is far above that of the other calls and the slow ones all have such values, or if the slow
 * calls share it and hardly any other does. A value that is new in every call explains nothing.
 * Of the slow calls, the one explained is the longest with its waits for a CPU, as a finding names
 * that one. */
#include "engine/profile/value_sample.h"

#include "engine/base/string_pool.h"
#include "engine/calls/arguments.h"

#include <math.h>

enum {
    MOST_SLOWEST = 64,
    MOST_SPREAD = 512,
    FEWEST_USUAL = 8,
    TIMES_LARGER = 4,
    LONGEST_SHOWN = 80
};
#define NEARLY_ALL 0.8

typedef struct {
    uint64_t duration_ns, lot;
    CallNotes notes;
} SampledCall;

typedef ARRAY(SampledCall) SampledCalls;

struct ValueSample {
    SampledCalls slowest; /* slowest first */
    SampledCalls spread;  /* those whose lot is at most `highest_lot` */
    uint64_t count, highest_lot;
    CallNotes unfinished;
};

static void keep_if_slow(SampledCalls *slowest, const CallNotes *notes, uint64_t duration_ns)
{
    if (slowest->count == MOST_SLOWEST && duration_ns <= ARRAY_LAST(slowest)->duration_ns)
        return;
    if (slowest->count == MOST_SLOWEST)
        call_notes_free(&slowest->items[--slowest->count].notes);
    ARRAY_EXTEND(slowest, slowest->count + 1);
    size_t at = slowest->count - 1;
    for (; at > 0 && slowest->items[at - 1].duration_ns < duration_ns; at--)
        slowest->items[at] = slowest->items[at - 1];
    slowest->items[at] = (SampledCall){duration_ns, .notes = call_notes_copy(notes)};
}

static void thin_out(ValueSample *sample)
{
    size_t kept = 0;
    sample->highest_lot /= 2;
    ARRAY_EACH(call, &sample->spread) {
        if (call->lot <= sample->highest_lot)
            sample->spread.items[kept++] = *call;
        else
            call_notes_free(&call->notes);
    }
    sample->spread.count = kept;
}

void value_sample_add(ValueSample **sample, const CallNotes *notes, uint64_t duration_ns,
                      bool is_finished)
{
    if (!call_has_values(notes))
        return;
    if (!*sample) {
        *sample = NEW(ValueSample);
        (*sample)->highest_lot = UINT64_MAX;
    }
    ValueSample *kept = *sample;
    if (!is_finished) {
        call_notes_free(&kept->unfinished);
        kept->unfinished = call_notes_copy(notes);
        return;
    }
    duration_ns = subtract_or_zero(duration_ns, notes->incl.of[MEASURE_PREEMPTED]);
    keep_if_slow(&kept->slowest, notes, duration_ns);
    /* Steps of the golden ratio fall in with no period that a program may have. */
    uint64_t lot = ++kept->count * 0x9E3779B97F4A7C15;
    if (lot <= kept->highest_lot)
        ARRAY_PUSH(&kept->spread, (SampledCall){duration_ns, lot, call_notes_copy(notes)});
    if (kept->spread.count > MOST_SPREAD)
        thin_out(kept);
}

static void sampled_calls_free(SampledCalls *calls)
{
    ARRAY_EACH(call, calls)
        call_notes_free(&call->notes);
    ARRAY_FREE(calls);
}

void value_sample_free(ValueSample *sample)
{
    if (!sample)
        return;
    sampled_calls_free(&sample->slowest);
    sampled_calls_free(&sample->spread);
    call_notes_free(&sample->unfinished);
    free(sample);
}

typedef ARRAY(CallValues) ValuesOfCalls;

typedef struct {
    ValuesOfCalls slow, usual;
    double calls_per_usual; /* how many calls each of those stands for */
    size_t longest;         /* an index into slow */
    uint64_t longest_ns;
} Sides;

static int compare_durations(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool was_mostly_blocked(const SampledCall *call)
{
    return call->notes.incl.of[MEASURE_BLOCKED] > call->duration_ns / 2;
}

static void add_slow(Sides *sides, const SampledCall *call)
{
    uint64_t whole_ns = call->duration_ns + call->notes.incl.of[MEASURE_PREEMPTED];
    if (whole_ns > sides->longest_ns) {
        sides->longest = sides->slow.count;
        sides->longest_ns = whole_ns;
    }
    ARRAY_PUSH(&sides->slow, call_values(&call->notes));
}

/* Calls that were slow by waiting say nothing of one that was busy, nor the other way round. */
static Sides take_sides(const ValueSample *sample)
{
    ARRAY(uint64_t) durations = {0};
    ARRAY_EACH(call, &sample->spread)
        ARRAY_PUSH(&durations, call->duration_ns);
    ARRAY_SORT(&durations, compare_durations);
    Sides sides = {.calls_per_usual =
                       (double)sample->count / (double)MAX(durations.count, (size_t)1)};
    size_t middle = durations.count / 2;
    double border_ns =
        durations.count
            ? sqrt((double)durations.items[middle] * (double)sample->slowest.items[0].duration_ns)
            : 0;
    border_ns =
        MAX(border_ns,
            durations.count ? (double)sample->slowest.items[0].duration_ns / TIMES_LARGER : 0);
    ARRAY_EACH(call, &sample->slowest)
        if ((double)call->duration_ns > border_ns &&
            was_mostly_blocked(call) == was_mostly_blocked(sample->slowest.items))
            add_slow(&sides, call);
    ARRAY_EACH(call, &sample->spread)
        if ((double)call->duration_ns <= border_ns)
            ARRAY_PUSH(&sides.usual, call_values(&call->notes));
    ARRAY_FREE(&durations);
    return sides;
}

static void values_of_calls_free(ValuesOfCalls *calls)
{
    ARRAY_EACH(values, calls)
        call_values_free(values);
    ARRAY_FREE(calls);
}

static size_t count_with(const ValuesOfCalls *calls, const Argument *value)
{
    size_t count = 0;
    ARRAY_EACH(values, calls) {
        const Argument *own = call_values_find(values, value->name);
        count += own && string_equal(own->text, value->text);
    }
    return count;
}

static size_t count_distinct(const ValuesOfCalls *calls, const char *name)
{
    StringPool texts = {0};
    ARRAY_EACH(values, calls) {
        const Argument *own = call_values_find(values, name);
        string_pool_add(&texts, own ? own->text : "");
    }
    size_t count = texts.strings.count;
    string_pool_free(&texts);
    return count;
}

static bool explain_by_sharing(const Sides *sides, const Argument *value, Text *reason)
{
    size_t slow = count_with(&sides->slow, value), usual = count_with(&sides->usual, value);
    if ((double)slow < NEARLY_ALL * (double)sides->slow.count ||
        (double)slow < NEARLY_ALL * ((double)slow + (double)usual * sides->calls_per_usual) ||
        (slow == 1 && count_distinct(&sides->usual, value->name) > sides->usual.count / 2))
        return false;
    text_add(reason, slow == 1 ? "no other call seen has that value"
                     : usual   ? "most calls with that value are slow"
                               : "the calls with that value are the slow ones");
    return true;
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE((*(const Argument *const *)a)->number, (*(const Argument *const *)b)->number);
}

static bool explain_by_size(const Sides *sides, const Argument *value, Text *reason)
{
    ARRAY(const Argument *) usual = {0};
    ARRAY_EACH(values, &sides->usual) {
        const Argument *own = call_values_find(values, value->name);
        if (own && own->kind == ARGUMENT_NUMBER)
            ARRAY_PUSH(&usual, own);
    }
    ARRAY_SORT(&usual, compare_numbers);
    bool explains = value->kind == ARGUMENT_NUMBER && usual.count >= FEWEST_USUAL;
    if (explains) {
        long double high = usual.items[usual.count * 9 / 10]->number;
        size_t larger = 0;
        ARRAY_EACH(values, &sides->slow) {
            const Argument *own = call_values_find(values, value->name);
            larger += own && own->number > high;
        }
        /* Among few calls, one that is slow by chance may well have the largest value. */
        explains = high > 0 && value->number >= TIMES_LARGER * high &&
                   value->number > (*ARRAY_LAST(&usual))->number &&
                   (double)larger >= NEARLY_ALL * (double)sides->slow.count;
    }
    if (explains)
        text_addf(reason, "a typical call has %s", usual.items[usual.count / 2]->text);
    ARRAY_FREE(&usual);
    return explains;
}

static char *explanation_by(const Argument *value, const Text *reason)
{
    Text shown = {0};
    argument_show(value, &shown);
    if (shown.length > LONGEST_SHOWN) {
        size_t length = LONGEST_SHOWN;
        while ((shown.data[length] & 0xC0) == 0x80)
            length--;
        text_truncate(&shown, length);
        text_add(&shown, "…");
    }
    char *explanation =
        string_format("%s=%s explains it: %s", value->name, shown.data, reason->data);
    text_free(&shown);
    return explanation;
}

typedef bool Explainer(const Sides *sides, const Argument *value, Text *reason);

/* An address tells a reader nothing, and a result is no cause. */
static char *first_explanation(const Sides *sides, Explainer *explains)
{
    Text reason = {0};
    char *explanation = NULL;
    ARRAY_EACH(value, &sides->slow.items[sides->longest])
        if (!explanation && value->kind != ARGUMENT_POINTER && value->kind != ARGUMENT_MISSING &&
            !argument_is_result(value) && explains(sides, value, &reason))
            explanation = explanation_by(value, &reason);
    text_free(&reason);
    return explanation;
}

/* A size is more likely the cause than a name that came with it. */
static void explain(const ValueSample *sample, ValueFacts *facts)
{
    Sides sides = take_sides(sample);
    char *explanation = NULL;
    if (sides.slow.count && sides.usual.count >= FEWEST_USUAL &&
        !(explanation = first_explanation(&sides, explain_by_size)))
        explanation = first_explanation(&sides, explain_by_sharing);
    facts->explanation = explanation;
    facts->explained_ns = sides.longest_ns;
    values_of_calls_free(&sides.slow);
    values_of_calls_free(&sides.usual);
}

static void add_names(const CallNotes *notes, StringList *names)
{
    CallValues values = call_values(notes);
    ARRAY_EACH(value, &values)
        string_list_add_once(names, value->name);
    call_values_free(&values);
}

ValueFacts *value_sample_facts(const ValueSample *sample)
{
    if (!sample)
        return NULL;
    ValueFacts *facts = NEW(ValueFacts);
    ARRAY_EACH(call, &sample->slowest)
        add_names(&call->notes, &facts->names);
    add_names(&sample->unfinished, &facts->names);
    explain(sample, facts);
    return facts;
}

void value_facts_free(ValueFacts *facts)
{
    if (!facts)
        return;
    string_list_free(&facts->names);
    free(facts->explanation);
    free(facts);
}
