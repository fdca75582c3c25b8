#include "engine/calls/notes.h"

#include "engine/base/utf8.h"

enum {
    LONGEST_CAPTION = 16384,
    MOST_ARGUMENT_BYTES = UINT16_MAX
};

static Text text_copy(const Text *text)
{
    Text copy = {0};
    if (text->length)
        text_add_bytes(&copy, text->data, text->length);
    return copy;
}

CallNotes call_notes_copy(const CallNotes *notes)
{
    CallNotes copy = *notes;
    copy.name = text_copy(&notes->name);
    copy.text = text_copy(&notes->text);
    copy.arguments = text_copy(&notes->arguments);
    return copy;
}

void call_notes_free(CallNotes *notes)
{
    text_free(&notes->name);
    text_free(&notes->text);
    text_free(&notes->arguments);
}

Text call_caption(const CallNotes *notes)
{
    Text caption = text_copy(&notes->name);
    if (notes->text.length)
        text_addf(&caption, "%s%s", caption.length ? "; " : "", notes->text.data);
    return caption;
}

static CallNotes *notes_at(NoteStack *stack, size_t depth)
{
    if (!note_stack_has(stack, depth))
        ARRAY_PUSH(&stack->calls, (NotedCall){.depth = depth});
    stack->top_depth = depth;
    return &ARRAY_LAST(&stack->calls)->notes;
}

static void add_text(Text *text, const Mark *mark)
{
    if (text->length >= LONGEST_CAPTION || !mark->text_length)
        return;
    if (text->length)
        text_add(text, "; ");
    text_add_printable(text, mark->text, MIN(mark->text_length, (size_t)LONGEST_CAPTION));
    if (text->length >= LONGEST_CAPTION)
        text_add(text, "…");
}

static void add_argument(Text *arguments, const Mark *mark)
{
    uint16_t length = (uint16_t)mark->text_length;
    if (arguments->length + mark->text_length > MOST_ARGUMENT_BYTES)
        return;
    text_add_bytes(arguments, (const void *)&length, sizeof length);
    text_add_bytes(arguments, mark->text, length);
}

/* The values are of the whole call, so what the counted calls inside it passed up is not its own.
 */
static void set_counters(CallNotes *notes, const Mark *mark)
{
    notes->has_counters = true;
    for (size_t i = 0; i < MAX_COUNTERS; i++) {
        uint64_t *self = &notes->self.of[counter_measure(i)];
        uint64_t *incl = &notes->incl.of[counter_measure(i)];
        *self = subtract_or_zero(mark->counters[i], subtract_or_zero(*incl, *self));
        *incl = mark->counters[i];
    }
}

void note_stack_add(NoteStack *stack, size_t depth, const Mark *mark)
{
    if (depth == 0 || mark->kind > MARK_ZONE_TEXT)
        return;
    CallNotes *notes = notes_at(stack, depth);
    Measure measure = measure_of_mark(mark->kind);
    if (measure != MEASURE_COUNT) {
        notes->self.of[measure] += mark->amount;
        notes->incl.of[measure] += mark->amount;
    } else if (mark->kind == MARK_COUNTERS) {
        set_counters(notes, mark);
    } else if (mark->kind == MARK_RAN_BEFORE) {
        notes->ran_before_ns = mark->amount;
        notes->has_run_before = true;
    } else if (mark->kind == MARK_ARGUMENT) {
        add_argument(&notes->arguments, mark);
    } else if (mark->kind == MARK_ZONE_VALUE) {
        notes->value += mark->amount;
        notes->has_value = true;
    } else if (mark->kind == MARK_ZONE_COLOR) {
        notes->color = mark->color;
    } else if (mark->kind == MARK_ZONE_NAME) {
        text_free(&notes->name);
        add_text(&notes->name, mark);
    } else if (mark->kind == MARK_ZONE_TEXT) {
        add_text(&notes->text, mark);
    }
}

CallNotes note_stack_end(NoteStack *stack, size_t depth)
{
    static const Amounts nothing;
    if (!note_stack_has(stack, depth))
        return (CallNotes){0};
    CallNotes notes = stack->calls.items[--stack->calls.count].notes;
    stack->top_depth = stack->calls.count ? ARRAY_LAST(&stack->calls)->depth : 0;
    if (depth > 1 && memcmp(&notes.incl, &nothing, sizeof nothing) != 0)
        amounts_add(&notes_at(stack, depth - 1)->incl, &notes.incl);
    return notes;
}

NoteStack note_stack_copy(const NoteStack *stack)
{
    NoteStack copy = {.top_depth = stack->top_depth};
    ARRAY_EACH(call, &stack->calls)
        ARRAY_PUSH(&copy.calls, (NotedCall){call->depth, call_notes_copy(&call->notes)});
    return copy;
}

void note_stack_free(NoteStack *stack)
{
    ARRAY_EACH(call, &stack->calls)
        call_notes_free(&call->notes);
    ARRAY_FREE(&stack->calls);
    stack->top_depth = 0;
}
