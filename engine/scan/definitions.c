/* Reads one declaration at a time. What was seen of it by its '{' says whether the braces hold a
 * function, a namespace or class to enter, or something to pass over. */
#include "engine/scan/definitions.h"

#include "engine/base/text.h"

#include <ctype.h>

typedef struct {
    const Token *start;
    const Token *name, *parameters; /* of the function that it seems to declare */
    const Token *scope_keyword;     /* namespace, class, struct or union */
    const Token *scope_name;
    bool is_static, is_data, is_enum, is_template;
    bool is_past_name; /* in base classes, member initialisers or a trailing return type */
    bool has_initialisers;
} Declaration;

typedef struct {
    size_t outer_length; /* of `qualifier` */
    bool is_class, is_template;
} Scope;

typedef struct {
    Declaration current;
    Declaration old_style; /* f(a) int a; -- which a '{' may still follow */
    ARRAY(Scope) scopes;
    Text qualifier; /* "ns::Queue::" */
    DefinitionList *definitions;
} Scanner;

static bool looks_like_macro(const Token *word)
{
    for (size_t i = 0; i < word->length; i++)
        if (islower((unsigned char)word->text[i]))
            return word->length > 2 && word->text[0] == '_' && word->text[1] == '_';
    return word->length > 1;
}

/* From a '>', back to the word before its '<'. */
static const Token *before_angles(const Token *at, const Token *start)
{
    int depth = 0;
    for (; at > start && (depth > 0 || at->kind == '>'); at--)
        depth += (at->kind == '>') - (at->kind == '<');
    return at;
}

/* Adds "A::B::" for the name in A<T>::B::name. */
static void add_qualifiers(Text *text, const Token *name, const Token *start)
{
    ARRAY(const Token *) parts = {0};
    while (name - start >= 2 && name[-1].kind == TOKEN_SCOPE) {
        name = before_angles(name - 2, start);
        if (name->kind != TOKEN_WORD || token_is_keyword(name))
            break;
        ARRAY_PUSH(&parts, name);
    }
    while (parts.count--)
        text_addf(text, "%.*s::", parts.items[parts.count]->length, parts.items[parts.count]->text);
    ARRAY_FREE(&parts);
}

static bool is_in_template(const Scanner *scanner)
{
    return scanner->current.is_template ||
           (scanner->scopes.count && ARRAY_LAST(&scanner->scopes)->is_template);
}

static void add_definition(Scanner *scanner, const Declaration *declaration, const Token *last)
{
    const Token *name = declaration->name;
    const Token *first = name > declaration->start && name[-1].kind == '~' ? name - 1 : name;
    Text text = {0};
    text_add(&text, text_string(&scanner->qualifier));
    add_qualifiers(&text, first, declaration->start);
    text_addf(&text, "%s%.*s", first == name ? "" : "~", name->length, name->text);
    if (token_is(name, "operator"))
        for (const Token *at = name + 1; at < declaration->parameters; at++)
            text_addf(&text, "%s%.*s", at->kind == TOKEN_WORD ? " " : "", at->length, at->text);
    bool is_member = scanner->scopes.count && ARRAY_LAST(&scanner->scopes)->is_class;
    ARRAY_PUSH(scanner->definitions,
               (Definition){text_take(&text), name->line, declaration->is_static && !is_member,
                            declaration->parameters, last, is_in_template(scanner)});
}

static void enter_scope(Scanner *scanner)
{
    const Declaration *declaration = &scanner->current;
    const Token *keyword = declaration->scope_keyword, *name = declaration->scope_name;
    Scope scope = {scanner->qualifier.length, keyword && !token_is(keyword, "namespace"),
                   is_in_template(scanner)};
    ARRAY_PUSH(&scanner->scopes, scope);
    if (name) {
        add_qualifiers(&scanner->qualifier, name, keyword + 1);
        text_addf(&scanner->qualifier, "%.*s::", name->length, name->text);
    }
}

/* A function-try-block goes on after its first closing brace. */
static const Token *body_end(const Token *open)
{
    const Token *end = token_closing(open);
    while (end->kind != TOKEN_END && token_is(end + 1, "catch") && end[2].kind == '(') {
        const Token *handler = token_closing(end + 2);
        if (handler->kind == TOKEN_END || handler[1].kind != '{')
            break;
        end = token_closing(handler + 1);
    }
    return end;
}

/* Each read_ function returns the last token that it used. */
static const Token *read_brace(Scanner *scanner, const Token *at)
{
    Declaration *current = &scanner->current;
    if (at == current->start && scanner->old_style.name)
        *current = scanner->old_style;
    bool is_first = at == current->start;
    bool initialises_member = current->has_initialisers && !token_is(at - 1, "try") &&
                              (at[-1].kind == TOKEN_WORD || at[-1].kind == '>');
    if (current->is_data || initialises_member)
        return token_closing(at);
    bool is_linkage = !is_first && at[-1].kind == TOKEN_LITERAL;
    if (current->name) {
        at = body_end(at);
        add_definition(scanner, current, at);
    } else if ((current->scope_keyword && !current->is_enum) || is_linkage) {
        enter_scope(scanner);
    } else {
        at = token_closing(at);
    }
    scanner->old_style = (Declaration){0};
    *current = (Declaration){.start = at + 1};
    return at;
}

