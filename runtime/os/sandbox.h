/* The runtime makes no system call that the program has forbidden itself, since a seccomp filter
 * may kill for it. hooks/filters.h keeps a copy of each filter that the program installs. Here each
 * of the runtime's calls is first put to those copies, and fails with EPERM unless they all allow
 * it. The macros at the end do that for every later part, which need only expect failure. */
#ifndef CALLSIGHT_OS_SANDBOX_H
#define CALLSIGHT_OS_SANDBOX_H

#include "../core/state.h"

#ifdef CALLSIGHT_WRAP_SYSTEM
extern long __real_syscall(long number, ...);
#define unchecked_syscall __real_syscall
#else
#define unchecked_syscall (syscall)
#endif

extern const ElfW(Ehdr) __ehdr_start __attribute__((weak, visibility("hidden")));

/* The kernel's struct sock_filter. */
struct filter_step {
    uint16_t code;
    uint8_t if_true, if_false;
    uint32_t constant;
};

struct call_filter {
    struct call_filter *older;
    bool is_void; /* the kernel has refused it */
    uint32_t length;
    struct filter_step steps[4096];
};

/* The instructions of classic BPF that filters are made of. */
enum {
    FILTER_LOAD = 0x20,
    FILTER_RECALL = 0x60,
    FILTER_STORE = 0x02,
    FILTER_AND = 0x54,
    FILTER_JUMP = 0x05,
    FILTER_IF_EQUAL = 0x15,
    FILTER_IF_ABOVE = 0x25,
    FILTER_IF_NOT_BELOW = 0x35,
    FILTER_IF_ANY_BIT = 0x45,
    FILTER_RETURN = 0x06,

    FILTER_LOGS = 0x7FFC, /* the upper half of what it returns */
    FILTER_ALLOWS = 0x7FFF,
    FILTER_MEMORY_WORDS = 16
};

/* A word of the kernel's struct seccomp_data. False if it is not known. */
INTERNAL bool filter_load(uint32_t offset, long number, const long *arguments, uint32_t *word)
{
    const bool is_little = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    if (offset == 0) {
        *word = (uint32_t)number;
    } else if (offset == 4 && &__ehdr_start) {
        *word = __ehdr_start.e_machine | (WORD == 8 ? 1U << 31 : 0) | (is_little ? 1U << 30 : 0);
    } else if (offset >= 16 && offset < 64 && arguments) {
        uint64_t argument = (unsigned long)arguments[(offset - 16) / 8];
        *word = (uint32_t)((offset % 8 == 0) == is_little ? argument : argument >> 32);
    } else {
        return false;
    }
    return true;
}

/* What cannot be worked out counts as forbidden. */
INTERNAL bool filter_allows(const struct call_filter *filter, long number, const long *arguments)
{
    uint32_t memory[FILTER_MEMORY_WORDS], word = 0;
    uint64_t at;
    for (at = 0; at < filter->length; at++) {
        const struct filter_step *step = &filter->steps[at];
        uint32_t constant = step->constant;
        switch (step->code) {
        case FILTER_LOAD:
            if (!filter_load(constant, number, arguments, &word))
                return false;
            break;
        case FILTER_RECALL:
            word = memory[constant % FILTER_MEMORY_WORDS]; /* NOLINT: the kernel has checked it */
            break;
        case FILTER_STORE:
            memory[constant % FILTER_MEMORY_WORDS] = word;
            break;
        case FILTER_AND:
            word &= constant;
            break;
        case FILTER_JUMP:
            at += constant;
            break;
        case FILTER_IF_EQUAL:
            at += word == constant ? step->if_true : step->if_false;
            break;
        case FILTER_IF_ABOVE:
            at += word > constant ? step->if_true : step->if_false;
            break;
        case FILTER_IF_NOT_BELOW:
            at += word >= constant ? step->if_true : step->if_false;
            break;
        case FILTER_IF_ANY_BIT:
            at += word & constant ? step->if_true : step->if_false;
            break;
        case FILTER_RETURN:
            return constant >> 16 == FILTER_ALLOWS || constant >> 16 == FILTER_LOGS;
        default:
            return false;
        }
    }
    return false;
}

