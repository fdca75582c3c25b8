#include "engine/import/perf_data.h"

#include "engine/base/private_files.h"
#include "engine/import/perf_text.h"
#include "engine/import/spool.h"
#include "engine/process/child.h"
#include "engine/process/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    COMPLAINT_LINES = 2,
    MAX_COMPLAINT = 2048
};

/* A running `perf script`. Its output reads as a stream that fails unless perf ends well, so that
 * half a profile never replaces a trace. */
typedef struct {
    pid_t pid;
    int output, errors;
    int status; /* -1 while it runs */
} Script;

bool perf_data_has_opening(Span opening)
{
    return span_starts_with(opening, "PERFILE2") || span_starts_with(opening, "2ELIFREP");
}

bool perf_is_installed(Error *error)
{
    char *path = path_find_program("perf");
    bool is_there = path != NULL;
    free(path);
    if (is_there)
        return true;
    error_set(error, ERROR_NOT_FOUND, "perf is not installed");
    return error_hint(error, "install it with `apt install linux-perf`");
}

char *perf_complaint(const char *printed)
{
    StringList lines = {0}, shown = {0};
    string_list_split(&lines, printed, "\r\n");
    ARRAY_EACH(line, &lines) {
        Span words = span_trim(span_of(*line));
        if (shown.count < COMPLAINT_LINES && !span_is_empty(words) && !span_is(words, "Error:"))
            string_list_take(&shown, string_copy_bytes(words.at, span_length(words)));
    }
    char *complaint = shown.count ? string_list_join(&shown, " ") : string_copy("no reason given");
    string_list_free(&lines);
    string_list_free(&shown);
    return complaint;
}

char *path_of_descriptor(int fd)
{
    return string_format("/proc/%d/fd/%d", (int)getpid(), fd);
}

static bool holds_branches(const char *path)
{
    char *argv[] = {"perf", "evlist", "--input", (char *)path, NULL};
    ToolResult listed;
    bool does = tool_run(&(ToolCall){.argv = argv}, &listed, NULL) &&
                strstr(text_string(&listed.output), "intel_pt");
    tool_result_free(&listed);
    return does;
}

static bool start_script(Script *script, const char *path, bool has_branches, Error *error)
{
    /* Adding to the default fields works whatever was recorded. Inlined frames would have perf
     * run addr2line, which takes many times longer than all the rest. perf's own demangling
     * drops the parameters that tell overloads apart. */
    char *for_samples[] = {"perf",
                           "script",
                           "--input",
                           (char *)path,
                           "--ns",
                           "--fields=+pid",
                           "--no-inline",
                           "--max-stack=4096",
                           "--show-lost-events",
                           "--no-demangle",
                           NULL};
    char *for_branches[] = {"perf",        "script",   "--input",          (char *)path, "--ns",
                            "--itrace=be", "--fields", PERF_BRANCH_FIELDS, NULL};
    int ends[2];
    script->errors = memfd_create("perf-errors", MFD_CLOEXEC);
    if (script->errors < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno(error, "cannot run perf");
    script->output = ends[0];
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    ChildOptions perf = {has_branches ? for_branches : for_samples, NULL, nothing, ends[1],
                         script->errors};
    bool ok = child_start(&perf, &script->pid, error);
    close(nothing);
    close(ends[1]);
    script->status = ok ? -1 : 0;
    return ok;
}

static ssize_t read_script(void *cookie, char *bytes, size_t size)
{
    Script *script = cookie;
    ssize_t got = TEMP_FAILURE_RETRY(read(script->output, bytes, size));
    if (got == 0 && script->status < 0)
        script->status = child_wait(script->pid);
    return got == 0 && script->status ? -1 : got;
}

static void explain_failure(const Script *script, const char *name, Error *error)
{
    char printed[MAX_COMPLAINT] = "";
    bool has_words = pread(script->errors, printed, sizeof printed - 1, 0) > 0;
    char *complaint = perf_complaint(has_words ? printed : "");
    error_set(error, ERROR_BAD_INPUT, "perf cannot read %s (status %d): %s", name, script->status,
              complaint);
    error_hint(error, "import the text of `perf script` from the machine that recorded it");
    free(complaint);
}

static bool import_through_perf(const char *path, const Progress *progress,
                                const ImportOptions *options, ImportText *import_text,
                                ImportResult *result, Error *error)
{
    bool has_branches = holds_branches(path);
    ImportOptions of_text = *options;
    of_text.kind = has_branches ? "branches" : "samples";
    Script script = {.output = -1, .errors = -1};
    bool ok = start_script(&script, path, has_branches, error);
    if (ok) {
        FILE *stream = fopencookie(&script, "r", (cookie_io_functions_t){.read = read_script});
        if (!stream)
            memory_exhausted();
        Source text;
        source_open(&text, stream, progress);
        ok = import_text(&text, &of_text, result, error);
        source_close(&text);
        fclose(stream);
    }
    if (script.status > 0)
        explain_failure(&script, options->name, error);
    if (script.status < 0) {
        kill(script.pid, SIGKILL);
        child_wait(script.pid);
    }
    if (script.output >= 0)
        close(script.output);
    if (script.errors >= 0)
        close(script.errors);
    return ok;
}

static bool copy_data(Source *data, int fd, Error *error)
{
    do {
        while (!span_is_empty(data->unread)) {
            ssize_t written = write(fd, data->unread.at, span_length(data->unread));
            if (written < 0)
                return error_from_errno(error, "cannot copy the input to a temporary file");
            data->unread.at += written;
        }
    } while (source_read_more(data));
    if (data->failure.kind)
        return error_set(error, data->failure.kind, "%s", data->failure.message);
    return !data->is_damaged ||
           error_set(error, ERROR_BAD_INPUT, "the gzip data is damaged or cut off");
}

bool perf_data_import(Source *data, const char *path, const ImportOptions *options,
                      ImportText *import_text, ImportResult *result, Error *error)
{
    if (!perf_is_installed(error))
        return false;
    /* perf must seek in it. */
    bool needs_copy = data->is_gzipped || !data->size || string_equal(path, "-");
    int copy = needs_copy ? unnamed_file_create(NULL, error) : -1;
    char *readable = needs_copy ? path_of_descriptor(copy) : string_copy(path);
    bool ok = (!needs_copy || (copy >= 0 && copy_data(data, copy, error))) &&
              import_through_perf(readable, data->progress, options, import_text, result, error);
    free(readable);
    if (copy >= 0)
        close(copy);
    return ok;
}
