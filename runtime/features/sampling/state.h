/* What the sampling timer keeps in the process and in each thread. */
#ifndef CALLSIGHT_FEATURES_SAMPLING_STATE_H
#define CALLSIGHT_FEATURES_SAMPLING_STATE_H

#include "../../format/sample_box.h"

typedef void signal_handler(int number, siginfo_t *info, void *context);

/* As the kernel takes it on x86-64 and aarch64. */
struct kernel_action {
    signal_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    unsigned long mask;
};

struct sampling {
    struct trace_sample_box *box; /* NULL if there is no timer */
    size_t slot_count;            /* that are mapped */
    uint32_t maps_pid;
    struct kernel_action action;
    signal_handler *libc_handler;
};

struct thread_sampling {
    bool has_timer, knows_stack_end;
    int timer;
    uint32_t pid;
    uintptr_t readable_from; /* up to the top of the thread's own stack; 0 at first */
    void *signal_stack;
    size_t signal_stack_size;
};

#endif
