/* Encodes a thread's events as the words of runtime/format/events.h. */
#include "engine/trace/write/writer_events.h"

enum {
    WORD_SIZE = sizeof(uint32_t),
    MAX_LEAD_WORDS = 3 + 2, /* to set the clock, and an operation's own */
    MAX_OPERANDS = 2 + TRACE_TEXT_MAX / WORD_SIZE
};

typedef struct {
    uint32_t words[MAX_OPERANDS];
    size_t count;
} Operands;

static void put(WriterThread *thread, uint32_t word)
{
    thread->words.items[thread->words.count++] = word;
}

static uint32_t operation_word(enum trace_operation type, size_t length, uint32_t delta)
{
    return TRACE_WORD_OPERATION | (uint32_t)type << TRACE_TYPE_SHIFT |
           (uint32_t)length << TRACE_LENGTH_SHIFT | delta;
}

/* Makes room, and moves the clock so near to `ns` that the returned delta does the rest. */
static uint32_t approach(WriterThread *thread, uint64_t ns, size_t operand_count)
{
    if (thread->words.count + MAX_LEAD_WORDS + operand_count > thread->words.capacity)
        writer_reserve(thread, MAX_LEAD_WORDS + operand_count);
    if (!thread->has_events) {
        thread->has_events = true;
        thread->fact.start_time = thread->chunk_time = thread->now = ns;
    }
    uint64_t delta = ns > thread->now ? ns - thread->now : 0;
    thread->now += delta;
    if (delta >> TRACE_DELTA_BITS > TRACE_ADVANCE_MASK) {
        put(thread, operation_word(TRACE_OP_TIME, 2, 0));
        put(thread, (uint32_t)ns);
        put(thread, (uint32_t)(ns >> 32));
        return 0;
    }
    if (delta > TRACE_DELTA_MASK)
        put(thread, TRACE_WORD_ADVANCE | (uint32_t)(delta >> TRACE_DELTA_BITS));
    return delta & TRACE_DELTA_MASK;
}

static void put_operation(WriterThread *thread, uint64_t ns, enum trace_operation type,
                          const uint32_t *operands, size_t count)
{
    uint32_t delta = approach(thread, ns, count);
    put(thread, operation_word(type, MIN(count, (size_t)TRACE_LENGTH_LONG), delta));
    if (count >= TRACE_LENGTH_LONG)
        put(thread, (uint32_t)count);
    for (size_t i = 0; i < count; i++)
        put(thread, operands[i]);
}

static void use_site(WriterThread *thread, WriterSite site)
{
    const WriterProcess *process = thread->process;
    if (site >= process->knows_site.count || !process->knows_site.items[site])
        writer_use_site(thread, site);
}

void trace_write_enter(WriterThread *thread, uint64_t ns, WriterSite site)
{
    use_site(thread, site);
    if (site < TRACE_SHORT_SITES)
        put(thread, site << TRACE_DELTA_BITS | approach(thread, ns, 0));
    else
        put_operation(thread, ns, TRACE_OP_ENTER, &site, 1);
}

void trace_write_exit(WriterThread *thread, uint64_t ns)
{
    put(thread, approach(thread, ns, 0));
}

void trace_write_inherit(WriterThread *thread, uint64_t ns, WriterSite site)
{
    use_site(thread, site);
    put_operation(thread, ns, TRACE_OP_INHERIT, &site, 1);
}

void trace_write_abandon(WriterThread *thread, uint64_t ns, uint32_t count)
{
    put_operation(thread, ns, TRACE_OP_ABANDON, &count, 1);
}

void trace_write_switch(WriterThread *thread, uint64_t ns, uint32_t stack)
{
    put_operation(thread, ns, TRACE_OP_SWITCH, &stack, 1);
}

void trace_write_end(WriterThread *thread, uint64_t ns)
{
    thread->fact.end_time = ns;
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

static void add_frame(Operands *operands, WriterThread *thread, const Mark *mark)
{
    add_32(operands, mark->name && *mark->name ? writer_use_series(thread, mark) : 0);
    if (mark->kind == MARK_FRAME)
        add_32(operands, TRACE_FRAME_BOUNDARY);
    else
        add_32(operands, mark->kind == MARK_FRAME_BEGIN ? TRACE_FRAME_BEGIN : TRACE_FRAME_END);
}

/* Adds no operands for a mark that is not stored among the events. */
static enum trace_operation encode_mark(WriterThread *thread, const Mark *mark, Operands *operands)
{
    uint64_t bits;
    switch (mark->kind) {
    case MARK_COUNTERS:
        for (size_t slot = 0; slot < writer_counter_count(thread->writer); slot++)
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
    case MARK_FRAME:
    case MARK_FRAME_BEGIN:
    case MARK_FRAME_END:
        add_frame(operands, thread, mark);
        return TRACE_OP_FRAME;
    case MARK_PLOT:
        memcpy(&bits, &mark->number, sizeof bits);
        add_32(operands, writer_use_series(thread, mark));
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

void trace_write_mark(WriterThread *thread, uint64_t ns, const Mark *mark)
{
    if (mark->kind == MARK_BLOCKED || mark->kind == MARK_PREEMPTED) {
        writer_add_wait(thread->writer,
                        &(WaitRecord){ns - MIN(ns, mark->amount), ns, thread->fact.tid,
                                      mark->kind == MARK_PREEMPTED});
    } else if (mark->kind == MARK_PLOT_STYLE) {
        writer_use_series(thread, mark);
    } else {
        Operands operands;
        operands.count = 0;
        enum trace_operation type = encode_mark(thread, mark, &operands);
        if (operands.count)
            put_operation(thread, ns, type, operands.words, operands.count);
    }
}