/* `arguments` has six, or is NULL to ask about any. Needs no guard. */
INTERNAL bool sandbox_allows(long number, const long *arguments)
{
    const struct call_filter *filter = PROCESS ? LOAD(PROCESS->sandbox.filters) : NULL;
    for (; filter; filter = filter->older)
        if (!filter->is_void && !filter_allows(filter, number, arguments))
            return false;
    return true;
}

/* Whether the program allows this system call, whatever its arguments. */
INTERNAL bool may_call(long number)
{
    return sandbox_allows(number, NULL);
}

INTERNAL int call_is_refused(void)
{
    errno = EPERM;
    return -1;
}

INTERNAL bool may_call_with(long number, long a, long b, long c, long d, long e, long f)
{
    volatile long arguments[6]; /* or a compiler may use vector registers */
    arguments[0] = a;
    arguments[1] = b;
    arguments[2] = c;
    arguments[3] = d;
    arguments[4] = e;
    arguments[5] = f;
    return sandbox_allows(number, (const long *)arguments);
}

INTERNAL long checked_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (!may_call_with(number, a, b, c, d, e, f))
        return call_is_refused();
    return unchecked_syscall(number, a, b, c, d, e, f);
}

#ifdef SYS_mmap2
#define CALL_MMAP SYS_mmap2
#else
#define CALL_MMAP SYS_mmap
#endif

INTERNAL bool may_map(void *address, size_t size, int access, int flags, int fd)
{
    return may_call_with(CALL_MMAP, (long)address, (long)size, access, flags, fd, 0);
}

/* Zeroed memory that was set aside before a filter forbade mmap, or NULL. Needs no guard. */
INTERNAL void *sandbox_take_memory(size_t size)
{
    struct sandbox *sandbox = &PROCESS->sandbox;
    size_t used;
    size = ROUND_UP(size, LARGEST_PAGE);
    do {
        used = LOAD(sandbox->memory_used);
        if (sandbox->memory_size - used < size)
            return NULL;
    } while (!__sync_bool_compare_and_swap(&sandbox->memory_used, used, used + size));
    return sandbox->memory + used;
}

INTERNAL bool sandbox_holds(const void *memory)
{
    return PROCESS &&
           (uintptr_t)memory - (uintptr_t)PROCESS->sandbox.memory < PROCESS->sandbox.memory_size;
}

/* False if it is not from sandbox_take_memory. Only the newest block is used again. */
INTERNAL bool sandbox_give_memory(char *memory, size_t size)
{
    struct sandbox *sandbox = &PROCESS->sandbox;
    size_t start = (uintptr_t)memory - (uintptr_t)sandbox->memory;
    if (!sandbox_holds(memory))
        return false;
    memset(memory, 0, size);
    __sync_bool_compare_and_swap(&sandbox->memory_used, start + ROUND_UP(size, LARGEST_PAGE),
                                 start);
    return true;
}

INTERNAL void *checked_mmap(void *address, size_t size, int access, int flags, int fd, off_t offset)
{
    void *memory = NULL;
    if (may_map(address, size, access, flags, fd))
        return mmap(address, size, access, flags, fd, offset);
    if (access == (PROT_READ | PROT_WRITE) && !address &&
        (flags & (MAP_ANONYMOUS | MAP_SHARED)) == MAP_ANONYMOUS)
        memory = sandbox_take_memory(size);
    if (memory)
        return memory;
    call_is_refused();
    return MAP_FAILED;
}

