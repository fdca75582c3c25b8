/* Following the real runtime while it writes: every event arrives once, and in order. */
#include "tests/unit/trace_support.h"

#include <limits.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

SANDBOX_SUITE(follow);

typedef struct {
    uint64_t enters, exits, gaps, backward;
    uint64_t last_time[2];
} Counts;

static void count_events(void *context, const EventBatch *batch)
{
    Counts *counts = context;
    uint64_t *last = &counts->last_time[batch->thread];
    for (const TraceEvent *event = batch->events; event < batch->events + batch->count; event++) {
        counts->enters += event->kind == EVENT_ENTER;
        counts->exits += event->kind == EVENT_EXIT;
        counts->gaps += event->kind == EVENT_GAP;
        counts->backward += event->time < *last;
        *last = event->time;
    }
}

static void count_totals(void *context, const ThreadTotals *totals)
{
    Counts *counts = context;
    for (size_t i = 0; i < totals->function_count; i++)
        counts->enters += totals->functions[i].calls;
}

static void read_into(Reading *reading, Counts *counts)
{
    TraceConsumer consumer = {counts, .events = count_events, .totals = count_totals};
    if (!trace_reader_read(reading->reader, &consumer, NULL, NULL))
        cr_assert_fail("the read failed");
}

/* Two threads make calls without end, but only the first `fast_calls` of each at full speed. */
static pid_t start(const char *settings, long fast_calls)
{
    write_file("calls.c",
               "#include <pthread.h>\n#include <unistd.h>\n"
               "__attribute__((noinline)) void leaf(void) {}\n"
               "__attribute__((noinline)) void step(void) { leaf(); leaf(); }\n"
               "void *work(void *unused) {\n"
               "    for (long i = 0;; i += 3) { step(); if (i > FAST) usleep(100); } }\n"
               "int main(void) { pthread_t t; pthread_create(&t, 0, work, 0); work(0); }\n");
    must("callsight cc --hooks source gcc -O1 -pthread -DFAST=%ld calls.c -o calls", fast_calls);
    const char *command = formatted("TRACE_ENABLE=1 %s exec timeout 200 ./calls", settings);
    pid_t pid = fork();
    if (pid == 0) {
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(127);
    }
    return pid;
}

static Reading open_when_there(void)
{
    Reading reading = {.catalog = catalog_create(NULL)};
    while (!(reading.reader = trace_reader_open(&(TraceSource){"traces"}, reading.catalog, NULL)))
        usleep(100);
    reading.info = trace_reader_info(reading.reader);
    return reading;
}

static void stop(const Reading *reading, pid_t starter)
{
    kill((pid_t)reading->info->processes.items[0].pid, SIGKILL);
    waitpid(starter, NULL, 0);
}

static Counts follow_until(Reading *reading, pid_t starter, uint64_t enters)
{
    Counts counts = {0};
    bool was_replaced = false, was_running = true;
    while (counts.enters < enters && was_running) {
        read_into(reading, &counts);
        was_replaced |= trace_reader_refresh(reading->reader) == TRACE_REPLACED;
        was_running = reading->info->processes.items[0].is_running;
    }
    stop(reading, starter);
    cr_assert(was_running && !was_replaced);
    cr_assert_eq(trace_reader_refresh(reading->reader), TRACE_GREW);
    read_into(reading, &counts);
    cr_assert_not(reading->info->processes.items[0].is_running);
    cr_assert_eq(trace_reader_refresh(reading->reader), TRACE_UNCHANGED);
    cr_assert_eq(counts.backward, 0);
    return counts;
}

Test(follow, gives_the_same_events_as_reading_afterwards)
{
    /* It must not reach the disk budget, however far the reader falls behind. */
    pid_t starter = start("TRACE_SEG_MB=1", 3000000);
    Reading live = open_when_there();
    Counts followed = follow_until(&live, starter, 3000000), afterwards = {0};
    Reading later = open_when_there();
    read_into(&later, &afterwards);
    cr_assert_eq(followed.enters, afterwards.enters);
    cr_assert_eq(followed.exits, afterwards.exits);
    cr_assert_eq(followed.gaps, 0);
    reading_close(&live);
    reading_close(&later);
}

Test(follow, goes_on_while_old_segments_are_removed)
{
    pid_t starter = start("TRACE_MAX_MB=3 TRACE_FULL=wrap", LONG_MAX);
    Reading live = open_when_there();
    follow_until(&live, starter, 3000000);
    assert_contains(lines_of(&live.info->notices), "wrapped");
    assert_lacks(lines_of(&live.info->warnings), "damaged");
    reading_close(&live);
}

Test(follow, starts_over_when_totals_change)
{
    pid_t starter = start("TRACE_MODE=summary", LONG_MAX);
    Reading live = open_when_there();
    Counts counts = {0};
    while (trace_reader_refresh(live.reader) != TRACE_REPLACED)
        read_into(&live, &counts);
    stop(&live, starter);
    Reading later = open_when_there();
    Counts afterwards = {0};
    read_into(&later, &afterwards);
    cr_assert_geq(afterwards.enters, counts.enters);
    cr_assert_eq(trace_reader_refresh(later.reader), TRACE_UNCHANGED);
    reading_close(&live);
    reading_close(&later);
}
