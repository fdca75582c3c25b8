/* An allocator that is linked into the program is called without the loader's help. So its first
 * instructions are replaced by a jump to the wrapper, and a copy of them, followed by a jump back,
 * becomes the real function. This is done at the start, before the program has threads.
 *
 * The allocator may have hooks too. Its entry hook is then all that is moved, in a way that leaves
 * the hook's return address as it was, and that the governor does not take for its own. */
#ifndef CALLSIGHT_FEATURES_MEMORY_LINKED_IN_H
#define CALLSIGHT_FEATURES_MEMORY_LINKED_IN_H

#include "../patch/counting.h"
#include "allocators.h"
#include "instructions.h"

#ifdef MACHINE_HAS_IMPORTS

#if defined(__x86_64__)

enum {
    NEAR_BRANCH = 5,
    FUNCTION_ALIGNMENT = 16
};

/* The index of the allocator comes on the stack. A compiler that sees which registers a function
 * leaves alone may keep values there across the call, so all are kept. */
extern void callsight_allocator_entry(void) __attribute__((visibility("hidden")));
__asm__(PUSH_CODE_SECTION
        ".weak callsight_allocator_entry\n.hidden callsight_allocator_entry\n"
        ".type callsight_allocator_entry, @function\ncallsight_allocator_entry:\n"
        ".cfi_startproc\n.cfi_def_cfa_offset 16\n"
        "push %rbp\n.cfi_def_cfa_offset 24\n.cfi_offset %rbp, -24\n"
        "mov %rsp, %rbp\n.cfi_def_cfa_register %rbp\n"
        "push %rax\npush %rcx\npush %rdx\npush %rsi\npush %rdi\n"
        "push %r8\npush %r9\npush %r10\npush %r11\n"
        "mov 8(%rbp), %rcx\nmov %rax, %r8\nand $-16, %rsp\n"
        "call callsight_allocator_body\n"
        "lea -72(%rbp), %rsp\n"
        "pop %r11\npop %r10\npop %r9\npop %r8\npop %rdi\npop %rsi\npop %rdx\npop %rcx\n"
        "leave\n.cfi_def_cfa %rsp, 16\n.cfi_restore %rbp\n"
        "lea 8(%rsp), %rsp\n.cfi_def_cfa_offset 8\nret\n"
        ".cfi_endproc\n.size callsight_allocator_entry, .-callsight_allocator_entry\n"
        ".popsection\n");

SEEN_BY_ASSEMBLY UNTRACED uintptr_t callsight_allocator_body(uintptr_t a, uintptr_t b, uintptr_t c,
                                                             size_t index, uintptr_t rax)
{
    uintptr_t result = allocator_watch(a, b, c, index);
    return allocator_shapes[index] == SHAPE_FREE ? rax : result;
}

INTERNAL void stub_add_distance(struct stub *stub, uintptr_t target)
{
    stub_add_32(stub, target - (stub->address + stub->size + 4));
}

/* A call becomes a push of its own return address, and a jump. */
INTERNAL bool stub_add_moved_call(struct stub *stub, uintptr_t address, struct instruction call)
{
    uintptr_t returns_to = address + call.size;
    if (!call.target)
        return false;
    STUB_ADD(stub, "\xff\x35"); /* push the word after the jump */
    stub_add_32(stub, NEAR_BRANCH + (call.relative_at != 0));
    if (call.relative_at)
        STUB_ADD(stub, "\xff\x25");
    else
        STUB_ADD(stub, "\xe9");
    stub_add_distance(stub, call.target);
    stub_add(stub, &returns_to, sizeof returns_to);
    return true;
}

INTERNAL bool stub_add_moved(struct stub *stub, uintptr_t address, struct instruction instruction)
{
    uint8_t opcode[2] = {X86_TWO_BYTES, 0x80};
    uint32_t distance;
    switch (instruction.flow) {
    case GOES_AND_RETURNS:
        return stub_add_moved_call(stub, address, instruction);
    case GOES_IF:
        opcode[1] |= instruction.condition;
        stub_add(stub, opcode, sizeof opcode);
        stub_add_distance(stub, instruction.target);
        return true;
    case GOES_TO:
        STUB_ADD(stub, "\xe9");
        stub_add_distance(stub, instruction.target);
        return true;
    default:
        stub_add(stub, (const void *)address, instruction.size);
        distance = (uint32_t)(instruction.target - stub->address - stub->size);
        if (instruction.relative_at)
            memcpy(stub->bytes + stub->size - instruction.size + instruction.relative_at, &distance,
                   sizeof distance);
        return instruction.size > 0;
    }
}

