/* A function gets a probe for each place from which a hook may be called: its entry and its
 * returns, or else the first call after its prologue, each call that leads straight to a return,
 * and the calls in its inlined bodies. Which of those calls are hooks need not be known, since the
 * runtime looks a probe up by the hook's return address. */
#include "engine/symbols/arguments/plan.h"

#include "engine/base/nearest.h"
#include "engine/symbols/arguments/moves.h"
#include "engine/symbols/arguments/results.h"
#include "engine/symbols/arguments/signature.h"
#include "engine/symbols/arguments/values.h"

enum {
    CALLS_BEFORE_HOOK = 4
};

typedef struct {
    Binary *binary;
    DebugInfo debug;
    bool has_debug_info;
} OpenBinary;

typedef struct {
    OpenBinary *open;
    const char *module;
    BinaryFunction function;
    Signature signature;
    Values values;
} Planned;

struct ArgumentPlan {
    ARRAY(OpenBinary *) binaries;
    ARRAY(Planned) functions;
};

ArgumentPlan *argument_plan_create(void)
{
    return NEW(ArgumentPlan);
}

void argument_plan_free(ArgumentPlan *plan)
{
    ARRAY_EACH(planned, &plan->functions) {
        signature_free(&planned->signature);
        values_free(&planned->values);
    }
    ARRAY_EACH(open, &plan->binaries) {
        debug_info_close(&(*open)->debug);
        free(*open);
    }
    ARRAY_FREE(&plan->functions);
    ARRAY_FREE(&plan->binaries);
    free(plan);
}

static OpenBinary *open_binary(ArgumentPlan *plan, Binary *binary)
{
    ARRAY_EACH(open, &plan->binaries)
        if ((*open)->binary == binary)
            return *open;
    OpenBinary *open = NEW(OpenBinary);
    open->binary = binary;
    open->has_debug_info = debug_info_open(&open->debug, binary);
    ARRAY_PUSH(&plan->binaries, open);
    return open;
}

static Planned *find_or_add(ArgumentPlan *plan, Binary *binary, const BinaryFunction *function,
                            Error *error)
{
    if (!machine_of(binary)) {
        error_set(error, ERROR_UNSUPPORTED, "only those of x86-64 and aarch64 can be recorded");
        return NULL;
    }
    Planned planned = {open_binary(plan, binary), .function = *function};
    ARRAY_EACH(known, &plan->functions)
        if (known->open == planned.open && known->function.address == function->address)
            return known;
    if (!planned.open->has_debug_info ||
        !signature_read(&planned.signature, &planned.open->debug, function)) {
        error_set(error, ERROR_UNSUPPORTED, "it has no debug info");
        error_hint(error, "compile it with -g, or use `callsight build`");
        return NULL;
    }
    ARRAY_PUSH(&plan->functions, planned);
    return ARRAY_LAST(&plan->functions);
}

static bool refuse_parameter(const Planned *planned, const char *name, Error *error)
{
    Nearest nearest = {.word = name};
    Text all = {0};
    ARRAY_EACH(parameter, &planned->signature.parameters) {
        nearest_offer(&nearest, parameter->name);
        text_addf(&all, "%s%s", all.length ? ", " : "", parameter->name);
    }
    char *function = symbol_display_name(planned->function.symbol);
    error_set(error, ERROR_USAGE, "%s has no parameter '%s'", function, name);
    if (nearest.best)
        error_hint(error, "did you mean %s?", nearest.best);
    else
        error_hint(error, "it has %s", all.length ? all.data : "none");
    free(function);
    text_free(&all);
    return false;
}

bool argument_plan_add(ArgumentPlan *plan, Binary *binary, const char *module,
                       const BinaryFunction *function, const char *expression, Error *error)
{
    Planned *planned = find_or_add(plan, binary, function, error);
    if (!planned)
        return false;
    planned->module = module;
    DebugInfo *debug = &planned->open->debug;
    ValueMaker maker = {&debug->types, debug->machine->is_x86, .values = &planned->values};
    char *root = expression_root(expression);
    bool ok = true, is_found = !*expression;
    ARRAY_EACH(parameter, &planned->signature.parameters) {
        maker.parameter = (size_t)(parameter - planned->signature.parameters.items);
        if (*expression && !string_equal(parameter->name, root))
            continue;
        ok =
            values_add(&maker, *expression ? expression : parameter->name, &parameter->type, error);
        is_found = true;
    }
    ok = is_found ? ok : refuse_parameter(planned, root, error);
    free(root);
    return ok;
}

