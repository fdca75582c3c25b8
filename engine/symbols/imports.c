#include "engine/symbols/imports.h"

#include "engine/symbols/branches.h"
#include "engine/symbols/symbol_table.h"

enum {
    STUB_BYTES = 16
};

/* A jump through the slot, after at most endbr64, a move and a prefix. */
static uint64_t slot_of_x86_stub(const uint8_t *stub, uint64_t address)
{
    size_t at = memcmp(stub, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    if (stub[at] == 0x41 && stub[at + 1] == 0xbb)
        at += 6;
    else if (stub[at] == 0xf2)
        at++;
    Branch jump;
    bool is_jump =
        instruction_set_of(EM_X86_64, false, false)->decode(stub + at, address + at, &jump);
    return is_jump && jump.is_indirect ? jump.target : 0;
}

/* `adrp x16, PAGE` and `ldr x17, [x16, OFFSET]`, after at most `bti c`. */
static uint64_t slot_of_aarch64_stub(const uint8_t *stub, uint64_t address)
{
    uint32_t words[3];
    memcpy(words, stub, sizeof words);
    size_t at = le32toh(words[0]) == 0xd503245f;
    uint32_t page = le32toh(words[at]), load = le32toh(words[at + 1]);
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    uint64_t pages = (page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3), sign = 1 << 20;
    return (((address + 4 * at) >> 12) + ((pages ^ sign) - sign)) * 4096 +
           (uint64_t)(load >> 10 & 0xfff) * 8;
}

uint64_t import_slot_of_stub(const ElfFile *file, uint64_t address)
{
    const uint8_t *stub = elf_file_bytes_at(file, address, STUB_BYTES);
    if (stub && file->header.e_machine == EM_X86_64)
        return slot_of_x86_stub(stub, address);
    return stub && file->header.e_machine == EM_AARCH64 ? slot_of_aarch64_stub(stub, address) : 0;
}

static void load_slots(Imports *imports, const ElfFile *file)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_file_next_section(file, section, SHT_RELA, &header));) {
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Rela relocation;
        for (int i = 0; (header.sh_flags & SHF_ALLOC) && gelf_getrela(data, i, &relocation); i++)
            if (GELF_R_SYM(relocation.r_info) && GELF_R_SYM(relocation.r_info) != NO_ID)
                id_map_put(&imports->symbol_of_slot, relocation.r_offset,
                           (uint32_t)GELF_R_SYM(relocation.r_info));
    }
    imports->is_loaded = true;
}

const char *imports_callee(Imports *imports, const ElfFile *file, uint64_t return_address)
{
    const InstructionSet *set = instruction_set_of(
        file->header.e_machine, file->header.e_ident[EI_DATA] == ELFDATA2MSB, false);
    if (!imports->is_loaded)
        load_slots(imports, file);
    for (unsigned size = 4; set && size <= MAX_BRANCH_BYTES; size++) {
        const uint8_t *code = elf_file_bytes_at(file, return_address - size, MAX_BRANCH_BYTES);
        Branch call;
        if (!code || !set->decode(code, return_address - size, &call) || call.size != size)
            continue;
        uint64_t slot = call.is_indirect ? call.target : import_slot_of_stub(file, call.target);
        uint32_t index = id_map_get(&imports->symbol_of_slot, slot);
        SymbolSection dynamic = symbol_section_of(file, SHT_DYNSYM);
        GElf_Sym symbol;
        const char *name = symbol_section_get(&dynamic, index, &symbol);
        if (*name)
            return name;
    }
    return NULL;
}

void slots_read(const ElfFile *file, SlotList *slots)
{
    SymbolSection dynamic = symbol_section_of(file, SHT_DYNSYM);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_file_next_section(file, section, SHT_RELA, &header));) {
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Rela entry;
        for (int i = 0; (header.sh_flags & SHF_ALLOC) && gelf_getrela(data, i, &entry); i++) {
            GElf_Sym symbol;
            const char *name = symbol_section_get(&dynamic, GELF_R_SYM(entry.r_info), &symbol);
            ARRAY_PUSH(slots, (Slot){entry.r_offset, name, *name ? 0 : (uint64_t)entry.r_addend});
        }
    }
}

bool stub_indirect_function(const ElfFile *file, const SymbolSection *symbols, uint64_t address,
                            FunctionSymbol *function)
{
    uint64_t wanted = import_slot_of_stub(file, address), resolver = 0;
    SlotList slots = {0};
    if (wanted)
        slots_read(file, &slots);
    ARRAY_EACH(slot, &slots)
        if (slot->address == wanted)
            resolver = slot->target;
    ARRAY_FREE(&slots);
    for (size_t i = 1; resolver && i < symbols->count; i++) {
        GElf_Sym symbol;
        const char *name = symbol_section_get(symbols, i, &symbol);
        if (GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC && symbol.st_value == resolver) {
            *function = (FunctionSymbol){resolver, name};
            return true;
        }
    }
    return false;
}
