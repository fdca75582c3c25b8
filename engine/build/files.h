/* Lists what a build of the project may read: its own files, and the neighbours that its build
 * scripts and #include lines reach for through "..". */
#ifndef ENGINE_BUILD_FILES_H
#define ENGINE_BUILD_FILES_H

#include "engine/base/progress.h"
#include "engine/base/text.h"

#include <sys/stat.h>

typedef struct {
    char *path;
    struct stat status; /* of a link itself, if the copy is to be a link too */
} ProjectFile;

/* A folder comes before what it holds. */
typedef ARRAY(ProjectFile) ProjectFileList;

/* Sets `*origin` to the lowest folder that holds them all. With `is_configured`, what ./configure
 * wrote is left out. */
bool project_files_find(const char *project, bool is_configured, const Progress *progress,
                        ProjectFileList *files, char **origin, Error *error);
void project_files_free(ProjectFileList *files);

/* Makefiles, CMakeLists.txt and their kin. */
bool is_build_script(const char *path);

#endif
