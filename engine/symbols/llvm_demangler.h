/* LLVM's demangler, which has no interface for C. Private to engine/symbols. */
#ifndef ENGINE_SYMBOLS_LLVM_DEMANGLER_H
#define ENGINE_SYMBOLS_LLVM_DEMANGLER_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NULL if it is no C++ symbol. The caller frees it. */
char *llvm_demangle(const char *symbol);
bool llvm_is_constructor_or_destructor(const char *symbol);

#ifdef __cplusplus
}
#endif

#endif
