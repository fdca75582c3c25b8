/* A trace of any version, cut at any byte or with any byte changed, gives a profile or a refusal
 * that says why. Under `make test-sanitized`, this also shows that no memory is misused. */
#include "engine/base/files.h"
#include "engine/profile/model.h"
#include "engine/trace/folder.h"
#include "engine/trace/side_files.h"
#include "tests/unit/trace_support.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

SANDBOX_SUITE(damage);

enum {
    MAX_GROWTH_KB = 1 << 20 /* roomy, since a sanitizer holds freed memory back */
};

typedef struct {
    Catalog *catalog;
    uint64_t whole_calls;
    size_t warned, refused;
} Trials;

/* Returns the calls that it found, and whether the user is told of any trouble. */
static uint64_t load(Trials *trials, bool *is_told)
{
    Error error = {0};
    Profile *profile = profile_load(&(ReplayOptions){.source = {"traces"}}, trials->catalog,
                                    (ModelOptions){.for_browsing = true}, NULL, &error);
    if (!profile && (error.kind == ERROR_NONE || !*error.message))
        cr_assert_fail("a refusal gave no reason");
    *is_told = !profile || profile->info.warnings.count;
    trials->refused += !profile;
    trials->warned += profile && *is_told;
    uint64_t calls = profile ? profile->calls : 0;
    profile_free(profile);
    return calls;
}

static void put_bytes(int file, const void *bytes, size_t size, size_t offset)
{
    if (pwrite(file, bytes, size, (off_t)offset) != (ssize_t)size)
        cr_assert_fail("cannot write the trace");
}

/* Most of a histogram is empty buckets. Deep inside those, one byte in nine stands for the rest. */
static bool is_like_its_neighbours(const Text *bytes, size_t at)
{
    static const char zeros[256];
    size_t reach = sizeof zeros / 2;
    return at % 9 && at >= reach && at + reach <= bytes->length &&
           memcmp(bytes->data + at - reach, zeros, sizeof zeros) == 0;
}

static void damage_file(Trials *trials, const char *path, uint64_t *seed)
{
    Text whole = {0};
    cr_assert(file_read(path, SIZE_MAX, &whole, NULL));
    int file = open(path, O_WRONLY);
    bool is_told;
    for (size_t at = 0; at < whole.length; at++) {
        if (is_like_its_neighbours(&whole, at))
            continue;
        unsigned flipped = random_below(seed, 2) ? 0xff : 1U << random_below(seed, 8);
        put_bytes(file, &(char){(char)(whole.data[at] ^ flipped)}, 1, at);
        load(trials, &is_told);
        put_bytes(file, &whole.data[at], 1, at);
    }
    for (size_t size = whole.length; size-- > 0;) {
        if (is_like_its_neighbours(&whole, size))
            continue;
        if (ftruncate(file, (off_t)size) != 0)
            cr_assert_fail("cannot cut the trace");
        uint64_t calls = load(trials, &is_told);
        /* Every chunk and record ends at a multiple of 8, and only there can a cut go unseen. */
        if (calls > trials->whole_calls || (calls < trials->whole_calls && size % 8 && !is_told))
            cr_assert_fail("%s cut at %zu gave other counts, and no warning", path, size);
    }
    put_bytes(file, whole.data, whole.length, 0);
    close(file);
    text_free(&whole);
}

static long peak_kb(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void damage_every_file(void)
{
    Trials trials = {.catalog = catalog_for_tests()};
    bool is_told;
    trials.whole_calls = load(&trials, &is_told);
    cr_assert(trials.whole_calls > 0 && !is_told);

    long peak_before = peak_kb();
    uint64_t seed = 1;
    StringList names = {0};
    cr_assert(trace_folder_list("traces", &names, NULL));
    ARRAY_EACH(name, &names)
        damage_file(&trials, formatted("traces/%s", *name), &seed);
    cr_assert_gt(trials.warned, 0);
    cr_assert_gt(trials.refused, 0);
    cr_assert_lt(peak_kb() - peak_before, MAX_GROWTH_KB);
    cr_assert_eq(load(&trials, &is_told), trials.whole_calls);
    string_list_free(&names);
    catalog_free(trials.catalog);
}

Test(damage, version_3_events_and_side_files)
{
    lay_out_every_operation(false);
    SwitchFile *switches = switch_file_create("traces", 71, NULL);
    cr_assert(switch_file_append(switches, &(WaitRecord){90000, 99000, 71}, 1, NULL));
    switch_file_close(switches);
    cr_assert(ending_file_write("traces", &(EndingRecord){2000000, 71, .signal = 9}, NULL));
    damage_every_file();
}

Test(damage, version_3_totals)
{
    lay_out_tree_totals(true);
    damage_every_file();
}

Test(damage, version_3_snapshots)
{
    lay_out_snapshots(true);
    damage_every_file();
}

static void damage_old_events(bool is_big_endian, uint32_t version, const char *name)
{
    Raw raw = raw_legacy(is_big_endian, version);
    legacy_marker(&raw, 0, 7, 1);
    legacy_record(&raw, 1001, 0x10, 71, 0);
    legacy_record(&raw, 1002, 0x20, 71, 0);
    legacy_record(&raw, 1003, 0x20, 71, 1);
    legacy_record(&raw, 64, 0, 71, 3);
    legacy_record(&raw, 1004, 0x20, 72, 0);
    legacy_marker(&raw, 0x20, TRACE_NOTICE_COUNTER_SKIPPED, 5);
    legacy_marker(&raw, 0, TRACE_NOTICE_WRAPPED, 5);
    legacy_record(&raw, 1005, 0x10, 71, 1);
    legacy_marker(&raw, 2000, 6, 2000);
    raw_save(&raw, name);
    damage_every_file();
}

Test(damage, version_1_events)
{
    damage_old_events(false, 1, "trace.71.71.bin");
}

Test(damage, version_2_stream)
{
    damage_old_events(true, 2, "trace.stream.1.0.bin");
}

static void damage_old_summary(bool is_big_endian, uint32_t version)
{
    Raw raw = {.is_big_endian = is_big_endian};
    raw_string(&raw, "MLSUMRY");
    PUT(&raw, "4444", version, version == 1 ? 688 : 744, version == 1 ? 96 : 192, 1);
    PUT(&raw, "8888844888", 0, 2000000000, 5, 1000, 14, 71, 71, 1, 40, 0);
    if (version == 2)
        PUT(&raw, "444444888888888", 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 900, 0, 0);
    PUT(&raw, "888888", 0x10, 4, 40, 40, 10, 10);
    for (size_t bucket = 0; bucket < TRACE_HISTOGRAM_BUCKETS; bucket++)
        PUT(&raw, "4", bucket == 9 ? 4 : 0);
    if (version == 2)
        PUT(&raw, "8888888", 4, 80, 0, 0, 80, 0, 0);
    raw_save(&raw, "trace.summary.71.71.bin");
    damage_every_file();
}

Test(damage, version_1_summary)
{
    damage_old_summary(false, 1);
}

Test(damage, version_2_summary)
{
    damage_old_summary(true, 2);
}
