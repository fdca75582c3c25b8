#include "engine/scan/tokens.h"

#include "engine/base/text.h"
#include "engine/base/utf8.h"

#include <ctype.h>

typedef struct {
    int depth_at_start;
    bool is_skipped; /* this branch */
    bool is_settled; /* no later branch is read */
} Conditional;

typedef struct {
    const char *at;
    uint32_t line;
    int depth; /* of braces and parentheses */
    ARRAY(Conditional) conditionals;
    Tokens *tokens;
} Lexer;

static void advance_to(Lexer *lexer, const char *end)
{
    for (; lexer->at < end; lexer->at++)
        lexer->line += *lexer->at == '\n';
}

static const char *after(const char *from, const char *terminator)
{
    const char *found = strstr(from, terminator);
    return found ? found + strlen(terminator) : from + strlen(from);
}

static size_t splice_length(const char *at)
{
    if (at[0] != '\\')
        return 0;
    return at[1] == '\n' ? 2 : at[1] == '\r' && at[2] == '\n' ? 3 : 0;
}

/* Stops at a line end. */
static void skip_blanks(Lexer *lexer)
{
    for (;;) {
        const char *at = lexer->at;
        if (at[0] == '/' && at[1] == '*') {
            at = after(at + 2, "*/");
        } else if (at[0] == '/' && at[1] == '/') {
            while (*at && *at != '\n')
                at += MAX(splice_length(at), 1);
        } else if (splice_length(at)) {
            at += splice_length(at);
        } else if (*at != '\n' && isspace((unsigned char)*at)) {
            at++;
        } else {
            return;
        }
        advance_to(lexer, at);
    }
}

