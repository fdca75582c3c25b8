#include "engine/symbols/binary.h"

#include "engine/base/files.h"
#include "engine/base/string_pool.h"
#include "engine/base/units.h"
#include "engine/symbols/addr2line.h"
#include "engine/symbols/hooks.h"
#include "engine/symbols/imports.h"
#include "engine/symbols/lines.h"
#include "engine/symbols/selection_note.h"
#include "engine/symbols/sorted.h"
#include "engine/symbols/wrappers.h"
#include "runtime/format/marker.h"

/* Within a burst of look-ups, the files are checked only this often. */
#define TRUST_NS (100 * NS_PER_US)

struct Binary {
    ElfFile *file, *debug_file;
    char *sysroot;
    SymbolTable functions, other_names;
    Lines *lines;
    Addr2line *addr2line;
    HookFinder hooks;
    WrapperFinder wrappers;
    StringPool labels;
    Imports imports;
    GElf_Shdr runtime_code;
    bool sought_runtime_code;
    ARRAY(uint64_t) planned;
    const char *problem;
    uint64_t trusted_until_ns;
    bool sought_debug_file, loaded_functions, loaded_lines;
};

static Binary *binary_of(ElfFile *file, const BinaryOptions *options, Error *error)
{
    if (!file)
        return NULL;
    Binary *binary = NEW(Binary);
    binary->file = file;
    binary->sysroot = options ? string_copy(options->sysroot) : NULL;
    if (options && options->addr2line) {
        binary->addr2line = addr2line_create(options->addr2line, file->path, error);
        if (!binary->addr2line) {
            binary_close(binary);
            return NULL;
        }
    }
    return binary;
}

Binary *binary_open(const char *path, const BinaryOptions *options, Error *error)
{
    return binary_of(elf_file_open(path, error), options, error);
}

Binary *binary_open_by_build_id(const uint8_t *id, size_t size, const BinaryOptions *options)
{
    char *text = build_id_text(id, size);
    ElfFile *file = debug_file_by_build_id(text, options ? options->sysroot : NULL);
    free(text);
    return binary_of(file, options, NULL);
}

void binary_close(Binary *binary)
{
    if (!binary)
        return;
    hook_finder_free(&binary->hooks);
    wrapper_finder_free(&binary->wrappers);
    string_pool_free(&binary->labels);
    id_map_free(&binary->imports.symbol_of_slot);
    addr2line_free(binary->addr2line);
    lines_close(binary->lines);
    ARRAY_FREE(&binary->functions);
    ARRAY_FREE(&binary->other_names);
    ARRAY_FREE(&binary->planned);
    elf_file_close(binary->debug_file);
    elf_file_close(binary->file);
    free(binary->sysroot);
    free(binary);
}

const char *binary_path(const Binary *binary)
{
    return binary->file->path;
}

const char *binary_build_id(const Binary *binary)
{
    return binary->file->build_id;
}

/* Steps `index` to just past the next dynamic entry with that tag. */
static bool next_dynamic_entry(const ElfFile *file, int64_t tag, int *index, GElf_Dyn *entry,
                               GElf_Shdr *header)
{
    Elf_Scn *section = elf_file_next_section(file, NULL, SHT_DYNAMIC, header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    while (data && gelf_getdyn(data, (*index)++, entry) && entry->d_tag != DT_NULL)
        if (entry->d_tag == tag)
            return true;
    return false;
}

bool binary_is_program(const Binary *binary)
{
    const ElfFile *file = binary->file;
    if (file->header.e_type != ET_DYN)
        return file->header.e_type == ET_EXEC;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return true;
    int index = 0;
    GElf_Dyn entry;
    GElf_Shdr header;
    return next_dynamic_entry(file, DT_FLAGS_1, &index, &entry, &header) &&
           (entry.d_un.d_val & DF_1_PIE);
}

const ElfFile *binary_elf_file(const Binary *binary)
{
    return binary->file;
}

const char *binary_loader(const Binary *binary)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary->file->elf, i, &segment); i++) {
        if (segment.p_type != PT_INTERP)
            continue;
        const uint8_t *path = elf_file_bytes_at(binary->file, segment.p_vaddr, segment.p_filesz);
        return path && memchr(path, 0, segment.p_filesz) ? (const char *)path : "";
    }
    return NULL;
}

bool path_is_loader(const char *path)
{
    const char *name = path_base_name(path);
    return string_equal(name, "ld.so") || (string_starts_with(name, "ld-") && strstr(name, ".so"));
}

bool binary_has_text_relocations(const Binary *binary)
{
    int index = 0;
    GElf_Dyn entry;
    GElf_Shdr header;
    return next_dynamic_entry(binary->file, DT_TEXTREL, &index, &entry, &header);
}

