#include "engine/symbols/arguments/locations.h"

static const Spot unknown = {SPOT_UNKNOWN}, removed = {SPOT_REMOVED};

/* Only damaged debug info has a larger one, and sums of those would overflow. */
static bool is_plausible_offset(int64_t offset)
{
    return offset >= INT32_MIN && offset <= INT32_MAX;
}

static Spot in_register(const Moment *moment, uint64_t dwarf_number, int64_t addend)
{
    if (!is_plausible_offset(addend))
        return unknown;
    const Machine *machine = moment->machine;
    uint64_t vector = dwarf_number - (uint64_t)machine->first_dwarf_vector;
    int reg = (int)dwarf_number;
    if (vector < (machine->is_x86 ? 16 : 32))
        reg = FIRST_VECTOR + (int)vector;
    else if (dwarf_number >= (machine->is_x86 ? 16 : 32))
        return unknown;
    /* At a hook, the others have been used for the hook's own arguments, or are not saved. */
    if (!moment->is_entry && !machine_preserves(machine, reg))
        return removed;
    return (Spot){SPOT_REGISTER, reg, .number = addend, .is_frame = reg == machine->stack_pointer};
}

static Spot canonical_frame_address(const Moment *moment)
{
    const Machine *machine = moment->machine;
    if (moment->is_entry)
        return in_register(moment, (uint64_t)machine->stack_pointer,
                           machine->is_x86 ? WORD_BYTES : 0);
    Dwarf_Frame *frame = NULL;
    Dwarf_Op *rule;
    size_t count;
    Spot spot = unknown;
    if (moment->frames && dwarf_cfi_addrframe(moment->frames, moment->address, &frame) == 0 &&
        dwarf_frame_cfa(frame, &rule, &count) == 0 && count == 1 && rule->atom == DW_OP_bregx)
        spot = in_register(moment, rule->number, (int64_t)rule->number2);
    free(frame);
    return spot;
}

/* A register that serves as the base is set up by the prologue. */
static Spot frame_base(const Moment *moment)
{
    Dwarf_Die function = moment->function;
    Dwarf_Attribute attribute;
    Dwarf_Op *base;
    size_t count;
    if (dwarf_getlocation(dwarf_attr(&function, DW_AT_frame_base, &attribute), &base, &count) !=
            0 ||
        count != 1)
        return unknown;
    if (base->atom == DW_OP_call_frame_cfa)
        return canonical_frame_address(moment);
    if (moment->is_entry || base->atom < DW_OP_reg0 || base->atom > DW_OP_reg31)
        return unknown;
    return in_register(moment, (uint64_t)(base->atom - DW_OP_reg0), 0);
}

static Spot constant_in_block(const Dwarf_Block *block)
{
    uint64_t value = 0;
    for (size_t i = MIN(block->length, (size_t)WORD_BYTES); i-- > 0;)
        value = value << 8 | block->data[i];
    return (Spot){SPOT_CONSTANT, .number = (int64_t)value};
}

/* What an operation pushes. */
static Spot pushed_by(const Dwarf_Op *operation, Dwarf_Attribute *attribute, const Moment *moment)
{
    unsigned atom = operation->atom;
    Dwarf_Attribute indexed;
    Dwarf_Addr address;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        return (Spot){SPOT_CONSTANT, .number = atom - DW_OP_lit0};
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        return (Spot){SPOT_CONSTANT, .number = (int64_t)operation->number};
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return in_register(moment, atom - DW_OP_breg0, (int64_t)operation->number);
    if (atom == DW_OP_addr)
        return (Spot){SPOT_LINKED, .number = (int64_t)operation->number};
    if (atom == DW_OP_addrx && dwarf_getlocation_attr(attribute, operation, &indexed) == 0 &&
        dwarf_formaddr(&indexed, &address) == 0)
        return (Spot){SPOT_LINKED, .number = (int64_t)address};
    if (atom != DW_OP_fbreg || !is_plausible_offset((int64_t)operation->number))
        return unknown;
    Spot spot = frame_base(moment);
    spot.number += (int64_t)operation->number;
    spot.is_frame = true;
    return spot;
}

static Spot memory_at(Spot address, const Moment *moment)
{
    if (address.kind != SPOT_REGISTER)
        return address.kind == SPOT_REMOVED ? removed : unknown;
    /* At the entry, only the caller's part of the stack holds anything. */
    if (moment->is_entry && address.is_frame &&
        address.number < (moment->machine->is_x86 ? WORD_BYTES : 0))
        return unknown;
    address.kind = SPOT_MEMORY;
    return address;
}

