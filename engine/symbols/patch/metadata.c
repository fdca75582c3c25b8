#include "engine/symbols/patch/metadata.h"

#include "engine/base/id_map.h"
#include "engine/symbols/symbol_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#ifndef SHT_RELR
#define SHT_RELR 19
#endif

enum {
    DWARF_RSP = 7,
    DWARF_RETURN_ADDRESS = 16
};

struct Metadata {
    const ElfFile *file;
    ElfFile *debug_file;
    Dwarf *dwarf;
    Dwarf_CFI *eh_frame, *debug_frame;
};

Metadata *metadata_open(const ElfFile *file)
{
    Metadata *metadata = NEW(Metadata);
    metadata->file = file;
    metadata->eh_frame = dwarf_getcfi_elf(file->elf);
    if (!elf_file_has_lines(file))
        metadata->debug_file = debug_file_for(file, NULL);
    metadata->dwarf = elf_file_open_dwarf(metadata->debug_file ? metadata->debug_file : file);
    metadata->debug_frame = dwarf_getcfi(metadata->dwarf);
    return metadata;
}

void metadata_close(Metadata *metadata)
{
    dwarf_cfi_end(metadata->eh_frame);
    dwarf_end(metadata->dwarf);
    elf_file_close(metadata->debug_file);
    free(metadata);
}

StackState metadata_stack_at(Metadata *metadata, uint64_t address)
{
    Dwarf_Frame *frame;
    if (dwarf_cfi_addrframe(metadata->eh_frame, address, &frame) != 0 &&
        dwarf_cfi_addrframe(metadata->debug_frame, address, &frame) != 0)
        return STACK_UNKNOWN;
    Dwarf_Op *cfa, *saved, room[3];
    size_t cfa_length, saved_length;
    /* The first function of a program or of a stack says that it has no return address. */
    bool is_as_called =
        dwarf_frame_cfa(frame, &cfa, &cfa_length) == 0 && cfa_length == 1 &&
        cfa->atom == DW_OP_bregx && cfa->number == DWARF_RSP && cfa->number2 == 8 &&
        dwarf_frame_register(frame, DWARF_RETURN_ADDRESS, room, &saved, &saved_length) == 0 &&
        saved_length > 0;
    free(frame);
    return is_as_called ? STACK_AS_CALLED : STACK_IN_USE;
}

/* Reads the encoded values of .eh_frame and .gcc_except_table, which libdw keeps to itself. */
typedef struct {
    const uint8_t *at, *end;
    uint64_t address; /* of `at` */
    bool failed;
} Cursor;

static uint64_t read_fixed(Cursor *cursor, size_t size)
{
    uint64_t value = 0;
    cursor->failed |= (size_t)(cursor->end - cursor->at) < size;
    if (cursor->failed)
        return 0;
    for (size_t i = size; i-- > 0;)
        value = value << 8 | cursor->at[i];
    cursor->at += size;
    cursor->address += size;
    return value;
}

static uint64_t read_uleb(Cursor *cursor)
{
    uint64_t value = 0, byte;
    unsigned shift = 0;
    do {
        byte = read_fixed(cursor, 1);
        value |= shift < 64 ? (byte & 0x7F) << shift : 0;
        shift += 7;
    } while (byte & 0x80);
    return value;
}

static uint64_t read_encoded(Cursor *cursor, unsigned encoding)
{
    uint64_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? cursor->address : 0, value = 0;
    cursor->failed |= (encoding & 0x70) > DW_EH_PE_pcrel;
    switch (encoding & 0x0F) {
    case DW_EH_PE_uleb128:
        value = read_uleb(cursor);
        break;
    case DW_EH_PE_udata4:
        value = read_fixed(cursor, 4);
        break;
    case DW_EH_PE_sdata4:
        value = (uint64_t)(int32_t)read_fixed(cursor, 4);
        break;
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        value = read_fixed(cursor, 8);
        break;
    default:
        cursor->failed = true;
    }
    return value ? base + value : 0;
}

