/* The only place that folds marks into a call, so that the profile, the timeline, `calls` and the
 * exports say the same of it.
 *
 * A sink keeps a NoteStack for each thread. It holds notes only for the open calls that have any,
 * so a call without marks costs one comparison. A call's amounts pass to its caller when it ends.
 * A depth is the number of open calls, the one in question included. */
#ifndef ENGINE_CALLS_NOTES_H
#define ENGINE_CALLS_NOTES_H

#include "engine/base/text.h"
#include "engine/calls/measure.h"

/* All zeros is a call of which nothing was said. */
typedef struct {
    Amounts self, incl;
    uint64_t value;         /* the sum of a zone's values */
    uint64_t ran_before_ns; /* of a coroutine's call, in its earlier stretches */
    uint32_t color;
    bool has_counters; /* else the counters in `incl` are those of the counted calls inside it */
    bool has_value, has_run_before;
    Text name, text; /* printable: the latest name, and the texts one after another */
    Text arguments;  /* each mark's length in 16 bits, and its bytes: see arguments.h */
} CallNotes;

CallNotes call_notes_copy(const CallNotes *notes);
void call_notes_free(CallNotes *notes);
/* The name and the texts, as one line. Free it with text_free. */
Text call_caption(const CallNotes *notes);

typedef struct {
    size_t depth;
    CallNotes notes;
} NotedCall;

/* All zeros is an empty one. */
typedef struct {
    ARRAY(NotedCall) calls; /* outermost first */
    size_t top_depth;       /* of the last of those, or 0 */
} NoteStack;

/* For the innermost call. Marks that belong to no call, such as plots, are passed over. */
void note_stack_add(NoteStack *stack, size_t depth, const Mark *mark);

/* Whether the innermost call, whose depth is not 0, has notes. */
static inline bool note_stack_has(const NoteStack *stack, size_t depth)
{
    return stack->top_depth == depth;
}

/* Call it when the innermost call ends, at least if it has notes. The caller frees them. */
CallNotes note_stack_end(NoteStack *stack, size_t depth);
/* A copy of the whole stack, on which open calls can be ended to see what they have so far. */
NoteStack note_stack_copy(const NoteStack *stack);
void note_stack_free(NoteStack *stack);

#endif
