#include "cli/importing.h"

#include "cli/messages.h"
#include "cli/stop_request.h"
#include "engine/base/files.h"
#include "engine/process/scratch.h"

int import_with_progress(const char *path, const ImportOptions *options, ImportResult *result)
{
    ProgressLine line;
    StopRequest stop;
    Error error;
    const Progress *progress = stop_request_watch(&stop, progress_line_start(&line, "importing"));
    bool ok = import_file(path, options, progress, result, &error);
    progress_line_clear(&line);
    stop_request_unwatch(&stop);
    int signal_number = stop_request_take();
    if (ok || !signal_number)
        return ok ? EXIT_SUCCESS : say_error(&error);
    say("the import was stopped, and nothing was changed");
    return 128 + signal_number;
}

bool operand_needs_import(const Arguments *arguments)
{
    const char *operand = argument_operand(arguments, 0, NULL);
    return operand && path_exists(operand) && !path_is_folder(operand);
}

int run_on_import(const Arguments *arguments, int (*run)(const Arguments *arguments))
{
    Error error;
    Scratch scratch = {0};
    const char *folder = scratch_folder(&scratch, &error);
    if (!folder)
        return say_error(&error);
    ImportResult result;
    int status = import_with_progress(argument_operand(arguments, 0, NULL),
                                      &(ImportOptions){.folder = folder}, &result);
    import_result_free(&result);
    if (status == EXIT_SUCCESS) {
        Arguments imported = *arguments;
        imported.operands = (StringList){0};
        string_list_add(&imported.operands, folder);
        status = run(&imported);
        string_list_free(&imported.operands);
    }
    scratch_remove(&scratch);
    return status;
}
