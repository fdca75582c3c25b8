/* Another tool's profile. The kind is detected, so the targets differ only in their seeds. */
#include "engine/import/import.h"
#include "engine/base/hash.h"
#include "tests/fuzz/fuzz.h"

bool fuzz_import(const char *data, size_t size)
{
    fuzz_clear_traces();
    fuzz_save("input", data, size);
    FILE *input = fopen("input", "rb");
    PROMISE(input);
    Error error = {0};
    ImportResult result;
    bool accepted =
        import_stream(input, &(ImportOptions){.folder = FUZZ_TRACES}, NULL, &result, &error);
    import_result_free(&result);
    fclose(input);
    if (accepted) {
        bool is_damaged;
        fuzz_analyze(hash_bytes(HASH_SEED, data, size), &is_damaged);
        PROMISE(!is_damaged);
    }
    return fuzz_verdict(accepted, &error);
}
