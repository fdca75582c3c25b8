/* Drops the bulk of a demangled C++ name. It only follows brackets, and accepts any text. */
#include "engine/query/names.h"

#include "engine/base/utf8.h"

#define ANONYMOUS "(anonymous namespace)::"

/* The bracket that closes the one at `at`, or the end of the string. */
static const char *group_end(const char *at)
{
    int brackets = 0, angles = 0;
    for (; *at; at++) {
        if (strchr("({[", *at))
            brackets++;
        else if (strchr(")}]", *at))
            brackets--;
        else if (!brackets)
            angles += (*at == '<') - (*at == '>');
        if (brackets <= 0 && angles <= 0)
            break;
    }
    return at;
}

static const char *after_group(const char *at)
{
    const char *end = group_end(at);
    return end + (*end != '\0');
}

static const char *add_template(Text *out, const char *at, int depth);

/* Types, without their scopes and without the arguments that are nearly always the default. */
static void add_types(Text *out, const char *at, const char *end, int depth)
{
    size_t name_start = out->length;
    while (at < end) {
        if (string_starts_with(at, "basic_string<char,")) {
            text_add(out, "string");
            at = after_group(strchr(at, '<'));
        } else if (string_starts_with(at, ", std::allocator<") ||
                   string_starts_with(at, ", std::default_delete<")) {
            at = after_group(strchr(at, '<'));
        } else if (string_starts_with(at, ANONYMOUS)) {
            at += strlen(ANONYMOUS);
        } else if (string_starts_with(at, "::")) {
            text_truncate(out, name_start);
            at += 2;
        } else if (*at == '<') {
            at = add_template(out, at, depth);
        } else {
            if (*at != ' ' || at + 1 != end)
                text_add_char(out, *at);
            if (!is_identifier_byte(*at++))
                name_start = out->length;
        }
    }
}

static const char *add_template(Text *out, const char *at, int depth)
{
    text_add_char(out, '<');
    if (depth > 0)
        add_types(out, at + 1, group_end(at), depth - 1);
    else
        text_add(out, "…");
    text_add_char(out, '>');
    return after_group(at);
}

/* "operator<<", "operator()", "operator new[]", "operator bool": their symbols are no brackets. */
static const char *add_operator(Text *out, const char *at)
{
    const char *symbol = at + strlen("operator"), *end;
    if (string_starts_with(symbol, "\"\"")) {
        const char *suffix = symbol + 2 + (symbol[2] == ' ');
        size_t length = strcspn(suffix, "(<[ ");
        text_addf(out, "operator\"\"%.*s", (int)length, suffix);
        return suffix + length;
    }
    if (string_starts_with(symbol, "()") || string_starts_with(symbol, "[]"))
        end = symbol + 2;
    else if (*symbol == ' ')
        end = symbol + strcspn(symbol, "(");
    else
        end = symbol + strspn(symbol, "+-*/%^&|~!=,");
    if (end == symbol || end[-1] == '-')
        end += strspn(end, *end == '<' ? "<=" : ">=*");
    if (string_starts_with(symbol, "<=>"))
        end = symbol + 3;
    text_add(out, "operator");
    if (*symbol == ' ')
        add_types(out, symbol, end, 0);
    else
        text_add_bytes(out, symbol, end - symbol);
    return end + string_starts_with(end, " <");
}

static const char *add_parameters(Text *out, const char *at, int depth, bool is_wanted)
{
    const char *qualifiers = after_group(at), *end = qualifiers;
    static const char *const known[] = {" const", " volatile", " &&", " &"};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (string_starts_with(end, known[i]) && !is_identifier_byte(end[strlen(known[i])]))
            end += strlen(known[i]);
    if (is_wanted) {
        add_types(out, at, qualifiers, depth);
        text_add_bytes(out, qualifiers, end - qualifiers);
    }
    return end;
}

/* "{lambda(int)#2}" becomes "{lambda#2}". */
static const char *add_braces(Text *out, const char *at)
{
    const char *end = after_group(at);
    while (at < end) {
        if (*at == '(')
            at = after_group(at);
        else
            text_add_char(out, *at++);
    }
    return at;
}

char *name_abridged(const char *name, int template_depth, bool with_parameters)
{
    if (!strpbrk(name, "(<") && !strstr(name, "::"))
        return string_copy(name);
    Text out = {0};
    for (const char *at = name; *at;) {
        if (string_starts_with(at, ANONYMOUS)) {
            at += strlen(ANONYMOUS);
        } else if (string_starts_with(at, "__cxx11::")) {
            at += strlen("__cxx11::");
        } else if (string_starts_with(at, "operator") &&
                   !is_identifier_byte(at[strlen("operator")]) &&
                   (at == name || !is_identifier_byte(at[-1]))) {
            at = add_operator(&out, at);
        } else if (string_starts_with(at, "[abi:") || string_starts_with(at, " [")) {
            at = after_group(at + (*at == ' '));
        } else if (*at == '<') {
            at = add_template(&out, at, template_depth);
        } else if (*at == '(') {
            at = add_parameters(&out, at, MAX(template_depth - 1, 0), with_parameters);
        } else if (*at == '{') {
            at = add_braces(&out, at);
        } else if (*at++ == ' ') {
            text_truncate(&out, 0); /* all before it was the return type */
        } else {
            text_add_char(&out, at[-1]);
        }
    }
    if (!out.length)
        text_add(&out, name);
    return text_take(&out);
}

char *name_shortened(const char *name)
{
    return name_abridged(name, 0, false);
}
