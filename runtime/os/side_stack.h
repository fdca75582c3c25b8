/* A guarded hook needs some 10 KB of stack, which a small thread or coroutine may not have left. It
 * borrows one of these instead. There are as many as were ever in use at once. */
#ifndef CALLSIGHT_OS_SIDE_STACK_H
#define CALLSIGHT_OS_SIDE_STACK_H

#include "address_space.h"

typedef void side_work(void *argument);

#if defined(__x86_64__)
#define SIDE_STACK_CALL                                                                            \
    "push %rbp\n.cfi_def_cfa_offset 16\n.cfi_offset %rbp, -16\n"                                   \
    "mov %rsp, %rbp\n.cfi_def_cfa_register %rbp\n"                                                 \
    "mov %rdx, %rsp\ncall *%rsi\n"                                                                 \
    "leave\n.cfi_def_cfa %rsp, 8\nret\n"
#elif defined(__aarch64__)
#define SIDE_STACK_CALL                                                                            \
    "stp x29, x30, [sp, -16]!\n.cfi_def_cfa_offset 16\n.cfi_offset 29, -16\n.cfi_offset 30, -8\n"  \
    "mov x29, sp\n.cfi_def_cfa_register 29\n"                                                      \
    "mov sp, x2\nblr x1\n"                                                                         \
    "mov sp, x29\nldp x29, x30, [sp], 16\n.cfi_def_cfa 31, 0\nret\n"
#endif

#ifdef SIDE_STACK_CALL

/* Only the pages that are touched cost anything, except under a limit on memory, where each of
 * many threads may hold one while it waits for the lock. The program's own malloc may run here. */
#define SIDE_STACK_SIZE (256 * KILOBYTE)
#define SMALLEST_SIDE_STACK (64 * KILOBYTE)

enum {
    SIDE_STACK_SHARE = 256 /* one part in so many of the address space that is left */
};

/* It lies at the top of the stack that it describes. */
struct side_stack {
    struct side_stack *next;
    uint64_t is_taken;
};

__attribute__((visibility("hidden"))) void callsight_call_on(void *argument, side_work *work,
                                                             void *stack_top);
__asm__(PUSH_CODE_SECTION
        ".balign 16\n.weak callsight_call_on\n.hidden callsight_call_on\n"
        ".type callsight_call_on, %function\ncallsight_call_on:\n.cfi_startproc\n" SIDE_STACK_CALL
        ".cfi_endproc\n.size callsight_call_on, .-callsight_call_on\n.popsection\n");

/* The list only grows, and so needs no lock, which a fork child might find held. */
INTERNAL struct side_stack *side_stack_take(void)
{
    struct side_stack *stack;
    size_t size;
    long memory;
    int saved_errno;
    for (stack = LOAD(PROCESS->side_stacks); stack; stack = stack->next)
        if (__sync_bool_compare_and_swap(&stack->is_taken, false, true))
            return stack;
    size = address_space_to_spare(SIDE_STACK_SIZE, SIDE_STACK_SHARE);
    size = size > SMALLEST_SIDE_STACK ? size : SMALLEST_SIDE_STACK;
    /* Not through mmap(), which the program may have replaced: there is no guard yet. */
    saved_errno = errno;
    memory = syscall(SYS_mmap, 0L, size, (long)(PROT_READ | PROT_WRITE),
                     (long)(MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L);
    errno = saved_errno;
    if (memory != -1)
        address_space_add(size);
    else if ((memory = (long)sandbox_take_memory(size)) == 0)
        return NULL;
    stack = (struct side_stack *)((uintptr_t)memory + size) - 1;
    stack->is_taken = true;
    do
        stack->next = LOAD(PROCESS->side_stacks);
    while (!__sync_bool_compare_and_swap(&PROCESS->side_stacks, stack->next, stack));
    return stack;
}

/* Signals must be blocked. */
INTERNAL void side_stack_run(side_work *work, void *argument)
{
    struct side_stack *stack = side_stack_take();
    if (!stack) {
        work(argument);
        return;
    }
    callsight_call_on(argument, work, stack);
    PUBLISH(stack->is_taken, false);
}

#else

#define side_stack_run(work, argument) (work)(argument)

#endif

#endif
