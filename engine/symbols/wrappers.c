/* The variants differ in one digit of their mangled names: 1 is for a complete object, 2 for a base
 * of another, and 4 is the body that GCC shares between those when it optimises for size. Clang's
 * destructor 1 calls 2, while GCC's has a body of its own, so the code has to be asked. A wrapper
 * calls the other variant, or, where that was inlined with its source hooks, takes its address. */
#include "engine/symbols/wrappers.h"

#include "engine/base/hash.h"
#include "engine/symbols/hooks.h"
#include "engine/symbols/names.h"

#include <endian.h>

static const FunctionSymbol *find_named(WrapperFinder *finder, const char *name)
{
    for (uint32_t i = finder->by_name.count ? UINT32_MAX : 0; i < finder->functions->count; i++)
        id_map_put(&finder->by_name, hash_string(HASH_SEED, finder->functions->items[i].name), i);
    uint32_t index = id_map_get(&finder->by_name, hash_string(HASH_SEED, name));
    return index == NO_ID ? NULL : &finder->functions->items[index];
}

/* On x86-64, an address is four bytes, counted from their end or, without PIE, from zero. */
static bool takes_address(const HookFinder *targets, const FunctionSymbol *function)
{
    const ElfFile *file = targets->file;
    const uint8_t *code = file->header.e_machine == EM_X86_64
                              ? elf_file_bytes_at(file, function->address, function->size)
                              : NULL;
    for (uint64_t end = 4; code && end <= function->size; end++) {
        uint32_t bytes;
        memcpy(&bytes, code + end - 4, sizeof bytes);
        uint64_t value = (uint64_t)(int32_t)le32toh(bytes);
        ARRAY_EACH(target, &targets->targets)
            if (target->address == function->address + end + value ||
                (file->header.e_type == ET_EXEC && target->address == value))
                return true;
    }
    return false;
}

static bool enters(WrapperFinder *finder, const FunctionSymbol *function,
                   const FunctionSymbol *other)
{
    HookFinder targets = {.file = finder->file};
    ARRAY_PUSH(&targets.targets, (HookTarget){other->address, 1});
    if (finder->slots.count == 0)
        slots_read(finder->file, &finder->slots);
    ARRAY_EACH(slot, &finder->slots)
        if (slot->target == other->address || string_equal(slot->symbol, other->name))
            ARRAY_PUSH(&targets.targets, (HookTarget){slot->address, 1});
    bool does = hook_finder_scan(&targets, function->address, function->size) ||
                takes_address(&targets, function);
    hook_finder_free(&targets);
    return does;
}

bool wrapper_finder_test(WrapperFinder *finder, const FunctionSymbol *function)
{
    char *name = string_copy(function->name), *digit = symbol_variant_digit(name);
    bool is_wrapper = false;
    for (const char *inner = !digit          ? ""
                             : *digit == '1' ? "24"
                             : *digit == '2' ? "4"
                                             : "";
         *inner && !is_wrapper; inner++) {
        *digit = *inner;
        const FunctionSymbol *other = find_named(finder, name);
        is_wrapper = other && enters(finder, function, other);
    }
    free(name);
    return is_wrapper;
}

void wrapper_finder_free(WrapperFinder *finder)
{
    id_map_free(&finder->by_name);
    ARRAY_FREE(&finder->slots);
}
