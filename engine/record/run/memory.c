/* --memory: the runtime follows the program's allocations. */
#include "engine/record/run/step.h"
#include "runtime/format/heap.h"

static bool prepare(Run *run, void **state, Error *error)
{
    (void)state;
    (void)error;
    if (!capture_has(&run->capture, CAPTURE_MEMORY))
        return true;
    string_list_add(&run->environment, TRACE_MEMORY_VARIABLE "=1");
    string_list_add(&run->missing_if_sampled,
                    "allocations are not followed, since the program could only be sampled; link "
                    "it dynamically, and name it with --exe if a script starts it");
    return true;
}

const RunStep run_step_memory = {.prepare = prepare};
