/* Writes the trace of export_fixture.h to traces/, for the scripts beside it. */
#include "tests/cli/export_fixture.h"

#include <stdio.h>

int main(void)
{
    Error error = {0};
    if (export_fixture_write("traces", &error))
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
