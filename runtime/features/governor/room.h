/* The room that `callsight cc` leaves before a function's call of __fentry__: see format/marker.h.
 * A count in that room costs half of what a jump to a stub does. */
#ifndef CALLSIGHT_FEATURES_GOVERNOR_ROOM_H
#define CALLSIGHT_FEATURES_GOVERNOR_ROOM_H

#include "../../os/loader.h"
#include "../../os/machine.h"

#if defined(__x86_64__)

#define X86_ENDBR64 "\xf3\x0f\x1e\xfa"

/* Where the unused room begins, for the call that returns to `hook`; or 0. The jump over it is not
 * looked at, since a debugger may have put a breakpoint there. */
INTERNAL uintptr_t entry_room_before(const struct loaded *loaded, uintptr_t hook)
{
    const size_t skipped = 8;
    uintptr_t room;
    for (room = hook - 6 - TRACE_ROOM_SIZE; room <= hook - 5 - TRACE_ROOM_SIZE; room++)
        if (loaded_holds(loaded, room, TRACE_ROOM_SIZE) &&
            memcmp((const char *)room + skipped, &TRACE_ROOM[skipped], TRACE_ROOM_SIZE - skipped) ==
                0)
            return room;
    return 0;
}

/* The entry of the function whose call of __fentry__ returns to `hook`. `call` is as for
 * machine_entry_before. Needs a guard. */
INTERNAL uintptr_t function_entry_before(uintptr_t hook, uintptr_t call)
{
    struct loaded loaded;
    uintptr_t room = loader_find(hook, &loaded) ? entry_room_before(&loaded, hook) : 0;
    if (!room)
        return machine_entry_before(hook, call);
    if (loaded_holds(&loaded, room - 4, 4) && memcmp((const char *)room - 4, X86_ENDBR64, 4) == 0)
        return room - 4;
    return room;
}

#else

#define function_entry_before machine_entry_before

#endif

#endif
