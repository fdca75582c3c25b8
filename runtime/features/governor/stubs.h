/* The machine code of the governor: the calls that compilers make to hooks, and the stubs that take
 * their place. While a stub counts, the return address is where a leaf function would have it. */
#ifndef CALLSIGHT_FEATURES_GOVERNOR_STUBS_H
#define CALLSIGHT_FEATURES_GOVERNOR_STUBS_H

#include "code.h"
#include "room.h"

#ifdef CODE_CAN_BE_REWRITTEN

enum {
    LARGEST_STUB = 256
};

#if defined(__x86_64__)
#define STUB_SIZE (SETTINGS->on_demand ? 128 : 64)
#else
#define STUB_SIZE LARGEST_STUB
#endif

_Static_assert(offsetof(struct trace_control, presence) == 64 && COPY_ON == 3 &&
                   TRACE_CONTROL_HOLDER_MASK == 0x3FFFFFFF,
               "the numbers in stub_add_viewer_check");

struct stub {
    uintptr_t address; /* where it will run */
    size_t size;
    size_t miss_count, misses[6]; /* the branches that lead to stub_place_miss */
    uint8_t bytes[LARGEST_STUB];
};

/* An instruction that calls a hook. */
struct branch {
    struct code_edit code;
    uintptr_t target; /* beyond any entry of the procedure linkage table */
};

INTERNAL void stub_add(struct stub *stub, const void *bytes, size_t size)
{
    memcpy(stub->bytes + stub->size, bytes, size);
    stub->size += size;
}

INTERNAL void stub_add_32(struct stub *stub, uintptr_t value)
{
    uint32_t word = (uint32_t)value;
    stub_add(stub, &word, sizeof word);
}

INTERNAL uintptr_t branch_read_slot(const struct loaded *loaded, uintptr_t slot)
{
    return slot % WORD == 0 && loaded_holds(loaded, slot, WORD) ? *(const uintptr_t *)slot : 0;
}

#if defined(__x86_64__)

#define STUB_ADD(stub, text) stub_add(stub, text, sizeof(text) - 1)

enum {
    X86_CALL = 0xe8,
    X86_JUMP = 0xe9,
    X86_RETURN = 0xc3,
    X86_IF_BELOW = 0x72,
    X86_IF_ZERO = 0x74,
    X86_IF_NOT_ZERO = 0x75,
    X86_IF_NOT_GREATER = 0x7e,
    X86_R11 = 11
};

INTERNAL uintptr_t branch_follow_table(const struct loaded *loaded, uintptr_t target)
{
    const uint8_t *code = (const uint8_t *)target;
    if (!loaded_holds(loaded, target, 16))
        return target;
    code += memcmp(code, X86_ENDBR64, 4) == 0 ? 4 : 0;
    code += *code == 0xf2; /* bnd */
    if (code[0] != 0xff || code[1] != 0x25)
        return target;
    return branch_read_slot(loaded,
                            (uintptr_t)code + 6 + (uintptr_t)code_read_int((uintptr_t)code + 2));
}

/* The call, or the jump, that ends at `end`: direct, or through the global offset table. */
INTERNAL bool branch_before(const struct loaded *loaded, uintptr_t end, bool is_jump,
                            struct branch *branch)
{
    const uint8_t *code = (const uint8_t *)end;
    uintptr_t target;
    if (!loaded_holds(loaded, end - 5, 5))
        return false;
    target = end + (uintptr_t)code_read_int(end - 4);
    if (code[-5] == (is_jump ? X86_JUMP : X86_CALL)) {
        branch->code.size = 5;
        branch->target = branch_follow_table(loaded, target);
    } else if (code[-5] == (is_jump ? 0x25 : 0x15) && loaded_holds(loaded, end - 6, 1) &&
               code[-6] == 0xff) {
        branch->code.size = 6;
        branch->target = branch_read_slot(loaded, target);
    } else {
        return false;
    }
    branch->code.address = end - branch->code.size;
    memcpy(branch->code.bytes, code - branch->code.size, branch->code.size);
    return true;
}

