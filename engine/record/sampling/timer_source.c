#include "engine/record/sampling/timer_source.h"

#include "engine/base/text.h"
#include "engine/base/units.h"
#include "runtime/format/sample_box.h"

#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/utsname.h>
#include <time.h>

/* From these on, a CPU timer's signal waits until the thread returns to user mode. */
#if defined(__x86_64__)
#define FIRST_SAFE_KERNEL "5.10"
#elif defined(__aarch64__)
#define FIRST_SAFE_KERNEL "5.16"
#endif

_Static_assert((int)TRACE_SAMPLE_REGISTERS == (int)REGISTER_COUNT, "one numbering of registers");

struct TimerSource {
    struct trace_sample_box *box;
    int id;
    uint32_t slot_count;
    bool only_system_calls;
};

/* Programs can write to a slot at any time, so its fields are read once. */
typedef struct {
    uint64_t time_ns;
    uint32_t index, state;
} FullSlot;

static bool check_kernel(Error *error)
{
#ifdef FIRST_SAFE_KERNEL
    struct utsname system;
    return (uname(&system) == 0 && strverscmp(system.release, FIRST_SAFE_KERNEL) >= 0) ||
           error_set(error, ERROR_UNSUPPORTED, "a timer needs Linux " FIRST_SAFE_KERNEL);
#else
    return error_set(error, ERROR_UNSUPPORTED, "a timer serves only on x86-64 and aarch64");
#endif
}

TimerSource *timer_source_open(bool only_system_calls, Error *error)
{
    if (!check_kernel(error))
        return NULL;
    struct rlimit limit = {RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    uint32_t slot_count =
        (uint32_t)MIN(TRACE_SAMPLE_SLOTS_UNDER(limit.rlim_cur), TRACE_SAMPLE_SLOTS);
    int id = shmget(IPC_PRIVATE, TRACE_SAMPLE_BOX_SIZE(slot_count), 0600);
    struct trace_sample_box *box = shmat(id, NULL, 0);
    if ((intptr_t)box == -1)
        error_from_errno(error, "cannot share memory with the program");
    /* Linux lets others attach a removed segment, and frees it when the last has gone. */
    shmctl(id, IPC_RMID, NULL);
    if ((intptr_t)box == -1)
        return NULL;
    box->magic = TRACE_SAMPLE_BOX_MAGIC;
    box->only_system_calls = only_system_calls;
    return memory_copy(&(TimerSource){box, id, slot_count, only_system_calls}, sizeof(TimerSource));
}

void timer_source_close(TimerSource *source)
{
    if (source)
        shmdt(source->box);
    free(source);
}

int timer_source_id(const TimerSource *source)
{
    return source->id;
}

static size_t size_of(const struct trace_sample_slot *slot)
{
    uint32_t size = __atomic_load_n(&slot->size, __ATOMIC_RELAXED);
    return MIN(size, sizeof slot->bytes);
}

static void take_maps(const struct trace_sample_slot *slot, Spaces *spaces)
{
    char *maps = string_copy_bytes((const char *)slot->bytes, size_of(slot));
    char *last_end = strrchr(maps, '\n');
    if (last_end)
        *last_end = '\0';
    spaces_exec(spaces, slot->pid, slot->time_ns);
    spaces_map_all(spaces, spaces_process(spaces, slot->pid), maps);
    free(maps);
}

static void take_stack(const struct trace_sample_slot *slot, Collector *collector)
{
    Spaces *spaces = &collector->spaces;
    RawSample sample = {slot->pid,       slot->tid, slot->time_ns,
                        slot->weight_ns, {0},       (const uint8_t *)slot->bytes,
                        size_of(slot)};
    memcpy(sample.registers, slot->registers, sizeof sample.registers);
    if (sample.pid != slot->maps_pid && !spaces_process(spaces, sample.pid)->program)
        spaces_fork(spaces, sample.pid, slot->maps_pid, 0);
    if (!*spaces_thread(spaces, sample.tid)->name)
        thread_rename(spaces_thread(spaces, sample.tid), slot->name);
    collector_take(collector, &sample);
}

static int compare_slots(const void *a, const void *b)
{
    return COMPARE(((const FullSlot *)a)->time_ns, ((const FullSlot *)b)->time_ns);
}

/* The coarse clock advances once a tick. */
static uint64_t scheduler_tick_ns(void)
{
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return (uint64_t)tick.tv_nsec;
}

void timer_source_drain(TimerSource *source, Collector *collector)
{
    struct trace_sample_box *box = source->box;
    FullSlot full[TRACE_SAMPLE_SLOTS];
    size_t count = 0;
    for (uint32_t i = 0; i < source->slot_count; i++) {
        uint32_t state = __atomic_load_n(&box->states[i], __ATOMIC_ACQUIRE);
        if (state >= TRACE_SLOT_STACK)
            full[count++] = (FullSlot){box->slots[i].time_ns, i, state};
    }
    qsort(full, count, sizeof *full, compare_slots);
    if (count && !source->only_system_calls && !collector->period_ns)
        collector_set_period(collector, 0, scheduler_tick_ns());
    for (size_t i = 0; i < count; i++) {
        if (full[i].state == TRACE_SLOT_STACK)
            take_stack(&box->slots[full[i].index], collector);
        else if (!source->only_system_calls)
            take_maps(&box->slots[full[i].index], &collector->spaces);
        __atomic_store_n(&box->states[full[i].index], TRACE_SLOT_FREE, __ATOMIC_RELEASE);
    }
    uint64_t lost_ns = __atomic_exchange_n(&box->lost_ns, 0, __ATOMIC_RELAXED);
    if (lost_ns)
        sample_write_loss(collector->spaces.writer, lost_ns);
}
