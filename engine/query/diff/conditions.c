/* Reports give each process's ending in words, and stored reports must keep their meaning, so the
 * words are what is read here, for a loaded profile too. */
#include "engine/query/diff/conditions.h"

#include "engine/base/files.h"
#include "engine/base/json_member.h"
#include "engine/base/utf8.h"
#include "engine/trace/samples/samples.h"

#define CUT_CAPTURE "was cut by a bound or by damage"
#define CUT_BY_RING "holds only the snapshots of a ring"
#define EXITED "exited with status "

#define AFTER_CUT "follow the report's notices (past a bound, `--mode summary` fits any length)"
#define AFTER_RING "record it without --ring"
#define AFTER_CRASH "fix the crash, and record it again"
#define AFTER_STOP "record a run that ends by itself, within any --timeout"
#define AFTER_KILL "find out what ended that process, and record it again"
#define AFTER_FAILURE "find out why it failed in only one of the reports, and record it again"

enum {
    MOST_RULES_NAMED = 5
};

static char *printable(const char *string)
{
    Text text = {0};
    text_add_printable(&text, string, strlen(string));
    return text_take(&text);
}

static void note_cut(Conditions *conditions, bool is_cut, const char *why, const char *next_step)
{
    if (is_cut && !conditions->cut.why)
        conditions->cut = (Shortfall){printable(why), next_step};
}

static bool is_crash(const char *ending)
{
    static const char *const faults[] = {"SIGSEGV", "SIGBUS",  "SIGILL", "SIGFPE",
                                         "SIGABRT", "SIGTRAP", "SIGSYS", "SIGXCPU"};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (strstr(ending, faults[i]))
            return true;
    return false;
}

/* A program may well end its helpers by a signal, or leave them running. Only a known crash of
 * theirs counts by itself; whether another bad ending is usual is for the other report to say. */
static void note_process(Conditions *conditions, const TraceProcess *process, bool is_helper,
                         Helpers *helpers)
{
    /* Chance decides whether such a helper is listed, so it must not be counted either way. */
    if (is_helper && process->is_only_sampled && !is_crash(process->ending))
        return;
    const char *ending = process->is_running ? "was still running" : process->ending;
    /* The runtime records every exit. Behind a wrapper, that is all that is known of an ending. */
    if (!*ending && *process->program && *process->command && conditions->hooks &&
        !process->is_only_sampled)
        ending = "was killed, crashed or called _exit";
    bool was_stopped = strstr(ending, "timeout") || strstr(ending, "interrupted");
    char *why =
        string_format("is not whole (%s %s)",
                      *process->program ? path_base_name(process->program) : "the program", ending);
    note_cut(conditions, is_crash(ending), why, AFTER_CRASH);
    note_cut(conditions, was_stopped || (process->is_running && !is_helper), why, AFTER_STOP);
    note_cut(conditions, string_starts_with(ending, "was killed") && !is_helper, why, AFTER_KILL);
    bool has_failed = string_starts_with(ending, "was killed") ||
                      (string_starts_with(ending, EXITED) && !string_equal(ending, EXITED "0"));
    if (is_helper && has_failed && !conditions->failed_helper)
        conditions->failed_helper = printable(why);
    helpers->failed += is_helper && has_failed;
    helpers->others += is_helper && !has_failed;
    free(why);
    if (!is_helper && !conditions->status && string_starts_with(ending, EXITED))
        conditions->status = (int)strtol(ending + strlen(EXITED), NULL, 10);
    conditions->has_failed |= conditions->status || is_crash(ending);
}

/* A wrapper is listed only if it ran for long enough, so the program is the first with hooks. */
static const TraceProcess *program_of(const TraceInfo *run)
{
    ARRAY_EACH(process, &run->processes)
        if (!process->is_only_sampled)
            return process;
    return run->processes.items;
}

static void count_sampled(Conditions *conditions, const TraceInfo *run)
{
    size_t count = 0;
    ARRAY_EACH(process, &run->processes)
        count += process->is_only_sampled;
    if (count == run->processes.count)
        count = 0; /* where samples are the whole trace, all are listed */
    conditions->fewest_sampled =
        conditions->runs++ ? MIN(conditions->fewest_sampled, count) : count;
    conditions->most_sampled = MAX(conditions->most_sampled, count);
}

