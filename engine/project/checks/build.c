/* The project has a way to be built with hooks, and the programs that it built have them. */
#include "engine/base/files.h"
#include "engine/project/doctor.h"
#include "engine/project/init.h"
#include "engine/record/patching/targets.h"
#include "engine/symbols/earlier_runtime.h"

enum {
    MOST_PLAIN_PROGRAMS_NAMED = 3,
    MOST_FUNCTIONS_NAMED = 50 /* for each reason */
};

static bool project_has(const Doctor *doctor, const char *name)
{
    char *path = path_join(doctor->options.project, name);
    bool exists = path_exists(path);
    free(path);
    return exists;
}

static void check_is_wired(Doctor *doctor)
{
    const char *wired = project_wired_file(doctor->options.project);
    const Selection *selection = doctor->survey.selection;
    if (wired)
        doctor_say(doctor, CHECK_OK, "%s includes callsight's build fragment", wired);
    else if (project_has(doctor, RUNTIME_COPY_FOLDER "/trace.c"))
        doctor_say(doctor, CHECK_NOTE,
                   "the project is not wired: its build does not include the fragment in "
                   "callsight/; `callsight init` prints the lines to add");
    else
        doctor_say(doctor, CHECK_NOTE,
                   "the project is not wired; `callsight build` needs no wiring, and "
                   "`callsight init` adds it");
    /* Until then the runtime was one file. */
    if (project_has(doctor, RUNTIME_COPY_FOLDER "/trace.c") &&
        !project_has(doctor, RUNTIME_COPY_FOLDER "/format.h"))
        doctor_say(doctor, CHECK_NOTE, RUNTIME_COPY_FOLDER "/ " EARLIER_RUNTIME_ADVICE);
    if (wired && doctor->compiler.is_clang && selection && !selection_is_everything(selection))
        doctor_say(
            doctor, CHECK_NOTE,
            "the fragment cannot apply a selective config under Clang; `callsight build` can");
}

static void name_functions(Doctor *doctor, Binary *binary, const PlanFile *plan,
                           enum plan_verdict verdict)
{
    const struct plan_function *functions = plan_file_functions(plan);
    uint32_t count = plan_file_header(plan)->verdict_counts[verdict], named = 0;
    for (uint32_t i = 0; named < MIN(count, MOST_FUNCTIONS_NAMED); i++) {
        BinaryFunction function;
        if (functions[i].verdict != verdict)
            continue;
        named++;
        if (!binary_find_function(binary, functions[i].address, &function))
            continue;
        char *name = symbol_display_name(function.symbol);
        doctor_say(doctor, CHECK_NOTE, "%s %s, so it is %s", name, patch_verdict_reason(verdict),
                   verdict < PLAN_NOT_SELECTED ? "counted but not timed" : "only sampled");
        free(name);
    }
    if (count > named)
        doctor_say(doctor, CHECK_NOTE, "the same holds for %u more", count - named);
}

static void describe_patching(Doctor *doctor, Binary *binary)
{
    Error error;
    PlanFile *plan = plan_for_selection(binary, doctor->survey.selection, &error);
    if (!plan) {
        char *note = patch_refusal_note(binary_path(binary), &error);
        doctor_say(doctor, CHECK_NOTE, "%s", note);
        free(note);
        return;
    }
    const uint32_t *counts = plan_file_header(plan)->verdict_counts;
    doctor_say(doctor, CHECK_OK,
               "%s has no hooks%s, and `run` patches them into %u of its %u functions",
               binary_path(binary), binary_hook_calls(binary) ? " that record" : "",
               counts[PLAN_TIMED] + counts[PLAN_EXIT_TOO_SHORT] + counts[PLAN_EXIT_UNCLEAR],
               plan_file_header(plan)->functions.count - counts[PLAN_START_UP]);
    for (enum plan_verdict verdict = PLAN_EXIT_TOO_SHORT; verdict < PLAN_START_UP; verdict++)
        if (verdict != PLAN_NOT_SELECTED)
            name_functions(doctor, binary, plan, verdict);
    if (counts[PLAN_NOT_SELECTED])
        doctor_say(doctor, CHECK_OK, "the config leaves out %u", counts[PLAN_NOT_SELECTED]);
    plan_file_close(plan);
}

/* `must_have_hooks`: it was named, or has the name of an instrumented program. */
static void examine(Doctor *doctor, Binary *binary, bool must_have_hooks, size_t *plain_count)
{
    const char *path = binary_path(binary);
    bool has_hooks = binary_hook_calls(binary);
    if (has_hooks && binary_has_runtime(binary))
        doctor_say(doctor, CHECK_OK, "%s has hooks and the runtime", path);
    else if (has_hooks && binary_has_earlier_runtime(binary))
        doctor_say(doctor, CHECK_NOTE, "%s " EARLIER_RUNTIME_ADVICE, path);
    else if (has_hooks)
        doctor_say(doctor, must_have_hooks ? CHECK_FAILED : CHECK_NOTE,
                   "%s has hooks but not the runtime; link it with $(TRACE_OBJ) or `callsight cc`",
                   path);
    else if (string_ends_with(path, ".instr"))
        doctor_say(doctor, CHECK_FAILED,
                   "%s has no hooks; remove its objects and build it again with them", path);
    else if (must_have_hooks)
        describe_patching(doctor, binary);
    else if ((*plain_count)++ < MOST_PLAIN_PROGRAMS_NAMED)
        doctor_say(doctor, CHECK_NOTE,
                   "%s has no hooks; `callsight doctor --exe` says how much of it `run` can patch",
                   path);
    if (must_have_hooks && has_hooks && !binary_has_runtime(binary) &&
        !binary_has_earlier_runtime(binary))
        describe_patching(doctor, binary);
}

static void examine_folder(Doctor *doctor, const char *name, size_t *plain_count)
{
    const char *project = doctor->options.project;
    char *folder = path_join(strcmp(project, ".") == 0 ? "" : project, name);
    StringList names = {0};
    folder_list(folder[0] ? folder : ".", &names, NULL);
    ARRAY_EACH(entry, &names) {
        char *path = string_format("%s%s", folder, *entry), *spelled = path_absolute(path);
        char *program = path_find_program(spelled);
        Binary *binary = program ? binary_open(path, NULL, NULL) : NULL;
        if (binary && binary_is_program(binary))
            examine(doctor, binary, string_ends_with(path, ".instr"), plain_count);
        binary_close(binary);
        free(program);
        free(spelled);
        free(path);
    }
    string_list_free(&names);
    free(folder);
}

static void check_have_hooks(Doctor *doctor)
{
    static const char *const folders[] = {"", "bin/", "build/", "build-instr/",
                                          ".callsight/build/"};
    size_t plain_count = 0;
    if (doctor->options.exe) {
        Error error;
        Binary *binary = binary_open(doctor->options.exe, NULL, &error);
        if (binary)
            examine(doctor, binary, true, &plain_count);
        else
            doctor_say_error(doctor, CHECK_FAILED, &error);
        binary_close(binary);
        return;
    }
    size_t results_before = doctor->report->count;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        examine_folder(doctor, folders[i], &plain_count);
    if (doctor->report->count == results_before && !project_has(doctor, ".callsight"))
        doctor_say(doctor, CHECK_NOTE, "no program is built yet; try `callsight build`");
}

const DoctorCheck check_wiring = {"build", check_is_wired};
const DoctorCheck check_programs = {"program", check_have_hooks};
