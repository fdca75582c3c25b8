/* A plain clone has no ../shared, and `make test` must pass there. */
#include "tests/support/support.h"

SANDBOX_SUITE(shared_folder);

Test(shared_folder, holds_the_workloads)
{
    must("test -f %s/Makefile", shared_path("workloads/duktape"));
}

/* Runs the test above as in a plain clone. BXFI_MAP would make the runner act as a worker. */
static Outcome run_without_the_folder(const char *ci)
{
    return shell("mkdir -p clone && env -u BXFI_MAP CI=%s CALLSIGHT_TEST_ROOT=\"$PWD/clone\" "
                 "%s --filter shared_folder/holds_the_workloads </dev/null",
                 ci, build_path("tests/cli-tests"));
}

Test(shared_folder, its_absence_skips_a_test_except_in_ci)
{
    Outcome skipped = run_without_the_folder("");
    cr_assert_eq(skipped.status, 0, "%s", skipped.err);
    assert_contains(skipped.err, "skipped: it reads");

    Outcome failed = run_without_the_folder("true");
    cr_assert_eq(failed.status, 1, "%s", failed.err);
    assert_contains(failed.err, "is missing");
}
