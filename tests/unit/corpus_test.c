/* Replays tests/fuzz/corpus through the fuzz targets, which abort where a promise is broken.
 * It holds seeds, and every input that once showed a fault. */
#include "engine/base/files.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/support.h"

SANDBOX_SUITE(corpus);

/* Returns how many inputs the target accepted. */
static size_t replay_corpus(const FuzzTarget *target)
{
    const char *folder = repository_path(formatted("tests/fuzz/corpus/%s", target->name));
    StringList names = {0};
    size_t accepted = 0;
    cr_assert(folder_list(folder, &names, NULL), "%s has no corpus", target->name);
    ARRAY_EACH(name, &names) {
        Text input = {0};
        cr_assert(file_read(formatted("%s/%s", folder, *name), SIZE_MAX, &input, NULL));
        accepted += target->run(input.data, input.length);
        text_free(&input);
    }
    string_list_free(&names);
    return accepted;
}

Test(corpus, every_input_is_survived_and_some_reach_past_each_parser)
{
    for (const FuzzTarget *target = fuzz_targets; target->name; target++)
        cr_assert_gt(replay_corpus(target), 0, "%s accepts none of its corpus", target->name);
}
