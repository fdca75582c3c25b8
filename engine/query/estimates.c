#include "engine/query/estimates.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define DIVIDED_TOTAL "the CPU time of a function with its callees, where paths were not recorded"

Timing function_timing(const Profile *profile, const FunctionStats *stats)
{
    if (!(profile->info.capabilities & CAN_COUNT_CALLS))
        return TIMING_SAMPLED;
    return stats->calls_are_partial ? TIMING_COUNTED : stats->timing;
}

const char *timing_name(Timing timing)
{
    static const char *const names[] = {
        [TIMING_EXACT] = "exact", [TIMING_COUNTED] = "counted", [TIMING_SAMPLED] = "sampled"};
    return names[timing];
}

bool function_has_calls(const Profile *profile, const FunctionStats *stats)
{
    return function_timing(profile, stats) != TIMING_SAMPLED;
}

uint64_t function_hooked_calls(const FunctionStats *stats)
{
    return stats->calls - stats->counted_calls;
}

bool function_is_estimated(const FunctionStats *stats)
{
    return stats && (stats->timing != TIMING_EXACT || stats->calls_are_partial);
}

bool cost_is_estimated(const FunctionStats *stats, Measure measure)
{
    return (measure_is_time(measure) || measure == MEASURE_SAMPLES) && function_is_estimated(stats);
}

bool total_is_estimated(const FunctionStats *stats, Measure measure)
{
    return cost_is_estimated(stats, measure) ||
           (stats && stats->lacks_paths && measure_is_time(measure) && measure != MEASURE_WALL);
}

bool profile_has_estimates(const Profile *profile)
{
    ARRAY_EACH(stats, &profile->functions)
        if (function_is_estimated(stats) && function_is_listed(stats))
            return true;
    return false;
}

static bool was_sampled(const Profile *profile)
{
    return profile->samples || profile->sample_ns;
}

static Figure with_mark(char mark, Figure figure)
{
    Figure marked = {{mark}};
    size_t length = 1;
    for (const char *at = figure.text; *at && length + 1 < sizeof marked.text; at++)
        if (*at != ' ')
            marked.text[length++] = *at;
    return marked;
}

Figure estimated_figure(Figure figure)
{
    return with_mark('~', figure);
}

Figure marked_figure(const FunctionStats *stats, Figure figure)
{
    return function_is_estimated(stats) ? estimated_figure(figure) : figure;
}

Figure marked_calls(const FunctionStats *stats, Figure count)
{
    if (stats->timing == TIMING_SAMPLED)
        return (Figure){"-"};
    return stats->calls_are_partial ? with_mark('>', count) : count;
}

Figure marked_path_calls(const FunctionStats *stats, Figure count)
{
    bool is_shared_out = stats->timing == TIMING_COUNTED && !stats->calls_are_partial;
    return is_shared_out ? with_mark('~', count) : marked_calls(stats, count);
}

char *function_estimate_remark(const Profile *profile, const FunctionStats *stats)
{
    uint64_t samples = function_incl(stats, MEASURE_SAMPLES);
    if (!function_is_estimated(stats))
        return NULL;
    Text text = {0};
    if (was_sampled(profile))
        text_addf(&text, "times from %s sample%s", format_count(samples).text,
                  samples == 1 ? "" : "s");
    else
        text_add(&text, "no samples, so the times leave out its untimed calls");
    if (stats->timing == TIMING_SAMPLED)
        text_add(&text, "; it has no hooks, so calls are unknown");
    else if (stats->identity->kind == FUNCTION_LIBRARY)
        text_add(&text, "; its calls and percentiles are of those that waited");
    else if (stats->timed_calls)
        text_addf(&text, "; percentiles of its first %s calls",
                  format_count(stats->timed_calls).text);
    else
        text_add(&text, "; its calls were only counted");
    return text_take(&text);
}

