/* libdw keeps every line table that it has decoded, at about 50 bytes a row. So each unit is boiled
 * down to what is asked of it, and libdw is started afresh now and then to drop the rest.
 * Units are found by their own ranges, since Clang writes no .debug_aranges. */
#include "engine/symbols/lines.h"

#include "engine/symbols/arguments/members.h"
#include "engine/symbols/debug_entries.h"
#include "engine/symbols/misplaced.h"
#include "engine/symbols/sorted.h"
#include "engine/symbols/source_paths.h"

enum {
    ROWS_BEFORE_RESTART = 200000,
    MAX_SCOPE_DEPTH = 256
};

typedef struct {
    uint64_t address;
    uint32_t file, line; /* line 0: no code, or none that has a line */
} Row;

/* A function has several if its cold part lies elsewhere. */
typedef struct {
    uint64_t start;
    Dwarf_Off die;
    uint32_t size, file, line, declared_line;
} FunctionRange;

typedef struct {
    Dwarf_Off die;
    const char *folder, *path;
    ARRAY(FunctionRange) functions;
    ARRAY(Row) rows;
    bool has_functions, has_rows;
} Unit;

typedef struct {
    uint64_t start, end;
    size_t unit;
} UnitRange;

struct Lines {
    const ElfFile *file;
    Dwarf *dwarf;
    uint64_t first_code_address;
    size_t decoded_rows;
    ARRAY(Unit) units;
    ARRAY(UnitRange) ranges;
    StringPool strings;
    Variables variables;
    IdMap path_by_pointer; /* of libdw's strings */
};

static void index_unit(Lines *lines, Dwarf_Die *die)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (start >= lines->first_code_address && start < end)
            ARRAY_PUSH(&lines->ranges, (UnitRange){start, end, lines->units.count});
    const char *folder = string_pool_add(&lines->strings, unit_folder(die));
    const char *name = dwarf_diename(die);
    uint32_t path = source_path_id(&lines->strings, folder, name ? name : "");
    ARRAY_PUSH(&lines->units,
               (Unit){dwarf_dieoffset(die), folder, lines->strings.strings.items[path]});
}

Lines *lines_open(const ElfFile *file)
{
    Dwarf *dwarf = elf_file_open_dwarf(file);
    if (!dwarf)
        return NULL;
    Lines *lines = NEW(Lines);
    lines->file = file;
    lines->dwarf = dwarf;
    lines->first_code_address = elf_file_first_code_address(file);
    Dwarf_Die die;
    uint8_t type;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL) == 0;)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            index_unit(lines, &die);
    ARRAY_SORT(&lines->ranges, compare_addresses);
    return lines;
}

void lines_close(Lines *lines)
{
    if (!lines)
        return;
    ARRAY_EACH(unit, &lines->units) {
        ARRAY_FREE(&unit->functions);
        ARRAY_FREE(&unit->rows);
    }
    ARRAY_FREE(&lines->units);
    ARRAY_FREE(&lines->ranges);
    string_pool_free(&lines->strings);
    id_map_free(&lines->path_by_pointer);
    variables_free(&lines->variables);
    dwarf_end(lines->dwarf);
    free(lines);
}

static uint32_t path_id(Lines *lines, Dwarf_Die *unit_die, const char *name)
{
    if (!name)
        return NO_ID;
    uint32_t id = id_map_get(&lines->path_by_pointer, (uintptr_t)name);
    if (id == NO_ID) {
        id = source_path_id(&lines->strings, unit_folder(unit_die), name);
        id_map_put(&lines->path_by_pointer, (uintptr_t)name, id);
    }
    return id;
}

static uint32_t file_attribute(Lines *lines, Dwarf_Die *die, unsigned name)
{
    Dwarf_Die unit_die;
    const char *path = die_file(die, name, &unit_die);
    return path_id(lines, &unit_die, path);
}

static uint32_t line_attribute(Dwarf_Die *die, unsigned name)
{
    return (uint32_t)die_number(die, name, 0);
}

/* One unit as libdw holds it. */
typedef struct {
    Lines *lines;
    Unit *unit;
    Dwarf_Die die;
    Dwarf_Lines *table;
    size_t row_count;
} OpenUnit;

static bool open_unit(Lines *lines, Unit *unit, OpenUnit *open)
{
    if (lines->decoded_rows > ROWS_BEFORE_RESTART) {
        dwarf_end(lines->dwarf);
        lines->dwarf = elf_file_open_dwarf(lines->file);
        id_map_free(&lines->path_by_pointer);
        lines->decoded_rows = 0;
    }
    *open = (OpenUnit){.lines = lines, .unit = unit};
    if (!dwarf_offdie(lines->dwarf, unit->die, &open->die) ||
        dwarf_getsrclines(&open->die, &open->table, &open->row_count) != 0)
        return false;
    lines->decoded_rows += open->row_count;
    return true;
}