/* These say how a debugger might work out a value that the program no longer has. */
static bool stands_for_lost_value(unsigned atom)
{
    return atom == DW_OP_entry_value || atom == DW_OP_GNU_entry_value ||
           atom == DW_OP_implicit_pointer || atom == DW_OP_GNU_implicit_pointer ||
           atom == DW_OP_GNU_parameter_ref;
}

static Spot piece_spot(const Dwarf_Op *operations, size_t count, Dwarf_Attribute *attribute,
                       const Moment *moment)
{
    Dwarf_Block block;
    if (!count || stands_for_lost_value(operations->atom))
        return removed;
    unsigned atom = operations->atom;
    if (count == 1 && atom >= DW_OP_reg0 && atom <= DW_OP_reg31)
        return in_register(moment, atom - DW_OP_reg0, 0);
    if (count == 1 && atom == DW_OP_regx)
        return in_register(moment, operations->number, 0);
    if (count == 1 && atom == DW_OP_implicit_value)
        return dwarf_getlocation_implicit_value(attribute, operations, &block)
                   ? unknown
                   : constant_in_block(&block);
    Spot pushed = pushed_by(operations, attribute, moment);
    if (count == 1)
        return memory_at(pushed, moment);
    return count == 2 && operations[1].atom == DW_OP_stack_value ? pushed : unknown;
}

static Home whole_home(const Dwarf_Op *operations, size_t count, Dwarf_Attribute *attribute,
                       const Moment *moment)
{
    bool is_behind_pointer = count == 2 && operations[1].atom == DW_OP_deref;
    Spot spot = piece_spot(operations, count - is_behind_pointer, attribute, moment);
    if (!is_behind_pointer && spot.kind == SPOT_MEMORY && !spot.is_frame) {
        spot.kind = SPOT_REGISTER;
        is_behind_pointer = true;
    }
    Home home = home_at(spot);
    home.is_indirect = is_behind_pointer;
    return home;
}

static Home home_of(const Dwarf_Op *operations, size_t count, Dwarf_Attribute *attribute,
                    const Moment *moment)
{
    if (!count || operations[count - 1].atom != DW_OP_piece)
        return whole_home(operations, count, attribute, moment);
    Home home = {0};
    size_t start = 0;
    for (size_t first = 0, i = 0; i < count; i++) {
        if (operations[i].atom == DW_OP_bit_piece)
            return home;
        if (operations[i].atom != DW_OP_piece)
            continue;
        home_add(&home, start, operations[i].number,
                 piece_spot(operations + first, i - first, attribute, moment));
        start += operations[i].number;
        first = i + 1;
    }
    home_add(&home, start, UINT32_MAX, removed);
    return home;
}

static Spot constant_of(Dwarf_Attribute *attribute)
{
    Dwarf_Block block;
    Dwarf_Word number;
    if (dwarf_formblock(attribute, &block) == 0)
        return constant_in_block(&block);
    return dwarf_formudata(attribute, &number) == 0
               ? (Spot){SPOT_CONSTANT, .number = (int64_t)number}
               : unknown;
}

/* A parameter that the optimiser leaves where it came has that place for the whole function. */
static bool is_where_parameters_come(const Home *home, const Machine *machine)
{
    for (size_t i = 0; i < home->count; i++)
        if (home->pieces[i].spot.kind == SPOT_REGISTER &&
            machine_preserves(machine, home->pieces[i].spot.reg))
            return false;
    return true;
}

Home location_of(Dwarf_Die *parameter, const Moment *moment)
{
    Dwarf_Attribute attribute;
    if (dwarf_attr(parameter, DW_AT_const_value, &attribute))
        return home_at(constant_of(&attribute));
    if (!dwarf_attr(parameter, DW_AT_location, &attribute))
        return home_at(removed);
    Dwarf_Addr base, start, end;
    Dwarf_Op *operations;
    size_t count;
    /* What holds only after a hook may be the work of the first statement. */
    bool begins_later = false;
    /* At the entry, the first of several says what came in, even if its range is empty. */
    for (ptrdiff_t at = 0;
         (at = dwarf_getlocations(&attribute, at, &base, &start, &end, &operations, &count)) > 0;) {
        begins_later |= start == moment->address + 1;
        if (!(start <= moment->address && moment->address < end) &&
            !(moment->is_entry && start == moment->address))
            continue;
        Home home = home_of(operations, count, &attribute, moment);
        bool is_fixed = end == (Dwarf_Addr)-1;
        if (moment->is_entry ? !is_where_parameters_come(&home, moment->machine)
                             : is_fixed && !moment->trusts_fixed_locations &&
                                   home.pieces[0].spot.kind >= SPOT_REGISTER)
            return (Home){0};
        return home;
    }
    return moment->is_entry || begins_later ? (Home){0} : home_at(removed);
}
