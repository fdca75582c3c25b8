#include "engine/trace/write/encoder.h"

enum {
    WORD_SIZE = sizeof(uint32_t),
    MAX_LEAD_WORDS = 3 + 2, /* to set the clock, and an operation's own */
    MAX_OPERANDS = 2 + TRACE_TEXT_MAX / WORD_SIZE
};

typedef struct {
    uint32_t words[MAX_OPERANDS];
    size_t count;
} Operands;

static void put(Encoder *encoder, uint32_t word)
{
    encoder->words.items[encoder->words.count++] = word;
}

static uint32_t operation_word(enum trace_operation type, size_t length, uint32_t delta)
{
    return TRACE_WORD_OPERATION | (uint32_t)type << TRACE_TYPE_SHIFT |
           (uint32_t)length << TRACE_LENGTH_SHIFT | delta;
}

/* Makes room, and moves the clock so near to `ns` that the returned delta does the rest. */
static uint32_t approach(Encoder *encoder, uint64_t ns, size_t operand_count)
{
    ARRAY_RESERVE(&encoder->words, encoder->words.count + MAX_LEAD_WORDS + operand_count);
    if (!encoder->has_events) {
        encoder->has_events = true;
        encoder->first_ns = encoder->now = ns;
    }
    uint64_t delta = ns > encoder->now ? ns - encoder->now : 0;
    encoder->now += delta;
    if (delta >> TRACE_DELTA_BITS > TRACE_ADVANCE_MASK) {
        put(encoder, operation_word(TRACE_OP_TIME, 2, 0));
        put(encoder, (uint32_t)ns);
        put(encoder, (uint32_t)(ns >> 32));
        return 0;
    }
    if (delta > TRACE_DELTA_MASK)
        put(encoder, TRACE_WORD_ADVANCE | (uint32_t)(delta >> TRACE_DELTA_BITS));
    return delta & TRACE_DELTA_MASK;
}

static void put_operation(Encoder *encoder, uint64_t ns, enum trace_operation type,
                          const uint32_t *operands, size_t count)
{
    uint32_t delta = approach(encoder, ns, count);
    put(encoder, operation_word(type, MIN(count, (size_t)TRACE_LENGTH_LONG), delta));
    if (count >= TRACE_LENGTH_LONG)
        put(encoder, (uint32_t)count);
    for (size_t i = 0; i < count; i++)
        put(encoder, operands[i]);
}

void encode_enter(Encoder *encoder, uint64_t ns, uint32_t site)
{
    if (site < TRACE_SHORT_SITES)
        put(encoder, site << TRACE_DELTA_BITS | approach(encoder, ns, 0));
    else
        put_operation(encoder, ns, TRACE_OP_ENTER, &site, 1);
}

void encode_exit(Encoder *encoder, uint64_t ns)
{
    put(encoder, approach(encoder, ns, 0));
}

void encode_operation(Encoder *encoder, uint64_t ns, enum trace_operation type, uint32_t operand)
{
    put_operation(encoder, ns, type, &operand, 1);
}

static void add_32(Operands *operands, uint32_t value)
{
    operands->words[operands->count++] = value;
}

static void add_64(Operands *operands, uint64_t value)
{
    add_32(operands, (uint32_t)value);
    add_32(operands, (uint32_t)(value >> 32));
}

static void add_text(Operands *operands, const Mark *mark)
{
    size_t length = mark->text ? MIN(mark->text_length, (size_t)TRACE_TEXT_MAX) : 0;
    add_32(operands, (uint32_t)length);
    if (length == 0)
        return;
    size_t words = (length + WORD_SIZE - 1) / WORD_SIZE;
    operands->words[operands->count + words - 1] = 0;
    memcpy(operands->words + operands->count, mark->text, length);
    operands->count += words;
}

static void add_frame(Operands *operands, const Mark *mark, uint32_t series)
{
    add_32(operands, series);
    if (mark->kind == MARK_FRAME)
        add_32(operands, TRACE_FRAME_BOUNDARY);
    else
        add_32(operands, mark->kind == MARK_FRAME_BEGIN ? TRACE_FRAME_BEGIN : TRACE_FRAME_END);
}

/* Adds no operands for a mark that is not stored among the events. */
static enum trace_operation add_mark(Operands *operands, const Mark *mark, uint32_t series,
                                     size_t counter_count)
{
    uint64_t bits;
    switch (mark->kind) {
    case MARK_COUNTERS:
        for (size_t slot = 0; slot < counter_count; slot++)
            add_64(operands, mark->counters[slot]);
        return TRACE_OP_COUNTERS;
    case MARK_SAMPLE:
        add_64(operands, mark->amount);
        add_64(operands, mark->weight_ns);
        return TRACE_OP_SAMPLE;
    case MARK_ZONE_VALUE:
        add_64(operands, mark->amount);
        return TRACE_OP_VALUE;
    case MARK_ZONE_COLOR:
        add_32(operands, mark->color);
        return TRACE_OP_COLOR;
    case MARK_ZONE_NAME:
    case MARK_ZONE_TEXT:
        add_text(operands, mark);
        return mark->kind == MARK_ZONE_NAME ? TRACE_OP_NAME : TRACE_OP_TEXT;
    case MARK_ARGUMENT:
        add_text(operands, mark);
        return TRACE_OP_ARGUMENT;
    case MARK_FRAME:
    case MARK_FRAME_BEGIN:
    case MARK_FRAME_END:
        add_frame(operands, mark, series);
        return TRACE_OP_FRAME;
    case MARK_PLOT:
        memcpy(&bits, &mark->number, sizeof bits);
        add_32(operands, series);
        add_64(operands, bits);
        return TRACE_OP_PLOT;
    case MARK_MESSAGE:
        add_32(operands, mark->color);
        add_text(operands, mark);
        return TRACE_OP_MESSAGE;
    default:
        return TRACE_OP_TIME;
    }
}

void encode_mark(Encoder *encoder, uint64_t ns, const Mark *mark, uint32_t series,
                 size_t counter_count)
{
    Operands operands;
    operands.count = 0;
    enum trace_operation type = add_mark(&operands, mark, series, counter_count);
    if (operands.count)
        put_operation(encoder, ns, type, operands.words, operands.count);
}
