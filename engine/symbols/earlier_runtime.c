#include "engine/symbols/earlier_runtime.h"

#include "engine/symbols/elf_file.h"

/* It is known by the name of the variable that turns it on. */
bool binary_has_earlier_runtime(Binary *binary)
{
    static const char variable[] = "TRACE_ENABLE";
    const ElfFile *file = binary_elf_file(binary);
    GElf_Shdr constants;
    if (binary_has_runtime(binary) || !binary_mentions_symbol(binary, "__cyg_profile_func_enter") ||
        !elf_file_find_section(file, ".rodata", &constants))
        return false;
    const uint8_t *bytes = elf_file_bytes_at(file, constants.sh_addr, constants.sh_size);
    return bytes && memmem(bytes, constants.sh_size, variable, sizeof variable);
}
