/* Writes JSON as it goes, with exact 64-bit integers and valid UTF-8 whatever the input.
 * `key` names the member inside an object, and is NULL elsewhere. */
#ifndef ENGINE_BASE_JSON_WRITER_H
#define ENGINE_BASE_JSON_WRITER_H

#include "engine/base/text.h"

#include <stdint.h>
#include <stdio.h>

/* Start as `JsonWriter json = {.out = file, .indented_levels = 3};`. */
typedef struct {
    FILE *out;
    int indented_levels; /* deeper containers stay on one line */
    int depth;
    bool has_items;
} JsonWriter;

void json_begin_object(JsonWriter *json, const char *key);
void json_end_object(JsonWriter *json);
void json_begin_array(JsonWriter *json, const char *key);
void json_end_array(JsonWriter *json);
/* NULL gives null. */
void json_string(JsonWriter *json, const char *key, const char *value);
void json_strings(JsonWriter *json, const char *key, const StringList *strings);
void json_integer(JsonWriter *json, const char *key, uint64_t value);
/* Not finite gives null. */
void json_number(JsonWriter *json, const char *key, double value);
/* A number, true or false that is already written as JSON wants it. */
void json_literal(JsonWriter *json, const char *key, const char *literal);
/* Nanoseconds as milliseconds with six decimals. */
void json_milliseconds(JsonWriter *json, const char *key, uint64_t ns);
void json_bool(JsonWriter *json, const char *key, bool value);

/* One string with its quotes, for writers that lay out their own text. */
void json_write_string(FILE *out, const char *string);

#endif
