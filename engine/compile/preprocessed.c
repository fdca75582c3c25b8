/* One pass over the tokens notes each `naked` within an attribute, and each name outside braces
 * that a parameter list follows. The names before a body are those that the unit defines.
 *
 * `naked` gets no_instrument_function beside it. A name that the program defines is moved out of
 * any system header that declares it, by a line marker on either side. Taking too many names for
 * functions is harmless, since a marker changes nothing but a place. */
#include "engine/compile/preprocessed.h"

#include "engine/base/string_pool.h"
#include "engine/base/utf8.h"
#include "engine/compile/invocation.h"

#include <ctype.h>

static const char not_functions[] =
    "void char short int long float double signed unsigned const sizeof asm __asm* typeof "
    "__typeof* "
    "__attribute* __alignof* _Align* _Atomic _Static_assert static_assert alignas __builtin*";

typedef struct {
    const char *start;
    size_t length;
    const char *file; /* the quoted name in the last line marker */
    unsigned long line;
    bool is_system;
} Token;

typedef struct {
    Token token;
    const char *attribute; /* to put before a `naked`; NULL for a function's name */
} Spot;

typedef struct {
    Token now, earlier[3]; /* the nearest first */
    int braces, brackets;
    int attribute_level; /* of the brackets that an attribute opened, else 0 */
    ARRAY(Spot) spots;
    size_t declaration_start; /* the first spot of the last declaration that has any */
    bool declaration_has_ended;
    StringPool defined;
} Reader;

static bool is(const Token *token, const char *text)
{
    return token->length == strlen(text) && strncmp(token->start, text, token->length) == 0;
}

