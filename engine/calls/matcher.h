/* The only place that matches enters with exits: it turns events into well-nested steps. */
#ifndef ENGINE_CALLS_MATCHER_H
#define ENGINE_CALLS_MATCHER_H

#include "engine/calls/replay.h"

typedef struct Matcher Matcher;

Matcher *matcher_create(const Catalog *catalog, CallSink next);
void matcher_free(Matcher *matcher);

void matcher_feed(Matcher *matcher, const EventBatch *batch);
/* Ends the thread's open calls at `end_ns`, or at its last event if that is later. */
void matcher_end_thread(Matcher *matcher, ThreadId thread, uint64_t end_ns);
MatchCounts matcher_counts(const Matcher *matcher);

#endif
