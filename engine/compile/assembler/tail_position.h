/* Which calls in a function's assembly could be jumps. In any doubt, the answer is no. */
#ifndef ENGINE_COMPILE_ASSEMBLER_TAIL_POSITION_H
#define ENGINE_COMPILE_ASSEMBLER_TAIL_POSITION_H

#include "engine/compile/assembler/assembly.h"

typedef enum {
    EXIT_HOOK_NONE,
    EXIT_HOOK_RETURN,  /* __return__ */
    EXIT_HOOK_PROFILE, /* __cyg_profile_func_exit */
} ExitHook;

/* What runs between a call and the function's return. */
typedef struct {
    ExitHook hook;
    uint32_t restored; /* a bit for each register that it pops for the caller */
} WayOut;

/* Whether no callee can need the frame of the function in these lines: it has no handlers or
 * cleanups, takes no address in its frame, and passes no arguments there. */
bool frame_is_private(const AssemblyLine *first, const AssemblyLine *end);

/* Whether all that follows `call` is at most one exit hook, the epilogue, and a return of the
 * callee's result. */
bool call_is_in_tail_position(const Assembly *assembly, const AssemblyLine *call,
                              bool has_frame_pointer, WayOut *way);

#endif