static void add_dynamic_strings(const ElfFile *file, int64_t tag, const char *separators,
                                StringList *strings)
{
    GElf_Dyn entry;
    GElf_Shdr header;
    for (int index = 0; next_dynamic_entry(file, tag, &index, &entry, &header);) {
        const char *string = elf_strptr(file->elf, header.sh_link, entry.d_un.d_val);
        if (string)
            string_list_split(strings, string, separators);
    }
}

void binary_needed_libraries(const Binary *binary, StringList *names)
{
    add_dynamic_strings(binary->file, DT_NEEDED, "", names);
}

void binary_library_folders(const Binary *binary, StringList *folders)
{
    StringList entries = {0};
    add_dynamic_strings(binary->file, DT_RUNPATH, ":", &entries);
    add_dynamic_strings(binary->file, DT_RPATH, ":", &entries);
    char *origin = path_folder(binary->file->path);
    ARRAY_EACH(entry, &entries) {
        if (string_starts_with(*entry, "$ORIGIN") || string_starts_with(*entry, "${ORIGIN}"))
            string_list_addf(folders, "%s%s", origin, *entry + strcspn(*entry, "/"));
        else
            string_list_add_once(folders, *entry);
    }
    free(origin);
    string_list_free(&entries);
}

/* A browser keeps binaries open while they are rebuilt. Linkers make a new file; `cp` does not. */
static bool is_readable(Binary *binary)
{
    uint64_t now = clock_now_ns();
    if (now < binary->trusted_until_ns)
        return true;
    if (elf_file_is_intact(binary->file) &&
        (!binary->debug_file || elf_file_is_intact(binary->debug_file))) {
        binary->trusted_until_ns = now + TRUST_NS;
        return true;
    }
    binary->problem = "it was overwritten while it was being read";
    return false;
}

static const ElfFile *debug_file(Binary *binary)
{
    if (!binary->sought_debug_file)
        binary->debug_file = debug_file_for(binary->file, binary->sysroot);
    binary->sought_debug_file = true;
    return binary->debug_file;
}

bool binary_use_debug_file(Binary *binary, const char *path)
{
    if (binary->sought_debug_file || symbol_section_of(binary->file, SHT_SYMTAB).count)
        return false;
    ElfFile *file = elf_file_open(path, NULL);
    if (!symbol_section_of(file, SHT_SYMTAB).count || !*file->build_id ||
        !string_equal(file->build_id, binary->file->build_id)) {
        elf_file_close(file);
        return false;
    }
    binary->debug_file = file;
    binary->sought_debug_file = true;
    return true;
}

static SymbolSection full_symbols(Binary *binary)
{
    SymbolSection symbols = symbol_section_of(binary->file, SHT_SYMTAB);
    return symbols.count ? symbols : symbol_section_of(debug_file(binary), SHT_SYMTAB);
}

static SymbolSection best_symbols(Binary *binary)
{
    SymbolSection symbols = full_symbols(binary);
    return symbols.count ? symbols : symbol_section_of(binary->file, SHT_DYNSYM);
}

bool binary_has_symbol_table(Binary *binary)
{
    return full_symbols(binary).count > 0;
}

bool binary_mentions_symbol(Binary *binary, const char *symbol)
{
    SymbolSection symbols = best_symbols(binary);
    GElf_Sym entry;
    for (size_t i = 1; i < symbols.count; i++)
        if (symbol_is_named(symbol_section_get(&symbols, i, &entry), symbol))
            return true;
    return false;
}

static const char *find_variable(Binary *binary, uint64_t address, GElf_Sym *entry)
{
    SymbolSection symbols = best_symbols(binary);
    for (size_t i = 1; i < symbols.count; i++) {
        const char *name = symbol_section_get(&symbols, i, entry);
        if (GELF_ST_TYPE(entry->st_info) == STT_OBJECT &&
            address - entry->st_value < entry->st_size && *name)
            return name;
    }
    return NULL;
}

const char *binary_find_variable(Binary *binary, uint64_t address, uint64_t *start)
{
    GElf_Sym entry = {0};
    const char *name = find_variable(binary, address, &entry);
    *start = entry.st_value;
    return name;
}

static const SymbolTable *functions_of(Binary *binary)
{
    if (!binary->loaded_functions) {
        SymbolSection symbols = best_symbols(binary);
        symbol_table_load(&binary->functions, &binary->other_names, &symbols);
    }
    binary->loaded_functions = true;
    return &binary->functions;
}

size_t binary_function_count(Binary *binary)
{
    return functions_of(binary)->count;
}

BinaryFunction binary_function_at(Binary *binary, size_t index)
{
    const FunctionSymbol *symbol = &functions_of(binary)->items[index];
    return (BinaryFunction){symbol->name, symbol->address, symbol->size};
}

