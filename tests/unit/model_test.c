#include "engine/query/call_sites.h"
#include "engine/query/functions.h"
#include "tests/unit/profile_support.h"

#include <inttypes.h>
#include <math.h>

SANDBOX_SUITE(model);

static void expect_figures(const Profile *profile, const char *name, uint64_t calls,
                           uint64_t incl_ns, uint64_t self_ns)
{
    const FunctionStats *stats = stats_named(profile, name);
    cr_expect(stats->calls == calls && stats->incl_ns == incl_ns && stats->self_ns == self_ns,
              "%s has %" PRIu64 " calls, %" PRIu64 " inclusive, %" PRIu64 " self", name,
              stats->calls, stats->incl_ns, stats->self_ns);
}

Test(model, a_recursion_counts_its_outermost_call_once)
{
    const Profile *profile = profile_of("+main 1 +even 2 +odd 4 +even 8 +odd 16 - - - - 32 -");
    expect_figures(profile, "main", 1, 63, 33);
    expect_figures(profile, "even", 2, 30, 10);
    expect_figures(profile, "odd", 2, 28, 20);
    CallSiteList callers = query_callers(profile, id_named(profile, "odd"));
    cr_assert(callers.count == 1 && callers.items[0]->calls == 2 &&
              callers.items[0]->incl_ns == 28);
    ARRAY_FREE(&callers);
}

Test(model, calls_that_never_return_end_where_they_were_abandoned)
{
    const Profile *profile = profile_of("+main +a 5 +b 7 !2 +after 50 - +die 3");
    expect_figures(profile, "a", 1, 12, 5);
    expect_figures(profile, "main", 1, 65, 0);
    cr_assert(profile->unfinished == 4 && profile->open_calls == 2 && profile->events == 6);
    cr_assert_eq(*ARRAY_LAST(&profile->threads.items[0].open_stack), id_named(profile, "die"));
}

Test(model, inherited_frames_take_time_but_are_not_calls)
{
    const Profile *profile = profile_of("^main ^split 5 - +work 10 - -");
    expect_figures(profile, "main", 0, 15, 0);
    expect_figures(profile, "work", 1, 10, 10);
    cr_assert(stats_named(profile, "split")->timed_calls == 0 && profile->unmatched_exits == 0);
}

Test(model, a_coroutine_is_charged_only_while_it_runs)
{
    const Profile *profile =
        profile_of("+main @1 +producer 10 @0 100 @2 +consumer 5 @1 20 - @0 1 -");
    expect_figures(profile, "producer", 1, 30, 30);
    expect_figures(profile, "consumer", 1, 5, 5);
    expect_figures(profile, "main", 1, 136, 101);
    cr_assert_eq(stats_named(profile, "producer")->max_ns, 30);
    cr_assert_eq(stats_named(profile, "consumer")->unfinished, 1);
}

Test(model, a_time_range_cuts_calls_and_waiting)
{
    write_script("+main +early 10 - +long ~100 - +inside 5 - +late 50 - +never 1 - -", 0);
    const Profile *profile = load_profile(&(ReplayOptions){.from_ns = 60, .to_ns = 120});
    expect_figures(profile, "main", 1, 60, 0);
    expect_figures(profile, "long", 1, 50, 50);
    expect_figures(profile, "late", 1, 5, 5);
    cr_assert(profile->function_count == 4 && profile->unfinished == 0);
    cr_assert_eq(stats_named(profile, "long")->timed_calls, 0);
    cr_assert_eq(stats_named(profile, "inside")->max_ns, 5);
    cr_assert_eq(stats_named(profile, "main")->marked->incl.of[MEASURE_BLOCKED], 50);
    expect_figures(load_profile(&(ReplayOptions){.from_ns = 20, .to_ns = 30}), "long", 1, 10, 10);
}

Test(model, threads_are_chosen_by_id_or_name)
{
    write_script("+f 1 - t2 +f 10 - t3 +f 100 -", 0);
    expect_figures(load_profile(&(ReplayOptions){.threads = "worker-*"}), "f", 2, 110, 110);
    expect_figures(load_profile(&(ReplayOptions){.threads = "first,3"}), "f", 2, 101, 101);
}

Test(model, overhead_is_deducted_per_hook_and_never_below_zero)
{
    write_script("+main 110 +leaf 60 - 110 +tiny 4 - 100 -", 10);
    const Profile *profile = load_profile(&(ReplayOptions){.subtract_overhead = true});
    expect_figures(profile, "leaf", 1, 50, 50);
    expect_figures(profile, "tiny", 1, 0, 0);
    expect_figures(profile, "main", 1, 384 - 5 * 10, 284);
}

Test(model, marks_reach_the_callers)
{
    const Profile *profile = profile_of("+main +outer +plain +inner ~30 =4 #100 - - 10 #130 - -");
    const MarkedSums *outer = stats_named(profile, "outer")->marked;
    cr_assert(outer->incl.of[MEASURE_COUNTER] == 130 && outer->self.of[MEASURE_COUNTER] == 30);
    cr_assert(outer->incl.of[MEASURE_BLOCKED] == 30 && outer->self.of[MEASURE_BLOCKED] == 0);
    cr_assert_eq(function_ns_per_unit(stats_named(profile, "inner")), 7.5);
}

