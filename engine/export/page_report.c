/* The figures that the page shows. page/types.js describes them. */
#include "engine/export/page.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/base/units.h"
#include "engine/export/filters.h"
#include "engine/query/call_sites.h"
#include "engine/query/estimates.h"
#include "engine/query/findings.h"
#include "engine/query/functions.h"
#include "engine/query/names.h"
#include "engine/query/tree.h"

#include <inttypes.h>

enum {
    MAX_PAGE_PATHS = 100000, /* keeps the file at a few megabytes, whatever the trace */
    LONGEST_WHOLE_NAME = 64, /* in the table and the graph; the details show any name whole */
};

typedef struct {
    const Profile *profile;
    Regex *filter;
    Measure measure;
    JsonWriter *json;
    bool *is_mentioned; /* by FunctionId: on a path or at a call site that was written */
} PageReport;

static void write_function_id(PageReport *page, FunctionId function)
{
    bool is_function = profile_function(page->profile, function);
    if (is_function)
        page->is_mentioned[function] = true;
    json_number(page->json, NULL, is_function ? (double)function : -1);
}

/* The least time that a path needs in order to be written. */
static uint64_t path_threshold(const CallTree *tree)
{
    for (uint64_t threshold = 0;; threshold = 2 * threshold + 1) {
        size_t kept = 0;
        ARRAY_EACH(node, tree)
            kept += node->total >= threshold;
        if (kept <= MAX_PAGE_PATHS || threshold == UINT64_MAX)
            return threshold;
    }
}

static void write_paths(PageReport *page)
{
    CallTree tree =
        query_tree(page->profile, &(TreeQuery){.filter = page->filter, .measure = page->measure});
    uint64_t threshold = path_threshold(&tree);
    size_t written = 0;
    bool is_kept = true;
    json_begin_array(page->json, "paths");
    for (uint32_t at = 0; at != NO_ID; at = tree_next(&tree, at, 0, is_kept)) {
        const TreeNode *node = &tree.items[at];
        is_kept = at == 0 || node->total >= threshold;
        if (!is_kept)
            continue;
        json_begin_array(page->json, NULL);
        json_integer(page->json, NULL, node->depth);
        write_function_id(page, node->function);
        json_integer(page->json, NULL, node->total);
        json_integer(page->json, NULL, node->self);
        json_integer(page->json, NULL, node->calls);
        json_end_array(page->json);
        written++;
    }
    json_end_array(page->json);
    json_integer(page->json, "pathsOmitted", tree.count - written);
    ARRAY_FREE(&tree);
}

static void write_call_sites(PageReport *page)
{
    CallSiteList sites = query_call_sites(page->profile, page->filter, 0);
    json_begin_array(page->json, "sites");
    ARRAY_EACH(entry, &sites) {
        const CallSiteStats *site = *entry;
        json_begin_array(page->json, NULL);
        write_function_id(page, site->caller);
        write_function_id(page, site->callee);
        json_string(page->json, NULL, site->line.location ? site->line.location : "");
        json_integer(page->json, NULL, site->calls);
        json_integer(page->json, NULL, site->incl_ns);
        json_end_array(page->json);
    }
    json_end_array(page->json);
    ARRAY_FREE(&sites);
}

static void write_measures(const PageReport *page, const FunctionStats *stats)
{
    JsonWriter *json = page->json;
    const TraceInfo *info = &page->profile->info;
    const MarkedSums *marked = stats->marked;
    for (Measure measure = MEASURE_WALL + 1; measure < MEASURE_COUNTER; measure++)
        if (measure != page->measure && profile_has_measure(page->profile, measure))
            json_integer(json, measure_spec(measure)->name, function_self(stats, measure));
    if (marked->value_sum)
        json_number(json, "perUnit", function_ns_per_unit(stats));
    if (stats->marked->counter_calls) {
        json_begin_array(json, "counters");
        for (size_t i = 0; i < info->counter_count; i++)
            json_number(json, NULL, counter_per_call(stats, i));
        json_end_array(json);
    }
}