char *profile_estimate_legend(const Profile *profile)
{
    bool lacks_paths = false;
    ARRAY_EACH(stats, &profile->functions)
        lacks_paths |= stats->lacks_paths;
    if (!profile_has_estimates(profile))
        return lacks_paths ? string_copy("~ marks an estimate from samples: " DIVIDED_TOTAL) : NULL;
    Text text = {0};
    if (was_sampled(profile))
        text_addf(&text,
                  "~ marks an estimate from the run's %" PRIu64
                  " sample%s: a function called too often to time, or one without hooks",
                  profile->samples, profile->samples == 1 ? "" : "s");
    else
        text_add(&text, "~ marks a function that was called too often to time. With no samples, it "
                        "has only the time of its first calls, and its callers have the rest");
    if (lacks_paths)
        text_add(&text, ". It also marks " DIVIDED_TOTAL);
    bool has_partial_calls = false, has_partial_waits = false;
    ARRAY_EACH(stats, &profile->functions)
        if (stats->calls_are_partial)
            *(stats->timing == TIMING_COUNTED ? &has_partial_calls : &has_partial_waits) = true;
    if (has_partial_calls)
        text_add(&text, ". > marks a count of timed calls only, since it is not known when the "
                        "others were made");
    else if (has_partial_waits)
        text_add(&text, ". > marks a count of only the calls that waited");
    return text_take(&text);
}

/* Samples that fell into hooks are not listed, but they divide wall time like any others. */
static uint64_t with_hook_samples(uint64_t samples, uint64_t hooks_ns, double sample_ns)
{
    return samples + (uint64_t)((double)hooks_ns / sample_ns + 0.5);
}

/* The samples that moved time from a timed function to the functions that it called. */
typedef struct {
    uint64_t by_all, by_counted;
} Taken;

/* By FunctionId. */
static Taken *samples_taken_from(const Profile *profile, double sample_ns)
{
    Taken *taken = memory_alloc(profile->functions.count + 1, sizeof *taken);
    Taken *below = memory_alloc(profile->nodes.count, sizeof *below);
    for (size_t id = profile->nodes.count; id-- > ROOT_NODE + 1;) {
        const PathNode *node = &profile->nodes.items[id];
        FunctionId caller = profile->nodes.items[node->parent].function;
        const FunctionStats *stats = profile_function(profile, node->function);
        if (!function_is_estimated(stats))
            continue;
        below[id].by_all +=
            with_hook_samples(path_self(profile, (NodeId)id, MEASURE_SAMPLES),
                              path_self(profile, (NodeId)id, MEASURE_HOOKS), sample_ns);
        if (stats->timing == TIMING_COUNTED)
            below[id].by_counted = below[id].by_all;
        below[node->parent].by_all += below[id].by_all;
        below[node->parent].by_counted += below[id].by_counted;
        if (caller != NO_ID) {
            taken[caller].by_all += below[id].by_all;
            taken[caller].by_counted += below[id].by_counted;
        }
    }
    free(below);
    return taken;
}

/* Samples arrive by chance, so n of them are uncertain by the root of n, and none by about one. */
static uint64_t error_of(uint64_t samples, double sample_ns)
{
    return (uint64_t)(sqrt((double)samples + 1) * sample_ns);
}

/* Samples also say how much of a time was spent in hooks, and without context switches, asleep. */
static uint64_t cpu_error_of(const Profile *profile, const Amounts *amounts, uint64_t wall_ns,
                             uint64_t least_ns, double sample_ns)
{
    uint64_t taken_ns = amounts->of[MEASURE_HOOKS] +
                        (profile->waiting_is_estimated ? amounts->of[MEASURE_BLOCKED] : 0);
    if (!taken_ns)
        return least_ns;
    uint64_t smaller_ns = MIN(taken_ns, amount_of(amounts, wall_ns, MEASURE_CPU));
    return MAX(least_ns, error_of((uint64_t)((double)smaller_ns / sample_ns), sample_ns));
}

/* Waits for a CPU follow the samples, so on a busy machine each stands for more wall time. */
static double wall_time_per_cpu_time(const Profile *profile)
{
    uint64_t running_ns =
        profile_total(profile, MEASURE_CPU) + profile_total(profile, MEASURE_HOOKS);
    return running_ns ? 1 + (double)profile_total(profile, MEASURE_PREEMPTED) / (double)running_ns
                      : 1;
}

