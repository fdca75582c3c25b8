/* Reads JSON piece by piece, in constant memory. Each call that returns false has met something
 * else than it was asked for, and has not taken that character. */
#ifndef ENGINE_IMPORT_JSON_READER_H
#define ENGINE_IMPORT_JSON_READER_H

#include "engine/base/text.h"
#include "engine/import/source.h"

/* The next character that is not white space, or EOF. The source counts the lines passed. */
int json_peek(Source *source);
bool json_take(Source *source, char wanted);
/* A string without its quotes and escapes, or a number or literal as it stands. It is cut at
 * IMPORT_MAX_NAME bytes, and holds no NUL. */
bool json_read_scalar(Source *source, Text *text);
/* Any value, however deep. Only its strings and brackets are checked. */
bool json_skip_value(Source *source);
void json_skip_line(Source *source);

/* Reads an object. `read_member` must take the value of each member. */
typedef bool JsonMemberReader(void *context, const char *key);
bool json_read_object(Source *source, JsonMemberReader *read_member, void *context);

#endif
