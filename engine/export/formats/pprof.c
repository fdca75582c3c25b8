/* pprof's profile.proto, gzipped: one sample a call path, with a value for every measure. */
#include "engine/base/string_pool.h"
#include "engine/export/export.h"
#include "engine/export/protobuf.h"
#include "engine/query/estimates.h"
#include "engine/query/shares.h"
#include "engine/query/tree.h"

#include <zlib.h>

/* The numbers of the fields. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_TYPE = 14,
    TYPE_NAME = 1,
    TYPE_UNIT = 2,
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES = 2,
    MAPPING_ID = 1,
    MAPPING_FILE = 5,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_FILES = 8,
    MAPPING_HAS_LINES = 9,
    LOCATION_ID = 1,
    LOCATION_MAPPING = 2,
    LOCATION_LINE = 4,
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,
    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
    FUNCTION_START_LINE = 5,
};

enum {
    BLOCK_SIZE = 16 << 10,
    WITH_GZIP_HEADER = 16, /* added to zlib's window bits */
    ZLIB_MEMORY_LEVEL = 8
};

typedef struct {
    const Profile *profile;
    FILE *out;
    z_stream zlib;
    Protobuf pending;
    StringPool strings, modules;
    ARRAY(Measure) measures;
    bool has_calls;
} Pprof;

static void pack_pending(Pprof *pprof, int flush)
{
    unsigned char block[BLOCK_SIZE];
    pprof->zlib.next_in = pprof->pending.items;
    pprof->zlib.avail_in = (unsigned)pprof->pending.count;
    do {
        pprof->zlib.next_out = block;
        pprof->zlib.avail_out = sizeof block;
        deflate(&pprof->zlib, flush);
        fwrite(block, 1, sizeof block - pprof->zlib.avail_out, pprof->out);
    } while (!pprof->zlib.avail_out);
    pprof->pending.count = 0;
}

static void add_string(Pprof *pprof, unsigned field, const char *string)
{
    protobuf_integer(&pprof->pending, field,
                     string_pool_id(&pprof->strings, string, strlen(string)));
}

static void add_type(Pprof *pprof, unsigned field, const char *name, const char *unit)
{
    size_t type = protobuf_begin(&pprof->pending, field);
    add_string(pprof, TYPE_NAME, name);
    add_string(pprof, TYPE_UNIT, unit);
    protobuf_end(&pprof->pending, type);
}

/* Samples are taken only of threads that run. */
static const char *type_name(const Profile *profile, Measure measure)
{
    bool is_cpu = measure == MEASURE_WALL && profile->info.mode == MODE_SAMPLED;
    return measure_name(&profile->info, is_cpu ? MEASURE_CPU : measure);
}

static const char *unit_name(Measure measure)
{
    if (measure_is_time(measure))
        return "nanoseconds";
    return measure_spec(measure)->unit == UNIT_COUNT ? "count" : "bytes";
}

static void add_types(Pprof *pprof, const ExportRequest *request)
{
    const Profile *profile = pprof->profile;
    Measure shown = export_measure(request);
    if (shown == MEASURE_SAMPLES && !request->has_measure)
        shown = MEASURE_WALL;
    pprof->has_calls = profile->info.capabilities & CAN_COUNT_CALLS;
    if (pprof->has_calls)
        add_type(pprof, PROFILE_SAMPLE_TYPE, "calls", "count");
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        if (!profile_has_measure(profile, measure) ||
            !profile_require_path_measure(profile, measure, NULL))
            continue;
        ARRAY_PUSH(&pprof->measures, measure);
        add_type(pprof, PROFILE_SAMPLE_TYPE, type_name(profile, measure), unit_name(measure));
    }
    add_string(pprof, PROFILE_DEFAULT_TYPE, type_name(profile, shown));
    /* Services file a profile under this type, so it does not change from run to run. */
    add_type(pprof, PROFILE_PERIOD_TYPE, type_name(profile, MEASURE_WALL), "nanoseconds");
    protobuf_integer(&pprof->pending, PROFILE_PERIOD, 1);
}

/* It says that all is named, or pprof would look for the binary. */
static uint32_t add_mapping(Pprof *pprof, const char *module)
{
    size_t known = pprof->modules.strings.count;
    uint32_t id = string_pool_id(&pprof->modules, module, strlen(module)) + 1;
    if (id <= known)
        return id;
    size_t mapping = protobuf_begin(&pprof->pending, PROFILE_MAPPING);
    protobuf_integer(&pprof->pending, MAPPING_ID, id);
    add_string(pprof, MAPPING_FILE, module);
    protobuf_integer(&pprof->pending, MAPPING_HAS_FUNCTIONS, true);
    protobuf_integer(&pprof->pending, MAPPING_HAS_FILES, true);
    protobuf_integer(&pprof->pending, MAPPING_HAS_LINES, true);
    protobuf_end(&pprof->pending, mapping);
    return id;
}

/* A function has one location, with the same id. Without a system name, pprof leaves the
 * parameters in a C++ name, and so keeps overloads apart. */
