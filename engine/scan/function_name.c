#include "engine/scan/function_name.h"

#include "engine/base/text.h"
#include "engine/base/utf8.h"
#include "engine/symbols/names.h"

char *function_full_name(const char *symbol_or_name)
{
    const char *clone = strstr(symbol_or_name, " [clone ");
    return clone ? string_copy_bytes(symbol_or_name, (size_t)(clone - symbol_or_name))
                 : symbol_display_name(symbol_or_name);
}

/* Past the bracket that closes the one at `at`. Angles inside other brackets may be operators. */
static const char *skip_brackets(const char *at)
{
    int angles = 0, others = 0;
    do {
        if (strchr("([{", *at))
            others++;
        else if (strchr(")]}", *at))
            others--;
        else if (others == 0)
            angles += (*at == '<') - (*at == '>');
        at++;
    } while (*at && (angles > 0 || others > 0));
    return at;
}

static bool starts_operator(const char *name, const char *at)
{
    return string_starts_with(at, "operator") && !is_identifier_byte(at[8]) &&
           (at == name || !is_identifier_byte(at[-1]));
}

static void add_operator(Text *plain, const char *at)
{
    const char *end = at + strlen("operator");
    if (string_starts_with(end, "()") || string_starts_with(end, "[]"))
        end += 2;
    else if (*end == ' ' || *end == '"')
        end += strcspn(end, "(<");
    else if (*end == '<' || string_starts_with(end, ">"))
        end += strcspn(end, "( ");
    else
        end += strcspn(end, "(<[ ");
    text_add_bytes(plain, at, (size_t)(end - at));
}

char *function_plain_name(const char *full_name)
{
    static const char unnamed[] = "(anonymous namespace)::";
    Text plain = {0};
    for (const char *at = full_name; *at;) {
        if (string_starts_with(at, unnamed)) {
            at += strlen(unnamed);
        } else if (starts_operator(full_name, at)) {
            add_operator(&plain, at);
            break;
        } else if (*at == '(' && plain.length && strcmp(plain.data, "decltype") != 0) {
            break;
        } else if (strchr("(<[", *at)) {
            at = skip_brackets(at);
        } else if (*at == '@' && plain.length) {
            for (at++; is_identifier_byte(*at) || *at == '.';)
                at++; /* the C++20 module that it belongs to */
        } else if (*at == '{') {
            const char *end = skip_brackets(at);
            text_add_bytes(&plain, at, (size_t)(end - at));
            at = end;
        } else if (*at == ' ' || *at == '*' || *at == '&') {
            text_truncate(&plain, 0); /* that was the return type */
            at++;
        } else {
            text_add_char(&plain, *at++);
        }
    }
    if (plain.length && !strpbrk(plain.data, " :"))
        text_truncate(&plain, strcspn(plain.data, ".")); /* work._omp_fn.0 */
    if (!plain.length)
        text_add(&plain, full_name);
    return text_take(&plain);
}

bool plain_name_ends_with(const char *plain_name, const char *tail)
{
    if (string_starts_with(tail, "::"))
        return strcmp(plain_name, tail + 2) == 0;
    if (!string_ends_with(plain_name, tail))
        return false;
    size_t before = strlen(plain_name) - strlen(tail);
    return before == 0 || plain_name[before - 1] == ':';
}

const char *plain_name_last_part(const char *plain_name)
{
    const char *last = plain_name;
    for (const char *at; !starts_operator(last, last) && (at = strstr(last, "::"));)
        last = at + 2;
    return last;
}
