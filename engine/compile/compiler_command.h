/* The compiler of a user's own build, as a command line such as "ccache gcc -m32". */
#ifndef ENGINE_COMPILE_COMPILER_COMMAND_H
#define ENGINE_COMPILE_COMPILER_COMMAND_H

#include "engine/base/text.h"

typedef struct {
    StringList words;
    char *version; /* the first line that it prints, or NULL if it does not run */
    bool is_clang;
} CompilerCommand;

/* A NULL command is $CC, else cc. No shell reads it. Free the result either way. */
bool compiler_command_detect(CompilerCommand *compiler, const char *command, Error *error);
void compiler_command_free(CompilerCommand *compiler);

#endif
