/* A type is first boiled down to its scalars. Each convention then sorts those into registers. */
#include "engine/symbols/arguments/convention.h"

enum {
    MOST_SCALARS = 64,
    DEEPEST_TYPE = 32,
    LARGEST_IN_GENERALS = 16,
    VECTOR_REGISTERS = 8,
    ARM_GENERALS = 8,
    MOST_IN_VECTORS = 4
};

typedef struct {
    size_t offset, size;
    bool is_float, is_x87;
} Scalar;

typedef struct {
    Convention *convention;
    size_t size, alignment;
    Scalar scalars[MOST_SCALARS];
    size_t count;         /* may be more than were kept */
    bool is_by_reference; /* C++ must not copy it byte by byte */
    bool is_misaligned, is_unknown;
} Shape;

static void add_scalar(Shape *shape, Scalar scalar, size_t alignment)
{
    if (shape->count < MOST_SCALARS)
        shape->scalars[shape->count] = scalar;
    shape->count++;
    shape->is_misaligned |= scalar.offset % alignment != 0;
    shape->alignment = MAX(shape->alignment, alignment);
}

static bool is_same_class(Dwarf_Die *a, Dwarf_Die *b)
{
    return a->addr == b->addr ||
           (dwarf_diename(a) && string_equal(dwarf_diename(a), dwarf_diename(b)));
}

static bool is_copy_or_move_constructor(Dwarf_Die *method, Dwarf_Die *record)
{
    const char *name = dwarf_diename(method), *class_name = dwarf_diename(record);
    if (!class_name || strlen(name) != strcspn(class_name, "<") ||
        !string_starts_with(class_name, name))
        return false;
    Dwarf_Die child, type;
    size_t count = 0;
    bool takes_own_class = false;
    EACH_CHILD(child, method)
        if (dwarf_tag(&child) == DW_TAG_formal_parameter && !die_flag(&child, DW_AT_artificial) &&
            !count++)
            takes_own_class = type_of(&child, &type) && type_is_pointer(&type) &&
                              dwarf_tag(&type) != DW_TAG_pointer_type && type_of(&type, &type) &&
                              is_same_class(&type, record);
    return takes_own_class && count == 1;
}

/* By its own methods. Clang says so outright, and for GCC this follows the C++ ABI. */
static bool is_passed_by_reference(Dwarf_Die *record)
{
    Dwarf_Die child;
    size_t constructors = 0, deleted = 0;
    EACH_CHILD(child, record) {
        const char *name = dwarf_tag(&child) == DW_TAG_subprogram ? dwarf_diename(&child) : NULL;
        if (die_number(&child, DW_AT_virtuality, 0))
            return true;
        if (!name || die_flag(&child, DW_AT_artificial) ||
            (*name != '~' && !is_copy_or_move_constructor(&child, record)))
            continue;
        bool is_deleted = die_flag(&child, DW_AT_deleted);
        if (!is_deleted && die_number(&child, DW_AT_defaulted, 0) != DW_DEFAULTED_in_class)
            return true;
        constructors += *name != '~';
        deleted += *name != '~' && is_deleted;
    }
    return constructors && deleted == constructors;
}

static void add_type(Shape *shape, Dwarf_Die type, size_t offset, int depth);

static void add_members(Shape *shape, Dwarf_Die *record, size_t offset, int depth)
{
    Members members = type_members(record);
    ARRAY_EACH(member, &members) {
        if (member->bit_count)
            add_scalar(
                shape,
                (Scalar){offset + member->offset, (member->bit_offset + member->bit_count + 7) / 8},
                1);
        else
            add_type(shape, member->type, offset + member->offset, depth + 1);
    }
    ARRAY_FREE(&members);
}

static void add_record(Shape *shape, Dwarf_Die record, size_t offset, int depth)
{
    StringClass string = type_string_class(&record);
    if (string >= STRING_VIEW_GNU) {
        add_scalar(shape, (Scalar){offset, WORD_BYTES}, WORD_BYTES);
        add_scalar(shape, (Scalar){offset + WORD_BYTES, WORD_BYTES}, WORD_BYTES);
        shape->size = MAX(shape->size, (size_t)2 * WORD_BYTES);
        return;
    }
    if (string || !type_complete(shape->convention->types, &record)) {
        *(string ? &shape->is_by_reference : &shape->is_unknown) = true;
        return;
    }
    Dwarf_Word stated = die_number(&record, DW_AT_calling_convention, 0);
    shape->is_by_reference |=
        stated ? stated == DW_CC_pass_by_reference : is_passed_by_reference(&record);
    if (shape->is_by_reference)
        return;
    shape->size = MAX(shape->size, type_size(&record));
    shape->alignment = MAX(shape->alignment, die_number(&record, DW_AT_alignment, 1));
    add_members(shape, &record, offset, depth);
    shape->is_by_reference &= stated != DW_CC_pass_by_value;
}

