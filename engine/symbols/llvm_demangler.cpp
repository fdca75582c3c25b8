#include "engine/symbols/llvm_demangler.h"

#include <cstring>
#include <llvm/Demangle/Demangle.h>

/* It recurses for each level of a name, with no bound of its own. */
static bool fits_the_stack(const char *symbol)
{
    return std::strlen(symbol) <= 8192;
}

char *llvm_demangle(const char *symbol)
{
    return fits_the_stack(symbol) ? llvm::itaniumDemangle(symbol) : nullptr;
}

bool llvm_is_constructor_or_destructor(const char *symbol)
{
    llvm::ItaniumPartialDemangler parsed;
    return fits_the_stack(symbol) && !parsed.partialDemangle(symbol) && parsed.isCtorOrDtor();
}
