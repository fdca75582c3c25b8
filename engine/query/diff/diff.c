#include "engine/query/diff/diff.h"

#include "engine/query/diff/match.h"

#include <inttypes.h>
#include <math.h>
#include <stddef.h>
#include <stdio.h>

/* With repeated runs, a function below this share of the time cannot fail the gate. */
static const double MIN_GATED_SHARE = 0.01;
/* A change below this many percent is given no cause. */
static const double MIN_EXPLAINED_PERCENT = 2;

/* One interrupt or page fault can cost nearly as much, which a median of repeats leaves out. */
static const double MIN_MEANINGFUL_MS = 0.1;

/* The known values of one figure over a row's runs. */
typedef struct {
    double values[MAX_REPORT_RUNS];
    size_t count;
} Figures;

static Series collect(Figures *figures, const DiffReport *report, const ReportRow *row,
                      size_t offset)
{
    figures->count = 0;
    for (size_t run = 0; run < report->run_count; run++) {
        double value = row ? *(const double *)((const char *)&row->runs[run] + offset) : 0;
        if (!isnan(value))
            figures->values[figures->count++] = value;
    }
    return (Series){figures->values, figures->count};
}

static double median_of(const DiffReport *report, const ReportRow *row, size_t offset)
{
    Figures figures;
    Series series = collect(&figures, report, row, offset);
    return series.count ? series_median(series) : NAN;
}

static Series traced_times(const DiffReport *report)
{
    return (Series){report->traced_ms, report->run_count};
}

static Measuring measuring_of(const DiffReport *report, const ReportRow *row)
{
    return (Measuring){median_of(report, row, offsetof(RunFigures, measuring.error)),
                       median_of(report, row, offsetof(RunFigures, measuring.timed_calls)),
                       median_of(report, row, offsetof(RunFigures, measuring.counted_calls)),
                       median_of(report, row, offsetof(RunFigures, measuring.child_calls)),
                       median_of(report, row, offsetof(RunFigures, measuring.preempted))};
}

static DiffSide side_of(const DiffReport *report, const ReportRow *row)
{
    if (!row)
        return (DiffSide){.per_call = NAN, .units = NAN, .ns_per_unit = NAN};
    DiffSide side = {
        .value = median_of(report, row, offsetof(RunFigures, value)),
        .calls = median_of(report, row, offsetof(RunFigures, calls)),
        .units = median_of(report, row, offsetof(RunFigures, units)),
        .ns_per_unit = median_of(report, row, offsetof(RunFigures, ns_per_unit)),
        .measuring = measuring_of(report, row),
    };
    double self_ms = median_of(report, row, offsetof(RunFigures, self_ms));
    double incl_ms = median_of(report, row, offsetof(RunFigures, incl_ms));
    bool key_is_cost = report->key_adds_up && !string_equal(report->key, "calls");
    side.per_call = side.calls > 0 ? (key_is_cost ? side.value : incl_ms) / side.calls : NAN;
    side.share = (report->key_is_self ? self_ms : incl_ms) / series_median(traced_times(report));
    if (isnan(side.ns_per_unit))
        side.units = NAN;
    return side;
}

/* How far a factor moved in the direction of the whole change, on a scale where factors add. */
static double contribution(double percent, bool grew)
{
    return log1p(percent / 100) * (grew ? 1 : -1);
}

static DiffCause cause_of(const DiffRow *row, const DiffReport *report)
{
    /* In noise, the median of the ratios and the ratio of the medians may point different ways. */
    if (fabs(row->change.percent) < MIN_EXPLAINED_PERCENT || isnan(row->per_call_percent) ||
        row->change.percent * row->delta < 0)
        return CAUSE_NONE;
    bool grew = row->change.percent > 0;
    if (string_equal(report->key, "calls"))
        return grew ? CAUSE_CALLED_MORE : CAUSE_CALLED_LESS;
    if (!isnan(row->per_unit_percent) && !diff_report_is_of_memory(report)) {
        double work = contribution(percent_change(row->base.units, row->current.units), grew);
        if (work > contribution(row->per_unit_percent, grew) &&
            !string_equal(report->key, "ns_per_unit"))
            return grew ? CAUSE_MORE_WORK : CAUSE_LESS_WORK;
        return grew ? CAUSE_SLOWER_PER_UNIT : CAUSE_FASTER_PER_UNIT;
    }
    double calls = report->key_adds_up ? contribution(row->calls_percent, grew) : 0;
    double cost = contribution(row->per_call_percent, grew);
    bool is_by_cost = calls <= 0 || cost > 3 * calls;
    if (!is_by_cost && calls > 3 * cost)
        return grew ? CAUSE_CALLED_MORE : CAUSE_CALLED_LESS;
    if (diff_report_is_of_memory(report) && is_by_cost)
        return grew ? CAUSE_MORE_PER_CALL : CAUSE_LESS_PER_CALL;
    if (diff_report_is_of_memory(report))
        return grew ? CAUSE_CALLED_MORE_AND_MORE_PER_CALL : CAUSE_CALLED_LESS_AND_LESS_PER_CALL;
    if (is_by_cost)
        return grew ? CAUSE_SLOWER : CAUSE_FASTER;
    return grew ? CAUSE_CALLED_MORE_AND_SLOWER : CAUSE_CALLED_LESS_AND_FASTER;
}

