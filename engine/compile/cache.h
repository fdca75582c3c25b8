/* The runtime as the launcher needs it: unpacked from this program, and compiled once for each
 * compiler. Any number of processes may use the cache at once. Results are the caller's. */
#ifndef ENGINE_COMPILE_CACHE_H
#define ENGINE_COMPILE_CACHE_H

#include "engine/compile/compiler.h"

/* The runtime, unless inert, must be linked with this. It then sees the moment of each jump, the
 * seccomp filters that the program installs, the programs that it starts, and _exit. */
#define RUNTIME_LINK_FLAG                                                                          \
    "-Wl,--wrap=longjmp,--wrap=_longjmp,--wrap=siglongjmp,--wrap=__longjmp_chk,--wrap=__cxa_"      \
    "allocate_exception,--wrap=prctl,--wrap=syscall,--wrap=seccomp_load,--wrap=execl,"             \
    "--wrap=execle,--wrap=execlp,--wrap=execv,--wrap=execve,--wrap=execvp,--wrap=execvpe,"         \
    "--wrap=posix_spawn,--wrap=posix_spawnp,--wrap=clone,--wrap=__cxa_begin_catch,--wrap=_exit,--" \
    "wrap=_Exit,--wrap=setrlimit,--wrap=setrlimit64,--wrap=prlimit,--wrap=prlimit64"

typedef struct {
    bool has_clang_binary_hooks; /* they have the names of source hooks, so it must be told */
    bool is_in_program;          /* and so can use static thread-local storage */
    bool is_inert;               /* hooks that do nothing, for a program that has no C library */
} RuntimeKind;

/* $CALLSIGHT_HOME/cache, created if need be. */
char *cache_folder(Error *error);
/* The folder of callsight.h and tracy/. */
char *cache_public_headers(Error *error);
char *cache_runtime_object(const Compiler *compiler, RuntimeKind kind, Error *error);

#endif
