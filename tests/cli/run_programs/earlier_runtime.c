/* Records one thread as the runtime of callsight 0.5 does: version 2 events, and no word of the
 * program. It is compiled without hooks. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

extern const char __ehdr_start;
void __cyg_profile_func_enter(void *function, void *caller);
void __cyg_profile_func_exit(void *function, void *caller);

static FILE *file;

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

__attribute__((constructor)) static void start(void)
{
    const char *folder = getenv("TRACE_DIR");
    uint32_t pid = (uint32_t)getpid();
    char path[4096];
    if (!getenv("TRACE_ENABLE") || !folder)
        return;
    snprintf(path, sizeof path, "%s/trace.%u.%u.0.bin", folder, pid, pid);
    struct {
        char magic[8];
        uint32_t version, record_size, header_size, flags;
        uint64_t load_bias, tick_hz, t0_ticks, t0_ns, hook_ns;
        uint32_t pid, sequence;
        uint64_t spare;
    } header = {"MLTRACE",      2,         32, 80, .load_bias = (uintptr_t)&__ehdr_start,
                .t0_ns = now(), .pid = pid};
    if ((file = fopen(path, "wb")))
        fwrite(&header, sizeof header, 1, file);
}

static void record(void *function, void *caller, uint8_t kind)
{
    struct {
        uint64_t time, function, caller;
        uint32_t tid;
        uint8_t kind, spare[3];
    } event = {now(), (uintptr_t)function, (uintptr_t)caller, (uint32_t)getpid(), kind};
    if (file)
        fwrite(&event, sizeof event, 1, file);
}

void __cyg_profile_func_enter(void *function, void *caller)
{
    record(function, caller, 0);
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    record(function, caller, 1);
}