/* One probe, while it is made. */
typedef struct {
    enum trace_moment moment;
    uint64_t hook;
    const Passages *passages; /* from the entry to the hook, or from the hook to a return */
    const Body *body;         /* whose debug info may tell, at an enter hook */
    bool has_frame_pointer;
} Probing;

typedef struct {
    const Planned *planned;
    Text *bytes;
    ARRAY(struct trace_probe) probes;
    ARRAY(struct trace_probe_value) values; /* with all that their probes share */
    bool lacks_result;
} Writer;

static struct trace_span add_items(Text *bytes, const void *items, size_t count, size_t size)
{
    while (bytes->length % WORD_BYTES)
        text_add_char(bytes, '\0');
    struct trace_span span = {(uint32_t)bytes->length, (uint32_t)count};
    if (count)
        text_add_bytes(bytes, items, count * size);
    return span;
}

static struct trace_span add_string(Text *bytes, const char *string, size_t longest)
{
    struct trace_span span = add_items(bytes, string, strnlen(string, longest), 1);
    text_add_char(bytes, '\0');
    return span;
}

static struct trace_span add_constants(Text *bytes, Dwarf_Die enumeration)
{
    ARRAY(struct trace_constant) constants = {0};
    Dwarf_Die child;
    if (!enumeration.addr)
        return (struct trace_span){0};
    EACH_CHILD(child, &enumeration)
        if (dwarf_tag(&child) == DW_TAG_enumerator && dwarf_diename(&child))
            ARRAY_PUSH(&constants, (struct trace_constant){die_number(&child, DW_AT_const_value, 0),
                                                           add_string(bytes, dwarf_diename(&child),
                                                                      TRACE_VALUE_TEXT_MAX)});
    struct trace_span span =
        add_items(bytes, constants.items, constants.count, sizeof *constants.items);
    ARRAY_FREE(&constants);
    return span;
}

/* Every way between the hook and the entry, or the return, must agree. */
static Spot spot_at_hook(const Probing *probing, Spot spot, size_t size, bool is_bool)
{
    bool is_exit = probing->moment == TRACE_AT_EXIT_HOOK, is_first = true;
    Spot agreed = {SPOT_UNKNOWN};
    ARRAY_EACH(passage, probing->passages) {
        if (is_exit ? !passage->is_return : passage->next != probing->hook)
            continue;
        Spot found =
            (is_exit ? moves_find_earlier : moves_find_later)(passage->moves, spot, size, is_bool);
        if (!is_first && !spots_are_equal(found, agreed))
            return (Spot){SPOT_UNKNOWN};
        agreed = found;
        is_first = false;
    }
    return agreed;
}

/* False for one that the runtime does not store. */
static bool set_register(const Machine *machine, Spot spot, struct trace_place *place)
{
    int vector = spot.reg - FIRST_VECTOR;
    place->shift = spot.byte % WORD_BYTES;
    if (vector < 0)
        place->word = (uint8_t)spot.reg;
    else
        place->word = (uint8_t)(machine->is_x86 ? TRACE_FIRST_XMM_WORD + 2 * vector +
                                                      (int)spot.byte / WORD_BYTES
                                                : vector);
    return place->word < TRACE_REGISTER_WORDS && place->shift + place->size <= WORD_BYTES &&
           (machine->is_x86 || spot.byte < WORD_BYTES);
}

static SpotKind set_origin(const Machine *machine, const Probing *probing, Spot spot, size_t size,
                           struct trace_place *place)
{
    static const uint8_t origins[] = {[SPOT_CONSTANT] = TRACE_ORIGIN_CONSTANT,
                                      [SPOT_LINKED] = TRACE_ORIGIN_LINKED,
                                      [SPOT_REGISTER] = TRACE_ORIGIN_REGISTER,
                                      [SPOT_MEMORY] = TRACE_ORIGIN_MEMORY};
    bool is_frame =
        spot.is_frame || (probing->has_frame_pointer && spot.reg == machine->frame_pointer);
    place->origin = spot.kind == SPOT_MEMORY && is_frame ? TRACE_ORIGIN_FRAME : origins[spot.kind];
    place->number = (uint64_t)spot.number;
    place->size = (uint8_t)(spot.size ? spot.size : size);
    place->extends_sign = spot.extends_sign;
    return spot.kind >= SPOT_REGISTER && !set_register(machine, spot, place) ? SPOT_UNKNOWN
                                                                             : spot.kind;
}

