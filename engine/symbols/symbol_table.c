#include "engine/symbols/symbol_table.h"

#include "engine/symbols/sorted.h"

SymbolSection symbol_section_of(const ElfFile *file, uint32_t type)
{
    SymbolSection symbols = {.file = file};
    GElf_Shdr header;
    Elf_Scn *section = file ? elf_file_next_section(file, NULL, type, &header) : NULL;
    symbols.data = section ? elf_getdata(section, NULL) : NULL;
    if (symbols.data) {
        symbols.names_section = header.sh_link;
        symbols.count = symbols.data->d_size / gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT);
    }
    return symbols;
}

const char *symbol_section_get(const SymbolSection *section, size_t index, GElf_Sym *symbol)
{
    if (index >= section->count || !gelf_getsym(section->data, (int)index, symbol)) {
        *symbol = (GElf_Sym){0};
        return "";
    }
    const char *name = elf_strptr(section->file->elf, section->names_section, symbol->st_name);
    return name ? name : "";
}

bool symbol_is_named(const char *name, const char *wanted)
{
    size_t length = strlen(wanted);
    return strncmp(name, wanted, length) == 0 && (name[length] == '\0' || name[length] == '@');
}

/* An ifunc's address is that of its resolver, which has a name of its own. A name with one @, like
 * glibc's cfree, is only kept for old programs. */
static uint32_t obscurity_of(const GElf_Sym *symbol, const char *name)
{
    unsigned binding = GELF_ST_BIND(symbol->st_info);
    bool is_outdated = strchr(name, '@') && !strstr(name, "@@");
    return (GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC) << 5 | (symbol->st_size == 0) << 4 |
           (binding == STB_LOCAL) << 3 | (name[0] == '_' && name[1] != 'Z') << 2 |
           is_outdated << 1 | (binding == STB_WEAK);
}

static int compare_symbols(const void *left, const void *right)
{
    const FunctionSymbol *a = left, *b = right;
    if (a->address != b->address)
        return COMPARE(a->address, b->address);
    if (a->obscurity != b->obscurity)
        return COMPARE(a->obscurity, b->obscurity);
    return strcmp(a->name, b->name);
}

void symbol_table_load(SymbolTable *table, SymbolTable *others, const SymbolSection *section)
{
    for (size_t i = 1; i < section->count; i++) {
        GElf_Sym symbol;
        const char *name = symbol_section_get(section, i, &symbol);
        unsigned type = GELF_ST_TYPE(symbol.st_info);
        /* An import with a value is kept: its stub serves as the function's address. */
        bool is_import = symbol.st_shndx == SHN_UNDEF;
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || !*name ||
            (is_import && !symbol.st_value))
            continue;
        ARRAY_PUSH(table, (FunctionSymbol){
                              .address = elf_file_code_address(section->file, symbol.st_value),
                              .name = name,
                              .size = is_import ? 0 : (uint32_t)symbol.st_size,
                              .obscurity = obscurity_of(&symbol, name),
                          });
    }
    ARRAY_SORT(table, compare_symbols);
    size_t kept = 0;
    ARRAY_EACH(symbol, table)
        if (!kept || table->items[kept - 1].address != symbol->address)
            table->items[kept++] = *symbol;
        else
            ARRAY_PUSH(others, *symbol);
    table->count = kept;
}

const FunctionSymbol *symbol_table_find(const SymbolTable *table, uint64_t address)
{
    const FunctionSymbol *symbol = LAST_UP_TO(table, address);
    return symbol && address - symbol->address < MAX(symbol->size, 1U) ? symbol : NULL;
}
