/* The table of targets, and what they share. */
#include "engine/base/files.h"
#include "engine/trace/folder.h"
#include "tests/fuzz/fuzz.h"

const FuzzTarget fuzz_targets[] = {
    {"trace", fuzz_folder},        {"summary", fuzz_folder},          {"stream", fuzz_stream},
    {"perf", fuzz_import},         {"folded", fuzz_import},           {"chrome", fuzz_import},
    {"config", fuzz_config},       {"counter-map", fuzz_counter_map}, {"theme", fuzz_theme},
    {"keymap", fuzz_keymap},       {"report", fuzz_report},           {"plan", fuzz_plan},
    {"arguments", fuzz_arguments}, {"condition", fuzz_condition},     {0},
};

_Noreturn void fuzz_broken(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: broken promise: %s\n", file, line, condition);
    abort();
}

bool fuzz_verdict(bool accepted, const Error *error)
{
    PROMISE(accepted || (error->kind != ERROR_NONE && error->message[0]));
    return accepted;
}

void fuzz_save(const char *path, const char *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    PROMISE(file);
    PROMISE(size == 0 || fwrite(data, size, 1, file) == 1);
    PROMISE(fclose(file) == 0);
}

FILE *fuzz_open_drain(void)
{
    FILE *drain = fopen("/dev/null", "w");
    PROMISE(drain);
    return drain;
}

void fuzz_clear_traces(void)
{
    PROMISE(folder_create(FUZZ_TRACES, NULL) && trace_folder_clear(FUZZ_TRACES, NULL));
}
