#include "engine/record/counter_probe.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* New pages: that is page faults, cache misses, branches and time at once. */
static void do_some_work(void)
{
    enum {
        SIZE = 1 << 20,
        STRIDE = 64
    };
    void *pages = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return;
    for (size_t at = 0; at < SIZE; at += STRIDE)
        ((volatile char *)pages)[at] = 1;
    munmap(pages, SIZE);
}

static bool explain_refusal(Error *error)
{
    if (errno == EACCES || errno == EPERM) {
        error_set(error, ERROR_UNSUPPORTED, "the kernel refuses perf_event_open");
        return error_hint(error,
                          "set kernel.perf_event_paranoid to 2 or less, or allow the call in "
                          "the container");
    }
    if (errno == ENOENT || errno == EOPNOTSUPP || errno == ENODEV || errno == EINVAL)
        return error_set(error, ERROR_UNSUPPORTED, "this machine has no such event");
    return error_from_errno(error, "perf_event_open failed");
}

bool perf_event_works(const PerfEvent *event, Error *error)
{
    struct perf_event_attr attributes = {.type = event->type,
                                         .size = sizeof attributes,
                                         .config = event->config,
                                         .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                        PERF_FORMAT_TOTAL_TIME_RUNNING,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return explain_refusal(error);
    do_some_work();
    struct {
        uint64_t count, enabled_ns, running_ns;
    } answer = {0};
    bool was_read = read(fd, &answer, sizeof answer) == sizeof answer;
    close(fd);
    /* A raw event may count something that this work never does. On a hybrid processor, the work
     * may have run on another kind of core than this event's. */
    return (was_read && (answer.count > 0 || answer.running_ns < answer.enabled_ns)) ||
           event->type == PERF_TYPE_RAW ||
           error_set(error, ERROR_UNSUPPORTED, "it opens but never moves");
}
