/* --memory: the runtime follows the program's allocations. */
#include "engine/record/run/step.h"
#include "runtime/format/heap.h"

static bool prepare(Run *run, void **state, Error *error)
{
    (void)state;
    (void)error;
    if (capture_has(&run->capture, CAPTURE_MEMORY))
        string_list_add(&run->environment, TRACE_MEMORY_VARIABLE "=1");
    return true;
}

const RunStep run_step_memory = {.prepare = prepare};
