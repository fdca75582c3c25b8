#include "engine/symbols/arguments/moves.h"

enum {
    VECTOR_BYTES = 16,
    LARGEST_STORE = 64,
    MOST_INSTRUCTIONS = 4000,
    MOST_BRANCHES = 8,
    LONGEST_WATCHED_CODE = 16384,
    LONGEST_INSTRUCTION = 15,
    /* What a register is known to be the sum of: a register as it was at the start, one of these,
     * or a later number that stands for some value of which nothing is known. */
    BASE_ZERO = REGISTER_COUNT,
    BASE_MODULE
};

typedef enum {
    BYTE_UNKNOWN,
    BYTE_CONSTANT, /* `number` */
    BYTE_REGISTER, /* byte `number` of `reg` */
    BYTE_MEMORY,   /* at `reg` plus `number` */
    BYTE_SIGN      /* the sign of the byte before it */
} ByteKind;

typedef struct {
    uint8_t kind, reg;
    bool is_one_bit;
    int64_t number;
} Byte;

typedef struct {
    Byte bytes[VECTOR_BYTES];
    int base;
    int64_t offset;
    size_t sum_size; /* for how many bytes base and offset hold */
} Register;

typedef struct {
    int base;
    int64_t offset;
    Byte byte;
} Cell;

/* Some of the bytes as they were at the start. */
typedef struct {
    Byte first;
    size_t size;
    bool is_copied;
} Watch;

struct Moves {
    const ElfFile *file;
    const Machine *machine;
    Register registers[REGISTER_COUNT];
    ARRAY(Cell) cells;
    int last_base;
    Watch *watch; /* or NULL */
};

static Moves *moves_create(const ElfFile *file, const Machine *machine)
{
    Moves *moves = NEW(Moves);
    *moves = (Moves){file, machine, .last_base = BASE_MODULE};
    for (int reg = 0; reg < REGISTER_COUNT; reg++) {
        moves->registers[reg] = (Register){.base = reg, .sum_size = WORD_BYTES};
        for (int i = 0; i < VECTOR_BYTES; i++)
            moves->registers[reg].bytes[i] = (Byte){BYTE_REGISTER, (uint8_t)reg, .number = i};
    }
    return moves;
}

static Moves *moves_clone(const Moves *moves)
{
    Moves *copy = memory_copy(moves, sizeof *moves);
    memset(&copy->cells, 0, sizeof copy->cells);
    ARRAY_EACH(cell, &moves->cells)
        ARRAY_PUSH(&copy->cells, *cell);
    return copy;
}

static void moves_free(Moves *moves)
{
    ARRAY_FREE(&moves->cells);
    free(moves);
}

static Cell *cell_at(const Moves *moves, int base, int64_t offset)
{
    ARRAY_EACH(cell, &moves->cells)
        if (cell->base == base && cell->offset == offset)
            return cell;
    return NULL;
}

Spot moves_read_only(const Moves *moves, uint64_t address, size_t size)
{
    GElf_Shdr header;
    const uint8_t *bytes = elf_file_bytes_at(moves->file, address, size);
    if (!bytes || size > WORD_BYTES || !elf_file_find_section(moves->file, ".rodata", &header) ||
        address - header.sh_addr >= header.sh_size)
        return (Spot){SPOT_UNKNOWN};
    uint64_t value = 0;
    while (size--)
        value = value << 8 | bytes[size];
    return (Spot){SPOT_CONSTANT, .number = (int64_t)value};
}

static Byte memory_byte(const Moves *moves, const Register *pointer, int64_t displacement)
{
    int64_t offset = (int64_t)((uint64_t)pointer->offset + (uint64_t)displacement);
    const Cell *cell = cell_at(moves, pointer->base, offset);
    if (pointer->sum_size < WORD_BYTES)
        return (Byte){BYTE_UNKNOWN};
    if (cell)
        return cell->byte;
    if (pointer->base < REGISTER_COUNT)
        return (Byte){BYTE_MEMORY, (uint8_t)pointer->base, .number = offset};
    Spot constant = moves_read_only(moves, (uint64_t)offset, 1);
    if (pointer->base == BASE_MODULE && spot_is_known(constant))
        return (Byte){BYTE_CONSTANT, .number = constant.number};
    return (Byte){BYTE_UNKNOWN};
}

