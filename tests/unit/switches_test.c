#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/process/job.h"
#include "engine/record/switches.h"
#include "engine/record/switches_pairing.h"
#include "tests/support/support.h"

SANDBOX_SUITE(switches);

static bool is_wait(const WaitRecord *wait, WaitRecord expected)
{
    return memcmp(wait, &expected, sizeof expected) == 0;
}

Test(switches, a_thread_that_moves_between_cpus_is_paired_by_time)
{
    SwitchPairing pairing = {0};
    ARRAY_PUSH(&pairing.switches, (Switch){20, 7, SWITCH_IN});
    ARRAY_PUSH(&pairing.switches, (Switch){10, 7, SWITCH_BLOCKED});
    /* Its first half is in a buffer that was read just before. */
    ARRAY_PUSH(&pairing.switches, (Switch){60, 7, SWITCH_IN});
    switch_pairing_advance(&pairing, 50);
    ARRAY_PUSH(&pairing.switches, (Switch){55, 7, SWITCH_PREEMPTED});
    ARRAY_PUSH(&pairing.switches, (Switch){70, 8, SWITCH_BLOCKED});
    switch_pairing_finish(&pairing, 90);
    cr_assert(pairing.waits.count == 3);
    cr_assert(is_wait(&pairing.waits.items[0], (WaitRecord){10, 20, 7, 0}));
    cr_assert(is_wait(&pairing.waits.items[1], (WaitRecord){55, 60, 7, 1}));
    cr_assert(is_wait(&pairing.waits.items[2], (WaitRecord){70, 90, 8, 0}));
    switch_pairing_free(&pairing);
}

Test(switches, no_wait_is_made_across_lost_records)
{
    SwitchPairing pairing = {0};
    ARRAY_PUSH(&pairing.switches, (Switch){10, 7, SWITCH_BLOCKED});
    ARRAY_PUSH(&pairing.switches, (Switch){30, 0, SWITCH_LOST});
    ARRAY_PUSH(&pairing.switches, (Switch){40, 7, SWITCH_IN});
    switch_pairing_finish(&pairing, 90);
    cr_assert(pairing.waits.count == 0 && pairing.first_loss_ns == 30);
    switch_pairing_free(&pairing);
}

typedef struct {
    uint64_t byte_limit;
    SwitchRecorder *recorder;
    Error error;
} Recording;

static void start_recorder(void *context, pid_t pid)
{
    Recording *recording = context;
    recording->recorder = switch_recorder_start(pid, ".", recording->byte_limit, &recording->error);
}

/* Returns the number of records. */
static size_t record(const char *script, uint64_t byte_limit, WaitRecord *waits, size_t room)
{
    Recording recording = {.byte_limit = byte_limit};
    JobOptions options = {(char *[]){"sh", "-c", (char *)script, NULL}, .context = &recording,
                          .on_created = start_recorder};
    JobResult result;
    cr_assert(job_run(&options, NULL, &result, NULL));
    if (!recording.recorder && strstr(recording.error.message, "kernel refuses"))
        cr_skip_test("%s", recording.error.message);
    cr_assert(recording.recorder, "%s", recording.error.message);
    switch_recorder_stop(recording.recorder);
    FILE *file = fopen(formatted("trace.%d.switches", result.pid), "r");
    cr_assert(file && fseek(file, sizeof(SideFileHeader), SEEK_SET) == 0);
    size_t count = fread(waits, sizeof *waits, room, file);
    fclose(file);
    return count;
}

Test(switches, a_sleep_in_a_child_is_one_blocked_wait)
{
    WaitRecord waits[1000];
    size_t count = record("sleep 0.05 & echo $! >child; wait", 1 << 20, waits, COUNT_OF(waits));
    uint32_t child = (uint32_t)strtoul(read_file("child"), NULL, 10);
    uint64_t longest = 0;
    for (size_t i = 0; i < count; i++)
        if (waits[i].tid == child && !waits[i].was_preempted)
            longest = MAX(longest, waits[i].to_ns - waits[i].from_ns);
    cr_assert(longest >= 40 * NS_PER_MS);
}

Test(switches, the_file_is_bounded_and_marks_where_it_stops)
{
    WaitRecord waits[100];
    size_t count = record("for i in 1 2 3 4 5 6; do sleep 0.002; done", 4 * sizeof(WaitRecord),
                          waits, COUNT_OF(waits));
    cr_assert(count == 7 && waits[4].tid != 0 && waits[5].tid == 0);
    cr_assert(waits[5].from_ns >= waits[4].to_ns);
    cr_assert(waits[0].tid == SWITCHES_BEGUN_TID && waits[6].tid == SWITCHES_ENDED_TID);
}
