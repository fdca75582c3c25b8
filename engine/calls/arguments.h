/* The values that a call carries: its arguments and result, and a zone's name, text and value. */
#ifndef ENGINE_CALLS_ARGUMENTS_H
#define ENGINE_CALLS_ARGUMENTS_H

#include "engine/calls/notes.h"
#include "engine/trace/argument.h"

typedef ARRAY(Argument) CallValues;

/* In the order of the parameters, and then the result. */
CallValues call_arguments(const CallNotes *notes);
/* The same, followed by a zone's "name", "text" and "value". */
CallValues call_values(const CallNotes *notes);
bool call_has_values(const CallNotes *notes);
void call_values_free(CallValues *values);

/* Whether a user's word means a value's name: the whole of it, its last field, as "path" does for
 * "request->path", or "returned" for the result. */
bool value_name_matches(const char *name, const char *word);
/* The value that a word means, preferring one of exactly that name; or NULL. */
const Argument *call_values_find(const CallValues *values, const char *word);

/* Adds `path="/a", size=5`. */
void call_show_arguments(const CallValues *arguments, Text *text);
/* Adds `5` or `{x=1, y=2}`. False if there is no result. */
bool call_show_result(const CallValues *arguments, Text *text);
/* The name under which a field of the result is shown: "x" for "return.x". */
const char *result_field_name(const Argument *field);
/* The caption, after `(size=5) = 0` if there are arguments. Free it with text_free. */
Text call_label(const CallNotes *notes);

#endif