/* Copies the instructions in the first five bytes at `start`. Gives their end, or 0. */
INTERNAL uintptr_t stub_add_beginning(struct stub *stub, uintptr_t start, struct range function)
{
    uintptr_t at = start;
    while (at < start + NEAR_BRANCH) {
        struct instruction instruction = instruction_read(at);
        if (!stub_add_moved(stub, at, instruction))
            return 0;
        at += instruction.size;
        if (at == function.start + function.size && at < start + NEAR_BRANCH)
            return start + NEAR_BRANCH <= ROUND_UP(at, FUNCTION_ALIGNMENT) &&
                           IS_ONE_OF(*(const uint8_t *)at, "\x0f\x66\x90\xcc")
                       ? start + NEAR_BRANCH
                       : 0;
    }
    STUB_ADD(stub, "\xe9");
    stub_add_distance(stub, at);
    return at;
}

/* After an instruction that is not known, any byte may be the start of a branch. */
INTERNAL bool function_branches_into(struct range function, uintptr_t start, uintptr_t end)
{
    uintptr_t at = start;
    bool is_in_step = true;
    while (range_holds(function, at + 1)) {
        struct instruction instruction = instruction_read(at);
        if ((instruction.flow == GOES_IF || instruction.flow == GOES_TO) &&
            instruction.target > start && instruction.target < end)
            return true;
        is_in_step = is_in_step && instruction.size;
        at += is_in_step ? instruction.size : 1;
    }
    return false;
}

/* The first place that every call passes: a patched function's stub, or else what follows endbr64
 * and the governor's room. */
INTERNAL uintptr_t allocator_first_instruction(uintptr_t entry)
{
    if (memcmp((const void *)entry, X86_ENDBR64, 4) == 0)
        entry += 4;
#ifdef CALLSIGHT_PRELOAD
    if (stub_entered_at(entry))
        return (uintptr_t)stub_entered_at(entry);
#endif
    return memcmp((const void *)entry, TRACE_ROOM, TRACE_ROOM_SIZE) == 0 ? entry + TRACE_ROOM_SIZE
                                                                         : entry;
}

/* Gives the real function, or 0. Needs the lock. */
INTERNAL uintptr_t allocator_divert(struct range function, size_t index)
{
    const uintptr_t entry = (uintptr_t)callsight_allocator_entry;
    struct code_edit edit;
    struct instruction first;
    struct stub stub;
    uintptr_t real, end;
    bool is_call;
    memset(&stub, 0, sizeof stub);
    memset(&edit, 0, sizeof edit);
    edit.address = allocator_first_instruction(function.start);
    first = instruction_read(edit.address);
    /* A call stays one, since the hook looks for it. The index then replaces what it has pushed. */
    is_call = first.flow == GOES_AND_RETURNS && first.size <= NEAR_BRANCH + 1;
    if ((stub.address = code_take_room(edit.address, PROCESS->modules, STUB_SIZE)) == 0)
        return 0;
    if (is_call)
        STUB_ADD(&stub, "\x48\xc7\x04\x24");
    else
        STUB_ADD(&stub, "\x68");
    stub_add_32(&stub, index);
    STUB_ADD(&stub, "\xff\x25\0\0\0\0");
    stub_add(&stub, &entry, sizeof entry);
    real = stub.address + stub.size;
    end = stub_add_beginning(&stub, edit.address, function);
    if (!end || stub.size > STUB_SIZE || function_branches_into(function, edit.address, end) ||
        !code_fill_room(stub.address, stub.bytes, stub.size))
        return 0;
    edit.size = is_call ? first.size : NEAR_BRANCH + (size_t)!range_holds(function, edit.address);
    edit = branch_redirected(edit, stub.address, !is_call);
    allocator_imports[index].real = real;
    /* The caller may have values in vector registers too. */
    callsight_copy.vectors = machine_has_xsave() ? VECTORS_XSAVE : VECTORS_FXSAVE;
    return code_replace(&edit) ? real : 0;
}

#else

#define allocator_divert(function, index) 0

#endif

/* The program's symbols: all of them, unless it is stripped. */
struct symbol_table {
    const ElfW(Sym) * next, *end;
    struct range names;
};

INTERNAL bool file_holds(struct range file, uint64_t offset, uint64_t size)
{
    return offset <= file.size && size <= file.size - offset;
}

