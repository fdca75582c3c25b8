#include "engine/query/diff/report.h"

#include "engine/base/counter_event.h"
#include "engine/base/files.h"
#include "engine/base/json_member.h"
#include "engine/base/nearest.h"
#include "engine/base/units.h"
#include "engine/base/utf8.h"
#include "engine/query/estimates.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <math.h>

static const size_t MAX_REPORT_BYTES = (size_t)1 << 30;
static const size_t MAX_ROW_RUNS = (size_t)1 << 23;

/* The keys that a counter gives, by their ending, and the member that holds each. */
static const struct {
    const char *suffix, *member;
} counter_keys[] = {{"", "total"}, {"_per_call", "per_call"}, {"_self", "self"}};

static bool key_adds_up(const char *key)
{
    return !string_ends_with(key, "_ns") && !string_ends_with(key, "_per_call") &&
           !string_equal(key, "max_ms") && !string_equal(key, "ns_per_unit");
}

static bool key_is_unsteady(const char *key)
{
    static const char *const parts[] = {"_ms",   "_ns",    "ns_per", "samples",
                                        "clock", "cycles", "misses"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(key, parts[i]))
            return true;
    return false;
}

static Measure measure_of_key(const char *key)
{
    Measure measure = 0;
    while (measure < MEASURE_COUNTER && !string_equal(key, measure_spec(measure)->self_key) &&
           !string_equal(key, measure_spec(measure)->incl_key))
        measure++;
    return measure;
}

static DiffReport *report_create(const char *name, const char *key, size_t run_count)
{
    DiffReport *report = NEW(DiffReport);
    report->name = string_pool_add(&report->strings, name);
    report->key = string_pool_add(&report->strings, key);
    report->key_adds_up = key_adds_up(key);
    report->key_is_unsteady = key_is_unsteady(key);
    report->key_measure = measure_of_key(key);
    report->key_is_self =
        strstr(key, "self") || string_equal(key, measure_spec(report->key_measure)->self_key);
    report->run_count = run_count;
    report->traced_ms = memory_alloc(run_count, sizeof *report->traced_ms);
    return report;
}

void diff_report_free(DiffReport *report)
{
    if (!report)
        return;
    ARRAY_EACH(row, &report->rows)
        free(row->runs);
    ARRAY_FREE(&report->rows);
    report_paths_free(&report->paths);
    string_pool_free(&report->strings);
    conditions_free(&report->conditions);
    free(report->traced_ms);
    free(report);
}

static uint32_t printable_id(DiffReport *report, const char *string)
{
    Text printable = {0};
    text_add_printable(&printable, string, strlen(string));
    uint32_t id = string_pool_id(&report->strings, text_string(&printable), printable.length);
    text_free(&printable);
    return id;
}

/* Finds the row, or adds it with no calls in any run. */
static ReportRow *report_row(DiffReport *report, IdMap *index, const char *function,
                             const char *location)
{
    uint32_t name = printable_id(report, function), place = printable_id(report, location);
    uint32_t found = id_map_get(index, id_pair(name, place));
    if (found != NO_ID && found < report->rows.count)
        return &report->rows.items[found];
    id_map_put(index, id_pair(name, place), (uint32_t)report->rows.count);
    ReportRow row = {report->strings.strings.items[name], report->strings.strings.items[place],
                     NO_ID, memory_alloc(report->run_count, sizeof(RunFigures))};
    for (size_t run = 0; run < report->run_count; run++) {
        row.runs[run].value = report->key_adds_up ? 0 : NAN;
        row.runs[run].ns_per_unit = NAN;
    }
    ARRAY_PUSH(&report->rows, row);
    return ARRAY_LAST(&report->rows);
}

