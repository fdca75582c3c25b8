/* How each build system is recognised, configured and run. */
#ifndef ENGINE_BUILD_SYSTEMS_H
#define ENGINE_BUILD_SYSTEMS_H

#include "engine/build/copy.h"
#include "engine/build/log.h"

typedef struct {
    BuildSystem system;
    const BuildOptions *options;
    const StringList *arguments, *targets; /* given now or remembered */
    const Workspace *space;
    const Copy *copy;
    BuildLog *log;
} SystemRun;

/* Make and autotools do; the others have a folder for their output. */
static inline bool builds_among_sources(BuildSystem system)
{
    return system == BUILD_SYSTEM_MAKE || system == BUILD_SYSTEM_AUTOTOOLS;
}

/* Configures, if that was not done before, and builds. */
bool build_system_run(const SystemRun *run, Error *error);

#endif
