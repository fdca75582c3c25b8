/* Each step takes the binary's own rule. Where there is none, it guesses: that the innermost code
 * has no frame, as our stubs have none, or that the frame pointer is kept. A guess must lead to
 * mapped code.
 *
 * Only the top of a deep stack is copied. If its outermost frames lie where they lay in the
 * thread's last whole stack, and return to the same places, that stack gives their callers. */
#include "engine/record/sampling/unwind.h"

#include "engine/base/memory.h"

enum {
    MAX_FRAMES = 1024,
    MAX_REMEMBERED_FRAMES = 1 << 16,
    WORD = 8
};

/* Pointer authentication keeps its code in the bits above these. */
#define ADDRESS_BITS ((UINT64_C(1) << 48) - 1)

#define AT_FRAME(offset)                                                                           \
    {                                                                                              \
        offset, BASE_FRAME, true                                                                   \
    }
#if defined(__aarch64__)
static const UnwindRule frameless = {{0, REGISTER_SP}, {{0, 30}, {0, 29}, {0, 19}}};
static const UnwindRule by_frame_pointer = {{16, 29}, {AT_FRAME(-8), AT_FRAME(-16), {0, 19}}};
#else
static const UnwindRule frameless = {{8, REGISTER_SP}, {AT_FRAME(-8), {0, 6}, {0, 3}}};
static const UnwindRule by_frame_pointer = {{16, 6}, {AT_FRAME(-8), AT_FRAME(-16), {0, 3}}};
#endif

typedef struct {
    uint64_t registers[REGISTER_COUNT];
    CodePlace place;      /* of the instruction that runs, or of the call that is open */
    bool was_interrupted; /* its pc is no return address */
} Cursor;

typedef struct {
    uint64_t sp, pc, address;
    uint32_t module;
} FoundFrame;

typedef struct {
    Spaces *spaces;
    Space *space;
    const RawSample *sample;
    size_t count;
    FoundFrame frames[MAX_FRAMES]; /* innermost first */
} Walk;

static bool locate(const Walk *walk, Cursor *cursor)
{
    uint64_t address = cursor->registers[REGISTER_PC] - !cursor->was_interrupted;
    return spaces_locate(walk->spaces, walk->space, address, &cursor->place);
}

static bool locate_or_look_again(const Walk *walk, Cursor *cursor)
{
    return locate(walk, cursor) ||
           (spaces_look_again(walk->spaces, walk->space, walk->sample->tid) &&
            locate(walk, cursor));
}

static bool find_value(const Walk *walk, const Cursor *cursor, uint64_t frame, UnwindValue rule,
                       uint64_t *value)
{
    if (rule.base > BASE_FRAME)
        return false;
    uint64_t sum =
        (rule.base == BASE_FRAME ? frame : cursor->registers[rule.base]) + (int64_t)rule.offset;
    uint64_t at = sum - walk->sample->registers[REGISTER_SP];
    if (!rule.is_loaded)
        *value = sum;
    else if (at < walk->sample->stack_size && walk->sample->stack_size - at >= WORD)
        memcpy(value, walk->sample->stack + at, WORD);
    else
        return false;
    return true;
}

/* An epilogue's rules still point to where the registers were saved, which is now below the copy.
 * Those registers already hold the caller's values. */
static bool apply_rule(const Walk *walk, const Cursor *cursor, const UnwindRule *rule,
                       Cursor *caller)
{
    uint64_t frame, pc;
    if (!find_value(walk, cursor, 0, rule->frame, &frame) ||
        !find_value(walk, cursor, frame, rule->kept[KEPT_RETURN_ADDRESS], &pc))
        return false;
    *caller = *cursor;
    for (size_t i = KEPT_FRAME_POINTER; i < KEPT_REGISTER_COUNT; i++)
        find_value(walk, cursor, frame, rule->kept[i], &caller->registers[KEPT_REGISTERS[i]]);
    caller->registers[REGISTER_SP] = frame;
    caller->registers[REGISTER_PC] = pc & ADDRESS_BITS;
    caller->was_interrupted = rule->is_signal_return;
    return rule->is_signal_return ||
           frame + cursor->was_interrupted > cursor->registers[REGISTER_SP];
}

