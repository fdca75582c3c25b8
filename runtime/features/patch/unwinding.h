/* Lets the program's own unwinder through a stub, as when a signal handler that interrupted one
 * asks for a backtrace or throws. The unwinder asks the loader which binary an address is in, and
 * for a stub it is handed an unwind table made on the spot. That says: this frame changes nothing,
 * and was entered from the instruction that it stands for. The binary's own table then takes over.
 */
#ifndef CALLSIGHT_FEATURES_PATCH_UNWINDING_H
#define CALLSIGHT_FEATURES_PATCH_UNWINDING_H

#include "interposing.h"
#include "patches.h"

#ifdef DLFO_STRUCT_HAS_EH_DBASE

/* An .eh_frame_hdr without an index, and an .eh_frame of one CIE and one FDE. */
struct __attribute__((packed, aligned(8))) stub_table {
    unsigned char header[4];
    int32_t frames;
    unsigned char cie[24];
    uint32_t fde_length, cie_distance;
    uint64_t start, size;
    unsigned char rule[5];
    uint64_t origin;
    unsigned char filler[7];
    uint32_t end;
};

/* A signal handler may unwind while the code that it interrupted does. */
enum {
    STUB_TABLES = 4
};

static __thread struct stub_table stub_tables[STUB_TABLES]
    __attribute__((tls_model("initial-exec")));
static __thread unsigned stub_table_count __attribute__((tls_model("initial-exec")));

INTERNAL struct stub_table *stub_table_make(uintptr_t address, uintptr_t origin)
{
    /* clang-format off */
    static const struct stub_table blank = {
        {1, 0x1B /* pcrel, sdata4 */, 0xFF, 0xFF}, 4,
        {20, 0, 0, 0, 0, 0, 0, 0, 1,
         'z', 'R', 'S', 0, /* S: the origin was interrupted, and made no call */
         1, 0x78, 16, 1, 0 /* absptr */,
         0x0C, 7, 0 /* the caller's stack pointer is %rsp */},
        40, 28, 0, 1,
        {0, 0x16, 16, 9, 0x0E} /* the return address is a constant of 8 bytes */,
        0, {0}, 0};
    /* clang-format on */
    struct stub_table *table = &stub_tables[stub_table_count++ % STUB_TABLES];
    SIGNAL_FENCE();
    *table = blank;
    table->start = address;
    table->origin = origin;
    return table;
}

/* The jumps that lead to the hooks come before all stubs, and stand for the hooks themselves. */
INTERNAL uintptr_t stub_origin(uintptr_t address)
{
    uintptr_t origin = patch_origin(address);
    if (origin || !patch_of_stub(address))
        return origin;
    return *(const uintptr_t *)(address + 6 + (uintptr_t)code_read_int(address + 2));
}

extern __typeof__(_dl_find_object) next_dl_find_object;
FIND_NEXT(next_dl_find_object, _dl_find_object);

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved names */
__attribute__((visibility("default"))) UNTRACED int _dl_find_object(void *address,
                                                                    struct dl_find_object *found)
{
    uintptr_t origin;
    if (next_dl_find_object(address, found) == 0)
        return 0;
    origin = stub_origin((uintptr_t)address);
    if (!origin || next_dl_find_object((void *)origin, found) != 0)
        return -1;
    found->dlfo_eh_frame = stub_table_make((uintptr_t)address, origin);
    return 0;
}

#endif

#endif
