/* A function that other files can call keeps the calling convention, which says where parameters
 * are even without optimisation, when the debug info does not. Any other may have lost parameters
 * or gained some, so there only the debug info counts. */
#include "engine/symbols/arguments/signature.h"

#include "engine/symbols/arguments/convention.h"
#include "engine/symbols/arguments/moves.h"
#include "runtime/format/arguments.h"

enum {
    DEEPEST_SCOPE = 256,
    LARGEST_IN_REGISTERS = 64,
    MOST_ORIGINS = 8
};

bool debug_info_open(DebugInfo *debug, Binary *binary)
{
    *debug = (DebugInfo){binary_elf_file(binary), .machine = machine_of(binary)};
    if (!elf_file_has_lines(debug->file))
        debug->split_file = debug_file_for(debug->file, NULL);
    debug->types.dwarf = elf_file_open_dwarf(debug->split_file ? debug->split_file : debug->file);
    debug->frames = dwarf_getcfi_elf(debug->file->elf);
    return debug->types.dwarf != NULL;
}

void debug_info_close(DebugInfo *debug)
{
    types_free(&debug->types);
    dwarf_end(debug->types.dwarf);
    dwarf_cfi_end(debug->frames);
    elf_file_close(debug->split_file);
}

typedef struct {
    uint64_t address;
    Dwarf_Die *found;
} Search;

static int take_if_at_address(Dwarf_Die *die, void *context)
{
    Search *search = context;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (start == search->address) {
            *search->found = *die;
            return DWARF_CB_ABORT;
        }
    return DWARF_CB_OK;
}

static bool find_body(DebugInfo *debug, uint64_t address, Body *body)
{
    Search search = {address, &body->die};
    for (UnitWalk walk = {debug->types.dwarf}; !body->die.addr && unit_walk_next(&walk);) {
        if (dwarf_haspc(&walk.root, address) <= 0)
            continue;
        dwarf_getfuncs(&walk.contents, take_if_at_address, &search, 0);
        body->is_from_clang = !string_starts_with(unit_producer(&walk.contents), "GNU");
    }
    body->host = body->die;
    return body->die.addr != NULL;
}

static Dwarf_Die origin_of(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    for (int i = 0; i < MOST_ORIGINS && dwarf_attr(&die, DW_AT_abstract_origin, &attribute); i++)
        if (!dwarf_formref_die(&attribute, &die))
            break;
    return die;
}

typedef ARRAY(Dwarf_Die) Dies;

static void list_parameters(Dwarf_Die *function, Dies *found)
{
    Dwarf_Die child, packed;
    EACH_CHILD(child, function) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter)
            ARRAY_PUSH(found, child);
        else if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack)
            EACH_CHILD(packed, &child)
                ARRAY_PUSH(found, packed);
    }
}

/* Each unit has its own entries for a function that several of them inline. */
static bool is_same_entry(Dwarf_Die a, Dwarf_Die b)
{
    a = origin_of(a);
    b = origin_of(b);
    return a.addr == b.addr || (a.cu != b.cu && dwarf_diename(&a) &&
                                string_equal(dwarf_diename(&a), dwarf_diename(&b)));
}

static bool find_in_body(const Body *body, Dwarf_Die declared, Dwarf_Die *concrete)
{
    Dwarf_Die die = body->die;
    Dies parameters = {0};
    size_t count = 0;
    list_parameters(&die, &parameters);
    ARRAY_EACH(parameter, &parameters)
        if (is_same_entry(*parameter, declared) && !count++)
            *concrete = *parameter;
    ARRAY_FREE(&parameters);
    return count == 1;
}

static Home home_in_body(const Parameter *parameter, const Body *body, const Moment *moment)
{
    Dwarf_Die concrete;
    return find_in_body(body, parameter->declared, &concrete) ? location_of(&concrete, moment)
                                                              : home_at((Spot){SPOT_REMOVED});
}