/* CAUSE_NONE if the change is more than the way of measuring can explain. */
static DiffCause noise_in(const Diff *diff, const DiffRow *row)
{
    const Measuring *base = &row->base.measuring, *current = &row->current.measuring;
    const DiffReport *report = diff->current;
    /* The median of several runs is that much steadier than one. */
    double runs = (double)MIN(diff->base->run_count, report->run_count);
    double by_chance = sampling_margin(base, current) / sqrt(runs), by_timing = 0;
    if (report->key_measure == MEASURE_WALL || report->key_measure == MEASURE_CPU) {
        bool encloses = !report->key_is_self && (base->child_calls > 0 || current->child_calls > 0);
        by_timing = timing_margin_ms(base, current, diff->calls_timed_once,
                                     encloses ? fmax(row->base.share, row->current.share) : 0);
    }
    if (row->delta == 0 || fabs(row->delta) > by_chance + by_timing)
        return CAUSE_NONE;
    return timing_differs(base, current) || fabs(row->delta) > by_chance ? CAUSE_TIMING
                                                                         : CAUSE_SAMPLING;
}

/* Where counts of calls are exact, a change that follows them is one however small its time. */
static bool is_jitter(const Diff *diff, const DiffRow *row, bool has_exact_calls)
{
    double calls_factor = 1 + row->calls_percent / 100;
    bool follows_calls = row->calls_percent * row->delta > 0 &&
                         fmax(calls_factor, 1 / calls_factor) > 1 + jitter_percent(1) / 100;
    if (diff->query.has_gate || row->delta == 0 ||
        (has_exact_calls &&
         (row->cause == CAUSE_ADDED || row->cause == CAUSE_REMOVED || follows_calls)))
        return false;
    double base = row->base.value - row->base.measuring.preempted;
    double current = row->current.value - row->current.measuring.preempted;
    double percent = percent_change(base, current);
    bool was_preempted = row->base.measuring.preempted > 0 || row->current.measuring.preempted > 0;
    return jitter_explains(&diff->jitter, row->change, row->delta) ||
           (was_preempted &&
            jitter_explains(&diff->jitter, (Change){percent, percent, percent}, current - base));
}

bool diff_row_is_noise(const DiffRow *row)
{
    return row->cause == CAUSE_SAMPLING || row->cause == CAUSE_TIMING || row->cause == CAUSE_NOISE;
}

bool diff_adds_unhooked(const Diff *diff)
{
    const DiffReport *sides[] = {diff->base, diff->current};
    for (size_t i = 0; diff->current->has_unhooked && i < COUNT_OF(sides); i++)
        ARRAY_EACH(row, &sides[i]->rows)
            if (!row->has_hooks)
                return true;
    return false;
}

bool diff_is_blurred_by_preemption(const Diff *diff)
{
    const DiffSide *base = &diff->key_total.base, *current = &diff->key_total.current;
    return 100 * (base->measuring.preempted + current->measuring.preempted) >
           diff->query.fail_over / 2 * (base->value + current->value);
}

static Verdict judge(const Diff *diff, Change change)
{
    if (!diff->query.has_gate)
        return VERDICT_PASS;
    if (diff->has_intervals)
        return change_verdict(change, diff->query.fail_over);
    return change.percent > diff->query.fail_over ? VERDICT_REGRESSION : VERDICT_PASS;
}

/* A process that has only just become long enough to be listed brings all of its time at once. */
static Verdict allow_for_unlisted(const Diff *diff, const DiffRow *row, Verdict verdict)
{
    double unlisted_ms =
        conditions_unlisted_ms(&diff->base->conditions, &diff->current->conditions);
    bool is_explained =
        unlisted_ms > 0 &&
        percent_change(row->base.value + unlisted_ms, row->current.value) <= diff->query.fail_over;
    return is_explained ? MIN(verdict, VERDICT_INCONCLUSIVE) : verdict;
}

