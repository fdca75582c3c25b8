/* A jump may only overwrite instructions that nothing branches between, so the planner needs every
 * address at which control can arrive. Too many do no harm but to cost reach, and so whatever might
 * be one is taken as one: branch targets, return addresses, landing pads, pointers in data, and the
 * entries of anything that a function with an indirect jump could use as a table of offsets. Code
 * that is entered or read in a way that no compiler would is judged to be hand-written. */
#include "engine/base/hash.h"
#include "engine/symbols/patch/flow.h"
#include "engine/symbols/sorted.h"

static Instruction *instruction_at(const Code *code, uint64_t address)
{
    uint32_t index = code_instruction_at(code, address);
    return index == NO_ID ? NULL : &code->instructions.items[index];
}

static Piece *piece_near(const Code *code, Piece *likely, uint64_t address)
{
    return address - likely->address < likely->size ? likely : code_piece_at(code, address);
}

/* The length of the function's name within a cold part's, or 0. */
static size_t cold_stem_length(const char *symbol)
{
    static const char *const suffixes[] = {".cold", ".__part.", ".eh"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *found = strstr(symbol, suffixes[i]);
        if (found)
            return (size_t)(found - symbol);
    }
    return 0;
}

static void find_cold_parts(Code *code)
{
    ARRAY_EACH(call, &code->instructions) {
        Instruction *callee = call->flow == FLOW_CALL ? instruction_at(code, call->target) : NULL;
        if (callee)
            callee->marks |= INSN_CALLED;
    }
    /* Clang gives the same names to cold code that it has made a function of. */
    ARRAY_EACH(piece, &code->pieces)
        piece->is_cold = piece->symbol && cold_stem_length(piece->symbol) &&
                         !(code->instructions.items[piece->first].marks & INSN_CALLED);
}

static bool is_orphan(const Code *code, const Piece *piece)
{
    return piece->is_cold && code_function_of(code, piece) == piece;
}

static void adopt(Code *code, Piece *function, Piece *part)
{
    part->function = function->function;
    part->next_part = function->next_part;
    function->next_part = (uint32_t)(part - code->pieces.items);
    code_judge(code, function, part->verdict);
}

static void adopt_by_jumps(Code *code, bool must_share_name)
{
    ARRAY_EACH(function, &code->pieces) {
        for (uint32_t i = function->first; piece_is_function(function) && i < function->end; i++) {
            const Instruction *jump = &code->instructions.items[i];
            Piece *part =
                instruction_is_direct_jump(jump) ? piece_near(code, function, jump->target) : NULL;
            if (part && is_orphan(code, part) &&
                (!must_share_name || string_starts_with(part->symbol, function->symbol)))
                adopt(code, function, part);
        }
    }
}

/* Names alone would not do, since static functions share them and aliases differ. */
static void join_cold_parts(Code *code)
{
    find_cold_parts(code);
    adopt_by_jumps(code, true);
    IdMap by_name = {0};
    ARRAY_EACH(function, &code->pieces)
        if (piece_is_function(function) && function->next_part == NO_ID)
            id_map_put(&by_name, hash_string(HASH_SEED, function->symbol), function->function);
    ARRAY_EACH(part, &code->pieces) {
        if (!is_orphan(code, part))
            continue;
        uint32_t function = id_map_get(
            &by_name, hash_bytes(HASH_SEED, part->symbol, cold_stem_length(part->symbol)));
        if (function != NO_ID)
            adopt(code, &code->pieces.items[function], part);
    }
    id_map_free(&by_name);
    adopt_by_jumps(code, false);
}

static void judge_at(const Code *code, uint64_t address, enum plan_verdict verdict)
{
    const Piece *piece = code_piece_at(code, address);
    if (piece)
        code_judge(code, piece, verdict);
}

static void follow_branch(Code *code, Piece *from, const Instruction *branch)
{
    Piece *to = piece_near(code, from, branch->target);
    if (!to)
        return;
    Instruction *target = instruction_at(code, branch->target);
    bool is_call = branch->flow == FLOW_CALL;
    if (target)
        target->marks |=
            !is_call && to->function == from->function ? INSN_BRANCHED_TO : INSN_PINNED;
    if (!target || (is_call && branch->target != to->address))
        code_judge(code, to, PLAN_HAND_WRITTEN);
}

static void follow_call_return(Code *code, const Piece *piece, uint32_t call)
{
    if (call + 1 == code->instructions.count)
        return;
    const Instruction *instruction = &code->instructions.items[call];
    Instruction *next = &code->instructions.items[call + 1];
    next->marks |= INSN_PINNED;
    /* What follows a call that never returns is another block, with flags of its own. */
    if (instruction->flow == FLOW_CALL && !(next->marks & INSN_BRANCHED_TO) &&
        code_flag_use(code, piece, call + 1) == FLAGS_READ)
        judge_at(code, instruction->target, PLAN_HAND_WRITTEN);
}

/* Returns the function, unless the address is only that of its entry. */
static Piece *mark_label(Code *code, uint64_t address)
{
    Piece *piece = code_piece_at(code, address);
    Instruction *label = instruction_at(code, address);
    if (!label || (address == piece->address && !piece->is_cold))
        return NULL;
    label->marks |= INSN_PINNED | INSN_LABEL;
    return code_function_of(code, piece);
}

static void follow_pointer(Code *code, uint64_t address)
{
    Piece *function = mark_label(code, address);
    if (function)
        function->label_pointers++;
}

/* A function that takes the address of its own label can add any offset to it. */
static void follow_operand(Code *code, const Instruction *user)
{
    const Piece *piece = user->target < code->end ? code_piece_at(code, user->target) : NULL;
    if (!piece || (user->target == piece->address && (user->marks & INSN_TAKES_ADDRESS)))
        return;
    mark_label(code, user->target);
    code_judge(code, piece,
               user->marks & INSN_TAKES_ADDRESS ? PLAN_UNKNOWN_JUMPS : PLAN_HAND_WRITTEN);
}

