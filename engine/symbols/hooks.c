/* Nothing is disassembled: every position is tried as a call, and chance does not give one whose
 * target is exactly a hook. */
#include "engine/symbols/hooks.h"

#include "engine/symbols/binary.h"
#include "engine/symbols/branches.h"
#include "engine/symbols/imports.h"

static unsigned hook_named(const char *name)
{
    if (name[0] != '_')
        return 0;
    if (symbol_is_named(name, "__cyg_profile_func_enter"))
        return HOOK_CALLS_PROFILE_FUNC;
    return symbol_is_named(name, "__fentry__") ? HOOK_CALLS_FENTRY : 0;
}

/* Returns the hooks that are reached through slots. */
static unsigned add_slots(HookFinder *finder)
{
    unsigned kinds = 0;
    SlotList slots = {0};
    slots_read(finder->file, &slots);
    ARRAY_EACH(slot, &slots) {
        unsigned kind = hook_named(slot->symbol);
        if (kind)
            ARRAY_PUSH(&finder->targets, (HookTarget){slot->address, kind});
        kinds |= kind;
    }
    ARRAY_FREE(&slots);
    return kinds;
}

static const InstructionSet *instructions_of(const ElfFile *file, bool is_thumb)
{
    return instruction_set_of(file->header.e_machine, file->header.e_ident[EI_DATA] == ELFDATA2MSB,
                              is_thumb);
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
    unsigned through_slots = add_slots(finder);
    if (file->header.e_type == ET_REL || !instructions_of(file, false))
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

static unsigned hook_behind_stub(const HookFinder *finder, uint64_t address)
{
    uint64_t slot = import_slot_of_stub(finder->file, address);
    return slot ? hook_at(finder, slot) : 0;
}

static unsigned scan_as(const HookFinder *finder, const InstructionSet *set, const uint8_t *code,
                        uint64_t address, uint64_t size)
{
    unsigned kinds = 0;
    bool has_stubs = finder->file->header.e_machine == EM_X86_64;
    for (uint64_t i = 0; address % set->alignment == 0 && i < size; i += set->alignment) {
        uint8_t padded[MAX_BRANCH_BYTES] = {0};
        const uint8_t *at =
            size - i < sizeof padded ? memcpy(padded, code + i, size - i) : code + i;
        Branch branch;
        if (!set->decode(at, address + i, &branch))
            continue;
        unsigned kind = hook_at(finder, branch.target);
        kinds |= kind || branch.is_indirect || !has_stubs ? kind
                                                          : hook_behind_stub(finder, branch.target);
    }
    return kinds;
}

unsigned hook_finder_scan(const HookFinder *finder, uint64_t address, uint64_t size)
{
    const ElfFile *file = finder->file;
    const uint8_t *code = finder->targets.count ? elf_file_bytes_at(file, address, size) : NULL;
    const InstructionSet *set = instructions_of(file, false), *thumb = instructions_of(file, true);
    unsigned kinds = finder->untraceable;
    if (code && set)
        kinds |= scan_as(finder, set, code, address, size);
    if (code && thumb && thumb != set)
        kinds |= scan_as(finder, thumb, code, address, size);
    return kinds;
}