static double larger_value(const DiffRow *row)
{
    return fmax(row->base.value, row->current.value);
}

/* A function that takes no time may still take all the memory. */
static Verdict verdict_of(const Diff *diff, const DiffRow *row)
{
    bool is_of_memory = diff_report_is_of_memory(diff->current);
    bool is_small = is_of_memory
                        ? larger_value(row) <= MIN_GATED_SHARE * larger_value(&diff->key_total)
                        : fmax(row->base.share, row->current.share) < MIN_GATED_SHARE;
    /* A new name may be a renamed or extracted function, so it fails only along with the total. */
    if (row->cause == CAUSE_ADDED)
        return is_small ? VERDICT_PASS : (is_of_memory ? &diff->key_total : &diff->total)->verdict;
    if (row->cause == CAUSE_REMOVED || (is_small && diff->has_intervals))
        return VERDICT_PASS;
    if (row->cause == CAUSE_TIMING || (row->cause == CAUSE_SAMPLING && is_small))
        return VERDICT_PASS;
    Verdict verdict = judge(diff, row->change);
    return row->cause == CAUSE_SAMPLING ? MIN(verdict, VERDICT_INCONCLUSIVE) : verdict;
}

/* False if a side that has the function lacks the key for it. */
static bool compare_pair(const Diff *diff, RowPair pair, DiffRow *row)
{
    Figures base_figures, current_figures;
    Series base = collect(&base_figures, diff->base, pair.base, offsetof(RunFigures, value));
    Series current =
        collect(&current_figures, diff->current, pair.current, offsetof(RunFigures, value));
    const ReportRow *named = pair.current ? pair.current : pair.base;
    if (!named || !base.count || !current.count)
        return false;
    *row = (DiffRow){.function = named->function,
                     .location = named->location,
                     .id = pair.current ? pair.current->id : NO_ID,
                     .base = side_of(diff->base, pair.base),
                     .current = side_of(diff->current, pair.current),
                     .change = change_between(base, current)};
    row->delta = row->current.value - row->base.value;
    row->calls_percent = percent_change(row->base.calls, row->current.calls);
    row->per_call_percent = percent_change(row->base.per_call, row->current.per_call);
    row->per_unit_percent = percent_change(row->base.ns_per_unit, row->current.ns_per_unit);
    row->cause = !pair.base      ? CAUSE_ADDED
                 : !pair.current ? CAUSE_REMOVED
                                 : cause_of(row, diff->current);
    row->may_be_cut =
        (!pair.base && diff->base->rows_omitted) || (!pair.current && diff->current->rows_omitted);
    DiffCause noise = row->may_be_cut ? CAUSE_NONE : noise_in(diff, row);
    row->cause = noise != CAUSE_NONE                        ? noise
                 : is_jitter(diff, row, !named->is_library) ? CAUSE_NOISE
                                                            : row->cause;
    /* Only the calls that happened to wait are counted, and a gate on counts is meant to be exact.
     */
    bool is_by_chance = named->is_library && string_equal(diff->current->key, "calls");
    row->verdict = is_by_chance ? VERDICT_PASS : verdict_of(diff, row);
    if (!named->has_hooks && measure_is_time(diff->current->key_measure))
        row->verdict = allow_for_unlisted(diff, row, row->verdict);
    /* What samples leave in doubt of code without hooks, its callers' times settle. */
    if (row->verdict == VERDICT_INCONCLUSIVE && diff->current->has_unhooked && !named->has_hooks &&
        row->current.measuring.error > 0)
        row->verdict = VERDICT_PASS;
    return true;
}

static DiffRow compare_totals(const Diff *diff, Series base, Series current)
{
    DiffRow total = {.function = "traced time",
                     .location = "",
                     .id = NO_ID,
                     .base = {series_median(base), NAN, NAN, NAN, NAN, 1},
                     .current = {series_median(current), NAN, NAN, NAN, NAN, 1},
                     .change = change_between(base, current),
                     .calls_percent = NAN,
                     .per_call_percent = NAN,
                     .per_unit_percent = NAN};
    total.delta = total.current.value - total.base.value;
    total.verdict = judge(diff, total.change);
    return total;
}

static Series sum_of_rows(Figures *sums, const DiffReport *report, size_t offset)
{
    *sums = (Figures){.count = report->run_count};
    ARRAY_EACH(row, &report->rows)
        for (size_t run = 0; run < report->run_count; run++)
            sums->values[run] += fmax(0, *(const double *)((const char *)&row->runs[run] + offset));
    return (Series){sums->values, sums->count};
}

