#include "engine/symbols/unwind_table.h"

#include "engine/base/id_map.h"
#include "engine/symbols/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_OPERANDS = 8
};

typedef struct {
    uint64_t file_offset, size, address;
} CodeSegment;

struct UnwindTable {
    ElfFile *file;
    ARRAY(CodeSegment) segments;
    Dwarf_CFI *exception_frames;
    Dwarf *debug_info;
    bool sought_debug_info;
    ARRAY(UnwindRule) rules;
    IdMap rule_by_address;
};

static const UnwindValue unknown = {.base = BASE_UNKNOWN};

UnwindTable *unwind_table_open(const char *path, Error *error)
{
    ElfFile *file = elf_file_open(path, error);
    if (!file)
        return NULL;
    UnwindTable *table = NEW(UnwindTable);
    table->file = file;
    table->exception_frames = dwarf_getcfi_elf(file->elf);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
            ARRAY_PUSH(&table->segments,
                       (CodeSegment){segment.p_offset, segment.p_filesz, segment.p_vaddr});
    return table;
}

UnwindTable *unwind_table_open_vdso(void)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!image || image->e_ident[EI_CLASS] != ELFCLASS64)
        return NULL;
    size_t size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
    int copy = memfd_create("vdso", MFD_CLOEXEC);
    if (copy < 0)
        return NULL;
    char *path = string_format("/proc/self/fd/%d", copy);
    UnwindTable *table =
        write(copy, image, size) == (ssize_t)size ? unwind_table_open(path, NULL) : NULL;
    free(path);
    close(copy);
    return table;
}

void unwind_table_close(UnwindTable *table)
{
    if (!table)
        return;
    dwarf_cfi_end(table->exception_frames);
    dwarf_end(table->debug_info);
    elf_file_close(table->file);
    ARRAY_FREE(&table->segments);
    ARRAY_FREE(&table->rules);
    id_map_free(&table->rule_by_address);
    free(table);
}

const char *unwind_table_build_id(const UnwindTable *table)
{
    return table->file->build_id;
}

uint64_t unwind_table_address_of(const UnwindTable *table, uint64_t file_offset)
{
    ARRAY_EACH(segment, &table->segments)
        if (file_offset - segment->file_offset < segment->size)
            return file_offset - segment->file_offset + segment->address;
    return file_offset;
}

static UnwindValue combine(uint8_t operation, UnwindValue a, UnwindValue b)
{
    if (a.is_loaded || b.is_loaded || b.base != BASE_ZERO)
        return unknown;
    uint32_t left = (uint32_t)a.offset, right = (uint32_t)b.offset;
    if (operation == DW_OP_plus)
        return (UnwindValue){(int32_t)(left + right), a.base, false};
    uint32_t result = operation == DW_OP_and  ? left & right
                      : operation == DW_OP_ge ? a.offset >= b.offset
                                              : left << (right & 31);
    return a.base == BASE_ZERO ? (UnwindValue){(int32_t)result, BASE_ZERO, false} : unknown;
}

static UnwindValue constant(uint64_t number)
{
    return (UnwindValue){(int32_t)number, BASE_ZERO, false};
}

/* The rule of a PLT entry looks at the low bits of the program counter, which are known here. */
static UnwindValue in_register(uint64_t number, uint64_t offset, uint64_t address)
{
    if (number == REGISTER_PC)
        return constant(address + offset);
    return number < REGISTER_COUNT ? (UnwindValue){(int32_t)offset, (uint8_t)number, false}
                                   : unknown;
}

static UnwindValue loaded(UnwindValue place)
{
    return place.is_loaded ? unknown : (UnwindValue){place.offset, place.base, true};
}