static void write_figures(const PageReport *page, const FunctionStats *stats)
{
    JsonWriter *json = page->json;
    json_integer(json, "self", function_self(stats, page->measure));
    json_integer(json, "total", function_incl(stats, page->measure));
    if (page->measure != MEASURE_WALL && page->profile->info.mode != MODE_SAMPLED) {
        json_integer(json, "wall", stats->self_ns);
        json_integer(json, "wallTotal", stats->incl_ns);
    }
    if (total_is_estimated(stats, page->measure))
        json_bool(json, "isTotalEstimated", true);
    char *remark = function_estimate_remark(page->profile, stats);
    if (remark)
        json_string(json, "estimate", remark);
    free(remark);
    if (function_has_calls(page->profile, stats)) {
        json_integer(json, "calls", stats->calls);
        if (stats->calls_are_partial)
            json_bool(json, "hasMoreCalls", true);
        json_integer(json, "unfinished", stats->unfinished);
    }
    if (stats->timed_calls && (page->profile->info.capabilities & CAN_COUNT_CALLS)) {
        json_integer(json, "p50", stats->p50_ns);
        json_integer(json, "p99", stats->p99_ns);
        json_integer(json, "max", stats->max_ns);
    }
    if (function_is_mostly_hooks(page->profile, stats))
        json_bool(json, "mostlyHooks", true);
    write_measures(page, stats);
}

typedef struct {
    const Function *identity;
    FunctionId id;
} Namesake;

static int compare_lines(const void *left, const void *right)
{
    const Function *a = ((const Namesake *)left)->identity;
    const Function *b = ((const Namesake *)right)->identity;
    return a->line != b->line ? COMPARE(a->line, b->line) : strcmp(a->module, b->module);
}

/* By FunctionId; the caller frees it. An edit moves lines but keeps their order, so that tells
 * apart the functions of one name in one file. */
static uint64_t *list_keys(const Profile *profile)
{
    ARRAY(Namesake) by_line = {0};
    for (FunctionId id = 0; id < profile->functions.count; id++)
        if (profile_function(profile, id))
            ARRAY_PUSH(&by_line, (Namesake){profile_function(profile, id)->identity, id});
    ARRAY_SORT(&by_line, compare_lines);
    uint64_t *keys = memory_alloc(profile->functions.count, sizeof *keys);
    IdMap seen = {0};
    ARRAY_EACH(each, &by_line) {
        uint64_t key =
            hash_string(hash_string(HASH_SEED, each->identity->name), each->identity->file);
        uint32_t before = id_map_get(&seen, key), place = before == NO_ID ? 0 : before + 1;
        id_map_put(&seen, key, place);
        keys[each->id] = key + place;
    }
    id_map_free(&seen);
    ARRAY_FREE(&by_line);
    return keys;
}

static void write_functions(const PageReport *page)
{
    JsonWriter *json = page->json;
    const Profile *profile = page->profile;
    ShortNames *names = short_names_create(profile);
    uint64_t *keys = list_keys(profile);
    json_begin_array(json, "functions");
    for (FunctionId id = 0; id < profile->functions.count; id++) {
        const FunctionStats *stats = profile_function(profile, id);
        bool is_listed = stats && function_is_listed(stats) &&
                         regex_matches(page->filter, stats->identity->name);
        if (!stats || (!is_listed && !page->is_mentioned[id]))
            continue;
        json_begin_object(json, NULL);
        json_integer(json, "id", id);
        char key[sizeof(uint64_t) * 2 + 1];
        snprintf(key, sizeof key, "%" PRIx64, keys[id]);
        json_string(json, "key", key);
        json_string(json, "name", stats->identity->name);
        if (strlen(stats->identity->name) > LONGEST_WHOLE_NAME)
            json_string(json, "shortName", short_name(names, id));
        json_string(json, "location", stats->identity->location);
        if (stats->identity->kind == FUNCTION_ZONE)
            json_bool(json, "isZone", true);
        if (!is_listed)
            json_bool(json, "isFilteredOut", true);
        write_figures(page, stats);
        json_end_object(json);
    }
    json_end_array(json);
    free(keys);
    short_names_free(names);
}

