/* Shared by the test programs. Each prints "ok", and lists in its opening comment every call path
 * that it takes, as "> PATH CALLS"; a count of * is any count. */
#ifndef TESTS_RUNTIME_PROGRAMS_PROGRAM_H
#define TESTS_RUNTIME_PROGRAMS_PROGRAM_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT static __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
#define UNTRACED static __attribute__((noinline, no_instrument_function, unused))

/* Keeps a call, or an array, from being optimised away. */
#define EFFECT() __asm__ volatile("" : : : "memory")
#define USE(array) __asm__ volatile("" : : "r"(array) : "memory")

UNTRACED int verdict(int passed)
{
    puts(passed ? "ok" : "FAIL");
    fflush(stdout);
    return !passed;
}

UNTRACED void handle(int number, void (*handler)(int), int flags)
{
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_handler = handler;
    action.sa_flags = flags;
    sigaction(number, &action, NULL);
}

UNTRACED void alarm_in(long microseconds)
{
    struct itimerval timer = {{0, 0}, {0, microseconds}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

UNTRACED void context_create(ucontext_t *context, void (*body)(void), void *stack, size_t size,
                             ucontext_t *next)
{
    getcontext(context);
    context->uc_stack.ss_sp = stack;
    context->uc_stack.ss_size = size;
    context->uc_link = next;
    makecontext(context, body, 0);
}

#endif