/* Reduces the expressions that compilers, linkers and libc write. */
static UnwindValue evaluate(const Dwarf_Op *ops, size_t count, uint64_t address)
{
    UnwindValue stack[MAX_OPERANDS];
    size_t depth = 0;
    for (const Dwarf_Op *op = ops; op < ops + count; op++) {
        uint8_t atom = op->atom;
        bool is_binary =
            atom == DW_OP_plus || atom == DW_OP_and || atom == DW_OP_ge || atom == DW_OP_shl;
        if (depth == MAX_OPERANDS)
            return unknown;
        if (atom == DW_OP_call_frame_cfa) {
            stack[depth++] = (UnwindValue){.base = BASE_FRAME};
        } else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
            stack[depth++] = in_register(atom - DW_OP_breg0, op->number, address);
        } else if (atom == DW_OP_bregx || atom == DW_OP_regx) {
            stack[depth++] = in_register(op->number, atom == DW_OP_regx ? 0 : op->number2, address);
        } else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
            stack[depth++] = constant(atom - DW_OP_lit0);
        } else if (atom == DW_OP_plus_uconst && depth) {
            stack[depth - 1] = combine(DW_OP_plus, stack[depth - 1], constant(op->number));
        } else if (atom == DW_OP_deref && depth) {
            stack[depth - 1] = loaded(stack[depth - 1]);
        } else if (is_binary && depth > 1) {
            depth--;
            stack[depth - 1] = combine(atom, stack[depth - 1], stack[depth]);
        } else if (atom != DW_OP_stack_value) {
            return unknown;
        }
    }
    return depth ? stack[depth - 1] : unknown;
}

/* A register without a rule is taken as unchanged. `is_undefined` says that it is gone instead. */
static UnwindValue saved_register(Dwarf_Frame *frame, uint8_t number, uint64_t address,
                                  bool *is_undefined)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
        return unknown;
    *is_undefined = count == 0 && ops;
    if (count == 0)
        return (UnwindValue){.base = number};
    uint8_t last = ops[count - 1].atom;
    UnwindValue value = evaluate(ops, count, address);
    return last == DW_OP_stack_value || last == DW_OP_regx ? value : loaded(value);
}

static Dwarf_Frame *find_frame(UnwindTable *table, uint64_t address)
{
    Dwarf_Frame *frame;
    if (!elf_file_is_intact(table->file))
        return NULL;
    if (dwarf_cfi_addrframe(table->exception_frames, address, &frame) == 0)
        return frame;
    if (!table->sought_debug_info)
        table->debug_info = elf_file_open_dwarf(table->file);
    table->sought_debug_info = true;
    return dwarf_cfi_addrframe(dwarf_getcfi(table->debug_info), address, &frame) ? NULL : frame;
}

static UnwindRule work_out_rule(UnwindTable *table, uint64_t address)
{
    UnwindRule rule = {.frame = unknown};
    Dwarf_Frame *frame = find_frame(table, address);
    Dwarf_Op *ops;
    size_t count;
    if (frame && dwarf_frame_cfa(frame, &ops, &count) == 0) {
        rule.frame = evaluate(ops, count, address);
        dwarf_frame_info(frame, NULL, NULL, &rule.is_signal_return);
        for (size_t i = 0; i < KEPT_REGISTER_COUNT; i++) {
            bool is_undefined = false;
            rule.kept[i] = saved_register(frame, KEPT_REGISTERS[i], address, &is_undefined);
            rule.is_outermost |= is_undefined && i == KEPT_RETURN_ADDRESS;
        }
    }
    free(frame);
    return rule;
}

const UnwindRule *unwind_table_rule(UnwindTable *table, uint64_t address)
{
    uint32_t index = id_map_get(&table->rule_by_address, address);
    if (index == NO_ID) {
        UnwindRule rule = work_out_rule(table, address);
        index = (uint32_t)table->rules.count;
        ARRAY_PUSH(&table->rules, rule);
        id_map_put(&table->rule_by_address, address, index);
    }
    const UnwindRule *rule = &table->rules.items[index];
    return rule->frame.base == BASE_UNKNOWN ? NULL : rule;
}