/* The last name wins, but not a macro after a real name, as in `void f() LOCKS(mutex)`. */
static void offer_name(Declaration *declaration, const Token *name, const Token *parameters)
{
    if (declaration->is_past_name || declaration->is_data || token_is_keyword(name) ||
        (declaration->name && looks_like_macro(name) && !looks_like_macro(declaration->name)))
        return;
    declaration->name = name;
    declaration->parameters = parameters;
}

static const Token *read_parenthesis(Declaration *declaration, const Token *at)
{
    const Token *close = token_closing(at);
    if (close->kind == TOKEN_END)
        return at;
    if (close[1].kind == '(' && close == at + 2 && at[1].kind == TOKEN_WORD) {
        offer_name(declaration, at + 1, close + 1); /* int (name)(void) */
    } else if (at[1].kind == '*' && (close[1].kind == '(' || close[1].kind == '[')) {
        return at; /* void (*name(int))(void): the name is inside */
    } else if (at > declaration->start) {
        const Token *name = before_angles(at - 1, declaration->start);
        bool is_class_attribute =
            declaration->scope_keyword == name - 1 && close[1].kind == TOKEN_WORD;
        if (name->kind == TOKEN_WORD && !is_class_attribute)
            offer_name(declaration, name, at);
    }
    return close;
}

static const Token *read_operator(Declaration *declaration, const Token *at)
{
    const Token *parameters = at + (at[1].kind == '(' && at[2].kind == ')' ? 3 : 1);
    while (parameters->kind != TOKEN_END && !strchr("(;{}", parameters->kind))
        parameters++;
    if (parameters->kind != '(')
        return at;
    offer_name(declaration, at, parameters);
    return token_closing(parameters);
}

static const Token *read_word(Declaration *declaration, const Token *at)
{
    if (token_is(at, "operator"))
        return read_operator(declaration, at);
    if (token_is_one_of(at, " public private protected ") && at[1].kind == ':') {
        *declaration = (Declaration){.start = at + 2};
        return at + 1;
    }
    if (declaration->is_past_name)
        return at;
    if (token_is_one_of(at, " namespace class struct union enum ")) {
        bool follows_macro = declaration->name && looks_like_macro(declaration->name);
        declaration->name = follows_macro ? NULL : declaration->name;
        declaration->is_enum = declaration->is_enum || token_is(at, "enum");
        declaration->scope_keyword = at;
        declaration->scope_name = NULL;
    } else if (token_is(at, "template")) {
        declaration->is_template = true;
    } else if (token_is(at, "static")) {
        declaration->is_static = true;
    } else if (declaration->scope_keyword && at[1].kind != '(' && !token_is(at, "final")) {
        declaration->scope_name = at;
    } else if (declaration->scope_name && token_is(declaration->scope_keyword, "namespace")) {
        declaration->is_past_name = true; /* namespace std VISIBILITY(default) */
    }
    return at;
}

static void end_declaration(Scanner *scanner, const Token *at)
{
    const Declaration *current = &scanner->current;
    if (current->name && token_closing(current->parameters) + 1 < at)
        scanner->old_style = *current;
    if (at->kind == '}' && scanner->scopes.count)
        text_truncate(&scanner->qualifier,
                      scanner->scopes.items[--scanner->scopes.count].outer_length);
    scanner->current = (Declaration){.start = at + 1};
}

static const Token *read_token(Scanner *scanner, const Token *at)
{
    Declaration *current = &scanner->current;
    switch (at->kind) {
    case TOKEN_WORD:
        return read_word(current, at);
    case '(':
        return read_parenthesis(current, at);
    case '{':
        return read_brace(scanner, at);
    case '[':
        return token_closing(at);
    case '<':
        return token_closing_angle(at) ? token_closing_angle(at) : at;
    case '=':
        current->is_data = current->is_data || !current->is_past_name;
        return at;
    case ':':
    case TOKEN_ARROW:
        current->has_initialisers = at->kind == ':' && current->name;
        current->is_past_name = true;
        return at;
    case ';':
    case '}':
        end_declaration(scanner, at);
        return at;
    default:
        return at;
    }
}

void definitions_find(const TokenList *code, DefinitionList *definitions)
{
    Scanner scanner = {.current.start = code->items, .definitions = definitions};
    for (const Token *at = code->items; at < ARRAY_LAST(code); at++)
        at = read_token(&scanner, at);
    ARRAY_FREE(&scanner.scopes);
    text_free(&scanner.qualifier);
}

void definitions_free(DefinitionList *definitions)
{
    ARRAY_EACH(definition, definitions)
        free(definition->name);
    ARRAY_FREE(definitions);
}