static void note_run(Conditions *conditions, const TraceInfo *run)
{
    Helpers helpers = {0};
    const TraceProcess *program = program_of(run);
    ARRAY_EACH(process, &run->processes)
        note_process(conditions, process, process->pid != program->pid, &helpers);
    if (helpers.failed > conditions->helpers.failed)
        conditions->helpers = helpers;
    count_sampled(conditions, run);
    if (run->child_crashes.count) {
        char *why = string_format("is not whole (%s)", run->child_crashes.items[0]);
        note_cut(conditions, true, why, AFTER_CRASH);
        conditions->has_failed = true;
        free(why);
    }
    if (run->shell_crashes.count && !conditions->shell_crash)
        conditions->shell_crash = printable(run->shell_crashes.items[0]);
    if (run->wrapper_ending) {
        TraceProcess wrapper = {.program = "", .command = "", .ending = run->wrapper_ending};
        note_process(conditions, &wrapper, false, &helpers);
    }
    note_cut(conditions, run->is_cut, CUT_CAPTURE, AFTER_CUT);
}

static const char *text_of(const cJSON *item)
{
    return cJSON_IsString(item) ? item->valuestring : "";
}

static bool read_list(const cJSON *array, StringList *list)
{
    const cJSON *item;
    cJSON_ArrayForEach(item, array) string_list_take(list, printable(text_of(item)));
    return cJSON_IsArray(array);
}

static void read_run(Conditions *conditions, const cJSON *json)
{
    TraceInfo run = {.is_cut = cJSON_IsTrue(member(json, "truncated")),
                     .wrapper_ending = cJSON_GetStringValue(member(json, "wrapper_ending"))};
    const cJSON *process;
    cJSON_ArrayForEach(process, member(json, "processes"))
    {
        double pid = cJSON_GetNumberValue(member(process, "pid"));
        TraceProcess parts = {.pid = pid >= 0 && pid <= UINT32_MAX ? (uint32_t)pid
                                                                   : (uint32_t)run.processes.count,
                              .program = text_of(member(process, "program")),
                              .command = text_of(member(process, "command")),
                              .ending = text_of(member(process, "ending")),
                              .is_running = cJSON_IsTrue(member(process, "running")),
                              .is_only_sampled = cJSON_IsTrue(member(process, "only_sampled"))};
        ARRAY_PUSH(&run.processes, parts);
    }
    read_list(member(json, "child_crashes"), &run.child_crashes);
    read_list(member(json, "shell_crashes"), &run.shell_crashes);
    note_run(conditions, &run);
    trace_info_free(&run);
}

Conditions conditions_of_json(const cJSON *report)
{
    Conditions conditions = {.overhead_subtracted =
                                 cJSON_IsTrue(member(report, "overhead_subtracted"))};
    if (*text_of(member(report, "hooks")))
        conditions.hooks = printable(text_of(member(report, "hooks")));
    conditions.knows_waits = member(report, "waits");
    conditions.has_waits = cJSON_GetArraySize(member(report, "waits")) > 0;
    const cJSON *selection = member(report, "selection"), *run;
    conditions.knows_config = read_list(member(selection, "config"), &conditions.config_rules);
    conditions.knows_narrowing = read_list(member(selection, "options"), &conditions.narrowing);

    /* The report itself is of the last run, which is not among the runs if it failed. */
    read_run(&conditions, report);
    cJSON_ArrayForEach(run, member(report, "runs")) read_run(&conditions, run);
    note_cut(&conditions, string_equal(text_of(member(report, "mode")), "ring"), CUT_BY_RING,
             AFTER_RING);
    /* The Python tool has no "rows_omitted", and tells of a cut only by a notice. */
    const cJSON *notice = cJSON_GetArrayItem(member(report, "notices"), 0);
    char *why = string_format(CUT_CAPTURE " (%.200s)", text_of(notice));
    note_cut(&conditions, notice && !member(report, "rows_omitted"), why, AFTER_CUT);
    free(why);
    return conditions;
}

Conditions conditions_of_profile(const Profile *profile)
{
    const TraceInfo *info = &profile->info;
    Conditions conditions = {.overhead_subtracted = profile->overhead_subtracted,
                             .hooks =
                                 info->hooks ? string_copy(hook_kinds_name(info->hooks)) : NULL,
                             .knows_waits = true,
                             .has_waits = profile->waits.groups.count > 0,
                             .knows_config = info->knows_config,
                             .knows_narrowing = true,
                             .config_rules = string_list_copy(&info->config_rules),
                             .narrowing = string_list_copy(&info->narrowing)};
    note_run(&conditions, info);
    note_cut(&conditions, info->mode == MODE_RING, CUT_BY_RING, AFTER_RING);
    return conditions;
}

