/* libFuzzer's way in. $FUZZ_TARGET names the target. */
#include "engine/base/text.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const char *data, size_t size);

static const FuzzTarget *chosen;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    for (chosen = fuzz_targets; chosen->name; chosen++)
        if (string_equal(chosen->name, getenv("FUZZ_TARGET")))
            return 0;
    fprintf(stderr, "set FUZZ_TARGET to the name of a folder in tests/fuzz/corpus\n");
    exit(2);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    chosen->run(data, size);
    return 0;
}
