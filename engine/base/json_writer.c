#include "engine/base/json_writer.h"

#include "engine/base/units.h"
#include "engine/base/utf8.h"

#include <inttypes.h>
#include <math.h>

void json_write_string(FILE *out, const char *string)
{
    size_t length = strlen(string);
    size_t plain_from = 0;
    fputc('"', out);
    for (size_t at = 0; at < length;) {
        uint32_t character;
        size_t size = utf8_decode(string + at, length - at, &character);
        bool is_quoted = character == '"' || character == '\\';
        if (is_quoted || utf8_is_control(character) || character == UTF8_REPLACEMENT) {
            fwrite(string + plain_from, 1, at - plain_from, out);
            if (is_quoted)
                fprintf(out, "\\%c", (char)character);
            else
                fprintf(out, "\\u%04" PRIx32, character);
            plain_from = at + size;
        }
        at += size;
    }
    fwrite(string + plain_from, 1, length - plain_from, out);
    fputc('"', out);
}

static void begin_value(JsonWriter *json, const char *key)
{
    if (json->has_items)
        fputc(',', json->out);
    if (json->depth > 0 && json->depth <= json->indented_levels)
        fprintf(json->out, "\n%*s", 2 * json->depth, "");
    else if (json->has_items && json->indented_levels)
        fputc(' ', json->out);
    if (key) {
        json_write_string(json->out, key);
        fputs(json->indented_levels ? ": " : ":", json->out);
    }
    json->has_items = true;
}

static void begin_container(JsonWriter *json, const char *key, char bracket)
{
    begin_value(json, key);
    fputc(bracket, json->out);
    json->depth++;
    json->has_items = false;
}

static void end_container(JsonWriter *json, char bracket)
{
    if (json->has_items && json->depth <= json->indented_levels)
        fprintf(json->out, "\n%*s", 2 * (json->depth - 1), "");
    fputc(bracket, json->out);
    json->has_items = true;
    if (--json->depth == 0)
        fputc('\n', json->out);
}

void json_begin_object(JsonWriter *json, const char *key)
{
    begin_container(json, key, '{');
}

void json_end_object(JsonWriter *json)
{
    end_container(json, '}');
}

void json_begin_array(JsonWriter *json, const char *key)
{
    begin_container(json, key, '[');
}

void json_end_array(JsonWriter *json)
{
    end_container(json, ']');
}

void json_string(JsonWriter *json, const char *key, const char *value)
{
    begin_value(json, key);
    if (value)
        json_write_string(json->out, value);
    else
        fputs("null", json->out);
}

void json_strings(JsonWriter *json, const char *key, const StringList *strings)
{
    json_begin_array(json, key);
    ARRAY_EACH(string, strings)
        json_string(json, NULL, *string);
    json_end_array(json);
}

void json_integer(JsonWriter *json, const char *key, uint64_t value)
{
    begin_value(json, key);
    fprintf(json->out, "%" PRIu64, value);
}

void json_literal(JsonWriter *json, const char *key, const char *literal)
{
    begin_value(json, key);
    fputs(literal, json->out);
}

void json_number(JsonWriter *json, const char *key, double value)
{
    char digits[32] = "null";
    if (isfinite(value)) {
        snprintf(digits, sizeof digits, "%.15g", value);
        if (strtod(digits, NULL) != value)
            snprintf(digits, sizeof digits, "%.17g", value);
    }
    json_literal(json, key, digits);
}

void json_milliseconds(JsonWriter *json, const char *key, uint64_t ns)
{
    begin_value(json, key);
    fprintf(json->out, "%" PRIu64 ".%06" PRIu64, ns / NS_PER_MS, ns % NS_PER_MS);
}

void json_bool(JsonWriter *json, const char *key, bool value)
{
    json_literal(json, key, value ? "true" : "false");
}
