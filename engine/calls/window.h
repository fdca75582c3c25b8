/* The stage that cuts calls to a time range. A call that overlaps the range counts, with the time
 * that it spent inside. */
#ifndef ENGINE_CALLS_WINDOW_H
#define ENGINE_CALLS_WINDOW_H

#include "engine/calls/sink.h"

typedef struct Window Window;

Window *window_create(uint64_t from_ns, uint64_t to_ns, CallSink next);
CallSink window_sink(Window *window);
void window_free(Window *window);

#endif
