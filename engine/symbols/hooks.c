/* Nothing is disassembled: every position is tried as a call, and chance does not give one whose
 * target is exactly a hook. */
#include "engine/symbols/hooks.h"

#include "engine/symbols/binary.h"

static unsigned hook_named(const char *name)
{
    if (name[0] != '_')
        return 0;
    if (symbol_is_named(name, "__cyg_profile_func_enter"))
        return HOOK_CALLS_PROFILE_FUNC;
    return symbol_is_named(name, "__fentry__") ? HOOK_CALLS_FENTRY : 0;
}

/* Returns the hooks that are reached through slots. */
static unsigned add_slots(HookFinder *finder, const SymbolSection *dynamic)
{
    unsigned kinds = 0;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_file_next_section(finder->file, section, SHT_RELA, &header));) {
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Rela relocation;
        for (int i = 0; (header.sh_flags & SHF_ALLOC) && gelf_getrela(data, i, &relocation); i++) {
            GElf_Sym symbol;
            size_t index = GELF_R_SYM(relocation.r_info);
            unsigned kind = index ? hook_named(symbol_section_get(dynamic, index, &symbol)) : 0;
            if (kind)
                ARRAY_PUSH(&finder->targets, (HookTarget){relocation.r_offset, kind});
            kinds |= kind;
        }
    }
    return kinds;
}

static bool can_decode(unsigned machine)
{
    return machine == EM_X86_64 || machine == EM_AARCH64 || machine == EM_ARM ||
           machine == EM_PPC || machine == EM_S390;
}

void hook_finder_init(HookFinder *finder, const ElfFile *file, const SymbolSection *symbols)
{
    *finder = (HookFinder){.file = file};
    for (size_t i = 1; i < symbols->count; i++) {
        GElf_Sym symbol;
        unsigned kind = hook_named(symbol_section_get(symbols, i, &symbol));
        if (kind && symbol.st_shndx == SHN_UNDEF) {
            finder->imported |= kind;
        } else if (kind) {
            finder->defined |= kind;
            ARRAY_PUSH(&finder->targets,
                       (HookTarget){elf_file_code_address(file, symbol.st_value), kind});
        }
    }
    SymbolSection dynamic = symbol_section_of(file, SHT_DYNSYM);
    unsigned through_slots = add_slots(finder, &dynamic);
    if (file->header.e_type == ET_REL || !can_decode(file->header.e_machine))
        finder->untraceable = finder->defined | finder->imported;
    else if (file->header.e_machine != EM_X86_64)
        finder->untraceable = finder->imported | through_slots;
}

void hook_finder_free(HookFinder *finder)
{
    ARRAY_FREE(&finder->targets);
}

static unsigned hook_at(const HookFinder *finder, uint64_t address)
{
    ARRAY_EACH(target, &finder->targets)
        if (target->address == address)
            return target->kind;
    return 0;
}

static uint32_t little_endian(const uint8_t *at)
{
    return at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
}

static uint32_t big_endian(const uint8_t *at)
{
    return __builtin_bswap32(little_endian(at));
}

static uint64_t sign_extend(uint64_t value, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

/* A stub is `jmp *slot(%rip)`, after at most endbr64, a move of its index and a prefix. */
static unsigned hook_behind_x86_stub(const HookFinder *finder, uint64_t address)
{
    const uint8_t *stub = elf_file_bytes_at(finder->file, address, 16);
    if (!stub)
        return 0;
    size_t at = little_endian(stub) == 0xfa1e0ff3 ? 4 : 0;
    if (stub[at] == 0x41 && stub[at + 1] == 0xbb)
        at += 6;
    else if (stub[at] == 0xf2)
        at++;
    if (stub[at] != 0xff || stub[at + 1] != 0x25)
        return 0;
    return hook_at(finder, address + at + 6 + sign_extend(little_endian(stub + at + 2), 32));
}

static unsigned x86_call(const HookFinder *finder, const uint8_t *at, size_t left, uint64_t address)
{
    if (left >= 6 && at[0] == 0xff && at[1] == 0x15)
        return hook_at(finder, address + 6 + sign_extend(little_endian(at + 2), 32));
    if (left < 5 || at[0] != 0xe8)
        return 0;
    uint64_t target = address + 5 + sign_extend(little_endian(at + 1), 32);
    unsigned kind = hook_at(finder, target);
    return kind ? kind : hook_behind_x86_stub(finder, target);
}

/* BL and BLX, in both the ARM and the Thumb encoding. */
static unsigned arm_call(const HookFinder *finder, uint32_t word, uint64_t address)
{
    unsigned kinds = 0;
    bool is_exchange = word >> 25 == 0x7d;
    if (address % 4 == 0 && (word >> 24 == 0xeb || is_exchange))
        kinds = hook_at(finder, address + 8 + sign_extend(word << 2, 26) +
                                    (is_exchange ? word >> 23 & 2 : 0));
    uint32_t first = word & 0xffff, second = word >> 16;
    if (first >> 11 != 0x1e || second >> 14 != 3)
        return kinds;
    uint32_t sign = first >> 10 & 1;
    uint32_t offset = sign << 24 | (~(second >> 13 ^ sign) & 1) << 23 |
                      (~(second >> 11 ^ sign) & 1) << 22 | (first & 0x3ff) << 12 |
                      (second & 0x7ff) << 1;
    uint64_t from = second & 0x1000 ? address + 4 : (address + 4) & ~UINT64_C(3);
    return kinds | hook_at(finder, from + sign_extend(offset, 25));
}

/* At least four bytes are left. */
static unsigned call_at(const HookFinder *finder, const uint8_t *at, size_t left, uint64_t address)
{
    switch (finder->file->header.e_machine) {
    case EM_X86_64:
        return x86_call(finder, at, left, address);
    case EM_AARCH64:
        if (address % 4 || little_endian(at) >> 26 != 0x25)
            return 0;
        return hook_at(finder, address + sign_extend(little_endian(at) << 2, 28));
    case EM_ARM:
        return address % 2 ? 0 : arm_call(finder, little_endian(at), address);
    case EM_PPC:
        if (address % 4 || (big_endian(at) & 0xfc000003) != 0x48000001)
            return 0;
        return hook_at(finder, address + sign_extend(big_endian(at) - 1, 26));
    case EM_S390:
        if (left < 6 || at[0] != 0xc0 || (at[1] & 0xf) != 5)
            return 0;
        return hook_at(finder, address + 2 * sign_extend(big_endian(at + 2), 32));
    default:
        return 0;
    }
}

unsigned hook_finder_scan(const HookFinder *finder, uint64_t address, uint64_t size)
{
    unsigned kinds = finder->untraceable;
    const uint8_t *code =
        finder->targets.count ? elf_file_bytes_at(finder->file, address, size) : NULL;
    for (uint64_t i = 0; code && i + 4 <= size; i++)
        kinds |= call_at(finder, code + i, size - i, address + i);
    return kinds;
}
