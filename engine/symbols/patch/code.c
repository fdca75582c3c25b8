/* Cuts the executable sections into pieces by symbol, and decodes each from its start. The only
 * user of Zydis. */
#include "engine/symbols/patch/code.h"

#include "engine/symbols/sorted.h"

#include <Zydis/Zydis.h>

enum {
    BLOCK_BITS = 6,
    INSTRUCTIONS_TRACED = 16,
    INSTRUCTIONS_FOLLOWED = 48
};

/* Sets of registers have a bit for each, as x86 numbers them. */
enum {
    CALLER_SAVED = 0x0FC7,
    LINKAGE_SCRATCH = 1 << 11 /* the loader's code may change it on the way to a library */
};

/* The stubs must be within reach of a 32-bit displacement from all that the code refers to. */
#define HIGHEST_ADDRESS (UINT64_C(3) << 29)

#define STATUS_FLAGS                                                                               \
    (ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF)

static ZydisDecoder new_decoder(void)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return decoder;
}

static Flow flow_of(const ZydisDecodedInstruction *decoded)
{
    bool is_direct = decoded->raw.imm[0].is_relative;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_FILLER;
    case ZYDIS_MNEMONIC_CALL:
        return is_direct ? FLOW_CALL : FLOW_CALL_INDIRECT;
    case ZYDIS_MNEMONIC_JMP:
        return is_direct ? FLOW_JUMP : FLOW_JUMP_INDIRECT;
    case ZYDIS_MNEMONIC_RET:
        return FLOW_RETURN;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return FLOW_STOP;
    default:
        return is_direct ? FLOW_JUMP_IF : FLOW_NEXT;
    }
}

static bool is_based_on_stack(const ZydisDecodedInstruction *decoded)
{
    return (decoded->attributes & ZYDIS_ATTRIB_HAS_SIB) && decoded->raw.sib.base == 4 &&
           !decoded->raw.rex.B;
}

static bool must_stay(const ZydisDecodedInstruction *decoded, Flow flow)
{
    /* `loop`, `jrcxz` and `xbegin` have no form that reaches a stub. */
    uint8_t row = decoded->opcode & 0xF0;
    if (flow == FLOW_JUMP_IF)
        return row != (decoded->opcode_map == ZYDIS_OPCODE_MAP_0F ? 0x80 : 0x70);
    return flow == FLOW_STOP || decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
           decoded->meta.category == ZYDIS_CATEGORY_SYSCALL ||
           decoded->meta.category == ZYDIS_CATEGORY_INTERRUPT ||
           (flow == FLOW_CALL_INDIRECT && is_based_on_stack(decoded));
}

