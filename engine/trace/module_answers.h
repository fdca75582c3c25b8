/* All that the catalog asks of a module: of its stored names first, and then of its binary.
 * Private to the catalog. */
#ifndef ENGINE_TRACE_MODULE_ANSWERS_H
#define ENGINE_TRACE_MODULE_ANSWERS_H

#include "engine/trace/catalog_modules.h"

/* False for no, and where it is not known. `module` may be NULL. The strings live as long
 * as the module. */
bool module_ask(Module *module, Question question, uint64_t address, Answer *answer);
/* The rules of the config that it was built with, or NULL if that is not known. */
const StringList *module_config_rules(Module *module);

#endif
