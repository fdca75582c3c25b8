/* What the instructions of AArch64 copy. Each is known by the fixed bits of its encoding. */
#include "engine/symbols/arguments/moves.h"

#include <math.h>

enum {
    ZERO_OR_SP = 31, /* which it is depends on the instruction */
    POST_INDEX = 1,
    PRE_INDEX = 3
};

static const Spot unknown = {SPOT_UNKNOWN};

static bool is(uint32_t word, uint32_t mask, uint32_t value)
{
    return (word & mask) == value;
}

static unsigned bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

static int64_t signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
    return (int64_t)bits(word, lowest, count) -
           ((int64_t)bits(word, lowest + count - 1, 1) << count);
}

static Spot constant(uint64_t number)
{
    return (Spot){SPOT_CONSTANT, .number = (int64_t)number};
}

static Spot register_or_sp(uint32_t word, unsigned lowest)
{
    return (Spot){SPOT_REGISTER, (int)bits(word, lowest, 5)};
}

static Spot general(uint32_t word, unsigned lowest)
{
    return bits(word, lowest, 5) == ZERO_OR_SP ? constant(0) : register_or_sp(word, lowest);
}

static Spot vector(uint32_t word, unsigned lowest)
{
    return (Spot){SPOT_REGISTER, FIRST_VECTOR + (int)bits(word, lowest, 5)};
}

static size_t width_of(uint32_t word)
{
    return word >> 31 ? 8 : 4;
}

typedef struct {
    size_t size;
    int64_t offset;
    unsigned indexing, count;
    bool is_load, is_signed;
} Transfer;

static void transfer(Moves *moves, uint32_t word, Transfer how)
{
    bool is_vector = bits(word, 26, 1);
    Spot base = register_or_sp(word, 5);
    /* A register that is both loaded and the base must come last. */
    bool is_reversed = how.count == 2 && !is_vector && bits(word, 0, 5) == bits(word, 5, 5);
    for (unsigned turn = 0; turn < how.count; turn++) {
        unsigned i = is_reversed ? 1 - turn : turn;
        Spot reg = (is_vector ? vector : general)(word, 10 * i);
        Spot memory = {SPOT_MEMORY, base.reg,
                       .number =
                           (how.indexing == POST_INDEX ? 0 : how.offset) + (int64_t)(i * how.size),
                       .size = (unsigned)how.size, .extends_sign = how.is_signed};
        size_t loaded = how.is_signed && how.count == 1 && bits(word, 22, 1) ? 4 : WORD_BYTES;
        if (how.is_load)
            moves_copy(moves, reg, memory, MAX(how.size, loaded));
        else
            moves_copy(moves, memory, reg, how.size);
    }
    if (how.indexing == POST_INDEX || how.indexing == PRE_INDEX)
        moves_copy(moves, base, (Spot){SPOT_REGISTER, base.reg, .number = how.offset}, WORD_BYTES);
}

static Control play_transfer(Moves *moves, uint32_t word)
{
    bool is_vector = bits(word, 26, 1);
    unsigned scale = word >> 30, operation = bits(word, 22, 2);
    if (is(word, 0x3A000000, 0x28000000)) {
        size_t size = is_vector ? 4U << scale : width_of(word);
        transfer(moves, word,
                 (Transfer){size, signed_bits(word, 15, 7) * (int64_t)size, bits(word, 23, 2), 2,
                            operation & 1, !is_vector && scale == 1});
        return GOES_ON;
    }
    Transfer how = {is_vector && operation >= 2 ? 16 : 1U << scale, .count = 1,
                    .is_load = is_vector ? operation & 1 : operation != 0,
                    .is_signed = !is_vector && operation >= 2};
    if (is(word, 0x3B000000, 0x39000000)) {
        how.offset = (int64_t)(bits(word, 10, 12) * how.size);
    } else if (is(word, 0x3B200000, 0x38000000)) {
        how.offset = signed_bits(word, 12, 9);
        how.indexing = bits(word, 10, 2);
    } else {
        return IS_NOT_UNDERSTOOD;
    }
    bool is_prefetch = how.is_signed && scale == 3;
    if (!is_prefetch)
        transfer(moves, word, how);
    return GOES_ON;
}