static void follow_instructions(Code *code, Addresses *data_starts)
{
    ARRAY_EACH(piece, &code->pieces) {
        code->instructions.items[piece->first].marks |= piece->symbol ? INSN_PINNED : 0;
        for (uint32_t i = piece->first; i < piece->end; i++) {
            const Instruction *instruction = &code->instructions.items[i];
            if (instruction->flow == FLOW_CALL || instruction_is_direct_jump(instruction))
                follow_branch(code, piece, instruction);
            else if (instruction->relative_at)
                follow_operand(code, instruction);
            if (instruction->marks & INSN_TAKES_ADDRESS)
                ARRAY_PUSH(data_starts, instruction->target);
        }
    }
    ARRAY_EACH(piece, &code->pieces) {
        if (piece_is_function(piece) && code_flag_use(code, piece, piece->first) == FLAGS_READ)
            code_judge(code, piece, PLAN_HAND_WRITTEN);
        for (uint32_t i = piece->first; i < piece->end; i++)
            if (instruction_is_call(&code->instructions.items[i]))
                follow_call_return(code, piece, i);
    }
}

/* Nothing says how long a table is. It is read for as long as its entries lead into the function.
 * Until the next address that any code refers to, it may also hold entries for cases that cannot
 * happen, which lead to wherever the function ends. */
static void follow_offset_table(Code *code, const Piece *user, uint64_t table,
                                const Addresses *data_starts)
{
    const uint64_t *start = LAST_UP_TO(data_starts, table);
    uint64_t next_data =
        start + 1 < data_starts->items + data_starts->count ? start[1] : UINT64_MAX;
    const uint8_t *entry;
    for (uint64_t at = table; (entry = elf_file_bytes_at(code->file, at, 4)); at += 4) {
        uint32_t offset = entry[0] | entry[1] << 8 | entry[2] << 16 | (uint32_t)entry[3] << 24;
        uint64_t target = table + (uint64_t)(int32_t)offset;
        const Piece *piece = code_piece_at(code, target);
        bool is_own = piece && piece->function == user->function && instruction_at(code, target);
        if (!is_own && (at >= next_data || target < code->start || target > code->end))
            return;
        if (is_own) {
            code_function_of(code, user)->has_offset_table = true;
            mark_label(code, target);
            if (target == code_function_of(code, user)->address)
                code_judge(code, user, PLAN_BRANCH_TO_ENTRY);
        } else if (instruction_at(code, target)) {
            instruction_at(code, target)->marks |= INSN_PINNED;
        }
    }
}

static bool has_indirect_jump(const Code *code, const Piece *part)
{
    for (; part; part = code_next_part(code, part))
        for (uint32_t i = part->first; i < part->end; i++)
            if (code->instructions.items[i].flow == FLOW_JUMP_INDIRECT)
                return true;
    return false;
}

static void follow_offset_tables(Code *code, const Addresses *data_starts)
{
    ARRAY_EACH(function, &code->pieces) {
        if (code_function_of(code, function) != function || !has_indirect_jump(code, function))
            continue;
        for (const Piece *part = function; part; part = code_next_part(code, part)) {
            for (uint32_t i = part->first; i < part->end; i++) {
                const Instruction *user = &code->instructions.items[i];
                if ((user->marks & INSN_TAKES_ADDRESS) && !code_piece_at(code, user->target))
                    follow_offset_table(code, part, user->target, data_starts);
            }
        }
    }
}

static void follow_constants(Code *code)
{
    ARRAY_EACH(constant, &code->constants) {
        Piece *function = mark_label(code, constant->value);
        const Piece *user =
            code_piece_at(code, code->instructions.items[constant->instruction].address);
        if (function && function->function == user->function)
            code_judge(code, function, PLAN_UNKNOWN_JUMPS);
    }
}

static void follow_metadata(Code *code, const Metadata *metadata)
{
    Addresses pointers = {0}, pads = {0}, unreadable = {0}, assembly = {0};
    metadata_pointers(metadata, code->start, code->end, &pointers);
    ARRAY_EACH(pointer, &pointers)
        follow_pointer(code, *pointer);
    metadata_landing_pads(metadata, &pads, &unreadable);
    ARRAY_EACH(pad, &pads) {
        Instruction *first = instruction_at(code, *pad);
        if (first)
            first->marks |= INSN_PINNED | INSN_CATCHES;
        else
            judge_at(code, *pad, PLAN_UNKNOWN_JUMPS);
    }
    ARRAY_EACH(function, &unreadable)
        judge_at(code, *function, PLAN_UNKNOWN_JUMPS);
    metadata_assembly_ranges(metadata, &assembly);
    for (size_t i = 0; i < assembly.count; i += 2) {
        const Piece *piece = code_piece_at(code, assembly.items[i]);
        for (;
             piece && piece <= ARRAY_LAST(&code->pieces) && piece->address < assembly.items[i + 1];
             piece++)
            code_judge(code, piece, PLAN_HAND_WRITTEN);
    }
    ARRAY_FREE(&pointers);
    ARRAY_FREE(&pads);
    ARRAY_FREE(&unreadable);
    ARRAY_FREE(&assembly);
}

void flow_find_arrivals(Code *code, const Metadata *metadata)
{
    Addresses data_starts = {0};
    join_cold_parts(code);
    follow_instructions(code, &data_starts);
    ARRAY_SORT(&data_starts, compare_addresses);
    follow_offset_tables(code, &data_starts);
    follow_constants(code);
    follow_metadata(code, metadata);
    ARRAY_FREE(&data_starts);
}
