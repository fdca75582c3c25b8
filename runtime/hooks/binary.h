/* GCC's binary hooks on x86-64. They are called before a function's prologue and
 * after its epilogue, so they must keep every register. The guard saves the vector ones. */
#ifndef CALLSIGHT_HOOKS_BINARY_H
#define CALLSIGHT_HOOKS_BINARY_H

#include "hooks.h"

#if defined(__x86_64__)

HOT void slow_binary_hook(const uintptr_t *returns, unsigned kind)
{
    starting_hook(returns[0], returns[1], returns[0], (uintptr_t)(returns + 1), 0,
                  kind | HOOK_BINARY);
}

SEEN_BY_ASSEMBLY UNTRACED void callsight_slow_enter(const uintptr_t *returns)
{
    slow_binary_hook(returns, HOOK_ENTER);
}

SEEN_BY_ASSEMBLY UNTRACED void callsight_slow_exit(const uintptr_t *returns)
{
    slow_binary_hook(returns, HOOK_EXIT);
}

#if defined(__clang__)

/* Clang cannot be told to keep all registers, so GCC's objects in its link take the slow path,
 * unless the bodies are those for arguments, which keep them in assembly. */
#define IF_ON_JUMP_TO_BODY(offset)                                                                 \
    "jb 2f\ncmpq $0, callsight_copy+" #offset "(%rip)\nje 2f\njmp *callsight_copy+" #offset        \
    "(%rip)\n2:\n"

#else

#define IF_ON_JUMP_TO_BODY(offset) "jb 2f\njmp *callsight_copy+" #offset "(%rip)\n2:\n"

#endif

#define PUSH(name) "push %" #name "\n.cfi_adjust_cfa_offset 8\n"
#define POP(name) "pop %" #name "\n.cfi_adjust_cfa_offset -8\n"

/* clang-format off */
#define BINARY_HOOK(name, fast, slow)                                                       \
    __asm__(PUSH_CODE_SECTION                                                                 \
            ".weak " #name "\n"                                                                    \
            ".protected " #name "\n"                                                               \
            ".type " #name ", @function\n"                                                         \
            ".p2align 5\n"                                                                         \
            #name ":\n"                                                                            \
            ".cfi_startproc\n"                                                                     \
            "cmpl $2, callsight_copy(%rip)\n"                                                      \
            "jne 1f\n"                                                                             \
            "ret\n"                                                                                \
            "1:\n"                                                                                 \
            fast                                                                                   \
            PUSH(rax) PUSH(rcx) PUSH(rdx) PUSH(rsi) PUSH(rdi)                                      \
            PUSH(r8) PUSH(r9) PUSH(r10) PUSH(r11)                                                  \
            "lea 72(%rsp), %rdi\n"                                                                 \
            "call " #slow "\n"                                                                     \
            POP(r11) POP(r10) POP(r9) POP(r8)                                                      \
            POP(rdi) POP(rsi) POP(rdx) POP(rcx) POP(rax)                                           \
            "ret\n"                                                                                \
            ".cfi_endproc\n"                                                                       \
            ".size " #name ", . - " #name "\n"                                                     \
            ".popsection")
/* clang-format on */

_Static_assert(COPY_OFF == 2 && offsetof(struct copy, hooks.binary_enter) == 4120 &&
                   offsetof(struct copy, hooks.binary_exit) == 4128,
               "the numbers in the assembly");
BINARY_HOOK(__fentry__, IF_ON_JUMP_TO_BODY(4120), callsight_slow_enter);
BINARY_HOOK(__return__, IF_ON_JUMP_TO_BODY(4128), callsight_slow_exit);

#endif

#endif
