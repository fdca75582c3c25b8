#include "engine/query/values.h"

#include "engine/base/nearest.h"
#include "engine/base/string_pool.h"
#include "engine/profile/histogram.h"

static StringList value_names(const FunctionStats *stats)
{
    StringList names =
        stats && stats->values ? string_list_copy(&stats->values->names) : (StringList){0};
    /* The profile keeps the values of only some calls, and any other may have a text. */
    if (stats && stats->calls &&
        (stats->identity->kind == FUNCTION_ZONE || stats->identity->kind == FUNCTION_LIBRARY)) {
        string_list_add_once(&names, "name");
        string_list_add_once(&names, "text");
    }
    return names;
}

static bool has_value(const FunctionStats *stats, const char *word)
{
    StringList names = value_names(stats);
    bool has = false;
    ARRAY_EACH(name, &names)
        has = has || !word || value_name_matches(*name, word);
    string_list_free(&names);
    return has;
}

void query_functions_with_value(const Profile *profile, const char *word, FunctionList *functions)
{
    for (FunctionId function = 0; function < profile->functions.count; function++)
        if (has_value(profile_function(profile, function), word))
            ARRAY_PUSH(functions, function);
}

static bool refuse_value(const Profile *profile, const char *word, const FunctionList *functions,
                         Error *error)
{
    StringList all = {0};
    ARRAY_EACH(function, functions) {
        StringList names = value_names(profile_function(profile, *function));
        ARRAY_EACH(name, &names)
            string_list_add_once(&all, *name);
        string_list_free(&names);
    }
    Nearest nearest = {.word = word};
    ARRAY_EACH(name, &all) {
        const char *field = *name + strlen(*name);
        while (field > *name && !strchr(".>", field[-1]))
            field--;
        nearest_offer(&nearest, *name);
        nearest_offer(&nearest, field);
    }
    char *listed = string_list_join(&all, ", ");
    error_set(error, ERROR_USAGE, "no such call has a value '%s'", word);
    if (nearest.best)
        error_hint(error, "did you mean %s?", nearest.best);
    else
        error_hint(error, "%s%s%s`run --args FUNC` records a function's arguments",
                   all.count ? "they have " : "", listed, all.count ? "; " : "");
    free(listed);
    string_list_free(&all);
    return false;
}

bool query_keep_functions_with_value(const Profile *profile, const char *word,
                                     FunctionList *functions, Error *error)
{
    size_t kept = 0;
    ARRAY_EACH(function, functions)
        if (has_value(profile_function(profile, *function), word))
            functions->items[kept++] = *function;
    if (!kept)
        return refuse_value(profile, word, functions, error);
    functions->count = kept;
    return true;
}

static bool are_mostly_one(CallRef a, CallRef b)
{
    uint64_t shared_ns = subtract_or_zero(
        MIN(a.start_ns + a.duration_ns, b.start_ns + b.duration_ns), MAX(a.start_ns, b.start_ns));
    return a.thread == b.thread && shared_ns > MAX(a.duration_ns, b.duration_ns) / 2;
}

/* The text of a wait is its object, which a finding names anyway. */
static bool slowest_is_explained(const FunctionStats *stats)
{
    return stats->values && stats->values->explanation &&
           stats->values->explained_ns == stats->max_ns &&
           stats->identity->kind != FUNCTION_LIBRARY;
}

char *query_explanation(const Profile *profile, FunctionId function, CallRef call)
{
    const FunctionStats *own = profile_function(profile, function);
    if (slowest_is_explained(own))
        return string_copy(own->values->explanation);
    ARRAY_EACH(other, &profile->functions) {
        if (!slowest_is_explained(other))
            continue;
        ARRAY_EACH(slow, &other->detail->slowest)
            if (slow->duration_ns == other->max_ns && are_mostly_one(*slow, call))
                return string_format("in %s, %s", other->identity->name,
                                     other->values->explanation);
    }
    return NULL;
}

typedef struct {
    const char *word;
    StringPool keys;
    ValueGroups *groups;
    ARRAY(Histogram) histograms;
} Grouping;

static size_t group_of(Grouping *grouping, const Argument *value)
{
    Argument rest = {.kind = ARGUMENT_MISSING, .text = (char[]){"<all other values>"}};
    char *key = string_format("%d%s", value->kind, value->text);
    size_t index = string_pool_find(&grouping->keys, key, strlen(key));
    if (index == NO_ID && grouping->groups->count >= MAX_CALL_GROUPS) {
        value = &rest;
        *key = '\0';
    }
    index = string_pool_id(&grouping->keys, key, strlen(key));
    if (index == grouping->groups->count) {
        ARRAY_PUSH(grouping->groups,
                   (ValueGroup){{NULL, value->kind, string_copy(value->text), value->number}});
        ARRAY_PUSH(&grouping->histograms, HISTOGRAM_EMPTY);
    }
    free(key);
    return index;
}

static void add_to_group(void *context, const ListedCall *call)
{
    Grouping *grouping = context;
    Argument none = {.kind = ARGUMENT_MISSING, .text = (char[]){"<none>"}};
    CallValues values = call_values(&call->notes);
    const Argument *value = call_values_find(&values, grouping->word);
    size_t index = group_of(grouping, value ? value : &none);
    ValueGroup *group = &grouping->groups->items[index];
    group->count++;
    group->total_ns += call->weight;
    group->max_ns = MAX(group->max_ns, call->weight);
    histogram_add(&grouping->histograms.items[index], call->weight);
    call_values_free(&values);
}

static int compare_groups(const void *left, const void *right)
{
    const ValueGroup *a = left, *b = right;
    return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns)
                                      : strcmp(a->value.text, b->value.text);
}

bool query_value_groups(const ReplayOptions *options, Catalog *catalog, CallsQuery query,
                        const char *word, const Progress *progress, ValueGroups *groups,
                        Error *error)
{
    Grouping grouping = {word, .groups = groups};
    uint64_t matched;
    query.slowest = 0;
    query.context = &grouping;
    query.take = add_to_group;
    bool ok = query_calls(options, catalog, &query, progress, &matched, error);
    BucketList buckets = {0};
    for (size_t i = 0; i < groups->count; i++) {
        uint64_t total = histogram_buckets(&grouping.histograms.items[i], &buckets);
        groups->items[i].p50_ns = buckets_percentile(&buckets, total, 50);
        groups->items[i].p99_ns = buckets_percentile(&buckets, total, 99);
        histogram_free(&grouping.histograms.items[i]);
    }
    ARRAY_SORT(groups, compare_groups);
    ARRAY_FREE(&buckets);
    ARRAY_FREE(&grouping.histograms);
    string_pool_free(&grouping.keys);
    return ok;
}

void value_groups_free(ValueGroups *groups)
{
    ARRAY_EACH(group, groups)
        argument_free(&group->value);
    ARRAY_FREE(groups);
}
