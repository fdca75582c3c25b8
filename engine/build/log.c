#include "engine/build/log.h"

#include "engine/base/files.h"
#include "engine/build/files.h"
#include "engine/build/writable.h"
#include "engine/process/job.h"

#include <ctype.h>

enum {
    MAX_LINE_BYTES = 64 << 10
};

static void hand_on(BuildLog *log, const char *line)
{
    if (log->options->on_line)
        log->options->on_line(log->options->context, line);
    log->line_count++;
}

void build_log_say(BuildLog *log, const char *format, ...)
{
    Text line = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add(&line, "callsight: ");
    text_vaddf(&line, format, arguments);
    va_end(arguments);
    hand_on(log, line.data);
    text_free(&line);
}

void build_log_forget_error(BuildLog *log)
{
    free(log->result->first_error.file);
    free(log->result->first_error.message);
    log->result->first_error = (BuildError){0};
    log->result->status = 0;
    log->lacked_a_file = false;
}

/* Parallel commands mix their output, so a name is tried in every folder seen, the latest first. */
static char *find_real_file(const BuildLog *log, const char *name)
{
    for (size_t i = log->folders.count; i-- > 0;) {
        char *joined = path_join(log->folders.items[i], name), *path = path_absolute(joined);
        free(joined);
        const char *rest = log->space->copy ? path_within(path, log->space->copy) : NULL;
        char *real = rest ? path_join(log->space->origin, rest) : NULL;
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

static void note_error(BuildLog *log, const char *line, const char *file, const char *place)
{
    static const char *const marks[] = {
        "error: ", "Error: ", "ERROR: ", "*** ", "CMake Error", "undefined reference"};
    BuildError *first = &log->result->first_error;
    /* CMake says where on one line, and what on the next. */
    if (first->file && first->output_line + 1 == log->line_count &&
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
                          string_copy(*message == '(' ? line : message), log->line_count};
}

static void note_folder(BuildLog *log, const char *line)
{
    const char *name = strstr(line, ": Entering directory ");
    name = name ? strchr(name, '/') : NULL;
    if (name)
        string_list_take(&log->folders, string_copy_bytes(name, strlen(name) - 1));
}

static bool names_closed_path(const BuildLog *log, const char *text)
{
    StringList words = {0};
    string_list_split(&words, text, " '\"`:");
    bool is_closed = false;
    ARRAY_EACH(word, &words) {
        char *path = path_join(*ARRAY_LAST(&log->folders), *word);
        is_closed |= !write_rules_allow(&log->fence->rules, path);
        free(path);
    }
    string_list_free(&words);
    return is_closed;
}

static bool tells_of_refusal(const BuildLog *log, const char *line)
{
    static const char *const certain[] = {"Read-only file system", "Invalid cross-device link"};
    /* CMake does not always give the reason. */
    static const char *const from_cmake[] = {"\" to \"", "creating directory", "for write in copy"};
    for (size_t i = 0; i < COUNT_OF(from_cmake); i++)
        if (strstr(line, from_cmake[i]) && (i > 0 || string_starts_with(line, "Error ")))
            return names_closed_path(log, strstr(line, from_cmake[i]));
    /* Landlock's refusal reads as any other. The first word is the program that speaks. */
    if (log->fence->kind == FENCE_LANDLOCK && strstr(line, "Permission denied"))
        return string_ends_with(line, "):") || names_closed_path(log, line + strcspn(line, " \""));
    return mentions_any(line, certain, COUNT_OF(certain));
}

/* The kernel tells only the command that it refuses, so the path comes from that command's words.
 */
static void note_refusal(BuildLog *log, const char *line)
{
    line += strspn(line, " ");
    /* CMake may end the line with a colon, and give the path further down. */
    if (string_ends_with(text_string(&log->refusal), ":") && *line)
        text_addf(&log->refusal, " %s", line);
    else if (!log->refusal.length && tells_of_refusal(log, line))
        text_add(&log->refusal, line);
}

static void read_line(BuildLog *log, const char *line)
{
    static const char *const lacks[] = {
        "No rule to make target", "cannot find -l",    "unable to find library",
        ".a: No such file",       ".so: No such file", ".o: No such file",
        "undefined reference",    "undefined symbol",  "Error 127"};
    note_folder(log, line);
    if (log->fence)
        note_refusal(log, line);
    log->lacked_a_file |= mentions_any(line, lacks, COUNT_OF(lacks));
    const char *start =
        string_starts_with(line, "CMake Error at ") ? line + strlen("CMake Error at ") : line;
    const char *place = end_of_file_name(start);
    char *name = place ? string_copy_bytes(start, (size_t)(place - start)) : NULL;
    char *file = name ? find_real_file(log, name) : NULL;
    note_error(log, line, file, place);
    const char *in_project = file ? path_within(file, log->space->project) : NULL;
    char *shown = file ? string_format("%.*s%s%s", (int)(start - line), line,
                                       in_project ? in_project : file, place)
                       : NULL;
    hand_on(log, shown ? shown : line);
    free(shown);
    free(file);
    free(name);
}

/* Colours that a build forces on would hide the file names. */
static void finish_line(BuildLog *log)
{
    Text plain = {0};
    for (const char *at = text_string(&log->unfinished_line); *at; at++) {
        size_t codes = at[0] == '\033' && at[1] == '[' ? 2 + strspn(at + 2, "0123456789;") : 0;
        if (codes && at[codes])
            at += codes;
        else if (*at != '\r')
            text_add_char(&plain, *at);
    }
    read_line(log, text_string(&plain));
    text_truncate(&log->unfinished_line, 0);
    text_free(&plain);
}

static void read_output(void *context, const char *bytes, size_t length)
{
    BuildLog *log = context;
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] != '\n' && bytes[i] != '\0')
            text_add_char(&log->unfinished_line, bytes[i]);
        if (bytes[i] == '\n' || log->unfinished_line.length >= MAX_LINE_BYTES)
            finish_line(log);
    }
}

