/* All that follows the reader, since figures from a file must be safe for every later stage. */
#include "engine/export/export.h"
#include "engine/profile/model.h"
#include "engine/query/findings.h"
#include "engine/timeline/view.h"
#include "engine/trace/legacy/convert/convert.h"
#include "tests/fuzz/fuzz.h"

enum {
    MOST_LANES = 4,
    COLUMNS = 80
};

static size_t take_choice(size_t *variant, size_t count)
{
    size_t choice = *variant % count;
    *variant /= count;
    return choice;
}

static void draw_timeline(Timeline *timeline, size_t thread_count)
{
    TimelineExtent whole = timeline_extent(timeline);
    if (whole.last_ns <= whole.first_ns)
        return;
    Viewport view = {whole.first_ns, whole.last_ns - whole.first_ns, COLUMNS};
    LaneView lane = {0};
    for (ThreadId thread = 0; thread < thread_count; thread++) {
        uint32_t lanes = timeline_thread_extent(timeline, thread).lane_count;
        for (uint32_t depth = 0; depth < lanes && depth < MOST_LANES; depth++)
            query_lane(timeline, thread, depth, view, &lane);
        TimelineCall call;
        if (query_innermost_call(timeline, thread, viewport_time(view, COLUMNS / 2), &call)) {
            PROMISE(call.start_ns <= call.end_ns);
            CallNotes notes = timeline_notes(timeline, &call);
            call_notes_free(&notes);
        }
    }
    lane_view_free(&lane);
}

static Profile *load(const ReplayOptions *options, Catalog *catalog, Error *error)
{
    Replay *replay = replay_open(options, catalog, error);
    if (!replay)
        return NULL;
    Model *model = model_create(replay, catalog, (ModelOptions){.for_browsing = true});
    Timeline *timeline = timeline_create(catalog);
    replay_add_sink(replay, timeline_sink(timeline));
    Profile *profile = NULL;
    if (replay_advance(replay, NULL, error)) {
        replay_finish(replay);
        profile = model_profile(model);
        draw_timeline(timeline, profile->info.threads.count);
    }
    model_free(model);
    replay_close(replay);
    timeline_free(timeline);
    return profile;
}

static void write_report(const Exporter *exporter, const ExportRequest *request)
{
    Error error = {0};
    FILE *drain = fuzz_open_drain();
    fuzz_verdict(export_write(exporter, request, drain, &error), &error);
    fclose(drain);
}

static void convert(Catalog *catalog)
{
    Error error = {0};
    Conversion conversion = {0};
    ConvertOptions options = {{FUZZ_TRACES}, "converted", .replace = true};
    fuzz_verdict(convert_to_version_2(&options, catalog, NULL, &conversion, &error), &error);
    conversion_free(&conversion);
}

static ReplayOptions choose_options(size_t *variant)
{
    ReplayOptions options = {.source = {FUZZ_TRACES}};
    size_t choice = take_choice(variant, 4);
    options.subtract_overhead = choice == 1;
    options.from_ns = choice == 2 ? 20 : 0;
    options.to_ns = choice == 2 ? 200000 : 0;
    return options;
}

bool fuzz_analyze(size_t variant, bool *is_damaged)
{
    size_t formats = 0;
    while (exporter_at(formats))
        formats++;
    /* The options come first, so that a new format does not change which an input gets. */
    ReplayOptions options = choose_options(&variant);
    const Exporter *exporter = exporter_at(take_choice(&variant, formats + 1));

    Error error = {0};
    Catalog *catalog = catalog_create(&(SymbolOptions){0});
    Profile *profile = load(&options, catalog, &error);
    bool accepted = fuzz_verdict(profile != NULL, &error);
    if (is_damaged)
        *is_damaged = profile ? profile->info.warnings.count > 0 : !options.from_ns;
    if (profile) {
        FindingList findings = query_findings(profile, NULL);
        findings_free(&findings);
        ExportRequest request = {.profile = profile, .replay = &options, .catalog = catalog};
        exporter ? write_report(exporter, &request) : convert(catalog);
    }
    profile_free(profile);
    catalog_free(catalog);
    return accepted;
}
