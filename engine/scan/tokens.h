/* Splits C or C++ into words and punctuation without running the preprocessor. Comments, literals
 * and directives leave nothing behind that could unbalance a brace. */
#ifndef ENGINE_SCAN_TOKENS_H
#define ENGINE_SCAN_TOKENS_H

#include "engine/base/array.h"

#include <stdbool.h>
#include <stdint.h>

/* Any other punctuation is its own character. */
enum {
    TOKEN_END = 0,
    TOKEN_WORD = 'w',
    TOKEN_LITERAL = 'l',
    TOKEN_SCOPE = 's', /* :: */
    TOKEN_ARROW = 'a',
};

typedef struct {
    const char *text; /* in the source */
    uint32_t line;
    uint16_t length;
    char kind;
} Token;

typedef ARRAY(Token) TokenList;

/* Each list ends in TOKEN_END. */
typedef struct {
    TokenList code;
    TokenList macros; /* for each #define: its name, the rest, and a TOKEN_END */
} Tokens;

/* Every branch of an #if is kept, except `#if 0`, and those after one that leaves a bracket open
 * or closes one. The source must outlive the result. */
void tokens_read(Tokens *tokens, const char *source);
void tokens_free(Tokens *tokens);

bool token_is(const Token *token, const char *word);
/* `words` has a space before and after each word. */
bool token_is_one_of(const Token *token, const char *words);
/* A keyword that can stand before '(' and names no function. */
bool token_is_keyword(const Token *token);
/* The bracket that closes `open`, or the TOKEN_END. */
const Token *token_closing(const Token *open);
/* The '>' that closes the template arguments at `open`, or NULL if it is a comparison. */
const Token *token_closing_angle(const Token *open);

#endif
