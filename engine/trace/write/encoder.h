/* Encodes one thread's events as the words of runtime/format/events.h. It knows nothing of files or
 * facts: its user takes the words away, between any two events, as a chunk. */
#ifndef ENGINE_TRACE_WRITE_ENCODER_H
#define ENGINE_TRACE_WRITE_ENCODER_H

#include "engine/trace/event.h"
#include "runtime/format.h"

/* Starts as zeros. A time that is earlier than `now` is taken as equal to it. */
typedef struct {
    ARRAY(uint32_t) words;
    bool has_events;
    uint64_t first_ns, now;
} Encoder;

void encode_enter(Encoder *encoder, uint64_t ns, uint32_t site);
void encode_exit(Encoder *encoder, uint64_t ns);
void encode_operation(Encoder *encoder, uint64_t ns, enum trace_operation type, uint32_t operand);
/* `series` is the id of a plot or frame mark's. A mark that has no operation adds nothing. */
void encode_mark(Encoder *encoder, uint64_t ns, const Mark *mark, uint32_t series,
                 size_t counter_count);

#endif
