/* A link through `callsight cc` sends some calls of libc to the runtime's wrappers. A program that
 * was linked without them gets there because this library, being first, defines the same names. */
#ifndef CALLSIGHT_FEATURES_PATCH_INTERPOSING_H
#define CALLSIGHT_FEATURES_PATCH_INTERPOSING_H

#include "../../hooks/escapes.h"

struct next_definition {
    const char *name;
    void *address;
};

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker gives these names to a section's bounds */
extern struct next_definition __start_callsight_next[] __attribute__((visibility("hidden")));
extern struct next_definition __stop_callsight_next[] __attribute__((visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier) */

/* clang-format off */
#define JUMP_FUNCTION(name, visibility, target)                                                    \
    PUSH_CODE_SECTION                                                                              \
    ".globl " name "\n" visibility " " name "\n.type " name ", @function\n"                        \
    name ":\n.cfi_startproc\njmp " target "\n.cfi_endproc\n"                                       \
    ".size " name ", . - " name "\n.popsection\n"

/* Makes `alias` the function that `name` would be without this library. */
#define FIND_NEXT(alias, name)                                                                     \
    __asm__(".pushsection .rodata\n.Lname_" #alias ": .asciz \"" #name "\"\n.popsection\n"         \
            ".pushsection callsight_next, \"aw\"\n.balign 8\n"                                     \
            ".quad .Lname_" #alias "\n.Lnext_" #alias ": .quad 0\n.popsection\n"                   \
            JUMP_FUNCTION(#alias, ".hidden", "*.Lnext_" #alias "(%rip)"))

#define INTERPOSE(name) __asm__(JUMP_FUNCTION(#name, ".globl", "__wrap_" #name))
/* clang-format on */

#define INTERPOSE_AND_FIND(name)                                                                   \
    INTERPOSE(name);                                                                               \
    FIND_NEXT(__real_##name, name)

INTERPOSE_AND_FIND(longjmp);
INTERPOSE_AND_FIND(_longjmp);
INTERPOSE_AND_FIND(siglongjmp);
INTERPOSE_AND_FIND(__longjmp_chk);
INTERPOSE_AND_FIND(prctl);
INTERPOSE_AND_FIND(syscall);
INTERPOSE_AND_FIND(clone);
INTERPOSE_AND_FIND(_exit);
INTERPOSE_AND_FIND(_Exit);
INTERPOSE_AND_FIND(setrlimit);
INTERPOSE_AND_FIND(setrlimit64);
INTERPOSE_AND_FIND(prlimit);
INTERPOSE_AND_FIND(prlimit64);
/* children.h has what these lead to. */
INTERPOSE(execl);
INTERPOSE(execle);
INTERPOSE(execlp);
INTERPOSE(execv);
INTERPOSE(execve);
INTERPOSE(execvp);
INTERPOSE(execvpe);
INTERPOSE(posix_spawn);
INTERPOSE(posix_spawnp);

INTERNAL void interposing_begin(void)
{
    struct next_definition *next;
    for (next = __start_callsight_next; next < __stop_callsight_next; next++)
        next->address = dlsym(RTLD_NEXT, next->name);
}

#endif
