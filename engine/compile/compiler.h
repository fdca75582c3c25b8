/* What a compiler is and can do. Asking takes tens of milliseconds, so the answer is kept under
 * $CALLSIGHT_HOME until the compiler's file changes. */
#ifndef ENGINE_COMPILE_COMPILER_H
#define ENGINE_COMPILE_COMPILER_H

#include "engine/base/text.h"

#include <stdint.h>

typedef enum {
    COMPILER_GCC,
    COMPILER_CLANG,
} CompilerFamily;

typedef struct {
    StringList command; /* the compiler and its target flags */
    uint64_t identity;  /* of the compiler's file and of those flags */
    CompilerFamily family;
    bool has_binary_hooks;
    bool takes_our_assembler;  /* see assembler/assembler.h */
    bool maps_file_macro;      /* it has -ffile-prefix-map */
    StringList system_folders; /* where it looks for <headers> */
} Compiler;

/* `target_flags` may be NULL. Fails with ERROR_NOT_FOUND if there is no such program, and with
 * ERROR_UNSUPPORTED if it does not answer as GCC or Clang would. Free the result either way. */
bool compiler_probe(Compiler *compiler, const char *program, const StringList *target_flags,
                    Error *error);
void compiler_free(Compiler *compiler);

#endif