static void add_array(Shape *shape, Dwarf_Die *array, size_t offset, int depth)
{
    Dwarf_Die element;
    if (!type_of(array, &element)) {
        shape->is_unknown = true;
        return;
    }
    size_t size = type_size(array), step = type_size(&element);
    if (die_flag(array, DW_AT_GNU_vector)) {
        /* Where a wider one goes depends on the compiler's flags. */
        shape->is_unknown |= size != 8 && size != 16;
        add_scalar(shape, (Scalar){offset, size, true}, MAX(size, (size_t)1));
        return;
    }
    if (!step)
        add_type(shape, element, offset, depth + 1);
    for (size_t at = 0;
         step && at < size && (!at || (at < MOST_SCALARS && shape->count <= MOST_SCALARS));
         at += step)
        add_type(shape, element, offset + at, depth + 1);
}

static void add_type(Shape *shape, Dwarf_Die type, size_t offset, int depth)
{
    size_t size = type_size(&type);
    Dwarf_Word encoding =
        dwarf_tag(&type) == DW_TAG_base_type ? die_number(&type, DW_AT_encoding, 0) : 0;
    if (depth > DEEPEST_TYPE) {
        shape->is_unknown = true;
        return;
    }
    if (type_is_record(&type)) {
        add_record(shape, type, offset, depth);
    } else if (dwarf_tag(&type) == DW_TAG_array_type) {
        add_array(shape, &type, offset, depth);
    } else if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float ||
               encoding == DW_ATE_decimal_float) {
        size_t part = MAX(encoding == DW_ATE_complex_float ? size / 2 : size, (size_t)1);
        const char *name = dwarf_diename(&type);
        bool is_x87 =
            shape->convention->machine->is_x86 && part == 16 && !(name && strstr(name, "128"));
        for (size_t at = 0; at < size && at <= part; at += part)
            add_scalar(shape, (Scalar){offset + at, part, true, is_x87}, part);
    } else if (size) {
        add_scalar(shape, (Scalar){offset, size},
                   dwarf_tag(&type) == DW_TAG_ptr_to_member_type ? WORD_BYTES : size);
    } else {
        shape->is_unknown = true;
    }
}

static Shape shape_of(Convention *convention, Dwarf_Die *type)
{
    Shape shape = {convention, type_size(type), 1};
    add_type(&shape, *type, 0, 0);
    if (shape.is_by_reference)
        return (Shape){convention,        WORD_BYTES, WORD_BYTES,
                       {{0, WORD_BYTES}}, 1,          .is_by_reference = true};
    return shape;
}

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static Home on_stack(Convention *convention, const Shape *shape)
{
    const Machine *machine = convention->machine;
    size_t alignment = machine->is_x86 ? shape->alignment : MIN(shape->alignment, (size_t)16);
    size_t offset = round_up(convention->stack_size, MAX(alignment, (size_t)WORD_BYTES));
    convention->stack_size = offset + round_up(shape->size, WORD_BYTES);
    /* The call of x86-64 has pushed its return address. */
    return home_at((Spot){SPOT_MEMORY, machine->stack_pointer,
                          .number = (int64_t)offset + (machine->is_x86 ? WORD_BYTES : 0),
                          .is_frame = true});
}

static Spot next_vector(Convention *convention)
{
    return (Spot){SPOT_REGISTER, FIRST_VECTOR + (int)convention->vectors++};
}

/* False if it goes through memory. */
static bool x86_registers(Convention *convention, const Shape *shape, const int *generals,
                          size_t general_count, Home *home)
{
    bool is_used[2] = {0}, is_integer[2] = {0}, is_wide = false;
    if (shape->size > LARGEST_IN_GENERALS || shape->is_misaligned || shape->count > MOST_SCALARS)
        return false;
    for (const Scalar *scalar = shape->scalars; scalar < shape->scalars + shape->count; scalar++) {
        if (scalar->is_x87 || scalar->offset + scalar->size > LARGEST_IN_GENERALS)
            return false;
        is_wide |= scalar->is_float && scalar->size > WORD_BYTES;
        for (size_t word = scalar->offset / 8; word * 8 < scalar->offset + scalar->size; word++) {
            is_used[word] = true;
            is_integer[word] |= !scalar->is_float;
        }
    }
    is_wide &= shape->count == 1;
    Convention after = *convention;
    for (size_t word = 0; word < 2 - (size_t)is_wide; word++) {
        if (is_integer[word] && after.generals == general_count)
            return false;
        if (is_used[word])
            home_add(home, word * WORD_BYTES, is_wide ? 16 : WORD_BYTES,
                     is_integer[word] ? (Spot){SPOT_REGISTER, generals[after.generals++]}
                                      : next_vector(&after));
    }
    if (after.vectors > VECTOR_REGISTERS)
        return false;
    *convention = after;
    return true;
}

