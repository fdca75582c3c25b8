/* A PMU for machines that have none, linked beside a test program. It serves every hardware event
 * with page faults. Under MOCK_PMU=shared, others have had the PMU before every fifth read. Under
 * MOCK_PMU=rdpmc, the kernel's page allows rdpmc, whose fault is answered here, and read fails. */
#include "program.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define REPLACED __attribute__((no_instrument_function))

static long (*real_syscall)(long, ...);
static long leader = -1;

UNTRACED int mocks(const char *what)
{
    const char *mock = getenv("MOCK_PMU");
    return mock && strcmp(mock, what) == 0;
}

UNTRACED int is_event(long fd)
{
    uint64_t id;
    int saved = errno, answer = real_syscall(SYS_ioctl, fd, PERF_EVENT_IOC_ID, &id) == 0;
    errno = saved;
    return answer;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
REPLACED long syscall(long number, ...)
{
    static uint64_t reads;
    long argument[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++)
        argument[i] = va_arg(list, long);
    va_end(list);
    if (!real_syscall)
        *(void **)&real_syscall = dlsym(RTLD_NEXT, "syscall");
    if (number == SYS_perf_event_open) {
        struct perf_event_attr *attributes = (void *)argument[0];
        attributes->type = PERF_TYPE_SOFTWARE;
        attributes->config = PERF_COUNT_SW_PAGE_FAULTS;
    }
    if (number == SYS_ioctl && (int)argument[1] == PERF_EVENT_IOC_ENABLE)
        leader = (int)argument[0];
    int reads_event = number == SYS_read && is_event(argument[0]);
    if (reads_event && mocks("rdpmc"))
        return -1;
    long result = real_syscall(number, argument[0], argument[1], argument[2], argument[3],
                               argument[4], argument[5]);
    if (reads_event && mocks("shared"))
        ((uint64_t *)argument[1])[1] += ++reads / 5;
    return result;
}

#if defined(__x86_64__)

/* As the kernel sets a counter: 48 bits wide, and starting below zero. */
enum {
    WIDTH = 48,
    HEAD_START = 100
};

UNTRACED void emulate_rdpmc(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    uint64_t answer[4];
    (void)number, (void)info;
    if (memcmp((void *)registers[REG_RIP], "\x0f\x33", 2) != 0 || (int)registers[REG_RCX] != 2 ||
        real_syscall(SYS_read, leader, answer, sizeof answer) != sizeof answer)
        abort();
    uint64_t counter = (answer[3] - HEAD_START) & (((uint64_t)1 << WIDTH) - 1);
    registers[REG_RAX] = (uint32_t)counter;
    registers[REG_RDX] = (greg_t)(counter >> 32);
    registers[REG_RIP] += 2;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
REPLACED void *mmap64(void *address, size_t size, int access, int flags, int fd, off64_t offset)
{
    static char signal_stack[1 << 16];
    static struct perf_event_mmap_page page __attribute__((aligned(4096)));
    if (fd < 0 || !mocks("rdpmc") || !is_event(fd))
        return (void *)syscall(SYS_mmap, address, size, (long)access, (long)flags, (long)fd,
                               offset);
    page = (struct perf_event_mmap_page){
        .index = 3, .offset = HEAD_START, .cap_user_rdpmc = 1, .pmc_width = WIDTH};
    memset(signal_stack, 1, sizeof signal_stack);
    sigaltstack(&(stack_t){signal_stack, 0, sizeof signal_stack}, NULL);
    sigaction(
        SIGSEGV,
        &(struct sigaction){.sa_sigaction = emulate_rdpmc, .sa_flags = SA_SIGINFO | SA_ONSTACK},
        NULL);
    void *copy = mmap64(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memcpy(copy, &page, sizeof page);
}

#endif
