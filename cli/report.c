#include "cli/report.h"

#include "cli/messages.h"
#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/export/filters.h"
#include "engine/query/findings.h"
#include "engine/query/shares.h"

#include <unistd.h>

static const char *format_at(size_t index)
{
    return exporter_at(index) ? exporter_at(index)->name : NULL;
}

const Option symbol_options[] = {
    {"exe", OPTION_PATH, "BIN", "Take the program's names from this binary"},
    {"sysroot", OPTION_PATH, "DIR", "Look for the recorded binaries under this folder first"},
    {"addr2line", OPTION_PATH, "CMD", "Resolve names through this program ($CALLSIGHT_ADDR2LINE)"},
    {0},
};

const Option range_options[] = {
    {"from", OPTION_DURATION, "TIME", "Only from this long after the start, such as 1.5s"},
    {"to", OPTION_DURATION, "TIME", "Only up to this long after the start"},
    {"thread", OPTION_TEXT, "LIST", "Only these threads: ids or name globs, comma-separated"},
    {"snapshot", OPTION_COUNT, "N", "Only this snapshot of a ring capture"},
    {"subtract-overhead", OPTION_FLAG, NULL, "Deduct the measured cost of the hooks"},
    {0},
};

const Option report_options[] = {
    {"format", OPTION_CHOICE, "FORMAT", "How to print the report", "text", 0, format_at},
    {"top", OPTION_COUNT, "N", "Rows in each table; 0 is all", "20"},
    {"sort", OPTION_CHOICE, "KEY", "What ranks the rows (default: CPU time in text, else self)",
     NULL, 0, function_order_name},
    {"measure", OPTION_TEXT, "NAME",
     "Weigh by wall, cpu, blocked, preempted, samples or a counted event"},
    {"filter", OPTION_TEXT, "REGEX", "Only functions that match, and the paths through them"},
    {"out", OPTION_PATH, "FILE", "Write the report here; the file is replaced only on success"},
    {0},
};

SymbolOptions symbol_options_from(const Arguments *arguments)
{
    const char *addr2line = argument_text(arguments, "addr2line");
    addr2line = addr2line ? addr2line : getenv("CALLSIGHT_ADDR2LINE");
    return (SymbolOptions){.exe = argument_text(arguments, "exe"),
                           .sysroot = argument_text(arguments, "sysroot"),
                           .addr2line = addr2line && addr2line[0] ? addr2line : NULL};
}

ReplayOptions replay_options_from(const Arguments *arguments, const char *folder)
{
    uint64_t snapshot = argument_count(arguments, "snapshot");
    return (ReplayOptions){.source = {folder, (uint32_t)MIN(snapshot, UINT32_MAX)},
                           .from_ns = argument_duration(arguments, "from"),
                           .to_ns = argument_duration(arguments, "to"),
                           .threads = argument_text(arguments, "thread"),
                           .subtract_overhead = argument_given(arguments, "subtract-overhead")};
}

static const Exporter *exporter_from(const Arguments *arguments)
{
    const char *format = argument_text(arguments, "format");
    return exporter_find(format ? format : "text");
}

ModelOptions model_options_from(const Arguments *arguments)
{
    return (ModelOptions){.with_call_lines = exporter_from(arguments)->needs_call_lines};
}

/* `*filter` is NULL if none was given. */
static bool compile_filter(const Arguments *arguments, Regex **filter, Error *error)
{
    const char *pattern = argument_text(arguments, "filter");
    *filter = pattern ? regex_compile(pattern, REGEX_SMART_CASE, error) : NULL;
    return !pattern || *filter;
}

/* NULL for standard output. */
static const char *out_path(const Arguments *arguments)
{
    const char *path = argument_text(arguments, "out");
    return string_equal(path, "-") ? NULL : path;
}

static bool check_destination(const Arguments *arguments, Error *error)
{
    const char *path = out_path(arguments);
    const Exporter *exporter = exporter_from(arguments);
    if (!path && exporter->is_binary && isatty(STDOUT_FILENO)) {
        error_set(error, ERROR_USAGE, "the %s format is not for a terminal", exporter->name);
        return error_hint(error, "add --out FILE");
    }
    if (path && path_is_folder(path)) {
        error_set(error, ERROR_USAGE, "--out %s is a folder", path);
        return error_hint(error, "give the name of a file");
    }
    if (!path || access(path, W_OK) == 0)
        return true;
    OutputFile trial;
    if (!output_file_open(&trial, path, error))
        return error_hint(error, "give --out a file in a folder that you can write to");
    output_file_discard(&trial);
    return true;
}

static bool check_measure(const Arguments *arguments, Error *error)
{
    const char *name = argument_text(arguments, "measure");
    const Exporter *exporter = exporter_from(arguments);
    if (!name)
        return true;
    if (exporter->measure_use != MEASURE_IS_REFUSED)
        return measure_name_is_valid(name, error);
    error_set(error, ERROR_USAGE, "--measure does not apply to the %s format", exporter->name);
    return error_hint(error, "leave it out, or choose --format tree, folded, svg or html");
}

