/* The types of the debug info, as far as values need them. Private to this folder. */
#ifndef ENGINE_SYMBOLS_ARGUMENTS_TYPES_H
#define ENGINE_SYMBOLS_ARGUMENTS_TYPES_H

#include "engine/base/string_pool.h"
#include "engine/base/text.h"
#include "engine/symbols/debug_entries.h"

/* Finds the definitions of types that a unit only declares. Start as {.dwarf = dwarf}. */
typedef struct {
    Dwarf *dwarf;
    bool is_indexed;
    StringPool names;             /* with their scopes */
    ARRAY(Dwarf_Die) definitions; /* by name; all zeros if there is none */
    ARRAY(bool) is_ambiguous;     /* as in C, where each file may have its own */
    IdMap declared_names;         /* by the place of the declaration */
} Types;

void types_free(Types *types);

#define EACH_CHILD(child, parent)                                                                  \
    for (int child##_is_past = dwarf_child(parent, &(child)); !child##_is_past;                    \
         child##_is_past = dwarf_siblingof(&(child), &(child)))

/* The type of a variable, member or function, or what a pointer or array holds, without typedefs
 * and qualifiers. False for void. */
bool type_of(Dwarf_Die *die, Dwarf_Die *type);
bool type_is_record(Dwarf_Die *type);
bool type_is_pointer(Dwarf_Die *type); /* or a reference */
/* 0 if it is not known. */
size_t type_size(Dwarf_Die *type);
/* Replaces a declaration by its definition. False if there is none. */
bool type_complete(Types *types, Dwarf_Die *type);

typedef enum {
    STRING_NONE,
    STRING_GNU,        /* std::string: an address and a length */
    STRING_GNU_SHARED, /* the same under the old ABI: an address */
    STRING_LIBCXX,
    STRING_VIEW_GNU,   /* a length and an address */
    STRING_VIEW_LIBCXX /* an address and a length */
} StringClass;

/* These are known by name, since Clang often leaves their definitions out. */
StringClass type_string_class(Dwarf_Die *type);

/* Whether it is a class of the C++ library, whose members tell a reader little. */
bool type_is_standard(Dwarf_Die *type);
/* What a std::unique_ptr or shared_ptr points to. False unless it begins with that pointer. */
bool type_owned_by(Dwarf_Die *type, Dwarf_Die *target);

typedef struct {
    const char *name; /* NULL for a base class, and for a nameless struct or union */
    Dwarf_Die type;
    size_t offset;
    unsigned bit_offset, bit_count; /* of a bit field: within the bytes from `offset` on */
    bool is_virtual_base;           /* then the offset is not known */
} Member;

typedef ARRAY(Member) Members;

/* The bases and data members of a complete record. */
Members type_members(Dwarf_Die *record);

#endif