/* GCC's source hooks report a function with target_clones by its stub, which only some linkers
 * name. It is given the place of its default clone. */
static bool find_behind_stub(Binary *binary, uint64_t address, const FunctionSymbol *named,
                             BinaryFunction *function)
{
    SymbolSection symbols = best_symbols(binary);
    FunctionSymbol indirect;
    if (!named && !stub_indirect_function(binary->file, &symbols, address, &indirect))
        return false;
    const char *name = named ? named->name : indirect.name;
    *function = (BinaryFunction){name, address};
    char *clone = string_format("%s.default", name);
    ARRAY_EACH(symbol, &binary->functions)
        if (string_starts_with(symbol->name, clone))
            *function = (BinaryFunction){name, symbol->address, symbol->size};
    free(clone);
    return true;
}

bool binary_find_function(Binary *binary, uint64_t address, BinaryFunction *function)
{
    if (!is_readable(binary))
        return false;
    const FunctionSymbol *symbol =
        symbol_table_find(functions_of(binary), elf_file_code_address(binary->file, address));
    if ((!symbol || !symbol->size) && import_slot_of_stub(binary->file, address))
        return find_behind_stub(binary, address, symbol, function);
    if (symbol)
        *function = (BinaryFunction){symbol->name, symbol->address, symbol->size};
    return symbol != NULL;
}

const char *binary_function_label(Binary *binary, const BinaryFunction *function)
{
    binary->wrappers.file = binary->file;
    binary->wrappers.functions = functions_of(binary);
    FunctionSymbol symbol = {function->address, function->symbol, (uint32_t)function->size};
    if (!wrapper_finder_test(&binary->wrappers, &symbol))
        return symbol.name;
    char *marked = symbol_wrapper_name(symbol.name);
    const char *label = string_pool_add(&binary->labels, marked);
    free(marked);
    return label;
}

/* Clones, the variants of a constructor, and `__name` beside `name` are one function to a user. */
static bool add_plain_name(StringList *names, const char *symbol)
{
    size_t before = names->count;
    char *shown = symbol_display_name(symbol);
    const char *name = shown + strspn(shown, "_");
    char *plain = string_copy_bytes(name, strcspn(name, "."));
    string_list_add_once(names, plain);
    free(plain);
    free(shown);
    return names->count > before;
}

const char *binary_function_twins(Binary *binary, const BinaryFunction *function)
{
    functions_of(binary);
    const SymbolTable *others = &binary->other_names;
    const FunctionSymbol *last = LAST_UP_TO(others, function->address), *first = last;
    if (!last || last->address != function->address)
        return NULL;
    while (first > others->items && first[-1].address == last->address)
        first--;
    StringList names = {0};
    Text twins = {0};
    add_plain_name(&names, function->symbol);
    for (; first <= last; first++)
        if (first->size == function->size && add_plain_name(&names, first->name))
            text_addf(&twins, "%s%s", twins.length ? "\n" : "", first->name);
    const char *kept = twins.length ? string_pool_add(&binary->labels, twins.data) : NULL;
    text_free(&twins);
    string_list_free(&names);
    return kept;
}

static Lines *lines_of(Binary *binary)
{
    if (!is_readable(binary))
        return NULL;
    if (!binary->loaded_lines) {
        const ElfFile *file = elf_file_has_lines(binary->file) ? binary->file : debug_file(binary);
        if (file && elf_file_has_lines(file) && !(binary->lines = lines_open(file)))
            binary->problem = "its debug info is damaged, or compressed in a way that libdw lacks";
    }
    binary->loaded_lines = true;
    return binary->lines;
}

/* That reads all the debug info, which a variable that is no more than a lock can do without. */
const char *binary_find_member(Binary *binary, uint64_t address, uint64_t *start)
{
    const uint64_t LARGEST_LOCK = 56;
    GElf_Sym entry;
    if (!find_variable(binary, address, &entry) ||
        (address == entry.st_value && entry.st_size <= LARGEST_LOCK) || !lines_of(binary))
        return NULL;
    *start = address;
    return lines_member_name(lines_of(binary), entry.st_value, start);
}

bool binary_function_source(Binary *binary, uint64_t address, SourcePlace *place)
{
    address = elf_file_code_address(binary->file, address);
    if (!binary->addr2line) {
        Lines *lines = lines_of(binary);
        return lines && lines_of_function(lines, address, place);
    }
    if (!binary->loaded_lines && is_readable(binary)) {
        const SymbolTable *functions = functions_of(binary);
        ARRAY_EACH(function, functions)
            addr2line_expect(binary->addr2line, function->address);
    }
    binary->loaded_lines = true;
    return addr2line_find(binary->addr2line, address, FRAME_OUTERMOST, place);
}

