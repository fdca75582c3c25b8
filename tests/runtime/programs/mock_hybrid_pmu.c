/* A hybrid Intel processor, linked beside a test program with one thread. Its hardware events count
 * page faults, each only while the thread is on its kind of core, and the thread moves to the other
 * kind after every third reading. Under MOCK_PMU=shared, another profiler has the PMU instead after
 * every second move. Under MOCK_PMU=rdpmc, the kernel's pages allow rdpmc, which is answered here.
 */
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

enum {
    BIG = PERF_TYPE_RAW,
    SMALL = 10,
    NEITHER = 1,
    MOST_EVENTS = 16,
    STAY_NS = 1000000
};

static struct event {
    int is_open, leader, is_group_on_core;
    uint64_t id, pmu;
    uint64_t count, enabled_ns, running_ns;
    struct perf_event_mmap_page *page;
} events[MOST_EVENTS];

static long (*real_syscall)(long, ...);
static uint64_t core = BIG, faults;
static long fault_counter = -1;

UNTRACED int mocks(const char *what)
{
    const char *mock = getenv("MOCK_PMU");
    return mock && strcmp(mock, what) == 0;
}

UNTRACED struct event *event_of(long fd)
{
    uint64_t id = 0;
    int saved = errno;
    real_syscall(SYS_ioctl, fd, PERF_EVENT_IOC_ID, &id);
    errno = saved;
    for (int i = 0; i < MOST_EVENTS; i++)
        if (events[i].is_open && events[i].id == id)
            return &events[i];
    return NULL;
}

/* A group of software events runs everywhere. */
UNTRACED int is_running(const struct event *event)
{
    uint64_t pmu = events[event->leader].pmu;
    return !pmu || pmu == core;
}

/* Time passes, and the kernel gives out the faults since the last call. */
UNTRACED void catch_up(void)
{
    uint64_t before = faults;
    if (real_syscall(SYS_read, fault_counter, &faults, sizeof faults) != sizeof faults)
        abort();
    for (struct event *event = events; event < events + MOST_EVENTS; event++) {
        event->count += is_running(event) ? faults - before : 0;
        event->running_ns += is_running(event) ? STAY_NS : 0;
        event->enabled_ns += STAY_NS;
    }
}

UNTRACED void publish_page(const struct event *event)
{
    if (!event->is_open || !event->page)
        return;
    event->page->index = is_running(event) ? (uint32_t)(event - events) + 1 : 0;
    event->page->offset = is_running(event) ? 0 : (int64_t)event->count;
    event->page->time_enabled = event->enabled_ns;
    event->page->time_running = event->running_ns;
    event->page->lock += 2;
}

UNTRACED void after_reading(void)
{
    static unsigned readings;
    if (++readings % 3)
        return;
    core = mocks("shared") && readings % 9 == 0 ? NEITHER : core == BIG ? SMALL : BIG;
    for (int i = 0; i < MOST_EVENTS; i++)
        publish_page(&events[i]);
}

UNTRACED long open_event(const struct perf_event_attr *wanted, long leader_fd)
{
    struct perf_event_attr real = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof real,
                                   .config = PERF_COUNT_SW_PAGE_FAULTS,
                                   .exclude_kernel = 1};
    uint64_t pmu = wanted->type == PERF_TYPE_SOFTWARE ? 0 : wanted->type;
    if (wanted->type == PERF_TYPE_HARDWARE)
        pmu = wanted->config >> 32 ? wanted->config >> 32 : BIG;
    struct event *event = events, *leader = event_of(leader_fd);
    while (event->is_open)
        event++;
    if (pmu && ((pmu != BIG && pmu != SMALL) || (leader && leader->pmu && leader->pmu != pmu))) {
        errno = EINVAL;
        return -1;
    }
    if (fault_counter < 0)
        fault_counter = real_syscall(SYS_perf_event_open, &real, 0L, -1L, -1L, 0L);
    long fd = real_syscall(SYS_perf_event_open, &real, 0L, -1L, -1L, 0L);
    leader = leader ? leader : event;
    *event = (struct event){.is_open = 1, .leader = (int)(leader - events)};
    leader->pmu = pmu ? pmu : leader->pmu;
    real_syscall(SYS_ioctl, fd, PERF_EVENT_IOC_ID, &event->id);
    return fd;
}

