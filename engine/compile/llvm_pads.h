/* Clang's source hooks are skipped by an exception, and once functions are inlined the stack cannot
 * show which of them it has left. So each landing pad is made to name its function, by a call of
 * the exit hook with no function and its own as the caller. */
#ifndef ENGINE_COMPILE_LLVM_PADS_H
#define ENGINE_COMPILE_LLVM_PADS_H

#include "engine/base/text.h"

/* Whether `line` of IR is a landingpad instruction's last, given the line that follows it. */
bool llvm_pad_ends_at(const char *line, const char *next);

/* Adds the call, as a new line, for the function that the line `definition` opens. */
void llvm_pad_add_call(const char *definition, bool has_typed_pointers, Text *result);

/* Adds the hook's declaration, unless `module` has one. */
void llvm_pad_declare_hook(const char *module, bool has_typed_pointers, Text *result);

#endif