INTERNAL struct symbol_table symbol_table_in(struct range file)
{
    const ElfW(Ehdr) *header = (const void *)file.start;
    const ElfW(Shdr) * sections, *best = NULL;
    struct symbol_table table = {NULL, NULL, {0, 0}};
    size_t i;
    if (!file_holds(file, header->e_shoff, header->e_shnum * sizeof *sections))
        return table;
    sections = (const void *)(file.start + header->e_shoff);
    for (i = 0; i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB || (sections[i].sh_type == SHT_DYNSYM && !best))
            best = &sections[i];
    if (!best || best->sh_link >= header->e_shnum ||
        !file_holds(file, best->sh_offset, best->sh_size) ||
        !file_holds(file, sections[best->sh_link].sh_offset, sections[best->sh_link].sh_size))
        return table;
    table.next = (const void *)(file.start + best->sh_offset);
    table.end = table.next + best->sh_size / sizeof *table.next;
    table.names.start = file.start + sections[best->sh_link].sh_offset;
    table.names.size = sections[best->sh_link].sh_size;
    return table;
}

/* ALLOCATOR_COUNT for any other symbol. A static function of C may have such a name by chance. */
INTERNAL size_t allocator_of_symbol(const struct symbol_table *table, const ElfW(Sym) * symbol)
{
    const char *name = (const char *)table->names.start + symbol->st_name;
    size_t index = 0;
    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
        symbol->st_name >= table->names.size ||
        (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL && *name != '_'))
        return ALLOCATOR_COUNT;
    while (index < ALLOCATOR_COUNT && (*name != *allocator_imports[index].name ||
                                       strcmp(name, allocator_imports[index].name) != 0))
        index++;
    return index;
}

/* Several names may be of one function. Gives the name of one that stays as it is, or NULL. */
INTERNAL const char *allocators_divert(struct symbol_table table, const struct loaded *program)
{
    uintptr_t entries[ALLOCATOR_COUNT] = {0};
    const char *failed = NULL;
    for (; table.next < table.end; table.next++) {
        size_t index = allocator_of_symbol(&table, table.next), same = 0;
        struct range function;
        function.start = program->bias + table.next->st_value;
        function.size = table.next->st_size;
        if (index == ALLOCATOR_COUNT || entries[index] ||
            !loaded_holds(program, function.start, function.size))
            continue;
        while (same < ALLOCATOR_COUNT && entries[same] != function.start)
            same++;
        entries[index] = function.start;
        allocator_imports[index].real = same < ALLOCATOR_COUNT ? allocator_imports[same].real
                                                               : allocator_divert(function, index);
        if (!allocator_imports[index].real)
            failed = allocator_imports[index].name;
    }
    return failed;
}

/* Says in the trace if one cannot be followed. Takes the lock. */
INTERNAL void allocators_divert_linked_in(void)
{
    int fd = file_open_at(AT_FDCWD, PROCESS->modules->path, O_RDONLY);
    void *bytes = MAP_FAILED;
    struct loaded program;
    struct stat status;
    struct range file;
    const char *failed;
    if (fd < 0)
        return;
    if (fstat(fd, &status) == 0 && (size_t)status.st_size > sizeof(ElfW(Ehdr)))
        bytes = mmap_beyond_share(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    file_close(fd);
    if (bytes == MAP_FAILED)
        return;
    file.start = (uintptr_t)bytes;
    file.size = (size_t)status.st_size;
    if (loader_search(0, &program)) {
        lock();
        if ((failed = allocators_divert(symbol_table_in(file), &program)) != NULL)
            notice_add(TRACE_NOTICE_OWN_ALLOCATOR, 0, failed);
        unlock();
    }
    munmap(bytes, file.size);
}

INTERNAL void allocators_redirect(void)
{
    allocators_name_imports();
    allocators_divert_linked_in();
    imports_redirect(allocator_imports, COUNT_OF(allocator_imports), IMPORT_FROM_FIRST);
}

#else

#define allocators_redirect() ((void)0)

#endif

/* See hooks/library_calls.h. The heap's pool tells a reader that allocations were followed, even if
 * there is none. */
INTERNAL void allocators_begin(const char *obstacle)
{
    if (!setting_is(TRACE_MEMORY_VARIABLE, "1") || !gate_has_trace() || PROCESS->allocation_wrapper)
        return;
    if (obstacle) {
        lock();
        notice_add(TRACE_NOTICE_MEMORY_UNSEEN, 0, obstacle);
        unlock();
    } else if (pool_open(NULL)) {
        allocators_redirect();
    }
}

#endif