static Home x86_parameter(Convention *convention, const Shape *shape)
{
    static const int generals[] = {5, 4, 1, 2, 8, 9}; /* rdi, rsi, rdx, rcx, r8, r9 */
    Home home = {0};
    if (x86_registers(convention, shape, generals, COUNT_OF(generals), &home))
        return home;
    /* Versions of Clang differ in where they put an __int128 that has no two registers. */
    convention->is_lost |=
        shape->count == 1 && shape->scalars[0].size == 16 && !shape->scalars[0].is_float;
    return on_stack(convention, shape);
}

static Home x86_result(Convention *convention, const Shape *shape, bool is_record)
{
    static const int generals[] = {0, 1}; /* rax, rdx */
    Convention fresh = {convention->machine};
    Home home = {0};
    if (shape->count && shape->scalars[0].is_x87 && (!is_record || shape->size == 16))
        return home;
    if (!shape->is_by_reference &&
        x86_registers(&fresh, shape, generals, COUNT_OF(generals), &home))
        return home;
    convention->generals++; /* the caller says where it goes, and gets that address back */
    home = home_at((Spot){SPOT_REGISTER, generals[0]});
    home.is_indirect = true;
    return home;
}

/* The size of each part, if it is made of up to four floats of one size; else 0. */
static size_t uniform_float_size(const Shape *shape)
{
    size_t size = shape->count && shape->count <= MOST_SCALARS ? shape->scalars[0].size : 0;
    uint64_t filled = 0;
    for (size_t i = 0; size && i < shape->count; i++) {
        const Scalar *scalar = &shape->scalars[i];
        if (!scalar->is_float || scalar->size != size || scalar->offset >= MOST_IN_VECTORS * size)
            return 0;
        filled |= 1U << scalar->offset / size;
    }
    return size && (size_t)__builtin_popcountll(filled) * size == shape->size ? size : 0;
}

static Home arm_parameter(Convention *convention, Shape *shape)
{
    Home home = {0};
    size_t part = uniform_float_size(shape);
    if (part && convention->vectors + shape->size / part > VECTOR_REGISTERS) {
        convention->vectors = VECTOR_REGISTERS;
        return on_stack(convention, shape);
    }
    for (size_t at = 0; part && at < shape->size; at += part)
        home_add(&home, at, part, next_vector(convention));
    if (part)
        return home;
    if (shape->size > LARGEST_IN_GENERALS)
        *shape = (Shape){convention, WORD_BYTES, WORD_BYTES, .is_by_reference = true};
    if (shape->alignment >= 16)
        convention->generals = round_up(convention->generals, 2);
    if (convention->generals * WORD_BYTES + shape->size > (size_t)ARM_GENERALS * WORD_BYTES) {
        convention->generals = ARM_GENERALS;
        return on_stack(convention, shape);
    }
    for (size_t at = 0; at < shape->size; at += WORD_BYTES)
        home_add(&home, at, WORD_BYTES, (Spot){SPOT_REGISTER, (int)convention->generals++});
    return home;
}

Home convention_result(Convention *convention, Dwarf_Die *type)
{
    Shape shape = shape_of(convention, type);
    Convention fresh = {convention->machine};
    convention->is_lost = shape.is_unknown && convention->machine->is_x86;
    if (shape.is_unknown)
        return (Home){0};
    if (convention->machine->is_x86)
        return x86_result(convention, &shape, type_is_record(type));
    /* The address of a result in memory comes in a register of its own, and is not returned. */
    Home home = arm_parameter(&fresh, &shape);
    return shape.is_by_reference ? (Home){0} : home;
}

Home convention_parameter(Convention *convention, Dwarf_Die *type)
{
    Shape shape = shape_of(convention, type);
    convention->is_lost |= shape.is_unknown;
    Home home = convention->machine->is_x86 ? x86_parameter(convention, &shape)
                                            : arm_parameter(convention, &shape);
    home.is_indirect = shape.is_by_reference;
    return convention->is_lost ? (Home){0} : home;
}
