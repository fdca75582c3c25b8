/* Calls that come before this copy's constructor. An ifunc resolver runs while relocation is
 * unfinished and, in a static program, before there is thread-local storage, so nothing here may
 * call libc. The calls wait in a small log and are counted later, without their times. */
#ifndef CALLSIGHT_CORE_EARLY_H
#define CALLSIGHT_CORE_EARLY_H

#include "follow.h"

enum {
    EARLY_EVENTS = 512
};

struct early_event {
    uintptr_t function, call, hook, sp;
    bool is_exit, binary;
};

static struct early_event early_events[EARLY_EVENTS];
static uint32_t early_count;
static bool early_has_overflowed;

/* libc sets this when it is ready. Weak, because even its address is 0 before relocation. */
extern char *early_program_name __asm__("program_invocation_name") __attribute__((weak));

/* Whether a hook may start the runtime itself. A function of another binary shows that this one
 * is relocated: it is a library's constructor, which runs before the program's. */
INTERNAL bool early_may_start(const struct event *event)
{
    struct loaded own;
    if (!&early_program_name || !early_program_name || !*early_program_name)
        return false;
    loaded_from_header(&own, &__ehdr_start);
    return early_count >= EARLY_EVENTS || !range_holds(loaded_range(&own), event->hook);
}

INTERNAL void early_add(const struct event *event)
{
    uint32_t index = early_count;
    struct early_event *early;
    if (index >= EARLY_EVENTS) {
        early_has_overflowed = true;
        return;
    }
    early_count = index + 1;
    early = &early_events[index];
    early->function = event->function;
    early->call = event->call;
    early->hook = event->hook;
    early->sp = event->sp;
    early->is_exit = event->is_exit;
    early->binary = event->binary;
}

/* Needs a guard. */
INTERNAL void early_replay(struct thread *thread)
{
    uint32_t i;
    for (i = 0; i < early_count && is_recording(); i++) {
        const struct early_event *early = &early_events[i];
        struct event event;
        memset(&event, 0, sizeof event);
        event.replayed = true;
        event.function = early->function;
        event.call = early->call;
        event.hook = early->hook;
        event.sp = early->sp;
        event.is_exit = early->is_exit;
        event.binary = early->binary;
        follow(thread, &event, true);
    }
    if (early_has_overflowed && is_recording())
        doubt_note(DOUBT_EARLY_CALLS);
}

#endif
