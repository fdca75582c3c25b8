/* Runs the commands of a build and reads their output: it hands on each line, with the real file's
 * name in place of its copy's, and keeps the first error. */
#include "engine/build/steps.h"

#include "engine/base/files.h"
#include "engine/process/job.h"

#include <ctype.h>

enum {
    MAX_LINE_BYTES = 64 << 10
};

static void hand_on(Build *build, const char *line)
{
    if (build->options->on_line)
        build->options->on_line(build->options->context, line);
    build->log.line_count++;
}

void build_say(Build *build, const char *format, ...)
{
    Text line = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add(&line, "callsight: ");
    text_vaddf(&line, format, arguments);
    va_end(arguments);
    hand_on(build, line.data);
    text_free(&line);
}

void build_forget_error(Build *build)
{
    free(build->result->first_error.file);
    free(build->result->first_error.message);
    build->result->first_error = (BuildError){0};
    build->result->status = 0;
    build->log.lacked_a_file = false;
}

/* Parallel commands mix their output, so a name is tried in every folder seen, the latest first. */
static char *find_real_file(const Build *build, const char *name)
{
    for (size_t i = build->log.folders.count; i-- > 0;) {
        char *joined = path_join(build->log.folders.items[i], name), *path = path_absolute(joined);
        free(joined);
        const char *rest = build->copy ? path_within(path, build->copy) : NULL;
        char *real = rest ? path_join(build->origin, rest) : NULL;
        if (real && path_exists(real)) {
            free(path);
            return real;
        }
        free(real);
        if (path_exists(path))
            return path;
        free(path);
    }
    return NULL;
}

/* Where "FILE:LINE" has its colon, or NULL. */
static const char *end_of_file_name(const char *text)
{
    const char *colon = strchr(text, ':');
    return colon && colon != text && isdigit((unsigned char)colon[1]) ? colon : NULL;
}

static bool mentions_any(const char *line, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strstr(line, parts[i]))
            return true;
    return false;
}

static void note_error(Build *build, const char *line, const char *file, const char *place)
{
    static const char *const marks[] = {
        "error: ", "Error: ", "ERROR: ", "*** ", "CMake Error", "undefined reference"};
    BuildError *first = &build->result->first_error;
    /* CMake says where on one line, and what on the next. */
    if (first->file && first->output_line + 1 == build->log.line_count &&
        string_starts_with(first->message, "CMake Error")) {
        free(first->message);
        first->message = string_copy(line + strspn(line, " "));
    }
    bool is_better = !first->message || (file && !first->file);
    if (!is_better || !mentions_any(line, marks, COUNT_OF(marks)))
        return;
    free(first->message);
    const char *message = file ? place + strspn(place, ":0123456789 ") : line;
    *first = (BuildError){string_copy(file), file ? (uint32_t)strtoul(place + 1, NULL, 10) : 0,
                          string_copy(*message == '(' ? line : message), build->log.line_count};
}

static void note_folder(BuildLog *log, const char *line)
{
    const char *name = strstr(line, ": Entering directory ");
    name = name ? strchr(name, '/') : NULL;
    if (name)
        string_list_take(&log->folders, string_copy_bytes(name, strlen(name) - 1));
}

static void read_line(Build *build, const char *line)
{
    static const char *const lacks[] = {
        "No rule to make target", "cannot find -l",    "unable to find library",
        ".a: No such file",       ".so: No such file", ".o: No such file",
        "undefined reference",    "undefined symbol",  "Error 127"};
    note_folder(&build->log, line);
    build->log.lacked_a_file |= mentions_any(line, lacks, COUNT_OF(lacks));
    const char *start =
        string_starts_with(line, "CMake Error at ") ? line + strlen("CMake Error at ") : line;
    const char *place = end_of_file_name(start);
    char *name = place ? string_copy_bytes(start, (size_t)(place - start)) : NULL;
    char *file = name ? find_real_file(build, name) : NULL;
    note_error(build, line, file, place);
    const char *in_project = file ? path_within(file, build->project) : NULL;
    char *shown = file ? string_format("%.*s%s%s", (int)(start - line), line,
                                       in_project ? in_project : file, place)
                       : NULL;
    hand_on(build, shown ? shown : line);
    free(shown);
    free(file);
    free(name);
}

/* Colours that a build forces on would hide the file names. */
static void finish_line(Build *build)
{
    Text plain = {0};
    for (const char *at = text_string(&build->log.unfinished_line); *at; at++) {
        size_t codes = at[0] == '\033' && at[1] == '[' ? 2 + strspn(at + 2, "0123456789;") : 0;
        if (codes && at[codes])
            at += codes;
        else if (*at != '\r')
            text_add_char(&plain, *at);
    }
    read_line(build, text_string(&plain));
    text_truncate(&build->log.unfinished_line, 0);
    text_free(&plain);
}

static void read_output(void *context, const char *bytes, size_t length)
{
    Build *build = context;
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] != '\n' && bytes[i] != '\0')
            text_add_char(&build->log.unfinished_line, bytes[i]);
        if (bytes[i] == '\n' || build->log.unfinished_line.length >= MAX_LINE_BYTES)
            finish_line(build);
    }
}

static bool fail_with(Build *build, const char *program, const JobResult *job, Error *error)
{
    const BuildError *first = &build->result->first_error;
    char *ending = job_describe_ending(job);
    build->result->status = job->status;
    error_set(error, ERROR_SYSTEM, "the build failed: %s %s", program, ending);
    const char *in_project = first->file ? path_within(first->file, build->project) : NULL;
    if (first->file)
        error_hint(error, "the first error is at %s:%u: %s", in_project ? in_project : first->file,
                   first->line, first->message);
    else
        error_hint(error, "see its output");
    free(ending);
    return false;
}

bool build_run_command(Build *build, const char *folder, char *const *argv, Error *error)
{
    if (build->project_copy)
        string_list_add(&build->log.folders, build->project_copy);
    string_list_add(&build->log.folders, folder);
    string_list_addf(&build->environment, "PWD=%s", folder);
    JobOptions options = {.argv = argv,
                          .folder = folder,
                          .environment = &build->environment,
                          .streams = JOB_CAPTURED,
                          .context = build,
                          .on_output = read_output};
    JobResult job;
    bool ok = job_run(&options, build->progress, &job, error);
    free(build->environment.items[--build->environment.count]);
    build->environment.items[build->environment.count] = NULL;
    if (build->log.unfinished_line.length)
        finish_line(build);
    if (!ok)
        return false;
    if (job.stop == JOB_CANCELLED)
        return error_set(error, ERROR_CANCELLED, "the build was cancelled");
    if (job.status != 0)
        return fail_with(build, argv[0], &job, error);
    build_forget_error(build);
    return true;
}
