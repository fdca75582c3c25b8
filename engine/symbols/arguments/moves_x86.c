/* What the instructions of x86-64 copy. */
#include "engine/symbols/arguments/moves.h"

#include <Zydis/Zydis.h>

enum {
    RAX = 0,
    RBP = 6,
    RSP = 7
};

typedef struct {
    Moves *moves;
    uint64_t next;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Decoded;

static const Spot unknown = {SPOT_UNKNOWN}, stack_pointer = {SPOT_REGISTER, RSP};

static Spot register_spot(ZydisRegister reg)
{
    static const int dwarf_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
        return (Spot){SPOT_REGISTER, dwarf_numbers[whole - ZYDIS_REGISTER_RAX],
                      reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH};
    if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
        return (Spot){SPOT_REGISTER, FIRST_VECTOR + (int)(whole - ZYDIS_REGISTER_ZMM0)};
    return unknown;
}

static size_t size_of(const Decoded *decoded, int index)
{
    return decoded->operands[index].size / 8U;
}

/* The address that a memory operand names, as a value. */
static Spot address_of(const Decoded *decoded, int index)
{
    const ZydisDecodedOperandMem *memory = &decoded->operands[index].mem;
    if (memory->index != ZYDIS_REGISTER_NONE || memory->segment == ZYDIS_REGISTER_FS ||
        memory->segment == ZYDIS_REGISTER_GS || decoded->instruction.address_width != 64)
        return unknown;
    if (memory->base == ZYDIS_REGISTER_RIP)
        return (Spot){SPOT_LINKED, .number = (int64_t)decoded->next + memory->disp.value};
    Spot address = register_spot(memory->base);
    address.number = memory->disp.value;
    return address;
}

static Spot operand(const Decoded *decoded, int index)
{
    const ZydisDecodedOperand *source = &decoded->operands[index];
    if (source->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return register_spot(source->reg.value);
    if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return (Spot){SPOT_CONSTANT, .number = source->imm.value.s};
    Spot address = source->type == ZYDIS_OPERAND_TYPE_MEMORY ? address_of(decoded, index) : unknown;
    if (address.kind == SPOT_LINKED)
        return moves_read_only(decoded->moves, (uint64_t)address.number, size_of(decoded, index));
    address.kind = address.kind == SPOT_REGISTER ? SPOT_MEMORY : SPOT_UNKNOWN;
    return address;
}

static void move_stack_pointer(Moves *moves, int64_t distance)
{
    moves_copy(moves, stack_pointer, (Spot){SPOT_REGISTER, RSP, .number = distance}, WORD_BYTES);
}

/* Clang pops into rax only to move the stack pointer. */
static void pop(Moves *moves, Spot to)
{
    moves_copy(moves, to, to.reg == RAX ? unknown : (Spot){SPOT_MEMORY, RSP}, WORD_BYTES);
    move_stack_pointer(moves, WORD_BYTES);
}

static bool play_stack(const Decoded *decoded)
{
    Moves *moves = decoded->moves;
    switch (decoded->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        moves_copy(moves, (Spot){SPOT_MEMORY, RSP, .number = -WORD_BYTES}, operand(decoded, 0),
                   WORD_BYTES);
        move_stack_pointer(moves, -WORD_BYTES);
        return true;
    case ZYDIS_MNEMONIC_POP:
        pop(moves, operand(decoded, 0));
        return true;
    case ZYDIS_MNEMONIC_LEAVE:
        moves_copy(moves, stack_pointer, (Spot){SPOT_REGISTER, RBP}, WORD_BYTES);
        pop(moves, (Spot){SPOT_REGISTER, RBP});
        return true;
    default:
        return false;
    }
}

static bool is_copy(ZydisMnemonic mnemonic)
{
    static const ZydisMnemonic copies[] = {
        ZYDIS_MNEMONIC_MOV,     ZYDIS_MNEMONIC_MOVZX,   ZYDIS_MNEMONIC_MOVSX,
        ZYDIS_MNEMONIC_MOVSXD,  ZYDIS_MNEMONIC_CDQE,    ZYDIS_MNEMONIC_CWDE,
        ZYDIS_MNEMONIC_MOVD,    ZYDIS_MNEMONIC_MOVQ,    ZYDIS_MNEMONIC_MOVSS,
        ZYDIS_MNEMONIC_MOVSD,   ZYDIS_MNEMONIC_MOVAPS,  ZYDIS_MNEMONIC_MOVAPD,
        ZYDIS_MNEMONIC_MOVUPS,  ZYDIS_MNEMONIC_MOVUPD,  ZYDIS_MNEMONIC_MOVDQA,
        ZYDIS_MNEMONIC_MOVDQU,  ZYDIS_MNEMONIC_MOVLPS,  ZYDIS_MNEMONIC_MOVLPD,
        ZYDIS_MNEMONIC_VMOVD,   ZYDIS_MNEMONIC_VMOVQ,   ZYDIS_MNEMONIC_VMOVSS,
        ZYDIS_MNEMONIC_VMOVSD,  ZYDIS_MNEMONIC_VMOVAPS, ZYDIS_MNEMONIC_VMOVAPD,
        ZYDIS_MNEMONIC_VMOVUPS, ZYDIS_MNEMONIC_VMOVUPD, ZYDIS_MNEMONIC_VMOVDQA,
        ZYDIS_MNEMONIC_VMOVDQU};
    for (size_t i = 0; i < COUNT_OF(copies); i++)
        if (mnemonic == copies[i])
            return true;
    return false;
}

static bool play_copy(const Decoded *decoded)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    ZydisMnemonic mnemonic = instruction->mnemonic;
    if (!is_copy(mnemonic) || instruction->meta.category == ZYDIS_CATEGORY_STRINGOP ||
        instruction->avx.mask.mode > ZYDIS_MASK_MODE_DISABLED)
        return false;
    int last = MAX(instruction->operand_count_visible - 1, 1);
    Spot from = operand(decoded, last);
    size_t size = size_of(decoded, 0), source_size = size_of(decoded, last);
    from.extends_sign = mnemonic == ZYDIS_MNEMONIC_MOVSX || mnemonic == ZYDIS_MNEMONIC_MOVSXD ||
                        mnemonic == ZYDIS_MNEMONIC_CDQE || mnemonic == ZYDIS_MNEMONIC_CWDE;
    if (from.extends_sign || mnemonic == ZYDIS_MNEMONIC_MOVZX)
        from.size = (unsigned)source_size;
    else if (decoded->operands[last].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        size = MIN(size, source_size);
    moves_copy(decoded->moves, operand(decoded, 0), from, size);
    return true;
}

static bool play_with_constant(const Decoded *decoded, Spot to, int64_t number)
{
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    size_t size = size_of(decoded, 0);
    Spot from = to;
    if (mnemonic == ZYDIS_MNEMONIC_AND && number == 1) {
        moves_keep_bit(decoded->moves, to.reg);
        return true;
    }
    if (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB)
        from.number = mnemonic == ZYDIS_MNEMONIC_ADD ? number : -number;
    else if ((mnemonic == ZYDIS_MNEMONIC_SHR || mnemonic == ZYDIS_MNEMONIC_SAR) &&
             number % 8 == 0 && (size_t)number / 8 < size)
        from = (Spot){SPOT_REGISTER, to.reg, (unsigned)number / 8,
                      .size = (unsigned)(size - (size_t)number / 8),
                      .extends_sign = mnemonic == ZYDIS_MNEMONIC_SAR};
    else
        return false;
    moves_copy(decoded->moves, to, from, size);
    return true;
}

static bool play_arithmetic(const Decoded *decoded)
{
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    int count = decoded->instruction.operand_count_visible;
    Spot to = count >= 2 ? operand(decoded, 0) : unknown;
    if (to.kind != SPOT_REGISTER || to.byte)
        return false;
    Spot last = operand(decoded, count - 1);
    bool is_xor = mnemonic == ZYDIS_MNEMONIC_XOR || mnemonic == ZYDIS_MNEMONIC_PXOR ||
                  mnemonic == ZYDIS_MNEMONIC_XORPS || mnemonic == ZYDIS_MNEMONIC_XORPD ||
                  mnemonic == ZYDIS_MNEMONIC_VXORPS || mnemonic == ZYDIS_MNEMONIC_VXORPD;
    if (mnemonic == ZYDIS_MNEMONIC_LEA)
        moves_copy(decoded->moves, to, address_of(decoded, 1), size_of(decoded, 0));
    else if (is_xor && spots_are_equal(last, operand(decoded, count - 2)))
        moves_copy(decoded->moves, to, (Spot){SPOT_CONSTANT}, size_of(decoded, 0));
    else
        return count == 2 && last.kind == SPOT_CONSTANT &&
               play_with_constant(decoded, to, last.number);
    return true;
}

/* These surely need their sources, which an instruction such as `sbb` or `cvtsi2sd` may not. */
static void play_reads(const Decoded *decoded)
{
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    const char *name = ZydisMnemonicGetString(mnemonic);
    bool needs_registers = mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_TEST ||
                           strstr(name, "shuf") || strstr(name, "dup");
    for (int i = 0; i < decoded->instruction.operand_count_visible; i++)
        if ((decoded->operands[i].actions & ZYDIS_OPERAND_ACTION_READ) &&
            (needs_registers || decoded->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY))
            moves_copy(decoded->moves, unknown, operand(decoded, i), size_of(decoded, i));
}

static Control control_of(const Decoded *decoded)
{
    bool is_direct = decoded->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    switch (decoded->instruction.meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return CALLS;
    case ZYDIS_CATEGORY_RET:
        return RETURNS;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return is_direct ? JUMPS : IS_NOT_UNDERSTOOD;
    case ZYDIS_CATEGORY_COND_BR:
        return is_direct ? MAY_JUMP : IS_NOT_UNDERSTOOD;
    case ZYDIS_CATEGORY_INTERRUPT:
        return IS_NOT_UNDERSTOOD;
    default:
        return decoded->instruction.mnemonic == ZYDIS_MNEMONIC_UD2 ? IS_NOT_UNDERSTOOD : GOES_ON;
    }
}

Played play_x86(Moves *moves, const uint8_t *code, size_t size, uint64_t address)
{
    ZydisDecoder decoder;
    Decoded decoded = {moves};
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeFull(&decoder, code, size, &decoded.instruction, decoded.operands)))
        return (Played){IS_NOT_UNDERSTOOD};
    decoded.next = address + decoded.instruction.length;
    Played played = {control_of(&decoded), decoded.instruction.length};
    if (played.control == JUMPS || played.control == MAY_JUMP)
        played.target = decoded.next + (uint64_t)decoded.operands[0].imm.value.s;
    if (played.control != GOES_ON || play_stack(&decoded) || play_copy(&decoded) ||
        play_arithmetic(&decoded))
        return played;
    play_reads(&decoded);
    for (int i = 0; i < decoded.instruction.operand_count; i++)
        if (decoded.operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            moves_copy(moves, operand(&decoded, i), unknown, size_of(&decoded, i));
    return played;
}
