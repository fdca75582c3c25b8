#include "engine/symbols/branches.h"

#include <elf.h>
#include <string.h>

static uint32_t little_32(const uint8_t *bytes)
{
    return (uint32_t)bytes[3] << 24 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[1] << 8 | bytes[0];
}

static uint32_t big_32(const uint8_t *bytes)
{
    return __builtin_bswap32(little_32(bytes));
}

/* The low `bits` of `value` as a signed number, in two's complement. */
static uint64_t extend_sign(uint64_t value, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

static bool found(Branch *branch, uint64_t target, const char *undone, uint8_t size)
{
    *branch = (Branch){.target = target, .size = size};
    memcpy(branch->undone, undone, size);
    return true;
}

/* A linker that shortens an indirect call leaves a prefix before it, which suits a NOP as well. */
static bool decode_x86(const uint8_t *code, uint64_t address, Branch *branch)
{
    if (code[0] == 0xe8 || code[0] == 0xe9)
        return found(branch, address + 5 + extend_sign(little_32(code + 1), 32),
                     code[0] == 0xe8 ? "\x0f\x1f\x44\x00\x00" : "\xc3\xcc\xcc\xcc\xcc", 5);
    if (code[0] != 0xff || (code[1] != 0x15 && code[1] != 0x25))
        return false;
    found(branch, address + 6 + extend_sign(little_32(code + 2), 32),
          code[1] == 0x15 ? "\x66\x0f\x1f\x44\x00\x00" : "\xc3\xcc\xcc\xcc\xcc\xcc", 6);
    branch->is_indirect = true;
    return true;
}

static bool decode_aarch64(const uint8_t *code, uint64_t address, Branch *branch)
{
    uint32_t word = little_32(code);
    return (word & 0x7c000000) == 0x14000000 &&
           found(branch, address + extend_sign(word, 26) * 4,
                 word >> 31 ? "\x1f\x20\x03\xd5" : "\xc0\x03\x5f\xd6", 4);
}

static bool decode_arm(const uint8_t *code, uint64_t address, Branch *branch)
{
    uint32_t word = little_32(code);
    if ((word & 0x0e000000) != 0x0a000000)
        return false;
    bool enters_thumb = word >> 28 == 0xf, has_link_bit = word >> 24 & 1;
    uint64_t target = address + 8 + extend_sign(word, 24) * 4;
    if (enters_thumb || has_link_bit)
        return found(branch, target + (enters_thumb && has_link_bit ? 2 : 0), "\x00\x00\xa0\xe1",
                     4);
    found(branch, target, "\x1e\xff\x2f\x01", 4);
    branch->undone[3] |= code[3] & 0xf0; /* the return keeps the jump's condition */
    return true;
}

static bool decode_thumb(const uint8_t *code, uint64_t address, Branch *branch)
{
    uint32_t first = little_32(code) & 0xffff, second = little_32(code) >> 16;
    bool is_call = (second & 0xc000) == 0xc000, stays_thumb = second & 0x1000;
    if ((first & 0xf800) != 0xf000 || !(is_call || (second & 0xd000) == 0x9000))
        return false;
    uint32_t sign = first >> 10 & 1;
    uint32_t offset = sign << 24 | (~(second >> 13 ^ sign) & 1) << 23 |
                      (~(second >> 11 ^ sign) & 1) << 22 | (first & 0x3ff) << 12 |
                      (second & 0x7ff) << 1;
    uint64_t from = stays_thumb ? address + 4 : (address + 4) & ~UINT64_C(3);
    return found(branch, from + extend_sign(offset, 25),
                 is_call ? "\xc0\x46\xc0\x46" : "\x70\x47\xc0\x46", 4);
}

static bool decode_powerpc(const uint8_t *code, uint64_t address, Branch *branch)
{
    uint32_t word = big_32(code);
    return (word & 0xfc000002) == 0x48000000 &&
           found(branch, address + extend_sign(word & ~3U, 26),
                 word & 1 ? "\x60\x00\x00\x00" : "\x4e\x80\x00\x20", 4);
}

static bool decode_s390(const uint8_t *code, uint64_t address, Branch *branch)
{
    return code[0] == 0xc0 && (code[1] == 0xe5 || code[1] == 0xf4) &&
           found(branch, address + extend_sign(big_32(code + 2), 32) * 2,
                 code[1] == 0xe5 ? "\xc0\x04\x00\x00\x00\x00" : "\x07\xfe\x07\x07\x07\x07", 6);
}

const InstructionSet *instruction_set_of(unsigned machine, bool is_big_endian, bool is_thumb)
{
    static const InstructionSet x86 = {1, decode_x86}, aarch64 = {4, decode_aarch64},
                                arm = {4, decode_arm}, thumb = {2, decode_thumb},
                                powerpc = {4, decode_powerpc}, s390 = {2, decode_s390};
    switch (machine) {
    case EM_X86_64:
    case EM_386:
        return &x86;
    case EM_AARCH64:
        return &aarch64;
    case EM_ARM:
        return is_big_endian ? NULL : is_thumb ? &thumb : &arm;
    case EM_PPC:
        return is_big_endian ? &powerpc : NULL;
    case EM_S390:
        return &s390;
    default:
        return NULL;
    }
}
