/* Finds the returns and tail calls of each function. The unwind table tells a tail call from a jump
 * within the function, since only the first has the return address on top of the stack. Where a
 * function has no frame that may be true of both, and the function is then counted but not timed.
 */
#include "engine/symbols/patch/flow.h"
#include "engine/symbols/sorted.h"

typedef struct {
    Code *code;
    Metadata *metadata;
    Piece *function;
    bool has_indirect_jump;
} ExitSearch;

static bool has_stack_as_called(const ExitSearch *search, const Instruction *instruction)
{
    return metadata_stack_at(search->metadata, instruction->address) == STACK_AS_CALLED;
}

static bool is_own(const ExitSearch *search, const Piece *piece)
{
    return piece && piece->function == search->function->function;
}

static enum plan_verdict read_direct_jump(const ExitSearch *search, const Piece *part,
                                          Instruction *jump)
{
    /* A count cannot tell a call from a turn of such a loop. */
    if (jump->target == search->function->address)
        return PLAN_BRANCH_TO_ENTRY;
    if (jump->target - part->address < part->size)
        return PLAN_TIMED;
    const Piece *to = code_piece_at(search->code, jump->target);
    if (is_own(search, to))
        return PLAN_TIMED;
    bool is_entry =
        to && (to->is_linkage_table || (piece_is_function(to) && to->address == jump->target));
    if (is_entry && !(jump->marks & INSN_STAYS) && has_stack_as_called(search, jump)) {
        jump->marks |= INSN_EXIT;
        return PLAN_TIMED;
    }
    /* Compilers send what cannot happen to the end of the function. */
    return jump->target == part->address + part->size ? PLAN_TIMED : PLAN_EXIT_UNCLEAR;
}

static bool has_label_without_frame(const ExitSearch *search)
{
    const Code *code = search->code;
    for (const Piece *part = search->function; part; part = code_next_part(code, part))
        for (uint32_t i = part->first; i < part->end; i++)
            if ((code->instructions.items[i].marks & INSN_LABEL) &&
                has_stack_as_called(search, &code->instructions.items[i]))
                return true;
    return false;
}

static bool table_leads_inside(const ExitSearch *search, uint64_t table)
{
    const uint8_t *entry = elf_file_bytes_at(search->code->file, table, 8);
    uint64_t first = 0;
    for (int i = 7; entry && i >= 0; i--)
        first = first << 8 | entry[i];
    return first != search->function->address && is_own(search, code_piece_at(search->code, first));
}

static enum plan_verdict read_indirect_jump(const ExitSearch *search, const Piece *part,
                                            uint32_t index)
{
    const Piece *function = search->function;
    Instruction *jump = &search->code->instructions.items[index];
    uint64_t table = 0;
    JumpSource source = code_jump_source(search->code, part, index, &table);
    if (source == JUMP_BY_OFFSET)
        return function->has_offset_table ? PLAN_TIMED : PLAN_UNKNOWN_JUMPS;
    if (source == JUMP_BY_TABLE && table_leads_inside(search, table))
        return PLAN_TIMED;
    if (!has_stack_as_called(search, jump))
        return function->has_offset_table || function->label_pointers ? PLAN_TIMED
                                                                      : PLAN_UNKNOWN_JUMPS;
    bool is_loaded = source == JUMP_BY_POINTER || source == JUMP_BY_TABLE;
    if ((jump->marks & INSN_STAYS) ||
        (!(is_loaded && !function->label_pointers) && has_label_without_frame(search)))
        return PLAN_EXIT_UNCLEAR;
    jump->marks |= INSN_EXIT;
    return PLAN_TIMED;
}

static enum plan_verdict read_instruction(ExitSearch *search, const Piece *part, uint32_t index)
{
    Instruction *instruction = &search->code->instructions.items[index];
    switch (instruction->flow) {
    case FLOW_RETURN:
        instruction->marks |= INSN_EXIT;
        return instruction->marks & INSN_STAYS ? PLAN_HAND_WRITTEN : PLAN_TIMED;
    case FLOW_JUMP:
    case FLOW_JUMP_IF:
        return read_direct_jump(search, part, instruction);
    case FLOW_JUMP_INDIRECT:
        search->has_indirect_jump = true;
        return read_indirect_jump(search, part, index);
    case FLOW_UNDECODED:
        return PLAN_HAND_WRITTEN;
    default:
        return PLAN_TIMED;
    }
}

