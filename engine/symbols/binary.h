/* A program or library of any machine: its functions, their source lines, and its hooks.
 *
 * Opening reads only headers; symbols and debug info are read when first needed, from the file
 * itself or from its split debug file. Nothing is fetched from a network. One thread at a time
 * uses a Binary. Addresses are link addresses, and strings live as long as the Binary. */
#ifndef ENGINE_SYMBOLS_BINARY_H
#define ENGINE_SYMBOLS_BINARY_H

#include "engine/base/text.h"
#include "engine/symbols/names.h"

#include <stdint.h>

typedef struct Binary Binary;

typedef struct {
    const char *sysroot;   /* split debug files are looked up under it first */
    const char *addr2line; /* finds lines through this command, in place of libdw */
} BinaryOptions;

/* Fails if that command names no program. */
bool binary_check_addr2line(const char *command, Error *error);

/* `options` may be NULL. A file that is not ELF, such as a script, is ERROR_BAD_INPUT. */
Binary *binary_open(const char *path, const BinaryOptions *options, Error *error);
/* The installed debug file with that build id, or NULL. */
Binary *binary_open_by_build_id(const uint8_t *id, size_t size, const BinaryOptions *options);
void binary_close(Binary *binary);
/* Gives a stripped binary that was just opened the symbols of that file, if it is of its build. */
bool binary_use_debug_file(Binary *binary, const char *path);

const char *binary_path(const Binary *binary);
/* In lower-case hex; "" if there is none. */
const char *binary_build_id(const Binary *binary);
char *build_id_text(const uint8_t *id, size_t size);
/* An executable, as against a shared library or an object file. */
bool binary_is_program(const Binary *binary);
/* The dynamic loader that a program asks for, or NULL. It is "" in a debug file. */
const char *binary_loader(const Binary *binary);
/* Whether a file, named by its real path, is such a loader. It runs a program as `ld.so ./app`. */
bool path_is_loader(const char *path);
bool binary_has_text_relocations(const Binary *binary);
/* Adds the names of the libraries that it links to directly, such as "libc.so.6". */
void binary_needed_libraries(const Binary *binary, StringList *names);
/* Adds the folders of its RUNPATH or RPATH, with $ORIGIN filled in. */
void binary_library_folders(const Binary *binary, StringList *folders);
/* Whether it defines or imports this symbol. */
bool binary_mentions_symbol(Binary *binary, const char *symbol);
/* The symbol of the variable that covers the address, or NULL. It reads all symbols. */
const char *binary_find_variable(Binary *binary, uint64_t address, uint64_t *start);
/* The innermost part of that variable that covers it, such as "[3].lock"; NULL if that is unknown.
 */
const char *binary_find_member(Binary *binary, uint64_t address, uint64_t *start);
/* False if only exported names are left. */
bool binary_has_symbol_table(Binary *binary);

typedef struct {
    const char *symbol; /* as linked; symbol_display_name() gives the name that reports show */
    uint64_t address;   /* without ARM's Thumb bit */
    uint64_t size;
} BinaryFunction;

/* Sorted by address. Of several names for one address, the most public is kept. */
size_t binary_function_count(Binary *binary);
BinaryFunction binary_function_at(Binary *binary, size_t index);
/* False if no symbol covers the address: a neighbour's name is never given. */
bool binary_find_function(Binary *binary, uint64_t address, BinaryFunction *function);
/* Its symbol, or a marked name for a constructor or destructor that only wraps another variant of
 * itself. Either is for symbol_display_name(). */
const char *binary_function_label(Binary *binary, const BinaryFunction *function);

/* The other functions whose code is the very same bytes, since the compiler or the linker merged
 * them or they are aliases: one symbol a line. NULL if there is none, or all are its own variants.
 */
const char *binary_function_twins(Binary *binary, const BinaryFunction *function);

typedef struct {
    const char *file;   /* absolute, unless the build recorded a relative folder */
    const char *folder; /* in which the compiler ran, or "" */
    uint32_t line;
    uint32_t declared_line; /* of a function: the same for all its clones and copies */
    const char *unit;       /* of a function: the file that was compiled; NULL if it is not known */
} SourcePlace;

/* Where the function that starts at `address` begins: never a line of code inlined there. */
bool binary_function_source(Binary *binary, uint64_t address, SourcePlace *place);
/* The line of the call that returns to `return_address`. With `was_inlined`, that address lies in
 * the inlined body of the function called, and the line is where it was inlined. */
bool binary_call_source(Binary *binary, uint64_t return_address, bool was_inlined,
                        SourcePlace *place);
/* Where that call is in inlined code: the line that led there, in the body of the function that
 * holds it. It may be false where the call's own line is that line. */
bool binary_own_source(Binary *binary, uint64_t return_address, SourcePlace *place);
/* Announces calls that will be asked for, so that an external addr2line runs once for them all. */
void binary_expect_call(Binary *binary, uint64_t return_address);
/* Why lines are missing although the binary may have them, or NULL. */
const char *binary_source_problem(const Binary *binary);

/* The functions that were inlined around a call: one a line, as linked, and the outermost first.
 * NULL without debug info. */
const char *binary_inlined_functions(Binary *binary, uint64_t return_address);
/* The symbol of another library that the call with this return address names; or NULL. */
const char *binary_imported_callee(Binary *binary, uint64_t return_address);
/* Where the function around the address starts, by its unwind tables, which `strip` leaves. */
bool binary_unnamed_function_start(Binary *binary, uint64_t address, uint64_t *start);
/* Whether the address lies in callsight's runtime. */
bool binary_is_runtime_code(Binary *binary, uint64_t address);

/* Bits. Clang calls __cyg_profile_func_enter both before and after inlining. */
typedef enum {
    HOOK_CALLS_PROFILE_FUNC = 1,
    HOOK_CALLS_FENTRY = 2,  /* GCC's hooks after inlining */
    HOOK_CALLS_PLANNED = 4, /* none yet: they are patched in when it is loaded */
} HookCalls;

/* Says that a function will be patched. Addresses are given in ascending order. */
void binary_expect_hooks(Binary *binary, uint64_t function);

/* The HookCalls that its code makes. Where the calls cannot be followed (a stripped file, or a
 * library for another machine than x86-64), a hook that is linked counts as called. */
unsigned binary_hook_calls(Binary *binary);
/* The same for one function, with the code that was inlined into it. */
unsigned binary_function_hook_calls(Binary *binary, const BinaryFunction *function);
/* Whether callsight's runtime is linked into this very file. */
bool binary_has_runtime(Binary *binary);
/* Adds the rules of the config that it was built with; false if it does not tell. */
bool binary_selection(const Binary *binary, StringList *rules);

#endif
