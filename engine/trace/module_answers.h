/* All that the catalog asks of a module's binary. Private to the catalog. */
#ifndef ENGINE_TRACE_MODULE_ANSWERS_H
#define ENGINE_TRACE_MODULE_ANSWERS_H

#include "engine/trace/catalog_modules.h"

/* Each is about a link address, and names the fields of its answer. */
typedef enum {
    ASK_HAS_SYMBOLS,     /* of any address */
    ASK_SYMBOL,          /* name, start */
    ASK_FUNCTION_START,  /* start; for code without symbols */
    ASK_IS_RUNTIME,      /* whether the code is ours */
    ASK_FUNCTION_SOURCE, /* place */
    ASK_VARIABLE,        /* name, start */
    /* These are about a return address. */
    ASK_CALL_SOURCE,         /* place */
    ASK_INLINED_CALL_SOURCE, /* place */
    ASK_INLINED_NAME,        /* name, as linked */
    ASK_IMPORT,              /* name, as linked, of the library function called */
    QUESTION_COUNT
} Question;

/* Its strings live as long as the module. */
typedef struct {
    const char *name;
    uint64_t start;
    SourcePlace place;
} Answer;

/* False for no, and where it is not known. `module` may be NULL. */
bool module_ask(Module *module, Question question, uint64_t address, Answer *answer);

#endif