void conditions_free(Conditions *conditions)
{
    free(conditions->cut.why);
    free(conditions->shell_crash);
    free(conditions->failed_helper);
    free(conditions->hooks);
    string_list_free(&conditions->config_rules);
    string_list_free(&conditions->narrowing);
}

/* Some programs, such as grep, end a whole run with a status other than 0, and then both do. */
static char *describe_failure(const Conditions *side, const Conditions *other)
{
    if (side->status && side->status != other->status)
        return string_format("is not whole (the program " EXITED "%d)", side->status);
    /* A report from before selections were recorded is also from before _exit was. */
    if (!side->knows_narrowing)
        return NULL;
    if (!other->failed_helper)
        return string_copy(side->failed_helper);
    /* A pool that is killed may vary in size, so one must also be missing from the others. */
    if (side->helpers.failed > other->helpers.failed &&
        side->helpers.others < other->helpers.others)
        return string_format("is not whole (%zu later processes were killed or failed, and only "
                             "%zu in the other report)",
                             side->helpers.failed, other->helpers.failed);
    return NULL;
}

Shortfall conditions_shortfall(const Conditions *side, const Conditions *other)
{
    if (side->cut.why)
        return (Shortfall){string_copy(side->cut.why), side->cut.next_step};
    /* A healthy command may exit with such a status, and then does in both. */
    if (side->shell_crash && !other->shell_crash)
        return (Shortfall){string_format("is not whole (%s)", side->shell_crash), AFTER_CRASH};
    return (Shortfall){describe_failure(side, other), AFTER_FAILURE};
}

static void add_own_rules(Text *text, const char *side, const StringList *own,
                          const StringList *others)
{
    size_t count = 0;
    ARRAY_EACH(rule, own) {
        if (string_list_has(others, *rule) || ++count > MOST_RULES_NAMED)
            continue;
        if (count == 1)
            text_addf(text, "%sonly the %s run has ", text->length ? "; " : "", side);
        text_addf(text, "%s'%s'", count > 1 ? ", " : "", *rule);
    }
    if (count > MOST_RULES_NAMED)
        text_addf(text, " and %zu more", count - MOST_RULES_NAMED);
}

double conditions_unlisted_ms(const Conditions *base, const Conditions *current)
{
    return (double)(subtract_or_zero(current->most_sampled, base->fewest_sampled) *
                    WORTH_ADDING_NS) /
           NS_PER_MS;
}

bool conditions_differ_in_waits(const Conditions *base, const Conditions *current)
{
    return (!base->knows_waits && current->has_waits) || (!current->knows_waits && base->has_waits);
}

void conditions_compare(const Conditions *base, const Conditions *current, StringList *warnings)
{
    if (base->status && base->status == current->status)
        string_list_addf(warnings, "the program " EXITED "%d in both reports", base->status);
    if (base->shell_crash && current->shell_crash)
        string_list_addf(warnings, "a command may have crashed in both reports: %s",
                         current->shell_crash);
    if (base->overhead_subtracted != current->overhead_subtracted)
        string_list_add(warnings, "only one report was made with --subtract-overhead");
    if (base->hooks && current->hooks && !string_equal(base->hooks, current->hooks))
        string_list_add(warnings, "the builds have different kinds of hooks, so they count "
                                  "inlined calls differently");
    Text differences = {0};
    if (base->knows_config && current->knows_config) {
        add_own_rules(&differences, "base", &base->config_rules, &current->config_rules);
        add_own_rules(&differences, "new", &current->config_rules, &base->config_rules);
    }
    if (base->knows_narrowing && current->knows_narrowing) {
        add_own_rules(&differences, "base", &base->narrowing, &current->narrowing);
        add_own_rules(&differences, "new", &current->narrowing, &base->narrowing);
    }
    if (differences.length)
        string_list_addf(warnings, "the selection differs, which moves time between functions: %s",
                         differences.data);
    else if ((!base->knows_config && current->config_rules.count) ||
             (!current->knows_config && base->config_rules.count) ||
             (!base->knows_narrowing && current->narrowing.count) ||
             (!current->knows_narrowing && base->narrowing.count))
        string_list_add(warnings, "the selection may differ: one run left functions out, and the "
                                  "other report does not record whether its run did");
    text_free(&differences);
}
