/* See check_random_change_overs in tracing_support.h. */
#include "tests/runtime/tracing_support.h"

#include "engine/base/string_pool.h"
#include "engine/profile/model.h"

#include <inttypes.h>

const char *random_change_overs(int seed)
{
    return formatted("TRACE_OVERHEAD=10 TRACE_OVERHEAD_SEED=%d", seed);
}

int search_length(void)
{
    const char *times = getenv("CALLSIGHT_TEST_SEEDS");
    return times ? atoi(times) : 1;
}

static bool was_counted(const Profile *governed, const char *name)
{
    ARRAY_EACH(stats, &governed->functions)
        if (stats->timing == TIMING_COUNTED && string_equal(stats->identity->name, name))
            return true;
    return false;
}

/* The calls of each function, and of each path, less the functions that `governed` counted. */
static char *describe(const Profile *profile, const Profile *governed)
{
    StringPool paths = {0};
    ARRAY(uint32_t) path_of_node = {0};
    ARRAY(uint64_t) calls = {0};
    ARRAY_PUSH(&path_of_node, string_pool_id(&paths, "", 0));
    for (NodeId id = 1; id < profile->nodes.count; id++) {
        const PathNode *node = &profile->nodes.items[id];
        const char *name = profile->functions.items[node->function].identity->name;
        uint32_t path = path_of_node.items[node->parent];
        if (!was_counted(governed, name)) {
            const char *longer = formatted("%s;%s", paths.strings.items[path], name);
            path = string_pool_id(&paths, longer, strlen(longer));
            ARRAY_EXTEND(&calls, (size_t)path + 1);
            calls.items[path] += node->calls;
        }
        ARRAY_PUSH(&path_of_node, path);
    }
    StringList lines = {0};
    for (size_t path = 1; path < calls.count; path++)
        if (calls.items[path])
            string_list_addf(&lines, "%s %" PRIu64, paths.strings.items[path], calls.items[path]);
    ARRAY_EACH(stats, &profile->functions)
        if (stats->calls)
            string_list_addf(&lines, "%s %" PRIu64 ", %" PRIu64 " unfinished",
                             stats->identity->name, stats->calls,
                             was_counted(governed, stats->identity->name) ? 0 : stats->unfinished);
    string_list_sort(&lines);
    char *joined = string_list_join(&lines, "\n");
    string_list_free(&lines);
    string_pool_free(&paths);
    ARRAY_FREE(&path_of_node);
    ARRAY_FREE(&calls);
    return joined;
}

void check_random_change_overs(const char *command, int seeds)
{
    Error error;
    trace_ok("", command);
    Catalog *catalog = catalog_create(NULL);
    Profile *whole = profile_load(&(ReplayOptions){.source = {"traces"}}, catalog,
                                  (ModelOptions){0}, NULL, &error);
    uint64_t counted_calls = 0;
    for (int seed = 1; seed <= seeds * search_length(); seed++) {
        const char *mode = seed % 2 ? "events" : "tree";
        const Profile *governed =
            trace_ok(formatted("TRACE_MODE=%s %s", mode, random_change_overs(seed)), command);
        char *want = describe(whole, governed), *have = describe(governed, governed);
        write_file("want", want);
        write_file("have", have);
        cr_assert(string_equal(want, have), "seed %d: %s", seed, shell("diff want have").out);
        ARRAY_EACH(stats, &governed->functions)
            if (stats->calls)
                cr_assert_leq(stats->unfinished, stats_of(whole, stats->identity->name)->unfinished,
                              "seed %d: %s", seed, stats->identity->name);
        counted_calls += governed->counted_calls;
        free(want);
        free(have);
    }
    cr_assert_gt(counted_calls, 0);
    profile_free(whole);
    catalog_free(catalog);
}