/* An apostrophe in prose, as in #error or a skipped branch, ends with its line. */
static const char *quoted_end(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += splice_length(at) ? splice_length(at) : at[0] == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

static const char *raw_string_end(const char *quote)
{
    size_t length = strcspn(quote + 1, "( \n");
    if (quote[1 + length] != '(')
        return quoted_end(quote);
    char *terminator = string_format(")%.*s\"", (int)length, quote + 1);
    const char *end = after(quote + 1 + length, terminator);
    free(terminator);
    return end;
}

static const char *token_end(const char *at, char *kind)
{
    const char *end = at;
    *kind = TOKEN_LITERAL;
    if (isdigit((unsigned char)*at)) {
        while (is_identifier_byte(*end) || *end == '.' ||
               (*end == '\'' && is_identifier_byte(end[1])))
            end++;
        return end;
    }
    if (*at == '"' || *at == '\'')
        return quoted_end(at);
    while (is_identifier_byte(*end))
        end++;
    if (end > at && *end == '"' && end[-1] == 'R' && end - at <= 3)
        return raw_string_end(end);
    if (end > at)
        *kind = TOKEN_WORD;
    else if (at[0] == ':' && at[1] == ':')
        *kind = TOKEN_SCOPE;
    else if (at[0] == '-' && at[1] == '>')
        *kind = TOKEN_ARROW;
    else
        *kind = *at;
    return end > at ? end : at + 1 + (*kind == TOKEN_SCOPE || *kind == TOKEN_ARROW);
}

/* TOKEN_END at the end of the line, which it does not pass. */
static Token next_in_line(Lexer *lexer)
{
    skip_blanks(lexer);
    Token token = {.text = lexer->at, .line = lexer->line};
    if (*lexer->at && *lexer->at != '\n') {
        advance_to(lexer, token_end(lexer->at, &token.kind));
        token.length = (uint16_t)MIN(lexer->at - token.text, UINT16_MAX);
    }
    return token;
}

static bool is_skipping(const Lexer *lexer)
{
    return lexer->conditionals.count && ARRAY_LAST(&lexer->conditionals)->is_skipped;
}

static void follow_conditional(Lexer *lexer, const Token *name, const Token *first)
{
    bool is_never = first->length == 1 && first->text[0] == '0';
    if (token_is_one_of(name, " if ifdef ifndef ")) {
        bool is_inside_skipped = is_skipping(lexer);
        ARRAY_PUSH(&lexer->conditionals,
                   (Conditional){lexer->depth, is_inside_skipped || is_never, is_inside_skipped});
    } else if (lexer->conditionals.count && token_is(name, "endif")) {
        lexer->conditionals.count--;
    } else if (lexer->conditionals.count && token_is_one_of(name, " else elif elifdef elifndef ")) {
        Conditional *open = ARRAY_LAST(&lexer->conditionals);
        open->is_settled = open->is_settled || lexer->depth != open->depth_at_start;
        open->is_skipped = open->is_settled || is_never;
    }
}

static void read_directive(Lexer *lexer)
{
    Token name = next_in_line(lexer), token = next_in_line(lexer);
    follow_conditional(lexer, &name, &token);
    bool is_kept = token_is(&name, "define") && token.kind == TOKEN_WORD && !is_skipping(lexer);
    for (;; token = next_in_line(lexer)) {
        if (is_kept)
            ARRAY_PUSH(&lexer->tokens->macros, token);
        if (token.kind == TOKEN_END)
            return;
    }
}

static void read_line(Lexer *lexer)
{
    Token token = next_in_line(lexer);
    if (token.kind == '#') {
        read_directive(lexer);
        return;
    }
    for (; token.kind != TOKEN_END; token = next_in_line(lexer)) {
        if (is_skipping(lexer))
            continue;
        lexer->depth += token.kind == '{' || token.kind == '(';
        lexer->depth -= token.kind == '}' || token.kind == ')';
        ARRAY_PUSH(&lexer->tokens->code, token);
    }
}

void tokens_read(Tokens *tokens, const char *source)
{
    *tokens = (Tokens){0};
    Lexer lexer = {.at = source, .line = 1, .tokens = tokens};
    lexer.at += string_starts_with(source, "\xef\xbb\xbf") ? 3 : 0;
    while (*lexer.at) {
        read_line(&lexer);
        advance_to(&lexer, lexer.at + (*lexer.at == '\n'));
    }
    Token end = {.text = lexer.at, .line = lexer.line};
    ARRAY_PUSH(&tokens->code, end);
    ARRAY_PUSH(&tokens->macros, end);
    ARRAY_FREE(&lexer.conditionals);
}

void tokens_free(Tokens *tokens)
{
    ARRAY_FREE(&tokens->code);
    ARRAY_FREE(&tokens->macros);
}

bool token_is(const Token *token, const char *word)
{
    return token->kind == TOKEN_WORD && strncmp(token->text, word, token->length) == 0 &&
           word[token->length] == '\0';
}

bool token_is_one_of(const Token *token, const char *words)
{
    if (token->kind != TOKEN_WORD)
        return false;
    for (const char *at = words; (at = strchr(at + 1, token->text[0]));)
        if (at[-1] == ' ' && strncmp(at, token->text, token->length) == 0 &&
            at[token->length] == ' ')
            return true;
    return false;
}

bool token_is_keyword(const Token *token)
{
    return token_is_one_of(
        token, " if for while switch return sizeof catch else do case defined void char short int"
               " long float double signed unsigned bool const volatile auto typeof __typeof__"
               " __typeof decltype noexcept throw requires explicit alignas alignof _Alignas"
               " _Alignof _Atomic _Generic _Pragma __attribute__ __attribute __declspec asm __asm__"
               " __asm static_assert _Static_assert ");
}

const Token *token_closing(const Token *open)
{
    char opening = open->kind, closing = opening == '(' ? ')' : opening == '[' ? ']' : '}';
    const Token *at = open;
    for (int depth = 0; at->kind != TOKEN_END; at++) {
        depth += (at->kind == opening) - (at->kind == closing);
        if (depth == 0)
            break;
    }
    return at;
}

const Token *token_closing_angle(const Token *open)
{
    enum {
        LONGEST_ARGUMENTS = 256
    };
    int angles = 0, brackets = 0;
    for (const Token *at = open; at < open + LONGEST_ARGUMENTS; at++) {
        brackets += (at->kind == '(') - (at->kind == ')');
        if (at->kind == TOKEN_END || at->kind == ';' || brackets < 0)
            return NULL;
        if (brackets == 0)
            angles += (at->kind == '<') - (at->kind == '>');
        if (angles == 0)
            return at;
    }
    return NULL;
}