static Byte byte_of(const Moves *moves, Spot spot, size_t index)
{
    if (spot.size && index >= spot.size)
        return (Byte){spot.extends_sign ? BYTE_SIGN : BYTE_CONSTANT};
    if (spot.kind == SPOT_CONSTANT)
        return (Byte){BYTE_CONSTANT, .number = index < WORD_BYTES
                                                   ? (uint8_t)((uint64_t)spot.number >> 8 * index)
                                                   : 0};
    if (spot.kind == SPOT_MEMORY)
        return memory_byte(moves, &moves->registers[spot.reg], spot.number + (int64_t)index);
    if (spot.kind == SPOT_REGISTER && !spot.number && spot.byte + index < VECTOR_BYTES)
        return moves->registers[spot.reg].bytes[spot.byte + index];
    return (Byte){BYTE_UNKNOWN};
}

static void set_sum(Moves *moves, Register *to, Spot from, size_t size)
{
    const Register *source = &moves->registers[from.reg];
    to->offset = from.number;
    to->sum_size = MIN(from.size ? from.size : size, size);
    if (from.kind == SPOT_CONSTANT || from.kind == SPOT_LINKED) {
        to->base = from.kind == SPOT_CONSTANT ? BASE_ZERO : BASE_MODULE;
    } else if (from.kind == SPOT_REGISTER && !from.byte) {
        to->base = source->base;
        to->offset = (int64_t)((uint64_t)source->offset + (uint64_t)from.number);
        to->sum_size = MIN(to->sum_size, source->sum_size);
    } else {
        to->base = ++moves->last_base;
        to->sum_size = WORD_BYTES;
    }
}

static void store(Moves *moves, Spot to, const Byte *bytes, size_t size)
{
    const Register *pointer = &moves->registers[to.reg];
    for (size_t i = 0; i < size; i++) {
        int64_t offset = (int64_t)((uint64_t)pointer->offset + (uint64_t)to.number + i);
        Cell *cell = cell_at(moves, pointer->base, offset);
        if (cell)
            cell->byte = bytes[i];
        else
            ARRAY_PUSH(&moves->cells, (Cell){pointer->base, offset, bytes[i]});
    }
}

static void watch_copy(Watch *watch, Byte byte)
{
    watch->is_copied |= byte.kind == watch->first.kind && byte.reg == watch->first.reg &&
                        (uint64_t)byte.number - (uint64_t)watch->first.number < watch->size;
}

void moves_copy(Moves *moves, Spot to, Spot from, size_t size)
{
    Byte bytes[LARGEST_STORE];
    size = MIN(size, (size_t)LARGEST_STORE);
    for (size_t i = 0; i < size; i++)
        bytes[i] = byte_of(moves, from, i);
    for (size_t i = 0; moves->watch && i < size; i++)
        watch_copy(moves->watch, bytes[i]);
    if (to.kind == SPOT_MEMORY)
        store(moves, to, bytes, size);
    if (to.kind != SPOT_REGISTER)
        return;
    Register result = {0};
    set_sum(moves, &result, to.byte ? (Spot){SPOT_UNKNOWN} : from, size);
    for (size_t i = 0; i < to.byte; i++)
        result.bytes[i] = moves->registers[to.reg].bytes[i];
    for (size_t i = 0; i < size && to.byte + i < VECTOR_BYTES; i++)
        result.bytes[to.byte + i] = bytes[i];
    /* On both machines, a write to half of a general register clears the other half. */
    for (size_t i = size; size == 4 && to.reg < FIRST_VECTOR && i < WORD_BYTES; i++)
        result.bytes[i] = (Byte){BYTE_CONSTANT};
    moves->registers[to.reg] = result;
}

void moves_keep_bit(Moves *moves, int reg)
{
    Byte lowest = moves->registers[reg].bytes[0];
    moves_copy(moves, (Spot){SPOT_REGISTER, reg}, (Spot){SPOT_UNKNOWN}, WORD_BYTES);
    lowest.is_one_bit = true;
    moves->registers[reg].bytes[0] = lowest;
}

bool moves_constant(const Moves *moves, int reg, int64_t *value)
{
    const Register *source = &moves->registers[reg];
    *value = source->sum_size == 4 ? (uint32_t)source->offset : source->offset;
    return source->base == BASE_ZERO && source->sum_size >= 4;
}

bool moves_set_frame_pointer(const Moves *moves)
{
    return moves->registers[moves->machine->frame_pointer].base == moves->machine->stack_pointer;
}

