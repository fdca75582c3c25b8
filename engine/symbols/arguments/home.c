#include "engine/symbols/arguments/home.h"

#include "engine/symbols/elf_file.h"

const Machine *machine_of(const struct Binary *binary)
{
    static const Machine x86 = {true, 7, 6, 17, 0xF0C8};
    static const Machine arm = {false, 31, 29, 64, 0xFF00BFF80000};
    const GElf_Ehdr *header = &binary_elf_file(binary)->header;
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return NULL;
    if (header->e_machine == EM_X86_64)
        return &x86;
    return header->e_machine == EM_AARCH64 ? &arm : NULL;
}

Home home_at(Spot spot)
{
    return (Home){{{0, UINT32_MAX, spot}}, 1};
}

void home_add(Home *home, size_t start, size_t size, Spot spot)
{
    if (home->count < MAX_PIECES)
        home->pieces[home->count++] = (HomePiece){start, size, spot};
}

static Spot spot_within(Spot spot, size_t offset, size_t size)
{
    size_t register_size = spot.reg >= FIRST_VECTOR ? 2 * WORD_BYTES : WORD_BYTES;
    if (spot.kind == SPOT_MEMORY)
        spot.number += (int64_t)offset;
    else if (spot.kind == SPOT_REGISTER && !(spot.number && offset) &&
             offset + size <= register_size)
        spot.byte += (unsigned)offset;
    else if (spot.kind == SPOT_CONSTANT && offset + size <= WORD_BYTES)
        spot.number = (int64_t)((uint64_t)spot.number >> 8 * offset);
    else if (spot_is_known(spot) && (spot.kind != SPOT_LINKED || offset))
        spot.kind = SPOT_UNKNOWN;
    return spot;
}

Spot home_spot(const Home *home, size_t offset, size_t size)
{
    for (const HomePiece *piece = home->pieces; piece < home->pieces + home->count; piece++)
        if (offset >= piece->start && offset + size <= piece->start + piece->size)
            return spot_within(piece->spot, offset - piece->start, size);
    return (Spot){SPOT_UNKNOWN};
}

bool spots_are_equal(Spot a, Spot b)
{
    return a.kind == b.kind && a.reg == b.reg && a.byte == b.byte && a.number == b.number &&
           a.size == b.size && a.extends_sign == b.extends_sign;
}
