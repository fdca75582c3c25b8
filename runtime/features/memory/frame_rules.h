/* How to get from a frame to its caller's, as the binary's unwind table says. Most callers of
 * malloc are only counted, so the shadow stack cannot tell their paths.
 *
 * The table holds a small program for each function. It is run once for a return address, and what
 * it says of the stack pointer, the frame pointer and the return address is kept as a rule. A frame
 * that needs any other register ends the walk. */
#ifndef CALLSIGHT_FEATURES_MEMORY_FRAME_RULES_H
#define CALLSIGHT_FEATURES_MEMORY_FRAME_RULES_H

#include "../governor/code.h"

struct registers {
    uintptr_t pc, sp, fp;
};

/* The frame's base is the stack pointer of its caller. */
enum frame_base {
    BASE_UNKNOWN,
    BASE_NONE, /* the frame is a thread's outermost */
    BASE_FROM_SP,
    BASE_FROM_FP,
    BASE_STORED_NEAR_FP /* the function has realigned the stack */
};

enum saved_at {
    SAVED_NOWHERE, /* the register still has its value */
    SAVED_NEAR_BASE,
    SAVED_AT_FP,
    SAVED_UNDEFINED,
    SAVED_UNKNOWN
};

struct saved_register {
    int32_t offset;
    enum saved_at at;
};

struct frame_rule {
    enum frame_base base;
    int32_t base_offset;
    struct saved_register pc, fp;
};

#define LARGEST_FRAME (256 * MEGABYTE)

/* False if the caller's frame cannot be found. */
HOT bool frame_rule_apply(const struct frame_rule *rule, struct registers *at)
{
    uintptr_t from = rule->base == BASE_FROM_SP ? at->sp : at->fp;
    uintptr_t base = from + (uintptr_t)(intptr_t)rule->base_offset;
    if (rule->base < BASE_FROM_SP || base - at->sp > LARGEST_FRAME)
        return false;
    if (UNLIKELY(rule->base == BASE_STORED_NEAR_FP))
        base = *(const uintptr_t *)base;
    if (base - at->sp - 1 > LARGEST_FRAME)
        return false;
    if (rule->fp.at == SAVED_NEAR_BASE)
        at->fp = *(const uintptr_t *)(base + (uintptr_t)(intptr_t)rule->fp.offset);
    else if (UNLIKELY(rule->fp.at != SAVED_NOWHERE))
        at->fp = rule->fp.at == SAVED_AT_FP ? *(const uintptr_t *)at->fp : 0;
    at->pc = *(const uintptr_t *)(base + (uintptr_t)(intptr_t)rule->pc.offset);
#if defined(__aarch64__) && defined(__LP64__)
    at->pc &= ((uintptr_t)1 << 48) - 1; /* without its signature */
#endif
    at->sp = base;
    return true;
}

#ifdef CODE_CAN_BE_REWRITTEN

#if defined(__x86_64__)
#define DWARF_FP 6
#define DWARF_SP 7
#else
#define DWARF_FP 29
#define DWARF_SP 31
#endif

enum {
    CFI_ADVANCE_1 = 0x02,
    CFI_ADVANCE_2 = 0x03,
    CFI_ADVANCE_4 = 0x04,
    CFI_OFFSET_EXTENDED = 0x05,
    CFI_RESTORE_EXTENDED = 0x06,
    CFI_UNDEFINED = 0x07,
    CFI_SAME_VALUE = 0x08,
    CFI_REGISTER = 0x09,
    CFI_REMEMBER = 0x0a,
    CFI_RECALL = 0x0b,
    CFI_BASE = 0x0c,
    CFI_BASE_REGISTER = 0x0d,
    CFI_BASE_OFFSET = 0x0e,
    CFI_BASE_EXPRESSION = 0x0f,
    CFI_EXPRESSION = 0x10,
    CFI_OFFSET_SIGNED = 0x11,
    CFI_TOGGLE_SIGNING = 0x2d,
    CFI_ARGUMENTS_SIZE = 0x2e,
    /* These three have an operand in their low six bits. */
    CFI_ADVANCE = 0x40,
    CFI_OFFSET = 0x80,
    CFI_RESTORE = 0xc0,

    CFI_FROM_FP = 0x70 + DWARF_FP, /* in an expression */
    CFI_LOAD = 0x06,
    CFI_REMEMBERED_MOST = 8
};

struct cfi {
    const uint8_t *next, *end;
    uintptr_t address, target; /* it runs until it is past the target */
    uintptr_t code_unit, pc_register;
    intptr_t data_unit;
    struct frame_rule rule, initial, remembered[CFI_REMEMBERED_MOST];
    size_t remembered_count;
    struct saved_register other;
};