static Series most_of_rows(Figures *most, const DiffReport *report)
{
    *most = (Figures){.count = report->run_count};
    ARRAY_EACH(row, &report->rows)
        for (size_t run = 0; run < report->run_count; run++)
            most->values[run] = fmax(most->values[run], row->runs[run].value);
    return (Series){most->values, most->count};
}

static double preempted_in(const DiffReport *report)
{
    Figures sums;
    return series_median(sum_of_rows(&sums, report, offsetof(RunFigures, measuring.preempted)));
}

static void compare_wholes(Diff *diff)
{
    const DiffReport *base = diff->base, *current = diff->current;
    diff->key_total = diff->total = compare_totals(diff, traced_times(base), traced_times(current));
    diff->total.verdict = allow_for_unlisted(diff, &diff->total, diff->total.verdict);
    bool is_ms = string_ends_with(current->key, "_ms");
    DiffRow *whole = &diff->key_total;
    Figures base_sums, sums;
    if (current->key_is_self) {
        *whole = compare_totals(diff, sum_of_rows(&base_sums, base, offsetof(RunFigures, value)),
                                sum_of_rows(&sums, current, offsetof(RunFigures, value)));
        whole->base.measuring.preempted = preempted_in(base);
        whole->current.measuring.preempted = preempted_in(current);
    } else if (diff_report_is_of_memory(current)) {
        *whole = compare_totals(diff, most_of_rows(&base_sums, base), most_of_rows(&sums, current));
    }
    double larger = current->key_is_self || is_ms ? larger_value(whole) : 0;
    size_t runs = MIN(base->run_count, current->run_count);
    double least_ms = MIN_MEANINGFUL_MS / (runs >= RUNS_FOR_CONFIDENCE ? 10 : 1);
    diff->jitter =
        (Jitter){runs, current->key_is_unsteady, is_ms ? least_ms : 0, larger * MIN_GATED_SHARE};
    whole->cause = is_jitter(diff, whole, true) ? CAUSE_NOISE : CAUSE_NONE;
}

static int compare_rows(const void *left, const void *right)
{
    const DiffRow *a = left, *b = right;
    int order = COMPARE(b->verdict, a->verdict);
    if (!order)
        order = COMPARE(diff_row_is_noise(a), diff_row_is_noise(b));
    if (!order)
        order = COMPARE(fabs(b->delta), fabs(a->delta));
    if (!order)
        order = strcmp(a->function, b->function);
    return order ? order : strcmp(a->location, b->location);
}

/* True if its run is not whole. */
static bool warn_of_report(Diff *diff, const DiffReport *report, const DiffReport *other)
{
    if (report->rows_omitted)
        string_list_addf(&diff->warnings,
                         "%s was cut by --top and lacks %" PRIu64
                         " of its functions; make it with --top 0",
                         report->name, report->rows_omitted);
    Shortfall shortfall = conditions_shortfall(&report->conditions, &other->conditions);
    if (shortfall.why)
        string_list_addf(&diff->warnings, "%s %s, so its figures cover only part of the work",
                         report->name, shortfall.why);
    bool is_partial = shortfall.why;
    free(shortfall.why);
    return is_partial;
}

/* A run that did less work would look like an improvement. */
static bool require_whole(const DiffReport *report, const DiffReport *other, Error *error)
{
    Shortfall shortfall = conditions_shortfall(&report->conditions, &other->conditions);
    if (!shortfall.why)
        return true;
    error_set(error, ERROR_BAD_INPUT, "%s %s, so the gate cannot judge it", report->name,
              shortfall.why);
    free(shortfall.why);
    return error_hint(error, "%s; or compare without --fail-over", shortfall.next_step);
}

/* Small parts of what the gate has judged with their callers come and go by chance. */
static bool is_part_of_callers(const Diff *diff, RowPair pair, const DiffRow *row)
{
    return diff->current->has_unhooked && !(pair.current ? pair.current : pair.base)->has_hooks &&
           row->verdict == VERDICT_PASS &&
           fmax(row->base.share, row->current.share) < MIN_GATED_SHARE;
}

