/* Makes the plan by which the runtime records arguments and results: see format/arguments.h. */
#ifndef ENGINE_SYMBOLS_ARGUMENTS_PLAN_H
#define ENGINE_SYMBOLS_ARGUMENTS_PLAN_H

#include "engine/symbols/binary.h"

/* As an expression: every parameter, and the result. */
#define ALL_ARGUMENTS ""

typedef struct ArgumentPlan ArgumentPlan;

ArgumentPlan *argument_plan_create(void);
void argument_plan_free(ArgumentPlan *plan);

/* Asks for an expression, such as "size" or "request->path", at the calls of a function. `module`
 * is the runtime's name for the binary. Both must outlive the plan. Fails with ERROR_USAGE if the
 * function has no such thing, and with ERROR_UNSUPPORTED if nothing can be recorded of it. */
bool argument_plan_add(ArgumentPlan *plan, Binary *binary, const char *module,
                       const BinaryFunction *function, const char *expression, Error *error);
/* Empty if nothing was added. */
Text argument_plan_bytes(ArgumentPlan *plan);

#endif
