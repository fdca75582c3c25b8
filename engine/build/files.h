/* Lists what a build of the project may read: its own files, the neighbours that its build scripts
 * and #include lines reach for through "..", and what its links lead to. */
#ifndef ENGINE_BUILD_FILES_H
#define ENGINE_BUILD_FILES_H

#include "engine/base/progress.h"
#include "engine/base/text.h"

#include <sys/stat.h>

typedef struct {
    char *path;
    char *link;         /* if the copy is to be a link, where it leads */
    struct stat status; /* the mode allows no more than the folders on the way to the file do */
} ProjectFile;

typedef struct {
    ARRAY(ProjectFile) list; /* a folder comes before what it holds */
    StringList linked;       /* the real paths to which links lead */
    Text scripts;            /* the text of all build scripts, without their comments */
} ProjectFiles;

/* Sets `*origin` to the lowest folder that holds them all. With `is_configured`, what ./configure
 * wrote is left out. */
bool project_files_find(const char *project, bool is_configured, const Progress *progress,
                        ProjectFiles *files, char **origin, Error *error);
/* The first file that has been changed in any way since it was listed, or NULL. */
const char *project_files_first_changed(const ProjectFiles *files);
void project_files_free(ProjectFiles *files);

/* Makefiles, CMakeLists.txt and their kin. */
bool is_build_script(const char *path);
/* C, C++ and assembly. */
bool is_code(const char *path);

#endif
