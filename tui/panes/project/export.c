/* Writes the run on the screen, with its filters and its measure, in any format of `analyze`. */
#include "tui/panes/project/project.h"

#include "engine/base/files.h"
#include "engine/query/shares.h"

static Project *project_of(void *exporting)
{
    return (Project *)((char *)exporting - offsetof(Project, exporting));
}

static bool write_export(void *context, const Progress *progress, Error *error)
{
    Exporting *exporting = context;
    Reading *reading = &exporting->reading;
    const Exporter *exporter = exporting->exporter;
    OutputFile file;
    if (!reading_load(reading, (ModelOptions){.with_call_lines = exporter->needs_call_lines},
                      progress, error) ||
        !output_file_open(&file, exporting->path, error))
        return false;
    /* Where a format cannot go by the measure on the screen, it goes by its own. */
    bool takes_measure = exporter->measure_use == MEASURE_RANKS_ROWS ||
                         (exporter->measure_use == MEASURE_WEIGHS_PATHS &&
                          profile_require_path_measure(reading->profile, exporting->measure, NULL));
    ExportRequest request = {
        .profile = reading->profile,
        .order = takes_measure ? by_self(exporting->measure) : BY_SELF,
        .has_order = takes_measure,
        .has_measure = takes_measure,
        .measure = exporting->measure,
        .filter =
            *exporting->pattern ? regex_compile(exporting->pattern, REGEX_SMART_CASE, NULL) : NULL,
        .replay = &reading->replay,
        .catalog = reading->catalog,
        .progress = progress};
    bool ok = export_write(exporter, &request, file.stream, error);
    regex_free(request.filter);
    if (ok)
        return output_file_commit(&file, error);
    output_file_discard(&file);
    return false;
}

static void exported(void *context, const Error *error)
{
    Exporting *exporting = context;
    Browser *browser = project_of(exporting)->browser;
    bool is_filtered = *exporting->pattern || (!error && exporting->reading.profile->is_filtered);
    if (error)
        browser_say_error(browser, error);
    else
        browser_say(browser, "wrote %s%s", exporting->path,
                    is_filtered ? ", with the filters" : "");
    reading_end(&exporting->reading);
}

static void start_export(void *context, const char *path)
{
    Exporting *exporting = context;
    Project *project = project_of(exporting);
    if (!reading_begin(&exporting->reading, project->browser, true))
        return;
    free(exporting->pattern);
    free(exporting->path);
    exporting->pattern = string_copy(project->shared->pattern);
    exporting->path = string_copy(path);
    exporting->measure = project->shared->measure;
    browser_start_task(project->browser, &(Task){"exporting", exporting, write_export, exported});
}

static const char *ending_of(const Exporter *exporter)
{
    static const char *const endings[][2] = {
        {"text", "txt"},        {"tree", "tree.txt"},     {"callers", "callers.txt"},
        {"lines", "lines.txt"}, {"chrome", "trace.json"}, {"perfetto", "pftrace"}};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (string_equal(exporter->name, endings[i][0]))
            return endings[i][1];
    return exporter->name;
}

static void take_format(void *context, const Choice *choice)
{
    Project *project = context;
    Exporting *exporting = &project->exporting;
    exporting->exporter = exporter_find(choice->label);
    uint32_t number = project->shared->run_number;
    char *stem = number ? string_format("run-%u", number) : string_copy("profile");
    save_as_ask(&exporting->destination, project->browser, stem, ending_of(exporting->exporter),
                start_export, exporting);
    free(stem);
}

/* The one that is most like the pane. */
static const char *format_for(const char *pane)
{
    static const char *const formats[][2] = {{"functions", "csv"},     {"tree", "tree"},
                                             {"callers", "callers"},   {"source", "lines"},
                                             {"flame", "svg"},         {"counters", "csv"},
                                             {"timeline", "perfetto"}, {"frames", "perfetto"}};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (string_equal(pane, formats[i][0]))
            return formats[i][1];
    return "html";
}

void project_export(Project *project)
{
    const Profile *profile = project->shared->profile;
    if (!profile || project->exporting.reading.is_in_use) {
        browser_say(project->browser, profile ? "still exporting" : "there is no trace to export");
        return;
    }
    Picker picker = {"Export as", project, take_format};
    const Exporter *exporter;
    for (size_t i = 0; (exporter = exporter_at(i)); i++) {
        if (!trace_info_require(&profile->info, exporter->needs, NULL))
            continue;
        if (string_equal(exporter->name, format_for(browser_pane(project->browser))))
            picker.initial = picker.choices.count;
        picker_add(&picker, exporter->name, exporter->summary);
    }
    browser_pick(project->browser, &picker);
}

void exporting_free(Exporting *exporting)
{
    save_as_free(&exporting->destination);
    free(exporting->pattern);
    free(exporting->path);
}