/* The runtime reads the big cores' group first. */
UNTRACED long read_group(const struct event *leader, uint64_t *answer)
{
    uint64_t count = 0;
    if (leader->pmu != SMALL)
        catch_up();
    for (const struct event *event = events; event < events + MOST_EVENTS; event++)
        if (event->is_open && events + event->leader == leader)
            answer[3 + count++] = event->count;
    answer[0] = count;
    answer[1] = leader->enabled_ns;
    answer[2] = leader->running_ns;
    if (leader->pmu != BIG)
        after_reading();
    return (long)((3 + count) * sizeof *answer);
}

UNTRACED long open_description(const char *path)
{
    const char *content = NULL;
    if (strstr(path, "cpu_core/"))
        content = strstr(path, "/type") ? "4\n" : "0-15\n";
    if (strstr(path, "cpu_atom/"))
        content = strstr(path, "/type") ? "10\n" : "16-23\n";
    if (!content)
        return -1;
    long fd = real_syscall(SYS_memfd_create, "description", 0L);
    return pwrite((int)fd, content, strlen(content), 0) > 0 ? fd : -1;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
REPLACED long syscall(long number, ...)
{
    long argument[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++)
        argument[i] = va_arg(list, long);
    va_end(list);
    if (!real_syscall)
        *(void **)&real_syscall = dlsym(RTLD_NEXT, "syscall");
    if (number == SYS_openat && strstr((const char *)argument[1], "/event_source/devices/"))
        return open_description((const char *)argument[1]);
    if (number == SYS_perf_event_open)
        return open_event((const struct perf_event_attr *)argument[0], argument[3]);
    struct event *event = number == SYS_read || number == SYS_close ? event_of(argument[0]) : NULL;
    if (event && number == SYS_read)
        return read_group(event, (uint64_t *)argument[1]);
    if (event && argument[0] > 100)
        event->is_open = 0; /* the lower number is closed when the runtime moves it */
    return real_syscall(number, argument[0], argument[1], argument[2], argument[3], argument[4],
                        argument[5]);
}

#if defined(__x86_64__)

static unsigned emulations;

UNTRACED void emulate_rdpmc(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const struct event *event = &events[(uint32_t)registers[REG_RCX] % MOST_EVENTS];
    (void)number, (void)info;
    if (memcmp((void *)registers[REG_RIP], "\x0f\x33", 2) != 0 || !is_running(event))
        abort();
    catch_up();
    registers[REG_RAX] = (uint32_t)event->count;
    registers[REG_RDX] = (greg_t)(event->count >> 32);
    registers[REG_RIP] += 2;
    emulations++;
    after_reading();
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
REPLACED void *mmap64(void *address, size_t size, int access, int flags, int fd, off64_t offset)
{
    static char signal_stack[1 << 16];
    struct event *event = fd >= 0 && mocks("rdpmc") ? event_of(fd) : NULL;
    if (!event)
        return (void *)syscall(SYS_mmap, address, size, (long)access, (long)flags, (long)fd,
                               offset);
    memset(signal_stack, 1, sizeof signal_stack);
    sigaltstack(&(stack_t){signal_stack, 0, sizeof signal_stack}, NULL);
    sigaction(
        SIGSEGV,
        &(struct sigaction){.sa_sigaction = emulate_rdpmc, .sa_flags = SA_SIGINFO | SA_ONSTACK},
        NULL);
    event->page = mmap64(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *event->page = (struct perf_event_mmap_page){.cap_user_rdpmc = 1, .pmc_width = 48};
    publish_page(event);
    return event->page;
}

REPLACED __attribute__((destructor)) static void require_rdpmc(void)
{
    if (mocks("rdpmc") && !emulations)
        abort();
}

#endif