INTERNAL uintptr_t cfi_number(struct cfi *cfi, bool is_signed)
{
    uintptr_t number = 0;
    unsigned shift = 0;
    uint8_t byte = 0x80;
    for (; (byte & 0x80) && cfi->next < cfi->end && shift < 56; shift += 7) {
        byte = *cfi->next++;
        number |= (uintptr_t)(byte & 0x7f) << shift;
    }
    return is_signed && (byte & 0x40) ? number | UINTPTR_MAX << shift : number;
}

INTERNAL void cfi_advance(struct cfi *cfi, size_t size)
{
    uintptr_t distance = 0;
    size_t i;
    for (i = 0; i < size && cfi->next < cfi->end; i++)
        distance |= (uintptr_t)*cfi->next++ << 8 * i;
    cfi->address += distance * cfi->code_unit;
}

INTERNAL struct saved_register *cfi_register(struct cfi *cfi, struct frame_rule *rule,
                                             uintptr_t number)
{
    return number == cfi->pc_register ? &rule->pc : number == DWARF_FP ? &rule->fp : &cfi->other;
}

INTERNAL void cfi_save(struct cfi *cfi, uintptr_t number, bool is_signed)
{
    struct saved_register *saved = cfi_register(cfi, &cfi->rule, number);
    saved->at = SAVED_NEAR_BASE;
    saved->offset = (int32_t)((intptr_t)cfi_number(cfi, is_signed) * cfi->data_unit);
}

INTERNAL void cfi_restore(struct cfi *cfi, uintptr_t number)
{
    *cfi_register(cfi, &cfi->rule, number) = *cfi_register(cfi, &cfi->initial, number);
}

INTERNAL void cfi_set_base(struct cfi *cfi, uintptr_t number)
{
    cfi->rule.base = number == DWARF_SP   ? BASE_FROM_SP
                     : number == DWARF_FP ? BASE_FROM_FP
                                          : BASE_UNKNOWN;
}

/* Passes an expression. True if it is the frame pointer plus `*offset`, loaded from or not. */
INTERNAL bool cfi_expression_is_near_fp(struct cfi *cfi, bool loads, int32_t *offset)
{
    size_t size = cfi_number(cfi, false), left = (size_t)(cfi->end - cfi->next);
    const uint8_t *end = cfi->next + (size < left ? size : left);
    bool is_near = cfi->next < end && *cfi->next++ == CFI_FROM_FP;
    *offset = (int32_t)cfi_number(cfi, true);
    is_near = is_near && cfi->next + loads == end && (!loads || *cfi->next == CFI_LOAD);
    cfi->next = end;
    return is_near;
}

/* False for an instruction that is not known. */
INTERNAL bool cfi_step(struct cfi *cfi)
{
    struct frame_rule *rule = &cfi->rule;
    struct saved_register *saved;
    uint8_t code = *cfi->next++, low = code & 0x3f;
    switch (code < CFI_ADVANCE ? code : code - low) {
    case 0:
    case CFI_TOGGLE_SIGNING:
        return true;
    case CFI_ADVANCE:
        cfi->address += low * cfi->code_unit;
        return true;
    case CFI_ADVANCE_1:
    case CFI_ADVANCE_2:
    case CFI_ADVANCE_4:
        cfi_advance(cfi, (size_t)1 << (code - CFI_ADVANCE_1));
        return true;
    case CFI_OFFSET:
        cfi_save(cfi, low, false);
        return true;
    case CFI_OFFSET_EXTENDED:
    case CFI_OFFSET_SIGNED:
        cfi_save(cfi, cfi_number(cfi, false), code == CFI_OFFSET_SIGNED);
        return true;
    case CFI_RESTORE:
        cfi_restore(cfi, low);
        return true;
    case CFI_RESTORE_EXTENDED:
        cfi_restore(cfi, cfi_number(cfi, false));
        return true;
    case CFI_UNDEFINED:
    case CFI_SAME_VALUE:
        saved = cfi_register(cfi, rule, cfi_number(cfi, false));
        saved->at = code == CFI_UNDEFINED ? SAVED_UNDEFINED : SAVED_NOWHERE;
        return true;
    case CFI_REGISTER:
        cfi_register(cfi, rule, cfi_number(cfi, false))->at = SAVED_UNKNOWN;
        cfi_number(cfi, false);
        return true;
    case CFI_EXPRESSION:
        saved = cfi_register(cfi, rule, cfi_number(cfi, false));
        saved->at = cfi_expression_is_near_fp(cfi, false, &saved->offset) && !saved->offset
                        ? SAVED_AT_FP
                        : SAVED_UNKNOWN;
        return true;
    case CFI_REMEMBER:
        if (cfi->remembered_count == CFI_REMEMBERED_MOST)
            return false;
        cfi->remembered[cfi->remembered_count++] = *rule;
        return true;
    case CFI_RECALL:
        if (cfi->remembered_count == 0)
            return false;
        *rule = cfi->remembered[--cfi->remembered_count];
        return true;
    case CFI_BASE:
        cfi_set_base(cfi, cfi_number(cfi, false));
        rule->base_offset = (int32_t)cfi_number(cfi, false);
        return true;
    case CFI_BASE_REGISTER:
        cfi_set_base(cfi, cfi_number(cfi, false));
        return true;
    case CFI_BASE_OFFSET:
        rule->base_offset = (int32_t)cfi_number(cfi, false);
        return true;
    case CFI_BASE_EXPRESSION:
        rule->base = cfi_expression_is_near_fp(cfi, true, &rule->base_offset) ? BASE_STORED_NEAR_FP
                                                                              : BASE_UNKNOWN;
        return true;
    case CFI_ARGUMENTS_SIZE:
        cfi_number(cfi, false);
        return true;
    default:
        return false;
    }
}