static uint16_t flag_marks(const ZydisDecodedInstruction *decoded)
{
    const ZydisAccessedFlags *flags = decoded->cpu_flags;
    if (!flags)
        return 0;
    bool writes = (flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & STATUS_FLAGS;
    bool reads =
        (flags->tested & STATUS_FLAGS) && decoded->meta.category != ZYDIS_CATEGORY_STRINGOP;
    return (reads ? INSN_READS_FLAGS : 0) | (writes ? INSN_WRITES_FLAGS : 0);
}

static Instruction instruction_of(const ZydisDecodedInstruction *decoded, uint32_t address)
{
    Flow flow = flow_of(decoded);
    Instruction instruction = {.address = address, .length = decoded->length, .flow = flow};
    instruction.marks = flag_marks(decoded) | (must_stay(decoded, flow) ? INSN_STAYS : 0);
    int64_t target = (int64_t)address + decoded->length;
    if (decoded->raw.imm[0].is_relative) {
        target += decoded->raw.imm[0].value.s;
    } else if ((decoded->attributes & ZYDIS_ATTRIB_IS_RELATIVE) && flow != FLOW_FILLER) {
        target += decoded->raw.disp.value;
        instruction.relative_at = decoded->raw.disp.offset;
        instruction.marks |= decoded->mnemonic == ZYDIS_MNEMONIC_LEA ? INSN_TAKES_ADDRESS : 0;
        instruction.marks |= decoded->address_width == 64 ? 0 : INSN_STAYS;
    } else {
        return instruction;
    }
    if ((uint64_t)target < HIGHEST_ADDRESS)
        instruction.target = (uint32_t)target;
    else
        instruction.marks |= INSN_STAYS;
    return instruction;
}

static void note_constant(Code *code, const ZydisDecodedInstruction *decoded)
{
    uint64_t value = decoded->raw.imm[0].value.u;
    if (code->file->header.e_type == ET_EXEC && decoded->raw.imm[0].size >= 32 &&
        (decoded->mnemonic == ZYDIS_MNEMONIC_MOV || decoded->mnemonic == ZYDIS_MNEMONIC_PUSH) &&
        value >= code->start && value < code->end)
        ARRAY_PUSH(&code->constants,
                   (CodeConstant){(uint32_t)code->instructions.count, (uint32_t)value});
}

static void decode_piece(Code *code, const ZydisDecoder *decoder, Piece *piece)
{
    piece->first = (uint32_t)code->instructions.count;
    for (uint32_t at = 0; at < piece->size;) {
        uint32_t address = (uint32_t)piece->address + at;
        Instruction instruction = {address, .marks = INSN_STAYS, .length = 1,
                                   .flow = FLOW_UNDECODED};
        ZydisDecodedInstruction decoded;
        if (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(decoder, NULL, piece->bytes + at,
                                                       piece->size - at, &decoded))) {
            instruction = instruction_of(&decoded, address);
            note_constant(code, &decoded);
        }
        while (code->blocks.count <= (address - code->start) >> BLOCK_BITS)
            ARRAY_PUSH(&code->blocks, (uint32_t)code->instructions.count);
        ARRAY_PUSH(&code->instructions, instruction);
        at += instruction.length;
    }
    piece->end = (uint32_t)code->instructions.count;
}

typedef struct {
    uint64_t address, size;
    const uint8_t *bytes;
    bool is_linkage_table;
} CodeSection;

typedef ARRAY(CodeSection) CodeSections;

static void list_sections(const ElfFile *file, CodeSections *sections)
{
    size_t names = 0;
    elf_getshdrstrndx(file->elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_file_next_section(file, section, SHT_PROGBITS, &header));) {
        const uint8_t *bytes = elf_file_bytes_at(file, header.sh_addr, header.sh_size);
        const char *name = elf_strptr(file->elf, names, header.sh_name);
        if ((header.sh_flags & SHF_EXECINSTR) && header.sh_size && bytes)
            ARRAY_PUSH(sections, (CodeSection){header.sh_addr, header.sh_size, bytes,
                                               name && strstr(name, "plt")});
    }
    ARRAY_SORT(sections, compare_addresses);
}

static Piece *add_piece(Code *code, const CodeSection *section, uint64_t start, uint64_t end)
{
    uint32_t index = (uint32_t)code->pieces.count;
    ARRAY_PUSH(&code->pieces, (Piece){.address = start,
                                      .bytes = section->bytes + (start - section->address),
                                      .size = (uint32_t)(end - start),
                                      .function = index,
                                      .next_part = NO_ID,
                                      .is_linkage_table = section->is_linkage_table});
    return ARRAY_LAST(&code->pieces);
}

/* Symbols that lack a size or lie within each other come from assembly source. */
static void cut_section(Code *code, const CodeSection *section, Binary *binary, size_t *next)
{
    uint64_t at = section->address, end = section->address + section->size, covered = at;
    size_t count = binary_function_count(binary);
    for (; *next < count && binary_function_at(binary, *next).address < end; ++*next) {
        BinaryFunction function = binary_function_at(binary, *next);
        if (function.address < at || section->is_linkage_table)
            continue;
        if (function.address > at)
            add_piece(code, section, at, function.address);
        uint64_t limit = *next + 1 < count ? binary_function_at(binary, *next + 1).address : end;
        limit = MIN(limit, end);
        uint64_t stated_end = function.address + function.size;
        at = function.size ? MIN(stated_end, limit) : limit;
        Piece *piece = add_piece(code, section, function.address, at);
        piece->symbol = function.symbol;
        if (at != stated_end || function.address < covered)
            piece->verdict = PLAN_HAND_WRITTEN;
        covered = MAX(covered, stated_end);
    }
    if (at < end)
        add_piece(code, section, at, end);
}