INTERNAL struct code_edit branch_redirected(struct code_edit code, uintptr_t target, bool is_jump)
{
    uint32_t distance = (uint32_t)(target - code.address - code.size);
    code.bytes[0] = 0x67; /* a prefix that does nothing, if there are six bytes to fill */
    code.bytes[code.size - 5] = is_jump ? X86_JUMP : X86_CALL;
    memcpy(code.bytes + code.size - 4, &distance, sizeof distance);
    return code;
}

/* One changed byte makes a comparison of a call, or a return of one that a return follows. */
INTERNAL struct code_edit branch_removed(struct code_edit original)
{
    if (*(const uint8_t *)(original.address + original.size) == X86_RETURN)
        original.bytes[0] = X86_RETURN;
    else
        original.bytes[0] = original.size == 5 ? 0xa9 : 0x3b;
    return original;
}

INTERNAL void stub_add_miss(struct stub *stub, uint8_t condition)
{
    stub->bytes[stub->size] = condition;
    stub->size += 2;
    stub->misses[stub->miss_count++] = stub->size;
}

INTERNAL void stub_place_miss(struct stub *stub)
{
    while (stub->miss_count > 0) {
        size_t end = stub->misses[--stub->miss_count];
        stub->bytes[end - 1] = (uint8_t)(stub->size - end);
    }
}

/* A program may call nothing but counted functions, and must still see its viewer ring or die. */
INTERNAL void stub_add_viewer_check(struct stub *stub)
{
    const void *control = &callsight_copy;
    STUB_ADD(stub, "\x49\xbb"); /* movabs $control, %r11 */
    stub_add(stub, &control, WORD);
    STUB_ADD(stub, "\x41\x83\x3b\x03"); /* cmpl $COPY_ON, bell(%r11) */
    stub_add_miss(stub, X86_IF_NOT_ZERO);
    STUB_ADD(stub, "\x41\xf7\x43\x40\xff\xff\xff\x3f"); /* testl $HOLDER_MASK, presence(%r11) */
    stub_add_miss(stub, X86_IF_ZERO);
}

/* A 64-bit instruction with a ModRM byte. */
INTERNAL void stub_add_operation(struct stub *stub, unsigned opcode, unsigned mod, unsigned reg,
                                 unsigned rm)
{
    stub->bytes[stub->size++] = (uint8_t)(0x48 | reg / 8 << 2 | rm / 8);
    stub->bytes[stub->size++] = (uint8_t)opcode;
    stub->bytes[stub->size++] = (uint8_t)(mod << 6 | reg % 8 << 3 | rm % 8);
}

INTERNAL void stub_add_miss_if_null(struct stub *stub, unsigned reg)
{
    stub_add_operation(stub, 0x85, 3, reg, reg); /* test reg, reg */
    stub_add_miss(stub, X86_IF_ZERO);
}

/* Counts a call, or misses if the thread's cell is clear. It changes the flags and `reg`, which is
 * none that a callee must save. */
INTERNAL void stub_add_count_through(struct stub *stub, const struct governed *governed,
                                     unsigned reg)
{
    STUB_ADD(stub, "\x64");
    stub_add_operation(stub, 0x8b, 0, reg, 4); /* mov %fs:this_cell, reg */
    STUB_ADD(stub, "\x25");
    stub_add_32(stub, cell_offset());
    if (CELL_MAY_BE_MISSING)
        stub_add_miss_if_null(stub, reg);
    stub_add_operation(stub, 0x8b, 0, reg, reg); /* mov (reg), reg */
    stub_add_miss_if_null(stub, reg);
    stub_add_operation(stub, 0xff, 2, 0, reg); /* incq counter(reg) */
    stub_add_32(stub, governed->index * sizeof(uint64_t));
}

