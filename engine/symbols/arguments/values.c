#include "engine/symbols/arguments/values.h"

#include "engine/base/nearest.h"

#include <ctype.h>

enum {
    MOST_FIELDS = 8, /* of one struct that is named as a whole */
    DEEPEST_FIELD = 8,
    X87_BYTES = 10
};

typedef struct {
    Dwarf_Die type;
    Access access;
    unsigned bit_offset, bit_count;
} Object;

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("_$#", text[length])) ||
           (unsigned char)text[length] > 127)
        length++;
    return length;
}

char *expression_root(const char *expression)
{
    expression += strspn(expression, "*");
    return string_copy_bytes(expression, name_length(expression));
}

static Access access_part(Access access, size_t offset, size_t size)
{
    access.offsets[access.count - 1] += offset;
    access.size = size;
    return access;
}

static bool follow_pointer(Object *object)
{
    Dwarf_Die target;
    if (!(type_is_pointer(&object->type) ? type_of(&object->type, &target)
                                         : type_owned_by(&object->type, &target)) ||
        object->access.count == COUNT_OF(object->access.offsets))
        return false;
    object->type = target;
    object->access.offsets[object->access.count++] = 0;
    return true;
}

static Object member_of(const Object *object, const Member *member)
{
    return (Object){member->type, access_part(object->access, member->offset, 0),
                    member->bit_offset, member->bit_count};
}

/* Plain char only: the signed and unsigned kinds are bytes as often as text. */
static bool is_character(Dwarf_Die *type)
{
    return dwarf_tag(type) == DW_TAG_base_type && (string_equal(dwarf_diename(type), "char") ||
                                                   string_equal(dwarf_diename(type), "char8_t"));
}

static bool describe_string_class(Object object, Value *value)
{
    StringClass string = type_string_class(&object.type);
    value->text_form = TRACE_TEXT_COUNTED;
    value->first = access_part(object.access, string == STRING_VIEW_GNU ? 8 : 0, 8);
    value->second = access_part(object.access, string == STRING_VIEW_GNU ? 0 : 8, 8);
    if (string == STRING_GNU_SHARED || string == STRING_LIBCXX) {
        value->text_form = string == STRING_LIBCXX ? TRACE_TEXT_LIBCXX : TRACE_TEXT_TERMINATED;
        value->first.is_address = string == STRING_LIBCXX;
        value->second = (Access){.constant = UINT32_MAX};
    }
    return string != STRING_NONE;
}

static bool describe_text(Object object, Value *value)
{
    Dwarf_Die element;
    int tag = dwarf_tag(&object.type);
    *value = (Value){.kind = TRACE_VALUE_TEXT};
    if ((tag == DW_TAG_pointer_type || tag == DW_TAG_array_type) &&
        type_of(&object.type, &element) && is_character(&element)) {
        size_t size = tag == DW_TAG_array_type ? type_size(&object.type) : 0;
        value->first = access_part(object.access, 0, 8);
        value->first.is_address = tag == DW_TAG_array_type;
        /* An array of one or none is how C ends a struct that is allocated longer. */
        value->second.constant = size > 1 ? size : UINT32_MAX;
        return true;
    }
    if (tag == DW_TAG_pointer_type)
        follow_pointer(&object);
    return describe_string_class(object, value);
}

