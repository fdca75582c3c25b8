/* Tells a failure that the hooks cause from one that a plain build has too, and names the way out.
 */
#include "engine/compile/launch.h"

#include "engine/base/files.h"

/* Frees the command. */
static bool succeeds(StringList *command)
{
    Text ignored = {0};
    int status = 0;
    bool ok = compiler_fit_arguments(command, 1, NULL) &&
              compiler_run(command, &ignored, &status, NULL) && status == 0;
    text_free(&ignored);
    string_list_free(command);
    return ok;
}

/* The plain compile comes first, since most failures are the source's own. */
static bool fails_for_its_hooks(const Launch *launch, const Word *source, const char *output)
{
    StringList command = {0};
    launch_plain_source_command(launch, source, output, &command);
    bool fails = launcher_add_header_flags(&command, NULL) && succeeds(&command) &&
                 launch_source_command(launch, source, output, &command, NULL) &&
                 !succeeds(&command);
    string_list_free(&command);
    return fails;
}

void launch_explain_failed_compile(const Launch *launch, const char *folder)
{
    const char *other_hooks = launch->has_binary_hooks            ? "use --hooks source, or "
                              : launch->compiler.has_binary_hooks ? "use --hooks binary, or "
                                                                  : "";
    char *output = path_join(folder, "trial.s");
    ARRAY_EACH(word, &launch->invocation.words)
        if (word->role == WORD_SOURCE && launch_can_reread(word) &&
            fails_for_its_hooks(launch, word, output))
            string_list_addf(&launch->result->notes,
                             "%s compiles %s, but not with %s hooks; %sadd `exclude %s` to "
                             "trace.config",
                             path_base_name(*ARRAY_LAST(&launch->invocation.compiler)),
                             path_base_name(word->text),
                             launch->has_binary_hooks ? "binary" : "source", other_hooks,
                             path_base_name(word->text));
    free(output);
}

void launch_explain_failed_link(const Launch *launch)
{
    const char *diagnostics = text_string(&launch->result->diagnostics);
    if (!strstr(diagnostics, "undefined reference") && !strstr(diagnostics, "undefined symbol"))
        return;
    StringList *notes = &launch->result->notes;
    if (strstr(diagnostics, "__return__"))
        string_list_add(notes, "these objects have binary hooks; link them with --hooks binary");
    else if (!launch->has_binary_hooks)
        string_list_addf(notes,
                         "source hooks take the address of every function, so one that is only "
                         "ever inlined (a C99 `inline`, say) needs a definition; if a plain build "
                         "links, %s",
                         launch->compiler.has_binary_hooks
                             ? "use --hooks binary"
                             : "exclude that function, or use Clang with --hooks binary");
}
