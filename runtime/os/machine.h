/* All that differs between processors: the cycle counter, where a call keeps its return address,
 * and the vector registers. */
#ifndef CALLSIGHT_OS_MACHINE_H
#define CALLSIGHT_OS_MACHINE_H

#include "system.h"

/* Where a function saves its return address, counted from its caller's stack pointer. */
#if defined(__powerpc64__)
#define RETURN_SLOT_OFFSET 16
#elif defined(__powerpc__)
#define RETURN_SLOT_OFFSET 4
#elif defined(__s390x__)
#define RETURN_SLOT_OFFSET (-48)
#else
#define RETURN_SLOT_OFFSET (-(intptr_t)WORD)
#endif

/* In a hook: the stack and frame pointers of the function that called it. */
#if defined(__aarch64__) && defined(__clang__)
#define CALLER_SP() ((uintptr_t)__builtin_frame_address(0) + 2 * WORD)
#else
#define CALLER_SP() ((uintptr_t)__builtin_dwarf_cfa())
#endif
#if defined(__aarch64__)
#define MACHINE_HAS_FRAME_RECORDS true
#define CALLER_FP() (*(uintptr_t *)__builtin_frame_address(0))
#else
#define MACHINE_HAS_FRAME_RECORDS false
#define CALLER_FP() ((uintptr_t)0)
#endif

/* A frame's key is the address just below its caller's stack pointer. Calls from one frame have
 * equal keys whatever their own size, which is what shows that a jump has left frames behind.
 * AArch64 saves the return address at the far end of a frame, but beside a link to the caller's. */
HOT uintptr_t machine_frame_key(const uintptr_t *slot, bool has_frame_record)
{
#if defined(__aarch64__)
    if (has_frame_record && slot[-1] - (uintptr_t)slot < 64 * MEGABYTE)
        return slot[-1] - WORD;
#endif
    (void)has_frame_record;
    return (uintptr_t)slot - (uintptr_t)RETURN_SLOT_OFFSET - WORD;
}

/* In one instruction where there is one, so that no signal handler can come between. */
HOT void machine_add_whole(uintptr_t *word, uintptr_t amount)
{
#if defined(__x86_64__)
    __asm__ volatile("add %1, %0" : "+m"(*word) : "r"(amount) : "cc");
#else
    *(volatile uintptr_t *)word += amount;
#endif
}

/* Compares without the signature that pointer authentication puts in a saved address. */
HOT bool machine_slot_holds(const uintptr_t *slot, uintptr_t address)
{
#if defined(__aarch64__)
    return (*slot ^ address) << 16 == 0;
#else
    return *slot == address;
#endif
}

#if defined(__x86_64__)

HOT uint64_t machine_cycles(void)
{
    uint64_t low, high;
    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
    return high << 32 | low;
}

struct cpuid {
    uint32_t a, b, c, d;
};

INTERNAL struct cpuid machine_cpuid(uint32_t leaf)
{
    struct cpuid out;
    __asm__("cpuid" : "=a"(out.a), "=b"(out.b), "=c"(out.c), "=d"(out.d) : "a"(leaf), "c"(0));
    return out;
}

#define MACHINE_HAS_CYCLES true

INTERNAL bool machine_cycles_are_invariant(void)
{
    return machine_cpuid(0x80000000).a >= 0x80000007 && (machine_cpuid(0x80000007).d & 1U << 8);
}

#define MACHINE_SHARES_CORES true

/* On a core of their own these two take as many cycles. When another hardware thread is busy
 * there, only the first takes longer. */
INTERNAL void machine_keep_issuing(void)
{
    uint64_t turns = 3000;
    __asm__ volatile(".p2align 4\n1: dec %0\njnz 1b" : "+r"(turns) : : "cc");
}

INTERNAL void machine_keep_waiting(void)
{
    uint64_t turns = 1000, product = 1;
    __asm__ volatile(".p2align 4\n1: imul %1, %1\ndec %0\njnz 1b"
                     : "+r"(turns), "+r"(product)
                     :
                     : "cc");
}

/* x87, SSE, AVX and AVX-512: all that can hold an argument or a result. */
enum {
    VECTOR_STATE_MASK = 0xE7,
    VECTOR_STATE_SIZE = 2688,
    XSAVE_HEADER = 512
};

struct vector_state {
    unsigned char bytes[VECTOR_STATE_SIZE + 64];
};

INTERNAL void machine_save_vectors(struct vector_state *state, bool has_xsave)
{
    volatile uint64_t *area = (uint64_t *)ROUND_UP((uintptr_t)state->bytes, 64);
    size_t i;
    for (i = 0; i < 8; i++)
        area[XSAVE_HEADER / 8 + i] = 0;
    if (has_xsave)
        __asm__ volatile("xsave64 (%0)" : : "r"(area), "a"(VECTOR_STATE_MASK), "d"(0) : "memory");
    else
        __asm__ volatile("fxsave64 (%0)" : : "r"(area) : "memory");
}

