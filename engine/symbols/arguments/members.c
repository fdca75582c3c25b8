#include "engine/symbols/arguments/members.h"

#include "engine/symbols/arguments/types.h"

#include <inttypes.h>

enum {
    DEEPEST = 32 /* of scopes, and of types */
};

static bool fixed_address(Dwarf_Die *variable, Dwarf_Addr *address)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *steps;
    size_t count;
    if (dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &location), &steps, &count) != 0 ||
        count != 1)
        return false;
    *address = steps->number;
    return steps->atom == DW_OP_addr ||
           (steps->atom == DW_OP_addrx && dwarf_getlocation_attr(&location, steps, &indexed) == 0 &&
            dwarf_formaddr(&indexed, address) == 0);
}

static void add_scope(Variables *variables, Dwarf_Die *scope, int depth)
{
    Dwarf_Die child, type;
    Dwarf_Addr address;
    EACH_CHILD(child, scope) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable && fixed_address(&child, &address) && type_of(&child, &type)) {
            id_map_put(&variables->by_address, address, (uint32_t)variables->types.count);
            ARRAY_PUSH(&variables->types, type);
        } else if (depth < DEEPEST && (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
                                       tag == DW_TAG_lexical_block)) {
            add_scope(variables, &child, depth + 1);
        }
    }
}

static void fill(Variables *variables, Dwarf *dwarf)
{
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        add_scope(variables, &die, 0);
    variables->is_filled = true;
}

static bool enter_element(Dwarf_Die *type, uint64_t *offset, Text *path)
{
    Dwarf_Die element, range;
    size_t stride = type_size(type);
    if (!stride || *offset >= stride || !type_of(type, &element))
        return false;
    EACH_CHILD(range, type) {
        Dwarf_Word count =
            die_number(&range, DW_AT_count, die_number(&range, DW_AT_upper_bound, 0) + 1);
        if (!count || !(stride /= count))
            return false;
        text_addf(path, "[%" PRIu64 "]", *offset / stride);
        *offset %= stride;
    }
    *type = element;
    return true;
}

/* The libraries' members have reserved names. Those are passed in silence, since a std::array may
 * hold a struct of the program. */
static bool enter_member(Dwarf_Die *type, uint64_t *offset, Text *path)
{
    Members members = type_members(type);
    const Member *found = NULL;
    ARRAY_EACH(member, &members)
        if (!member->is_virtual_base && *offset - member->offset < type_size(&member->type))
            found = member;
    if (found) {
        const char *name = found->name ? found->name : "__";
        if (!string_starts_with(name, "__") && !string_starts_with(name, "_M_"))
            text_addf(path, ".%s", name);
        *offset -= found->offset;
        *type = found->type;
    }
    ARRAY_FREE(&members);
    return found;
}

uint64_t variables_name_member(Variables *variables, Dwarf *dwarf, uint64_t start, uint64_t offset,
                               Text *path)
{
    if (!variables->is_filled)
        fill(variables, dwarf);
    uint32_t index = id_map_get(&variables->by_address, start);
    if (index == NO_ID)
        return offset;
    Dwarf_Die type = variables->types.items[index];
    /* A union is as far as the types can tell, and the C library's locks are unions. */
    for (int depth = 0; depth < DEEPEST && dwarf_tag(&type) != DW_TAG_union_type; depth++)
        if (dwarf_tag(&type) == DW_TAG_array_type
                ? !enter_element(&type, &offset, path)
                : !type_is_record(&type) || !enter_member(&type, &offset, path))
            break;
    return offset;
}

void variables_free(Variables *variables)
{
    id_map_free(&variables->by_address);
    ARRAY_FREE(&variables->types);
}
