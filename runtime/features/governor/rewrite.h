/* Rewriting the compiler's hook calls for counted functions. Nothing is disassembled: a hook's
 * return address says where its call ends, and the bytes there must lead to that very hook. All
 * functions need a guard. */
#ifndef CALLSIGHT_FEATURES_GOVERNOR_REWRITE_H
#define CALLSIGHT_FEATURES_GOVERNOR_REWRITE_H

#include "../patch/counting.h"
#include "change.h"
#include "stubs.h"

#ifdef CODE_CAN_BE_REWRITTEN

/* The names that the compiler calls, by whether they are binary hooks and exits. Volatile, because
 * linkers refuse other ways for a library to take the address of a protected function. */
extern void __cyg_profile_func_enter(void *function, void *call);
extern void __cyg_profile_func_exit(void *function, void *call);
#if defined(__x86_64__)
extern void __fentry__(void *, void *), __return__(void *, void *);
#endif
static void (*const volatile hook_addresses[2][2])(void *, void *) = {
    {__cyg_profile_func_enter, __cyg_profile_func_exit},
#if defined(__x86_64__)
    {__fentry__, __return__}
#endif
};

INTERNAL uintptr_t hook_address(const struct hook_call *call)
{
    return (uintptr_t)hook_addresses[call->binary][call->is_exit];
}

INTERNAL bool code_may_be_written(void)
{
    return !GOVERNOR->cannot_write && cell_offset() && local_offset(LOCAL_THREAD) && !is_confined();
}

/* Whether each hook call is that of the function whose code it is in. */
INTERNAL bool hook_call_has_one_function(const struct hook_call *call)
{
    return call->binary ||
           (PROFILE_HOOKS_KIND == TRACE_HOOKS_BINARY && !GOVERNOR->has_seen_inlining);
}

/* A binary exit hook is not told its function. Needs the lock. */
INTERNAL struct governed *function_of_exit(const struct loaded *loaded, uintptr_t hook)
{
    struct range range = code_function_at(loaded, hook - 1);
    struct governed *governed = GOVERNOR->newest_counted;
    if (hook_is_in_stub(hook))
        return patched_function_of_exit(hook);
    while (governed && (!range_holds(range, governed->function) ||
                        (governed->module && governed->module->closed)))
        governed = governed->older_counted;
    return governed;
}

/* The rest of this file needs the lock, but for hook_call_rewrite. */
INTERNAL bool hook_call_reads(const struct hook_call *call, const struct code_edit *code)
{
    return code->size && !call->module->closed &&
           memcmp((const void *)code->address, code->bytes, code->size) == 0;
}

INTERNAL bool hook_call_is_rewritten(const struct hook_call *call)
{
    return hook_call_reads(call, &call->rewritten);
}

INTERNAL void hook_call_replace(struct hook_call *call, struct code_edit edit)
{
    if (code_replace(&edit))
        call->rewritten = edit;
}

INTERNAL void hook_call_lead_to_stub(struct hook_call *call, const struct branch *branch)
{
    bool is_jump = call->binary && !call->is_exit;
    struct stub stub;
    memset(&stub, 0, sizeof stub);
    if ((is_jump && machine_checks_returns()) ||
        (stub.address = code_take_room(call->hook, call->module, STUB_SIZE)) == 0)
        return;
    if (!call->binary)
        stub_write_source_hook(&stub, call, branch->target);
    else if (call->is_exit)
        stub_write_binary_exit(&stub, branch->target);
    else
        stub_write_binary_entry(&stub, call, branch->target);
    if (code_fill_room(stub.address, stub.bytes, stub.size))
        hook_call_replace(call, branch_redirected(branch->code, stub.address, is_jump));
}

/* Threads jump over a function's room until its first two bytes change. A program that waits for
 * viewers needs its code back later, so there the room only leads to a stub. */
INTERNAL void hook_call_use_room(struct hook_call *call, struct branch branch, uintptr_t room)
{
    const size_t jump_size = 2;
    struct stub stub;
    memset(&stub, 0, sizeof stub);
    branch.code.address = room;
    branch.code.size = SETTINGS->on_demand ? 5 : jump_size;
    memcpy(branch.code.bytes, (const void *)room, branch.code.size);
    if (memcmp(branch.code.bytes, TRACE_ROOM, jump_size) != 0)
        return;
    call->original = branch.code;
    if (SETTINGS->on_demand) {
        hook_call_lead_to_stub(call, &branch);
        return;
    }
    stub_write_room(&stub, call->governed, call->hook - room - TRACE_ROOM_SIZE);
    memcpy(branch.code.bytes, stub.bytes, jump_size);
    if (code_fill_room(room + jump_size, stub.bytes + jump_size, stub.size - jump_size))
        hook_call_replace(call, branch.code);
}