INTERNAL void machine_restore_vectors(const struct vector_state *state, bool has_xsave)
{
    uintptr_t area = ROUND_UP((uintptr_t)state->bytes, 64);
    if (has_xsave)
        __asm__ volatile("xrstor64 (%0)" : : "r"(area), "a"(VECTOR_STATE_MASK), "d"(0) : "memory");
    else
        __asm__ volatile("fxrstor64 (%0)" : : "r"(area) : "memory");
}

INTERNAL bool machine_has_xsave(void)
{
    return machine_cpuid(1).c & 1U << 27;
}

/* Whether the instruction before `call` names `entry` as its target. */
INTERNAL bool machine_calls_directly(uintptr_t call, uintptr_t entry)
{
    int32_t distance;
    memcpy(&distance, (const char *)call - sizeof distance, sizeof distance);
    return call + (uintptr_t)(intptr_t)distance == entry;
}

/* It shows by what became of a call through the GOT that is never made. */
INTERNAL bool machine_linker_fills_with_nop(void)
{
    const unsigned char *call;
    __asm__("lea 1f(%%rip), %0\n"
            "jmp 2f\n"
            "1: call *2f@GOTPCREL(%%rip)\n"
            "2:"
            : "=r"(call));
    return *call == 0x90;
}

/* Whether the byte before a direct call of __fentry__ is what the linker left of a call through the
 * GOT. mold leaves a nop, which could also be the padding before an aligned function. */
INTERNAL bool machine_call_has_filler(const unsigned char *code, uintptr_t call)
{
    if ((uintptr_t)code % 4096 == 0 || (call && machine_calls_directly(call, (uintptr_t)code)))
        return false;
    if (code[-1] != 0x90)
        return code[-1] == 0x67;
    return machine_linker_fills_with_nop() &&
           ((uintptr_t)code % 16 != 0 ||
            (call && machine_calls_directly(call, (uintptr_t)code - 1)));
}

/* A nested function of GNU C pushes the link to its parent's variables, which is in r10, around its
 * call of __fentry__. Its return address is then one word further up. */
HOT bool machine_hook_is_under_static_chain(uintptr_t hook)
{
    const unsigned char *code = (const unsigned char *)hook;
    return code[0] == 0x41 && code[1] == 0x5a;
}

/* The entry of the function whose call of __fentry__ returns to `hook`. `call` is the function's
 * own return address, or 0 if the code there may not be readable. */
INTERNAL uintptr_t machine_entry_before(uintptr_t hook, uintptr_t call)
{
    static const unsigned char endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    const unsigned char *code = (const unsigned char *)hook - 5;
    bool page_has_room = (uintptr_t)code % 4096 > sizeof endbr64;
    if (code[0] != 0xe8 || machine_call_has_filler(code, call) ||
        (page_has_room && memcmp(code - 1 - sizeof endbr64, endbr64, sizeof endbr64) == 0))
        code--;
    if (machine_hook_is_under_static_chain(hook))
        code -= code[-1] == 0x52 ? 2 : 3;
    if (page_has_room && memcmp(code - sizeof endbr64, endbr64, sizeof endbr64) == 0)
        code -= sizeof endbr64;
    return (uintptr_t)code;
}

/* Whether a return address in readable code was put on the stack by hand: no call instruction ends
 * there, and it does not lead to the system call that ends a signal handler. */
INTERNAL bool machine_return_is_made_up(uintptr_t call)
{
    const unsigned char *code = (const unsigned char *)call;
    int i;
    if (call % 4096 < 7 || call % 4096 > 4096 - 16 || code[-5] == 0xe8)
        return false;
    for (i = 2; i <= 7; i++)
        if (code[-i] == 0xff && (code[1 - i] & 0x38) == 0x10)
            return false;
    for (i = 0; i < 15; i++)
        if (code[i] == 0x0f && code[i + 1] == 0x05)
            return false;
    return true;
}

#else

HOT uint64_t machine_cycles(void)
{
    uint64_t cycles = 0;
#if defined(__aarch64__)
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
#endif
    return cycles;
}

#if defined(__aarch64__)
#define MACHINE_HAS_CYCLES true
#else
#define MACHINE_HAS_CYCLES false
#endif

#define MACHINE_SHARES_CORES false

INTERNAL void machine_keep_issuing(void)
{
}

#define machine_keep_waiting machine_keep_issuing

/* Only x86-64 has hooks that break the calling convention. */
struct vector_state {
    char unused;
};

#define machine_cycles_are_invariant() MACHINE_HAS_CYCLES
#define machine_save_vectors(state, has_xsave) ((void)0)
#define machine_restore_vectors(state, has_xsave) ((void)0)
#define machine_has_xsave() false
#define machine_hook_is_under_static_chain(hook) false
#define machine_entry_before(hook, call) (hook)
#define machine_calls_directly(call, entry) false
#define machine_return_is_made_up(call) false

#endif

#endif