static bool is_signed_enumeration(Dwarf_Die *type)
{
    Dwarf_Die underlying;
    Dwarf_Word encoding =
        die_number(type_of(type, &underlying) ? &underlying : type, DW_AT_encoding, DW_ATE_signed);
    return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

/* 0 for what is no number. */
static enum trace_value_kind number_kind(Dwarf_Die *type)
{
    if (type_is_pointer(type) || type_owned_by(type, &(Dwarf_Die){0}))
        return TRACE_VALUE_POINTER;
    if (dwarf_tag(type) == DW_TAG_enumeration_type)
        return is_signed_enumeration(type) ? TRACE_VALUE_SIGNED : TRACE_VALUE_UNSIGNED;
    switch (dwarf_tag(type) == DW_TAG_base_type ? die_number(type, DW_AT_encoding, 0) : 0) {
    case DW_ATE_signed:
    case DW_ATE_signed_char:
        return TRACE_VALUE_SIGNED;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF:
        return TRACE_VALUE_UNSIGNED;
    case DW_ATE_boolean:
        return TRACE_VALUE_BOOL;
    case DW_ATE_float:
        return type_size(type) >= 4 ? TRACE_VALUE_FLOAT : 0;
    default:
        return 0;
    }
}

static bool describe_number(const ValueMaker *maker, Object object, Value *value)
{
    const char *name = dwarf_diename(&object.type);
    *value = (Value){.kind = number_kind(&object.type),
                     .size = type_size(&object.type),
                     .bit_offset = object.bit_offset,
                     .bit_count = object.bit_count};
    if (value->kind == TRACE_VALUE_POINTER)
        value->size = 8;
    if (value->kind == TRACE_VALUE_FLOAT && value->size == 16 && maker->is_x86 &&
        !(name && strstr(name, "128")))
        value->size = X87_BYTES;
    size_t stored = object.bit_count ? (object.bit_offset + object.bit_count + 7) / 8 : value->size;
    value->first = access_part(object.access, 0, MIN(stored, (size_t)8));
    if (stored > 8)
        value->second = access_part(object.access, 8, stored - 8);
    if (dwarf_tag(&object.type) == DW_TAG_enumeration_type && value->size <= 8)
        value->enumeration = object.type;
    return value->kind && value->size && value->size <= 16 &&
           !(object.bit_count && MAX(stored, value->size) > 8);
}

static bool follow_reference(Object *object)
{
    int tag = dwarf_tag(&object->type);
    return (tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type) &&
           follow_pointer(object);
}

/* A reference stands for what it refers to, if that is one value. */
static bool describe(const ValueMaker *maker, Object object, Value *value)
{
    Object target = object;
    if (follow_reference(&target) &&
        (describe_text(target, value) || describe_number(maker, target, value)))
        return true;
    return describe_text(object, value) || describe_number(maker, object, value);
}

static void keep(const ValueMaker *maker, const char *name, Value value)
{
    ARRAY_EACH(other, maker->values)
        if (string_equal(other->name, name))
            return;
    value.name = string_copy(name);
    value.parameter = maker->parameter;
    ARRAY_PUSH(maker->values, value);
}

/* Returns how many fields it has added. */
static size_t add_fields(const ValueMaker *maker, const char *prefix, Object object, size_t room,
                         int depth)
{
    if (!type_is_record(&object.type) || depth == DEEPEST_FIELD ||
        !type_complete(maker->types, &object.type))
        return 0;
    Members members = type_members(&object.type);
    size_t added = 0;
    ARRAY_EACH(member, &members) {
        if (added == room || member->is_virtual_base ||
            (member->name && string_starts_with(member->name, "_vptr")))
            continue;
        char *name = string_format("%s%s", prefix, member->name ? member->name : "");
        char *inner = string_format("%s%s", name, member->name ? "." : "");
        Value value;
        if (member->name && describe(maker, member_of(&object, member), &value)) {
            keep(maker, name, value);
            added++;
        } else if (!member->name || *member->name == '_' || !type_is_standard(&member->type)) {
            added += add_fields(maker, inner, member_of(&object, member), room - added, depth + 1);
        }
        free(inner);
        free(name);
    }
    ARRAY_FREE(&members);
    return added;
}

static void add_object(const ValueMaker *maker, const char *name, Object object)
{
    Value value;
    char *prefix = *name == '*' ? string_format("%s->", name + 1) : string_format("%s.", name);
    Object target = object;
    bool has_fields = follow_reference(&target) && !type_is_standard(&target.type) &&
                      add_fields(maker, prefix, target, MOST_FIELDS, 0);
    if (!has_fields && describe(maker, object, &value))
        keep(maker, name, value);
    else if (!has_fields && !add_fields(maker, prefix, object, MOST_FIELDS, 0))
        keep(maker, name, (Value){.kind = TRACE_VALUE_UNKNOWN});
    free(prefix);
}

/* Also looks in bases and nameless members. Adds the names that it passes to `others`. */
static bool find_field(Types *types, Object *object, const char *name, StringList *others,
                       int depth)
{
    if (!type_is_record(&object->type) || depth == DEEPEST_FIELD ||
        !type_complete(types, &object->type))
        return false;
    Members members = type_members(&object->type);
    bool is_found = false;
    /* A class's own members hide those of its bases, which come first. */
    for (size_t i = members.count; !is_found && i-- > 0;) {
        const Member *member = &members.items[i];
        Object field = member_of(object, member);
        if (member->name)
            string_list_add(others, member->name);
        is_found = member->name ? string_equal(member->name, name)
                                : !member->is_virtual_base &&
                                      find_field(types, &field, name, others, depth + 1);
        if (is_found)
            *object = field;
    }
    ARRAY_FREE(&members);
    return is_found;
}

static bool refuse_field(const char *owner, const char *name, const StringList *others,
                         Error *error)
{
    Nearest nearest = {.word = name};
    Text all = {0};
    for (size_t i = others->count; i-- > 0;) {
        nearest_offer(&nearest, others->items[i]);
        text_addf(&all, "%s%s", all.length ? ", " : "", others->items[i]);
    }
    error_set(error, ERROR_USAGE, "%s has no field '%s'", owner, name);
    if (nearest.best)
        error_hint(error, "did you mean %s?", nearest.best);
    else if (all.length)
        error_hint(error, "it has %s", all.data);
    else
        error_hint(error, "it is no struct, or the debug info does not define it");
    text_free(&all);
    return false;
}

/* Takes "." and "->" alike. */
static bool step_to_field(Types *types, Object *object, const char *expression, const char **at,
                          Error *error)
{
    char *owner = string_copy_bytes(expression, (size_t)(*at - expression));
    *at += **at == '.' ? 1 : 2;
    char *name = string_copy_bytes(*at, name_length(*at));
    *at += strlen(name);
    while (follow_pointer(object))
        continue;
    StringList others = {0};
    bool ok =
        find_field(types, object, name, &others, 0) || refuse_field(owner, name, &others, error);
    string_list_free(&others);
    free(name);
    free(owner);
    return ok;
}

static bool step_to_element(Object *object, const char **at)
{
    char *end;
    unsigned long index = strtoul(*at + 1, &end, 10);
    Dwarf_Die range, array = object->type;
    bool is_flat_array = dwarf_tag(&array) == DW_TAG_array_type &&
                         dwarf_child(&array, &range) == 0 && dwarf_siblingof(&range, &range) != 0;
    if (!isdigit((unsigned char)(*at)[1]) || *end != ']' || index > UINT16_MAX ||
        !(is_flat_array ? type_of(&array, &object->type) : follow_pointer(object)) ||
        !type_size(&object->type))
        return false;
    object->access = access_part(object->access, index * type_size(&object->type), 0);
    *at = end + 1;
    return true;
}

bool values_add(const ValueMaker *maker, const char *expression, Dwarf_Die *type, Error *error)
{
    Object object = {*type, {.count = 1}};
    size_t stars = strspn(expression, "*");
    const char *at = expression + stars + name_length(expression + stars);
    bool ok = true;
    while (ok && *at) {
        if (*at != '.' && !string_starts_with(at, "->"))
            ok = *at == '[' && step_to_element(&object, &at);
        else if (!step_to_field(maker->types, &object, expression, &at, error))
            return false;
    }
    while (ok && stars--)
        ok = follow_pointer(&object);
    if (!ok) {
        error_set(error, ERROR_USAGE, "cannot follow '%s'", expression);
        return error_hint(error,
                          "it takes ->FIELD, .FIELD, [NUMBER] and a leading *, through at most %d "
                          "pointers, each to a known type",
                          TRACE_PLACE_HOPS_MAX - 1);
    }
    add_object(maker, expression, object);
    return true;
}

void values_free(Values *values)
{
    ARRAY_EACH(value, values)
        free(value->name);
    ARRAY_FREE(values);
}
