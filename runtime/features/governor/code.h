/* Reading and writing the program's code while its other threads run it. An instruction is replaced
 * by one of the same length, with a single store that stays within a cache line, so every thread
 * runs either the old one or the new. All functions need a guard, and those that write the lock. */
#ifndef CALLSIGHT_FEATURES_GOVERNOR_CODE_H
#define CALLSIGHT_FEATURES_GOVERNOR_CODE_H

#include "../../os/loader.h"
#include "../../os/memory.h"
#include "cells.h"

#if defined(__x86_64__) && defined(__LP64__)
#define CODE_CAN_BE_REWRITTEN 1
#define BRANCH_REACH (2047 * MEGABYTE)
#elif defined(__AARCH64EL__) && defined(__LP64__)
#define CODE_CAN_BE_REWRITTEN 1
#define BRANCH_REACH (127 * MEGABYTE)
#endif

#ifdef CODE_CAN_BE_REWRITTEN

/* Each page of stubs begins with this, by which the sampler knows them from other code. */
#define STUB_PAGE_MARK "CSSTUBS"

enum {
    STUB_PAGE = 4096,
    CACHE_LINE = 64,
    STUB_AREA_SIZE = 64 * KILOBYTE,
    FUTEX_WAKE_OP_IN_PROCESS = 133,
    FUTEX_OP_ADD_ZERO = 1 << 28
};

extern char code_has_one_thread __asm__("__libc_single_threaded") __attribute__((weak));

INTERNAL int32_t code_read_int(uintptr_t address)
{
    int32_t value;
    memcpy(&value, (const void *)address, sizeof value);
    return value;
}

/* The function around an address, from the index of the unwind tables; empty if they do not say.
 * Only the encodings that linkers use are read: 32-bit offsets from the index, and from the entry.
 */
INTERNAL struct range code_unwind_entry_at(const struct loaded *loaded, uintptr_t address,
                                           uintptr_t *found)
{
    struct range range = {0, 0};
    uintptr_t index = 0, entry;
    size_t low = 0, high, i;
    for (i = 0; i < loaded->header_count; i++)
        if (loaded->headers[i].p_type == PT_GNU_EH_FRAME && loaded->headers[i].p_memsz >= 20)
            index = loaded->bias + loaded->headers[i].p_vaddr;
    if (!index || memcmp((const void *)index, "\x01\x1b\x03\x3b", 4) != 0)
        return range;
    for (high = (uint32_t)code_read_int(index + 8); high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (index + (uintptr_t)code_read_int(index + 12 + 8 * middle) <= address)
            low = middle;
        else
            high = middle;
    }
    range.start = index + (uintptr_t)code_read_int(index + 12 + 8 * low);
    entry = index + (uintptr_t)code_read_int(index + 16 + 8 * low);
    if (loaded_holds(loaded, entry, 16) &&
        entry + 8 + (uintptr_t)code_read_int(entry + 8) == range.start)
        range.size = (uint32_t)code_read_int(entry + 12);
    if (!range_holds(range, address))
        range.size = 0;
    *found = entry;
    return range;
}

INTERNAL struct range code_function_at(const struct loaded *loaded, uintptr_t address)
{
    uintptr_t entry;
    return code_unwind_entry_at(loaded, address, &entry);
}

/* Lets the pages be written and still run, or undoes that. Some systems refuse. */
INTERNAL bool code_set_writable(uintptr_t address, size_t size, bool writable)
{
    uintptr_t start = address & ~(uintptr_t)(getauxval(AT_PAGESZ) - 1);
    long protection = PROT_READ | PROT_EXEC | (writable ? PROT_WRITE : 0);
    if (syscall(SYS_mprotect, start, address + size - start, protection) == 0)
        return true;
    GOVERNOR->cannot_write = true;
    return false;
}

/* A program may have made its code writable itself, and it must stay so. This has the kernel add 0
 * to a word, which fails if it is not. */
INTERNAL bool code_is_writable(uintptr_t address)
{
    uint32_t unused = 0;
    return syscall(SYS_futex, &unused, (long)FUTEX_WAKE_OP_IN_PROCESS, 0L, 0L,
                   address & ~(uintptr_t)3, (long)FUTEX_OP_ADD_ZERO) >= 0;
}

INTERNAL void code_flush(uintptr_t address, size_t size)
{
    __builtin___clear_cache((char *)address, (char *)address + size);
}

