/* A disk that really fills up: a small tmpfs in a mount namespace of the test's own. */
#include "tests/runtime/tracing_support.h"

SANDBOX_SUITE(full_disk);

/* Runs `before` and the program on a disk of `size`, and copies the trace out. */
static void run_on_small_disk(const char *size, const char *before, const char *settings)
{
    static const char private_mounts[] = "unshare --map-root-user --mount";
    must("rm -rf traces; mkdir -p disk");
    Outcome trial = shell("%s mount -t tmpfs tmpfs disk", private_mounts);
    if (trial.status != 0)
        cr_skip_test("no private mount namespace here: %s", trial.err);
    Outcome outcome = shell("%s sh -c 'mount -t tmpfs -o size=%s tmpfs disk && %s && "
                            "TRACE_ENABLE=1 TRACE_DIR=disk TRACE_MIN_FREE_MB=0 %s "
                            "./long_run 1000000 && cp -r disk traces'",
                            private_mounts, size, before, settings);
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    cr_assert_str_eq(outcome.out, "ok\n");
    assert_contains(outcome.err, "the disk is full");
    cr_assert_str_eq(strchr(outcome.err, '\n'), "\n");
}

Test(full_disk, stops_the_capture_and_not_the_program)
{
    build_traced(&gcc_source, formatted("%s -o long_run", program_path("long_run.c")));
    run_on_small_disk("1m", "true", "");
    const cJSON *report = analyze_json("traces");
    cr_assert_geq(row_number(report, "step", "calls"), 50000);
    cr_assert_null(find_row(report, "last"));
    cr_assert(has_notice(report, "No space left"));

    run_on_small_disk("64k", "head -c 65536 /dev/zero >disk/other", "TRACE_MODE=summary");
    cr_assert_str_eq(must("ls traces"), "other\n");
}