/* movn, movz and movk. */
static Spot wide_constant(const Moves *moves, uint32_t word)
{
    unsigned shift = 16 * bits(word, 21, 2), operation = bits(word, 29, 2);
    uint64_t part = (uint64_t)bits(word, 5, 16) << shift;
    int64_t old;
    if (operation != 3)
        return constant(operation == 0 ? ~part : part);
    if (!moves_constant(moves, (int)bits(word, 0, 5), &old))
        return unknown;
    return constant(((uint64_t)old & ~(0xFFFFULL << shift)) | part);
}

/* Bits `lowest` to `highest` of the first source, where they are whole bytes. */
static Spot extracted(uint32_t word, unsigned lowest, unsigned highest, bool is_signed)
{
    if (lowest % 8 || highest % 8 != 7 || highest < lowest || bits(word, 5, 5) == ZERO_OR_SP)
        return unknown;
    return (Spot){SPOT_REGISTER, (int)bits(word, 5, 5), lowest / 8,
                  .size = (highest + 1 - lowest) / 8, .extends_sign = is_signed};
}

static void play_sum(Moves *moves, uint32_t word, bool is_known, int64_t amount)
{
    bool sets_flags = bits(word, 29, 1);
    Spot from = register_or_sp(word, 5);
    from.number = bits(word, 30, 1) ? -amount : amount;
    moves_copy(moves, (sets_flags ? general : register_or_sp)(word, 0), is_known ? from : unknown,
               width_of(word));
}

static void play_logic(Moves *moves, uint32_t word)
{
    unsigned operation = bits(word, 29, 2), highest = bits(word, 10, 6);
    Spot to = (operation == 3 ? general : register_or_sp)(word, 0);
    bool keeps_low_bits = operation == 0 && bits(word, 22, 1) == word >> 31 && !bits(word, 16, 6) &&
                          highest < 8 * width_of(word);
    moves_copy(moves, to,
               keeps_low_bits ? extracted(word, 0, highest ? highest : 7, false) : unknown,
               width_of(word));
    if (keeps_low_bits && !highest)
        moves_keep_bit(moves, to.reg);
}

static Spot integer_result(const Moves *moves, uint32_t word, uint64_t address)
{
    int64_t distance = signed_bits(word, 5, 19) * 4 + bits(word, 29, 2);
    if (is(word, 0x7FE0FFE0, 0x2A0003E0)) /* mov */
        return general(word, 16);
    if (is(word, 0x1F800000, 0x12800000))
        return wide_constant(moves, word);
    if (is(word, 0x3F800000, 0x13000000)) /* sbfm, ubfm */
        return extracted(word, bits(word, 16, 6), bits(word, 10, 6), !bits(word, 30, 1));
    if (is(word, 0x9F000000, 0x90000000)) /* adrp */
        return (Spot){SPOT_LINKED, .number = (int64_t)(address & ~0xFFFULL) + distance * 4096};
    return unknown;
}

static void play_integer(Moves *moves, uint32_t word, uint64_t address)
{
    int64_t amount = 0;
    if (is(word, 0x1F800000, 0x11000000)) { /* add and sub, with a constant */
        play_sum(moves, word, true, (int64_t)bits(word, 10, 12) << 12 * bits(word, 22, 1));
    } else if (is(word, 0x1FE00000,
                  0x0B200000)) { /* the same with a register, as for a large frame */
        bool is_known =
            bits(word, 10, 6) == 0x18 && moves_constant(moves, (int)bits(word, 16, 5), &amount);
        play_sum(moves, word, is_known, amount);
    } else if (is(word, 0x1F800000, 0x12000000)) {
        play_logic(moves, word);
    } else {
        moves_copy(moves, general(word, 0), integer_result(moves, word, address), width_of(word));
    }
}