/* Returns the kind of its origin, which tells whether it could be placed. */
static SpotKind place_access(const Machine *machine, const Probing *probing, const Home *home,
                             const Access *access, bool is_bool, struct trace_place *place)
{
    *place = (struct trace_place){access->constant, .size = WORD_BYTES};
    if (!access->count)
        return SPOT_CONSTANT;
    for (size_t i = !home->is_indirect; i < access->count; i++)
        place->hops[place->hop_count++] = (uint32_t)access->offsets[i];
    place->is_address = access->is_address;
    place->last_size = (uint8_t)access->size;
    size_t size = place->hop_count ? WORD_BYTES : access->size;
    bool is_direct_address = access->is_address && !place->hop_count;
    Spot spot =
        home_spot(home, home->is_indirect ? 0 : access->offsets[0], is_direct_address ? 1 : size);
    bool was_in_memory = spot.kind == SPOT_MEMORY;
    if (probing->passages)
        spot =
            spot_at_hook(probing, spot, is_direct_address ? 1 : size, is_bool && !place->hop_count);
    if (is_direct_address && spot_is_known(spot))
        spot.kind = was_in_memory && spot.kind == SPOT_MEMORY ? SPOT_REGISTER : SPOT_UNKNOWN;
    return set_origin(machine, probing, spot, size, place);
}

static SpotKind place_value(const Machine *machine, const Probing *probing, const Home *home,
                            const Value *value, struct trace_probe_value *placed)
{
    bool is_bool = value->kind == TRACE_VALUE_BOOL;
    SpotKind first = place_access(machine, probing, home, &value->first, is_bool, &placed->first);
    SpotKind second = place_access(machine, probing, home, &value->second, false, &placed->second);
    return MIN(first, second);
}

static SpotKind locate(const Writer *writer, const Probing *probing, const Value *value,
                       struct trace_probe_value *placed)
{
    const DebugInfo *debug = &writer->planned->open->debug;
    const Parameter *parameter = &writer->planned->signature.parameters.items[value->parameter];
    bool is_at_edge = probing->moment == TRACE_AT_ENTRY || probing->moment == TRACE_AT_RETURN;
    SpotKind kind = SPOT_UNKNOWN;
    if (value->kind == TRACE_VALUE_UNKNOWN)
        return kind;
    if (probing->moment == TRACE_AT_RETURN && writer->lacks_result)
        return SPOT_REMOVED;
    if (is_at_edge || probing->passages)
        kind = place_value(debug->machine, probing, &parameter->home, value, placed);
    if (kind > SPOT_REMOVED || !probing->body)
        return kind;
    Home home = parameter_home_in_call(parameter, probing->body, debug, probing->hook);
    SpotKind by_debug_info = place_value(debug->machine, &(Probing){0}, &home, value, placed);
    return MAX(kind, by_debug_info);
}

static bool reads_memory(const struct trace_probe_value *value)
{
    return value->kind == TRACE_VALUE_TEXT || value->first.hop_count || value->second.hop_count ||
           value->first.origin == TRACE_ORIGIN_MEMORY ||
           value->second.origin == TRACE_ORIGIN_MEMORY;
}

static void add_probe(Writer *writer, Probing probing)
{
    const Planned *planned = writer->planned;
    bool wants_result = probing.moment == TRACE_AT_RETURN || probing.moment == TRACE_AT_EXIT_HOOK;
    struct trace_probe probe = {probing.hook, .moment = probing.moment};
    struct trace_probe_value values[TRACE_PROBE_VALUES_MAX];
    size_t count = 0;
    for (size_t i = 0; i < writer->values.count && count < COUNT_OF(values); i++) {
        const Value *value = &planned->values.items[i];
        if (planned->signature.parameters.items[value->parameter].is_result != wants_result)
            continue;
        struct trace_probe_value *placed = &values[count++];
        *placed = writer->values.items[i];
        SpotKind kind = locate(writer, &probing, value, placed);
        if (kind <= SPOT_REMOVED)
            placed->kind = kind == SPOT_REMOVED ? TRACE_VALUE_REMOVED : TRACE_VALUE_UNKNOWN;
        else
            probe.reads_memory |= reads_memory(placed);
    }
    probe.values = add_items(writer->bytes, values, count, sizeof *values);
    ARRAY_PUSH(&writer->probes, probe);
}

static ReturnAddresses calls_in(const DebugInfo *debug, Dwarf_Die body)
{
    ReturnAddresses calls = {0};
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&body, at, &base, &start, &end)) > 0;)
        if (start >= elf_file_first_code_address(debug->file))
            find_calls(debug->file, debug->machine, start, end, &calls);
    return calls;
}

