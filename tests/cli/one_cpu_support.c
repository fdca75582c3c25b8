#include "tests/cli/one_cpu_support.h"

#include <criterion/criterion.h>
#include <sched.h>

void stay_on_one_cpu(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    cr_assert_eq(sched_setaffinity(0, sizeof cpus, &cpus), 0);
}