typedef struct {
    const Profile *profile;
    double sample_ns, wall_sample_ns;
    bool has_paths;
} Sampling;

typedef struct {
    uint64_t wall_ns, cpu_ns;
} SelfError;

/* Of some of a function's time. If the function is timed, that time is known together with what
 * `taken` samples moved elsewhere, and only the division is by chance. That is as certain as the
 * smaller of the two parts. A summary says only whether there can be any such samples. */
static SelfError self_error(const Sampling *sampling, const FunctionStats *stats, uint64_t ns,
                            const Amounts *amounts, uint64_t taken)
{
    double sample_ns = sampling->sample_ns;
    uint64_t samples = amounts->of[MEASURE_SAMPLES];
    uint64_t own = with_hook_samples(samples, amounts->of[MEASURE_HOOKS], sample_ns);
    SelfError error = {0};
    if (function_timing(sampling->profile, stats) != TIMING_EXACT) {
        error = (SelfError){error_of(own, sampling->wall_sample_ns), error_of(samples, sample_ns)};
    } else if (taken) {
        uint64_t smaller = sampling->has_paths ? MIN(own, taken) : own;
        error =
            (SelfError){error_of(smaller, sampling->wall_sample_ns), error_of(smaller, sample_ns)};
    }
    error.cpu_ns = cpu_error_of(sampling->profile, amounts, ns, error.cpu_ns, sample_ns);
    return error;
}

static SelfError error_with_unhooked(const Sampling *sampling, const FunctionStats *stats,
                                     uint64_t taken_by_counted)
{
    Amounts amounts = stats->marked->self;
    amounts_add(&amounts, &stats->unhooked->amounts);
    return self_error(sampling, stats, stats->self_ns + stats->unhooked->ns, &amounts,
                      taken_by_counted);
}

SamplingError *query_sampling_errors(const Profile *profile)
{
    SamplingError *errors = memory_alloc(profile->functions.count + 1, sizeof *errors);
    if (!was_sampled(profile))
        return errors;
    double sample_ns = profile->sample_ns ? (double)profile->sample_ns
                                          : fmax(1, share_of(profile->traced_ns, profile->samples));
    Sampling sampling = {profile, sample_ns, sample_ns * wall_time_per_cpu_time(profile),
                         profile->info.capabilities & CAN_SHOW_PATHS};
    Taken in_summary = {!sampling.has_paths && profile_has_estimates(profile),
                        !sampling.has_paths && profile->counted_calls};
    Taken *taken = samples_taken_from(profile, sample_ns);
    for (FunctionId id = 0; id < profile->functions.count; id++) {
        const FunctionStats *stats = &profile->functions.items[id];
        SamplingError *error = &errors[id];
        SelfError self = self_error(&sampling, stats, stats->self_ns, &stats->marked->self,
                                    taken[id].by_all + in_summary.by_all);
        SelfError with_unhooked =
            stats->unhooked ? error_with_unhooked(&sampling, stats,
                                                  taken[id].by_counted + in_summary.by_counted)
                            : self;
        *error = (SamplingError){.self_ns = self.wall_ns,
                                 .cpu_ns = self.cpu_ns,
                                 .with_unhooked_ns = with_unhooked.wall_ns,
                                 .with_unhooked_cpu_ns = with_unhooked.cpu_ns};
        if (function_timing(profile, stats) != TIMING_EXACT) {
            uint64_t samples = function_incl(stats, MEASURE_SAMPLES);
            error->incl_ns =
                error_of(with_hook_samples(samples, function_incl(stats, MEASURE_HOOKS), sample_ns),
                         sampling.wall_sample_ns);
            error->incl_cpu_ns = error_of(samples, sample_ns);
        }
        if (stats->lacks_paths && function_timing(profile, stats) == TIMING_EXACT)
            error->incl_cpu_ns = error_of(
                (uint64_t)((double)function_incl(stats, MEASURE_CPU) / sample_ns), sample_ns);
        error->incl_cpu_ns = cpu_error_of(profile, &stats->marked->incl, stats->incl_ns,
                                          error->incl_cpu_ns, sample_ns);
    }
    free(taken);
    return errors;
}
