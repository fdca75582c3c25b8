/* A binary to be patched. Whatever it holds, the plan's jumps stay apart and lead into its stubs.
 */
#include "engine/symbols/patch/plan.h"
#include "tests/fuzz/fuzz.h"

static int compare_writes(const void *left, const void *right)
{
    return COMPARE(((const struct plan_write *)left)->address,
                   ((const struct plan_write *)right)->address);
}

static bool is_in_stubs(const struct plan_header *header, uint32_t offset, uint32_t size)
{
    return offset >= header->stubs.offset &&
           offset + size <= header->stubs.offset + header->stubs.count;
}

static void check_plan(Text *plan)
{
    const struct plan_header *header = (const void *)plan->data;
    struct plan_write *writes = (void *)(plan->data + header->writes.offset);
    qsort(writes, header->writes.count, sizeof *writes, compare_writes);
    for (uint32_t i = 0; i < header->writes.count; i++) {
        const struct plan_write *write = &writes[i];
        PROMISE(i == 0 || write[-1].address + write[-1].size <= write->address);
        if (write->size == PLAN_NEAR_JUMP) {
            PROMISE(is_in_stubs(header, write->target, 1));
            continue;
        }
        PROMISE(write->target - (write->address + write->size) + 128 < 256);
        const struct plan_write *island =
            plan_last_up_to(header, header->writes, sizeof *island, write->target);
        PROMISE(island && island->address == write->target && island->size == PLAN_NEAR_JUMP);
    }
    const uint32_t *displacements = (const void *)(plan->data + header->displacements.offset);
    for (uint32_t i = 0; i < header->displacements.count; i++)
        PROMISE(is_in_stubs(header, displacements[i], 4));
}

bool fuzz_plan(const char *data, size_t size)
{
    fuzz_save("input", data, size);
    Error error = {0};
    Text plan = {0};
    Binary *binary = binary_open("input", NULL, &error);
    bool accepted = binary && patch_check_binary(binary, &error) &&
                    patch_plan_make(binary, NULL, &plan, &error);
    if (accepted)
        check_plan(&plan);
    text_free(&plan);
    binary_close(binary);
    return fuzz_verdict(accepted, &error);
}