static void write_notices(JsonWriter *json, const Profile *profile)
{
    StringList notices = {0};
    query_notices(profile, &notices);
    json_begin_array(json, "notices");
    ARRAY_EACH(notice, &notices)
        json_string(json, NULL, *notice);
    ARRAY_EACH(warning, &profile->info.warnings)
        json_string(json, NULL, *warning);
    json_end_array(json);
    string_list_free(&notices);
}

static void write_findings(PageReport *page)
{
    FindingList findings = query_findings(page->profile, page->filter);
    json_begin_array(page->json, "findings");
    ARRAY_EACH(finding, &findings) {
        if (finding_is_notice(finding))
            continue;
        json_begin_array(page->json, NULL);
        write_function_id(page, finding->function);
        json_string(page->json, NULL, finding->text);
        json_end_array(page->json);
    }
    json_end_array(page->json);
    findings_free(&findings);
}

static void write_summary(JsonWriter *json, const Profile *profile)
{
    const TraceInfo *info = &profile->info;
    const TraceProcess *process = info->processes.count ? info->processes.items : NULL;
    json_string(json, "program", process ? path_base_name(process->program) : "");
    json_string(json, "command", process ? process->command : "");
    json_string(json, "ending", process ? process->ending : "");
    json_string(json, "mode", capture_mode_name(info->mode));
    json_bool(json, "overheadSubtracted", profile->overhead_subtracted);
    json_integer(json, "span", subtract_or_zero(profile->last_ns, profile->first_ns));
    json_integer(json, "traced", profile->traced_ns);
    json_integer(json, "threads", profile->threads.count);
    if (info->capabilities & CAN_COUNT_CALLS)
        json_integer(json, "calls", profile->calls);
    if (profile->samples)
        json_integer(json, "samples", profile->samples);
    json_begin_array(json, "counterNames");
    for (size_t i = 0; i < info->counter_count; i++)
        json_string(json, NULL, info->counter_names[i]);
    json_end_array(json);
}

static void write_measure(JsonWriter *json, const Profile *profile, Measure measure)
{
    json_begin_object(json, "measure");
    json_string(json, "title", measure_title(&profile->info, measure));
    json_bool(json, "isTime", measure_is_time(measure));
    json_integer(json, "total", profile_total(profile, measure));
    json_end_object(json);
    char *legend = profile_estimate_legend(profile);
    if (legend)
        json_string(json, "legend", legend);
    free(legend);
}

static void write_filters(JsonWriter *json, const ExportRequest *request)
{
    StringList names = {0};
    filters_name(request, &names);
    json_strings(json, "filters", &names);
    string_list_free(&names);
    char *why_empty = filters_why_empty(request);
    if (why_empty)
        json_string(json, "whyEmpty", why_empty);
    free(why_empty);
}

void page_write_report(const ExportRequest *request, JsonWriter *json, const char *key)
{
    const Profile *profile = request->profile;
    PageReport page = {profile, request->filter, export_measure(request), json,
                       memory_alloc(profile->functions.count, sizeof(bool))};
    json_begin_object(json, key);
    write_summary(json, profile);
    write_filters(json, request);
    write_measure(json, profile, page.measure);
    write_notices(json, profile);
    write_findings(&page);
    Error refusal = {0};
    if (trace_info_require(&profile->info, CAN_SHOW_PATHS, &refusal)) {
        write_paths(&page);
        write_call_sites(&page);
    } else {
        char *reason = string_format("%s; %s", refusal.message, refusal.hint);
        json_string(json, "whyNoPaths", reason);
        free(reason);
    }
    write_functions(&page);
    json_end_object(json);
    free(page.is_mentioned);
}