static uint64_t inside_call(const Binary *binary, uint64_t return_address)
{
    return elf_file_code_address(binary->file, return_address) - 1;
}

void binary_expect_call(Binary *binary, uint64_t return_address)
{
    if (binary->addr2line)
        addr2line_expect(binary->addr2line, inside_call(binary, return_address));
}

bool binary_call_source(Binary *binary, uint64_t return_address, bool was_inlined,
                        SourcePlace *place)
{
    uint64_t address = inside_call(binary, return_address);
    if (binary->addr2line)
        return (was_inlined && addr2line_find(binary->addr2line, address, FRAME_SECOND, place)) ||
               addr2line_find(binary->addr2line, address, FRAME_INNERMOST, place);
    Lines *lines = lines_of(binary);
    return lines && ((was_inlined && lines_of_inlined_call(lines, address, place)) ||
                     lines_of_instruction(lines, address, place));
}

bool binary_own_source(Binary *binary, uint64_t return_address, SourcePlace *place)
{
    uint64_t address = inside_call(binary, return_address);
    if (binary->addr2line)
        return addr2line_find(binary->addr2line, address, FRAME_OUTERMOST, place);
    Lines *lines = lines_of(binary);
    return lines && lines_of_outer_call(lines, address, place);
}

const char *binary_source_problem(const Binary *binary)
{
    return binary->problem || !binary->addr2line ? binary->problem
                                                 : addr2line_problem(binary->addr2line);
}

const char *binary_inlined_functions(Binary *binary, uint64_t return_address)
{
    Lines *lines = binary->addr2line ? NULL : lines_of(binary);
    return lines ? lines_inlined_names(lines, inside_call(binary, return_address)) : NULL;
}

const char *binary_imported_callee(Binary *binary, uint64_t return_address)
{
    return is_readable(binary) ? imports_callee(&binary->imports, binary->file, return_address)
                               : NULL;
}

bool binary_unnamed_function_start(Binary *binary, uint64_t address, uint64_t *start)
{
    return is_readable(binary) && elf_file_function_start(binary->file, address, start);
}

bool binary_is_runtime_code(Binary *binary, uint64_t address)
{
    if (!binary->sought_runtime_code && is_readable(binary))
        elf_file_find_section(binary->file, TRACE_CODE_SECTION, &binary->runtime_code);
    binary->sought_runtime_code = true;
    return address - binary->runtime_code.sh_addr < binary->runtime_code.sh_size;
}

static const HookFinder *hooks_of(Binary *binary)
{
    if (!binary->hooks.file) {
        SymbolSection symbols = best_symbols(binary);
        hook_finder_init(&binary->hooks, binary->file, &symbols);
    }
    return &binary->hooks;
}

void binary_expect_hooks(Binary *binary, uint64_t function)
{
    ARRAY_PUSH(&binary->planned, function);
}

unsigned binary_function_hook_calls(Binary *binary, const BinaryFunction *function)
{
    const uint64_t *planned = LAST_UP_TO(&binary->planned, function->address);
    if (binary->planned.count)
        return planned && *planned == function->address ? HOOK_CALLS_PLANNED : 0;
    return hook_finder_scan(hooks_of(binary), function->address, function->size);
}

unsigned binary_hook_calls(Binary *binary)
{
    if (binary->planned.count)
        return HOOK_CALLS_PLANNED;
    const HookFinder *hooks = hooks_of(binary);
    if (!binary_has_symbol_table(binary))
        return hooks->imported | (binary_has_runtime(binary) ? HOOK_CALLS_PROFILE_FUNC : 0);
    unsigned kinds = hooks->imported & hooks->untraceable;
    const SymbolTable *functions = functions_of(binary);
    ARRAY_EACH(function, functions)
        kinds |= hook_finder_scan(hooks, function->address, function->size);
    return kinds;
}

static bool has_runtime_note(Elf_Data *notes)
{
    GElf_Nhdr note;
    size_t name, description;
    for (size_t at = 0; (at = gelf_getnote(notes, at, &note, &name, &description));)
        if (note.n_type == TRACE_NOTE_TYPE && note.n_namesz == sizeof TRACE_NOTE_OWNER &&
            memcmp((char *)notes->d_buf + name, TRACE_NOTE_OWNER, note.n_namesz) == 0)
            return true;
    return false;
}

bool binary_has_runtime(Binary *binary)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_file_next_section(binary->file, section, SHT_NOTE, &header));)
        if (has_runtime_note(elf_getdata(section, NULL)))
            return true;
    return false;
}

bool binary_selection(const Binary *binary, StringList *rules)
{
    return selection_note_read(binary->file, rules);
}