/* Whether a spot holds, at the end, the bytes that were at `wanted` at the start. */
static bool holds(const Moves *moves, Spot spot, Spot wanted, size_t size, bool is_bool)
{
    bool is_memory = wanted.kind == SPOT_MEMORY;
    for (size_t i = 0; i < size; i++) {
        Byte byte = byte_of(moves, spot, i);
        if (byte.kind != (is_memory ? BYTE_MEMORY : BYTE_REGISTER) || byte.reg != wanted.reg ||
            byte.number != (is_memory ? wanted.number : wanted.byte) + (int64_t)i ||
            (byte.is_one_bit && !is_bool))
            return false;
    }
    return true;
}

/* The stack at `base` plus `offset`, as the registers at the end reach it. */
static Spot stack_spot(const Moves *moves, int base, int64_t offset)
{
    const Machine *machine = moves->machine;
    int reg = moves->registers[machine->stack_pointer].base == base ? machine->stack_pointer
                                                                    : machine->frame_pointer;
    if (moves->registers[reg].base != base ||
        (reg == machine->frame_pointer && !moves_set_frame_pointer(moves)))
        return (Spot){SPOT_UNKNOWN};
    return (Spot){SPOT_MEMORY, reg, .number = offset - moves->registers[reg].offset,
                  .is_frame = true};
}

Spot moves_find_later(const Moves *moves, Spot spot, size_t size, bool is_bool)
{
    if (spot.kind != SPOT_REGISTER && spot.kind != SPOT_MEMORY)
        return spot;
    Spot found = stack_spot(moves, spot.reg, spot.number);
    if (spot.kind == SPOT_MEMORY && holds(moves, found, spot, size, is_bool))
        return found;
    int64_t addend = spot.kind == SPOT_REGISTER ? spot.number : 0;
    for (int reg = 0; reg < REGISTER_COUNT; reg++)
        for (unsigned byte = 0; machine_preserves(moves->machine, reg) && byte + size <= WORD_BYTES;
             byte++)
            if (holds(moves, (Spot){SPOT_REGISTER, reg, byte}, spot, size, is_bool))
                return (Spot){SPOT_REGISTER, reg, byte, addend};
    ARRAY_EACH(cell, &moves->cells) {
        found = stack_spot(moves, cell->base, cell->offset);
        if (!addend && holds(moves, found, spot, size, is_bool))
            return found;
    }
    return (Spot){SPOT_REMOVED};
}

static Spot earlier_constant(const Moves *moves, Spot spot, size_t size)
{
    uint64_t value = 0;
    while (size--) {
        Byte byte = byte_of(moves, spot, size);
        if (byte.kind != BYTE_CONSTANT)
            return (Spot){SPOT_UNKNOWN};
        value = value << 8 | (uint64_t)(byte.is_one_bit ? byte.number & 1 : byte.number);
    }
    return (Spot){SPOT_CONSTANT, .number = (int64_t)value};
}

static Spot earlier_copy(const Moves *moves, Spot spot, size_t size, bool is_bool)
{
    Byte first = byte_of(moves, spot, 0), last = byte_of(moves, spot, size - 1);
    Spot found = first.kind == BYTE_MEMORY
                     ? (Spot){SPOT_MEMORY, first.reg, .number = first.number,
                              .is_frame = first.reg == moves->machine->stack_pointer}
                     : (Spot){SPOT_REGISTER, first.reg, (unsigned)first.number};
    size_t kept = size;
    for (Byte byte = last; kept > 1 && byte.kind == last.kind && !byte.number &&
                           (byte.kind == BYTE_SIGN || byte.kind == BYTE_CONSTANT);)
        byte = byte_of(moves, spot, --kept - 1);
    found.size = kept < size ? (unsigned)kept : 0;
    found.extends_sign = last.kind == BYTE_SIGN;
    return holds(moves, spot, found, kept, is_bool) ? found : (Spot){SPOT_UNKNOWN};
}

static Spot earlier_sum(const Moves *moves, Spot spot, size_t size)
{
    const Register *source = &moves->registers[spot.reg];
    if (spot.byte || source->sum_size < size || source->base > BASE_MODULE)
        return (Spot){SPOT_UNKNOWN};
    if (source->base >= BASE_ZERO)
        return (Spot){source->base == BASE_ZERO ? SPOT_CONSTANT : SPOT_LINKED,
                      .number = source->offset};
    return (Spot){SPOT_REGISTER, source->base, .number = source->offset};
}

