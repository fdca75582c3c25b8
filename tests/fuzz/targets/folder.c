/* A trace folder of any version and mode, as pack.sh packs it: each file is FILE_MARK, its name, a
 * line end and its bytes. ZEROS_MARK and a 16-bit count stand for the zeros of an unused buffer. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "engine/trace/folder.h"
#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "tests/fuzz/fuzz.h"

#define FILE_MARK "\n==> "
#define ZEROS_MARK "\xFE\xED\xFA"

enum {
    MOST_FILES = 8,
    LONGEST_NAME = 64,
    LARGEST_FILE = 2 << 20
};

static const char *find(const char *at, const char *end, const char *mark)
{
    const char *found = at < end ? memmem(at, (size_t)(end - at), mark, strlen(mark)) : NULL;
    return found ? found : end;
}

static void unpack_bytes(const char *at, const char *end, FILE *file)
{
    while (at < end && ftell(file) < LARGEST_FILE) {
        const char *mark = find(at, end, ZEROS_MARK);
        fwrite(at, 1, (size_t)(mark - at), file);
        if ((size_t)(end - mark) < strlen(ZEROS_MARK) + 2)
            return;
        const unsigned char *count = (const unsigned char *)mark + strlen(ZEROS_MARK);
        fseek(file, count[0] | count[1] << 8, SEEK_CUR);
        fputc(0, file);
        at = (const char *)count + 2;
    }
}

static void unpack_file(const char *at, const char *end)
{
    const char *name_end = find(at, end, "\n");
    if (name_end == end || name_end - at > LONGEST_NAME)
        return;
    char *name = string_copy_bytes(at, (size_t)(name_end - at));
    TraceName parsed;
    if (!strchr(name, '/') && trace_name_parse(name, &parsed)) {
        char *path = path_join(FUZZ_TRACES, name);
        FILE *file = fopen(path, "wb");
        PROMISE(file);
        unpack_bytes(name_end + 1, end, file);
        PROMISE(fclose(file) == 0);
        free(path);
    }
    free(name);
}

bool fuzz_folder(const char *data, size_t size)
{
    const char *end = data + size, *at = find(data, end, FILE_MARK);
    fuzz_clear_traces();
    for (int files = 0; at < end && files < MOST_FILES; files++) {
        const char *start = at + strlen(FILE_MARK);
        at = find(start, end, FILE_MARK);
        unpack_file(start, at);
    }
    return fuzz_analyze(hash_bytes(HASH_SEED, data, size), NULL);
}
