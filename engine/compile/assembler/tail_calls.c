#include "engine/compile/assembler/tail_calls.h"

#include "engine/base/hash.h"
#include "engine/compile/assembler/tail_position.h"
#include "engine/compile/invocation.h"

enum {
    CHAIN_LENGTH = 32,
    /* A count at the start of a page is not read, since a stack may end there. This stands in for
     * it, and is low so that a chain reaches zero before it meets the next page. */
    CHAIN_LENGTH_UNREAD = 8,
    COUNT_ZERO = -0x35A17C00, /* any other word that looks like a count only brings a jump sooner */
    MOST_REMEMBERED = 8,
};

/* What the .cfi directives say at one line. Offsets count from just above the return address. */
typedef struct {
    int base;
    long size; /* from `base` up to there */
    uint64_t saved;
    long offsets[REGISTER_COUNT];
} FrameLayout;

typedef struct {
    FrameLayout now, remembered[MOST_REMEMBERED];
    size_t depth;
} Unwinding;

typedef struct {
    const AssemblyLine *call;
    FrameLayout frame;
    ExitHook hook;
} TailCall;

typedef struct {
    Assembly assembly;
    ARRAY(TailCall) calls;
    IdMap chain_ends; /* the functions that make no tail call */
} Unit;

static int described_register(const char *operand)
{
    long number = *operand == '%' ? register_named(operand) : strtol(operand, NULL, 10);
    return number >= 0 && number < REGISTER_COUNT ? (int)number : REGISTER_COUNT - 1;
}

static void follow_directive(Unwinding *unwinding, const AssemblyLine *line)
{
    FrameLayout *frame = &unwinding->now;
    const char *word = line->word;
    long number = strtol(line->last, NULL, 10);
    if (string_equal(word, ".cfi_startproc")) {
        *unwinding = (Unwinding){.now = {.base = REGISTER_RSP, .size = 8}};
    } else if (string_equal(word, ".cfi_def_cfa")) {
        frame->base = described_register(line->source);
        frame->size = number;
    } else if (string_equal(word, ".cfi_def_cfa_register")) {
        frame->base = described_register(line->last);
    } else if (string_equal(word, ".cfi_def_cfa_offset")) {
        frame->size = number;
    } else if (string_equal(word, ".cfi_adjust_cfa_offset")) {
        frame->size += number;
    } else if (string_equal(word, ".cfi_offset")) {
        frame->saved |= UINT64_C(1) << described_register(line->source);
        frame->offsets[described_register(line->source)] = number;
    } else if (string_equal(word, ".cfi_restore")) {
        frame->saved &= ~(UINT64_C(1) << described_register(line->last));
    } else if (string_equal(word, ".cfi_remember_state") && unwinding->depth < MOST_REMEMBERED) {
        unwinding->remembered[unwinding->depth++] = *frame;
    } else if (string_equal(word, ".cfi_restore_state") && unwinding->depth > 0) {
        *frame = unwinding->remembered[--unwinding->depth];
    } else if (!word_is_among(word, ".cfi_personality .cfi_lsda")) {
        frame->base = REGISTER_NONE;
    }
}

/* The compiler's own helpers have conventions of their own. The added code uses %r11. */
static bool is_ordinary_call(const AssemblyLine *line)
{
    const char *callee = line->last + (*line->last == '*');
    return word_is_among(line->word, "call callq") && !line->is_inline && !*line->source &&
           !word_is_among(callee, "__* .L*") && !strcasestr(callee, "@tls") &&
           !strstr(callee, "%r11") && !strstr(callee, "%rsp");
}

/* GCC's coroutines hand over to each other by an indirect call, which it always makes a jump. */
static void find_in_function(Unit *unit, const AssemblyLine *first, const AssemblyLine *end)
{
    bool is_coroutine = string_ends_with(end->source, ".actor");
    bool is_private = frame_is_private(first, end), has_jump = false;
    size_t count_before = unit->calls.count;
    Unwinding unwinding = {0};
    for (const AssemblyLine *line = first; line < end; line++) {
        const FrameLayout *frame = &unwinding.now;
        bool hands_over = is_coroutine && *line->last == '*';
        WayOut way;
        if (string_starts_with(line->word, ".cfi_"))
            follow_directive(&unwinding, line);
        has_jump |= *line->word == 'j' && *line->last != '.';
        if ((is_private || hands_over) && is_ordinary_call(line) &&
            (frame->base == REGISTER_RSP || (frame->base == REGISTER_RBP && frame->size == 16)) &&
            call_is_in_tail_position(&unit->assembly, line, frame->base == REGISTER_RBP, &way) &&
            way.restored == frame->saved && (way.hook != EXIT_HOOK_NONE || hands_over))
            ARRAY_PUSH(&unit->calls, (TailCall){line, *frame, way.hook});
    }
    if (unit->calls.count == count_before && !has_jump)
        id_map_put(&unit->chain_ends, hash_string(HASH_SEED, end->source), 0);
}