/* A block that nothing is seen to reach is the sign of a table that was not found. */
static bool has_unreached_block(const Code *code, const Piece *part)
{
    bool is_reached = true;
    for (uint32_t i = part->first; i < part->end; i++) {
        const Instruction *instruction = &code->instructions.items[i];
        is_reached = is_reached || instruction_is_reached_from_afar(instruction);
        /* Without optimisation, compilers leave jumps that follow jumps. */
        if (!is_reached && instruction->flow != FLOW_FILLER && instruction->flow != FLOW_JUMP &&
            instruction->flow != FLOW_STOP)
            return true;
        is_reached = is_reached && instruction->flow < FLOW_JUMP;
    }
    return false;
}

static bool runs_off_its_end(const Code *code, const Piece *part)
{
    uint32_t last = part->end - 1;
    while (last > part->first && code->instructions.items[last].flow == FLOW_FILLER)
        last--;
    return code->instructions.items[last].flow < FLOW_CALL;
}

static void read_function(Code *code, Metadata *metadata, Piece *function)
{
    ExitSearch search = {code, metadata, function};
    StackState at_entry = metadata_stack_at(metadata, function->address);
    if (at_entry != STACK_AS_CALLED || function->address == code->file->header.e_entry)
        code_judge(code, function,
                   at_entry == STACK_UNKNOWN ? PLAN_NO_UNWIND_TABLE : PLAN_HAND_WRITTEN);
    if (!flow_is_known(code, function))
        return;
    for (const Piece *part = function; part; part = code_next_part(code, part))
        for (uint32_t i = part->first; i < part->end; i++)
            code_judge(code, function, read_instruction(&search, part, i));
    for (const Piece *part = function; part; part = code_next_part(code, part))
        if (search.has_indirect_jump && has_unreached_block(code, part))
            code_judge(code, function, PLAN_UNKNOWN_JUMPS);
    /* Pointers to labels that no jump can use are for a signal handler or the kernel. Where
     * addresses are fixed, a single one is more likely a number. */
    if (function->label_pointers > (code->file->header.e_type == ET_EXEC) &&
        !search.has_indirect_jump)
        code_judge(code, function, PLAN_HAND_WRITTEN);
    if (runs_off_its_end(code, function))
        code_judge(code, function, PLAN_EXIT_UNCLEAR);
}

static bool is_all_filler(const Code *code, const Piece *piece)
{
    for (uint32_t i = piece->first; i < piece->end; i++)
        if (code->instructions.items[i].flow != FLOW_FILLER)
            return false;
    return true;
}

static void mark_padding(Code *code)
{
    bool is_dead = false;
    ARRAY_EACH(piece, &code->pieces) {
        bool is_trusted = piece->symbol
                              ? flow_is_known(code, piece)
                              : piece->verdict == PLAN_TIMED && is_all_filler(code, piece);
        is_dead = is_dead && is_trusted;
        for (uint32_t i = piece->first; is_trusted && i < piece->end; i++) {
            Instruction *instruction = &code->instructions.items[i];
            if (is_dead && instruction->flow == FLOW_FILLER &&
                !instruction_is_reached_from_afar(instruction))
                instruction->marks |= INSN_PADDING;
            else
                is_dead = instruction->flow >= FLOW_JUMP;
        }
    }
}

/* The table slot through which a call goes, directly or by way of the linkage table; or 0. */
static uint64_t slot_of_call(const Code *code, const Instruction *call)
{
    if (call->flow == FLOW_CALL_INDIRECT)
        return call->target;
    const Piece *table = code_piece_at(code, call->target);
    uint32_t first = code_instruction_at(code, call->target);
    for (uint32_t i = first; table && table->is_linkage_table && i < table->end && i - first < 3;
         i++)
        if (code->instructions.items[i].flow == FLOW_JUMP_INDIRECT)
            return code->instructions.items[i].target;
    return 0;
}

static void mark_open_calls(Code *code, const Metadata *metadata)
{
    Addresses system_slots = {0};
    metadata_versioned_imports(metadata, &system_slots);
    ARRAY_SORT(&system_slots, compare_addresses);
    ARRAY_EACH(call, &code->instructions) {
        if (!instruction_is_call(call))
            continue;
        uint64_t slot = slot_of_call(code, call);
        const uint64_t *nearest = LAST_UP_TO(&system_slots, slot);
        if ((slot || call->flow == FLOW_CALL_INDIRECT) && !(nearest && *nearest == slot))
            call->marks |= INSN_MAY_CALL_PATCHED;
    }
    ARRAY_FREE(&system_slots);
}

void flow_find_exits(Code *code, Metadata *metadata)
{
    mark_open_calls(code, metadata);
    ARRAY_EACH(piece, &code->pieces)
        if (piece_is_function(piece))
            read_function(code, metadata, piece);
    mark_padding(code);
}
