/* A trace that is read while `run` records it shows sleep as waiting, as the finished one does. */
#include "engine/base/units.h"
#include "engine/calls/replay.h"
#include "engine/profile/model.h"
#include "tests/support/support.h"

#include <unistd.h>

SANDBOX_SUITE(live_waits);

/* `main` is blocked throughout, while its thread naps. */
static void start_run(void)
{
    write_file("app.c", "#include <pthread.h>\n#include <unistd.h>\n"
                        "void nap(void) { usleep(10000); }\n"
                        "void *work(void *x) { while (access(\"end\", F_OK)) nap(); return x; }\n"
                        "int main(void) { pthread_t t; pthread_create(&t, 0, work, 0);\n"
                        "                 return pthread_join(t, 0); }\n");
    must("callsight cc --hooks source gcc -pthread app.c -o app");
    must("(callsight run --timeout 100 ./app; touch ended) >log 2>&1 &");
    wait_until("callsight analyze | grep -w nap");
}

static void end_run(void)
{
    must("touch end");
    wait_until("test -e ended");
    if (strstr(read_file("log"), "the kernel refuses"))
        cr_skip_test("%s", read_file("log"));
}

static const FunctionStats *stats_of(const Profile *profile, const char *name)
{
    ARRAY_EACH(stats, &profile->functions)
        if (stats->identity && string_equal(stats->identity->name, name))
            return stats;
    return NULL;
}

Test(live_waits, reach_a_follower_with_the_calls_around_them)
{
    start_run();
    Catalog *catalog = catalog_create(NULL);
    Replay *replay = replay_open(&(ReplayOptions){.source.folder = "traces"}, catalog, NULL);
    Model *model = model_create(replay, catalog, (ModelOptions){0});
    for (int look = 0; look < 8; look++) {
        usleep(70000);
        replay_refresh(replay);
        replay_advance(replay, NULL, NULL);
    }
    Profile *profile = model_profile(model);
    end_run();
    const FunctionStats *nap = stats_of(profile, "nap");
    cr_assert(nap && nap->calls > 0);
    /* Each nap is for 10 ms. The last may have just begun, and one may lose its sleep to a stall.
     */
    cr_assert_geq(nap->incl_ns + 2 * 8 * NS_PER_MS,
                  function_incl(nap, MEASURE_CPU) + nap->calls * 8 * NS_PER_MS);
    profile_free(profile);
    model_free(model);
    replay_close(replay);
    catalog_free(catalog);
}

Test(live_waits, include_those_that_are_still_going_on)
{
    start_run();
    usleep(500000);
    const cJSON *report = analyze_json("");
    end_run();
    cr_assert_gt(row_number(report, "main", "blocked_ms"),
                 row_number(report, "main", "incl_ms") / 2);
}
