/* The last stage of a replay: it hands the steps to every sink, each on a thread of its own, so
 * that decoding and adding up share the cores. Small traces never start a thread. */
#ifndef ENGINE_CALLS_RELAY_H
#define ENGINE_CALLS_RELAY_H

#include "engine/calls/sink.h"

typedef struct Relay Relay;

Relay *relay_create(void);
void relay_free(Relay *relay);

void relay_add_sink(Relay *relay, CallSink sink);
CallSink relay_sink(Relay *relay);
/* Returns once every sink has had all that was relayed, and no thread is left. */
void relay_drain(Relay *relay);

#endif