/* A function lasts until its .size, and so includes the cold part that GCC splits off. */
static void find_tail_calls(Unit *unit)
{
    const AssemblyLine *first = NULL;
    ARRAY_EACH(line, &unit->assembly.lines) {
        if (line->kind != LINE_DIRECTIVE || line->is_inline)
            continue;
        if (!first && string_equal(line->word, ".cfi_startproc")) {
            first = line;
        } else if (first && string_equal(line->word, ".size")) {
            find_in_function(unit, first, line);
            first = NULL;
        }
    }
}

/* Code with hooks of the C kind links without the runtime too, since glibc has empty ones. */
static void add_exit_hook(ExitHook hook, size_t id, Text *result)
{
    if (hook == EXIT_HOOK_RETURN)
        text_add(result, "\tcall __return__@PLT\n");
    if (hook == EXIT_HOOK_PROFILE)
        text_addf(result,
                  "\t.weak __return__\n"
                  "\tcmpq $0, __return__@GOTPCREL(%%rip)\n"
                  "\tje .Ltail_unhooked%zu\n"
                  "\tcall __return__@PLT\n"
                  ".Ltail_unhooked%zu:\n",
                  id, id);
}

/* The target waits in %r10, since the stub that replaces a counted hook uses %r11. */
static void add_jump(const TailCall *tail, size_t id, Text *result)
{
    const FrameLayout *frame = &tail->frame;
    const char *callee = tail->call->last;
    text_add(result, "\t.cfi_remember_state\n");
    if (*callee == '*')
        text_addf(result, "\tmovq %s, %%r10\n", callee + 1);
    for (int i = 0; i < REGISTER_XMM0; i++)
        if (frame->saved >> i & 1 && i != frame->base)
            text_addf(result, "\tmovq %ld(%s), %s\n\t.cfi_restore %d\n",
                      frame->size + frame->offsets[i], register_name(frame->base), register_name(i),
                      i);
    if (frame->base == REGISTER_RBP)
        text_add(result, "\tleave\n\t.cfi_restore %rbp\n");
    else
        text_addf(result, "\taddq $%ld, %%rsp\n", frame->size - 8);
    text_add(result, "\t.cfi_def_cfa %rsp, 8\n");
    add_exit_hook(tail->hook, id, result);
    text_addf(result, "\tjmp %s\n\t.cfi_restore_state\n", *callee == '*' ? "*%r10" : callee);
}

/* Leaves in %r11 how many more calls the chain may make. */
static void add_count(const FrameLayout *frame, size_t id, Text *result)
{
    text_addf(result,
              "\tleaq %ld(%s), %%r11\n"
              "\ttestl $4095, %%r11d\n"
              "\tjz .Ltail_unread%zu\n"
              "\tmovq (%%r11), %%r11\n"
              "\tsubq $%d, %%r11\n"
              "\tjz .Ltail_jump%zu\n"
              "\tcmpq $%d, %%r11\n"
              "\tjb .Ltail_call%zu\n"
              "\tmovl $%d, %%r11d\n"
              "\tjmp .Ltail_call%zu\n"
              ".Ltail_unread%zu:\n"
              "\tmovl $%d, %%r11d\n"
              "\tjmp .Ltail_call%zu\n",
              frame->size, register_name(frame->base), id, COUNT_ZERO, id, CHAIN_LENGTH, id,
              CHAIN_LENGTH, id, id, CHAIN_LENGTH_UNREAD, id);
}

/* The count takes two words, to keep the stack aligned, and is wiped after the call. */
static void add_tail_call(const TailCall *tail, size_t id, Text *result)
{
    int shift = tail->frame.base == REGISTER_RSP ? 16 : 0;
    add_count(&tail->frame, id, result);
    text_addf(result, ".Ltail_jump%zu:\n", id);
    add_jump(tail, id, result);
    text_addf(result,
              ".Ltail_call%zu:\n"
              "\taddq $%d, %%r11\n"
              "\tsubq $16, %%rsp\n"
              "\t.cfi_def_cfa_offset %ld\n"
              "\tmovq %%r11, (%%rsp)\n"
              "\tcall %s\n"
              "\tmovq $0, (%%rsp)\n"
              "\taddq $16, %%rsp\n"
              "\t.cfi_def_cfa_offset %ld\n",
              id, COUNT_ZERO - 1, tail->frame.size + shift, tail->call->last, tail->frame.size);
}

bool tail_calls_restore(const char *text, Text *result)
{
    /* With split stacks, a frame may lie anywhere. */
    if (strstr(text, ".intel_syntax") || strstr(text, "__morestack"))
        return false;
    Unit unit = {0};
    assembly_read(&unit.assembly, text);
    find_tail_calls(&unit);
    size_t copied = 0;
    ARRAY_EACH(tail, &unit.calls) {
        if (id_map_get(&unit.chain_ends, hash_string(HASH_SEED, tail->call->last)) != NO_ID)
            continue;
        text_add_bytes(result, text + copied, tail->call->start - copied);
        add_tail_call(tail, (size_t)(tail - unit.calls.items), result);
        copied = tail->call->end;
    }
    if (copied)
        text_add(result, text + copied);
    ARRAY_FREE(&unit.calls);
    id_map_free(&unit.chain_ends);
    assembly_free(&unit.assembly);
    return copied > 0;
}
