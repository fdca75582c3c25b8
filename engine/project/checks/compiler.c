/* The compiler runs, takes the hook flag, and makes code whose functions and lines we can name. */
#include "engine/base/files.h"
#include "engine/process/scratch.h"
#include "engine/process/tool.h"
#include "engine/project/doctor.h"
#include "engine/symbols/binary.h"

static void check_kind(Doctor *doctor)
{
    const CompilerCommand *compiler = &doctor->compiler;
    if (compiler->version)
        doctor_say(doctor, CHECK_OK, "%s is %s: %s", compiler->words.items[0],
                   compiler->is_clang ? "Clang" : "GCC", compiler->version);
    else
        doctor_say(doctor, CHECK_FAILED, "%s; install gcc or clang, or set CC",
                   doctor->compiler_error.message);
}

/* It has its own hooks and no libc, so that a cross compiler without a sysroot passes too. */
static bool compile_sample(const CompilerCommand *compiler, const char *folder, Error *error)
{
    static const char sample[] = "int doctor_sample(void) { return 0; }\n";
    StringList argv = string_list_copy(&compiler->words);
    string_list_split(
        &argv, "-g -finstrument-functions -fPIC -shared -nostdlib -x c sample.c -o sample", " ");
    char *source = path_join(folder, "sample.c");
    if (strchr(argv.items[0], '/')) { /* it runs in another folder */
        char *absolute = path_absolute(argv.items[0]);
        free(argv.items[0]);
        argv.items[0] = absolute;
    }
    ToolResult result = {0};
    bool ok = file_write(source, sample, strlen(sample), error) &&
              tool_run(&(ToolCall){argv.items, folder}, &result, error);
    const char *reason = text_string(&result.errors);
    if (ok && result.status != 0) {
        error_set(error, ERROR_UNSUPPORTED, "%s cannot build with -finstrument-functions: %.*s",
                  compiler->words.items[0], (int)strcspn(reason, "\n"), reason);
        ok = error_hint(error, "set CC to a working gcc or clang");
    }
    tool_result_free(&result);
    string_list_free(&argv);
    free(source);
    return ok;
}

static bool resolves_sample(Binary *binary)
{
    for (size_t i = 0; i < binary_function_count(binary); i++) {
        BinaryFunction function = binary_function_at(binary, i);
        SourcePlace place;
        if (strcmp(function.symbol, "doctor_sample") == 0)
            return binary_function_source(binary, function.address, &place) && place.line == 1;
    }
    return false;
}

static void examine_sample(Doctor *doctor, const char *folder)
{
    char *path = path_join(folder, "sample");
    Binary *binary = binary_open(path, NULL, NULL);
    if (binary && binary_mentions_symbol(binary, "__cyg_profile_func_enter"))
        doctor_say(doctor, CHECK_OK, "-finstrument-functions adds hooks");
    else
        doctor_say(doctor, CHECK_FAILED,
                   "-finstrument-functions adds no hook; set CC to gcc or clang");
    doctor->check = "symbols";
    if (binary && resolves_sample(binary))
        doctor_say(doctor, CHECK_OK, "a test function resolves to its name, file and line");
    else
        doctor_say(doctor, CHECK_FAILED,
                   "a test function does not resolve to its line; check that CC does not strip");
    binary_close(binary);
    free(path);
}

static void check_hook_flag(Doctor *doctor)
{
    if (!doctor->compiler.version)
        return;
    Error error;
    Scratch scratch = {0};
    const char *folder = scratch_folder(&scratch, &error);
    if (folder && compile_sample(&doctor->compiler, folder, &error))
        examine_sample(doctor, folder);
    else
        doctor_say_error(doctor, CHECK_FAILED, &error);
    scratch_remove(&scratch);
}

const DoctorCheck check_compiler = {"compiler", check_kind};
const DoctorCheck check_hooks = {"hook flag", check_hook_flag};
