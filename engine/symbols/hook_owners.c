/* Says whose hook each call is. A binary hook belongs to the function that holds it. A source hook
 * belongs to the innermost function inlined at its address, which the debug info knows. */
#include "engine/symbols/hook_sites.h"

#include "engine/base/files.h"
#include "engine/symbols/debug_entries.h"
#include "engine/symbols/elf_file.h"
#include "engine/symbols/misplaced.h"

enum {
    MAX_NESTING = 2000,
    MAX_ORIGIN_STEPS = 8
};

typedef struct {
    HookSites *found;
    IdMap owner_by_origin; /* every copy of a function shares one origin */
    IdMap function_by_address;
} Walk;

static const char *path_in_unit(Walk *walk, Dwarf_Die *unit, const char *path)
{
    if (!path)
        return NULL;
    char *whole = path_join(unit_folder(unit), path);
    const char *kept = string_pool_add(&walk->found->strings, whole);
    free(whole);
    return kept;
}

static Dwarf_Die origin_of(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die next;
    for (int i = 0; i < MAX_ORIGIN_STEPS; i++) {
        if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &next))
            break;
        die = next;
    }
    return die;
}

static uint32_t owner_of(Walk *walk, Dwarf_Die *die)
{
    Dwarf_Die origin = origin_of(*die), unit;
    uint32_t id = id_map_get(&walk->owner_by_origin, (uintptr_t)origin.addr);
    if (id != NO_ID)
        return id;
    const char *name = die_symbol(die), *file = die_file(die, DW_AT_decl_file, &unit);
    Dwarf_Line *start = misplaced_function_start(die, file);
    if (start && dwarf_diecu(die, &unit, NULL, NULL))
        file = dwarf_linesrc(start, NULL, NULL);
    HookOwner owner = {.name = string_pool_add(&walk->found->strings, name ? name : ""),
                       .file = path_in_unit(walk, &unit, file)};
    if (dwarf_diecu(&origin, &unit, NULL, NULL) &&
        !string_equal(dwarf_diename(&unit), "<artificial>")) {
        owner.unit = path_in_unit(walk, &unit, dwarf_diename(&unit));
        owner.producer = string_pool_add(&walk->found->strings, die_text(&unit, DW_AT_producer));
    }
    id = (uint32_t)walk->found->owners.count;
    ARRAY_PUSH(&walk->found->owners, owner);
    id_map_put(&walk->owner_by_origin, (uintptr_t)origin.addr, id);
    return id;
}

static size_t first_call_from(const HookSites *found, uint64_t address)
{
    size_t low = 0, high = found->calls.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (found->calls.items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void claim_calls(Walk *walk, Dwarf_Die *die, bool is_inlined)
{
    HookSites *found = walk->found;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        for (size_t i = first_call_from(found, start);
             i < found->calls.count && found->calls.items[i].address < end; i++)
            if (!is_inlined || found->calls.items[i].is_source_hook)
                found->calls.items[i].owner = owner_of(walk, die);
}

/* NULL for a declaration, and for a copy that the linker dropped, whose addresses mean nothing. */
static const CodeSymbol *symbol_of(const Walk *walk, Dwarf_Die *function)
{
    Dwarf_Addr base, start, end;
    if (dwarf_ranges(function, 0, &base, &start, &end) <= 0)
        return NULL;
    uint32_t index = id_map_get(&walk->function_by_address, start);
    const CodeSymbol *symbol = index == NO_ID ? NULL : &walk->found->functions.items[index];
    return symbol && symbol->size == end - start ? symbol : NULL;
}

/* Parents come first, so the innermost function has the last word. */
static void visit_children(Walk *walk, Dwarf_Die *parent, bool is_live, int depth)
{
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        bool holds_live_code = is_live;
        if (dwarf_tag(&die) == DW_TAG_subprogram) {
            const CodeSymbol *symbol = symbol_of(walk, &die);
            holds_live_code = symbol != NULL;
            if (symbol) {
                /* The debug info has no full name for a C++ function that is local to its file. */
                uint32_t owner = owner_of(walk, &die);
                walk->found->owners.items[owner].name = symbol->name;
                claim_calls(walk, &die, false);
            }
        } else if (is_live && dwarf_tag(&die) == DW_TAG_inlined_subroutine) {
            claim_calls(walk, &die, true);
        }
        visit_children(walk, &die, holds_live_code, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

bool hook_sites_have_flag(const char *path, const char *text)
{
    ElfFile *file = elf_file_open(path, NULL);
    Dwarf *dwarf = file ? elf_file_open_dwarf(file) : NULL;
    bool is_found = false;
    for (UnitWalk units = {dwarf}; !is_found && unit_walk_next(&units);)
        is_found = strstr(unit_producer(&units.contents), text);
    dwarf_end(dwarf);
    elf_file_close(file);
    return is_found;
}

void hook_sites_attribute(HookSites *found, const ElfFile *file)
{
    Dwarf *dwarf = found->calls.count ? elf_file_open_dwarf(file) : NULL;
    if (!dwarf)
        return;
    Walk walk = {.found = found};
    for (uint32_t i = 0; i < found->functions.count; i++)
        id_map_put(&walk.function_by_address, found->functions.items[i].address, i);
    for (UnitWalk units = {dwarf}; unit_walk_next(&units);)
        if (!strstr(unit_producer(&units.contents), "clang version"))
            visit_children(&walk, &units.contents, false, 0);
    id_map_free(&walk.owner_by_origin);
    id_map_free(&walk.function_by_address);
    dwarf_end(dwarf);
}