/* The Python tool gives a row to each copy of a function, such as an inline one of a header. */
static void add_figures(const DiffReport *report, RunFigures *sum, RunFigures figures)
{
    sum->value = report->key_adds_up ? sum->value + figures.value : fmax(sum->value, figures.value);
    sum->calls += figures.calls;
    sum->self_ms += figures.self_ms;
    sum->incl_ms += figures.incl_ms;
    sum->units += figures.units;
    sum->ns_per_unit = fmax(sum->ns_per_unit, figures.ns_per_unit);
    sum->measuring.error = hypot(sum->measuring.error, figures.measuring.error);
    sum->measuring.timed_calls += figures.measuring.timed_calls;
    sum->measuring.counted_calls += figures.measuring.counted_calls;
    sum->measuring.child_calls += figures.measuring.child_calls;
    sum->measuring.preempted += figures.measuring.preempted;
}

/* The sampling error of the key. A count of samples tells its own. */
static double key_error(const DiffReport *report, double value, SamplingError error)
{
    if (report->key_measure == MEASURE_SAMPLES)
        return sqrt(fmax(value, 0) + 1);
    if (report->key_measure == MEASURE_WALL)
        return ns_to_ms(report->key_is_self ? error.self_ns : error.incl_ns);
    if (report->key_measure == MEASURE_CPU)
        return ns_to_ms(report->key_is_self ? error.cpu_ns : error.incl_cpu_ns);
    return 0;
}

/* A percentile of no calls is stored as 0, and is no figure. */
static double known_value(const DiffReport *report, double value, double timed_calls)
{
    bool is_duration = string_ends_with(report->key, "_ns") || string_equal(report->key, "max_ms");
    return is_duration && timed_calls == 0 ? NAN : value;
}

static double number(const cJSON *object, const char *name)
{
    return cJSON_GetNumberValue(member(object, name));
}

static bool is_counter_key(const char *key, const char *event, const char *suffix)
{
    if (!string_ends_with(key, suffix))
        return false;
    char *name = string_copy_bytes(key, strlen(key) - strlen(suffix));
    bool matches = perf_event_names_match(name, event);
    free(name);
    return matches;
}

static double key_value(const cJSON *row, const char *key)
{
    if (member(row, key))
        return number(row, key);
    const cJSON *counters = member(row, "counters");
    for (const cJSON *counter = counters ? counters->child : NULL; counter; counter = counter->next)
        for (size_t i = 0; counter->string && i < COUNT_OF(counter_keys); i++)
            if (is_counter_key(key, counter->string, counter_keys[i].suffix))
                return number(counter, counter_keys[i].member);
    return NAN;
}

static void list_keys(const cJSON *row, StringList *keys)
{
    for (const cJSON *field = row->child; field && keys->count < 64; field = field->next)
        if (cJSON_IsNumber(field))
            string_list_add_once(keys, field->string);
    const cJSON *counters = member(row, "counters");
    for (const cJSON *counter = counters ? counters->child : NULL; counter; counter = counter->next)
        for (size_t i = 0; counter->string && keys->count < 64 && i < COUNT_OF(counter_keys); i++) {
            char *key = string_format("%s%s", counter->string, counter_keys[i].suffix);
            string_list_add_once(keys, key);
            free(key);
        }
}

static bool require_key(const DiffReport *report, const cJSON *rows, Error *error)
{
    if (!rows->child)
        return error_set(error, ERROR_BAD_INPUT, "%s has no functions to compare", report->name);
    for (const cJSON *row = rows->child; row; row = row->next)
        if (!isnan(key_value(row, report->key)))
            return true;
    StringList keys = {0};
    for (const cJSON *row = rows->child; row; row = row->next)
        list_keys(row, &keys);
    Nearest nearest = {.word = report->key};
    ARRAY_EACH(key, &keys)
        nearest_offer(&nearest, *key);
    char *known = string_list_join(&keys, ", ");
    error_set(error, ERROR_USAGE, "no function in %s has the key '%s'", report->name, report->key);
    for (Measure measure = 0; measure < MEASURE_COUNTER; measure++)
        if (string_equal(report->key, measure_spec(measure)->name) &&
            string_list_has(&keys, measure_spec(measure)->self_key))
            nearest.best = measure_spec(measure)->self_key;
    if (diff_report_is_of_memory(report))
        error_hint(error, "record it with `callsight run --memory`");
    else if (nearest.best)
        error_hint(error, "did you mean %s?", nearest.best);
    else
        error_hint(error, "its keys are %s", known);
    free(known);
    string_list_free(&keys);
    return false;
}

