/* A GCC or Clang command line, read as the compiler driver would read it. */
#ifndef ENGINE_COMPILE_INVOCATION_H
#define ENGINE_COMPILE_INVOCATION_H

#include "engine/base/text.h"

/* Where the driver stops, earliest first. */
typedef enum {
    STAGE_QUERY,      /* --version, -print-*, or no input: nothing is built */
    STAGE_PREPROCESS, /* -E, -M, -fsyntax-only */
    STAGE_ASSEMBLY,   /* -S */
    STAGE_OBJECT,     /* -c, or only headers or a module to precompile */
    STAGE_LINK,
} Stage;

typedef enum {
    WORD_OPTION,
    WORD_STAGE,      /* -c, -S */
    WORD_OUTPUT,     /* -o FILE */
    WORD_LANGUAGE,   /* -x LANGUAGE */
    WORD_DEPENDENCY, /* -MD and its kin */
    WORD_LIBRARY,    /* -lNAME */
    WORD_SOURCE,     /* C or C++; the inputs start here */
    WORD_HEADER,
    WORD_OTHER_INPUT, /* an object, an archive, assembly */
} WordRole;

/* An option's separate value is a word of its own, with the option's role. */
typedef struct {
    const char *text;
    WordRole role;
    const char *language; /* of an input: the -x in force, or NULL */
} Word;

typedef struct {
    StringList compiler; /* wrappers such as ccache, then the compiler itself */
    StringList expanded; /* the arguments, with response files read */
    ARRAY(Word) words;
    StringList target_flags; /* those that choose the machine, the ABI or the system headers */
    Stage stage;
    const char *output; /* NULL without -o */
    size_t source_count, header_count;
    bool has_debug_info; /* enough for functions, lines and inlined calls */
    bool is_shared, is_relocatable;
    bool has_default_libraries, names_libc;
} Invocation;

/* `command` starts with the compiler, or a wrapper before it, and ends in NULL. */
void invocation_parse(Invocation *invocation, char *const *command);
void invocation_free(Invocation *invocation);

/* Whether `word` is in `list`, whose entries are parted by spaces. A final * makes one a prefix. */
bool word_is_among(const char *word, const char *list);
bool invocation_has(const Invocation *invocation, const char *list);
/* The file that compiling `source` writes, or that linking does. */
char *invocation_output_of(const Invocation *invocation, const char *source);
/* What -x calls that source once it is preprocessed: "cpp-output" for C. */
const char *invocation_preprocessed_language(const Invocation *invocation, const Word *source);

/* Adds the words of a response file's text: blanks part them, quotes and backslashes join them. */
void response_file_split(const char *text, StringList *words);

#endif