/* Removes the exits of functions that have settled. That changes one byte, so it also serves a
 * call that lies across two cache lines and could not be led to a stub. */
INTERNAL void hook_calls_settle(void)
{
    struct hook_call *call;
    if (!functions_settle())
        return;
    for (call = GOVERNOR->newest_call; call; call = call->older) {
        const struct code_edit *code = call->rewritten.size ? &call->rewritten : &call->original;
        if (!call->binary || !call->is_exit || !governed_is_settled(call->governed) ||
            call->is_removed || !hook_call_reads(call, code) || !code_may_be_written())
            continue;
        hook_call_replace(call, branch_removed(*code));
        call->is_removed = true;
    }
}

/* A function may leave through a jump to the exit hook, whose place no return address tells. */
INTERNAL void hook_call_rewrite_jump(struct hook_call *call, const struct loaded *loaded)
{
    struct range range = code_function_at(loaded, call->function);
    struct branch branch;
    struct stub stub;
    uintptr_t end;
    memset(&stub, 0, sizeof stub);
    stub_add_return(&stub);
    for (end = range.start + 4; end <= range.start + range.size; end++) {
        if (!branch_before(loaded, end, true, &branch) || branch.target != hook_address(call))
            continue;
        stub.address = code_take_room(end, call->module, STUB_SIZE);
        call->original = branch.code;
        if (stub.address && code_fill_room(stub.address, stub.bytes, stub.size))
            hook_call_replace(call, branch_redirected(branch.code, stub.address, true));
        return;
    }
}

/* False if it is too early. */
INTERNAL bool hook_call_rewrite_in(struct hook_call *call, const struct loaded *loaded)
{
    bool has_one_function = hook_call_has_one_function(call), is_settled;
    struct branch branch;
    uintptr_t room;
    if (!call->governed && (call->governed = function_of_exit(loaded, call->hook)) == NULL)
        return false;
    if (!governed_is_settled(call->governed))
        hook_calls_settle();
    is_settled = governed_is_settled(call->governed);
    if (!is_settled && !call->binary && (call->is_exit || !has_one_function))
        return false;
    if (hook_call_is_rewritten(call) || !code_may_be_written())
        return true;
    if (hook_is_in_stub(call->hook))
        return patched_hook_call_rewrite(call);
    if (!call->hook && has_one_function)
        hook_call_rewrite_jump(call, loaded);
    if (!call->hook || !branch_before(loaded, call->hook, false, &branch) ||
        (branch.target != hook_address(call) && (has_one_function || !code_is_stub(branch.target))))
        return true;
    call->original = branch.code;
    call->is_removed = call->is_exit && has_one_function && is_settled;
    if (call->is_removed)
        hook_call_replace(call, branch_removed(branch.code));
    else if (call->binary && !call->is_exit && (room = entry_room_before(loaded, call->hook)) != 0)
        hook_call_use_room(call, branch, room);
    else
        hook_call_lead_to_stub(call, &branch);
    return true;
}

/* For the thread that is running the call, so that its binary cannot go. False if it is worth
 * another try later. Takes the lock. */
INTERNAL bool hook_call_rewrite(struct hook_call *call)
{
    struct loaded loaded;
    bool is_done;
    if (!loader_find(call->hook ? call->hook : call->function, &loaded))
        return true;
    lock();
    is_done = call->module->closed || hook_call_rewrite_in(call, &loaded);
    unlock();
    return is_done;
}

/* Puts back the compiler's code, newest change first. False if some stub is still in use. */
INTERNAL bool hook_calls_restore(void)
{
    struct hook_call *call;
    bool is_whole = true, has_changed = true;
    while (has_changed) {
        has_changed = false;
        for (call = GOVERNOR->newest_call; call; call = call->older) {
            if (!hook_call_is_rewritten(call))
                continue;
            if (code_may_be_written() && code_replace(&call->original))
                has_changed = true;
            else
                is_whole = false;
        }
    }
    return is_whole;
}

#else

#define hook_calls_settle() ((void)functions_settle())
#define hook_call_rewrite(call) true
#define hook_calls_restore() true

#endif

#endif
