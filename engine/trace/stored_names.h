/* What binaries told of a trace's addresses, kept in trace.PID.names so that the folder opens
 * without them. Private to engine/trace. docs/formats.md gives the records. */
#ifndef ENGINE_TRACE_STORED_NAMES_H
#define ENGINE_TRACE_STORED_NAMES_H

#include "engine/symbols/binary.h"
#include "engine/trace/decode/input.h"

#define SIDE_MAGIC_NAMES "MLNAMES"

/* Each is about a link address, and names the fields of its answer. The numbers are stored. */
typedef enum {
    ASK_HAS_SYMBOLS,     /* of address 0 */
    ASK_SYMBOL,          /* name, start */
    ASK_FUNCTION_START,  /* start; for code without symbols */
    ASK_IS_RUNTIME,      /* whether the code is ours */
    ASK_FUNCTION_SOURCE, /* place; name, of the file that was compiled, or "" */
    ASK_VARIABLE,        /* name, start */
    /* These are about a return address. */
    ASK_CALL_SOURCE,         /* place */
    ASK_INLINED_CALL_SOURCE, /* place */
    ASK_INLINED_NAMES,       /* name, as binary_inlined_functions gives it */
    ASK_IMPORT,              /* name, as linked, of the library function called */
    ASK_OWN_SOURCE,          /* place */
    /* Their numbers are stored, so new ones go here. */
    ASK_MEMBER, /* name, start; of the part of a variable */
    ASK_TWINS,  /* name, as binary_function_twins gives it */
    QUESTION_COUNT
} Question;

typedef struct {
    const char *name;
    uint64_t start;
    SourcePlace place;
} Answer;

typedef struct {
    Question question;
    uint64_t address;
    Answer answer;
} StoredAnswer;

/* Only what was found is kept, so a debug file that comes later can still add to it. */
typedef struct {
    const char *path, *build_id;
    ARRAY(StoredAnswer) answers;
    IdMap by_address[QUESTION_COUNT];
    bool has_rules;
    StringList rules; /* of the config that it was built with */
} StoredModule;

/* The program that a run started, for a runtime whose files name none. */
typedef struct {
    uint32_t pid;
    const char *path, *build_id;
} StoredProgram;

/* All zeros is empty. */
typedef struct {
    ARRAY(StoredModule *) modules;
    ARRAY(StoredProgram) programs;
    StringPool strings;
} StoredNames;

void stored_names_free(StoredNames *names);
/* By its build id, or by its path if it has none. NULL if it is unknown. */
StoredModule *stored_names_find(const StoredNames *names, const char *path, const char *build_id);
StoredModule *stored_names_add(StoredNames *names, const char *path, const char *build_id);
/* NULL if there is none. `module` may be NULL. */
const Answer *stored_answer(const StoredModule *module, Question question, uint64_t address);
void stored_names_put(StoredNames *names, StoredModule *module, StoredAnswer stored);
void stored_names_add_program(StoredNames *names, StoredProgram program);

void stored_names_read(StoredNames *names, InputFolder *folder, TraceFile *file);
bool stored_names_write(const StoredNames *names, const char *folder, uint32_t pid, Error *error);

#endif