static bool guess(const Walk *walk, const Cursor *cursor, const UnwindRule *rule, Cursor *caller)
{
    return apply_rule(walk, cursor, rule, caller) && locate(walk, caller);
}

/* Returns whether it reached the outermost frame. */
static bool follow_stack(Walk *walk)
{
    Cursor cursor = {.was_interrupted = true}, caller;
    memcpy(cursor.registers, walk->sample->registers, sizeof cursor.registers);
    /* The governor maps its stubs late, and a short run may be over before we can look. */
    if (!locate_or_look_again(walk, &cursor) && walk->sample->stack &&
        guess(walk, &cursor, &frameless, &caller))
        cursor.place.module = MODULE_OUR_STUBS;
    for (size_t steps = 0; steps < MAX_FRAMES; steps++, cursor = caller) {
        const CodePlace *place = &cursor.place;
        walk->frames[walk->count++] =
            (FoundFrame){cursor.registers[REGISTER_SP], cursor.registers[REGISTER_PC],
                         place->table ? place->address + 1 : 0, place->module};
        if (!walk->sample->stack)
            return false;
        const UnwindRule *rule =
            place->table ? unwind_table_rule(place->table, place->address) : NULL;
        if (rule && rule->is_outermost)
            return true;
        /* A handler belongs directly under the code that it interrupted, as hooks see it. */
        if (rule && rule->is_signal_return && walk->count > 1)
            walk->count--;
        if (rule ? apply_rule(walk, &cursor, rule, &caller) && locate_or_look_again(walk, &caller)
                 : (cursor.was_interrupted && guess(walk, &cursor, &frameless, &caller)) ||
                       guess(walk, &cursor, &by_frame_pointer, &caller))
            continue;
        /* A chain of frame pointers ends in zero. */
        return !rule && cursor.registers[KEPT_REGISTERS[KEPT_FRAME_POINTER]] == 0;
    }
    return false;
}

/* How many frames of the last stack are the callers of this one; 0 if that is not known. */
static size_t callers_in_last_stack(const Walk *walk, const SampledThread *thread)
{
    const FoundFrame *outermost = &walk->frames[walk->count - 1];
    for (size_t i = 0; i < thread->last_stack.count; i++) {
        const SeenFrame *seen = &thread->last_stack.items[i];
        if (seen->sp <= outermost->sp)
            return seen->sp == outermost->sp && seen->pc == outermost->pc ? i : 0;
    }
    return 0;
}

uint32_t unwind_sample(Spaces *spaces, Space *space, SampledThread *thread, const RawSample *sample)
{
    Walk walk;
    walk.spaces = spaces;
    walk.space = space;
    walk.sample = sample;
    walk.count = 0;
    bool is_whole = follow_stack(&walk);
    size_t callers = is_whole ? 0 : callers_in_last_stack(&walk, thread);
    is_whole |= callers > 0 && callers < MAX_REMEMBERED_FRAMES;
    uint32_t number = NO_ID;
    if (!is_whole)
        number = sample_write_frame(spaces->writer, NO_ID, MODULE_LOST_CALLERS, 0);
    else if ((thread->last_stack.count = callers))
        number = ARRAY_LAST(&thread->last_stack)->number;
    for (size_t i = walk.count; i-- > 0;) {
        const FoundFrame *frame = &walk.frames[i];
        number = sample_write_frame(spaces->writer, number, frame->module, frame->address);
        if (is_whole)
            ARRAY_PUSH(&thread->last_stack, (SeenFrame){frame->sp, frame->pc, number});
    }
    return number;
}
