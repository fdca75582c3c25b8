/* The stage that takes the hooks' cost out of the clock. Between any two events of a thread lies
 * one hook, so each such interval is shortened by its cost, never below zero. Every figure and
 * format downstream then agrees. Totals, which have no intervals, are corrected by their counts. */
#ifndef ENGINE_CALLS_OVERHEAD_H
#define ENGINE_CALLS_OVERHEAD_H

#include "engine/calls/sink.h"
#include "engine/trace/info.h"

typedef struct Overhead Overhead;

/* `info` is read as the replay goes, since some costs are only known from the events. */
Overhead *overhead_create(const TraceInfo *info, CallSink next);
CallSink overhead_sink(Overhead *overhead);
void overhead_free(Overhead *overhead);

#endif