/* From an address to the end of its section. */
static Cursor cursor_at(const ElfFile *file, uint64_t address)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_file_next_section(file, section, SHT_PROGBITS, &header));) {
        uint64_t offset = address - header.sh_addr;
        const uint8_t *bytes = (header.sh_flags & SHF_ALLOC) && offset < header.sh_size
                                   ? elf_file_bytes_at(file, address, header.sh_size - offset)
                                   : NULL;
        if (bytes)
            return (Cursor){bytes, bytes + (header.sh_size - offset), address};
    }
    return (Cursor){.failed = true};
}

static bool read_call_sites(Cursor table, uint64_t function, Addresses *pads)
{
    unsigned encoding = (unsigned)read_fixed(&table, 1);
    uint64_t base = encoding == DW_EH_PE_omit ? function : read_encoded(&table, encoding);
    if (read_fixed(&table, 1) != DW_EH_PE_omit)
        read_uleb(&table);
    encoding = (unsigned)read_fixed(&table, 1);
    uint64_t length = read_uleb(&table);
    for (uint64_t start = table.address; !table.failed && table.address - start < length;) {
        read_encoded(&table, encoding);
        read_encoded(&table, encoding);
        uint64_t pad = read_encoded(&table, encoding);
        read_uleb(&table);
        if (pad)
            ARRAY_PUSH(pads, base + pad);
    }
    return !table.failed;
}

/* The encodings of an FDE's addresses and of its pointer to an exception table, as two bytes. */
static uint32_t read_encodings(const Dwarf_CIE *cie)
{
    uint32_t of_addresses = DW_EH_PE_absptr, of_table = DW_EH_PE_omit;
    if (cie->augmentation[0] != 'z')
        return of_addresses << 8 | of_table;
    Cursor data = {cie->augmentation_data, cie->augmentation_data + cie->augmentation_data_size};
    for (const char *letter = cie->augmentation + 1; *letter; letter++) {
        if (*letter == 'R')
            of_addresses = (uint32_t)read_fixed(&data, 1);
        else if (*letter == 'L')
            of_table = (uint32_t)read_fixed(&data, 1);
        else if (*letter == 'P')
            read_encoded(&data, (unsigned)read_fixed(&data, 1) & 0x0F);
    }
    return of_addresses << 8 | of_table;
}

static Elf_Scn *find_eh_frame(const ElfFile *file, GElf_Shdr *header)
{
    size_t names = 0;
    elf_getshdrstrndx(file->elf, &names);
    Elf_Scn *section = NULL;
    while ((section = elf_nextscn(file->elf, section)))
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            string_equal(elf_strptr(file->elf, names, header->sh_name), ".eh_frame"))
            break;
    return section;
}

void metadata_landing_pads(const Metadata *metadata, Addresses *pads, Addresses *unreadable)
{
    const ElfFile *file = metadata->file;
    GElf_Shdr header;
    Elf_Scn *section = find_eh_frame(file, &header);
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    IdMap encodings_by_cie = {0};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next;
         data && dwarf_next_cfi(file->header.e_ident, data, true, offset, &next, &entry) == 0;
         offset = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            id_map_put(&encodings_by_cie, offset, read_encodings(&entry.cie));
            continue;
        }
        uint32_t encodings = id_map_get(&encodings_by_cie, entry.fde.CIE_pointer);
        if ((encodings & 0xFF) == DW_EH_PE_omit)
            continue;
        Cursor fde = {entry.fde.start, entry.fde.end,
                      header.sh_addr + (uint64_t)(entry.fde.start - (const uint8_t *)data->d_buf)};
        uint64_t function = read_encoded(&fde, encodings >> 8);
        read_encoded(&fde, encodings >> 8 & 0x0F);
        read_uleb(&fde);
        uint64_t table = read_encoded(&fde, encodings & 0xFF);
        if (fde.failed || (table && !read_call_sites(cursor_at(file, table), function, pads)))
            ARRAY_PUSH(unreadable, function);
    }
    id_map_free(&encodings_by_cie);
}

typedef struct {
    const ElfFile *file;
    uint64_t start, end;
    GElf_Shdr patchable_entries;
    Addresses *found;
} PointerSearch;