bool report_take_measure(const Arguments *arguments, ExportRequest *request, Error *error)
{
    const char *name = argument_text(arguments, "measure");
    request->has_measure = name;
    return !name || query_measure_named(request->profile, name, &request->measure, error);
}

bool report_check(const Arguments *arguments, Error *error)
{
    ReplayOptions range = replay_options_from(arguments, NULL);
    if (argument_given(arguments, "to") && range.to_ns <= range.from_ns) {
        error_set(error, ERROR_USAGE, "the time range is empty");
        return error_hint(error, "--to must be later than --from");
    }
    const char *exe = argument_text(arguments, "exe");
    if (exe && access(exe, R_OK) != 0) {
        error_from_errno(error, "cannot read %s", exe);
        return error_hint(error, "give --exe the program that was traced");
    }
    Regex *filter;
    bool ok = compile_filter(arguments, &filter, error);
    regex_free(filter);
    return ok && check_measure(arguments, error) && check_destination(arguments, error);
}

static void say_what_is_missing(const ExportRequest *request, const Exporter *exporter)
{
    const Profile *profile = request->profile;
    say_warnings(&profile->info.warnings);
    StringList notices = {0};
    if (!exporter->shows_notices)
        query_notices(profile, &notices);
    ARRAY_EACH(notice, &notices)
        say("note: %s", *notice);
    string_list_free(&notices);

    char *why_empty = filters_why_empty(request);
    if (why_empty)
        say("note: %s", why_empty);
    free(why_empty);
}

/* The default format is text whatever the file is called, which is easy to overlook. */
static void say_if_named_for_another_format(const Arguments *arguments)
{
    const char *path = out_path(arguments), *dot = path ? strrchr(path, '.') : NULL;
    if (!dot || argument_given(arguments, "format"))
        return;
    const Exporter *meant = exporter_find(string_equal(dot, ".pftrace") ? "perfetto" : dot + 1);
    if (meant && meant != exporter_from(arguments))
        say("note: %s gets the text report; add --format %s", path, meant->name);
}

static void say_cautions(const Arguments *arguments, const ExportRequest *request)
{
    const Exporter *exporter = exporter_from(arguments);
    say_what_is_missing(request, exporter);
    say_if_named_for_another_format(arguments);
    char *caution = exporter->caution ? exporter->caution(request) : NULL;
    if (caution)
        say("note: %s", caution);
    free(caution);
}

static bool write_report(const Exporter *exporter, const ExportRequest *request, const char *path,
                         Error *error)
{
    if (!path)
        return export_write(exporter, request, stdout, error);
    OutputFile file;
    if (!output_file_open(&file, path, error))
        return false;
    if (export_write(exporter, request, file.stream, error))
        return output_file_commit(&file, error);
    output_file_discard(&file);
    return false;
}

bool report_print_profile(const Arguments *arguments, const ExportRequest *source, Error *error)
{
    const Exporter *exporter = exporter_from(arguments);
    const char *path = out_path(arguments);
    ExportRequest request = *source;
    ProgressLine line;
    const Progress *progress = progress_line_start(&line, "writing");
    request.progress = path || !isatty(STDOUT_FILENO) ? progress : NULL;
    request.top = (size_t)MIN(argument_count(arguments, "top"), UINT32_MAX);
    if (!report_take_measure(arguments, &request, error))
        return false;
    const char *order = argument_text(arguments, "sort");
    request.order = order ? function_order_named(order) : by_self(request.measure);
    request.has_order = order || request.has_measure;
    Measure sorted = order_measure(request.order);
    if (!trace_info_require(&request.profile->info, function_order_needs(request.order), error) ||
        (measure_spec(sorted)->is_of_memory &&
         !query_measure_named(request.profile, measure_spec(sorted)->name, &sorted, error)) ||
        !compile_filter(arguments, &request.filter, error))
        return false;
    if (trace_info_require(&request.profile->info, exporter->needs, NULL))
        say_cautions(arguments, &request);
    bool ok = write_report(exporter, &request, path, error);
    progress_line_clear(&line);
    regex_free(request.filter);
    return ok;
}

Profile *profile_load_aloud(const ReplayOptions *options, Catalog *catalog, ModelOptions model,
                            const char *label, Error *error)
{
    ProgressLine line;
    Profile *profile =
        profile_load(options, catalog, model, progress_line_start(&line, label), error);
    progress_line_clear(&line);
    return profile;
}

bool report_print(const Arguments *arguments, const char *folder, Error *error)
{
    SymbolOptions symbols = symbol_options_from(arguments);
    ReplayOptions replay = replay_options_from(arguments, folder);
    Catalog *catalog = catalog_create(&symbols);
    Profile *profile =
        profile_load_aloud(&replay, catalog, model_options_from(arguments), "analyzing", error);
    ExportRequest source = {.profile = profile, .replay = &replay, .catalog = catalog};
    bool ok = profile && report_print_profile(arguments, &source, error);
    profile_free(profile);
    catalog_free(catalog);
    return ok;
}
