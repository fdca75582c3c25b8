/* Answers the preloaded runtime, which asks for the plan of each binary that the loader maps.
 * runtime/format/plan.h has the messages. */
#ifndef ENGINE_RECORD_PATCHING_SERVER_H
#define ENGINE_RECORD_PATCHING_SERVER_H

#include "engine/record/patching/targets.h"

typedef struct PlanServer PlanServer;

/* `targets` belongs to the server's thread until it is stopped. */
PlanServer *plan_server_start(PatchTargets *targets, Error *error);
/* The value of PLAN_SERVER_VARIABLE. */
const char *plan_server_name(const PlanServer *server);
/* Returns whether a target ever started. */
bool plan_server_stop(PlanServer *server);

#endif
