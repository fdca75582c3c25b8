/* A stand-in for the assembler, which passes the compiler's output through tail_calls.h and
 * entry_room.h. It is a script named `as` in a folder that -B names, and so works under ccache and
 * at an LTO link. */
#ifndef ENGINE_COMPILE_ASSEMBLER_ASSEMBLER_H
#define ENGINE_COMPILE_ASSEMBLER_ASSEMBLER_H

#include "engine/compile/compiler.h"
#include "engine/compile/invocation.h"

/* Adds the flags that decide what becomes of tail calls. */
bool assembler_add_flags(const Compiler *compiler, const Invocation *invocation,
                         bool has_binary_hooks, StringList *command, Error *error);

/* `words` are what the script gives: the real assembler's command, "--", and the arguments from the
 * compiler. Sets `command` to what must be run instead, and may replace stdin for it. */
bool assembler_prepare(const StringList *words, StringList *command, Error *error);

#endif
