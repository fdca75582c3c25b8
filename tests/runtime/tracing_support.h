/* Building a program with the runtime, running it, and checking what the engine makes of it. */
#ifndef TESTS_RUNTIME_TRACING_SUPPORT_H
#define TESTS_RUNTIME_TRACING_SUPPORT_H

#include "engine/base/text.h"
#include "engine/profile/profile.h"
#include "tests/support/support.h"

typedef struct {
    const char *name;
    const char *cc, *cxx;
    const char *hooks;
    const char *runtime; /* the name of its object, made by objects.mk */
    bool wraps_jumps;
    bool is_binary;
} Toolchain;

/* The source kinds link the runtime as the Make fragment does, and the binary kinds as `callsight
 * cc` does. These also keep GCC from cloning and merging functions, so that counts are known. */
extern const Toolchain gcc_source, gcc_binary, clang_source, clang_binary;

#define TEST_EACH_TOOLCHAIN(suite, name, function, ...)                                            \
    Test(suite, name##_gcc_source)                                                                 \
    {                                                                                              \
        function(&gcc_source, __VA_ARGS__);                                                        \
    }                                                                                              \
    Test(suite, name##_gcc_binary)                                                                 \
    {                                                                                              \
        function(&gcc_binary, __VA_ARGS__);                                                        \
    }                                                                                              \
    Test(suite, name##_clang_source)                                                               \
    {                                                                                              \
        function(&clang_source, __VA_ARGS__);                                                      \
    }                                                                                              \
    Test(suite, name##_clang_binary)                                                               \
    {                                                                                              \
        function(&clang_binary, __VA_ARGS__);                                                      \
    }

/* Paths under tests/runtime. */
const char *probe_path(const char *name);
const char *program_path(const char *name);

/* Compiles and links with hooks and the runtime. `arguments` has the sources and -o. */
void build_traced(const Toolchain *toolchain, const char *arguments);
/* The same through `callsight cc`, with no flag that a user would not give. */
void build_by_launcher(const Toolchain *toolchain, const char *arguments);
/* Returns the words that run a program of that machine. */
const char *build_for_machine(const char *triple, const char *machine, const char *arguments);

/* Runs a command with TRACE_ENABLE=1 and more settings, into an emptied ./traces. */
Outcome run_traced(const char *settings, const char *command);
/* The same, and it must print "ok" and exit 0. Returns the profile. */
const Profile *trace_ok(const char *settings, const char *command);
/* The profile of ./traces, valid until the next. Fails on any warning, and unless self times add
 * up to the traced time and no function's inclusive time is above it. */
const Profile *load_profile(void);

/* A function that must be there. */
const FunctionStats *stats_of(const Profile *profile, const char *function);
/* Summed over the functions of that name. */
uint64_t calls_of(const Profile *profile, const char *function);
uint64_t calls_on_path(const Profile *profile, const char *path);
bool profile_has_notice(const Profile *profile, const char *part);
/* "main;outer;die", for the thread that has the most frames open. */
const char *deepest_open_stack(const Profile *profile);

/* `expected` has lines of "NAME COUNT". No other function may have calls, but for those in the
 * space-separated `ignored`, which may have any number. */
void assert_counts(const Profile *profile, const char *expected, const char *ignored);
/* `expected` has lines of "> PATH COUNT", among others. No other path may have calls. */
void assert_paths(const Profile *profile, const char *expected);

/* How many times the usual number of seeds to try: CALLSIGHT_TEST_SEEDS, or 1. */
int search_length(void);
/* The settings under which functions change over to being counted at random moments. */
const char *random_change_overs(int seed);
/* Runs a program that makes the same calls each time, under several such seeds. The counts must be
 * those of a run that times everything, and so must the paths among the functions that stay timed.
 */
void check_random_change_overs(const char *command, int seeds);

#endif