/* The eight bits of fmov are a sign, an exponent from -3 to 4, and sixteenths. */
static Spot float_constant(unsigned encoded, size_t size)
{
    double value = ldexp((16 + (encoded & 15)) / (encoded & 128 ? -16.0 : 16.0),
                         (int)((encoded >> 4 & 7) ^ 4) - 3);
    float narrow = (float)value;
    uint64_t wide_bits;
    uint32_t narrow_bits;
    memcpy(&wide_bits, &value, sizeof value);
    memcpy(&narrow_bits, &narrow, sizeof narrow);
    return constant(size == 4 ? narrow_bits : wide_bits);
}

static bool writes_general_register(uint32_t word)
{
    unsigned operation = bits(word, 16, 3);
    bool converts = is(word, 0x5F20FC00, 0x1E200000) || is(word, 0x5F200000, 0x1E000000);
    return is(word, 0xBFE0EC00, 0x0E002C00) || /* smov, umov */
           (converts && operation != 2 && operation != 3 && operation != 7);
}

static void play_vector(Moves *moves, uint32_t word)
{
    size_t size = bits(word, 22, 1) ? 8 : 4;
    Spot to = writes_general_register(word) ? general(word, 0) : vector(word, 0);
    if (is(word, 0xFFBFFC00, 0x1E204000) || is(word, 0x7FBFFC00, 0x1E260000)) /* fmov */
        moves_copy(moves, to, vector(word, 5), size);
    else if (is(word, 0x7FBFFC00, 0x1E270000))
        moves_copy(moves, to, general(word, 5), size);
    else if (is(word, 0xFFA01FE0, 0x1E201000))
        moves_copy(moves, to, float_constant(bits(word, 13, 8), size), size);
    else if (is(word, 0xBFE0FC00, 0x0EA01C00) && bits(word, 5, 5) == bits(word, 16, 5)) /* mov */
        moves_copy(moves, to, vector(word, 5), bits(word, 30, 1) ? 16 : 8);
    else if (is(word, 0xBFFFFFE0, 0x2F00E400) || is(word, 0xBFFFFFE0, 0x0F000400)) /* movi 0 */
        moves_copy(moves, to, constant(0), WORD_BYTES);
    else if (!is(word, 0x5F203C00, 0x1E202000)) /* fcmp */
        moves_copy(moves, to, unknown, 1);
}

static Played play_branch(uint32_t word, uint64_t address)
{
    if (is(word, 0xFFFFF01F, 0xD503201F)) /* nop, and the hints that guard branches */
        return (Played){GOES_ON, 4};
    if (is(word, 0xFC000000, 0x94000000) || is(word, 0xFFFFFC1F, 0xD63F0000))
        return (Played){CALLS, 4};
    if (is(word, 0xFFFFF000, 0xD65F0000))
        return (Played){RETURNS, 4};
    if (is(word, 0xFC000000, 0x14000000))
        return (Played){JUMPS, 4, address + (uint64_t)(4 * signed_bits(word, 0, 26))};
    if (is(word, 0xFF000010, 0x54000000) || is(word, 0x7E000000, 0x34000000))
        return (Played){MAY_JUMP, 4, address + (uint64_t)(4 * signed_bits(word, 5, 19))};
    if (is(word, 0x7E000000, 0x36000000))
        return (Played){MAY_JUMP, 4, address + (uint64_t)(4 * signed_bits(word, 5, 14))};
    return (Played){IS_NOT_UNDERSTOOD, 4};
}

Played play_arm(Moves *moves, const uint8_t *code, uint64_t address)
{
    uint32_t word = code[0] | code[1] << 8 | code[2] << 16 | (uint32_t)code[3] << 24;
    if (is(word, 0x1C000000, 0x14000000))
        return play_branch(word, address);
    if (is(word, 0x0A000000, 0x08000000))
        return (Played){play_transfer(moves, word), 4};
    if (is(word, 0x0E000000, 0x0E000000))
        play_vector(moves, word);
    else if (is(word, 0x1C000000, 0x10000000) || is(word, 0x0E000000, 0x0A000000))
        play_integer(moves, word, address);
    else
        return (Played){IS_NOT_UNDERSTOOD, 4};
    return (Played){GOES_ON, 4};
}