static void compare_functions(Diff *diff)
{
    RowPairs pairs = diff_match_rows(diff->base, diff->current);
    ARRAY_EACH(pair, &pairs) {
        Measuring base = measuring_of(diff->base, pair->base);
        Measuring current = measuring_of(diff->current, pair->current);
        diff->calls_timed_once += calls_timed_once(&base, &current);
    }
    size_t in_both = 0;
    ARRAY_EACH(pair, &pairs) {
        DiffRow row;
        if (!compare_pair(diff, *pair, &row) || !regex_matches(diff->query.filter, row.function))
            continue;
        in_both += pair->base && pair->current;
        if (fabs(row.delta) < diff->query.threshold || is_part_of_callers(diff, *pair, &row))
            continue;
        diff->regressions += row.verdict == VERDICT_REGRESSION;
        diff->inconclusive += row.verdict == VERDICT_INCONCLUSIVE;
        diff->verdict = MAX(diff->verdict, row.verdict);
        ARRAY_PUSH(&diff->rows, row);
    }
    ARRAY_FREE(&pairs);
    ARRAY_SORT(&diff->rows, compare_rows);
    if (!in_both)
        string_list_addf(&diff->warnings, "the reports have no %sfunction in common",
                         diff->query.filter ? "matching " : "");
}

Diff *diff_create(const DiffReport *base, const DiffReport *current, const DiffQuery *query,
                  Error *error)
{
    if (base->is_sampled != current->is_sampled) {
        error_set(error, ERROR_UNSUPPORTED, "%s is sampled and %s is exact, so they do not compare",
                  (base->is_sampled ? base : current)->name,
                  (base->is_sampled ? current : base)->name);
        error_hint(error, "record both in the same way");
        return NULL;
    }
    if (query->has_gate &&
        !(require_whole(base, current, error) && require_whole(current, base, error)))
        return NULL;
    Diff *diff = NEW(Diff);
    *diff = (Diff){.base = base, .current = current, .query = *query};
    diff->has_intervals = base->run_count > 1 && current->run_count > 1;
    compare_wholes(diff);
    diff->base_is_partial = warn_of_report(diff, base, current);
    diff->current_is_partial = warn_of_report(diff, current, base);
    conditions_compare(&base->conditions, &current->conditions, &diff->warnings);
    if (!current->has_unhooked &&
        conditions_differ_in_waits(&base->conditions, &current->conditions))
        string_list_add(&diff->warnings,
                        "the older report counts a wait in its caller's self time, and the other "
                        "as a call; record it again, or use --key incl_ms");
    if (diff->has_intervals && MIN(base->run_count, current->run_count) < RUNS_FOR_CONFIDENCE)
        string_list_add(&diff->warnings, "so few runs say little of the noise; use --repeat 7");
    compare_functions(diff);
    return diff;
}

void diff_free(Diff *diff)
{
    if (!diff)
        return;
    ARRAY_FREE(&diff->rows);
    string_list_free(&diff->warnings);
    free(diff);
}

const char *diff_cause_name(const DiffRow *row)
{
    static const char *const names[] = {
        [CAUSE_NONE] = "",
        [CAUSE_ADDED] = "new",
        [CAUSE_REMOVED] = "gone",
        [CAUSE_CALLED_MORE] = "called more",
        [CAUSE_CALLED_LESS] = "called less",
        [CAUSE_SLOWER] = "slower per call",
        [CAUSE_FASTER] = "faster per call",
        [CAUSE_CALLED_MORE_AND_SLOWER] = "called more and slower",
        [CAUSE_CALLED_LESS_AND_FASTER] = "called less and faster",
        [CAUSE_MORE_PER_CALL] = "more per call",
        [CAUSE_LESS_PER_CALL] = "less per call",
        [CAUSE_CALLED_MORE_AND_MORE_PER_CALL] = "called more, more per call",
        [CAUSE_CALLED_LESS_AND_LESS_PER_CALL] = "called less, less per call",
        [CAUSE_MORE_WORK] = "more work",
        [CAUSE_LESS_WORK] = "less work",
        [CAUSE_SLOWER_PER_UNIT] = "slower per unit",
        [CAUSE_FASTER_PER_UNIT] = "faster per unit",
        [CAUSE_SAMPLING] = "within sampling error",
        [CAUSE_TIMING] = "no change: timed differently",
        [CAUSE_NOISE] = "within noise",
    };
    if (row->may_be_cut)
        return row->cause == CAUSE_ADDED ? "new or cut" : "gone or cut";
    return names[row->cause];
}

Figure format_percent_change(double percent)
{
    Figure figure = {"-"};
    if (!isnan(percent))
        snprintf(figure.text, sizeof figure.text, fabs(percent) < 1000 ? "%+.1f%%" : "%+.0f%%",
                 fabs(percent) < 0.05 ? 0 : percent);
    return figure;
}

Figure diff_format_amount(const DiffReport *report, double amount)
{
    double scale = measure_is_time(report->key_measure) ? (double)NS_PER_MS : 1;
    return format_measure(report->key_measure, (uint64_t)llround(fmin(fabs(amount) * scale, 9e18)));
}