static bool fail_with(BuildLog *log, const char *program, const JobResult *job, Error *error)
{
    const BuildError *first = &log->result->first_error;
    log->result->status = job->status;
    if (log->refusal.length && !(first->file && is_code(first->file))) {
        error_set(error, ERROR_SYSTEM, "the build was stopped from writing outside its copy: %s",
                  log->refusal.data);
        return error_hint(error, "run it in place with `callsight build -- CMD`, or name a folder "
                                 "that it may write in " WRITABLE_VARIABLE);
    }
    char *ending = job_describe_ending(job);
    error_set(error, ERROR_SYSTEM, "the build failed: %s %s", program, ending);
    const char *in_project = first->file ? path_within(first->file, log->space->project) : NULL;
    if (first->file)
        error_hint(error, "the first error is at %s:%u: %s", in_project ? in_project : first->file,
                   first->line, first->message);
    else
        error_hint(error, "see its output");
    free(ending);
    return false;
}

static bool enter_fence(void *context)
{
    const BuildLog *log = context;
    return !log->fence || fence_enter(log->fence);
}

bool build_log_run(BuildLog *log, const char *folder, char *const *argv, Error *error)
{
    if (log->space->project_copy)
        string_list_add(&log->folders, log->space->project_copy);
    string_list_add(&log->folders, folder);
    string_list_addf(&log->environment, "PWD=%s", folder);
    JobOptions options = {.argv = argv,
                          .folder = folder,
                          .environment = &log->environment,
                          .streams = JOB_CAPTURED,
                          .before_exec = enter_fence,
                          .context = log,
                          .on_output = read_output};
    JobResult job;
    text_truncate(&log->refusal, 0);
    bool ok = job_run(&options, log->progress, &job, error);
    free(log->environment.items[--log->environment.count]);
    log->environment.items[log->environment.count] = NULL;
    if (log->unfinished_line.length)
        finish_line(log);
    if (!ok)
        return false;
    if (job.stop == JOB_CANCELLED)
        return error_set(error, ERROR_CANCELLED, "the build was cancelled");
    if (job.status != 0)
        return fail_with(log, argv[0], &job, error);
    if (log->refusal.length)
        string_list_addf(&log->result->warnings,
                         "the build went on after it was stopped from writing outside its copy "
                         "(%s); `callsight build -- CMD` runs it in place",
                         log->refusal.data);
    build_log_forget_error(log);
    return true;
}

void build_log_free(BuildLog *log)
{
    string_list_free(&log->environment);
    string_list_free(&log->folders);
    text_free(&log->unfinished_line);
    text_free(&log->refusal);
    fence_free(log->fence);
}