static uint64_t row_address(const OpenUnit *open, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(open->table, index), &address);
    return address;
}

static Row row_at(OpenUnit *open, size_t index)
{
    Dwarf_Line *source = dwarf_onesrcline(open->table, index);
    Row row = {.address = row_address(open, index)};
    bool is_end = false;
    int line = 0;
    dwarf_lineendsequence(source, &is_end);
    dwarf_lineno(source, &line);
    row.file = path_id(open->lines, &open->die, dwarf_linesrc(source, NULL, NULL));
    row.line = is_end || row.file == NO_ID ? 0 : (uint32_t)line;
    return row;
}

/* An entry address has rows for the function, for code inlined at its start, and at times for the
 * end of its neighbour. Its own is the nearest after its declaration, or else the first. */
static void find_entry_line(OpenUnit *open, FunctionRange *function)
{
    bool is_declared = function->file != NO_ID && function->declared_line;
    function->line = 0;
    for (size_t i = line_table_seek(open->table, open->row_count, function->start);
         i < open->row_count && row_address(open, i) == function->start; i++) {
        Row row = row_at(open, i);
        if (!is_declared && row.line) {
            function->file = row.file;
            function->line = function->declared_line = row.line;
            return;
        }
        if (is_declared && row.file == function->file && row.line >= function->declared_line &&
            (!function->line || row.line < function->line))
            function->line = row.line;
    }
    if (is_declared && !function->line)
        function->line = function->declared_line;
}

static void place_at_body(OpenUnit *open, Dwarf_Die *die, FunctionRange *function)
{
    Dwarf_Line *start = misplaced_function_start(
        die, function->file == NO_ID ? NULL : open->lines->strings.strings.items[function->file]);
    int line;
    if (!start || dwarf_lineno(start, &line) != 0)
        return;
    function->file = path_id(open->lines, &open->die, dwarf_linesrc(start, NULL, NULL));
    function->declared_line = (uint32_t)line;
}

static int add_function(Dwarf_Die *die, void *context)
{
    OpenUnit *open = context;
    FunctionRange function = {0};
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        if (start < open->lines->first_code_address)
            continue;
        function.start = elf_file_code_address(open->lines->file, start);
        function.size = (uint32_t)(end - start);
        if (!function.die) {
            function.die = dwarf_dieoffset(die);
            function.file = file_attribute(open->lines, die, DW_AT_decl_file);
            function.declared_line = line_attribute(die, DW_AT_decl_line);
            place_at_body(open, die, &function);
            find_entry_line(open, &function);
        }
        ARRAY_PUSH(&open->unit->functions, function);
    }
    return DWARF_CB_OK;
}

/* A split-off part starts on the line of the declaration, and the whole at its opening brace. */
static void give_clones_one_line(Unit *unit)
{
    IdMap latest = {0};
    ARRAY_EACH(function, &unit->functions) {
        uint64_t key = id_pair(function->file, function->declared_line);
        uint32_t line = id_map_get(&latest, key);
        if (function->line != NO_ID && (line == NO_ID || line < function->line))
            id_map_put(&latest, key, function->line);
    }
    ARRAY_EACH(function, &unit->functions)
        function->line = id_map_get(&latest, id_pair(function->file, function->declared_line));
    id_map_free(&latest);
}

static const FunctionRange *function_around(Lines *lines, Unit *unit, uint64_t address)
{
    OpenUnit open;
    if (!unit->has_functions && open_unit(lines, unit, &open)) {
        dwarf_getfuncs(&open.die, add_function, &open, 0);
        ARRAY_SORT(&unit->functions, compare_addresses);
        give_clones_one_line(unit);
    }
    unit->has_functions = true;
    const FunctionRange *function = LAST_UP_TO(&unit->functions, address);
    return function && address - function->start < function->size ? function : NULL;
}

static const Row *row_around(Lines *lines, Unit *unit, uint64_t address)
{
    OpenUnit open;
    if (!unit->has_rows && open_unit(lines, unit, &open)) {
        Row previous = {0};
        for (size_t i = 0; i < open.row_count; i++) {
            Row row = row_at(&open, i);
            if (row.line != previous.line || row.file != previous.file)
                ARRAY_PUSH(&unit->rows, row);
            previous = row;
        }
    }
    unit->has_rows = true;
    return LAST_UP_TO(&unit->rows, address);
}

