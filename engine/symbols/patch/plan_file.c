#include "engine/symbols/patch/plan_file.h"

#include "engine/base/hash.h"
#include "engine/base/private_files.h"
#include "engine/symbols/elf_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each rebuild of a program leaves a plan behind. */
#define CACHE_BUDGET (INT64_C(512) << 20)

struct PlanFile {
    char *path;
    const struct plan_header *header;
    size_t size;
};

static const void *table_items(const PlanFile *plan, struct plan_table table)
{
    return (const char *)plan->header + table.offset;
}

static bool table_fits(const PlanFile *plan, struct plan_table table, size_t item_size)
{
    return table.offset + table.count * item_size <= plan->size;
}

static bool is_whole(const PlanFile *plan)
{
    const struct plan_header *header = plan->header;
    return memcmp(header->magic, PLAN_MAGIC, sizeof header->magic) == 0 &&
           table_fits(plan, header->functions, sizeof(struct plan_function)) &&
           table_fits(plan, header->origins, sizeof(struct plan_origin)) &&
           (header->functions.offset | header->origins.offset) % 4 == 0 &&
           (size_t)header->binary.offset + header->binary.count == plan->size &&
           header->binary.count && !((const char *)header)[plan->size - 1];
}

PlanFile *plan_file_open(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (fd < 0)
        return NULL;
    struct stat status;
    void *bytes = fstat(fd, &status) == 0 && status.st_size >= PLAN_PAGE
                      ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                      : MAP_FAILED;
    close(fd);
    if (bytes == MAP_FAILED)
        return NULL;
    PlanFile *plan = NEW(PlanFile);
    *plan = (PlanFile){string_copy(path), bytes, (size_t)status.st_size};
    if (is_whole(plan))
        return plan;
    plan_file_close(plan);
    return NULL;
}

void plan_file_close(PlanFile *plan)
{
    if (!plan)
        return;
    munmap((void *)plan->header, plan->size);
    free(plan->path);
    free(plan);
}

static uint64_t hash_file_identity(uint64_t hash, const struct stat *status)
{
    uint64_t parts[] = {status->st_dev, status->st_ino, (uint64_t)status->st_size,
                        (uint64_t)status->st_ctim.tv_sec, (uint64_t)status->st_ctim.tv_nsec};
    return hash_bytes(hash, parts, sizeof parts);
}

/* A plan also depends on the callsight that made it, on the selection, and on the file's size,
 * since stripping a file of some symbols or of its debug info leaves the build id as it is. */
static char *cache_name(Binary *binary, const bool *is_wanted)
{
    const ElfFile *file = binary_elf_file(binary);
    struct stat planner = {0};
    stat("/proc/self/exe", &planner);
    uint64_t hash = hash_file_identity(HASH_SEED, &planner);
    hash = *file->build_id ? hash_number(hash ^ (uint64_t)file->opened_as.st_size)
                           : hash_file_identity(hash_string(hash, file->path), &file->opened_as);
    hash = hash_number(hash + binary_has_symbol_table(binary)); /* a debug file may come and go */
    if (is_wanted)
        hash = hash_bytes(hash, is_wanted, binary_function_count(binary));
    return string_format("%.64s-%016" PRIx64 PLAN_SUFFIX, *file->build_id ? file->build_id : "none",
                         hash);
}

typedef struct {
    const char *name;
    int64_t used, size;
} CachedPlan;

static int compare_newest_first(const void *left, const void *right)
{
    return COMPARE(((const CachedPlan *)right)->used, ((const CachedPlan *)left)->used);
}

static void trim_cache(const char *folder)
{
    StringList names = {0};
    ARRAY(CachedPlan) plans = {0};
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    folder_list(folder, &names, NULL);
    ARRAY_EACH(name, &names) {
        struct stat status;
        if (string_ends_with(*name, PLAN_SUFFIX) && fstatat(fd, *name, &status, 0) == 0)
            ARRAY_PUSH(&plans, (CachedPlan){*name, status.st_mtim.tv_sec, status.st_size});
    }
    ARRAY_SORT(&plans, compare_newest_first);
    int64_t total = 0;
    ARRAY_EACH(plan, &plans)
        if ((total += plan->size) > CACHE_BUDGET)
            unlinkat(fd, plan->name, 0);
    if (fd >= 0)
        close(fd);
    ARRAY_FREE(&plans);
    string_list_free(&names);
}

PlanFile *plan_file_for(Binary *binary, const bool *is_wanted, Error *error)
{
    char *folder = private_home_folder("cache", error);
    if (!folder)
        return NULL;
    char *name = cache_name(binary, is_wanted), *path = path_join(folder, name);
    PlanFile *plan = plan_file_open(path);
    Text bytes = {0};
    if (plan) {
        utimensat(AT_FDCWD, path, NULL, 0);
    } else if (patch_check_binary(binary, error) &&
               patch_plan_make(binary, is_wanted, &bytes, error)) {
        trim_cache(folder);
        if (private_file_write(path, bytes.data, bytes.length, error) &&
            !(plan = plan_file_open(path)))
            error_from_errno(error, "cannot read %s", path);
    }
    text_free(&bytes);
    free(path);
    free(name);
    free(folder);
    return plan;
}

const char *plan_file_path(const PlanFile *plan)
{
    return plan->path;
}

const struct plan_header *plan_file_header(const PlanFile *plan)
{
    return plan->header;
}

const char *plan_file_binary(const PlanFile *plan)
{
    return table_items(plan, plan->header->binary);
}

const struct plan_function *plan_file_functions(const PlanFile *plan)
{
    return table_items(plan, plan->header->functions);
}

const struct plan_origin *plan_file_origin(const PlanFile *plan, uint64_t offset)
{
    return plan_last_up_to(plan->header, plan->header->origins, sizeof(struct plan_origin), offset);
}