/* GCC lists its options after its name, and the last -O counts. */
static bool is_unoptimised_gcc(Dwarf_Die function)
{
    Dwarf_Die unit;
    const char *producer = unit_producer(dwarf_diecu(&function, &unit, NULL, NULL));
    const char *level = " -O0";
    for (const char *at = producer; (at = strstr(at, " -O")); at++)
        level = at;
    return string_starts_with(producer, "GNU") && strstr(producer, " -g") &&
           string_starts_with(level, " -O0");
}

Home parameter_home_in_call(const Parameter *parameter, const Body *body, const DebugInfo *debug,
                            uint64_t return_address)
{
    Moment moment = {debug->machine, debug->frames, body->host, return_address - 1,
                     .trusts_fixed_locations = is_unoptimised_gcc(body->host)};
    return home_in_body(parameter, body, &moment);
}

/* A parameter without a name goes by its place, and so do those of a pack, which share one. */
static char *unique_name(const Signature *signature, Dwarf_Die *declared)
{
    const char *name = dwarf_diename(declared);
    bool is_taken = false;
    ARRAY_EACH(other, &signature->parameters)
        is_taken |= string_equal(other->name, name);
    return name && !is_taken ? string_copy(name)
                             : string_format("arg%zu", signature->parameters.count + 1);
}

static bool is_optimised_by_clang(Body *body)
{
    Dwarf_Die *die = &body->die;
    if (!body->is_from_clang)
        return false;
    if (dwarf_hasattr(die, DW_AT_call_all_calls) || dwarf_hasattr(die, DW_AT_GNU_all_call_sites))
        return true;
    /* Without optimisation, every parameter but a struct has one place in the frame. */
    Dies parameters = {0};
    bool is_optimised = false;
    list_parameters(die, &parameters);
    ARRAY_EACH(parameter, &parameters) {
        Dwarf_Attribute attribute;
        Dwarf_Op *operations;
        Dwarf_Die type;
        size_t count;
        if (type_of(parameter, &type) && type_is_record(&type))
            continue;
        is_optimised |= dwarf_getlocation(dwarf_attr(parameter, DW_AT_location, &attribute),
                                          &operations, &count) != 0 ||
                        !count ||
                        (operations->atom != DW_OP_fbreg &&
                         (operations->atom < DW_OP_breg0 || operations->atom > DW_OP_breg31));
    }
    ARRAY_FREE(&parameters);
    return is_optimised;
}

static bool is_local_symbol(const DebugInfo *debug, const BinaryFunction *function)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Scn *section = elf_file_next_section(debug->split_file ? debug->split_file : debug->file,
                                             NULL, SHT_SYMTAB, &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
        if (symbol.st_value == function->address && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
            (GELF_ST_BIND(symbol.st_info) != STB_LOCAL ||
             GELF_ST_VISIBILITY(symbol.st_other) != STV_DEFAULT))
            return false;
    return true;
}

/* GCC gives a changed function a new symbol. Clang keeps the symbol, and under LTO may change
 * functions that the source made public. */
