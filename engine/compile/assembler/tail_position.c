#include "engine/compile/assembler/tail_position.h"

#include "engine/base/hash.h"
#include "engine/compile/invocation.h"

enum {
    MOST_STEPS = 400, /* lines, of which most are debug information */
    MOST_SPILLS = 4,
};

/* A survey of how one function uses its frame. */
typedef struct {
    bool has_frame_pointer, awaits_entry_hook;
    uint32_t pushed;
    int allocations;
    IdMap slots_read;
} FrameUse;

static uint32_t kept_register_bit(const char *operand)
{
    int number = register_named(operand);
    return number >= 0 && number < REGISTER_XMM0 ? 1U << number & REGISTERS_KEPT_BY_CALLS : 0;
}

static bool takes_frame_address(const FrameUse *use, const AssemblyLine *line)
{
    if (string_equal(line->last, "%rsp"))
        return !word_is_among(line->word, "addq subq leaq") || *line->source == '%';
    if (use->has_frame_pointer && string_equal(line->last, "%rbp"))
        return false;
    const char *operands = line->source;
    if (!string_starts_with(line->word, "lea") && strchr(operands, '('))
        return strstr(operands, "(%rsp,") != NULL;
    return strstr(operands, "%rsp") || (use->has_frame_pointer && strstr(operands, "%rbp"));
}

/* A prologue pushes each register once and makes room once. More of either is for arguments. */
static bool pushes_arguments(FrameUse *use, const AssemblyLine *line)
{
    if (string_starts_with(line->word, "call"))
        use->awaits_entry_hook = false;
    if (string_equal(line->last, "%rsp") && *line->source == '$')
        return string_equal(line->word, "subq") != (line->source[1] == '-') &&
               ++use->allocations > 1;
    if (!string_starts_with(line->word, "push"))
        return false;
    uint32_t bit = kept_register_bit(line->last);
    bool is_prologue = use->awaits_entry_hook || (bit && !(use->pushed & bit));
    use->pushed |= bit;
    return !is_prologue;
}

bool frame_is_private(const AssemblyLine *first, const AssemblyLine *end)
{
    FrameUse use = {0};
    bool is_private = true;
    for (const AssemblyLine *line = first; line < end; line++) {
        use.has_frame_pointer |= string_equal(line->word, ".cfi_def_cfa_register");
        use.awaits_entry_hook |= strstr(line->last, "__cyg_profile_func_enter") != NULL;
        is_private &= !word_is_among(line->word, ".cfi_lsda .cfi_escape");
        if (strstr(line->source, "(%rsp)"))
            id_map_put(&use.slots_read, hash_string(HASH_SEED, line->source), 0);
    }
    for (const AssemblyLine *line = first; is_private && line < end; line++) {
        if (line->kind != LINE_INSTRUCTION)
            continue;
        /* A slot that is written and never read is one that a callee reads. */
        bool stores_argument =
            strstr(line->last, "(%rsp") && !word_is_among(line->word, "cmp* test* call*") &&
            id_map_get(&use.slots_read, hash_string(HASH_SEED, line->last)) == NO_ID;
        is_private =
            !stores_argument && !takes_frame_address(&use, line) && !pushes_arguments(&use, line);
    }
    id_map_free(&use.slots_read);
    return is_private;
}

/* What a register or a slot holds on the way out. The exit hook of the C kind keeps no result
 * register, so the result travels through others. */
typedef struct {
    enum {
        HOLDS_OTHER,
        HOLDS_RESULT,
        HOLDS_NOTHING
    } holds;
    int from;       /* the register in which the callee left it */
    bool is_narrow; /* it has been moved at 32 bits */
} Content;

typedef struct {
    Content registers[REGISTER_COUNT];
    struct {
        const char *slot;
        Content content;
    } spills[MOST_SPILLS];
    size_t spill_count;
    bool has_frame_pointer;
    WayOut way;
} Walk;

static const int result_registers[] = {REGISTER_RAX, REGISTER_RDX, REGISTER_XMM0, REGISTER_XMM1};

static Content content_of(const Walk *walk, const char *operand)
{
    int number = register_named(operand);
    if (number != REGISTER_NONE)
        return walk->registers[number].holds == HOLDS_RESULT ? walk->registers[number]
                                                             : (Content){0};
    for (size_t i = walk->spill_count; i-- > 0;)
        if (string_equal(walk->spills[i].slot, operand))
            return walk->spills[i].content;
    return (Content){0};
}

