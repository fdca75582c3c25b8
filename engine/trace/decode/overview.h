/* The parts of the info that speak of the whole folder: mode, capabilities, notices, warnings. */
#ifndef ENGINE_TRACE_DECODE_OVERVIEW_H
#define ENGINE_TRACE_DECODE_OVERVIEW_H

#include "engine/trace/decode/state.h"

/* Works them out afresh, since a file that is cut off now may be whole later. */
void overview_update(TraceReader *reader);

#endif
