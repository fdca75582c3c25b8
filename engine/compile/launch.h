/* One run of the launcher, as its steps share it. Private to this folder. */
#ifndef ENGINE_COMPILE_LAUNCH_H
#define ENGINE_COMPILE_LAUNCH_H

#include "engine/compile/compiler.h"
#include "engine/compile/invocation.h"
#include "engine/compile/journal.h"
#include "engine/compile/launcher.h"

typedef struct {
    Invocation invocation;
    Compiler compiler;
    Selection *selection;
    bool has_binary_hooks;
    const char *state_folder, *copy_folder, *origin_folder; /* NULL outside `callsight build` */
    StringList exclusions;                                  /* flags from launch_gcc_exclusions */
    LaunchResult *result;
} Launch;

/* command_line.c */

/* The absolute path of the file that `path` is a copy of, or of `path` itself. */
char *launch_real_path(const Launch *launch, const char *path);
/* A pipe cannot be read a second time. */
bool launch_can_reread(const Word *source);
/* How the sources of this call, taken together, get their hooks. */
Making launch_making(const Launch *launch);
/* A command that compiles just `source`, with -S, into `output`, and writes no dependency file.
 * The first has the user's flags alone. */
void launch_plain_source_command(const Launch *launch, const Word *source, const char *output,
                                 StringList *command);
bool launch_source_command(const Launch *launch, const Word *source, const char *output,
                           StringList *command, Error *error);
/* The whole command. `replacements`, if not NULL, holds the files of launch_front. */
bool launch_command_line(const Launch *launch, const StringList *replacements, StringList *command,
                         Error *error);

/* spawn.c */

/* Moves the arguments to a response file if they are too long for the kernel. */
bool compiler_fit_arguments(StringList *command, size_t program_words, Error *error);
/* Runs it on our streams. If `diagnostics` is not NULL, its stderr goes there instead. */
bool compiler_run(const StringList *command, Text *diagnostics, int *status, Error *error);

/* gcc_lists.c */

/* Adds what exclude lists can safely say. If a source does not compile it adds nothing, and leaves
 * the message to the real compile. `folder` is for temporary files. */
void launch_gcc_exclusions(const Launch *launch, const char *folder, StringList *flags);

/* bypassed.c */

bool launch_note_bypassed(const Launch *launch, const char *binary, Error *error);

/* failures.c */

/* After the compiler has failed, adds a note with the way out wherever the hooks are the cause.
 * `folder` is for temporary files. */
void launch_explain_failed_compile(const Launch *launch, const char *folder);
void launch_explain_failed_link(const Launch *launch);

/* includes.c */

/* False if it is certain that no source has a naked function. */
bool launch_may_have_naked(const Launch *launch);

/* front.c */

/* False if it is certain, without running the compiler, that launch_front would add nothing. */
bool launch_may_need_front(const Launch *launch);
/* Where the sources cannot be compiled as they are, adds a file under `folder` to stand for each.
 * Stops early, leaving the status in the result, if a source does not compile. */
bool launch_front(const Launch *launch, const char *folder, StringList *files, Error *error);

#endif