static bool keeps_convention(Body *body, const DebugInfo *debug, const BinaryFunction *function)
{
    if (die_number(&body->die, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal)
        return false;
    if (!body->is_from_clang)
        return !strstr(function->symbol, ".isra") && !strstr(function->symbol, ".constprop") &&
               !strstr(function->symbol, ".part");
    return !is_optimised_by_clang(body) || !is_local_symbol(debug, function);
}

/* A function of old-style C gets a float as a double. */
static bool is_promoted(Dwarf_Die *function, Dwarf_Die *type)
{
    Dwarf_Die unit;
    int language = dwarf_srclang(dwarf_diecu(function, &unit, NULL, NULL));
    return (language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11) &&
           !die_flag(function, DW_AT_prototyped) &&
           die_number(type, DW_AT_encoding, 0) == DW_ATE_float && type_size(type) < 8;
}

static bool is_all_removed(const Home *home, size_t start, size_t size)
{
    for (size_t i = 0; i < MIN(size, (size_t)LARGEST_IN_REGISTERS); i++)
        if (home_spot(home, start + i, 1).kind != SPOT_REMOVED)
            return false;
    return true;
}

/* Clang's callers pass nothing in a register or a slot that the function does not use. Its debug
 * info leaves those out, but now and then also one that is used. */
static void remove_unused_pieces(Home *home, const Home *described, size_t size,
                                 const DebugInfo *debug, const BinaryFunction *function)
{
    for (HomePiece *piece = home->pieces; piece < home->pieces + home->count; piece++) {
        size_t length = home->is_indirect ? WORD_BYTES : MIN(piece->size, size - piece->start);
        if (spot_is_known(piece->spot) && is_all_removed(described, piece->start, length) &&
            !code_copies_from(debug->file, debug->machine, function->address,
                              function->address + function->size, piece->spot, length))
            piece->spot = (Spot){SPOT_REMOVED};
    }
}

bool signature_read(Signature *signature, DebugInfo *debug, const BinaryFunction *function)
{
    *signature = (Signature){0};
    Body *body = &signature->body;
    if (!find_body(debug, function->address, body))
        return false;
    Convention convention = {debug->machine, &debug->types};
    Moment entry = {debug->machine, debug->frames, body->die, function->address, .is_entry = true};
    bool is_conventional = keeps_convention(body, debug, function);
    Parameter result = {.is_result = true};
    bool has_result = type_of(&body->die, &result.type);
    if (has_result)
        result.home = convention_result(&convention, &result.type);
    Dwarf_Die origin = origin_of(body->die), concrete;
    Dies declared = {0};
    list_parameters(&origin, &declared);
    ARRAY_EACH(die, &declared) {
        Parameter parameter = {.declared = *die};
        /* GCC declares what any variant of a constructor may need. */
        if (!type_of(die, &parameter.type) ||
            (die != declared.items && die_flag(die, DW_AT_artificial) &&
             !find_in_body(body, *die, &concrete)))
            continue;
        parameter.name = unique_name(signature, die);
        Home described = home_in_body(&parameter, body, &entry);
        if (is_conventional)
            parameter.home = convention_parameter(&convention, &parameter.type);
        if (is_optimised_by_clang(body))
            remove_unused_pieces(&parameter.home, &described, type_size(&parameter.type), debug,
                                 function);
        if (is_promoted(&body->die, &parameter.type))
            parameter.home = (Home){0};
        else if (!parameter.home.count)
            parameter.home = described;
        ARRAY_PUSH(&signature->parameters, parameter);
    }
    ARRAY_FREE(&declared);
    signature->may_have_lost_result =
        !is_conventional && (body->is_from_clang || strstr(function->symbol, ".isra"));
    if (has_result) {
        result.name = string_copy(TRACE_RESULT_NAME);
        ARRAY_PUSH(&signature->parameters, result);
    }
    return true;
}

void signature_free(Signature *signature)
{
    ARRAY_EACH(parameter, &signature->parameters)
        free(parameter->name);
    ARRAY_FREE(&signature->parameters);
}

static void find_inlined(Dwarf_Die *scope, Body around, Dwarf_Die *function, Bodies *found,
                         int depth)
{
    Dwarf_Die child;
    EACH_CHILD(child, scope) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine && is_same_entry(child, *function) &&
            string_equal(die_text(&child, DW_AT_linkage_name),
                         die_text(function, DW_AT_linkage_name)))
            ARRAY_PUSH(found, (Body){child, around.host, around.is_from_clang});
        if (depth < DEEPEST_SCOPE &&
            (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
             tag == DW_TAG_lexical_block || tag == DW_TAG_namespace))
            find_inlined(&child,
                         (Body){.host = tag == DW_TAG_subprogram ? child : around.host,
                                around.is_from_clang},
                         function, found, depth + 1);
    }
}

Bodies signature_inlined_bodies(const Signature *signature, DebugInfo *debug)
{
    Bodies found = {0};
    Dwarf_Die function = signature->body.die;
    bool is_shared = die_flag(&function, DW_AT_external);
    for (UnitWalk walk = {debug->types.dwarf}; unit_walk_next(&walk);)
        if (is_shared || walk.contents.cu == function.cu)
            find_inlined(
                &walk.contents,
                (Body){.is_from_clang = !string_starts_with(unit_producer(&walk.contents), "GNU")},
                &function, &found, 0);
    return found;
}