static const char *end_of_literal(const char *quote)
{
    const char *at = quote + 1;
    while (*at && *at != *quote && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at + (*at == *quote);
}

static const char *end_of_raw_string(const char *quote)
{
    char *closing = string_format(")%.*s\"", (int)strcspn(quote + 1, "(\n"), quote + 1);
    const char *end = strstr(quote, closing);
    end = end ? end + strlen(closing) : end_of_literal(quote);
    free(closing);
    return end;
}

static const char *end_of_token(const char *start)
{
    if (*start == '"' || *start == '\'')
        return end_of_literal(start);
    const char *at = start;
    while (is_identifier_byte(*at) || (*at == '\'' && isdigit((unsigned char)*start)))
        at++;
    if (at == start)
        return at + 1;
    return *at == '"' && at[-1] == 'R' && at - start <= 3 ? end_of_raw_string(at) : at;
}

/* A marker reads `# 12 "stdlib.h" 1 3 4`, where 3 says that it is a system header. */
static const char *read_directive(Token *now, const char *at)
{
    const char *end = strchrnul(at, '\n');
    char *file = NULL;
    unsigned long line = at[1] == ' ' ? strtoul(at + 1, &file, 10) : 0;
    if (file && string_starts_with(file, " \"") && file < end) {
        const char *flags = end_of_literal(file + 1);
        now->file = file + 1;
        now->line = line - 1;
        now->is_system = flags < end && memchr(flags, '3', (size_t)(end - flags));
    }
    return end;
}

static bool advance(Reader *reader)
{
    Token *now = &reader->now;
    memmove(reader->earlier + 1, reader->earlier, 2 * sizeof *now);
    reader->earlier[0] = *now;
    const char *at = now->start + now->length;
    while (isspace((unsigned char)*at) || *at == '#') {
        now->line += *at == '\n';
        at = *at == '#' ? read_directive(now, at) : at + 1;
    }
    now->start = at;
    now->length = *at ? (size_t)(end_of_token(at) - at) : 0;
    return *at;
}

static void follow_attributes(Reader *reader)
{
    const Token *now = &reader->now, *last = &reader->earlier[0];
    if (is(now, "(") || is(now, "[")) {
        reader->brackets++;
        if (!reader->attribute_level &&
            (is(now, "[") ? is(last, "[") : is(last, "__attribute__") || is(last, "__attribute")))
            reader->attribute_level = reader->brackets;
    } else if (is(now, ")") || is(now, "]")) {
        if (reader->brackets-- == reader->attribute_level)
            reader->attribute_level = 0;
    } else if (reader->attribute_level && (is(now, "naked") || is(now, "__naked__"))) {
        bool is_scoped = is(last, ":") && is(&reader->earlier[1], ":");
        ARRAY_PUSH(&reader->spots, (Spot){*now, is_scoped ? "__no_instrument_function__, gnu::"
                                                          : "__no_instrument_function__, "});
    }
}

static void note_name(Reader *reader, const Token *name)
{
    char *word = string_copy_bytes(name->start, name->length);
    if (is_identifier_byte(*word) && !word_is_among(word, not_functions)) {
        if (reader->declaration_has_ended)
            reader->declaration_start = reader->spots.count;
        reader->declaration_has_ended = false;
        ARRAY_PUSH(&reader->spots, (Spot){*name});
    }
    free(word);
}

/* The parameters of an old-style definition end in a semicolon. */
static void note_body(Reader *reader)
{
    if (is(&reader->earlier[0], ")") || is(&reader->earlier[0], ";")) {
        for (size_t i = reader->declaration_start; i < reader->spots.count; i++) {
            const Token *name = &reader->spots.items[i].token;
            if (!name->is_system)
                string_pool_id(&reader->defined, name->start, name->length);
        }
    }
    reader->declaration_has_ended = true;
}

static void follow_functions(Reader *reader)
{
    const Token *now = &reader->now, *earlier = reader->earlier;
    if (is(now, "{") && reader->braces++ == 0)
        note_body(reader);
    reader->braces -= is(now, "}");
    if (reader->braces > 0 || reader->attribute_level)
        return;
    reader->declaration_has_ended |= is(now, ";");
    /* A name may stand in brackets, as in `(getc)(FILE *)`. In `size_t (*read)()` it is a type. */
    if (is(now, "("))
        note_name(reader, is(&earlier[0], ")") && is(&earlier[2], "(") ? &earlier[1] : &earlier[0]);
    else if (is(now, "*") && is(&earlier[0], "(") && reader->spots.count &&
             ARRAY_LAST(&reader->spots)->token.start == earlier[1].start)
        reader->spots.count--;
}

/* Returns the text that is still to be added. */
static const char *mend(const Reader *reader, const Spot *spot, const char *rest, Text *result)
{
    const Token *token = &spot->token;
    if (token->start < rest ||
        (!spot->attribute && (!token->is_system || string_pool_find(&reader->defined, token->start,
                                                                    token->length) == NO_ID)))
        return rest;
    text_add_bytes(result, rest, (size_t)(token->start - rest));
    if (spot->attribute)
        text_addf(result, "%s%.*s", spot->attribute, (int)token->length, token->start);
    else
        text_addf(result, "\n# 1 \"<declared>\"\n%.*s\n# %lu %.*s 3\n", (int)token->length,
                  token->start, token->line, (int)(end_of_literal(token->file) - token->file),
                  token->file);
    return token->start + token->length;
}

bool preprocessed_mend(const char *text, bool moves_declarations, Text *result)
{
    Reader reader = {.now = {text}, .earlier = {{text}, {text}, {text}}};
    bool is_worth_reading = moves_declarations || strstr(text, "naked");
    while (is_worth_reading && advance(&reader)) {
        follow_attributes(&reader);
        if (moves_declarations)
            follow_functions(&reader);
    }
    const char *rest = text;
    ARRAY_EACH(spot, &reader.spots)
        rest = mend(&reader, spot, rest, result);
    text_add(result, rest);
    ARRAY_FREE(&reader.spots);
    string_pool_free(&reader.defined);
    return rest != text;
}
