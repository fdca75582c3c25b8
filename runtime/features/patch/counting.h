/* The change-over of a patched function: a count is written into the slot of its entry's stub, and
 * its exits get their own code back. All functions need a guard and the lock. */
#ifndef CALLSIGHT_FEATURES_PATCH_COUNTING_H
#define CALLSIGHT_FEATURES_PATCH_COUNTING_H

#include "../governor/change.h"
#include "../governor/stubs.h"
#include "patches.h"

#ifdef CALLSIGHT_PRELOAD

/* The slot begins with a jump, so that much of the count is written last. */
INTERNAL void patch_count_entry(const struct patch *patch, const struct plan_function *function,
                                const struct governed *governed)
{
    uintptr_t slot = (uintptr_t)patch->plan + function->slot;
    struct code_edit first;
    struct stub stub;
    if (*(const uint8_t *)slot != X86_JUMP)
        return;
    memset(&stub, 0, sizeof stub);
    if (function->free_register == PLAN_NO_REGISTER) {
        STUB_ADD(&stub, "\x4c\x89\x5c\x24\xf8"); /* mov %r11, -8(%rsp) */
        stub_add_count_through(&stub, governed, X86_R11);
        STUB_ADD(&stub, "\x4c\x8b\x5c\x24\xf8"); /* mov -8(%rsp), %r11 */
    } else {
        stub_add_count_through(&stub, governed, function->free_register);
    }
    while (stub.miss_count > 0) {
        size_t end = stub.misses[--stub.miss_count];
        stub.bytes[end - 1] = (uint8_t)(0 - end - PLAN_MISS_SIZE(function));
    }
    first.address = slot;
    first.size = PLAN_NEAR_JUMP;
    memcpy(first.bytes, stub.bytes, first.size);
    if (stub.size == PLAN_SLOT_SIZE(function) &&
        code_fill_room(slot + first.size, stub.bytes + first.size, stub.size - first.size))
        code_replace(&first);
}

HOT uintptr_t near_branch_target(uintptr_t branch)
{
    return branch + PLAN_NEAR_JUMP + (uintptr_t)code_read_int(branch + 1);
}

/* The stub to which a patched instruction leads, or NULL. */
INTERNAL const uint8_t *stub_entered_at(uintptr_t address)
{
    const struct patch *patch = patch_of_code(address);
    const uint8_t *code = (const uint8_t *)address;
    if (patch && code[0] == 0xEB)
        code += PLAN_SHORT_JUMP + (int8_t)code[1];
    if (!patch || code[0] != X86_JUMP ||
        !patch_has_stub_at(patch, near_branch_target((uintptr_t)code)))
        return NULL;
    return (const uint8_t *)near_branch_target((uintptr_t)code);
}

HOT bool hook_call_is_live(const struct patch *patch, const struct plan_hook_call *call)
{
    return ((const uint8_t *)patch->plan)[call->offset - PLAN_NEAR_JUMP] == X86_CALL;
}

INTERNAL bool write_has_live_hook(const struct patch *patch, const struct plan_hook_call *call)
{
    const struct plan_hook_call *all = plan_records(patch->plan, patch->plan->hook_calls), *other;
    for (other = call; other > all && other[-1].write == call->write;)
        other--;
    for (; other < all + patch->plan->hook_calls.count && other->write == call->write; other++)
        if (hook_call_is_live(patch, other))
            return true;
    return false;
}

INTERNAL struct code_edit tail_call_aimed_at_stub(struct code_edit jump)
{
    uintptr_t distance = (uintptr_t)code_read_int((uintptr_t)jump.bytes + 1);
    const uint8_t *stub = stub_entered_at(jump.address + jump.size + distance);
    return stub ? branch_redirected(jump, (uintptr_t)stub, true) : jump;
}

/* The stub stops calling the hook, and if it has no other, the binary gets its own code back. */
INTERNAL void patch_remove_hook(const struct patch *patch, uintptr_t hook)
{
    const struct plan_write *writes = plan_records(patch->plan, patch->plan->writes);
    const struct plan_hook_call *call = patch_hook_call(patch, hook);
    struct code_edit edit;
    edit.address = hook - PLAN_NEAR_JUMP;
    edit.size = PLAN_NEAR_JUMP;
    memcpy(edit.bytes, (const void *)edit.address, edit.size);
    edit = branch_removed(edit);
    if (!code_replace(&edit) || call->write == PLAN_NO_WRITE || write_has_live_hook(patch, call))
        return;
    edit.address = patch->bias + writes[call->write].address;
    edit.size = writes[call->write].size;
    memcpy(edit.bytes, writes[call->write].original, edit.size);
    if (edit.bytes[0] == X86_JUMP && edit.size == PLAN_NEAR_JUMP)
        edit = tail_call_aimed_at_stub(edit);
    code_replace(&edit);
}

HOT bool hook_is_in_stub(uintptr_t hook)
{
    return patch_of_stub(hook) != NULL;
}

INTERNAL struct governed *patched_function_of_exit(uintptr_t hook)
{
    const struct patch *patch = patch_of_stub(hook);
    return governed_find((uintptr_t)patch->plan + patch_function(patch, hook)->entry_hook);
}

/* False if it is too early. */
INTERNAL bool patched_hook_call_rewrite(const struct hook_call *call)
{
    const struct patch *patch = patch_of_stub(call->hook);
    if (!call->is_exit)
        patch_count_entry(patch, patch_function(patch, call->hook), call->governed);
    else if (governed_is_settled(call->governed))
        patch_remove_hook(patch, call->hook);
    else
        return false;
    return true;
}

#else

#define hook_is_in_stub(hook) false
#define patched_function_of_exit(hook) NULL
#define patched_hook_call_rewrite(call) true

#endif

#endif
