/* From a parameter's type, and a user's "request->path", to the values that are recorded.
 * Private to this folder. */
#ifndef ENGINE_SYMBOLS_ARGUMENTS_VALUES_H
#define ENGINE_SYMBOLS_ARGUMENTS_VALUES_H

#include "engine/symbols/arguments/types.h"
#include "runtime/format/arguments.h"

/* The first offset is within the parameter. At each but the last lies a pointer, from which the
 * next is counted. A count of 0 stands for `constant`. */
typedef struct {
    size_t offsets[TRACE_PLACE_HOPS_MAX];
    size_t count, size;
    bool is_address; /* of those bytes, and not what they hold */
    uint64_t constant;
} Access;

typedef struct {
    char *name;
    size_t parameter;
    enum trace_value_kind kind;
    enum trace_text_form text_form;
    size_t size;
    unsigned bit_offset, bit_count;
    Access first, second;  /* as in trace_probe_value */
    Dwarf_Die enumeration; /* or all zeros */
} Value;

typedef ARRAY(Value) Values;

typedef struct {
    Types *types;
    bool is_x86;
    size_t parameter;
    Values *values;
} ValueMaker;

/* The parameter's name in an expression such as "*request->sizes[1]". Free it. */
char *expression_root(const char *expression);
/* Adds what an expression names, where its root has `type`. A struct gives its first fields. A
 * value that is there already is not added again. */
bool values_add(const ValueMaker *maker, const char *expression, Dwarf_Die *type, Error *error);
void values_free(Values *values);

#endif
