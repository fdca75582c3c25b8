/* Plans as files in callsight's cache, which is where the runtime maps them from. */
#ifndef ENGINE_SYMBOLS_PATCH_PLAN_FILE_H
#define ENGINE_SYMBOLS_PATCH_PLAN_FILE_H

#include "engine/symbols/patch/plan.h"

typedef struct PlanFile PlanFile;

/* Finds the plan by the binary's build id and the selection, or makes it. The arguments are those
 * of patch_plan_make. */
PlanFile *plan_file_for(Binary *binary, const bool *is_wanted, Error *error);
/* NULL if the file is not a whole plan. */
PlanFile *plan_file_open(const char *path);
void plan_file_close(PlanFile *plan);

const char *plan_file_path(const PlanFile *plan);
const struct plan_header *plan_file_header(const PlanFile *plan);
/* The build id of the binary that it is for, or else its path. */
const char *plan_file_binary(const PlanFile *plan);
/* As many as the header says. */
const struct plan_function *plan_file_functions(const PlanFile *plan);
/* What an offset in the stubs stands for, or NULL. */
const struct plan_origin *plan_file_origin(const PlanFile *plan, uint64_t offset);

#endif