static bool not_a_report(const char *path, const char *why, Error *error)
{
    error_set(error, ERROR_BAD_INPUT, "%s is not a report: %s", path, why);
    return error_hint(error, "make one with `callsight analyze --format json --top 0`");
}

static bool is_figure(double value)
{
    return value >= 0 && value < 1e100;
}

/* A figure of the wrong type would otherwise drop its function from the gate without a word. */
static bool row_is_sound(const cJSON *row, const char *key)
{
    const char *const figures[] = {"calls", "self_ms", "incl_ms", "value_sum"};
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        const cJSON *field = member(row, figures[i]);
        if (field && !cJSON_IsNull(field) && !is_figure(cJSON_GetNumberValue(field)))
            return false;
    }
    double value = key_value(row, key);
    return cJSON_IsString(member(row, "function")) && (isnan(value) || is_figure(value));
}

static double figure_or_zero(const cJSON *row, const char *name)
{
    return is_figure(number(row, name)) ? number(row, name) : 0;
}

static uint64_t error_ns(const cJSON *row, const char *name)
{
    return (uint64_t)fmin(figure_or_zero(row, name) * (double)NS_PER_MS, 1e18);
}

/* The object that holds the row's self figures, as the report is to have them. */
static const cJSON *self_figures(const DiffReport *report, const cJSON *row)
{
    const cJSON *with_unhooked = member(row, "with_unhooked");
    return report->has_unhooked && is_figure(number(with_unhooked, report->key)) &&
                   is_figure(number(with_unhooked, "self_ms"))
               ? with_unhooked
               : row;
}

static Measuring read_measuring(const DiffReport *report, const cJSON *row, double value)
{
    const cJSON *self = self_figures(report, row);
    double calls = figure_or_zero(row, "calls");
    bool is_counted = string_equal(cJSON_GetStringValue(member(row, "timing")), "counted");
    double timed = is_counted ? fmin(figure_or_zero(row, "timed_calls"), calls) : calls;
    SamplingError error = {error_ns(self, "self_error_ms"), error_ns(row, "incl_error_ms"),
                           error_ns(self, "cpu_error_ms"), error_ns(row, "incl_cpu_error_ms")};
    const MeasureSpec *spec = measure_spec(MEASURE_PREEMPTED);
    double preempted = figure_or_zero(self, report->key_is_self ? spec->self_key : spec->incl_key);
    return (Measuring){key_error(report, value, error), timed, calls - timed,
                       figure_or_zero(row, "child_calls"),
                       report->key_measure == MEASURE_WALL ? preempted : 0};
}

static bool read_run(DiffReport *report, IdMap *index, size_t run, const cJSON *json, Error *error)
{
    const cJSON *rows = member(json, "rows");
    if (!cJSON_IsArray(rows))
        return not_a_report(report->name, "it has no list of rows", error);
    double self_sum = 0;
    for (const cJSON *row = rows->child; row; row = row->next) {
        if (!row_is_sound(row, report->key))
            return not_a_report(report->name, "a row has no name, or a bad figure", error);
        if (report->rows.count * report->run_count > MAX_ROW_RUNS)
            return not_a_report(report->name, "it has too many rows and runs", error);
        const char *location = cJSON_GetStringValue(member(row, "location"));
        ReportRow *target = report_row(report, index, member(row, "function")->valuestring,
                                       location ? location : "");
        target->is_library = string_equal(cJSON_GetStringValue(member(row, "kind")), "library");
        target->has_hooks = !target->is_library &&
                            !string_equal(cJSON_GetStringValue(member(row, "timing")), "sampled");
        const cJSON *self = self_figures(report, row);
        RunFigures figures = {key_value(self, report->key), number(row, "calls"),
                              number(self, "self_ms"),      number(row, "incl_ms"),
                              number(row, "value_sum"),     number(row, "ns_per_unit")};
        figures.value = known_value(report, figures.value, number(row, "timed_calls"));
        figures.measuring = read_measuring(report, row, figures.value);
        add_figures(report, &target->runs[run], figures);
        self_sum += figure_or_zero(row, "self_ms");
    }
    double traced_ms = number(json, "traced_ms");
    report->traced_ms[run] = is_figure(traced_ms) ? traced_ms : self_sum;
    return true;
}