static int compare_durations(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

Test(model, percentiles_are_within_two_percent)
{
    uint64_t seed = 7;
    for (size_t count = 1; count < 3000; count *= 3) {
        uint64_t durations[3000];
        Text script = {0};
        for (size_t i = 0; i < count; i++) {
            durations[i] = random_below(&seed, UINT64_C(2) << random_below(&seed, 36));
            text_addf(&script, "+f %" PRIu64 " - ", durations[i]);
        }
        const FunctionStats *stats = stats_named(profile_of(script.data), "f");
        text_free(&script);
        qsort(durations, count, sizeof *durations, compare_durations);
        size_t rank50 = (count + 1) / 2, rank99 = (count * 99 + 99) / 100;
        double p50 = (double)durations[rank50 - 1], p99 = (double)durations[rank99 - 1];
        cr_assert(fabs((double)stats->p50_ns - p50) <= 0.02 * p50);
        cr_assert(fabs((double)stats->p99_ns - p99) <= 0.02 * p99);
        cr_assert(stats->min_ns == durations[0] && stats->max_ns == durations[count - 1]);
        cr_assert(stats->min_ns <= stats->p50_ns && stats->p99_ns <= stats->max_ns);
        cr_assert_eq(stats->detail->slowest.count, MIN(count, SLOWEST_CALLS_KEPT));
        for (size_t i = 0; i < stats->detail->slowest.count; i++)
            cr_assert_eq(stats->detail->slowest.items[i].duration_ns, durations[count - 1 - i]);
    }
}

Test(model, a_bounded_tree_leaves_the_functions_exact)
{
    Text script = {0};
    for (int i = 0; i < 5000; i++)
        text_add(&script, "+dive 1 ");
    for (int i = 0; i < 3000; i++)
        text_addf(&script, "+f%d 1 ", i);
    const Profile *profile = profile_of(script.data);
    text_free(&script);
    expect_figures(profile, "dive", 5000, 8000, 5000);
    expect_figures(profile, "f2990", 1, 10, 1);
    CallSiteList callers = query_callers(profile, id_named(profile, "f2990"));
    cr_assert_eq(callers.items[0]->caller, id_named(profile, "f2989"));
    ARRAY_FREE(&callers);
    cr_assert(profile->nodes.count < 2100 && profile->nodes.items[ROOT_NODE].incl_ns == 8000);
    cr_assert_eq(profile->info.notices.count, 2);
}

/* Long enough for the relay to start its threads. */
Test(model, random_calls_add_up_as_a_naive_count_does)
{
    enum {
        FUNCTIONS = 12,
        DEEPEST = 40
    };
    uint64_t calls[FUNCTIONS] = {0}, incl[FUNCTIONS] = {0}, self[FUNCTIONS] = {0};
    uint64_t seed = 3;
    Text script = {0};
    for (int thread = 2; thread < 5; thread++) {
        uint64_t stack[DEEPEST] = {0};
        size_t depth = 0;
        text_addf(&script, "t%d ", thread);
        for (int i = 0; i < 100000 || depth; i++) {
            if (i < 100000 && depth < DEEPEST && (!depth || random_below(&seed, 100) < 47)) {
                stack[depth] = random_below(&seed, FUNCTIONS);
                calls[stack[depth]]++;
                text_addf(&script, "+f%" PRIu64 " ", stack[depth++]);
            } else {
                size_t leaving = 1 + (random_below(&seed, 50) ? 0 : random_below(&seed, depth));
                text_add(&script, leaving == 1 ? "- " : formatted("!%zu ", leaving));
                depth -= leaving;
            }
            uint64_t ns = random_below(&seed, 500);
            text_addf(&script, "%" PRIu64 " ", ns);
            bool is_open[FUNCTIONS] = {0};
            for (size_t at = 0; at < depth; at++) {
                incl[stack[at]] += is_open[stack[at]] ? 0 : ns;
                is_open[stack[at]] = true;
                self[stack[at]] += at + 1 == depth ? ns : 0;
            }
        }
    }
    const Profile *profile = profile_of(script.data);
    text_free(&script);
    for (int i = 0; i < FUNCTIONS; i++)
        expect_figures(profile, formatted("f%d", i), calls[i], incl[i], self[i]);
    cr_assert_eq(profile->traced_ns, profile->nodes.items[ROOT_NODE].incl_ns);
}

Test(model, a_live_profile_charges_open_calls_without_ending_them)
{
    write_script("+main 5 +main 10 +leaf 20 -", 0);
    Catalog *catalog = catalog_create(NULL);
    Replay *replay = replay_open(&(ReplayOptions){.source = {"traces"}}, catalog, NULL);
    Model *model = model_create(replay, catalog, (ModelOptions){0});
    cr_assert(replay_advance(replay, NULL, NULL));
    for (uint64_t unfinished = 0; unfinished <= 2; unfinished += 2) {
        Profile *profile = model_profile(model);
        expect_figures(profile, "main", 2, 35, 15);
        cr_assert(profile->unfinished == unfinished && profile->open_calls == 2);
        profile_free(profile);
        replay_finish(replay);
    }
    model_free(model);
    replay_close(replay);
    catalog_free(catalog);
}