static void add_function(Pprof *pprof, uint64_t id, const Function *identity)
{
    Protobuf *pending = &pprof->pending;
    uint32_t mapping = add_mapping(pprof, identity->module);
    size_t function = protobuf_begin(pending, PROFILE_FUNCTION);
    protobuf_integer(pending, FUNCTION_ID, id);
    add_string(pprof, FUNCTION_NAME, identity->name);
    add_string(pprof, FUNCTION_FILE, identity->file);
    protobuf_integer(pending, FUNCTION_START_LINE, identity->line);
    protobuf_end(pending, function);

    size_t location = protobuf_begin(pending, PROFILE_LOCATION);
    protobuf_integer(pending, LOCATION_ID, id);
    protobuf_integer(pending, LOCATION_MAPPING, mapping);
    size_t line = protobuf_begin(pending, LOCATION_LINE);
    protobuf_integer(pending, LINE_FUNCTION, id);
    protobuf_integer(pending, LINE_NUMBER, identity->line);
    protobuf_end(pending, line);
    protobuf_end(pending, location);
}

static void add_functions(Pprof *pprof, const CallTree *tree)
{
    const Profile *profile = pprof->profile;
    /* The first mapping is taken for the program. */
    if (profile->info.processes.count && *profile->info.processes.items[0].program)
        add_mapping(pprof, profile->info.processes.items[0].program);
    bool *is_added = memory_alloc(profile->functions.count, sizeof *is_added);
    for (size_t node = 1; node < tree->count; node++) {
        FunctionId id = tree->items[node].function;
        if (!is_added[id])
            add_function(pprof, (uint64_t)id + 1, profile_function(profile, id)->identity);
        is_added[id] = true;
    }
    free(is_added);
}

/* A row for each node: its calls, then its self amounts. A node has one index in the trees of all
 * measures. The caller frees it. */
static uint64_t *list_values(const Pprof *pprof, const CallTree *tree, Regex *filter)
{
    size_t width = 1 + pprof->measures.count;
    uint64_t *values = memory_alloc(tree->count * width, sizeof *values);
    for (size_t node = 0; node < tree->count; node++)
        values[node * width] = tree->items[node].calls;
    for (size_t i = 0; i < pprof->measures.count; i++) {
        TreeQuery query = {.filter = filter, .measure = pprof->measures.items[i]};
        CallTree measured = query_tree(pprof->profile, &query);
        for (size_t node = 0; node < tree->count; node++)
            values[node * width + 1 + i] = measured.items[node].self;
        ARRAY_FREE(&measured);
    }
    return values;
}

static void add_sample(Pprof *pprof, const CallTree *tree, uint32_t node, const uint64_t *row)
{
    Protobuf *pending = &pprof->pending;
    size_t sample = protobuf_begin(pending, PROFILE_SAMPLE);
    size_t list = protobuf_begin(pending, SAMPLE_LOCATIONS);
    for (; node; node = tree->items[node].parent)
        protobuf_packed_integer(pending, (uint64_t)tree->items[node].function + 1);
    protobuf_end(pending, list);
    list = protobuf_begin(pending, SAMPLE_VALUES);
    for (size_t i = !pprof->has_calls; i <= pprof->measures.count; i++)
        protobuf_packed_integer(pending, row[i]);
    protobuf_end(pending, list);
    protobuf_end(pending, sample);
}

static void add_samples(Pprof *pprof, const CallTree *tree, Regex *filter)
{
    uint64_t *values = list_values(pprof, tree, filter);
    for (uint32_t node = 1; node < tree->count; node++) {
        add_sample(pprof, tree, node, values + node * (1 + pprof->measures.count));
        if (pprof->pending.count > BLOCK_SIZE)
            pack_pending(pprof, Z_NO_FLUSH);
    }
    free(values);
}

static void add_comments(Pprof *pprof)
{
    const Profile *profile = pprof->profile;
    if (profile_has_estimates(profile))
        add_string(pprof, PROFILE_COMMENT, "some times are estimates from samples");
    ARRAY_EACH(notice, &profile->info.notices)
        add_string(pprof, PROFILE_COMMENT, *notice);
    ARRAY_EACH(warning, &profile->info.warnings)
        add_string(pprof, PROFILE_COMMENT, *warning);
}

static bool write_pprof(const ExportRequest *request, FILE *out, Error *error)
{
    (void)error;
    const Profile *profile = request->profile;
    Pprof pprof = {.profile = profile, .out = out};
    if (deflateInit2(&pprof.zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER,
                     ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        memory_exhausted();
    string_pool_add(&pprof.strings, "");
    CallTree tree = query_tree(profile, &(TreeQuery){.filter = request->filter});
    add_types(&pprof, request);
    add_functions(&pprof, &tree);
    add_samples(&pprof, &tree, request->filter);
    add_comments(&pprof);
    protobuf_integer(&pprof.pending, PROFILE_DURATION,
                     subtract_or_zero(profile->last_ns, profile->first_ns));
    ARRAY_EACH(string, &pprof.strings.strings)
        protobuf_string(&pprof.pending, PROFILE_STRING, *string);
    pack_pending(&pprof, Z_FINISH);
    deflateEnd(&pprof.zlib);
    ARRAY_FREE(&tree);
    ARRAY_FREE(&pprof.pending);
    ARRAY_FREE(&pprof.measures);
    string_pool_free(&pprof.strings);
    string_pool_free(&pprof.modules);
    return true;
}

const Exporter exporter_pprof = {
    .name = "pprof",
    .summary = "Every measure by call path, for pprof and profiling services",
    .needs = CAN_SHOW_PATHS,
    .is_binary = true,
    .measure_use = MEASURE_WEIGHS_PATHS,
    .write = write_pprof,
};