/* -fpatchable-function-entry lists its no-ops for tools, and nothing jumps by that list. */
static void offer_pointer(PointerSearch *search, uint64_t place, uint64_t value)
{
    const GElf_Shdr *list = &search->patchable_entries;
    if (value >= search->start && value < search->end && place - list->sh_addr >= list->sh_size)
        ARRAY_PUSH(search->found, value);
}

static void offer_words(PointerSearch *search, uint64_t address, uint64_t size)
{
    const uint8_t *bytes = elf_file_bytes_at(search->file, address, size);
    if (!bytes)
        return;
    Cursor words = {bytes, bytes + size, address};
    read_fixed(&words, -address % 8);
    while (!words.failed) {
        uint64_t place = words.address;
        offer_pointer(search, place, read_fixed(&words, 8));
    }
}

/* Packed relocations are an address, and then bitmaps of the 63 words that follow. */
static void offer_packed_relocations(PointerSearch *search, const GElf_Shdr *header)
{
    const uint8_t *bytes = elf_file_bytes_at(search->file, header->sh_addr, header->sh_size);
    if (!bytes)
        return;
    Cursor entries = {bytes, bytes + header->sh_size};
    for (uint64_t entry, next = 0; (entry = read_fixed(&entries, 8));) {
        if (!(entry & 1)) {
            offer_words(search, entry, 8);
            next = entry + 8;
            continue;
        }
        for (int bit = 1; bit < 64; bit++, next += 8)
            if (entry >> bit & 1)
                offer_words(search, next, 8);
    }
}

static void offer_relocations(PointerSearch *search, Elf_Scn *section)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++)
        if (GELF_R_TYPE(relocation.r_info) == R_X86_64_RELATIVE)
            offer_pointer(search, relocation.r_offset, (uint64_t)relocation.r_addend);
}

/* Where addresses are fixed, nothing tells a pointer from a number, so every word counts. */
void metadata_pointers(const Metadata *metadata, uint64_t start, uint64_t end, Addresses *pointers)
{
    const ElfFile *file = metadata->file;
    PointerSearch search = {file, start, end, .found = pointers};
    elf_file_find_section(file, "__patchable_function_entries", &search.patchable_entries);
    GElf_Shdr header, unwind_header;
    Elf_Scn *unwind_table = find_eh_frame(file, &unwind_header);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || section == unwind_table ||
            (header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) != SHF_ALLOC)
            continue;
        if (header.sh_type == SHT_RELA)
            offer_relocations(&search, section);
        else if (header.sh_type == SHT_RELR)
            offer_packed_relocations(&search, &header);
        else if (header.sh_type == SHT_PROGBITS && file->header.e_type == ET_EXEC)
            offer_words(&search, header.sh_addr, header.sh_size);
    }
}

void metadata_versioned_imports(const Metadata *metadata, Addresses *slots)
{
    const ElfFile *file = metadata->file;
    GElf_Shdr header;
    Elf_Data *versions =
        elf_getdata(elf_file_next_section(file, NULL, SHT_GNU_versym, &header), NULL);
    SymbolSection symbols = symbol_section_of(file, SHT_DYNSYM);
    for (Elf_Scn *section = NULL;
         (section = elf_file_next_section(file, section, SHT_RELA, &header));) {
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
            uint32_t index = (uint32_t)GELF_R_SYM(relocation.r_info);
            GElf_Versym version;
            GElf_Sym symbol;
            if (index && gelf_getversym(versions, (int)index, &version) &&
                version > VER_NDX_GLOBAL && *symbol_section_get(&symbols, index, &symbol) &&
                symbol.st_shndx == SHN_UNDEF)
                ARRAY_PUSH(slots, relocation.r_offset);
        }
    }
}

void metadata_assembly_ranges(const Metadata *metadata, Addresses *bounds)
{
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; metadata->dwarf && dwarf_get_units(metadata->dwarf, unit, &unit,
                                                                   NULL, NULL, &die, NULL) == 0;) {
        if (dwarf_srclang(&die) != DW_LANG_Mips_Assembler)
            continue;
        Dwarf_Addr base, start, end;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
            ARRAY_PUSH(bounds, start);
            ARRAY_PUSH(bounds, end);
        }
    }
}
