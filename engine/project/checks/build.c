/* The project has a way to be built with hooks, and the programs that it built have them. */
#include "engine/base/files.h"
#include "engine/project/doctor.h"
#include "engine/project/init.h"
#include "engine/symbols/binary.h"

enum {
    MOST_PLAIN_PROGRAMS_NAMED = 3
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
    if (wired && doctor->compiler.is_clang && selection && !selection_is_everything(selection))
        doctor_say(
            doctor, CHECK_NOTE,
            "the fragment cannot apply a selective config under Clang; `callsight build` can");
}

/* `must_have_hooks`: it was named, or has the name of an instrumented program. */
static void examine(Doctor *doctor, Binary *binary, bool must_have_hooks, size_t *plain_count)
{
    const char *path = binary_path(binary);
    bool has_hooks = binary_hook_calls(binary);
    if (has_hooks && binary_has_runtime(binary))
        doctor_say(doctor, CHECK_OK, "%s has hooks and the runtime", path);
    else if (has_hooks)
        doctor_say(doctor, must_have_hooks ? CHECK_FAILED : CHECK_NOTE,
                   "%s has hooks but not the runtime; link it with $(TRACE_OBJ) or `callsight cc`",
                   path);
    else if (must_have_hooks)
        doctor_say(doctor, CHECK_FAILED,
                   "%s has no hooks; remove its objects and build it again with them", path);
    else if ((*plain_count)++ < MOST_PLAIN_PROGRAMS_NAMED)
        doctor_say(doctor, CHECK_NOTE, "%s has no hooks; `callsight build` makes a copy that has",
                   path);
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
