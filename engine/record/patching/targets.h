/* Which programs and libraries of a run are patched, and with which plan. */
#ifndef ENGINE_RECORD_PATCHING_TARGETS_H
#define ENGINE_RECORD_PATCHING_TARGETS_H

#include "engine/config/selection.h"
#include "engine/record/run/binaries.h"
#include "engine/symbols/patch/plan_file.h"

/* One thread at a time uses it. */
typedef struct {
    StringList programs;  /* real paths of the programs that keep the runtime; others pass it on */
    StringList libraries; /* globs of --lib */
    bool is_rebuilt;      /* the command has hooks of its own, so only --lib adds any */
    bool has_own_loader;  /* so nothing is patched */
    const char *debug_file; /* as in RunBinaries */
    Selection *selection;
    StringList notes; /* why a binary that was wanted is not patched, one sentence each */
    StringList used_globs;
} PatchTargets;

/* `config` may be NULL. Fails on a bad config. Free the targets either way. */
bool patch_targets_choose(PatchTargets *targets, const RunBinaries *binaries,
                          const StringList *libraries, const char *config, Error *error);
void patch_targets_free(PatchTargets *targets);

/* The plan for a program or library of a target, or NULL. `loaded_as` is the name under which the
 * loader found it, which may be a link. */
PlanFile *patch_targets_plan(PatchTargets *targets, Binary *binary, const char *loaded_as);

/* Of the programs that ran, the first of the user's that was no target and could have been patched.
 * NULL if there is none, or if any was rebuilt. */
const char *patch_targets_missed(const PatchTargets *targets, const StringList *programs);

/* The plan for the functions that a config selects. `selection` may be NULL. */
PlanFile *plan_for_selection(Binary *binary, const Selection *selection, Error *error);

/* Why a binary got no plan and what would help, in one line. The caller frees it. */
char *patch_refusal_note(const char *name, const Error *error);

#endif
