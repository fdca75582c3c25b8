/* The spread of a function's call times, for drawing. */
#ifndef ENGINE_QUERY_LATENCY_H
#define ENGINE_QUERY_LATENCY_H

#include "engine/profile/profile.h"

/* Shares the timed calls out over `count` columns, on a logarithmic scale from the fastest call to
 * the slowest. Needs ModelOptions.for_browsing; without it all columns are 0. */
void latency_columns(const FunctionStats *stats, double *columns, int count);

#endif