Spot moves_find_earlier(const Moves *moves, Spot spot, size_t size, bool is_bool)
{
    if (spot.kind != SPOT_REGISTER)
        return spot;
    Spot found = earlier_constant(moves, spot, size);
    if (!spot_is_known(found))
        found = earlier_copy(moves, spot, size, is_bool);
    if (!spot_is_known(found))
        found = earlier_sum(moves, spot, size);
    /* The code returns what the hook has left there, so no caller looks at it. */
    if (found.kind >= SPOT_REGISTER && !machine_preserves(moves->machine, found.reg))
        return (Spot){SPOT_REMOVED};
    return found;
}

static Played play(Moves *moves, uint64_t address)
{
    size_t size = moves->machine->is_x86 ? LONGEST_INSTRUCTION : 4;
    const uint8_t *code;
    while (!(code = elf_file_bytes_at(moves->file, address, size)))
        if (!moves->machine->is_x86 || !--size)
            return (Played){IS_NOT_UNDERSTOOD};
    return moves->machine->is_x86 ? play_x86(moves, code, size, address)
                                  : play_arm(moves, code, address);
}

/* Takes over `moves`. */
static bool follow(Moves *moves, uint64_t address, int branches, int *budget, Passages *passages)
{
    for (bool ok = true; ok && --*budget > 0;) {
        Played played = play(moves, address);
        address = played.control == JUMPS ? played.target : address + played.length;
        if (played.control == CALLS || played.control == RETURNS) {
            ARRAY_PUSH(passages, (Passage){address, played.control == RETURNS, moves});
            return true;
        }
        if (played.control == MAY_JUMP)
            ok = ++branches <= MOST_BRANCHES &&
                 follow(moves_clone(moves), played.target, branches, budget, passages);
        ok = ok && played.control != IS_NOT_UNDERSTOOD;
    }
    moves_free(moves);
    return false;
}

Passages passages_from(const ElfFile *file, const Machine *machine, uint64_t start)
{
    Passages passages = {0};
    int budget = MOST_INSTRUCTIONS;
    if (!follow(moves_create(file, machine), start, 0, &budget, &passages))
        passages_free(&passages);
    return passages;
}

void passages_free(Passages *passages)
{
    ARRAY_EACH(passage, passages)
        moves_free(passage->moves);
    ARRAY_FREE(passages);
}

typedef struct {
    uint64_t address;
    Moves *moves;
} Fork;

typedef ARRAY(Fork) Forks;

/* Each instruction is played once, on the first way that reaches it. */
static void play_unseen(Fork way, uint64_t start, size_t size, bool *is_seen, Forks *left)
{
    Moves *moves = way.moves;
    for (uint64_t address = way.address; address - start < size && !is_seen[address - start];) {
        is_seen[address - start] = true;
        Played played = play(moves, address);
        if (played.control == RETURNS || played.control == IS_NOT_UNDERSTOOD)
            return;
        if (played.control == MAY_JUMP)
            ARRAY_PUSH(left, (Fork){played.target, moves_clone(moves)});
        for (int reg = 0; played.control == CALLS && reg < REGISTER_COUNT; reg++)
            if (!machine_preserves(moves->machine, reg))
                moves_copy(moves, (Spot){SPOT_REGISTER, reg}, (Spot){SPOT_UNKNOWN}, WORD_BYTES);
        address = played.control == JUMPS ? played.target : address + played.length;
    }
}

bool code_copies_from(const ElfFile *file, const Machine *machine, uint64_t start, uint64_t end,
                      Spot spot, size_t size)
{
    size_t length = MIN(end - start, (uint64_t)LONGEST_WATCHED_CODE);
    bool *is_seen = memory_alloc(length + 1, sizeof *is_seen);
    Moves *moves = moves_create(file, machine);
    Watch watch = {byte_of(moves, spot, 0), size};
    Forks left = {0};
    moves->watch = &watch;
    ARRAY_PUSH(&left, (Fork){start, moves});
    while (left.count) {
        Fork way = left.items[--left.count];
        if (!watch.is_copied)
            play_unseen(way, start, length, is_seen, &left);
        moves_free(way.moves);
    }
    ARRAY_FREE(&left);
    free(is_seen);
    return watch.is_copied;
}

void find_calls(const ElfFile *file, const Machine *machine, uint64_t start, uint64_t end,
                ReturnAddresses *found)
{
    Moves *moves = moves_create(file, machine);
    for (Played played = {.length = 1}; start < end && played.length; moves->cells.count = 0) {
        played = play(moves, start);
        start += played.length;
        if (played.control == CALLS)
            ARRAY_PUSH(found, start);
    }
    moves_free(moves);
}