static void read_header(DiffReport *report, const cJSON *json)
{
    report->is_sampled = cJSON_IsTrue(member(json, "sampled"));
    report->conditions = conditions_of_json(json);
    const cJSON *paths = member(json, "paths");
    const char *key = report->key_measure < MEASURE_COUNTER
                          ? measure_spec(report->key_measure)->self_key
                          : report->key;
    if (report->key_is_self || report->key_measure < MEASURE_COUNTER)
        report->paths = report_paths_of_json(paths, key);
    double omitted = number(json, "rows_omitted");
    if (!member(json, "rows_omitted")) /* the Python tool's */
        omitted = number(json, "functions") - cJSON_GetArraySize(member(json, "rows"));
    if (omitted > 0)
        report->rows_omitted = (uint64_t)fmin(omitted, UINT32_MAX);
}

static DiffReport *report_from_json(const cJSON *json, const char *path, const char *key,
                                    bool is_for_gate, Error *error)
{
    const cJSON *runs = member(json, "runs");
    size_t run_count = cJSON_IsArray(runs) ? (size_t)cJSON_GetArraySize(runs) : 0;
    if (run_count > MAX_REPORT_RUNS) {
        error_set(error, ERROR_BAD_INPUT, "%s has more than %d runs", path, MAX_REPORT_RUNS);
        return NULL;
    }
    DiffReport *report = report_create(path, key, MAX(run_count, 1));
    read_header(report, json);
    report->has_unhooked = is_for_gate && !report->is_sampled && report->key_is_self &&
                           report->key_measure < MEASURE_COUNTER &&
                           measure_is_time(report->key_measure);
    if (run_count)
        report->rows_omitted = 0; /* the rows of runs are never cut */
    IdMap index = {0};
    const cJSON *first = run_count ? runs->child : json;
    bool ok = true;
    size_t position = 0;
    for (const cJSON *run = first; ok && run; run = run->next)
        ok = read_run(report, &index, position++, run, error);
    id_map_free(&index);
    if (ok && require_key(report, member(first, "rows"), error))
        return report;
    diff_report_free(report);
    return NULL;
}

static void explain_bad_json(const char *path, const Text *text, const char *fault, Error *error)
{
    size_t line = 1;
    for (const char *at = text_string(text); text->length && at < fault; at++)
        line += *at == '\n';
    char *why = string_format("line %zu is not valid JSON", line);
    not_a_report(path, text->length ? why : "it is empty", error);
    free(why);
}

static DiffReport *load(const char *path, const char *key, bool is_for_gate, Error *error)
{
    if (path_is_folder(path)) {
        not_a_report(path, "it is a folder", error);
        return NULL;
    }
    Text text = {0};
    DiffReport *report = NULL;
    if (file_read(path, MAX_REPORT_BYTES, &text, error)) {
        const char *end = NULL;
        errno = 0;
        cJSON *json = cJSON_ParseWithLengthOpts(text_string(&text), text.length + 1, &end, true);
        if (json)
            report = report_from_json(json, path, key, is_for_gate, error);
        else if (errno == ENOMEM)
            error_from_errno(error, "cannot read %s", path);
        else
            explain_bad_json(path, &text, end, error);
        cJSON_Delete(json);
    }
    text_free(&text);
    return report;
}

DiffReport *diff_report_load(const char *path, const char *key, Error *error)
{
    return load(path, key, false, error);
}

DiffReport *diff_report_load_for_gate(const char *path, const char *key, Error *error)
{
    return load(path, key, true, error);
}

/* MEASURE_COUNT for a key that is no measure's. */
static Measure measure_in_profile(const Profile *profile, const char *key)
{
    for (size_t i = 0; i < profile->info.counter_count; i++)
        if (is_counter_key(key, profile->info.counter_names[i], "_self"))
            return counter_measure(i);
    return measure_of_key(key) < MEASURE_COUNTER ? measure_of_key(key) : MEASURE_COUNT;
}

