/* Selection under Clang. It marks each function that is to get hooks with attributes, and adds the
 * calls later. Taking the marks off in between gives the very code of a plain build. */
#ifndef ENGINE_COMPILE_LLVM_IR_H
#define ENGINE_COMPILE_LLVM_IR_H

#include "engine/base/text.h"

typedef struct {
    /* `file` is NULL for a function that has no debug info. */
    bool (*keeps_hooks)(void *context, const char *symbol, const char *file);
    void *context;
} HookFilter;

/* Adds `text`, a module of IR, to `result` with the other functions unmarked. */
void llvm_ir_filter_hooks(const char *text, HookFilter filter, Text *result);

#endif
