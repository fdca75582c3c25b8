#include "engine/symbols/arguments/results.h"

#include "engine/symbols/elf_file.h"

#include <Zydis/Zydis.h>

enum {
    MOST_INSTRUCTIONS = 64, /* after a call */
    LONGEST_INSTRUCTION = 15,
    CALL = 0xE8,
    JUMP = 0xE9,
    LOAD_ADDRESS = 0x8D
};

typedef struct {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Decoded;

static bool is_part_of(ZydisRegister reg, ZydisRegister whole)
{
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) == whole;
}

/* The ZYDIS_OPERAND_ACTION bits. An instruction such as `xor eax, eax` or `cvtsi2sd` names its
 * destination as a source without needing it, so only another operand counts as a read. */
static unsigned use_of(const Decoded *decoded, ZydisRegister reg)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    const ZydisDecodedOperand *first = decoded->operands;
    bool is_destination =
        instruction->operand_count && first->type == ZYDIS_OPERAND_TYPE_REGISTER &&
        is_part_of(first->reg.value, reg) && (first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
    unsigned use = 0;
    if (instruction->mnemonic == ZYDIS_MNEMONIC_NOP || instruction->mnemonic == ZYDIS_MNEMONIC_PUSH)
        return 0;
    for (const ZydisDecodedOperand *operand = first; operand < first + instruction->operand_count;
         operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            (is_part_of(operand->mem.base, reg) || is_part_of(operand->mem.index, reg)))
            return ZYDIS_OPERAND_ACTION_READ;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && is_part_of(operand->reg.value, reg))
            use |= operand->actions;
    }
    const char *name = ZydisMnemonicGetString(instruction->mnemonic);
    bool computes = strstr(name, "add") || strstr(name, "mul") || strstr(name, "div") ||
                    string_equal(name, "cdqe") || string_equal(name, "movzx") ||
                    string_equal(name, "movsx") || string_equal(name, "movsxd") ||
                    string_equal(name, "and") || string_equal(name, "inc") ||
                    string_equal(name, "dec") || string_equal(name, "neg");
    return is_destination && !computes ? ZYDIS_OPERAND_ACTION_WRITE : use;
}

static bool is_read_from(const ElfFile *file, uint64_t address, ZydisRegister reg)
{
    ZydisDecoder decoder;
    Decoded decoded;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    for (int i = 0; i < MOST_INSTRUCTIONS; i++) {
        const uint8_t *code = elf_file_bytes_at(file, address, LONGEST_INSTRUCTION);
        if (!code || !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, LONGEST_INSTRUCTION,
                                                          &decoded.instruction, decoded.operands)))
            return false;
        unsigned use = use_of(&decoded, reg);
        ZydisInstructionCategory category = decoded.instruction.meta.category;
        if (use || category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET)
            return use & ZYDIS_OPERAND_ACTION_MASK_READ;
        address += decoded.instruction.length;
        if (category == ZYDIS_CATEGORY_UNCOND_BR &&
            decoded.operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
            return false;
        if (category == ZYDIS_CATEGORY_UNCOND_BR)
            address += (uint64_t)decoded.operands[0].imm.value.s;
    }
    return false;
}

bool result_is_used(Binary *binary, uint64_t function, const Home *result)
{
    const ElfFile *file = binary_elf_file(binary);
    GElf_Shdr text;
    const uint8_t *code = elf_file_find_section(file, ".text", &text)
                              ? elf_file_bytes_at(file, text.sh_addr, text.sh_size)
                              : NULL;
    ZydisRegister reg =
        result->pieces[0].spot.reg >= FIRST_VECTOR ? ZYDIS_REGISTER_ZMM0 : ZYDIS_REGISTER_RAX;
    bool is_called = false;
    for (size_t at = 2; code && at + 4 <= text.sh_size; at++) {
        int32_t distance;
        memcpy(&distance, code + at, sizeof distance);
        uint64_t next = text.sh_addr + at + sizeof distance;
        if (next + (uint64_t)(int64_t)distance != function)
            continue;
        if (code[at - 2] == LOAD_ADDRESS || (code[at - 1] == CALL && is_read_from(file, next, reg)))
            return true;
        is_called |= code[at - 1] == CALL || code[at - 1] == JUMP;
    }
    return !is_called && code;
}
