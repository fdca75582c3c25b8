/* The hooks' bodies while arguments are recorded. Each begins in assembly, which stores the
 * program's registers as format/arguments.h lays them out, so the usual bodies pay nothing. */
#ifndef CALLSIGHT_FEATURES_ARGUMENTS_BODIES_H
#define CALLSIGHT_FEATURES_ARGUMENTS_BODIES_H

#include "../../hooks/bodies.h"

#if MACHINE_HAS_ARGUMENTS

/* clang-format off */
#define STORING_BODY(name, code)                                                                   \
    __asm__(PUSH_CODE_SECTION ".balign 16\n.weak " #name "\n.hidden " #name "\n"                   \
            ".type " #name ", %function\n" #name ":\n.cfi_startproc\n" code                        \
            ".cfi_endproc\n.size " #name ", . - " #name "\n.popsection")

#if defined(__x86_64__)

enum {
    FRAME_POINTER_WORD = 6,
    STACK_POINTER_WORD = 7
};

#define STORE(name, word) "mov %" #name ", 8*" #word "(%rsp)\n"
#define RELOAD(name, word) "mov 8*" #word "(%rsp), %" #name "\n"
#define STORE_XMM(number) "movups %xmm" #number ", 128+16*" #number "(%rsp)\n"
#define EACH_SCRATCH(DO)                                                                           \
    DO(rax, 0) DO(rdx, 1) DO(rcx, 2) DO(rsi, 4) DO(rdi, 5) DO(r8, 8) DO(r9, 9) DO(r10, 10) DO(r11, 11)
#define MAKE_ROOM "endbr64\nsub $264, %rsp\n.cfi_adjust_cfa_offset 264\n"
#define LEAVE_ROOM "add $264, %rsp\n.cfi_adjust_cfa_offset -264\nret\n"

#define SOURCE_BODY_CODE(next)                                                                     \
    MAKE_ROOM STORE(rbx, 3) STORE(rbp, 6) STORE(r12, 12) STORE(r13, 13) STORE(r14, 14)             \
    STORE(r15, 15) "mov 264(%rsp), %rax\n" STORE(rax, 0) "mov %rsp, %r9\ncall " #next "\n" LEAVE_ROOM

#define BINARY_BODY_CODE(next)                                                                     \
    MAKE_ROOM EACH_SCRATCH(STORE) STORE_XMM(0) STORE_XMM(1) STORE_XMM(2) STORE_XMM(3)              \
    STORE_XMM(4) STORE_XMM(5) STORE_XMM(6) STORE_XMM(7)                                            \
    "lea 264(%rsp), %rdi\nmov %rsp, %rsi\ncall " #next "\n" EACH_SCRATCH(RELOAD) LEAVE_ROOM

#else

enum {
    FRAME_POINTER_WORD = 29,
    STACK_POINTER_WORD = 31
};

#define SOURCE_BODY_CODE(next)                                                                     \
    "hint 38\nstp x29, x30, [sp, -272]!\n.cfi_def_cfa_offset 272\n"                                \
    ".cfi_offset 29, -272\n.cfi_offset 30, -264\nmov x29, sp\nadd x5, sp, 16\nstr x30, [x5]\n"     \
    "stp d8, d9, [x5, 64]\nstp d10, d11, [x5, 80]\nstp d12, d13, [x5, 96]\n"                       \
    "stp d14, d15, [x5, 112]\nstp x19, x20, [x5, 152]\nstp x21, x22, [x5, 168]\n"                  \
    "stp x23, x24, [x5, 184]\nstp x25, x26, [x5, 200]\nstp x27, x28, [x5, 216]\n"                  \
    "bl " #next "\nldp x29, x30, [sp], 272\n.cfi_def_cfa_offset 0\n"                               \
    ".cfi_restore 29\n.cfi_restore 30\nret\n"

#endif
/* clang-format on */

OUT_OF_LINE void slow_hook_with_registers(uintptr_t function, uintptr_t call, uintptr_t hook,
                                          uintptr_t sp, uintptr_t fp, unsigned kind,
                                          uint64_t *registers)
{
    struct event event;
    event_fill(&event, function, call, hook, sp, fp, kind);
    event.registers = registers;
    if (registers)
        registers[STACK_POINTER_WORD] = event.sp;
    if (!governor_takes(&event))
        dispatch(&event);
}

/* The first word is where the body returns to. Unless that is the program, the hook's own code has
 * not jumped here, and may have changed registers. */
#define PROBING_SOURCE_BODY(name, fast, kind)                                                      \
    extern void name(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t)                        \
        __attribute__((visibility("hidden")));                                                     \
    STORING_BODY(name, SOURCE_BODY_CODE(name##_stored));                                           \
    SEEN_BY_ASSEMBLY UNTRACED void name##_stored(uintptr_t function, uintptr_t call,               \
                                                 uintptr_t hook, uintptr_t sp, uintptr_t fp,       \
                                                 uint64_t *registers)                              \
    {                                                                                              \
        struct thread *thread = fast_begin(sp);                                                    \
        if (thread &&                                                                              \
            fast_end(thread, sp, fast(thread, function, call, hook, sp, TRACE_MODE_EVENTS)))       \
            return;                                                                                \
        if (MACHINE_HAS_FRAME_RECORDS)                                                             \
            registers[FRAME_POINTER_WORD] = fp;                                                    \
        slow_hook_with_registers(                                                                  \
            function, call, hook, sp, MACHINE_HAS_FRAME_RECORDS ? fp : 0, kind,                    \
            machine_slot_holds((uintptr_t *)registers, hook) ? registers : NULL);                  \
    }

PROBING_SOURCE_BODY(callsight_probing_enter, fast_source_enter, HOOK_ENTER)
PROBING_SOURCE_BODY(callsight_probing_exit, fast_source_exit, HOOK_EXIT)

#if defined(__x86_64__)

#define PROBING_BINARY_BODY(name, fast, kind)                                                      \
    extern void name(void) __attribute__((visibility("hidden")));                                  \
    STORING_BODY(name, BINARY_BODY_CODE(name##_stored));                                           \
    SEEN_BY_ASSEMBLY UNTRACED ALIGNS_STACK void name##_stored(const uintptr_t *returns,            \
                                                              uint64_t *registers)                 \
    {                                                                                              \
        struct thread *thread = fast_begin((uintptr_t)(returns + 1));                              \
        if (!thread ||                                                                             \
            !fast_end(thread, (uintptr_t)(returns + 1), fast(thread, returns, TRACE_MODE_EVENTS))) \
            slow_hook_with_registers(returns[0], returns[1], returns[0], (uintptr_t)(returns + 1), \
                                     0, (kind) | HOOK_BINARY, registers);                          \
    }

PROBING_BINARY_BODY(callsight_probing_entry, fast_binary_enter, HOOK_ENTER)
PROBING_BINARY_BODY(callsight_probing_return, fast_binary_exit, HOOK_EXIT)

#define PROBING_BINARY_BODIES callsight_probing_entry, callsight_probing_return

#else

#define PROBING_BINARY_BODIES NULL, NULL

#endif

/* After hooks_choose. */
INTERNAL void hooks_choose_probing(void)
{
    static const struct hooks probing = {PROBING_BINARY_BODIES, callsight_probing_enter,
                                         callsight_probing_exit};
    if (!PROCESS->probes || keeps_totals())
        return;
    callsight_copy.hooks_by_stage[false] = &probing;
    callsight_copy.hooks = probing;
}

#else

#define hooks_choose_probing() ((void)0)

#endif

#endif