INTERNAL void code_store_in_line(uintptr_t address, const uint8_t *bytes, size_t size)
{
#if defined(__x86_64__)
    uintptr_t last = (address | (CACHE_LINE - 1)) - 7;
    uintptr_t start = address < last ? address : last;
    uint64_t word;
    memcpy(&word, (const void *)start, sizeof word);
    memcpy((char *)&word + (address - start), bytes, size);
    __asm__ volatile("movq %1, (%0)" : : "r"(start), "r"(word) : "memory");
#else
    uint32_t word;
    memcpy(&word, (const void *)(address & ~(uintptr_t)3), sizeof word);
    memcpy((char *)&word + address % 4, bytes, size);
    PUBLISH(*(uint32_t *)(address & ~(uintptr_t)3), word);
#endif
}

/* False if the system refuses, or if another thread might see half of the change. */
INTERNAL bool code_replace(const struct code_edit *edit)
{
    const uint8_t *old = (const uint8_t *)edit->address;
    size_t first = 0, end = edit->size;
    bool in_one_line, was_writable;
    while (first < end && old[first] == edit->bytes[first])
        first++;
    while (first < end && old[end - 1] == edit->bytes[end - 1])
        end--;
    if (first == end)
        return true;
    in_one_line = (edit->address + first) / CACHE_LINE == (edit->address + end - 1) / CACHE_LINE;
    if (!in_one_line && !(&code_has_one_thread && code_has_one_thread))
        return false;
    was_writable = code_is_writable(edit->address + first);
    if (was_writable && !in_one_line)
        return false;
    if (!was_writable && !code_set_writable(edit->address + first, end - first, true))
        return false;
    if (in_one_line)
        code_store_in_line(edit->address + first, edit->bytes + first, end - first);
    for (; !in_one_line && first < end; first++)
        ((volatile uint8_t *)edit->address)[first] = edit->bytes[first];
    code_flush(edit->address, edit->size);
    if (!was_writable && in_one_line)
        code_set_writable(edit->address + first, end - first, false);
    else if (!was_writable)
        code_set_writable(edit->address, edit->size, false);
    return true;
}

INTERNAL bool code_reaches(uintptr_t from, uintptr_t to)
{
    return to - from + BRANCH_REACH < 2 * BRANCH_REACH;
}

/* It looks below the binary, since above the program is where the heap grows. */
INTERNAL struct stub_area *stub_area_add(uintptr_t near, const struct module *module)
{
    uintptr_t below;
    for (below = STUB_AREA_SIZE; below < BRANCH_REACH && below < module->start; below *= 2) {
        void *start = mmap((void *)(module->start - below), STUB_AREA_SIZE, PROT_READ | PROT_EXEC,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        struct stub_area *area;
        if (start == MAP_FAILED)
            return NULL;
        if (code_reaches(near, (uintptr_t)start) && (area = memory_take(sizeof *area)) != NULL) {
            area->start = (uintptr_t)start;
            area->next = GOVERNOR->stub_areas;
            PUBLISH(GOVERNOR->stub_areas, area);
            return area;
        }
        munmap(start, STUB_AREA_SIZE);
    }
    return NULL;
}

/* For bytes that no thread can be running. */
INTERNAL bool code_fill_room(uintptr_t room, const void *bytes, size_t size)
{
    bool was_writable = code_is_writable(room);
    if (was_writable != code_is_writable(room + size - 1) ||
        (!was_writable && !code_set_writable(room, size, true)))
        return false;
    memcpy((void *)room, bytes, size);
    code_flush(room, size);
    if (!was_writable)
        code_set_writable(room, size, false);
    return true;
}

/* Room for a stub that a branch at `near` can reach, or 0. It is never used again, since a thread
 * may be preempted there for any time. */
INTERNAL uintptr_t code_take_room(uintptr_t near, const struct module *module, size_t size)
{
    struct stub_area *area = GOVERNOR->stub_areas;
    while (area && (area->used + size > STUB_AREA_SIZE || !code_reaches(near, area->start)))
        area = area->next;
    if (!area && (area = stub_area_add(near, module)) == NULL)
        return 0;
    if (area->used % STUB_PAGE == 0) {
        if (!code_fill_room(area->start + area->used, STUB_PAGE_MARK, sizeof STUB_PAGE_MARK))
            return 0;
        area->used += size;
    }
    area->used += size;
    return area->start + area->used - size;
}

INTERNAL bool code_is_stub(uintptr_t address)
{
    const struct stub_area *area = GOVERNOR->stub_areas;
    while (area && address - area->start >= area->used)
        area = area->next;
    return area != NULL;
}

#endif

#endif