static void add_exit_probes(Writer *writer, bool has_frame_pointer)
{
    const DebugInfo *debug = &writer->planned->open->debug;
    ReturnAddresses calls = calls_in(debug, writer->planned->signature.body.die);
    ARRAY_EACH(call, &calls) {
        Passages passages = passages_from(debug->file, debug->machine, *call);
        bool may_return = !passages.count;
        ARRAY_EACH(passage, &passages)
            may_return |= passage->is_return;
        if (may_return)
            add_probe(writer, (Probing){TRACE_AT_EXIT_HOOK, *call, &passages,
                                        .has_frame_pointer = has_frame_pointer});
        passages_free(&passages);
    }
    ARRAY_FREE(&calls);
}

/* The runtime takes the first probe for a hook, which must be that of the innermost body. */
static void add_inlined_probes(Writer *writer)
{
    DebugInfo *debug = &writer->planned->open->debug;
    Bodies bodies = signature_inlined_bodies(&writer->planned->signature, debug);
    for (size_t i = bodies.count; i-- > 0;) {
        ReturnAddresses calls = calls_in(debug, bodies.items[i].die);
        ARRAY_EACH(call, &calls)
            add_probe(writer, (Probing){TRACE_AT_ENTER_HOOK, *call, .body = &bodies.items[i]});
        ARRAY_FREE(&calls);
    }
    ARRAY_FREE(&bodies);
}

static void add_probes_in_body(Writer *writer, bool has_result)
{
    const Planned *planned = writer->planned;
    const DebugInfo *debug = &planned->open->debug;
    Passages prologue = passages_from(debug->file, debug->machine, planned->function.address);
    ARRAY_EACH(passage, &prologue)
        add_probe(writer, (Probing){TRACE_AT_ENTER_HOOK, passage->next, &prologue,
                                    &planned->signature.body});
    if (has_result)
        add_exit_probes(writer, prologue.count && moves_set_frame_pointer(prologue.items[0].moves));
    passages_free(&prologue);
    add_inlined_probes(writer);
    /* A sanitizer's call may come before the hook. */
    ReturnAddresses calls = calls_in(debug, planned->signature.body.die);
    for (size_t i = 0; i < MIN(calls.count, (size_t)CALLS_BEFORE_HOOK); i++)
        add_probe(writer,
                  (Probing){TRACE_AT_ENTER_HOOK, calls.items[i], .body = &planned->signature.body});
    ARRAY_FREE(&calls);
}

static struct trace_probed_function add_function(Text *bytes, const Planned *planned)
{
    Writer writer = {planned, bytes};
    const Parameter *result = NULL;
    ARRAY_EACH(value, &planned->values) {
        const Parameter *parameter = &planned->signature.parameters.items[value->parameter];
        result = parameter->is_result ? parameter : result;
        ARRAY_PUSH(&writer.values, (struct trace_probe_value){
                                       .name = add_string(bytes, value->name, TRACE_VALUE_NAME_MAX),
                                       .constants = add_constants(bytes, value->enumeration),
                                       .kind = value->kind,
                                       .size = (uint8_t)value->size,
                                       .text_form = value->text_form,
                                       .bit_offset = (uint8_t)value->bit_offset,
                                       .bit_count = (uint8_t)value->bit_count});
    }
    if (binary_function_hook_calls(planned->open->binary, &planned->function) &
        HOOK_CALLS_PROFILE_FUNC) {
        add_probes_in_body(&writer, result != NULL);
    } else if (result && planned->signature.may_have_lost_result) {
        writer.lacks_result =
            !result_is_used(planned->open->binary, planned->function.address, &result->home);
    }
    for (enum trace_moment moment = TRACE_AT_ENTRY; moment <= TRACE_AT_EXIT_HOOK; moment++)
        add_probe(&writer, (Probing){moment});
    struct trace_probed_function function = {planned->function.address,
                                             add_string(bytes, planned->module, SIZE_MAX / 2),
                                             .has_result = result != NULL};
    function.probes =
        add_items(bytes, writer.probes.items, writer.probes.count, sizeof *writer.probes.items);
    ARRAY_FREE(&writer.probes);
    ARRAY_FREE(&writer.values);
    return function;
}

Text argument_plan_bytes(ArgumentPlan *plan)
{
    Text bytes = {0};
    if (!plan->functions.count)
        return bytes;
    struct trace_probes header = {TRACE_PROBES_MAGIC};
    ARRAY(struct trace_probed_function) functions = {0};
    text_add_bytes(&bytes, (const void *)&header, sizeof header);
    ARRAY_EACH(planned, &plan->functions)
        ARRAY_PUSH(&functions, add_function(&bytes, planned));
    header.functions = add_items(&bytes, functions.items, functions.count, sizeof *functions.items);
    header.size = (uint32_t)bytes.length;
    memcpy(bytes.data, &header, sizeof header);
    ARRAY_FREE(&functions);
    return bytes;
}
