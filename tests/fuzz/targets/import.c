/* Another tool's profile. The kind is detected, so the targets differ only in their seeds. */
#include "engine/import/import.h"
#include "engine/base/hash.h"
#include "engine/import/perf_data.h"
#include "tests/fuzz/fuzz.h"

bool fuzz_import(const char *data, size_t size)
{
    if (perf_data_has_opening((Span){data, data + size})) /* which would start perf */
        return false;
    fuzz_clear_traces();
    fuzz_save("input", data, size);
    Error error = {0};
    ImportResult result;
    bool accepted =
        import_file("input", &(ImportOptions){.folder = FUZZ_TRACES}, NULL, &result, &error);
    import_result_free(&result);
    if (accepted) {
        bool is_damaged;
        fuzz_analyze(hash_bytes(HASH_SEED, data, size), &is_damaged);
        PROMISE(!is_damaged);
    }
    return fuzz_verdict(accepted, &error);
}