bool code_decode(Code *code, const ElfFile *file, Binary *binary, Error *error)
{
    *code = (Code){.file = file};
    CodeSections sections = {0};
    list_sections(file, &sections);
    bool ok = sections.count || error_set(error, ERROR_BAD_INPUT, "it has no code section");
    size_t next_function = 0;
    for (size_t i = 0; ok && i < sections.count; i++) {
        const CodeSection *section = &sections.items[i];
        if (section->address >= HIGHEST_ADDRESS ||
            section->size > HIGHEST_ADDRESS - section->address)
            ok = error_set(error, ERROR_UNSUPPORTED, "its code lies beyond 1.5 GB");
        else if (section->address < code->end)
            ok = error_set(error, ERROR_BAD_INPUT, "its code sections overlap");
        else
            cut_section(code, section, binary, &next_function);
        code->start = (uint32_t)sections.items[0].address;
        code->end = (uint32_t)(section->address + section->size);
    }
    ARRAY_FREE(&sections);
    ZydisDecoder decoder = new_decoder();
    for (size_t i = 0; ok && i < code->pieces.count; i++)
        decode_piece(code, &decoder, &code->pieces.items[i]);
    return ok;
}

void code_free(Code *code)
{
    ARRAY_FREE(&code->instructions);
    ARRAY_FREE(&code->pieces);
    ARRAY_FREE(&code->constants);
    ARRAY_FREE(&code->blocks);
}

uint32_t code_instruction_at(const Code *code, uint64_t address)
{
    uint64_t block = (address - code->start) >> BLOCK_BITS;
    if (block >= code->blocks.count)
        return NO_ID;
    for (uint32_t i = code->blocks.items[block];
         i < code->instructions.count && code->instructions.items[i].address <= address; i++)
        if (code->instructions.items[i].address == address)
            return i;
    return NO_ID;
}

Piece *code_piece_at(const Code *code, uint64_t address)
{
    Piece *piece = (Piece *)LAST_UP_TO(&code->pieces, address);
    return piece && address - piece->address < piece->size ? piece : NULL;
}

FlagUse code_flag_use(const Code *code, const Piece *piece, uint32_t index)
{
    for (; index < piece->end; index++) {
        const Instruction *instruction = &code->instructions.items[index];
        if (instruction->marks & INSN_READS_FLAGS)
            return FLAGS_READ;
        if ((instruction->marks & INSN_WRITES_FLAGS) || instruction_is_call(instruction) ||
            instruction->flow == FLOW_RETURN)
            return FLAGS_DEAD;
        if (instruction->flow > FLOW_FILLER)
            break;
    }
    return FLAGS_MAYBE_READ;
}

typedef struct {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Operation;

static bool read_operation(const Code *code, const Piece *piece, uint32_t index, Operation *read)
{
    const Instruction *instruction = &code->instructions.items[index];
    ZydisDecoder decoder = new_decoder();
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, instruction_bytes(piece, instruction),
                                               instruction->length, &read->decoded,
                                               read->operands));
}

static bool writes_register(const Operation *operation, ZydisRegister wanted)
{
    for (int i = 0; i < operation->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &operation->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
            ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) ==
                wanted)
            return true;
    }
    return false;
}

static unsigned register_bit(ZydisRegister part)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? 1U << (whole - ZYDIS_REGISTER_RAX)
               : 0;
}

/* How many operands, from the first, are a register that gets a whole new value. Only the plainest
 * instructions count: some others keep the old value now and then. */
static int operands_overwritten(const Operation *operation)
{
    const ZydisDecodedOperand *target = &operation->operands[0], *source = &operation->operands[1];
    if (!operation->decoded.operand_count || target->type != ZYDIS_OPERAND_TYPE_REGISTER ||
        target->size < 32)
        return 0;
    switch (operation->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_LEA:
        return 1;
    case ZYDIS_MNEMONIC_XOR:
        return source->type == target->type && source->reg.value == target->reg.value ? 2 : 0;
    default:
        return 0;
    }
}

