#include "engine/query/where.h"

#include <ctype.h>
#include <math.h>

/* The longer of two that begin alike comes first. */
static const struct {
    const char *sign;
    Relation relation;
} signs[] = {{"==", IS_EQUAL},    {"!=", IS_NOT_EQUAL}, {"<=", IS_AT_MOST},
             {">=", IS_AT_LEAST}, {"=~", IS_MATCHED},   {"=", IS_EQUAL},
             {"<", IS_LESS},      {">", IS_MORE},       {"~", IS_MATCHED}};

static char *trimmed(const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    return string_copy_bytes(start, (size_t)(end - start));
}

static void read_operand(Where *where, const char *text)
{
    char *word = trimmed(text, text + strlen(text)), *end;
    size_t length = strlen(word);
    bool is_quoted = length >= 2 && strchr("\"'", *word) && word[length - 1] == *word;
    where->text = is_quoted ? string_copy_bytes(word + 1, length - 2) : string_copy(word);
    where->number = strtold(word, &end);
    where->has_number = length && !*end && !isnan(where->number);
    free(word);
}

bool where_parse(Where *where, const char *text, Error *error)
{
    *where = (Where){0};
    const char *at = text;
    while (*at && !strchr("=!<>~", *at))
        at += string_starts_with(at, "->") ? 2 : 1;
    size_t i = 0;
    while (i < COUNT_OF(signs) && !string_starts_with(at, signs[i].sign))
        i++;
    where->name = trimmed(text, at);
    if (i == COUNT_OF(signs) || !*where->name) {
        error_set(error, ERROR_USAGE, "'%s' is not a condition", text);
        return error_hint(error, "write one as 'size>100', 'path=/a' or 'path~^/api', in quotes "
                                 "so that the shell leaves it alone");
    }
    where->relation = signs[i].relation;
    read_operand(where, at + strlen(signs[i].sign));
    if (where->relation == IS_MATCHED)
        return (where->regex = regex_compile(where->text, REGEX_EXACT_CASE, error)) != NULL;
    if (where->relation <= IS_NOT_EQUAL || where->has_number)
        return true;
    error_set(error, ERROR_USAGE, "in '%s', '%s' is not a number", text, where->text);
    return error_hint(error, "compare texts with =, != or ~, and give each condition by itself");
}

void where_free(Where *where)
{
    free(where->name);
    free(where->text);
    regex_free(where->regex);
}

/* A zone's text may be a number too. */
static bool number_of(const Argument *value, long double *number)
{
    *number = value->number;
    if (argument_has_number(value))
        return true;
    char *end;
    *number = strtold(value->text, &end);
    return *value->text && !*end && !isnan(*number);
}

bool where_holds(const Where *where, const CallValues *values)
{
    const Argument *value = call_values_find(values, where->name);
    if (!value || (value->kind == ARGUMENT_MISSING && !string_equal(value->text, where->text)))
        return false;
    if (where->relation == IS_MATCHED)
        return regex_matches(where->regex, value->text);
    if (where->relation <= IS_NOT_EQUAL) {
        bool is_equal = where->has_number && argument_has_number(value)
                            ? value->number == where->number
                            : string_equal(value->text, where->text);
        return is_equal == (where->relation == IS_EQUAL);
    }
    long double number;
    if (!number_of(value, &number))
        return false;
    if (number == where->number)
        return where->relation == IS_AT_MOST || where->relation == IS_AT_LEAST;
    return (number < where->number) == (where->relation <= IS_AT_MOST);
}

bool wheres_hold(const Wheres *wheres, const CallNotes *notes)
{
    if (!wheres || !wheres->count)
        return true;
    CallValues values = call_values(notes);
    bool holds = true;
    ARRAY_EACH(where, wheres)
        holds = holds && where_holds(where, &values);
    call_values_free(&values);
    return holds;
}
