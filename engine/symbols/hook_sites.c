/* Finds hook calls without disassembling: any bytes of a function that read as a branch to the very
 * address of a hook are one. Chance would have to match at least 32 bits. */
#include "engine/symbols/hook_sites.h"

#include "engine/symbols/elf_file.h"

#include <endian.h>

enum {
    BINARY_HOOK,
    SOURCE_HOOK
};

typedef struct {
    HookSites *found;
    Elf *elf;
    GElf_Ehdr header;
    IdMap hooks, slots; /* the address of a hook, or of a pointer to one -> its kind */
} Search;

static uint32_t kind_of_hook(const char *name)
{
    if (string_equal(name, "__fentry__") || string_equal(name, "__return__"))
        return BINARY_HOOK;
    return string_starts_with(name, "__cyg_profile_func_") ? SOURCE_HOOK : NO_ID;
}

static int compare_symbols(const void *left, const void *right)
{
    const CodeSymbol *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : strcmp(a->name, b->name);
}

static void read_symbols(Search *search, Elf_Data *data, size_t names)
{
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(search->elf, names, symbol.st_name);
        if (!name || symbol.st_shndx == SHN_UNDEF)
            continue;
        bool is_thumb = search->header.e_machine == EM_ARM && symbol.st_value & 1;
        uint64_t address = symbol.st_value - is_thumb;
        if (kind_of_hook(name) != NO_ID)
            id_map_put(&search->hooks, address, kind_of_hook(name));
        else if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size)
            ARRAY_PUSH(&search->found->functions,
                       (CodeSymbol){address, symbol.st_size,
                                    string_pool_add(&search->found->strings, name), is_thumb});
    }
    ARRAY_SORT(&search->found->functions, compare_symbols);
}

static void note_slot(Search *search, uint64_t slot, uint64_t value)
{
    uint32_t kind = id_map_get(&search->hooks, value);
    if (kind != NO_ID)
        id_map_put(&search->slots, slot, kind);
}

/* x86-64 code may call through the global offset table, which the linker or the loader fills. */
static void read_slots(Search *search, Elf_Data *data, const GElf_Shdr *section, const char *name)
{
    GElf_Rela entry;
    for (int i = 0; section->sh_type == SHT_RELA && gelf_getrela(data, i, &entry); i++)
        if (GELF_R_TYPE(entry.r_info) == R_X86_64_RELATIVE)
            note_slot(search, entry.r_offset, (uint64_t)entry.r_addend);
    for (size_t at = 0; string_equal(name, ".got") && data->d_buf && at + 8 <= data->d_size;
         at += 8) {
        uint64_t value;
        memcpy(&value, (const char *)data->d_buf + at, sizeof value);
        note_slot(search, section->sh_addr + at, le64toh(value));
    }
}

static const InstructionSet *instructions_in(const Search *search, bool is_thumb)
{
    return instruction_set_of(search->header.e_machine,
                              search->header.e_ident[EI_DATA] == ELFDATA2MSB, is_thumb);
}

static void scan_function(Search *search, const CodeSymbol *function, const uint8_t *code,
                          uint64_t file_offset)
{
    HookSites *found = search->found;
    const InstructionSet *set = instructions_in(search, function->is_thumb);
    uint32_t owner = NO_ID;
    for (uint64_t at = 0; at < function->size; at += set->alignment) {
        uint8_t bytes[MAX_BRANCH_BYTES] = {0};
        memcpy(bytes, code + at, MIN(sizeof bytes, function->size - at));
        Branch branch;
        if (!set->decode(bytes, function->address + at, &branch) ||
            at + branch.size > function->size)
            continue;
        uint32_t kind =
            id_map_get(branch.is_indirect ? &search->slots : &search->hooks, branch.target);
        if (kind == NO_ID)
            continue;
        if (kind == BINARY_HOOK && owner == NO_ID) {
            owner = (uint32_t)found->owners.count;
            ARRAY_PUSH(&found->owners, (HookOwner){.name = function->name});
        }
        ARRAY_PUSH(&found->calls,
                   (HookSite){function->address + at, file_offset + at, branch, kind == SOURCE_HOOK,
                              kind == SOURCE_HOOK ? NO_ID : owner});
        at += branch.size - set->alignment;
    }
}

static void scan_section(Search *search, const Elf_Data *data, const GElf_Shdr *section)
{
    uint64_t scanned_to = 0;
    ARRAY_EACH(function, &search->found->functions) {
        uint64_t start = function->address - section->sh_addr;
        if (start >= data->d_size || function->size > data->d_size - start || start < scanned_to)
            continue;
        scan_function(search, function, (const uint8_t *)data->d_buf + start,
                      section->sh_offset + start);
        scanned_to = start + function->size;
    }
}

typedef enum {
    READ_SYMBOLS,
    READ_SLOTS,
    READ_CODE
} Pass;

static void read_sections(Search *search, Pass pass)
{
    size_t names = 0;
    elf_getshdrstrndx(search->elf, &names);
    for (Elf_Scn *at = NULL; (at = elf_nextscn(search->elf, at));) {
        GElf_Shdr section;
        Elf_Data *data = gelf_getshdr(at, &section) ? elf_getdata(at, NULL) : NULL;
        if (!data || !data->d_buf)
            continue;
        if (pass == READ_SYMBOLS && section.sh_type == SHT_SYMTAB)
            read_symbols(search, data, section.sh_link);
        else if (pass == READ_SLOTS && search->header.e_machine == EM_X86_64)
            read_slots(search, data, &section, elf_strptr(search->elf, names, section.sh_name));
        else if (pass == READ_CODE && section.sh_flags & SHF_EXECINSTR)
            scan_section(search, data, &section);
    }
}

static int compare_calls(const void *left, const void *right)
{
    return COMPARE(((const HookSite *)left)->address, ((const HookSite *)right)->address);
}

static bool search_binary(Search *search, const char *path, Error *error)
{
    if (!instructions_in(search, false))
        return error_set(error, ERROR_UNSUPPORTED, "the instructions of %s are not known", path);
    read_sections(search, READ_SYMBOLS);
    if (search->found->functions.count == 0)
        return error_set(error, ERROR_UNSUPPORTED, "%s was linked without symbols", path);
    read_sections(search, READ_SLOTS);
    read_sections(search, READ_CODE);
    ARRAY_SORT(&search->found->calls, compare_calls);
    return true;
}

bool hook_sites_find(HookSites *found, const char *path, Error *error)
{
    *found = (HookSites){0};
    Error cause;
    ElfFile *file = elf_file_open(path, &cause);
    if (!file)
        return cause.kind == ERROR_BAD_INPUT || error_set(error, cause.kind, "%s", cause.message);
    Search search = {.found = found, .elf = file->elf, .header = file->header};
    bool ok = search_binary(&search, path, error);
    if (ok)
        hook_sites_attribute(found, file);
    id_map_free(&search.hooks);
    id_map_free(&search.slots);
    elf_file_close(file);
    return ok;
}

void hook_sites_free(HookSites *found)
{
    ARRAY_FREE(&found->calls);
    ARRAY_FREE(&found->owners);
    ARRAY_FREE(&found->functions);
    string_pool_free(&found->strings);
}
