/* --args, and `args` in the config. The plan reaches the program as a file in our memory. */
#include "engine/config/selection.h"
#include "engine/record/run/step.h"
#include "engine/symbols/arguments/plan.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_GAPS = 3
};

typedef struct {
    Run *run;
    ArgumentPlan *plan;
    StringList gaps; /* sentences for the report */
} Planning;

static void note_gap(Planning *planning, const char *function, const Error *cause)
{
    char *sentence =
        string_format("the arguments of %s are missing: %s", function, error_line(cause).text);
    string_list_add_once(&planning->gaps, sentence);
    free(sentence);
}

/* Of overloads, or of what a glob matches, one is enough to have the expression. */
static bool add_expression(Planning *planning, const RunFunctions *functions, const char *name,
                           const char *expression, Error *error)
{
    bool is_refused = false, is_added = false;
    ARRAY_EACH(found, functions) {
        Error cause = {0};
        if (strstr(found->function.symbol, ".cold"))
            continue;
        if (argument_plan_add(planning->plan, found->binary, run_binary_name(found->binary),
                              &found->function, expression, &cause)) {
            is_added = true;
        } else if (cause.kind == ERROR_UNSUPPORTED) {
            note_gap(planning, name, &cause);
        } else if (!is_refused) {
            *error = cause;
            is_refused = true;
        }
    }
    return is_added || !is_refused;
}

static bool is_only_sampled(const Run *run)
{
    return run->binaries.program && !run_binaries_have_hooks(&run->binaries);
}

static bool add_request(Planning *planning, const char *request, Error *error)
{
    const char *end = request + args_function_length(request);
    char *name = string_copy_bytes(request, (size_t)(end - request));
    StringList expressions = {0};
    RunFunctions functions = {0};
    string_list_split(&expressions, end + (*end != '\0'), ", \t");
    if (!expressions.count)
        string_list_add(&expressions, ALL_ARGUMENTS);
    const Run *run = planning->run;
    bool ok = true;
    if (is_only_sampled(run))
        note_gap(
            planning, name,
            &(Error){.message = "the program is only sampled", .hint = "use `callsight build`"});
    else
        ok = run_binaries_find_function(&run->binaries, name, &functions, error);
    for (size_t i = 0; ok && i < expressions.count; i++)
        ok = add_expression(planning, &functions, name, expressions.items[i], error);
    ARRAY_FREE(&functions);
    string_list_free(&expressions);
    free(name);
    return ok;
}

static bool add_config(Planning *planning, const Config *config, Error *error)
{
    ARRAY_EACH(rule, &config->rules) {
        Error cause = {0};
        if (rule->kind != RULE_ARGS || add_request(planning, rule->pattern.text, &cause))
            continue;
        error_set(error, cause.kind, "%s:%u: %s", config->path, rule->line, cause.message);
        return error_hint(error, "%s", cause.hint);
    }
    return true;
}

static bool hand_over(Run *run, ArgumentPlan *plan, int *fd, Error *error)
{
    Text bytes = argument_plan_bytes(plan);
    bool ok = true;
    if (bytes.length) {
        *fd = memfd_create("callsight-arguments", MFD_CLOEXEC);
        ok = (*fd >= 0 && write(*fd, bytes.data, bytes.length) == (ssize_t)bytes.length) ||
             error_from_errno(error, "cannot store where the arguments are");
        string_list_addf(&run->environment, "TRACE_ARGUMENTS=/proc/%d/fd/%d", (int)getpid(), *fd);
    }
    text_free(&bytes);
    return ok;
}

/* The runtime or the sampler puts them in the trace, so that every later report has them too. */
static void report_gaps(Run *run, StringList *gaps)
{
    CaptureMode mode = capture_mode(&run->capture);
    while (gaps->count > MOST_GAPS)
        free(gaps->items[--gaps->count]);
    if (mode == MODE_SUMMARY || mode == MODE_TREE)
        string_list_add(
            gaps, "arguments are missing: this mode keeps no single calls; use --mode events");
    char *all = string_list_join(gaps, ". Also, ");
    if (gaps->count)
        string_list_addf(&run->environment, "TRACE_ARGUMENTS_MISSING=%s", all);
    string_list_add_all(&run->missing_if_sampled, gaps);
    free(all);
}

static bool prepare(Run *run, void **state, Error *error)
{
    const StringList *requests = capture_list(&run->capture, CAPTURE_ARGUMENTS);
    Config config = {0};
    bool ok = !run->options->config || config_load_if_present(&config, run->options->config, error);
    if (ok && (requests->count || config_has_rule(&config, RULE_ARGS))) {
        Planning planning = {run, argument_plan_create()};
        int *fd = *state = NEW(int);
        *fd = -1;
        for (size_t i = 0; ok && i < requests->count; i++)
            ok = add_request(&planning, requests->items[i], error);
        ok =
            ok && add_config(&planning, &config, error) && hand_over(run, planning.plan, fd, error);
        if (ok)
            report_gaps(run, &planning.gaps);
        string_list_free(&planning.gaps);
        argument_plan_free(planning.plan);
    }
    config_free(&config);
    return ok;
}

static void finish(Run *run, void *state, const JobResult *result)
{
    (void)run;
    (void)result;
    int *fd = state;
    if (fd && *fd >= 0)
        close(*fd);
    free(fd);
}

const RunStep run_step_arguments = {.prepare = prepare, .finish = finish};