/* Goes to an entry of the table, just after its first `head` bytes. */
INTERNAL bool cfi_open(struct cfi *cfi, const struct loaded *loaded, uintptr_t entry, size_t head)
{
    size_t size = loaded_holds(loaded, entry, 4) ? (size_t)(uint32_t)code_read_int(entry) + 4 : 0;
    cfi->next = (const uint8_t *)entry + head;
    cfi->end = (const uint8_t *)entry + size;
    return size > head && loaded_holds(loaded, entry, size);
}

/* The instructions follow data for exceptions, which begins with its size. */
INTERNAL bool cfi_run(struct cfi *cfi)
{
    size_t skipped = cfi_number(cfi, false);
    if (skipped > (size_t)(cfi->end - cfi->next))
        return false;
    for (cfi->next += skipped; cfi->next < cfi->end && cfi->address <= cfi->target;)
        if (!cfi_step(cfi))
            return false;
    return true;
}

/* Runs the part that an entry shares with others. */
INTERNAL bool cfi_run_common(struct cfi *cfi, const struct loaded *loaded, uintptr_t entry)
{
    if (!cfi_open(cfi, loaded, entry + 4 - (uint32_t)code_read_int(entry + 4), 9) ||
        *cfi->next != 'z')
        return false;
    while (cfi->next < cfi->end && *cfi->next++)
        continue;
    cfi->code_unit = cfi_number(cfi, false);
    cfi->data_unit = (intptr_t)cfi_number(cfi, true);
    cfi->pc_register = cfi_number(cfi, false);
    return cfi_run(cfi);
}

/* A coroutine's first frame may have the start of a function as its return address. The rule of
 * the function before that one would lead off the stack. */
INTERNAL bool return_address_is_made_up(struct range function, uintptr_t pc)
{
    if (pc != function.start + function.size || function.size < 6)
        return pc == PROCESS->context_return;
#if defined(__x86_64__)
    return ((const uint8_t *)pc)[-5] != 0xe8 && memcmp((const char *)pc - 6, "\xff\x15", 2) != 0;
#else
    return (uint32_t)code_read_int(pc - 4) >> 26 != 0x25;
#endif
}

/* For the frame that a call returns to at `pc`. Gives the start of its function, or 0. */
INTERNAL uintptr_t frame_rule_find(const struct loaded *loaded, uintptr_t pc,
                                   struct frame_rule *rule)
{
    uintptr_t entry = 0;
    struct range function = code_unwind_entry_at(loaded, pc - 1, &entry);
    struct cfi cfi;
    memset(&cfi, 0, sizeof cfi);
    cfi.address = function.start;
    cfi.target = pc - 1;
    rule->base = return_address_is_made_up(function, pc) ? BASE_NONE : BASE_UNKNOWN;
    if (rule->base == BASE_NONE || !function.size || !cfi_run_common(&cfi, loaded, entry))
        return 0;
    cfi.initial = cfi.rule;
    if (!cfi_open(&cfi, loaded, entry, 16) || !cfi_run(&cfi))
        return 0;
    *rule = cfi.rule;
    if (rule->pc.at != SAVED_NEAR_BASE)
        rule->base = rule->pc.at == SAVED_UNDEFINED ? BASE_NONE : BASE_UNKNOWN;
    return function.start;
}

/* Another library may take the place of one that was unloaded, and will have other code there. */
#define code_before(pc) code_read_int((pc)-4)
#define code_is_before(loaded, pc) loaded_holds(loaded, (pc)-4, 4)

#else

#define frame_rule_find(loaded, pc, rule) 0
#define code_before(pc) 0
#define code_is_before(loaded, pc) true

#endif

#endif