INTERNAL void stub_add_count(struct stub *stub, const struct governed *governed)
{
    if (SETTINGS->on_demand)
        stub_add_viewer_check(stub);
    stub_add_count_through(stub, governed, X86_R11);
}

INTERNAL void stub_add_function_check(struct stub *stub, uintptr_t function)
{
    STUB_ADD(stub, "\x49\xbb"); /* movabs $function, %r11 */
    stub_add(stub, &function, WORD);
    STUB_ADD(stub, "\x4c\x39\xdf"); /* cmp %r11, %rdi */
    stub_add_miss(stub, X86_IF_NOT_ZERO);
}

INTERNAL void stub_add_return(struct stub *stub)
{
    STUB_ADD(stub, "\xc3");
}

INTERNAL void stub_add_far_jump(struct stub *stub, uintptr_t target)
{
    STUB_ADD(stub, "\xff\x25\0\0\0\0"); /* jmp *0(%rip) */
    stub_add(stub, &target, WORD);
}

/* A shadow stack would catch the return address that a binary entry's stub pushes. */
INTERNAL bool machine_checks_returns(void)
{
    uintptr_t shadow = 0;
    __asm__ volatile(".byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8" : "+a"(shadow)); /* rdsspq, or nothing */
    return shadow != 0;
}

/* Two jumps are cheaper than a call. A miss calls the hook as if from the function. */
INTERNAL void stub_write_binary_entry(struct stub *stub, const struct hook_call *call,
                                      uintptr_t hook)
{
    stub_add_count(stub, call->governed);
    STUB_ADD(stub, "\xe9");
    stub_add_32(stub, call->hook - (stub->address + stub->size + 4));
    stub_place_miss(stub);
    STUB_ADD(stub, "\x4c\x8d\x1d"); /* lea return_address(%rip), %r11 */
    stub_add_32(stub, call->hook - (stub->address + stub->size + 4));
    STUB_ADD(stub, "\x41\x53"); /* push %r11 */
    stub_add_far_jump(stub, hook);
}

/* Fills a function's room, up to its call of `size` bytes. A miss goes on to that call. A count
 * passes over it: as the constant of a move if there is room for one, which saves a jump. */
INTERNAL void stub_write_room(struct stub *stub, const struct governed *governed, size_t size)
{
    const size_t move_start = TRACE_ROOM_SIZE + size - 10;
    stub_add_count(stub, governed);
    if (stub->size <= move_start) {
        memset(stub->bytes + stub->size, 0x3e, move_start - stub->size); /* idle prefixes */
        stub->size = move_start;
        STUB_ADD(stub, "\x49\xbb"); /* movabs $the_call, %r11 */
    } else {
        stub->bytes[stub->size] = 0xeb; /* jmp */
        stub->bytes[stub->size + 1] = (uint8_t)(TRACE_ROOM_SIZE + size - stub->size - 2);
    }
    stub->size = TRACE_ROOM_SIZE;
    stub_place_miss(stub);
}

/* For as long as a timed call is open: only an exit from below the top frame skips the hook. */
INTERNAL void stub_write_binary_exit(struct stub *stub, uintptr_t hook)
{
    _Static_assert(offsetof(struct thread, detour) == 8 && offsetof(struct thread, top) == 16 &&
                       offsetof(struct thread, floor) == 32 && offsetof(struct frame, key) == 0,
                   "the numbers in the code");
    STUB_ADD(stub, "\x64\x4c\x8b\x1c\x25"); /* mov %fs:this_thread, %r11 */
    stub_add_32(stub, (uintptr_t)local_offset(LOCAL_THREAD));
    STUB_ADD(stub, "\x4d\x85\xdb"); /* test %r11, %r11 */
    stub_add_miss(stub, X86_IF_ZERO);
    STUB_ADD(stub, "\x41\xf6\x43\x08"); /* testb $DETOUR_PENDING, detour(%r11) */
    stub->bytes[stub->size++] = DETOUR_PENDING;
    stub_add_miss(stub, X86_IF_NOT_ZERO);
    STUB_ADD(stub, "\x49\x3b\x63\x20"); /* cmp floor(%r11), %rsp */
    stub_add_miss(stub, X86_IF_BELOW);
    /* mov top(%r11), %r11; mov key(%r11), %r11; sub %rsp, %r11; cmp $8, %r11 */
    STUB_ADD(stub, "\x4d\x8b\x5b\x10\x4d\x8b\x1b\x49\x29\xe3\x49\x83\xfb\x08");
    stub_add_miss(stub, X86_IF_NOT_GREATER);
    stub_add_return(stub);
    stub_place_miss(stub);
    stub_add_far_jump(stub, hook);
}