/* A move that widens the result by clearing its upper half makes it another value. */
static bool follow_move(Walk *walk, const AssemblyLine *line)
{
    Content content = content_of(walk, line->source);
    bool is_narrow = string_equal(line->word, "movl");
    if (string_equal(line->word, "leaq") || (content.is_narrow && !is_narrow) ||
        (is_narrow &&
         (string_equal(line->source, line->last) || walk->way.hook == EXIT_HOOK_RETURN)))
        content = (Content){0};
    content.is_narrow |= is_narrow;
    int number = register_named(line->last);
    if (number != REGISTER_NONE) {
        walk->registers[number] = content;
        return true;
    }
    bool is_spill = string_ends_with(line->last, "(%rsp)") ||
                    (walk->has_frame_pointer && string_ends_with(line->last, "(%rbp)"));
    if (!is_spill || walk->spill_count == MOST_SPILLS)
        return false;
    walk->spills[walk->spill_count].slot = line->last;
    walk->spills[walk->spill_count++].content = content;
    return true;
}

static bool follow_hook(Walk *walk, const char *callee)
{
    if (walk->way.hook != EXIT_HOOK_NONE)
        return false;
    callee += *callee == '*';
    if (word_is_among(callee, "__return__ __return__@*")) {
        walk->way.hook = EXIT_HOOK_RETURN;
        return true;
    }
    walk->way.hook = EXIT_HOOK_PROFILE;
    for (size_t i = 0; i < COUNT_OF(result_registers); i++)
        walk->registers[result_registers[i]].holds = HOLDS_NOTHING;
    return word_is_among(callee, "__cyg_profile_func_exit __cyg_profile_func_exit@*");
}

static bool follow_instruction(Walk *walk, const AssemblyLine *line)
{
    if (string_equal(line->last, "%rsp"))
        return word_is_among(line->word, "addq subq leaq");
    if (word_is_among(line->word, "leave leaveq")) {
        walk->way.restored |= 1U << REGISTER_RBP;
        return true;
    }
    if (string_equal(line->word, "popq") && register_named(line->last) != REGISTER_NONE) {
        walk->way.restored |= kept_register_bit(line->last);
        walk->registers[register_named(line->last)].holds = HOLDS_NOTHING;
        return true;
    }
    if (word_is_among(line->word, "call callq"))
        return follow_hook(walk, line->last);
    if (word_is_among(line->word,
                      "movq movl leaq movsd movss movaps movapd vmovsd vmovss vmovaps vmovapd"))
        return follow_move(walk, line);
    return string_equal(line->word, "nop");
}

static bool returns_the_result(const Walk *walk)
{
    for (size_t i = 0; i < COUNT_OF(result_registers); i++) {
        const Content *content = &walk->registers[result_registers[i]];
        if (content->holds == HOLDS_OTHER ||
            (content->holds == HOLDS_RESULT && content->from != result_registers[i]))
            return false;
    }
    return true;
}

bool call_is_in_tail_position(const Assembly *assembly, const AssemblyLine *call,
                              bool has_frame_pointer, WayOut *way)
{
    Walk walk = {.has_frame_pointer = has_frame_pointer};
    for (size_t i = 0; i < COUNT_OF(result_registers); i++)
        walk.registers[result_registers[i]] = (Content){HOLDS_RESULT, result_registers[i], false};
    size_t at = (size_t)(call - assembly->lines.items) + 1;
    for (int steps = 0; steps < MOST_STEPS && at < assembly->lines.count; steps++) {
        const AssemblyLine *line = &assembly->lines.items[at++];
        if (line->kind == LINE_DIRECTIVE &&
            (string_equal(line->word, ".cfi_endproc") ||
             !word_is_among(line->word, ".cfi_* .loc .file .p2align")))
            return false;
        if (line->kind != LINE_INSTRUCTION)
            continue;
        bool is_jump = word_is_among(line->word, "jmp jmpq");
        if (is_jump && string_starts_with(line->last, ".L")) {
            at = assembly_find_label(assembly, line->last);
        } else if (is_jump ? follow_hook(&walk, line->last)
                           : word_is_among(line->word, "ret retq")) {
            *way = walk.way;
            return returns_the_result(&walk);
        } else if (line->is_inline || !follow_instruction(&walk, line)) {
            return false;
        }
    }
    return false;
}
