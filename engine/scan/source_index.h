/* The functions that a project's sources define, and the names that each of them uses.
 * Universal Ctags lists the functions where there is one; the built-in scanner adds what that
 * misses, and finds the calls. */
#ifndef ENGINE_SCAN_SOURCE_INDEX_H
#define ENGINE_SCAN_SOURCE_INDEX_H

#include "engine/base/progress.h"
#include "engine/base/string_pool.h"
#include "engine/base/text.h"

typedef enum {
    USE_CALL,        /* f(), A::f() */
    USE_MEMBER_CALL, /* x.f(), x->f() */
    USE_MENTION,     /* anything else: it may be a macro, or a class that is constructed */
} UseKind;

typedef struct {
    uint32_t name; /* in `names`, qualified as it was written */
    UseKind kind;
} NameUse;

typedef struct {
    const char *name; /* plain: "ns::Queue::pop" */
    uint32_t file, line;
    uint32_t first_use, use_count;
    bool is_static;
    bool is_template; /* or a member of one */
} SourceFunction;

typedef struct {
    const char *path;  /* absolute */
    const char *shown; /* relative to the root, if it is inside */
    const char *given; /* as ScanOptions.sources spells it, or NULL */
    bool is_header;
    uint32_t first_function, function_count;
} SourceFile;

typedef struct SourceIndex {
    char *root; /* absolute */
    ARRAY(SourceFile) files;
    ARRAY(SourceFunction) functions; /* by file and line */
    ARRAY(SourceFunction) macros;
    ARRAY(NameUse) uses;
    StringPool names;
    char *ctags;         /* the program that listed the functions, or NULL */
    StringList warnings; /* files that could not be read, and a ctags that failed */
} SourceIndex;

/* All zeros reads every source and header of the project. */
typedef struct {
    const StringList *sources; /* these, instead of the project's own; its headers are still read */
    bool with_own_sources;     /* as well as `sources` */
    bool files_only;           /* no functions, which is quick */
    bool without_ctags;
    const Progress *progress;
} ScanOptions;

SourceIndex *source_index_read(const char *root, ScanOptions options, Error *error);
void source_index_free(SourceIndex *index);

#endif