#else

#define ARM_CALL 0x94000000U
#define ARM_JUMP 0x14000000U
#define ARM_NOP 0xd503201fU

enum {
    ARM_X16 = 16,
    ARM_X17 = 17
};

INTERNAL intptr_t signed_field(uint32_t bits, unsigned width)
{
    return (int32_t)(bits << (32 - width)) >> (32 - width);
}

/* An entry of the table begins: adrp x16, page; ldr x17, [x16, offset]. */
INTERNAL uintptr_t branch_follow_table(const struct loaded *loaded, uintptr_t target)
{
    const uint32_t *code = (const uint32_t *)target;
    intptr_t pages;
    if (!loaded_holds(loaded, target, 16))
        return target;
    code += *code == 0xd503245f; /* bti c */
    if ((code[0] & 0x9f00001f) != 0x90000010 || (code[1] & 0xffc003ff) != 0xf9400211)
        return target;
    pages = signed_field((code[0] >> 5 & 0x7ffff) << 2 | (code[0] >> 29 & 3), 21);
    return branch_read_slot(loaded, ((uintptr_t)code & ~(uintptr_t)0xfff) +
                                        (uintptr_t)pages * 4096 + (code[1] >> 10 & 0xfff) * WORD);
}

INTERNAL bool branch_before(const struct loaded *loaded, uintptr_t end, bool is_jump,
                            struct branch *branch)
{
    uint32_t word;
    if (end % 4 != 0 || !loaded_holds(loaded, end - 4, 4))
        return false;
    word = (uint32_t)code_read_int(end - 4);
    branch->code.address = end - 4;
    branch->code.size = sizeof word;
    memcpy(branch->code.bytes, &word, sizeof word);
    if ((word & 0xfc000000) != (is_jump ? ARM_JUMP : ARM_CALL))
        return false;
    branch->target = branch_follow_table(loaded, end - 4 + (uintptr_t)signed_field(word, 26) * 4);
    return true;
}

/* The architecture lets b, bl and nop replace each other while they run. */
INTERNAL struct code_edit branch_redirected(struct code_edit code, uintptr_t target, bool is_jump)
{
    uint32_t word =
        (is_jump ? ARM_JUMP : ARM_CALL) | ((uint32_t)((target - code.address) >> 2) & 0x3ffffff);
    memcpy(code.bytes, &word, sizeof word);
    return code;
}

INTERNAL struct code_edit branch_removed(struct code_edit original)
{
    uint32_t word = ARM_NOP;
    memcpy(original.bytes, &word, sizeof word);
    return original;
}

/* movz, and a movk for each further part that is not 0. */
INTERNAL void stub_add_constant(struct stub *stub, unsigned reg, uintptr_t value)
{
    unsigned part;
    for (part = 0; part < 4; part++, value >>= 16)
        if (part == 0 || (value & 0xffff))
            stub_add_32(stub, (part ? 0xf2800000 : 0xd2800000) | part << 21 |
                                  (value & 0xffff) << 5 | reg);
}

INTERNAL void stub_add_miss(struct stub *stub, uint32_t branch)
{
    stub->misses[stub->miss_count++] = stub->size;
    stub_add_32(stub, branch);
}

