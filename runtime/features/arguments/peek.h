/* Reading through the program's pointers, which may be bad. The kernel does the copy where it may.
 * Under a seccomp filter, or where that call is missing, it is only asked whether each page can be
 * read, by calls that nearly every filter allows. All of this needs a guard. */
#ifndef CALLSIGHT_FEATURES_ARGUMENTS_PEEK_H
#define CALLSIGHT_FEATURES_ARGUMENTS_PEEK_H

#include "../../os/guard.h"

#define SMALLEST_PAGE ((uintptr_t)4096)

enum peek {
    PEEK_DONE,
    PEEK_BAD_ADDRESS,
    PEEK_FORBIDDEN
};

/* What is known during one event. All zeros is the start. */
struct peeker {
    bool has_chosen;
    long pid; /* 0 unless the kernel copies */
};

/* Volatile, since the compiler would call memcpy, which needs a guard and which a sanitizer checks.
 */
INTERNAL void bytes_copy(volatile void *to, const volatile void *from, size_t size)
{
    size_t i;
    for (i = 0; i < size; i++)
        ((volatile char *)to)[i] = ((const volatile char *)from)[i];
}

/* Both calls read the address first, and then fail or end at once for another reason. */
INTERNAL enum peek page_check(uintptr_t address)
{
    const long unlikely_value = 0x5ca1ab1e, no_such_action = -1;
    long no_time[2] = {0, 0};
    address &= ~(WORD - 1);
    if (address < SMALLEST_PAGE)
        return PEEK_BAD_ADDRESS;
    if (syscall(SYS_futex, address, FUTEX_WAIT_IN_PROCESS, unlikely_value, no_time) == 0 ||
        errno == EAGAIN || errno == ETIMEDOUT)
        return PEEK_DONE;
    if (errno != EFAULT &&
        syscall(SYS_rt_sigprocmask, no_such_action, address, NULL, KERNEL_SIGSET_SIZE) != 0 &&
        errno == EINVAL)
        return PEEK_DONE;
    return errno == EFAULT ? PEEK_BAD_ADDRESS : PEEK_FORBIDDEN;
}

INTERNAL enum peek peek_in_page(struct peeker *peeker, void *to, uintptr_t address, size_t size)
{
    uintptr_t here[2], there[2]; /* each a struct iovec */
    enum peek outcome;
    if (!peeker->has_chosen && PROCESS->sandbox.began_unfiltered && !is_confined())
        peeker->pid = getpid();
    peeker->has_chosen = true;
    if (peeker->pid) {
        here[0] = (uintptr_t)to;
        there[0] = address;
        here[1] = there[1] = size;
        if (syscall(SYS_process_vm_readv, peeker->pid, here, 1, there, 1, 0) == (long)size)
            return PEEK_DONE;
        if (errno == EFAULT)
            return PEEK_BAD_ADDRESS;
        peeker->pid = 0;
    }
    if ((outcome = page_check(address)) == PEEK_DONE)
        bytes_copy(to, (const void *)address, size);
    return outcome;
}

/* Copies `*size` bytes, or with `ends_at_zero` those before a zero, and leaves their number. */
INTERNAL enum peek peek(struct peeker *peeker, void *to, uintptr_t address, size_t *size,
                        bool ends_at_zero)
{
    char *bytes = to;
    size_t wanted = *size;
    for (*size = 0; *size < wanted;) {
        size_t part = SMALLEST_PAGE - (address + *size) % SMALLEST_PAGE, end;
        enum peek outcome;
        end = part < wanted - *size ? *size + part : wanted;
        if ((outcome = peek_in_page(peeker, bytes + *size, address + *size, end - *size)) !=
            PEEK_DONE)
            return outcome;
        for (; *size < end; ++*size)
            if (ends_at_zero && !bytes[*size])
                return PEEK_DONE;
    }
    return PEEK_DONE;
}

#endif