static Unit *unit_around(const Lines *lines, uint64_t address)
{
    const UnitRange *range = LAST_UP_TO(&lines->ranges, address);
    return range && address < range->end ? &lines->units.items[range->unit] : NULL;
}

static bool set_place(const Lines *lines, const Unit *unit, uint32_t file, uint32_t line,
                      SourcePlace *place)
{
    if (file == NO_ID || !line)
        return false;
    *place = (SourcePlace){.file = lines->strings.strings.items[file],
                           .folder = unit->folder,
                           .line = line,
                           .declared_line = line};
    return true;
}

bool lines_of_function(Lines *lines, uint64_t address, SourcePlace *place)
{
    Unit *unit = unit_around(lines, address);
    if (!unit)
        return false;
    const FunctionRange *function = function_around(lines, unit, address);
    if (function && set_place(lines, unit, function->file, function->line, place)) {
        place->declared_line = function->declared_line;
        place->unit = unit->path;
        return true;
    }
    /* Assembly and -gsplit-dwarf have lines but describe no functions here. */
    const Row *row = row_around(lines, unit, address);
    if (!row)
        return false;
    while (row > unit->rows.items && row[-1].address == address && row[-1].line)
        row--;
    return set_place(lines, unit, row->file, row->line, place);
}

bool lines_of_instruction(Lines *lines, uint64_t address, SourcePlace *place)
{
    Unit *unit = unit_around(lines, address);
    const Row *row = unit ? row_around(lines, unit, address) : NULL;
    return row && set_place(lines, unit, row->file, row->line, place);
}

static bool enter_scope_around(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(&child, address) > 0) {
            *scope = child;
            return true;
        }
    }
    return false;
}

typedef struct {
    Dwarf_Die function;
    size_t count;
    Dwarf_Die bodies[MAX_SCOPE_DEPTH]; /* outermost first */
} InlinedBodies;

static void find_inlined_bodies(Lines *lines, Unit *unit, uint64_t address, InlinedBodies *inlined)
{
    const FunctionRange *function = unit ? function_around(lines, unit, address) : NULL;
    Dwarf_Die scope;
    inlined->count = 0;
    if (!function || !dwarf_offdie(lines->dwarf, function->die, &scope))
        return;
    inlined->function = scope;
    for (int depth = 0; depth < MAX_SCOPE_DEPTH && enter_scope_around(&scope, address); depth++)
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            inlined->bodies[inlined->count++] = scope;
}

static bool set_call_place(Lines *lines, const Unit *unit, Dwarf_Die *body, SourcePlace *place)
{
    return set_place(lines, unit, file_attribute(lines, body, DW_AT_call_file),
                     line_attribute(body, DW_AT_call_line), place);
}

bool lines_of_inlined_call(Lines *lines, uint64_t address, SourcePlace *place)
{
    Unit *unit = unit_around(lines, address);
    InlinedBodies inlined;
    find_inlined_bodies(lines, unit, address, &inlined);
    return inlined.count && set_call_place(lines, unit, &inlined.bodies[inlined.count - 1], place);
}

static bool is_same_function(Dwarf_Die *a, Dwarf_Die *b)
{
    return line_attribute(a, DW_AT_decl_line) == line_attribute(b, DW_AT_decl_line) &&
           string_equal(dwarf_diename(a), dwarf_diename(b));
}

/* A function is inlined into itself when it recurses, and when GCC splits it and joins it again. */
bool lines_of_outer_call(Lines *lines, uint64_t address, SourcePlace *place)
{
    Unit *unit = unit_around(lines, address);
    InlinedBodies inlined;
    find_inlined_bodies(lines, unit, address, &inlined);
    size_t outer = inlined.count;
    while (outer && !is_same_function(&inlined.bodies[outer - 1], &inlined.function))
        outer--;
    return outer < inlined.count && set_call_place(lines, unit, &inlined.bodies[outer], place);
}

const char *lines_inlined_names(Lines *lines, uint64_t address)
{
    InlinedBodies inlined;
    find_inlined_bodies(lines, unit_around(lines, address), address, &inlined);
    Text names = {0};
    for (Dwarf_Die *body = inlined.bodies; body < inlined.bodies + inlined.count; body++) {
        const char *name = die_symbol(body);
        if (name)
            text_addf(&names, "%s\n", name);
    }
    const char *kept = string_pool_add(&lines->strings, text_string(&names));
    text_free(&names);
    return kept;
}

const char *lines_member_name(Lines *lines, uint64_t start, uint64_t *address)
{
    Text path = {0};
    *address -=
        variables_name_member(&lines->variables, lines->dwarf, start, *address - start, &path);
    const char *name = string_pool_add(&lines->strings, text_string(&path));
    text_free(&path);
    return name;
}
