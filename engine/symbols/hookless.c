#include "engine/symbols/hookless.h"

#include "engine/base/files.h"
#include "engine/symbols/symbol_table.h"
#include "engine/symbols/text_note.h"

#include <fcntl.h>
#include <unistd.h>

#define NOTE_OWNER "callsight.hookless"

enum {
    MAX_NAMED = 8
};

static bool is_public_function(const GElf_Sym *symbol)
{
    return GELF_ST_TYPE(symbol->st_info) == STT_FUNC &&
           GELF_ST_BIND(symbol->st_info) == STB_GLOBAL && symbol->st_shndx != SHN_UNDEF;
}

static bool was_linked(HooklessSearch *search, const char *function)
{
    ElfFile *file =
        search->linked_functions.strings.count ? NULL : elf_file_open(search->binary, NULL);
    SymbolSection symbols = symbol_section_of(file, SHT_SYMTAB);
    string_pool_add(&search->linked_functions, "");
    for (size_t i = 1; i < symbols.count; i++) {
        GElf_Sym symbol;
        const char *name = symbol_section_get(&symbols, i, &symbol);
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
            string_pool_add(&search->linked_functions, name);
    }
    elf_file_close(file);
    return string_pool_find(&search->linked_functions, function, strlen(function)) != NO_ID;
}

/* The runtime has the hooks' names too. */
static bool has_hooks(const SymbolSection *symbols)
{
    GElf_Sym symbol;
    for (size_t i = 1; i < symbols->count; i++) {
        const char *name = symbol_section_get(symbols, i, &symbol);
        if (string_equal(name, "__fentry__") || string_equal(name, "__cyg_profile_func_enter"))
            return true;
    }
    return false;
}

static void search_object(HooklessSearch *search, Elf *elf, StringList *sources)
{
    ElfFile object = {.elf = elf};
    if (!gelf_getehdr(elf, &object.header) || object.header.e_type != ET_REL)
        return;
    SymbolSection symbols = symbol_section_of(&object, SHT_SYMTAB);
    size_t size;
    const char *image = elf_rawfile(elf, &size), *source = NULL;
    if (has_hooks(&symbols) || !image ||
        memmem(image, size, SELECTION_MARK, strlen(SELECTION_MARK)))
        return;
    for (size_t i = 1; i < symbols.count; i++) {
        GElf_Sym symbol;
        const char *name = symbol_section_get(&symbols, i, &symbol);
        if (!source && GELF_ST_TYPE(symbol.st_info) == STT_FILE)
            source = name;
        if (source && is_public_function(&symbol) && was_linked(search, name)) {
            string_list_add(sources, source);
            return;
        }
    }
}

void hookless_sources_in(HooklessSearch *search, const char *input, StringList *sources)
{
    int fd = open(input, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    elf_version(EV_CURRENT);
    Elf *whole = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    search_object(search, whole, sources);
    Elf_Cmd next = elf_kind(whole) == ELF_K_AR ? ELF_C_READ_MMAP : ELF_C_NULL;
    for (Elf *member; (member = elf_begin(fd, next, whole)); elf_end(member)) {
        search_object(search, member, sources);
        next = elf_next(member);
    }
    elf_end(whole);
    close(fd);
}

void hookless_search_free(HooklessSearch *search)
{
    string_pool_free(&search->linked_functions);
}

bool hookless_note_write(const char *binary, const StringList *sources, Error *error)
{
    return sources->count == 0 || text_note_write(binary, NOTE_OWNER, sources, error);
}

static char *describe(const char *binary, const StringList *sources)
{
    Text text = {0};
    text_addf(&text, "%s has no hooks in ", path_base_name(binary));
    for (size_t i = 0; i < MIN(sources->count, MAX_NAMED); i++)
        text_addf(&text, "%s%s", i ? ", " : "", sources->items[i]);
    if (sources->count > MAX_NAMED)
        text_addf(&text, " and %zu more", sources->count - MAX_NAMED);
    text_add(&text, ", so calls of the functions there are not recorded; compile with $(CC), or "
                    "put `callsight cc` before the compiler");
    return text_take(&text);
}

char *hookless_notice(const char *binary)
{
    ElfFile *file = elf_file_open(binary, NULL);
    StringList sources = {0};
    char *notice =
        file && text_note_read(file, NOTE_OWNER, &sources) ? describe(binary, &sources) : NULL;
    string_list_free(&sources);
    elf_file_close(file);
    return notice;
}
