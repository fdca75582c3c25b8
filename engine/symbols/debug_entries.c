#include "engine/symbols/debug_entries.h"

bool unit_walk_next(UnitWalk *walk)
{
    uint8_t type;
    if (!walk->dwarf || dwarf_get_units(walk->dwarf, walk->unit, &walk->unit, NULL, &type,
                                        &walk->root, &walk->contents) != 0)
        return false;
    if (type != DW_UT_skeleton || !walk->contents.addr)
        walk->contents = walk->root;
    return true;
}

const char *unit_folder(Dwarf_Die *unit)
{
    const char *folder = die_text(unit, DW_AT_comp_dir);
    return folder ? folder : "";
}

const char *unit_producer(Dwarf_Die *unit)
{
    const char *producer = die_text(unit, DW_AT_producer);
    return producer ? producer : "";
}

bool die_flag(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    bool flag;
    return dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag) == 0 && flag;
}

Dwarf_Word die_number(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? otherwise
                                                                                 : number;
}

bool die_reference(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target) != NULL;
}

const char *die_text(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

const char *die_symbol(Dwarf_Die *die)
{
    const char *symbol = die_text(die, DW_AT_linkage_name);
    return symbol ? symbol : die_text(die, DW_AT_name);
}

/* dwarf_decl_file would refuse file 0, which DWARF 5 allows and Clang uses. Under link-time
 * optimisation the attribute, and so its file table, is in another unit than the entry. */
const char *die_file(Dwarf_Die *die, unsigned name, Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, index, NULL, NULL);
}