static unsigned registers_mentioned(const Operation *operation, int first_operand)
{
    unsigned registers = 0;
    for (int i = first_operand; i < operation->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &operation->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            registers |= register_bit(operand->reg.value);
        else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            registers |= register_bit(operand->mem.base) | register_bit(operand->mem.index);
    }
    return registers;
}

/* Some of the `open` registers that every path from here overwrites before it reads them. */
static unsigned dead_registers(const Code *code, uint32_t address, unsigned open, int *budget)
{
    unsigned dead = 0;
    for (uint32_t index;
         open && (*budget)-- > 0 && (index = code_instruction_at(code, address)) != NO_ID;) {
        const Instruction *instruction = &code->instructions.items[index];
        const Piece *piece = code_piece_at(code, address);
        Operation operation;
        if (piece->is_linkage_table)
            return dead | (open & LINKAGE_SCRATCH);
        if ((instruction->marks & INSN_STAYS) || (dead && instruction->flow > FLOW_FILLER) ||
            !read_operation(code, piece, index, &operation))
            break;
        int overwritten = operands_overwritten(&operation);
        open &= ~registers_mentioned(&operation, overwritten);
        dead |= overwritten ? open & register_bit(operation.operands[0].reg.value) : 0;
        if (instruction->flow == FLOW_JUMP_IF)
            open = dead_registers(code, instruction->target, open, budget);
        if (instruction->flow <= FLOW_JUMP_IF)
            address = instruction_end(instruction);
        else if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_JUMP)
            address = instruction->target;
        else
            break;
    }
    return dead;
}

unsigned code_free_register(const Code *code, uint32_t index)
{
    int budget = INSTRUCTIONS_FOLLOWED;
    unsigned dead =
        dead_registers(code, code->instructions.items[index].address, CALLER_SAVED, &budget);
    return dead ? (unsigned)__builtin_ctz(dead) : PLAN_NO_REGISTER;
}

static JumpSource source_in_memory(const ZydisDecodedOperandMem *memory, uint64_t *table)
{
    if (memory->base == ZYDIS_REGISTER_NONE && memory->index != ZYDIS_REGISTER_NONE) {
        *table = (uint64_t)memory->disp.value;
        return JUMP_BY_TABLE;
    }
    return memory->base == ZYDIS_REGISTER_RSP ? JUMP_BY_UNKNOWN : JUMP_BY_POINTER;
}

JumpSource code_jump_source(const Code *code, const Piece *piece, uint32_t jump, uint64_t *table)
{
    Operation operation;
    if (!read_operation(code, piece, jump, &operation))
        return JUMP_BY_UNKNOWN;
    const ZydisDecodedOperand *source = &operation.operands[0];
    for (uint32_t i = jump; source->type == ZYDIS_OPERAND_TYPE_REGISTER;) {
        ZydisRegister wanted = source->reg.value;
        do {
            if (i == piece->first || jump - i == INSTRUCTIONS_TRACED ||
                instruction_is_reached_from_afar(&code->instructions.items[i]) ||
                !read_operation(code, piece, --i, &operation))
                return JUMP_BY_UNKNOWN;
        } while (!writes_register(&operation, wanted));
        source = &operation.operands[1];
        ZydisMnemonic mnemonic = operation.decoded.mnemonic;
        if (mnemonic == ZYDIS_MNEMONIC_ADD ||
            (mnemonic == ZYDIS_MNEMONIC_LEA && source->mem.index != ZYDIS_REGISTER_NONE))
            return JUMP_BY_OFFSET;
        if (mnemonic != ZYDIS_MNEMONIC_MOV)
            return JUMP_BY_UNKNOWN;
    }
    return source->type == ZYDIS_OPERAND_TYPE_MEMORY ? source_in_memory(&source->mem, table)
                                                     : JUMP_BY_UNKNOWN;
}