/* libc keeps each thread's id, and shows it in the id of the thread's CPU clock. */
INTERNAL uint32_t current_tid(void)
{
    clockid_t clock = 0;
    if (may_call(SYS_gettid))
        return (uint32_t)unchecked_syscall(SYS_gettid);
    pthread_getcpuclockid(pthread_self(), &clock);
    return ~(uint32_t)clock >> 3;
}

/* Without the call, this is right for the thread that made the fork, which is the one to ask. */
INTERNAL pid_t checked_getpid(void)
{
    return may_call(SYS_getpid) ? getpid() : (pid_t)current_tid();
}

#define CHECKED_SYSCALL(number, a, b, c, d, e, f, ...)                                             \
    checked_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define syscall(...) CHECKED_SYSCALL(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define IF_ALLOWED(number, call) (may_call(number) ? (call) : call_is_refused())

/* A function of libc that makes a system call after start-up needs a line here, unless it works on
 * a descriptor from files.h. */
#define mmap checked_mmap
#define getpid checked_getpid
#define getppid() IF_ALLOWED(SYS_getppid, getppid())
#define munmap(...) IF_ALLOWED(SYS_munmap, munmap(__VA_ARGS__))
#define madvise(...) IF_ALLOWED(SYS_madvise, madvise(__VA_ARGS__))
#define mprotect(...) IF_ALLOWED(SYS_mprotect, mprotect(__VA_ARGS__))
#define getrlimit(...) IF_ALLOWED(SYS_prlimit64, getrlimit(__VA_ARGS__))
#define sigaltstack(...) IF_ALLOWED(SYS_sigaltstack, sigaltstack(__VA_ARGS__))
#define sigaction(...) IF_ALLOWED(SYS_rt_sigaction, sigaction(__VA_ARGS__))

/* 0 outside seccomp. Each thread has its own. */
INTERNAL uint32_t sandbox_mode(void)
{
    long mode = syscall(SYS_prctl, PR_GET_SECCOMP);
    return mode > 0 ? (uint32_t)mode : 0;
}

/* A library that was not linked with the runtime can install a filter unseen. Nothing is known of
 * such a one, and the calls most often forbidden are then left alone. */
INTERNAL bool sandbox_has_unseen_filter(void)
{
    return PROCESS && !LOAD(PROCESS->sandbox.filters) && PROCESS->sandbox.began_unfiltered &&
           sandbox_mode() != 0;
}

/* Whether the program has put itself under any filter. This makes a system call. */
INTERNAL __attribute__((unused)) bool is_confined(void)
{
    return PROCESS && (LOAD(PROCESS->sandbox.filters) || sandbox_has_unseen_filter());
}

/* Whether it allows all that the runtime and libc do with a file, from opening to closing it. */
INTERNAL bool filter_allows_files(const struct call_filter *filter)
{
    /* clang-format off */
    static const long calls[] = {
        SYS_openat, SYS_close, SYS_read, SYS_write, SYS_writev, SYS_lseek, CALL_MMAP,
#ifdef SYS_newfstatat
        SYS_newfstatat, SYS_fstat, SYS_statfs, SYS_fstatfs, SYS_ftruncate,
#elif defined(SYS_fstat64)
        SYS_statx, SYS_fstat64, SYS_statfs64, SYS_fstatfs64, SYS_ftruncate64, SYS__llseek,
#endif
    };
    /* clang-format on */
    size_t i;
    for (i = 0; i < COUNT_OF(calls); i++)
        if (!filter_allows(filter, calls[i], NULL))
            return false;
    return true;
}

INTERNAL bool may_use_files(void)
{
    const struct call_filter *filter = PROCESS ? LOAD(PROCESS->sandbox.filters) : NULL;
    for (; filter; filter = filter->older)
        if (!filter->is_void && !filter_allows_files(filter))
            return false;
    return !sandbox_has_unseen_filter();
}

/* Lets other threads run for a moment. */
INTERNAL void doze(void)
{
    long brief[2] = {0, 100000};
    syscall(SYS_ppoll, NULL, 0, brief, NULL, 0);
}

#endif
