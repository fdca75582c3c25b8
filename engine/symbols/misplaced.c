#include "engine/symbols/misplaced.h"

#include "engine/base/files.h"
#include "engine/symbols/debug_entries.h"

static Dwarf_Addr address_of(Dwarf_Lines *table, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(table, index), &address);
    return address;
}

size_t line_table_seek(Dwarf_Lines *table, size_t count, Dwarf_Addr address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (address_of(table, middle) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_external_in_gnu_c(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Die unit;
    if (!dwarf_attr_integrate(function, DW_AT_external, &attribute) ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL))
        return false;
    return string_starts_with(unit_producer(&unit), "GNU C") &&
           !string_starts_with(unit_producer(&unit), "GNU C++");
}

/* A row that only ends the function before it is no statement. */
Dwarf_Line *misplaced_function_start(Dwarf_Die *function, const char *declared)
{
    Dwarf_Addr base, entry, end;
    Dwarf_Die unit;
    Dwarf_Lines *table;
    size_t count;
    if (!declared || !string_ends_with(declared, ".h") || !is_external_in_gnu_c(function) ||
        dwarf_tag(function) != DW_TAG_subprogram ||
        dwarf_ranges(function, 0, &base, &entry, &end) <= 0 ||
        !dwarf_diecu(function, &unit, NULL, NULL) || dwarf_getsrclines(&unit, &table, &count) != 0)
        return NULL;
    for (size_t i = line_table_seek(table, count, entry);
         i < count && address_of(table, i) == entry; i++) {
        Dwarf_Line *row = dwarf_onesrcline(table, i);
        const char *file = dwarf_linesrc(row, NULL, NULL);
        bool is_statement = false, is_end = false;
        dwarf_linebeginstatement(row, &is_statement);
        dwarf_lineendsequence(row, &is_end);
        if (file && is_statement && !is_end)
            return string_equal(path_base_name(file), path_base_name(declared)) ? NULL : row;
    }
    return NULL;
}
