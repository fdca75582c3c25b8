/* One build, as its steps share it. Private to engine/build. */
#ifndef ENGINE_BUILD_STEPS_H
#define ENGINE_BUILD_STEPS_H

#include "engine/build/build.h"
#include "engine/compile/journal.h"

#include <sys/stat.h>

/* Under .callsight/. A build in place keeps its state apart, since it has other products. */
#define FOLDER_OUTPUT "build"
#define FOLDER_SOURCE "source"
#define FOLDER_STATE "state"
#define FOLDER_STATE_IN_PLACE "state-in-place"

/* Old enough for any build system to make the file again. */
enum {
    BACKDATED_SECONDS = 86400
};

typedef struct {
    char *path;
    struct stat status; /* of a link itself, if the copy is to be a link too */
} ProjectFile;

typedef ARRAY(ProjectFile) ProjectFileList;

typedef struct {
    Text unfinished_line;
    size_t line_count;
    StringList folders; /* in which commands ran, oldest first */
    bool lacked_a_file;
} BuildLog;

/* All paths are absolute. */
typedef struct {
    const BuildOptions *options;
    const Progress *progress;
    BuildResult *result;
    ConfigHooks hooks;
    char *self; /* this program */
    char *project, *state;
    char *origin;       /* the project, or above it if it reaches for its neighbours */
    char *copy;         /* of the origin; this and the next two are NULL in place */
    char *project_copy; /* inside the copy */
    char *output;
    ProjectFileList files; /* to copy; a folder comes before what it holds */
    StringList arguments;
    StringList environment;
    BuildLog log;
} Build;

/* build.c */

/* Numbers that are kept from one build to the next, each in a file of the state folder. */
bool build_state_differs(const Build *build, const char *name, uint64_t value);
bool build_state_keep(const Build *build, const char *name, uint64_t value, Error *error);

/* build_files.c */

/* Sets `files` and `origin`. */
bool build_find_files(Build *build, Error *error);
/* Makefiles, CMakeLists.txt and their kin. */
bool is_build_script(const char *path);

/* build_copy.c */

typedef enum {
    COPY_SOURCES,       /* leaves out objects, archives and programs: the build makes its own */
    COPY_ALSO_BINARIES, /* for those that it turns out not to make */
} CopyScope;

/* Brings the copy up to date. `*copied_binaries` says whether any came. */
bool build_copy_files(Build *build, CopyScope scope, bool *copied_binaries, Error *error);
/* Takes the C and C++ files out of the copy until the next build, or a `find . -name '*.c'` in the
 * project's own Makefile, and every editor, would see them twice. */
void build_copy_put_away(const Build *build);

/* build_compilers.c */

/* Writes the stand-ins and sets `environment`. */
bool build_stand_in_for_compilers(Build *build, Error *error);
/* Adds `text` to `result` with each compiler that it names by its whole path replaced by a
 * stand-in. */
bool build_redirect_compilers(const Build *build, const char *text, Text *result, Error *error);

/* build_systems.c */

/* Make and autotools do; the others have a folder for their output. */
static inline bool builds_among_sources(BuildSystem system)
{
    return system == BUILD_SYSTEM_MAKE || system == BUILD_SYSTEM_AUTOTOOLS;
}

bool folder_holds(const char *folder, const char *name);
/* Configures, if that was not done before, and builds. */
bool build_with_system(Build *build, Error *error);

/* build_log.c */

/* Runs one command, with its output going to the log. Fails unless it exits 0. */
bool build_run_command(Build *build, const char *folder, char *const *argv, Error *error);
void build_say(Build *build, const char *format, ...) PRINTF_LIKE(2);
void build_forget_error(Build *build);

/* build_products.c */

/* `output` is searched too, if it is not NULL. `libraries` may be NULL. */
void build_find_products(const char *project, const char *state, const char *output,
                         StringList *programs, StringList *libraries);
/* Has the build system make again what `selection` changes; NULL stands for everything. */
bool build_outdate_products(const Build *build, const Selection *selection, Error *error);

#endif
