/* A condition on one of the values that a call carries, such as "size>100" or "path~^/api". */
#ifndef ENGINE_QUERY_WHERE_H
#define ENGINE_QUERY_WHERE_H

#include "engine/base/regex.h"
#include "engine/calls/arguments.h"

typedef enum {
    IS_EQUAL,
    IS_NOT_EQUAL,
    IS_LESS,
    IS_AT_MOST,
    IS_MORE,
    IS_AT_LEAST,
    IS_MATCHED
} Relation;

/* One thread at a time may use it. */
typedef struct {
    char *name; /* as call_values_find takes it */
    Relation relation;
    char *text;
    long double number;
    bool has_number;
    Regex *regex;
} Where;

typedef ARRAY(Where) Wheres;

/* Free it either way. */
bool where_parse(Where *where, const char *text, Error *error);
void where_free(Where *where);

/* False of a call that lacks the value, whatever the relation. */
bool where_holds(const Where *where, const CallValues *values);
bool wheres_hold(const Wheres *wheres, const CallNotes *notes);

#endif
