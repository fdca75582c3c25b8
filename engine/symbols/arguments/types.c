#include "engine/symbols/arguments/types.h"

enum {
    DEEPEST_SCOPE = 32
};

void types_free(Types *types)
{
    string_pool_free(&types->names);
    ARRAY_FREE(&types->definitions);
    ARRAY_FREE(&types->is_ambiguous);
    id_map_free(&types->declared_names);
}

bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    if (!die_reference(die, DW_AT_type, type) || dwarf_peel_type(type, type) != 0)
        return false;
    die_reference(type, DW_AT_signature, type);
    return true;
}

bool type_is_record(Dwarf_Die *type)
{
    int tag = dwarf_tag(type);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool type_is_pointer(Dwarf_Die *type)
{
    int tag = dwarf_tag(type);
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
           tag == DW_TAG_rvalue_reference_type || tag == DW_TAG_unspecified_type;
}

size_t type_size(Dwarf_Die *type)
{
    Dwarf_Die member;
    Dwarf_Word size;
    if (type_is_pointer(type))
        return 8;
    if (dwarf_tag(type) == DW_TAG_ptr_to_member_type)
        return type_of(type, &member) && dwarf_tag(&member) == DW_TAG_subroutine_type ? 16 : 8;
    return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

static void index_record(Types *types, Dwarf_Die *record, const Text *name)
{
    uint32_t id = string_pool_id(&types->names, name->data, name->length);
    ARRAY_EXTEND(&types->definitions, (size_t)id + 1);
    ARRAY_EXTEND(&types->is_ambiguous, (size_t)id + 1);
    Dwarf_Die *known = &types->definitions.items[id];
    if (dwarf_hasattr(record, DW_AT_declaration))
        id_map_put(&types->declared_names, (uintptr_t)record->addr, id);
    else if (!known->addr)
        *known = *record;
    else if (type_size(known) != type_size(record) ||
             die_number(known, DW_AT_decl_line, 0) != die_number(record, DW_AT_decl_line, 0))
        types->is_ambiguous.items[id] = true;
}

static void index_scope(Types *types, Dwarf_Die *scope, Text *name, int depth)
{
    Dwarf_Die child;
    size_t length = name->length;
    EACH_CHILD(child, scope) {
        bool is_record = type_is_record(&child);
        if ((!is_record && dwarf_tag(&child) != DW_TAG_namespace) || depth == DEEPEST_SCOPE)
            continue;
        const char *own_name = dwarf_diename(&child);
        text_addf(name, "::%s", own_name ? own_name : "");
        if (is_record && own_name)
            index_record(types, &child, name);
        index_scope(types, &child, name, depth + 1);
        text_truncate(name, length);
    }
}

static void index_types(Types *types)
{
    Text name = {0};
    for (UnitWalk walk = {types->dwarf}; unit_walk_next(&walk);)
        index_scope(types, &walk.contents, &name, 0);
    text_free(&name);
    types->is_indexed = true;
}

bool type_complete(Types *types, Dwarf_Die *type)
{
    if (!dwarf_hasattr(type, DW_AT_declaration))
        return true;
    if (!types->is_indexed)
        index_types(types);
    uint32_t id = id_map_get(&types->declared_names, (uintptr_t)type->addr);
    if (id == NO_ID || !types->definitions.items[id].addr || types->is_ambiguous.items[id])
        return false;
    *type = types->definitions.items[id];
    return true;
}

static const char *namespace_of(Dwarf_Die *type)
{
    Dwarf_Die declaration = *type, *scopes = NULL;
    die_reference(type, DW_AT_specification, &declaration);
    const char *name =
        dwarf_getscopes_die(&declaration, &scopes) > 1 ? dwarf_diename(&scopes[1]) : NULL;
    free(scopes);
    return name;
}

StringClass type_string_class(Dwarf_Die *type)
{
    const char *name = type_is_record(type) ? dwarf_diename(type) : NULL;
    bool is_view = name && string_starts_with(name, "basic_string_view<char,");
    if (!is_view && !(name && string_starts_with(name, "basic_string<char,") &&
                      (strstr(name, "::allocator<char>"))))
        return STRING_NONE;
    const char *scope = namespace_of(type);
    if (string_equal(scope, "__1") || string_equal(scope, "__ndk1"))
        return is_view ? STRING_VIEW_LIBCXX : STRING_LIBCXX;
    if (string_equal(scope, "std"))
        return is_view ? STRING_VIEW_GNU : STRING_GNU_SHARED;
    return string_equal(scope, "__cxx11") ? STRING_GNU : STRING_NONE;
}

bool type_is_standard(Dwarf_Die *type)
{
    const char *scope = type_is_record(type) ? namespace_of(type) : NULL;
    return scope && (string_equal(scope, "std") || string_starts_with(scope, "__"));
}

/* A deleter that takes room may come before the pointer. */
bool type_owned_by(Dwarf_Die *type, Dwarf_Die *target)
{
    const char *name = type_is_record(type) ? dwarf_diename(type) : NULL;
    if (!name ||
        !(string_starts_with(name, "shared_ptr<") ||
          (string_starts_with(name, "unique_ptr<") && type_size(type) == 8)) ||
        !type_is_standard(type))
        return false;
    Dwarf_Die child;
    EACH_CHILD(child, type)
        if (dwarf_tag(&child) == DW_TAG_template_type_parameter)
            return type_of(&child, target);
    return false;
}

/* DWARF 4 and 5 count a bit field's place from the record's start; older ones count from the top
 * of its storage. */
static void place_member(Dwarf_Die *die, Member *member)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_getlocation(dwarf_attr(die, DW_AT_data_member_location, &attribute), &operations,
                          &count) == 0 &&
        count == 1)
        member->offset = operations->number;
    member->bit_count = (unsigned)die_number(die, DW_AT_bit_size, 0);
    size_t bit = die_number(die, DW_AT_data_bit_offset, 0);
    if (dwarf_hasattr(die, DW_AT_bit_offset))
        bit = 8 * die_number(die, DW_AT_byte_size, type_size(&member->type)) -
              die_number(die, DW_AT_bit_offset, 0) - member->bit_count;
    member->offset += bit / 8;
    member->bit_offset = bit % 8;
}

Members type_members(Dwarf_Die *record)
{
    Members members = {0};
    Dwarf_Die child;
    EACH_CHILD(child, record) {
        int tag = dwarf_tag(&child);
        Member member = {.is_virtual_base = die_number(&child, DW_AT_virtuality, 0) != 0};
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
            die_flag(&child, DW_AT_declaration) || !type_of(&child, &member.type))
            continue;
        member.name = dwarf_diename(&child);
        place_member(&child, &member);
        ARRAY_PUSH(&members, member);
    }
    return members;
}