INTERNAL void stub_place_miss(struct stub *stub)
{
    while (stub->miss_count > 0) {
        size_t at = stub->misses[--stub->miss_count];
        uint32_t word = (uint32_t)code_read_int((uintptr_t)stub->bytes + at) |
                        (uint32_t)(stub->size - at) / 4 << 5;
        memcpy(stub->bytes + at, &word, sizeof word);
    }
}

INTERNAL void stub_add_viewer_check(struct stub *stub)
{
    stub_add_constant(stub, ARM_X16, (uintptr_t)&callsight_copy);
    stub_add_32(stub, 0xb9400211);   /* ldr w17, [x16, bell] */
    stub_add_32(stub, 0x71000e3f);   /* cmp w17, COPY_ON */
    stub_add_miss(stub, 0x54000001); /* b.ne */
    stub_add_32(stub, 0xb9404211);   /* ldr w17, [x16, presence] */
    stub_add_32(stub, 0x7200763f);   /* tst w17, HOLDER_MASK */
    stub_add_miss(stub, 0x54000000); /* b.eq */
}

/* Counts a call, or misses if the thread's cell is clear. A signal between the load and the store
 * makes the store fail, so the handler's own calls are not lost. */
INTERNAL void stub_add_count(struct stub *stub, const struct governed *governed)
{
    if (SETTINGS->on_demand)
        stub_add_viewer_check(stub);
    stub_add_32(stub, 0xd53bd050); /* mrs x16, tpidr_el0 */
    stub_add_constant(stub, ARM_X17, cell_offset());
    stub_add_32(stub, 0xf8716a10); /* ldr x16, [x16, x17] */
    if (CELL_MAY_BE_MISSING)
        stub_add_miss(stub, 0xb4000010); /* cbz x16 */
    stub_add_32(stub, 0xf9400210);       /* ldr x16, [x16] */
    stub_add_miss(stub, 0xb4000010);     /* cbz x16 */
    stub_add_constant(stub, ARM_X17, governed->index * sizeof(uint64_t));
    stub_add_32(stub, 0x8b110210); /* add x16, x16, x17 */
    stub_add_32(stub, 0xc85f7e11); /* 1: ldxr x17, [x16] */
    stub_add_32(stub, 0x91000631); /* add x17, x17, 1 */
    stub_add_32(stub, 0xc8097e11); /* stxr w9, x17, [x16] */
    stub_add_32(stub, 0x35ffffa9); /* cbnz w9, 1b */
}

INTERNAL void stub_add_function_check(struct stub *stub, uintptr_t function)
{
    stub_add_constant(stub, ARM_X16, function);
    stub_add_32(stub, 0xeb10001f);   /* cmp x0, x16 */
    stub_add_miss(stub, 0x54000001); /* b.ne */
}

INTERNAL void stub_add_return(struct stub *stub)
{
    stub_add_32(stub, 0xd65f03c0);
}

INTERNAL void stub_add_far_jump(struct stub *stub, uintptr_t target)
{
    stub_add_constant(stub, ARM_X16, target);
    stub_add_32(stub, 0xd61f0200); /* br x16 */
}

/* There are no binary hooks of GCC's kind here. */
#define machine_checks_returns() false
#define stub_write_binary_entry(stub, call, hook) ((void)0)
#define stub_write_room(stub, governed, size) ((void)0)
#define entry_room_before(loaded, hook) 0
#define stub_write_binary_exit(stub, hook) ((void)0)

#endif

/* Inlined functions may share one call of a source hook, so the stub looks at whose call it is.
 * `others` takes the rest: the hook, or the stub of another function. */
INTERNAL void stub_write_source_hook(struct stub *stub, const struct hook_call *call,
                                     uintptr_t others)
{
    stub_add_function_check(stub, call->function);
    if (!call->is_exit)
        stub_add_count(stub, call->governed);
    stub_add_return(stub);
    stub_place_miss(stub);
    stub_add_far_jump(stub, others);
}

#endif

#endif
