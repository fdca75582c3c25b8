#include "engine/import/perf_backend.h"

#include "engine/base/files.h"
#include "engine/import/perf_data.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_FREQUENCY = 100000,
    MAX_STACK_KB = 63, /* a sample's size must fit 16 bits */
    MAX_BUDGET_MB = 1 << 30,
    MAX_SETTING_SIZE = 4096
};

bool perf_options_check(const PerfOptions *options, Error *error)
{
    if (options->frequency > MAX_FREQUENCY)
        return error_set(error, ERROR_USAGE, "--frequency takes 1 to %d samples a second",
                         MAX_FREQUENCY);
    if (options->stack_kb < 1 || options->stack_kb > MAX_STACK_KB)
        return error_set(error, ERROR_USAGE, "--stack-kb takes 1 to %d", MAX_STACK_KB);
    return options->budget_mb <= MAX_BUDGET_MB ||
           error_set(error, ERROR_USAGE, "--perf-mb is too large; 0 is unlimited");
}

static long read_setting(const char *folder, const char *name, long fallback)
{
    char *path = path_join(folder, name);
    Text text = {0};
    long value = file_read(path, MAX_SETTING_SIZE, &text, NULL)
                     ? strtol(text_string(&text), NULL, 10)
                     : fallback;
    text_free(&text);
    free(path);
    return value;
}

/* The first event of that type; of the software events, that is the CPU clock. */
static bool try_event(uint32_t type)
{
    struct perf_event_attr attributes = {.type = type,
                                         .size = sizeof attributes,
                                         .disabled = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return fd >= 0 && close(fd) == 0;
}

static bool event_opens(uint32_t type, const char *what, Error *error)
{
    if (try_event(type))
        return true;
    if (errno != EACCES && errno != EPERM)
        return error_from_errno(error, "the kernel cannot start %s", what);
    long level = read_setting("/proc/sys/kernel", "perf_event_paranoid", 0);
    error_set(error, ERROR_UNSUPPORTED, "permission for %s is denied (perf_event_paranoid is %ld)",
              what, level);
    return error_hint(error, level > 2 ? "run `sudo sysctl kernel.perf_event_paranoid=2`"
                                       : "allow perf_event_open in this container or sandbox");
}

static bool processor_trace_works(Error *error)
{
    long type = read_setting(PMU_FOLDER, "intel_pt/type", -1);
    if (type < 0) {
        error_set(error, ERROR_UNSUPPORTED,
                  "this CPU has no Intel Processor Trace, or a virtual machine hides it");
        return error_hint(error, "use --backend sample");
    }
    Error refusal = {0};
    if (event_opens((uint32_t)type, "Intel Processor Trace", &refusal))
        return true;
    error_set(error, ERROR_UNSUPPORTED, "%s", refusal.message);
    return error_hint(error, "%s%stry --backend sample", refusal.hint,
                      *refusal.hint ? ", or " : "");
}

bool perf_backend_works(PerfBackend backend, Error *error)
{
    return backend == BACKEND_PT ? processor_trace_works(error) && perf_is_installed(error)
                                 : event_opens(PERF_TYPE_SOFTWARE, "sampling", error);
}

void perf_add_record_arguments(const char *pmu_folder, StringList *argv)
{
    /* Without cycle counts, hundreds of branches share a time. */
    bool counts_cycles = read_setting(pmu_folder, "intel_pt/caps/psb_cyc", 0) == 1;
    string_list_addf(argv, "--event=intel_pt/%s/u", counts_cycles ? "cyc" : "");
    string_list_add(argv, "--snapshot=e");
}
