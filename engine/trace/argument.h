/* One recorded argument or result, decoded from the text of a MARK_ARGUMENT. */
#ifndef ENGINE_TRACE_ARGUMENT_H
#define ENGINE_TRACE_ARGUMENT_H

#include "engine/base/text.h"

#define RESULT_NAME "return"

typedef enum {
    ARGUMENT_NUMBER, /* "-12", "0.5"; always valid in JSON */
    ARGUMENT_BOOL,
    ARGUMENT_POINTER, /* "0x7ffc01", "NULL" */
    ARGUMENT_WORD,    /* a constant of an enum, "nan" or "inf" */
    ARGUMENT_TEXT,    /* ends in "…" if it was cut */
    ARGUMENT_MISSING, /* the reason: "<optimised out>" */
} ArgumentKind;

typedef struct {
    char *name; /* printable: "size", "request->path", "return" */
    ArgumentKind kind;
    char *text;         /* any bytes but zero */
    long double number; /* of a number, a bool or a pointer */
} Argument;

/* False if the bytes are damaged, or of a kind that came later. */
bool argument_decode(const char *bytes, size_t length, Argument *argument);
void argument_free(Argument *argument);

bool argument_has_number(const Argument *argument);
/* The result, or a field of it. */
bool argument_is_result(const Argument *argument);
/* Adds the value as a terminal may show it, with quotes around a text. */
void argument_show(const Argument *argument, Text *text);

#endif