static bool profile_value(const Profile *profile, const FunctionStats *stats, const char *key,
                          double *value)
{
    Measure measure = measure_in_profile(profile, key);
    if (measure < MEASURE_COUNT) {
        bool is_self = !string_equal(key, measure_spec(measure)->incl_key);
        *value = report_amount(measure, is_self ? function_self(stats, measure)
                                                : function_incl(stats, measure));
        return true;
    }
    const struct {
        const char *key;
        double value;
    } figures[] = {{"calls", stats->timing == TIMING_SAMPLED ? NAN : (double)stats->calls},
                   {"p50_ns", (double)stats->p50_ns},
                   {"p99_ns", (double)stats->p99_ns},
                   {"max_ns", (double)stats->max_ns}};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (string_equal(key, figures[i].key)) {
            *value = figures[i].value;
            return true;
        }
    return false;
}

DiffReport *diff_report_of_profile(const Profile *profile, const char *key, Error *error)
{
    double value;
    if (!profile_value(profile, &(FunctionStats){.marked = &no_marked_sums}, key, &value)) {
        error_set(error, ERROR_USAGE, "a loaded profile cannot be compared by '%s'", key);
        return NULL;
    }
    DiffReport *report = report_create("this run", key, 1);
    report->is_sampled = profile->info.mode == MODE_SAMPLED;
    report->conditions = conditions_of_profile(profile);
    report->traced_ms[0] = ns_to_ms(profile->traced_ns);
    Measure measure = measure_in_profile(profile, key);
    if (measure < MEASURE_COUNT)
        report->paths = report_paths_of_profile(profile, measure, NULL);
    SamplingError *errors = query_sampling_errors(profile);
    IdMap index = {0};
    ARRAY_EACH(stats, &profile->functions) {
        if (!stats->identity || !profile_value(profile, stats, key, &value))
            continue;
        if (measure >= MEASURE_COUNTER && measure < MEASURE_COUNT && !function_incl(stats, measure))
            continue;
        const MarkedSums *marked = stats->marked;
        double units = marked->value_sum ? (double)marked->value_sum : NAN;
        ReportRow *row =
            report_row(report, &index, stats->identity->name, stats->identity->location);
        row->id = (FunctionId)(stats - profile->functions.items);
        row->is_library = stats->identity->kind == FUNCTION_LIBRARY;
        row->has_hooks = function_has_hooks(stats);
        uint64_t timed = function_hooked_calls(stats);
        Measuring measuring = {key_error(report, value, errors[row->id]), (double)timed,
                               (double)subtract_or_zero(stats->calls, timed),
                               (double)stats->child_calls};
        if (measure == MEASURE_WALL)
            measuring.preempted =
                ns_to_ms(report->key_is_self ? function_self(stats, MEASURE_PREEMPTED)
                                             : function_incl(stats, MEASURE_PREEMPTED));
        add_figures(report, row->runs,
                    (RunFigures){known_value(report, value, (double)stats->timed_calls),
                                 function_has_calls(profile, stats) ? (double)stats->calls : NAN,
                                 ns_to_ms(stats->self_ns), ns_to_ms(stats->incl_ns), units,
                                 (double)marked->valued_ns / units, measuring});
    }
    free(errors);
    id_map_free(&index);
    return report;
}

void diff_report_link(DiffReport *report, const Profile *profile)
{
    IdMap ids = {0};
    ARRAY_EACH(stats, &profile->functions)
        if (stats->identity)
            id_map_put(&ids,
                       id_pair(printable_id(report, stats->identity->name),
                               printable_id(report, stats->identity->location)),
                       (FunctionId)(stats - profile->functions.items));
    ARRAY_EACH(row, &report->rows)
        row->id = id_map_get(&ids, id_pair(printable_id(report, row->function),
                                           printable_id(report, row->location)));
    id_map_free(&ids);
}

void diff_report_rename(DiffReport *report, const char *name)
{
    report->name = string_pool_add(&report->strings, name);
}
